import threading
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import wia_rl as rl

AGENTS = {"Q": rl.QLearning, "SARSA": rl.SARSA}


def wrapped_lake():
    return gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: reward - 0.01)


class Drift(rl.Simulator):
    def __init__(self):
        super().__init__(n_states=3, n_actions=2, max_episode_steps=10)

    def start(self, rng):
        return 0

    def transition(self, state, action, rng):
        return (state + action) % 3, rng.random() - 0.5, state == 2


class Halving(rl.OneStepAgent):
    def target(self, reward, next_state):
        return reward + 0.5 * self.best_value(next_state)


class Uncompilable(rl.OneStepAgent):
    def target(self, reward, next_state):
        return reward + 0 * len(threading.current_thread().name)


class Outsider:
    """Has no table, so it can only be scored by playing."""

    def __init__(self, env, seed):
        self.rng = np.random.default_rng(seed)

    def select_action(self, state, greedy=False):
        return 1 if greedy else int(self.rng.integers(4))

    def update(self, *transition):
        pass


def assert_equal_to_train(runs, make_env, factory, episodes, **settings):
    assert len(runs.seeds) > 1
    for row, seed in enumerate(runs.seeds):
        env = make_env()
        agent = factory(env, seed=seed, **settings)
        history = rl.train(env, agent, episodes)
        np.testing.assert_array_equal(runs.rewards[row], history.rewards)
        np.testing.assert_array_equal(runs.lengths[row], history.lengths)
        score = rl.evaluate(env, agent, exact=runs.exact)
        assert runs.scores[row] == score.mean_reward
        assert score.success_rate == (
            None if runs.success_rates is None else runs.success_rates[row]
        )


@pytest.mark.parametrize(
    ("make_env", "options", "path", "exact"),
    [
        (rl.FrozenLake, {"compiled": False, "n_jobs": 1}, "interpreted", True),
        (rl.FrozenLake, {"compiled": False, "n_jobs": 2}, "interpreted", True),
        (rl.FrozenLake, {"compiled": True, "n_jobs": 2}, "compiled", True),
        (rl.CartPole, {"compiled": True, "n_jobs": 2}, "compiled", False),
        (Drift, {"n_jobs": 2}, "compiled", False),
        (wrapped_lake, {}, "python", False),
        (wrapped_lake, {"n_jobs": 2}, "python", False),
        (partial(gym.make_vec, "wia_rl/FrozenLake-v0", 4), {}, "vector", True),
    ],
)
def test_each_run_equals_train_alone(make_env, options, path, exact):
    settings = {"epsilon": 0.4}
    result = rl.sweep(
        make_env(), rl.QLearning, episodes=40, seeds=[7, 0, 3], settings=settings, **options
    )
    runs = result["QLearning"]
    assert (runs.seeds, runs.paths, runs.exact) == ((7, 0, 3), (path,) * 3, exact)
    assert_equal_to_train(runs, make_env, rl.QLearning, 40, **settings)


def test_a_threaded_run_in_several_pieces_equals_train_alone():
    endless = partial(rl.FrozenLake, max_episode_steps=10**7)
    result = rl.sweep(endless, rl.QLearning, episodes=300, seeds=2, compiled=True, n_jobs=2)
    assert_equal_to_train(result["QLearning"], endless, rl.QLearning, 300)


def test_a_users_rule_is_compiled():
    runs = rl.sweep(rl.FrozenLake(), Halving, episodes=50, seeds=3)["Halving"]
    assert runs.paths == ("compiled",) * 3
    assert_equal_to_train(runs, rl.FrozenLake, Halving, 50)


def test_an_uncompilable_rule_runs_with_one_warning():
    options = {"episodes": 5, "seeds": 3, "grid": {"epsilon": [0.1, 0.2]}}
    with pytest.warns(RuntimeWarning, match="running interpreted.*Uncompilable") as caught:
        result = rl.sweep(rl.FrozenLake(), Uncompilable, **options)
    assert len(caught) == 1
    assert [runs.paths for runs in result.values()] == [("interpreted",) * 3] * 2
    with pytest.raises(rl.CompileError):
        rl.sweep(rl.FrozenLake(), Uncompilable, compiled=True, **options)


def test_a_foreign_agent_is_seeded_and_the_callers_environment_left_alone():
    env, twin = gym.make("FrozenLake-v1"), gym.make("FrozenLake-v1")
    env.reset(seed=5), twin.reset(seed=5)
    result = rl.sweep(env, [Outsider, rl.QLearning], episodes=20, seeds=2)
    assert env.step(1) == twin.step(1)
    assert env.np_random.random() == twin.np_random.random()
    history = rl.train(twin, Outsider(twin, seed=1), 20, seed=1)
    np.testing.assert_array_equal(result["Outsider"].lengths[1], history.lengths)
    assert [runs.exact for runs in result.values()] == [False, True]


