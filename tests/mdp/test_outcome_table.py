"""Models from and to tables of outcomes, against values worked by hand and Gymnasium's tables."""

import io
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from wia_rl import MDP

ROWS = pd.read_csv(
    io.StringIO("""state,action,probability,next_state,reward
new,run,0.5,new,4
new,run,0.5,worn,4
worn,run,0.5,worn,2
worn,run,0.5,scrap,0
worn,repair,1,new,-1
""")
)
ENDS = ROWS.next_state == "scrap"


def values(model):
    """With a discount of 1/2: new = 4 + (new + worn)/4, and worn = new/2 - 1 by repairing."""
    solution = rl.solve(model, 0.5)
    return [solution.value("new"), solution.value("worn"), solution.q_value("worn", "run")]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (ROWS, {"terminal": "scrap"}),
        (ROWS.iloc[[4, 0, 3, 1, 2]], {"terminal": ROWS.next_state[ENDS]}),
        (ROWS.to_dict("list"), {"terminal": {"scrap"}}),
        (ROWS.to_dict("records"), {"terminal": ("scrap",)}),
        (ROWS.assign(terminated=ENDS), {}),
        (ROWS.assign(terminated=ENDS, next_state=ROWS.next_state.mask(ENDS)), {}),
        (ROWS.assign(done=ENDS.map(str)), {"terminated": "done"}),
        (ROWS.assign(Terminated=ENDS).convert_dtypes().set_index(["state", "action"]), {}),
        (ROWS.assign(cost=-ROWS.reward), {"cost": "cost", "terminal": "scrap"}),
        (ROWS.rename(columns={"state": "from"}), {"state": "from", "terminal": "scrap"}),
        (pd.concat([ROWS.assign(probability=ROWS.probability / 2)] * 2), {"terminal": "scrap"}),
        (pd.concat([ROWS, ROWS.iloc[[0]].assign(state="scrap")]), {"terminal": "scrap"}),
        (
            pd.concat([ROWS, ROWS.iloc[[0]].assign(probability=0, next_state="x")]),
            {"terminal": "scrap"},
        ),
    ],
)
def test_a_table_gives_the_values_worked_by_hand(table, options):
    assert values(MDP.from_table(table, **options)) == pytest.approx([6, 2, 1.5])


def test_an_action_without_rows_is_forbidden():
    model = MDP.from_table(ROWS, terminal="scrap")
    assert model.allowed.tolist() == [[True, False], [True, True], [True, True]]
    assert model.terminal.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (None, [0.5, 0.5, 0]),
        ("worn", [0, 1, 0]),
        (np.array(["new", "worn"]), [0.5, 0.5, 0]),
        ({"worn": 0.25, "new": 0.75}, [0.75, 0.25, 0]),
        (pd.Series({"worn": 0.25, "new": 0.75}), [0.75, 0.25, 0]),
    ],
)
def test_ways_to_give_the_start(start, expected):
    assert MDP.from_table(ROWS, start=start, terminal="scrap").start.tolist() == expected


def test_several_columns_make_a_state():
    table = {"x": [0, 1], "y": ["a", "a"], "x2": [1, 2], "y2": ["a", "b"], "cost": [3, 4]}
    table |= {"action": [0, 0], "probability": [1, 1]}
    names = {"state": ["x", "y"], "next_state": ["x2", "y2"]}
    model = MDP.from_table(table, **names, start=(0, "a"), terminal=(2, "b"))
    assert model.in_costs
    assert rl.solve(model, 1).start_value == -7


