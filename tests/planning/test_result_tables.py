"""Results as columns, against numbers worked by hand."""

import dataclasses

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from tests.saved_files import Shapes

HOME, ROAD, TOWN = ("home", 0), ("road", 1), ("town", 2)


def trip(state, action):
    """In costs. The bus leaves only from home."""
    if state == HOME:
        return [(1, TOWN, 5, True)] if action == "bus" else [(1, ROAD, 1)]
    return [(1, TOWN, 2, True)] if action == "walk" else None


TRIP = rl.MDP.from_function(trip, HOME, ["bus", "walk"], in_costs=True)


def swap(state, action):
    """Action 3 moves from 0 to 1 for nothing and back for 4; action 1 stays for 1."""
    return [(1, 1 - state, 4 * state)] if action == 3 else [(1, state, 1)]


SWAP = rl.MDP.from_function(swap, 0, [1, 3])


def frame(result, **options):
    return pd.DataFrame(result.table(**options))


def test_a_solution_is_shown_by_label_and_in_costs():
    table = frame(rl.solve(TRIP, 1.0), q_values=True).set_index("state")
    assert list(table) == ["action", "cost", "cost['bus']", "cost['walk']", "terminal"]
    rows = table.to_dict("index")
    assert list(rows[HOME].values()) == ["walk", 3, 5, 3, False]
    assert list(rows[ROAD].values()) == ["walk", 2, np.inf, 2, False]
    assert (rows[TOWN]["cost"], rows[TOWN]["terminal"]) == (0, True)


def test_a_policys_values_have_no_actions():
    table = frame(rl.evaluate_policy(SWAP, {0: 1, 1: 3}, 0.5))
    assert table.to_dict("list") == {"state": [0, 1], "value": [2, 5], "terminal": [False, False]}


def test_a_finite_horizon_has_rows_for_each_step():
    solution = rl.backward_induction(SWAP, 2, 0.5)
    rows = frame(solution)[["step", "state", "action", "value"]].to_numpy().tolist()
    assert rows == [[0, 0, 3, 2], [0, 1, 3, 4.5], [1, 0, 1, 1], [1, 1, 3, 4]]
    with pytest.raises(ValueError, match="only for the first"):
        solution.table(q_values=True)
    with pytest.raises(ValueError, match="several rows for the state 0"):
        rl.evaluate_policy(SWAP, solution.table(), 0.5)


def test_averages_are_shown_as_rewards_or_as_costs():
    table = frame(rl.solve_average(SWAP))
    assert list(table) == ["state", "action", "gain", "bias", "terminal"]
    np.testing.assert_allclose(table[["action", "gain", "bias"]], [[3, 2, -1], [3, 2, 1]])
    in_costs = rl.MDP.from_function(swap, 0, [1, 3], in_costs=True)
    table = frame(rl.evaluate_average(in_costs, {0: 3, 1: 3}))
    figures = table[["cost", "relative_cost", "stationary"]]
    np.testing.assert_allclose(figures, [[2, -1, 0.5], [2, 1, 0.5]])


def test_hidden_states_share_a_row():
    env = gym.make("Blackjack-v1", sab=True)
    solution = rl.solve(env, 1.0)
    table = frame(solution).set_index("state")
    rows = table[~table.terminal].to_dict("index")
    assert table.index.is_unique
    assert (rows[16, 10, 0]["action"], rows[17, 10, 0]["action"]) == (1, 0)
    assert rows[20, 10, 0]["value"] == solution.value((20, 10, 0))
    # A natural is worth more than another soft 21.
    assert np.isnan(rows[21, 10, 1]["value"])
    assert rl.evaluate_average(env, solution).table()["stationary"].sum() == pytest.approx(1)


def test_editing_a_table_leaves_the_result_alone():
    solution = rl.solve(gym.make("FrozenLake-v1"), 0.9)
    before = frame(solution, q_values=True)
    for column in solution.table(q_values=True).values():
        column[:] = 1
    assert frame(solution, q_values=True).equals(before)


FORMS = {
    "columns": lambda table: table,
    "frame": lambda table: pd.DataFrame(table).iloc[::-1],
    "indexed": lambda table: pd.DataFrame(table).set_index("state"),
    "series": lambda table: pd.DataFrame(table).set_index("state")["action"],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "make",
    [lambda: SWAP, lambda: TRIP, Shapes, lambda: rl.Maze.random(7, 7, seed=0), rl.FrozenLake],
)
def test_a_table_is_a_policy(make, form):
    problem = make()
    solution = rl.solve(problem, 0.9)
    earned = rl.evaluate_policy(problem, FORMS[form](solution.table()), 0.9)
    assert earned.start_value == pytest.approx(solution.start_value)


@pytest.mark.parametrize(
    "plan",
    [
        lambda model: rl.solve(model, 0.9),
        lambda model: rl.backward_induction(model, 2),
        lambda model: rl.evaluate_policy(model, [0, 0], 0.9),
        lambda model: rl.evaluate_average(model, [0, 0]),
        rl.solve_average,
    ],
)
def test_only_an_estimate_says_that_it_is_one(plan, tmp_path):
    exact, estimate = plan(SWAP), plan(dataclasses.replace(SWAP, is_estimate=True))
    assert "estimate" not in repr(exact) + str(exact.table())
    estimate.save(tmp_path / "file")
    for result in estimate, type(estimate).load(tmp_path / "file"):
        assert "an estimate: no bound covers its sampling error" in repr(result)
        assert set(result.table()["estimate"]) == {"no bound covers its sampling error"}
