import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, MultiDiscrete

import wia_rl as rl
from tests.estimation.toys import simulator
from tests.support import run_python
from wia_rl.estimation import running

UNIT = Box(0, 1, (1,), float)


def chances(model, state, action):
    pair = state * model.n_actions + action
    outcomes = slice(*model.offsets[pair : pair + 2])
    return np.bincount(model.next_states[outcomes], model.probabilities[outcomes], model.n_states)


def drift(state, action, rng):
    return (min(state[0] + 0.1 * action, 1.0),), state[0] + rng.normal(), False


@pytest.mark.parametrize("samples", [5_000, 20_000], ids=["interpreted", "compiled"])
def test_a_cell_gives_the_share_of_its_width_that_crosses_its_edge(samples):
    env = simulator(UNIT, lambda rng: (0.9,), drift)
    model = rl.estimate_model(env, rl.Discretizer(4), samples, seed=0)
    assert model.is_estimate
    assert (model.samples == samples).all()
    assert chances(model, 0, 1) == pytest.approx([0.6, 0.4, 0, 0], abs=0.002)
    assert chances(model, 1, 0).tolist() == [0, 1, 0, 0]
    middles = np.array([[0.125], [0.375], [0.625], [0.875]]).repeat(2, axis=1)
    assert model.expected_rewards == pytest.approx(middles, abs=4 / math.sqrt(samples))
    assert model.start.tolist() == [0, 0, 0, 1]


def test_compiled_code_gives_the_same_model_with_whole_and_real_variables(monkeypatch):
    def move(state, action, rng):
        return (state[0] + 1, state[1] * rng.random()), action * state[1], state[0] == 2

    env = simulator(Box(0, np.array([3, 1]), (2,), float), lambda rng: (0, 1.0), move)
    first = rl.estimate_model(env, samples=5, seed=1)
    monkeypatch.setattr(running, "COMPILE_ABOVE", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running.jit, "warn_uncompiled", pytest.fail)
        second = rl.estimate_model(env, samples=5, seed=1)
    for name in ("next_states", "probabilities", "rewards", "start"):
        assert np.array_equal(getattr(first, name), getattr(second, name))
    assert not np.array_equal(first.rewards, rl.estimate_model(env, samples=5, seed=2).rewards)


@pytest.mark.parametrize("zero", [0, 0.0])
def test_a_count_in_a_float_box_is_never_drawn_between_its_values(zero):
    def move(state, action, rng):
        return (state[0] + 1,), float(state[0] % 1 == 0), state[0] == 4

    model = rl.estimate_model(simulator(Box(0, 5, (1,)), lambda rng: (zero,), move), seed=0)
    assert rl.solve(model, 1).start_value == pytest.approx(5)


@pytest.mark.parametrize("bound", [np.inf, 1000])
def test_an_open_bin_ends_at_the_discretizers_own_bound(bound):
    env = simulator(
        Box(-bound, bound, (1,)), lambda rng: (0.5,), lambda s, a, rng: (s, s[0], False)
    )
    for bins, middles in (4, [-1.5, -0.5, 0.5, 1.5]), (2, [-1, 1]), (1, [0]):
        model = rl.estimate_model(env, rl.Discretizer(bins, -2, 2), 1_000, seed=0)
        assert model.expected_rewards[:, 0] == pytest.approx(middles, abs=0.01)


def test_an_outer_bin_reaches_a_goal_just_past_the_discretizers_bound():
    bins = rl.Discretizer(20, [-1.2, -0.07], [0.4, 0.07])
    assert rl.estimate_model(gym.make("MountainCar-v0"), bins, 5, seed=0).terminated.any()


