"""What the tests of saved models and solutions share."""

import dataclasses
import json

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from wia_rl.files import read_archive


class Shapes(gym.Env):
    """A walk whose observations are dicts with an array, and whose actions are arrays."""

    observation_space = spaces.Dict(at=spaces.MultiDiscrete([4, 2]), lit=spaces.Discrete(2))
    action_space = spaces.MultiBinary(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.lit = 0
        return self.shown(), {}

    def step(self, action):
        self.place += int(action[0] and self.np_random.random() < 0.5 + 0.25 * self.lit)
        self.lit = int(action[1])
        return self.shown(), -1 - 0.125 * self.lit, self.place == 3, False, {}

    def shown(self):
        return {"at": np.array([self.place, self.place % 2]), "lit": self.lit}


def assert_same(found, expected):
    """Equal, and of the same types all the way down."""
    assert type(found) is type(expected)
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, (list, tuple)):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert found == expected


def assert_same_model(found, expected):
    """Goes by the fields, so that a new one cannot be left out of the file unnoticed."""
    parts = {
        "observed": lambda o: (o.observations.members, o.shown, o.actions),
        "spaces": lambda s: s.description,
    }
    for field in dataclasses.fields(expected):
        pair = [getattr(model, field.name) for model in (found, expected)]
        if field.name in parts:
            pair = [value and parts[field.name](value) for value in pair]
        assert_same(*pair)


def edited(path, edit, target=None):
    """The file after `edit(header, arrays)`."""
    header, arrays = read_archive(path)
    edit(header, arrays)
    with open(target or path, "wb") as file:
        np.savez(file, header=json.dumps(header), **arrays)
    return target or path


def damaged_copies(path, optional=()):
    """The file with each array in turn left out, cut short, given an axis, and retyped."""
    changes = [
        lambda arrays, name: arrays.update({name: arrays[name][:-1]}),
        lambda arrays, name: arrays.update({name: arrays[name][..., None]}),
        lambda arrays, name: arrays.update({name: np.zeros(arrays[name].shape, "V8")}),
        dict.pop,
    ]
    for name in read_archive(path)[1]:
        for change in changes[: -1 if name in optional else None]:
            target = path.with_suffix(".damaged")
            yield edited(path, lambda _, arrays, f=change, key=name: f(arrays, key), target)