def test_the_cliff_comparison_of_sutton_and_barto():
    settings = {"epsilon_decay": 1.0, "discount_factor": 1.0, "learning_rate": 0.5}
    result = rl.sweep("CliffWalking-v1", AGENTS, episodes=500, seeds=100, settings=settings)
    assert result["Q"].rewards.shape == (100, 500)
    assert result["Q"].rewards[:, -200:].mean() == pytest.approx(-50, abs=3)
    assert result["SARSA"].rewards[:, -200:].mean() == pytest.approx(-25, abs=4)
    assert result.ranking()[0][:2] == ("Q", -13)


def test_grid_labels_and_lookup():
    grid = {"epsilon": np.arange(1, 4, 2) * 0.1, "learning_rate": [1]}
    result = rl.sweep(rl.FrozenLake, AGENTS, episodes=20, seeds=2, grid=grid)
    assert list(result)[:2] == [
        "Q, epsilon=0.1, learning_rate=1",
        "Q, epsilon=0.3, learning_rate=1",
    ]
    assert (len(result), result.names) == (4, ["Q", "SARSA"])
    runs = result.at("SARSA", learning_rate=1.0, epsilon=0.3)
    assert_equal_to_train(runs, rl.FrozenLake, rl.SARSA, 20, learning_rate=1, epsilon=3 * 0.1)
    with pytest.raises(KeyError, match="learning_rate"):
        result.at("Q", epsilon=0.1)
    with pytest.raises(KeyError, match=r"name one of the agents \['Q', 'SARSA'\]"):
        result.at(learning_rate=1.0, epsilon=0.3)
    assert rl.SweepResult([runs], result.grid).at(learning_rate=1.0, epsilon=0.3) is runs


def test_a_partial_keeps_its_own_settings():
    random = partial(rl.QLearning, epsilon=1.0)
    result = rl.sweep(rl.FrozenLake(), random, episodes=20, seeds=2, settings={"epsilon": 0.0})
    assert_equal_to_train(result["QLearning"], rl.FrozenLake, random, 20)


@pytest.mark.parametrize("compiled", [False, True])
def test_bins_and_gaps(compiled):
    env = rl.GridWorld(3)
    options = {"episodes": 10, "gap_every": 4, "compiled": compiled}
    runs = rl.sweep(env, rl.QLearning, seeds=2, bins=3, **options)["QLearning"]
    history = rl.train(env, rl.QLearning(env, seed=1), **options)
    assert (runs.episodes.tolist(), runs.gap_episodes.tolist()) == ([3, 6, 10], [4, 8])
    assert runs.lengths[1].tolist() == [part.mean() for part in np.split(history.lengths, [3, 6])]
    np.testing.assert_array_equal(runs.gaps[1], history.gaps)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": {}}, "no agents"),
        ({"agents": rl.QLearning(rl.FrozenLake())}, "new agent"),
        ({"agents": [rl.SARSA, rl.SARSA]}, "'SARSA' occurs 2 times"),
        ({"seeds": [1, 1]}, "seed 1 occurs"),
        ({"seeds": []}, "empty"),
        ({"seeds": 2.5}, "whole number"),
        ({"settings": {"seed": 1}}, "seeds="),
        ({"settings": {"epsilom": 1}}, "Q cannot be built.*epsilom"),
        ({"grid": {"epsilon": [0.1, 7]}}, "Q, epsilon=7 cannot be built"),
        ({"grid": {"epsilon": 0.1}}, "list of values"),
        ({"grid": {"epsilon": [0.1]}, "settings": {"epsilon": 0.1}}, "drop one"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"max_steps": 0}, "max_steps"),
        ({"episodes": 10**12}, "bins=1000"),
        ({"env": rl.CartPole(), "gap_every": 10}, "endless values"),
        (
            {"env": SimpleNamespace(lock=threading.Lock())},
            "function that builds",
        ),
    ],
)
def test_bad_arguments_are_refused_before_any_work(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rl.sweep(**{"env": rl.FrozenLake(), "agents": AGENTS} | options)


def test_unnamed_variants_of_one_agent_are_told_to_take_names():
    variants = [partial(rl.QLearning, epsilon=epsilon) for epsilon in (0.1, 0.2)]
    with pytest.raises(ValueError, match="occurs 2 times; name the agents in a dict"):
        rl.sweep(rl.GridWorld(2), variants)
