"""A saved result does all that needs no transitions."""

import copy
import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib import pyplot

import wia_rl as rl
from tests.planning.random_models import models
from tests.saved_files import Shapes, assert_same, damaged_copies, edited

LAKE = gym.make("FrozenLake-v1")
PLANNERS = {
    "solve": lambda problem: rl.solve(problem, 0.9),
    "record": lambda problem: rl.policy_iteration(problem, 0.9, record=True),
    "horizon": lambda problem: rl.backward_induction(problem, 5),
    "average": rl.solve_average,
    "values": lambda problem: rl.evaluate_policy(problem, rl.solve(problem, 0.5), 0.9),
    "average values": lambda problem: rl.evaluate_average(problem, rl.solve(problem, 0.5)),
}
ENVS = {
    "lake": lambda: LAKE,
    "maze": lambda: rl.Maze.random(7, 7, seed=0),
    "blackjack": lambda: gym.make("Blackjack-v1", sab=True),
    "shapes": Shapes,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "solution"


def reloaded(result, path):
    result.save(path)
    return type(result).load(path)


def assert_same_result(found, expected):
    assert (type(found), repr(found)) == (type(expected), repr(expected))
    for field in dataclasses.fields(expected)[1:]:
        np.testing.assert_equal(getattr(found, field.name), getattr(expected, field.name))
    assert_same(found.table(), expected.table())


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize("name", ["maze", "shapes"])
def test_a_result_comes_back_and_can_be_saved_again(name, planner, path):
    result = PLANNERS[planner](ENVS[name]())
    assert_same_result(reloaded(reloaded(result, path), path), result)
    assert type(result).load(path, model=result.model).model is result.model


@settings(max_examples=10)
@given(models())
def test_the_results_of_a_random_model_come_back(tmp_path_factory, model):
    for planner in PLANNERS.values():
        result = planner(model)
        assert_same_result(reloaded(result, tmp_path_factory.getbasetemp() / "random"), result)


@pytest.mark.parametrize("name", ENVS)
def test_a_loaded_solution_acts_is_graded_and_is_drawn(name, path):
    env = ENVS[name]()
    solution = rl.solve(env, 0.99)
    loaded = reloaded(solution, path)
    state = env.reset(seed=0)[0] if solution.model.observed else solution.table()["state"][0]
    action = solution.table()["action"][0]

    def uses(policy):
        ax = rl.plot.values(env, policy)
        ax.figure.canvas.draw()
        pixels = np.array(ax.figure.canvas.buffer_rgba())
        pyplot.close("all")
        return [
            *(policy.action(state), policy.value(state), policy.cost(state)),
            *(policy.q_value(state, action), policy.start_value, pixels),
            rl.evaluate(env, policy, 20, seed=0),
            rl.evaluate(env, policy, exact=True),
            rl.evaluate_policy(solution.model, policy, 0.9).values,
        ]

    assert_same(uses(loaded), uses(solution))


def test_hidden_states_are_still_told_apart(path):
    loaded = reloaded(rl.solve(ENVS["blackjack"](), 1.0), path)
    with pytest.raises(ValueError, match=r"no one value: two states show .*\(21, 10, 1\)"):
        loaded.value((21, 10, 1))


def test_a_partial_result_keeps_its_bound(path):
    with pytest.raises(rl.ConvergenceError) as caught:
        rl.value_iteration(LAKE, 1.0, max_iterations=1, record=True)
    assert_same_result(reloaded(caught.value.solution, path), caught.value.solution)


def test_the_file_does_not_grow_with_the_transitions(path):
    chances = np.full((200, 2, 200), 1 / 200)
    rl.solve(rl.MDP.from_matrices(chances, np.eye(200, 2)), 0.9).save(path)
    assert path.stat().st_size < chances.nbytes / 40


@pytest.mark.parametrize(
    "use",
    [
        lambda model: rl.solve(model, 0.9),
        lambda model: rl.evaluate_policy(model, [0] * 16, 0.9),
        lambda model: rl.TabularEnv(model).reset(),
        lambda model: dataclasses.replace(model, in_costs=True),
        lambda model: model.save("never written"),
        lambda model: model.expected_rewards,
        rl.solve_average,
    ],
)
def test_what_needs_the_transitions_says_so(use, path):
    with pytest.raises(rl.NoModelError, match=r"holds no transitions.*model=model"):
        use(reloaded(rl.solve(LAKE, 0.9), path).model)


def test_a_loaded_solution_can_be_copied(path):
    loaded = reloaded(rl.solve(LAKE, 0.9), path)
    for twin in copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded)):
        assert_same_result(twin, loaded)


def test_only_the_model_that_was_solved_can_be_attached(path):
    model = rl.model_of(LAKE)
    rl.solve(model, 0.9).save(path)
    model.save(path.with_name("model"))
    attached = rl.Solution.load(path, model=rl.MDP.load(path.with_name("model")))
    assert_same(attached.model.rewards, model.rewards)
    for other, message in [
        (rl.GridWorld(2).model, "size"),
        (dataclasses.replace(model, rewards=2 * model.rewards), "rewards"),
        (dataclasses.replace(model, action_labels="abcd"), "labels"),
    ]:
        with pytest.raises(ValueError, match=f"is for another model.*{message}"):
            rl.Solution.load(path, model=other)
    with pytest.raises(TypeError, match=r"model_of\(env\)"):
        rl.Solution.load(path, model=LAKE)


def test_solution_load_opens_any_solution_and_other_loaders_their_own(path):
    rl.solve_average(LAKE).save(path)
    assert type(rl.Solution.load(path)) is rl.AverageSolution
    with pytest.raises(ValueError, match=r"wia_rl\.AverageSolution\.load"):
        rl.FiniteHorizonSolution.load(path)
    PLANNERS["values"](LAKE).save(path)
    with pytest.raises(ValueError, match=r"holds no Solution.*wia_rl\.Values\.load"):
        rl.Solution.load(path)


@pytest.mark.parametrize("planner", ["record", "horizon", "average values"])
def test_damage_to_any_array_is_refused(planner, path):
    result = PLANNERS[planner](LAKE)
    result.save(path)
    for damaged in damaged_copies(path):
        with pytest.raises(ValueError, match="is damaged"):
            type(result).load(damaged)


@pytest.mark.parametrize(("action", "message"), [(-1, "from 0"), (2, "from 0"), (1, "forbidden")])
def test_an_edited_action_is_refused(action, message, path):
    model = rl.MDP.from_matrices(np.ones((1, 2, 1)), 1.0, allowed=[[True, False]])
    rl.solve(model, 0.5).save(path)
    with pytest.raises(ValueError, match=f"is damaged.*{message}"):
        rl.Solution.load(edited(path, lambda _, arrays: arrays.update(policy=np.array([action]))))


@pytest.mark.parametrize(
    "entry", [{"error_bound": -1}, {"discount_factor": 2}, {"lists": {}}, {"result": "dict"}]
)
def test_an_edited_header_is_refused(entry, path):
    rl.solve(rl.GridWorld(2), 0.5).save(path)
    with pytest.raises(ValueError, match="is damaged"):
        rl.Solution.load(edited(path, lambda header, _: header.update(entry)))
