"""Environments made from two functions, and a model read back by observation."""

from collections import defaultdict

import gymnasium as gym
import numpy as np


class Toy(gym.Env):
    """A walk on 0 to 3, which ends at 3. Subclasses add to `begin` and `move`."""

    observation_space, action_space = gym.spaces.Discrete(4), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = 0
        self.begin()
        return self.position, {}

    def step(self, action):
        if self.np_random.random() < 0.75:
            self.position = max(self.position + 2 * action - 1, 0)
        reward = self.move(action)
        return self.position, reward or 0.0, self.position == 3, self.is_late(), self.info()

    def begin(self):
        pass

    def move(self, action):
        pass

    def is_late(self):
        return False

    def info(self):
        return {}


def toy(**members):
    return type("Walk", (Toy,), members)()


class OneDraw(gym.Env):
    """It shows `draw(self)`, and ends."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)

    def __init__(self, draw):
        self.draw = draw

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return "start", {}

    def step(self, action):
        return self.draw(self), 0, True, False, {}


def outcomes_of(model, state, action):
    pair = state * model.n_actions + action
    at = slice(model.offsets[pair], model.offsets[pair + 1])
    columns = model.probabilities, model.next_states, model.rewards, model.terminated
    return list(zip(*(column[at].tolist() for column in columns), strict=True))


def observations_of(found):
    """What the environment shows in each state."""
    return [found.distinct[number] for number in found.shown.tolist()]


def chances_of(found, state=0, action=0):
    """By next observation."""
    chances = defaultdict(float)
    for chance, target, _, _ in outcomes_of(found.model, state, action):
        chances[plain(observations_of(found)[target])] += chance
    return dict(chances)


def plain(value):
    value = np.asarray(value).tolist()
    return tuple(map(plain, value)) if isinstance(value, list) else value


def mean_return(found, actions):
    """Of a fixed sequence of actions."""
    model, total = found.model, 0.0
    where = dict(enumerate(model.start))
    for action in actions[: found.time_limit]:
        after = defaultdict(float)
        for state, weight in where.items():
            for chance, target, reward, terminated in outcomes_of(model, state, action):
                total += weight * chance * reward
                after[target] += weight * chance * (not terminated)
        where = after
    return total
