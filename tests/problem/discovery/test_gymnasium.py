"""Gymnasium's own environments, against their tables."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

from tests.problem.discovery.toys import observations_of
from wia_rl import NoModelError
from wia_rl.problem.discovery import explore


def values_of(outcomes, n_states, n_actions, discount=0.9):
    """By value iteration, from outcomes (state, action, chance, next state, reward, end)."""
    state, action, chance, target, reward, end = map(np.array, zip(*outcomes, strict=True))
    values = np.zeros(n_states)
    for _ in range(400):
        backed_up = chance * (reward + discount * values[target] * ~end)
        q = np.bincount(state * n_actions + action, backed_up).reshape(n_states, n_actions)
        values = q.max(axis=1)
    return values


def table_values(env, shift=0.0):
    table = env.unwrapped.P
    outcomes = [
        (s, a, p, target, reward + shift, end)
        for s in table
        for a in table[s]
        for p, target, reward, end in table[s][a]
    ]
    return values_of(outcomes, len(table), len(table[0]))


def model_values(model):
    pairs = np.repeat(np.arange(len(model.offsets) - 1), np.diff(model.offsets))
    columns = model.probabilities, model.next_states, model.rewards, model.terminated
    outcomes = zip(*divmod(pairs, model.n_actions), *columns, strict=True)
    return values_of(outcomes, model.n_states, model.n_actions)


@pytest.mark.parametrize(
    ("name", "settings", "time_limit"),
    [
        ("FrozenLake8x8-v1", {}, 200),
        ("CliffWalkingSlippery-v1", {}, None),
        ("Taxi-v4", {"is_rainy": True}, 200),
    ],
)
def test_the_values_and_starts_are_those_of_the_table(name, settings, time_limit):
    env = gym.make(name, **settings)
    found = explore(env)
    shown, live = np.array(observations_of(found)), ~found.model.terminal
    assert len(set(observations_of(found))) == found.model.n_states
    assert found.time_limit == time_limit
    assert model_values(found.model)[live] == pytest.approx(
        table_values(env)[shown[live]], rel=0, abs=1e-12
    )
    starts = env.unwrapped.initial_state_distrib
    assert found.model.start == pytest.approx(starts[shown], rel=0, abs=1e-14)
    assert np.array_equal(found.model.start > 0, starts[shown] > 0)


def test_statistics_and_limits_beneath_a_reward_wrapper_add_no_states():
    inner = wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(gym.make("FrozenLake-v1"), 40))
    found = explore(wrappers.TimeLimit(wrappers.TransformReward(inner, lambda r: r - 0.01), 70))
    live = ~found.model.terminal
    assert (found.model.n_states, found.time_limit) == (16, 40)
    assert model_values(found.model)[live] == pytest.approx(
        table_values(inner, -0.01)[np.array(observations_of(found))[live]], rel=0, abs=1e-12
    )
    assert (inner.episode_count, len(inner.return_queue)) == (0, 0)


def test_a_fickle_passenger_is_hidden_state():
    found = explore(gym.make("Taxi-v4", fickle_passenger=True))
    start = observations_of(found)[0]
    first, second = [s for s, shown in enumerate(observations_of(found)) if shown == start]
    assert found.difference(first, second) == (
        "TaxiEnv.fickle_step is True in one and False in the other"
    )
    assert found.model.start[[first, second]] == pytest.approx([0.3 / 300, 0.7 / 300])


def test_masks_forbid_actions():
    env = gym.make("Taxi-v4")
    found = explore(env, mask_of=lambda observation, info: info["action_mask"])
    for state in np.flatnonzero(~found.model.terminal):
        mask = env.unwrapped.action_mask(observations_of(found)[state])
        assert found.model.allowed[state].tolist() == mask.astype(bool).tolist()


def test_an_observed_time_is_bounded_by_the_limit():
    env = gym.make("FrozenLake-v1", desc=["SFFG"], is_slippery=False, max_episode_steps=5)
    found = explore(wrappers.TimeAwareObservation(env), max_states=200)
    live = [tuple(observations_of(found)[s]) for s in np.flatnonzero(~found.model.terminal)]
    assert found.time_limit == 5
    assert len(live) == len(set(live)) == 1 + 2 + 3 + 3 + 3


def test_real_valued_physics_is_refused_at_its_line():
    with pytest.raises(NoModelError, match=r"cartpole.py, line \d+, in reset.*reset_seeds"):
        explore(gym.make("CartPole-v1"))


@pytest.mark.parametrize("mode", ["human", "ansi_list"])
def test_an_environment_that_shows_or_records_is_refused(mode):
    with pytest.raises(NoModelError, match="without rendering or recording"):
        explore(gym.make("FrozenLake-v1", render_mode=mode))
