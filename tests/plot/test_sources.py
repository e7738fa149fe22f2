"""Averages and logs as sources, and what a picture says of itself."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiDiscrete, Text

import wia_rl as rl
from tests.plot.reading import drawn_arrows, words
from tests.plot.test_slices import Bare, cells, panels, ticks

NAN = np.nan


def swing(**amounts):
    """Two states in turn. At 4 and 0, the gain is 2 and the biases are 1 and -1."""
    return rl.MDP.from_matrices([[[0, 1], [1, 0]]], paid_on="leaving", **amounts)


@pytest.mark.parametrize(("kind", "label"), [("rewards", "Bias"), ("costs", "Relative cost")])
def test_averages_show_their_bias(kind, label):
    model = swing(**{kind: [4, 0]})
    for result in rl.solve_average(model), rl.evaluate_average(model, [0, 0]):
        ax = rl.plot.values(model, result)
        assert ax.lines[0].get_ydata() == pytest.approx([1, -1])
        assert ax.get_ylabel() == label
        assert rl.plot.values(model, result, scale="rank").lines[0].get_ydata().tolist() == [2, 1]


def test_an_average_solution_on_a_grid_brings_its_arrows():
    env = rl.GridWorld((1, 3))
    ax = rl.plot.values(env, rl.solve_average(env))
    assert drawn_arrows(ax) == {(0, 0): {(0, 1)}, (0, 1): {(0, 1)}}
    assert "Bias" in words(ax)


def learned_from(*steps):
    """The policy of a log that has these (state, action, next state) in each episode."""
    rows = [
        {"state": state, "action": action, "next_state": after, "terminated": after is None}
        for state, action, after in steps
    ]
    return rl.learn_from_log([row | {"reward": 1.0} for row in rows] * 20, 0.9, seed=0)


def test_a_grid_is_blank_where_the_log_has_nothing():
    env, policy = rl.GridWorld(2), learned_from((0, 1, 1), (1, 2, None))
    assert rl.plot.arrows(env, policy) == "> v\n? G"
    for ax in rl.plot.policy(env, policy), rl.plot.values(env, np.ones(4), policy=policy):
        assert drawn_arrows(ax) == {(0, 0): {(0, 1)}, (0, 1): {(1, 0)}}


def test_a_chart_is_blank_where_the_log_has_nothing():
    policy = learned_from(((13, 2, 0), 1, (14, 3, 0)), ((14, 3, 0), 0, None))
    ax = rl.plot.policy(gym.make("Blackjack-v1"), policy)
    np.testing.assert_array_equal(cells(ax), [[1, NAN], [NAN, 0]])
    with pytest.raises(TypeError, match=r"got LogPolicy.*plot\.policy"):
        rl.plot.values(gym.make("Blackjack-v1"), policy)


def test_labels_from_a_log_are_matched_with_a_models():
    model = rl.MDP.from_function(lambda s, a: [(1, a, 0)], "a", ["a", "b", "c"])
    ax = rl.plot.policy(model, learned_from(("c", "b", "b"), ("b", "a", None)))
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [2, 1]]


def test_states_that_cannot_be_listed_are_those_of_the_log():
    ax = rl.plot.policy(Bare(Text(3)), learned_from(("one", 1, "two"), ("two", 0, None)))
    assert ticks(ax.get_xticklabels()) == ["one", "two"]
    assert ax.lines[0].get_ydata().tolist() == [1, 0]


@pytest.mark.parametrize("in_own_figure", [True, False])
@pytest.mark.parametrize("draw", [rl.plot.values, rl.plot.policy])
@pytest.mark.parametrize("sizes", [[4], [4, 4], [4, 4, 2], [4, 4, 2, 2]])
def test_a_title_adds_to_what_a_picture_says(sizes, draw, in_own_figure):
    def said(**title):
        ax = None if in_own_figure else plt.subplots()[1]
        source = np.arange(np.prod(sizes)) % 2
        return sorted(words(draw(Bare(MultiDiscrete(sizes)), source, ax=ax, **title)))

    assert said(title="$1 or $2") == sorted([*said(), "$1 or $2"])


def test_a_grid_takes_a_title_and_axes_keep_their_own():
    assert rl.plot.policy(rl.GridWorld(2), [1, 2, 1, 0], title="Mine").get_title() == "Mine"
    ax = plt.subplots()[1]
    ax.set_title("Mine")
    assert rl.plot.values(Bare(MultiDiscrete([2, 2])), np.ones(4), ax=ax).get_title() == "Mine"


def test_panels_of_an_estimate_say_so_above():
    env = gym.make("CartPole-v1")
    bins = rl.Discretizer((4, 5, 3, 3), low=[-2, -2.5, -0.2, -1], high=[2, 2.5, 0.2, 1])
    ax = rl.plot.policy(env, rl.solve(rl.estimate_model(env, bins, samples=50, seed=0), 0.9))
    assert ax.get_xlabel() == ""
    assert sum("(from an estimated model)" in text for text in words(ax)) == 1


def test_of_bins_with_as_much_to_show_the_middle_one_is_held():
    env = Bare(Box(0, 5, (4,)))
    agent = rl.QLearning(env, discretizer=rl.Discretizer((6, 6, 6, 5)))
    agent.q_table = np.ones(agent.q_table.shape)
    ax = rl.plot.values(env, agent)
    assert len(panels(ax)) == 6
    assert "observation[3]: 2 to 3" in words(ax)
