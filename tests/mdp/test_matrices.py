import numpy as np
import pytest
from scipy import sparse

from wia_rl.mdp import MDP

# Three states and two actions, as [state, action, next state].
MOVES = np.array(
    [
        [[0.5, 0.5, 0], [0, 0, 1]],
        [[0, 0.25, 0.75], [1, 0, 0]],
        [[0, 0, 1], [0.5, 0, 0.5]],
    ]
)
PAYMENTS = np.arange(18.0).reshape(3, 2, 3)
FORMS = {
    "sas": lambda table: table,
    "ass": lambda table: table.swapaxes(0, 1),
    "nested lists": lambda table: table.tolist(),
    "dense rows": lambda table: table.reshape(6, 3),
    "sparse rows": lambda table: sparse.coo_array(table.reshape(6, 3)),
    "dense list": lambda table: [table[:, 0], table[:, 1]],
    "sparse list": lambda table: [sparse.csc_matrix(table[:, action]) for action in (0, 1)],
}


@pytest.mark.parametrize("moves", FORMS)
@pytest.mark.parametrize("payments", FORMS)
def test_every_form_gives_the_same_outcomes(moves, payments):
    model = MDP.from_matrices(FORMS[moves](MOVES), rewards=FORMS[payments](PAYMENTS))
    assert model.offsets.tolist() == [0, 2, 3, 5, 6, 7, 9]
    assert model.next_states.tolist() == [0, 1, 2, 1, 2, 0, 2, 0, 2]
    assert model.probabilities.tolist() == [0.5, 0.5, 1, 0.25, 0.75, 1, 1, 0.5, 0.5]
    assert model.rewards.tolist() == [0, 1, 5, 7, 8, 9, 14, 15, 17]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rewards": 2}, [2] * 9),
        ({"rewards": [1, 2, 3], "paid_on": "entering"}, [1, 2, 3, 2, 3, 1, 3, 1, 3]),
        ({"rewards": [1, 2, 3], "paid_on": "leaving"}, [1, 1, 1, 2, 2, 2, 3, 3, 3]),
        ({"costs": [[1, 2], [3, 4], [5, 6]]}, [-1, -1, -2, -3, -3, -4, -5, -6, -6]),
    ],
)
def test_rewards_by_state_and_pair(settings, expected):
    model = MDP.from_matrices(MOVES, **settings)
    assert model.rewards.tolist() == expected
    assert model.in_costs == ("costs" in settings)


def test_equal_axes_need_a_layout():
    moves = np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]])
    with pytest.raises(ValueError, match="several ways"):
        MDP.from_matrices(moves, rewards=0)
    assert MDP.from_matrices(moves, 0, layout="sas").next_states.tolist() == [0, 0, 1, 1]
    assert MDP.from_matrices(moves, 0, layout="ass").next_states.tolist() == [0, 1, 0, 1]


def test_masks_terminal_states_and_starts():
    rewards = [[1, -np.inf], [1, 1], [1, 1]]
    model = MDP.from_matrices(MOVES, rewards, allowed=[[1, 1], [1, 0], [0, 0]], terminal=[2])
    assert model.allowed.tolist() == [[True, False], [True, False], [True, True]]
    assert model.terminated.tolist() == [False, False, False, True, True, True]
    assert model.rewards.tolist() == [1, 1, 1, 1, 0, 0]
    assert model.terminal.tolist() == [False, False, True]
    assert model.start.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("start", [1, [1], {1}, [0, 1, 0], [0.0, 1.0, 0.0], [False, True, False]])
def test_ways_to_give_the_start(start):
    assert MDP.from_matrices(MOVES, 0, start=start).start.tolist() == [0, 1, 0]


def test_single_precision_rows_are_accepted():
    model = MDP.from_matrices(np.full((3, 1, 3), 1 / 3, dtype=np.float32), 0)
    assert model.probabilities == pytest.approx(1 / 3, abs=1e-15)


def test_the_callers_arrays_are_neither_changed_nor_shared():
    rows = sparse.csr_matrix(([0.5, 0.5, 1.0], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    model = MDP.from_matrices(rows, 1)
    assert rows.data.tolist() == [0.5, 0.5, 1.0]
    rows.data[:] = 0
    assert model.probabilities.tolist() == [1, 1]


def with_row(row):
    moves = MOVES.copy()
    moves[1, 0] = row
    return moves


@pytest.mark.parametrize(
    ("moves", "settings", "message"),
    [
        (with_row([0.5, 0.4, 0]), {"rewards": 0}, "state 1, action 0 sum to 0.9"),
        (with_row([0, 0, 0]), {"rewards": 0}, "state 1, action 0 sum to 0.*allowed="),
        (with_row([1.5, -0.5, 0]), {"rewards": 0}, "state 1, action 0 has the probability -0.5"),
        (with_row([np.nan, 1, 0]), {"rewards": 0}, "state 1, action 0 has the probability nan"),
        (MOVES, {"rewards": 0, "allowed": [[1, 1], [0, 0], [1, 1]]}, "state 1 has no allowed"),
        (MOVES, {"rewards": np.nan}, "state 0, action 0 has the reward nan"),
        (MOVES, {"rewards": [1, 2, 3]}, "paid_on"),
        (MOVES, {"rewards": 1, "paid_on": "leaving"}, "applies only"),
        (MOVES, {"rewards": [1, 2, 3], "paid_on": "leaving", "terminal": 2}, "never left"),
        (MOVES, {"rewards": np.zeros((2, 3))}, r"actions \(3, 2\).*shape \(2, 3\)"),
        (MOVES, {}, "exactly one"),
        (MOVES, {"rewards": 0, "costs": 0}, "exactly one"),
        (MOVES, {"rewards": 0, "layout": "ass"}, "AxSxS"),
        (MOVES, {"rewards": 0, "terminal": [3]}, "states are 0 to 2"),
        (MOVES, {"rewards": 0, "start": [0.5, 0.2, 0.2]}, "start sum to 0.9, not 1"),
        (np.eye(2), {"rewards": 0, "terminal": [0, 1]}, "True and False"),
        (np.ones((2, 3, 4)), {"rewards": 0}, "got the shape"),
        ([sparse.eye(2), sparse.eye(3)], {"rewards": 0}, r"transitions\[1\]"),
    ],
)
def test_bad_input_is_named(moves, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MDP.from_matrices(moves, **settings)


def test_pymdptoolbox_arrays_of_objects():
    blocks = np.empty(2, dtype=object)
    blocks[:] = [np.eye(3), np.full((3, 3), 1 / 3)]
    model = MDP.from_matrices(blocks, 3 * blocks)
    assert model.expected_rewards == pytest.approx(np.tile([3, 1], (3, 1)))


def test_single_precision_numbers_that_were_widened():
    thirds = np.full((3, 3), 1 / 3, dtype=np.float32).tolist()
    listed = MDP.from_function(
        lambda state, _: zip(thirds[0], range(3), [0] * 3, strict=True), 0, 1
    )
    for model in (MDP.from_matrices(thirds, 0), listed):
        assert model.probabilities == pytest.approx(1 / 3, rel=1e-15, abs=0)


def test_expected_rewards_of_masked_and_terminal_pairs():
    costs = [[1, np.inf], [2, 3], [4, 5]]
    model = MDP.from_matrices([np.eye(3)] * 2, costs=costs, terminal=2)
    assert model.expected_rewards.tolist() == [[-1, -np.inf], [-2, -3], [0, 0]]