NUMBERED = {"state": [1, 0], "action": [0, 0], "probability": [1, 1], "next_state": [0, 1]}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (ROWS, {"terminal": None}, r"'next_state', row 3 has 'scrap'.*terminal=\['scrap'\]"),
        (ROWS, {"terminal": "gone"}, "'gone' in terminal"),
        (ROWS, {"start": 0}, "0 in start"),
        (ROWS, {"start": []}, "at least one"),
        (ROWS, {"terminated": "over"}, "no column 'over'"),
        (ROWS.assign(done=ENDS), {}, "terminated='done'"),
        (ROWS.assign(cost=1), {}, "rewards and costs"),
        (ROWS.drop(columns="reward"), {}, "no column 'reward'"),
        (ROWS.drop(1), {}, r"'new', action 'run' \(column 'probability', row 0\) sum to 0.5"),
        (pd.concat([ROWS, ROWS[4:]], ignore_index=True), {}, r"row 4, row 5\) sum to 2.*repeated"),
        (ROWS.assign(probability=[1.5, -0.5, 1, 0, 1]), {}, "'probability', row 1 has -0.5"),
        (ROWS.assign(next_state=ROWS.next_state.mask(ENDS)), {}, "'next_state', row 3"),
        (ROWS.assign(start_probability=[1, 0, 0, 0, 0]), {}, "row 0 has 1, unlike row 1"),
        (ROWS.assign(start_probability=0.2), {}, "'start_probability'.* sum to 0.4"),
        (NUMBERED | {"cost": [1, 1]}, {"terminal": [False, True]}, "must name each"),
        (NUMBERED | {"cost": [1, 1]}, {"terminal": [0, 0, 1]}, "must name each"),
        (ROWS, {"terminal": {"new": False, "scrap": True}}, "must name each"),
        (ROWS, {"start": [0.5, 0.5, 0.0]}, "dict by state"),
        (ROWS, {"start": (1, 2)}, r"\(1, 2\) in start"),
        (NUMBERED | {"cost": [1, 1]}, {"terminal": None, "start": [0.0, 1.0]}, "dict by state"),
    ],
)
def test_faults_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_table(table, **{"terminal": "scrap"} | options)


def test_too_many_pairs_are_refused():
    own = np.arange(20_000)
    table = {"state": own, "action": own, "probability": own**0, "next_state": own, "cost": own}
    with pytest.raises(ValueError, match="over the limit"):
        MDP.from_table(table)


def ending_in_none():
    return MDP.from_function(lambda s, a: [(0.5, s, a), (0.5, None, 3, True)], "on", [1, 2])


@pytest.mark.parametrize(
    "make",
    [
        *(lambda name=name: gym.make(name) for name in ("FrozenLake-v1", "CliffWalking-v1")),
        lambda: gym.make("Blackjack-v1"),
        lambda: rl.Maze.from_text("S 0 1\n0 0 G"),
        lambda: MDP.from_function(
            lambda s, a: [(1, (a, "x"), s[0])], (5, "y"), [7, 3], in_costs=True
        ),
        ending_in_none,
    ],
)
def test_a_model_comes_back_from_pandas_with_its_values(make):
    model = rl.model_of(make())
    back = MDP.from_table(pd.DataFrame(model.table()))
    before, after = rl.solve(model, 0.9), rl.solve(back, 0.9)
    assert after.values == pytest.approx(before.values[: back.n_states])
    assert after.start_value == pytest.approx(before.start_value)
    assert back.in_costs == model.in_costs


def test_a_table_lists_what_gymnasium_does():
    env = gym.make("FrozenLake-v1").unwrapped
    table = pd.DataFrame(rl.model_of(env).table())
    assert table.pop("start_probability").tolist() == (table.state == 0).tolist()
    listed = [(s, a, *outcome) for s, row in env.P.items() for a in row for outcome in row[a]]
    assert list(table.itertuples(index=False, name=None)) == listed


def test_a_table_is_the_callers_own_and_says_if_it_is_an_estimate():
    model = MDP.from_table(ROWS, terminal="scrap")
    model.table()["probability"][:] = 0
    assert list(model.table()) == [*ROWS.columns, "terminated"]
    assert not MDP.from_table(model.table()).is_estimate
    table = replace(model, is_estimate=True).table()
    assert table["is_estimate"].all()
    assert MDP.from_table(table).is_estimate
