"""An estimate and its solution still act on raw observations once loaded, and as tables."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import wia_rl as rl
from tests.saved_files import Shapes, assert_same, assert_same_model, edited

BINS = rl.Discretizer(edges=[[-0.9, -0.6, -0.3, 0.2], [-0.01, 0.0, 0.01]])


def car():
    return gym.make("MountainCar-v0", max_episode_steps=30)


def gauge():
    """A grid that shows a real number beside a whole one."""
    space = spaces.Dict(row=spaces.Discrete(2), x=spaces.Box(0, 2, (1,)))
    return TransformObservation(
        rl.GridWorld(2), lambda s: {"row": s // 2, "x": np.float32([s % 2 + 0.5])}, space
    )


CASES = {
    "within cells": (car, BINS),
    "in play": (lambda: TransformObservation(car(), np.copy, None), BINS),
    "partly binned": (gauge, rl.Discretizer(2)),
    "text": (lambda: TransformObservation(rl.GridWorld(2), hex, spaces.Text(4)), None),
    "dicts": (Shapes, None),
    "labelled": (lambda: rl.GridWorld(2), None),
}


def estimate(name):
    make, bins = CASES[name]
    return make(), rl.estimate_model(make(), bins, samples=5, seed=0, max_calls=2000)


@pytest.mark.parametrize("name", CASES)
def test_an_estimate_and_its_solution_come_back(name, tmp_path):
    env, model = estimate(name)
    solution = rl.solve(model, 0.9)
    model.save(tmp_path / "model")
    solution.save(tmp_path / "solution")
    loaded = rl.MDP.load(tmp_path / "model")
    assert_same_model(loaded, model)
    assert "estimated" in repr(loaded)
    env.observation_space.seed(0)
    seen = [env.reset(seed=0)[0], *(env.observation_space.sample() for _ in range(20))]

    def uses(result):
        return [
            *(repr(result), result.table(), rl.evaluate(env, result, 3, seed=0, max_steps=30)),
            *([result.action(x), np.array(result.value(x))] for x in seen),
        ]

    for twin in rl.solve(loaded, 0.9), rl.Solution.load(tmp_path / "solution"):
        assert "an estimate" in repr(twin)
        assert_same(uses(twin), uses(solution))


@pytest.mark.parametrize("name", ["within cells", "in play"])
def test_a_row_says_what_is_done_within_its_bounds(name):
    solution = rl.solve(estimate(name)[1], 0.9)
    table = pd.DataFrame(solution.table())
    bounds = table[["low[0]", "high[0]", "low[1]", "high[1]"]].to_numpy().tolist()
    assert (bounds[0], bounds[6]) == ([-np.inf, -0.9, -np.inf, -0.01], [-0.9, -0.6, 0, 0.01])
    corners = table[["low[0]", "low[1]"]].to_numpy()
    assert table.action.tolist() == list(map(solution.action, corners))
    np.testing.assert_array_equal(table.value, list(map(solution.value, corners)))


def test_a_cell_without_data_has_no_value_and_the_action_of_its_neighbour():
    env = CASES["in play"][0]()
    with pytest.warns(RuntimeWarning, match="fewer than"):
        model = rl.estimate_model(env, rl.Discretizer(20), samples=5, seed=0, max_calls=2000)
    solution = rl.solve(model, 0.9)
    table = pd.DataFrame(solution.table())
    blank = table[model.samples.sum(axis=1) == 0]
    assert blank.value.isna().all()
    assert not blank.terminal.any()
    assert (blank.action != solution.policy[blank.state]).any()
    corners = blank[["low[0]", "low[1]"]].to_numpy()
    assert blank.action.tolist() == list(map(solution.action, corners))
    with pytest.raises(TypeError, match="rows of this table are bins"):
        rl.evaluate(env, table)
    graded = rl.evaluate_policy(model, table.action.to_numpy(), 0.9)
    assert graded.start_value == pytest.approx(solution.start_value)


def test_bins_beside_whole_numbers_have_columns_for_both():
    table = rl.solve(estimate("partly binned")[1], 0.9).table()
    assert table["state['row']"].tolist() == [0, 0, 1, 1]
    assert table["high['x'][0]"].tolist() == [1, np.inf, 1, np.inf]


@pytest.mark.parametrize(
    "edges", [[[0.0]] * 2, [list(range(19))], [[4, 3, 2, 1], [1, 2, 3]]], ids=str
)
def test_edited_bins_are_refused(edges, tmp_path):
    def edit(header, arrays):
        header["spaces"]["observations"]["edges"] = edges

    estimate("within cells")[1].save(tmp_path / "model")
    with pytest.raises(ValueError, match="is damaged"):
        rl.MDP.load(edited(tmp_path / "model", edit))
