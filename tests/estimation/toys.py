"""Environments whose outcomes cannot be listed, but whose values are known."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete, Tuple

import wia_rl as rl

STICK, HIT = 0, 1


class Easy21(gym.Env):
    observation_space = Tuple((Discrete(10, start=1), Discrete(21, start=1)))
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dealer, self.player = self.np_random.integers(1, 11, 2).tolist()
        return (self.dealer, self.player), {}

    def step(self, action):
        if action == HIT:
            self.player += self.card()
            is_bust = not 1 <= self.player <= 21
            return (self.dealer, self.player), -float(is_bust), is_bust, False, {}
        total = self.dealer
        while 1 <= total < 17:
            total += self.card()
        reward = float(np.sign(self.player - total)) if 1 <= total <= 21 else 1.0
        return (self.dealer, self.player), reward, True, False, {}

    def card(self):
        draw = int(30 * self.np_random.random())
        return (draw % 10 + 1) * (1 if draw < 20 else -1)


def easy21_sticking():
    """Dealer × player: the mean reward of sticking, from the dealer's absorbing chain."""
    cards = {card: 2 / 30 if card > 0 else 1 / 30 for card in range(-10, 11) if card}
    moves, payments = np.zeros((16, 16)), np.zeros((16, 21))
    for total in range(1, 17):
        for card, chance in cards.items():
            if 1 <= (after := total + card) < 17:
                moves[total - 1, after - 1] += chance
            else:
                outcome = np.sign(np.arange(1, 22) - after) if 17 <= after <= 21 else 1
                payments[total - 1] += chance * outcome
    return np.linalg.solve(np.eye(16) - moves, payments)[:10]


class Scripted(gym.Env):
    """`move(state, action, rng)` gives the next state, the reward and whether that ends it."""

    def __init__(self, space, move, n_actions=2, first=0, show=lambda state: state, mask=None):
        self.observation_space, self.action_space = space, Discrete(n_actions)
        self.move, self.first, self.show, self.mask, self.calls = move, first, show, mask, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.calls = self.first, self.calls + 1
        return self.show(self.state), self.info()

    def step(self, action):
        assert self.mask is None or self.offered[action], "a forbidden action"
        self.state, reward, terminated = self.move(self.state, action, self.np_random)
        self.calls += 1
        return self.show(self.state), reward, terminated, False, self.info()

    def info(self):
        if self.mask is None:
            return {}
        self.offered = np.array(self.mask(self.state, self.np_random))
        return {"action_mask": self.offered}


def simulator(space, start, move, n_actions=2, **settings):
    """A `Simulator` of two functions, with this many states or this observation space."""

    class Given(rl.Simulator):
        def start(self, rng):
            return start(rng)

        def transition(self, state, action, rng):
            return move(state, action, rng)

    size = {"n_states": space} if isinstance(space, int) else {"observation_space": space}
    return Given(n_actions=n_actions, **size, **settings)
