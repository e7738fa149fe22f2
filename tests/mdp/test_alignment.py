import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from wia_rl.mdp import MDP

AGES, ACTS = ["young", "middle", "old"], ["wait", "cut"]
MOVES = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1.0, 0, 0]] * 3])
WAIT, CUT = (pd.DataFrame(matrix, AGES, AGES) for matrix in MOVES)
PAY = pd.DataFrame([[0.0, 0], [0, 1], [4, 2]], AGES, ACTS)
PAIRS = pd.concat({"wait": WAIT, "cut": CUT}).swaplevel()


def outcomes(model):
    """Every outcome by the labels of its state, action and next state."""
    states = model.state_labels or range(model.n_states)
    actions = model.action_labels or range(model.n_actions)
    pairs = np.repeat(np.arange(model.allowed.size), np.diff(model.offsets))
    return {
        (states[pair // len(actions)], actions[pair % len(actions)], states[target]): (chance, paid)
        for pair, target, chance, paid in zip(
            pairs, model.next_states, model.probabilities, model.rewards, strict=True
        )
    }


def forest(states=AGES, actions=ACTS):
    return {
        (states[s], actions[a], states[t]): (MOVES[a, s, t], PAY.iloc[s, a])
        for a, s, t in np.argwhere(MOVES)
    }


def through_csv(frame):
    levels = list(range(frame.index.nlevels))
    return pd.read_csv(io.StringIO(frame.to_csv()), index_col=levels)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    states=st.sampled_from([AGES, [0, 1, 2], [30, -1, 7], [0.5, 2.5, 1.5]]),
    actions=st.sampled_from([ACTS, [0, 1], [9, 4], [2, 0, 1]]),
    form=st.sampled_from(["dict", "pairs"]),
    paid=st.sampled_from(["entering", "frame", "series", "dict", "pairs"]),
    csv=st.booleans(),
)
def test_the_order_of_rows_and_columns_changes_nothing(seed, states, actions, form, paid, csv):
    rng = np.random.default_rng(seed)
    shape = (len(states), len(actions))
    chances = (1 + rng.multinomial(61, [1 / 3] * 3, shape)) / 64
    amounts = rng.integers(-99, 99, (*shape, 3)) / 4
    allowed = np.ones(shape, dtype=bool)
    allowed[0, 1] = False
    pairs = pd.MultiIndex.from_product([states, actions])

    def shuffled(table):
        table = table.iloc[rng.permutation(len(table))]
        if table.ndim == 1:
            return table
        table = table.iloc[:, rng.permutation(table.shape[1])]
        return through_csv(table) if csv else table

    def by_transition(array, form):
        if form == "pairs":
            return shuffled(pd.DataFrame(array.reshape(-1, 3), pairs, states))
        order = rng.permutation(len(actions))
        return {actions[a]: shuffled(pd.DataFrame(array[:, a], states, states)) for a in order}

    if paid == "entering":
        amounts[:] = amounts[0, 0]
        rewards = shuffled(pd.Series(amounts[0, 0], states))
    elif paid in ("frame", "series"):
        amounts[:] = amounts[:, :, :1]
        table = pd.DataFrame(amounts[:, :, 0], states, actions)
        rewards = shuffled(table if paid == "frame" else table.stack())
    else:
        rewards = by_transition(amounts, paid)
    model = MDP.from_matrices(
        by_transition(chances, form),
        rewards,
        paid_on="entering" if paid == "entering" else None,
        allowed=shuffled(pd.DataFrame(allowed, states, actions)),
        start=shuffled(pd.Series([0.25, 0.75, 0], states)),
        terminal=shuffled(pd.Series([False, False, True], states)),
    )
    assert outcomes(model) == {
        (states[s], actions[a], states[t]): (chances[s, a, t], amounts[s, a, t])
        for s, a in np.argwhere(allowed[:2])
        for t in range(3)
    } | {(states[2], action, states[2]): (1, 0) for action in actions}
    numbers = [model.state_index(state) for state in states]
    assert model.start[numbers].tolist() == [0.25, 0.75, 0]
    assert model.terminal[numbers].tolist() == [False, False, True]
    means = model.expected_rewards[numbers[1], [model.action_index(each) for each in actions]]
    assert means == pytest.approx((chances * amounts).sum(axis=2)[1])


@pytest.mark.parametrize(
    ("moves", "arguments"),
    [
        ([WAIT.sort_index(), CUT.sort_index(axis=1)], {"rewards": PAY}),
        ([WAIT, CUT[["young"]]], {"rewards": PAY}),
        ([WAIT, sparse.csr_matrix(MOVES[1])], {"rewards": PAY}),
        ([WAIT.convert_dtypes(), CUT.astype(bool)], {"rewards": PAY.convert_dtypes()}),
        ([WAIT.reset_index(drop=True), CUT], {"rewards": PAY.reset_index(drop=True)}),
        (MOVES, {"rewards": PAY}),
        ({"wait": WAIT, "cut": CUT}, {"rewards": PAY.to_numpy()}),
        ({"cut": MOVES[1].tolist(), "wait": MOVES[0]}, {"rewards": PAY}),
        (PAIRS, {"rewards": PAY.to_numpy()}),
        (PAIRS.swaplevel(), {"rewards": PAY}),
        (PAIRS.swaplevel(), {"rewards": PAY, "layout": "ass"}),
        (pd.DataFrame(MOVES.reshape(6, 3), columns=AGES), {"rewards": PAY, "layout": "ass"}),
        ([PAIRS.loc[age] for age in AGES], {"rewards": PAY}),
        (MOVES, {"rewards": PAY.to_numpy(), "state_labels": AGES, "action_labels": ACTS}),
        (
            [WAIT.sort_index(), CUT],
            {"rewards": PAY.to_numpy(), "state_labels": AGES, "action_labels": ACTS},
        ),
    ],
)
def test_forms_of_one_problem(moves, arguments):
    assert outcomes(MDP.from_matrices(moves, **arguments)) == forest()


def test_a_default_index_has_no_labels():
    model = MDP.from_matrices([*map(pd.DataFrame, MOVES)], pd.DataFrame(PAY.to_numpy()))
    assert model.state_labels is model.action_labels is None
    assert outcomes(model) == forest(range(3), range(2))


def test_numbered_tables_from_csv_files():
    wait, cut, pay = (through_csv(pd.DataFrame(each)) for each in (*MOVES, PAY.to_numpy()))
    model = MDP.from_matrices([wait[["2", "0", "1"]], cut[["0"]]], pay)
    assert (model.state_labels, model.action_labels) == ((0, 1, 2), (0, 1))
    assert outcomes(model) == forest(range(3), range(2))


def test_a_header_of_other_numbers_leaves_state_numbers_as_they_were():
    moves = [pd.DataFrame(matrix, columns=["1", "2", "3"]) for matrix in MOVES]
    assert MDP.from_matrices(moves, 0, start=2).start.tolist() == [0, 0, 1]


def test_states_that_are_tuples():
    cells = pd.MultiIndex.from_tuples([(0, 1), (0, 0), (1, 0)])
    moves = [pd.DataFrame(matrix, cells, cells).sort_index() for matrix in MOVES]
    model = MDP.from_matrices(moves, PAY.set_axis(cells), start=(0, 1))
    assert outcomes(model) == forest(list(cells))
    assert model.start[model.state_index((0, 1))] == 1
    with pytest.raises(ValueError, match=r"\(1, 1\) in start"):
        MDP.from_matrices(moves, 0, start=(1, 1))


def test_a_crosstab_has_no_rows_for_what_was_never_tried():
    log = pd.DataFrame(
        [("a", "go", "b", 1), ("a", "go", "end", 3), ("a", "stay", "b", 0), ("b", "go", "end", 5)],
        columns=["state", "action", "next", "reward"],
    )
    model = MDP.from_matrices(
        pd.crosstab([log.state, log.action], log.next, normalize="index"),
        log.groupby(["state", "action"]).reward.mean(),
        allowed=pd.DataFrame({"go": [1, 1, 1], "stay": [1, 0, 0]}, ["a", "b", "end"]),
        terminal="end",
    )
    assert outcomes(model) == {
        ("a", "go", "b"): (0.5, 2),
        ("a", "go", "end"): (0.5, 2),
        ("a", "stay", "b"): (1, 0),
        ("b", "go", "end"): (1, 5),
        ("end", "go", "end"): (1, 0),
    }


def test_whole_number_labels_rise():
    labels = {"state_labels": np.array([30, 10, 20]), "action_labels": [1, 0]}
    targets = np.broadcast_to(np.arange(3), (3, 2, 3))
    for model in (
        MDP.from_matrices(MOVES, PAY.to_numpy(), start=30, **labels),
        MDP.from_system_equation(
            targets, MOVES.swapaxes(0, 1), rewards=PAY.to_numpy(), start=30, **labels
        ),
    ):
        assert (model.state_labels, model.states_as_met) == ((10, 20, 30), (30, 10, 20))
        assert (model.action_labels, model.actions_as_met) == ((0, 1), (1, 0))
        assert outcomes(model) == forest([30, 10, 20], [1, 0])
        assert model.start.tolist() == [0, 0, 1]
        assert model.expected_rewards.tolist() == [[1, 0], [2, 4], [0, 0]]


@pytest.mark.parametrize("name", ["start", "terminal"])
@pytest.mark.parametrize(
    "old",
    [
        "old",
        ["old"],
        {"old"},
        ("old",),
        np.array(["old"]),
        pd.Index(["old"]),
        pd.Series(["old"], [7]),
        2,
        [2],
        [0, 0, 1],
        [0.0, 0.0, 1.0],
        [False, False, True],
        {"old": 1},
        pd.Series([0, 0, 1]),
        pd.Series([1, 0, 0], AGES[::-1]),
        pd.DataFrame({"flag": [True, False, False]}, AGES[::-1]),
    ],
)
def test_ways_to_name_a_state(name, old):
    model = MDP.from_matrices([WAIT, CUT], PAY, **{name: old})
    assert getattr(model, name).tolist() == [0, 0, 1]


def numbered(frame, order):
    return pd.DataFrame(frame.to_numpy()).loc[order, order]


@pytest.mark.parametrize(
    ("moves", "arguments", "message"),
    [
        ([WAIT, CUT.drop("old")], {}, r"transitions\[1\] has no row for state 'old'"),
        ([WAIT, CUT.drop("old")], {"terminal": "young"}, "state 'old', action 'cut' sum to 0"),
        ([WAIT.drop(columns="old"), CUT], {}, "no column for state 'old'"),
        ([WAIT.assign(ghost=0), CUT], {}, "no row for state 'ghost'"),
        ([WAIT, CUT.iloc[[0, 1, 2, 2]]], {}, "'old' is repeated"),
        ([WAIT, CUT.rename({"old": np.nan})], {}, "NaN among the labels"),
        ([WAIT.replace(0, np.nan), CUT], {}, "'young', action 'wait' has the probability nan"),
        ([WAIT.reset_index(), CUT], {}, "'index'|only numbers"),
        (
            PAIRS.iloc[[0, 3, 4, 1, 2, 5]],
            {"rewards": PAY.to_numpy()},
            "actions in rewards is ambig",
        ),
        ({"wait": WAIT, "cut": CUT}, {"layout": "sas"}, "one matrix an action"),
        ([WAIT, CUT], {"start": pd.Series([2, 1, 1], AGES)}, "start must hold only True and False"),
        (PAIRS.iloc[:-1], {}, "no row for state 'old', action 'cut'"),
        (PAIRS.iloc[[*range(6), 0]], {}, "state 'young', action 'wait' is repeated"),
        ({"wait": WAIT, "fell": CUT}, {}, "'cut' in the columns of rewards"),
        ({"wait": WAIT}, {"action_labels": ACTS}, "no matrix for action 'cut'"),
        ([WAIT, CUT], {"rewards": PAY.drop("old")}, "no entry for state 'old'"),
        ([WAIT, CUT], {"rewards": PAY.replace(1, np.nan)}, "state 'middle', action 'cut'"),
        ([WAIT, CUT], {"rewards": PAY.T}, "'wait' in the rows of rewards"),
        ([WAIT, CUT], {"rewards": PAY.assign(burn=0)}, "must have 2 entries.*'burn'"),
        ([WAIT, CUT], {"rewards": dict(PAY.items())}, "one matrix an action"),
        (
            [WAIT, CUT],
            {"rewards": PAY.wait, "paid_on": "leaving", "terminal": "old"},
            "'old' is never",
        ),
        (
            [WAIT, CUT],
            {"allowed": PAY.drop("old") >= 0},
            "allowed has NaN or no entry for state 'old'",
        ),
        ([WAIT, CUT], {"start": pd.Series({"young": 1.0})}, "no entry for state 'middle'"),
        ([WAIT, CUT], {"terminal": ["dead"]}, "'dead' in terminal"),
        (MOVES, {"rewards": 0, "state_labels": [5, 6, 7], "start": 0}, "0 in start"),
        (MOVES, {"rewards": 0, "state_labels": "ab"}, "must have 3 entries"),
        (MOVES, {"rewards": 0, "state_labels": "aab"}, "'a' is repeated"),
        ([WAIT, CUT.sort_index()], {"rewards": PAY.to_numpy()}, "states in rewards is ambiguous"),
        ([WAIT, CUT.sort_index()], {"terminal": 2}, "states in terminal is ambiguous"),
        ([WAIT, MOVES[1]], {"rewards": PAY.sort_index()}, r"transitions\[1\] is ambiguous"),
        ([WAIT, CUT], {"allowed": PAY[ACTS[::-1]] >= 0}, "actions in transitions is ambiguous"),
        (PAIRS, {"rewards": np.arange(6)}, "pairs in rewards is ambiguous"),
        (MOVES, {"rewards": PAY.set_axis([2, 0, 1])}, "states in transitions is ambiguous"),
        (
            [numbered(WAIT, [2, 0, 1])],
            {"rewards": pd.Series([1, 2, 3]), "paid_on": "leaving"},
            "ambiguous",
        ),
    ],
)
def test_faults_are_named_by_label(moves, arguments, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_matrices(moves, **{"rewards": PAY} | arguments)