@pytest.mark.skipif(not hasattr(gym.wrappers, "DiscretizeAction"), reason="an older Gymnasium")
def test_the_cells_of_an_angle_are_weighted_by_their_arcs():
    env = gym.wrappers.DiscretizeAction(gym.make("Pendulum-v1"), bins=3)
    bins = rl.Discretizer(edges=[[], [-0.2, 0.5], []])
    model = rl.estimate_model(env, bins, 2_000, seed=0)
    angles = np.linspace(-np.pi, np.pi, 100_001)
    cells = np.digitize(np.sin(angles), [-0.2, 0.5])
    costs = np.bincount(cells, angles**2) / np.bincount(cells) + 0.1 * 8**2 / 3
    assert model.expected_rewards[:, 1] == pytest.approx(-costs, abs=0.02)


def test_a_cell_off_the_circle_has_no_value_and_acts_as_its_neighbour():
    bins = rl.Discretizer((5, 5, 1, 1, 2, 2))
    solution = rl.solve(rl.estimate_model(gym.make("Acrobot-v1"), bins, 2, seed=0), 0.9)
    inside = np.array([0.4, 0, 1, 0, 1, 1])
    assert math.isnan(solution.value(inside))
    assert solution.action(inside) == solution.action(np.array([1, 0, 1, 0, 1, 1]))


def test_a_simulator_need_not_step_from_its_last_state_or_by_a_forbidden_action():
    def move(state, action, rng):
        after = state + (1 if action else -1)
        return after, rng.normal(-1), after == 5

    allowed = np.arange(12).reshape(6, 2) > 0
    env = simulator(6, lambda rng: 2, move, allowed=allowed)
    solution = rl.solve(rl.estimate_model(env, samples=2_000, seed=0), 1)
    assert [solution.value(state) for state in range(6)] == pytest.approx(range(-5, 1), abs=0.2)
    assert solution.q_value(0, 0) == -np.inf


def test_a_state_that_play_never_reaches_is_sampled_too():
    env = simulator(
        MultiDiscrete([2, 2]), lambda rng: (0, 0), lambda s, a, rng: ((0, 0), s[1], True)
    )
    assert rl.solve(rl.estimate_model(env, samples=1), 1).value(np.array([1, 1])) == 1


def test_a_simulator_that_fails_within_a_cell_is_played_instead():
    def move(state, action, rng):
        return (0.25,), math.sqrt(0.5 - state[0]), True

    with pytest.warns(RuntimeWarning, match="fails on a state.*ValueError"):
        model = rl.estimate_model(simulator(UNIT, lambda rng: (0.25,), move), rl.Discretizer(1))
    assert rl.solve(model, 1).start_value == 0.5


def test_edited_constants_count_and_the_episode_under_way_goes_on():
    env, twin = gym.make("MountainCar-v0"), gym.make("MountainCar-v0")
    for each in env, twin:
        each.unwrapped.goal_position = -2
        each.reset(seed=0)
    assert rl.estimate_model(env, rl.Discretizer((3, 2)), 20).terminated.mean() > 0.3
    assert (
        not rl.estimate_model(gym.make("MountainCar-v0"), rl.Discretizer((3, 2)), 20)
        .terminated[:4]
        .any()
    )
    assert np.array_equal(env.step(2)[0], twin.step(2)[0])
    assert np.array_equal(env.reset()[0], twin.reset()[0])


def test_a_small_job_does_not_load_numba():
    code = "import sys, wia_rl; wia_rl.estimate_model(wia_rl.CartPole(), wia_rl.Discretizer(3))"
    assert run_python(code + "; print('numba' in sys.modules)").strip() == "False"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"samples": 0}, "samples"),
        ({"samples": 10**8}, "fewer samples or bins"),
        ({"max_calls": 1_000}, "raise max_calls"),
        ({"discretizer": rl.Discretizer(100)}, "coarser"),
        ({"discretizer": rl.Discretizer((3, 3))}, "2 dimensions"),
        ({"discretizer": rl.Tiles()}, "cannot overlap"),
        ({"discretizer": 10}, "must be a Discretizer"),
    ],
)
def test_a_bad_request_is_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rl.estimate_model(rl.CartPole(), **settings)
