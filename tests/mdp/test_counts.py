"""Counting outcomes, against numbers worked by hand."""

import numpy as np

from wia_rl.mdp.counts import Counts

ROWS = [
    (0, 1, 2.0, 1, False),
    (0, 1, 4.0, 1, False),
    (0, 1, -1.0, 2, True),
    (0, 0, 0.1, 0, False),
    (0, 1, 6.0, 1, False),
]


def counted(rows, shape=(3, 2)):
    return Counts.of(shape, *zip(*rows, strict=True))


def test_outcomes_get_their_frequency_and_mean_reward():
    counts = counted(ROWS)
    assert counts.tries.tolist() == [[1, 4], [0, 0], [0, 0]]
    assert counts.next_states.tolist() == [0, 1, 2]
    assert counts.probabilities.tolist() == [1, 0.75, 0.25]
    assert counts.rewards.tolist() == [0.1, 4, -1]


def test_equal_rewards_have_exactly_that_mean():
    assert counted([(0, 0, 0.1, 0, False)] * 1000).rewards.tolist() == [0.1]


def test_blocks_add_up_to_the_whole():
    whole, parts = counted(ROWS), counted(ROWS[:2], (2, 2)) + counted(ROWS[2:])
    for name in ("pairs", "next_states", "terminated", "weights", "rewards"):
        assert np.array_equal(getattr(parts, name), getattr(whole, name))


def test_a_state_with_no_data_is_an_end_or_a_trap():
    model = counted(ROWS).model(np.array([5, 0, 0]))
    assert model.terminal.tolist() == [False, False, True]
    assert model.expected_rewards.tolist() == [[0.1, 2.75], [-1, -np.inf], [0, -np.inf]]
    assert "estimated" in repr(model)
