"""A user's table `P` against the endings that `step` really gives."""

import gymnasium as gym
import pytest
from gymnasium import spaces, wrappers

import wia_rl as rl


class Track(gym.Env):
    """0, 1, 2, 3, 3, ... for 1 a step, and `stay` from 3 on. `step` and `P` may end apart."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(1)
    initial_state_distrib = (1.0, 0.0, 0.0, 0.0)

    def __init__(self, real_end, listed_end, stay=0.0):
        self.real_end, self.pay = real_end, (1.0, 1.0, 1.0, stay)
        self.P = {
            state: {0: [(1.0, after, self.pay[state], after == listed_end)]}
            for state, after in enumerate([1, 2, 3, 3])
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return 0, {}

    def step(self, action):
        reward, self.state = self.pay[self.state], min(self.state + 1, 3)
        return self.state, reward, self.state == self.real_end, False, {}


@pytest.mark.parametrize(
    ("real_end", "listed_end", "stay", "value"),
    [
        (3, 3, 4.0, 1.75),
        (2, 3, 0.0, 1.5),
        (3, 2, 0.0, 1.75),
        (3, None, 4.0, 1.75),
        (None, 3, 4.0, 1.75 + 4 / 8 / 0.5),
    ],
)
def test_values_end_where_step_does(real_end, listed_end, stay, value):
    assert rl.solve(Track(real_end, listed_end, stay), 0.5).start_value == pytest.approx(value)


@pytest.mark.parametrize(("real_end", "length", "gain"), [(3, 3, 1), (None, 50, 0)])
def test_a_state_that_only_loops_is_an_ending_if_step_says_so(real_end, length, gain):
    env = wrappers.TimeLimit(Track(real_end, None), 50)
    assert rl.model_of(env).observed is None
    assert rl.evaluate(env, [0] * 4, exact=True).mean_length == pytest.approx(length)
    assert rl.solve_average(env).start_gain == pytest.approx(gain)
