import gymnasium as gym
import numpy as np
import pytest
from matplotlib import pyplot

import wia_rl as rl
from tests.estimation.toys import Easy21
from tests.support import Opaque
from wia_rl.cli import main

CAR, BINS = gym.make("MountainCar-v0"), rl.Discretizer(40)


@pytest.fixture(scope="module")
def car():
    return rl.estimate_model(CAR, BINS, 20, seed=0)


@pytest.fixture(scope="module")
def lake():
    return rl.estimate_model(rl.FrozenLake(), samples=20, seed=0)


@pytest.mark.parametrize(
    "plan",
    [
        lambda model: rl.solve(model, 1),
        lambda model: rl.value_iteration(model, 0.99),
        lambda model: rl.policy_iteration(model, 0.99),
        lambda model: rl.backward_induction(model, 200),
    ],
)
def test_a_plan_drives_the_real_car_on_every_path(car, plan):
    solution = plan(car)
    direct, stepped = (rl.evaluate(env, solution, 5, seed=0) for env in (CAR, Opaque(CAR)))
    assert direct.mean_reward == stepped.mean_reward > -130
    copies = gym.make_vec("MountainCar-v0", 2)
    assert rl.evaluate(copies, solution, 2, seed=0, max_steps=200).success_rate == 1
    assert rl.evaluate(rl.TabularEnv(car), solution, 5, seed=0, max_steps=200).mean_reward > -200


def test_a_solution_acts_on_raw_observations_after_loading_too(car, tmp_path):
    solution = rl.solve(car, 1)
    solution.save(tmp_path / "plan")
    for each in solution, rl.Solution.load(tmp_path / "plan"):
        (observation, _), total, ended = CAR.reset(seed=0), 0, False
        cell = int((observation[0] + 1.2) / 1.8 * 40) * 40 + 20
        assert each.value(observation) == solution.values[cell]
        while not ended and total > -200:
            observation, reward, ended, _, _ = CAR.step(each.action(observation))
            total += reward
        assert total == rl.evaluate(CAR, each, 1, seed=0).mean_reward
    with pytest.raises(ValueError, match="expected 2 numbers"):
        solution.action([0.0, 0.0, 0.0])


def test_an_agent_is_graded_only_on_an_estimate_with_its_own_bins(car):
    agent = rl.QLearning(CAR, discretizer=BINS)
    assert rl.evaluate_policy(car, agent, 0.9).start_value == pytest.approx(-10, abs=0.01)
    other = rl.QLearning(CAR, discretizer=rl.Discretizer((20, 80)))
    with pytest.raises(ValueError, match="cannot be matched"):
        rl.evaluate_policy(car, other, 0.9)


def test_its_arrays_lie_as_an_agents_do():
    solution, agent = (
        rl.solve(rl.estimate_model(Easy21(), samples=2, seed=0), 1),
        rl.SARSA(Easy21()),
    )
    row = agent.spaces.observations.index((3, 12))
    assert solution.q_values.shape == agent.q_table.shape
    assert solution.q_values[row].tolist() == [solution.q_value((3, 12), a) for a in (0, 1)]


@pytest.mark.parametrize(
    "wrap", [lambda env: env, Opaque, rl.tabulate, lambda env: rl.tabulate(Opaque(env))]
)
def test_an_estimate_is_never_the_ground_for_an_exact_figure(lake, wrap):
    env = wrap(rl.TabularEnv(lake, 30))
    agent = rl.QLearning(env, seed=0)
    history = rl.train(env, agent, 5)
    for exactly in (
        lambda: rl.evaluate(env, agent, exact=True),
        lambda: rl.train(env, agent, 5, gap_every=1),
        lambda: rl.regret(env, history),
    ):
        with pytest.raises(rl.NoModelError, match="is an estimate"):
            exactly()
    assert rl.solve(env, 0.9).model.is_estimate


def test_a_sweep_plays_episodes_in_an_estimate(lake):
    result = rl.sweep(rl.TabularEnv(lake), {"q": rl.QLearning}, episodes=5, seeds=1)
    assert not result["q"].exact


def test_what_an_agent_has_seen_is_an_estimate():
    agent = rl.DynaQ(env := rl.GridWorld(3), seed=0)
    rl.train(env, agent, 5)
    assert "estimated" in repr(agent.model())
    with pytest.raises(rl.NoModelError, match="is an estimate"):
        rl.evaluate(rl.TabularEnv(agent.model()), agent, exact=True)


@pytest.mark.parametrize("draw", [rl.plot.values, rl.plot.policy])
def test_a_picture_has_the_estimates_bins_and_says_what_it_is(car, lake, draw):
    solution = rl.solve(car, 0.99)
    for problem in CAR, car:
        ax = draw(problem, solution)
        assert ax.collections[0].get_array().shape == (40, 40)
        assert ax.get_xlim() == pytest.approx((-1.2, 0.6))
        assert "estimated" in ax.get_xlabel()
    env = rl.FrozenLake()
    assert "estimated" in draw(env, rl.solve(lake, 0.9)).get_xlabel()
    assert "estimated" not in draw(env, rl.solve(env, 0.9)).get_xlabel()
    pyplot.close("all")


def test_the_command_line_says_what_it_solved(capsys):
    assert main(["solve", "FrozenLake-v1", "--samples", "7"]) == 0
    assert "estimated from 7 samples a pair" in capsys.readouterr().out


def test_a_refusal_to_list_noise_points_here():
    rng = np.random.default_rng(0)
    env = gym.wrappers.TransformReward(rl.GridWorld(2), lambda reward: rng.normal(reward))
    with pytest.raises(rl.NoModelError, match=r"estimate_model\(env\)"):
        rl.model_of(env)
