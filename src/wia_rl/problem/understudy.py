"""Letting a model play its environment's part, while the wrappers around that are explored."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from wia_rl.mdp import MDP
from wia_rl.problem.errors import NoModelError


class _Spared:
    """Takes the place of an attribute that the model does not keep, and refuses any use."""

    def __init__(self, name: str) -> None:
        self.name = name

    def refuse(self, *_: Any) -> NoReturn:
        raise NoModelError(
            f"a wrapper reads or sets {self.name}, which the model of the environment inside does "
            "not keep. Go by the observation and the reward alone, or sample it with "
            "estimate_model(env)"
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse()

    __len__ = __getitem__ = __setitem__ = __eq__ = __add__ = __iadd__ = refuse
    __hash__ = object.__hash__


class _Understudy:
    """Makes one draw for each call, where the environment may make too many to list."""

    def __init__(self, base: Any, model: MDP, attributes: Iterable[str]) -> None:
        self.base, self.model, self.state = base, model, 0
        self.spared = {name: _Spared(f"{type(base).__name__}.{name}") for name in attributes}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        gym.Env.reset(self.base, seed=seed)
        return self._enter(self._draw(self.model.start)), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, Any]:
        for name, spared in self.spared.items():
            if vars(self.base).get(name) is not spared:
                spared.refuse()
        model, pair = self.model, self.state * self.model.n_actions + int(action)
        first, last = model.offsets[pair : pair + 2].tolist()
        outcome = first + self._draw(model.probabilities[first:last])
        observation = self._enter(model.next_states.item(outcome))
        return observation, model.rewards.item(outcome), model.terminated.item(outcome), False, {}

    def _draw(self, chances: Any) -> int:
        return int(self.base.np_random.choice(len(chances), p=chances / np.sum(chances)))

    def _enter(self, state: int) -> Any:
        observed: Any = self.model.observed
        self.state = state
        return observed.of(state)


@contextmanager
def understudy(base: Any, model: MDP, attributes: Iterable[str]) -> Iterator[None]:
    """For as long as the block lasts."""
    own, player = vars(base), _Understudy(base, model, attributes)
    replacements = {"reset": player.reset, "step": player.step, **player.spared}
    hidden = {name: own[name] for name in replacements if name in own}
    own.update(replacements)
    try:
        yield
    finally:
        for name in replacements:
            del own[name]
        own.update(hidden)
