import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Text
from gymnasium.wrappers import TimeLimit

import wia_rl as rl
from tests.estimation.toys import STICK, Easy21, Scripted, easy21_sticking
from tests.support import Opaque
from wia_rl.estimation import in_play


def test_easy21s_dealer_matches_his_absorbing_chain():
    solution = rl.solve(rl.estimate_model(Easy21(), samples=50, seed=0), 1)
    found = [[solution.q_value((d, p), STICK) for p in range(1, 22)] for d in range(1, 11)]
    exact = easy21_sticking()
    errors = np.array(found) - exact
    # A reward is at most 1 in size, which bounds its variance.
    assert np.mean(errors**2) < 1.3 * np.mean(1 - exact**2) / 50
    assert abs(errors.mean()) < 3 / math.sqrt(50 * 210)
    assert solution.action((5, 21)) == STICK


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Blackjack-v1"])
def test_an_estimate_matches_the_exact_model(name):
    env, samples = gym.make(name), {"FrozenLake-v1": 3_000, "Blackjack-v1": 300}[name]
    best = rl.solve(env, 0.99)
    planned = rl.solve(rl.estimate_model(env, samples=samples, seed=0), 0.99)
    assert planned.start_value == pytest.approx(best.start_value, abs=0.04)
    assert rl.evaluate_policy(env, planned, 0.99).start_value > best.start_value - 0.01


def test_steering_opens_a_lock_that_random_play_never_would():
    key = np.random.default_rng(0).integers(3, size=40)

    def move(state, action, rng):
        after = state + 1 if action == key[state] else 0
        return after, float(after == 40), after == 40

    model = rl.estimate_model(TimeLimit(Scripted(Discrete(41), move, 3), 45), samples=5, seed=0)
    assert (model.samples[:40] == 5).all()
    assert rl.solve(model, 0.9).start_value == pytest.approx(0.9**39)


def test_an_episode_that_is_stuck_is_given_up():
    env = Scripted(Discrete(2), lambda state, action, rng: (1, 0.0, False))
    assert (rl.estimate_model(env, samples=500, seed=0).samples == 500).all()
    assert env.calls < 20_000


def test_a_time_limit_is_no_ending():
    env = TimeLimit(Scripted(Discrete(1), lambda state, action, rng: (0, 1.0, False)), 3)
    assert rl.solve(rl.estimate_model(env, seed=0), 0.9).start_value == pytest.approx(10)


def test_stopping_does_not_bias_a_chance():
    """Play for state 1 goes on until enough moves have led there, which a ratio would favour."""

    def move(state, action, rng):
        return (int(rng.random() < 0.3), 0.0, False) if state == 0 else (0, 1.0, True)

    shares = []
    for seed in range(150):
        env = Scripted(Discrete(2), move, 1)
        model = rl.estimate_model(env, samples=2, seed=seed, max_calls=100)
        assert model.samples.tolist() == [[2], [2]]
        shares.append(model.probabilities[model.next_states == 1].sum())
    assert np.mean(shares) == pytest.approx(0.3, abs=3 * math.sqrt(0.21 / 300))


def test_actions_do_not_fall_in_step_with_hidden_state():
    env = Scripted(Discrete(1), lambda odd, a, rng: (1 - odd, float(odd), False), show=lambda s: 0)
    model = rl.estimate_model(env, samples=2_000, seed=0)
    assert model.expected_rewards == pytest.approx(np.full((1, 2), 0.5), abs=0.04)


def test_noise_on_observations_is_binned():
    def move(state, action, rng):
        return rng.normal(), 0.0, False

    env = Scripted(Box(-np.inf, np.inf, (1,)), move, 1, 0.0, lambda x: np.float32([x]))
    model = rl.estimate_model(env, rl.Discretizer(edges=[[-1, 1]]), 3_000, seed=0)
    assert model.probabilities == pytest.approx([0.1587, 0.6827, 0.1587] * 3, abs=0.03)


def test_only_actions_that_are_always_allowed_are_planned():
    def mask(state, rng):
        return [state != 1, True, rng.random() < 0.5]

    env = Scripted(Discrete(4), lambda s, a, rng: (s + 1, [1, 0, 9][a], s == 2), 3, mask=mask)
    solution = rl.solve(rl.estimate_model(env, seed=0), 1)
    assert [solution.action(state) for state in range(3)] == [0, 1, 0]
    assert rl.evaluate(env, solution, seed=0).mean_reward == solution.start_value == 2


@pytest.mark.parametrize(
    ("space", "show"),
    [(Discrete(9), int), (Text(3), hex), (MultiDiscrete([1000, 1000]), lambda s: np.array([s, 7]))],
    ids=["dense", "text", "vast"],
)
def test_an_observation_that_was_never_met_gets_the_first_allowed_action(space, show):
    def move(state, action, rng):
        return state + 1, float(action), state % 2 == 1

    model = rl.estimate_model(Scripted(space, move, 3, show=show), seed=0)
    solution = rl.solve(model, 1)
    assert [solution.value(show(state)) for state in range(3)] == [4, 2, 0]
    assert math.isnan(solution.value(show(5)))
    assert solution.action(show(5)) == 0
    elsewhere = Scripted(space, move, 3, 5, show, lambda state, rng: [0, 1, 1])
    for policy in solution, rl.backward_induction(model, 2):
        assert rl.evaluate(elsewhere, policy, 2).mean_reward == 1


def test_pairs_that_stay_short_are_reported():
    env = Scripted(Discrete(2), lambda s, a, rng: (int(rng.random() < 0.01), 0.0, False))
    with pytest.warns(RuntimeWarning, match="after 3,000 calls, 2 of the 4 pairs"):
        model = rl.estimate_model(env, seed=0, max_calls=3_000)
    assert env.calls == 3_000
    assert f"estimated from {model.samples.min()} to 100 samples" in repr(model)


def test_play_ends_though_a_state_is_only_seen_as_time_runs_out():
    env = TimeLimit(Scripted(Discrete(3), lambda s, a, rng: (s + 1, 0.0, False)), 2)
    with pytest.warns(RuntimeWarning, match="2 have none"):
        rl.estimate_model(env, seed=0)
    assert env.unwrapped.calls < 100_000


def test_observations_that_never_recur_are_refused(monkeypatch):
    monkeypatch.setattr(in_play, "MOST_LISTED", 500)
    env = Scripted(Text(30), lambda s, a, rng: (rng.random(), 0.0, False), show=str)
    with pytest.raises(ValueError, match="too many to sample"):
        rl.estimate_model(env)


def test_a_seed_repeats_and_the_environment_keeps_its_stream():
    env, twin = Opaque(rl.FrozenLake()), rl.FrozenLake()
    env.reset(seed=3), twin.reset(seed=3)
    first, second, other = (rl.estimate_model(env, samples=10, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.probabilities, second.probabilities)
    assert not np.array_equal(first.probabilities, other.probabilities)
    assert env.np_random.random() == twin.np_random.random()


def test_ctrl_c_gives_the_environment_back():
    def move(state, action, rng):
        raise KeyboardInterrupt

    env = Scripted(Discrete(1), move)
    own = env.np_random
    with pytest.raises(KeyboardInterrupt):
        rl.estimate_model(env)
    assert env.np_random is own
