"""What every environment shares: the episode's clock, checks on calls, and render modes."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Collection
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from wia_rl.checks import whole_number
from wia_rl.envs.rendering import Frame, Window, state_picture
from wia_rl.problem.description import Description

Observation = TypeVar("Observation")
Info = dict[str, Any]

NO_LIMIT = -1


class Environment(gym.Env[Observation, int]):
    """A Gymnasium environment with discrete actions and a time limit of its own.

    Args:
        max_episode_steps: The user's limit: `None` for `default_limit`, −1 for no limit.
        default_limit: The limit that suits this environment, if any.
        render_mode: `"ansi"`, `"rgb_array"`, `"human"` or `None`.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}  # noqa: RUF012
    action_space: Discrete[Any]

    _time_limit: int | None = None
    _default_limit: int | None = None
    _spec: EnvSpec | None = None
    _window: Window | None = None
    _steps = -1
    _running = False

    def __init__(
        self, max_episode_steps: int | None, default_limit: int | None, render_mode: str | None
    ) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise ValueError(
                f"render_mode must be one of {self.metadata['render_modes']}, got {render_mode!r}"
            )
        self.render_mode = render_mode
        if max_episode_steps is None:
            self._time_limit = self._default_limit = default_limit
        elif max_episode_steps != NO_LIMIT:
            self._time_limit = whole_number("max_episode_steps", max_episode_steps, 1)

    @abstractmethod
    def describe(self) -> Description:
        """What the rest of the library needs to know of it."""

    @property
    def max_episode_steps(self) -> int | None:
        """The step at which the environment itself truncates. `gym.make` uses a wrapper instead."""
        return self._time_limit

    @property
    def spec(self) -> EnvSpec | None:
        """The recipe that `gym.make` followed, if it built this environment."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # gym.make sets this just before it adds its own time limit. The default one gives way,
        # or gym.make(id, max_episode_steps=n) could never raise the limit.
        self._spec = spec
        if spec and self._default_limit and gym.registry.get(spec.id, spec).max_episode_steps:
            self._time_limit = None

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions may be taken now, under the name that sb3-contrib's MaskablePPO reads."""
        return np.ones(self.action_space.n, dtype=bool)

    def render(self) -> Any:
        """Text for `"ansi"`, a height × width × 3 array for `"rgb_array"`, or a window."""
        if self.render_mode is None:
            raise ValueError('to render, build the environment with render_mode="ansi", say')
        if self._steps < 0:
            raise ResetNeeded("call reset() before render()")
        if self.render_mode == "ansi":
            return self._text()
        if self.render_mode == "rgb_array":
            return self._picture()
        if self._window is None:
            self._window = Window(type(self).__name__, self.metadata["render_fps"])
        self._window.show(self._picture())
        return None

    def close(self) -> None:
        """Close the window, if one is open."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def __repr__(self) -> str:
        limit = [] if self._time_limit is None else [f"time limit {self._time_limit:,}"]
        return f"<{type(self).__name__}: {', '.join(self._facts() + limit)}>"

    def __str__(self) -> str:
        # Gymnasium's wrappers nest this in their own, where the id says enough.
        return repr(self) if self.spec is None else f"<{type(self).__name__}<{self.spec.id}>>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_window"}

    def _facts(self) -> list[str]:
        """What `repr` lists. A subclass may not have its spaces yet."""
        spaces = {"state": "observation_space", "action": "action_space"}
        sizes = {noun: getattr(getattr(self, name, None), "n", 0) for noun, name in spaces.items()}
        return counted(sizes)

    @abstractmethod
    def _text(self) -> str: ...

    @abstractmethod
    def _picture(self) -> Frame: ...

    def _seed(self, seed: int | None) -> None:
        if seed is not None:
            super().reset(seed=whole_number("seed", seed))

    def _begin_episode(self) -> None:
        self._steps = 0
        self._running = True
        if self.render_mode == "human":
            self.render()

    def _begin_step(self, action: Any) -> int:
        """The action as a Python int, once it is known that it can be taken."""
        if not self._running:
            when = "before step()" if self._steps < 0 else "first: the episode has ended"
            raise ResetNeeded(f"call reset() {when}")
        return self._action_index(action)

    def _action_index(self, action: Any) -> int:
        return index("action", action, self.action_space.n)

    def _end_step(self, terminated: bool) -> bool:
        """Count the step, and say whether the time limit cuts the episode."""
        self._steps += 1
        truncated = self._steps == self._time_limit
        self._running = not (terminated or truncated)
        if self.render_mode == "human":
            self.render()
        return truncated


class DiscreteEnvironment(Environment[int]):
    """An environment whose observation is its state `s`, a whole number."""

    observation_space: Discrete[Any]
    s: int

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        """Start an episode, in the state `options["state"]` if that is given."""
        chosen = known_options(options, ("state",)).get("state")
        if chosen is not None:
            chosen = self._checked_state(chosen)
        self._seed(seed)
        # Drawn even when a state is chosen, so that later draws do not depend on the option.
        drawn = self._draw_start()
        self.s = drawn if chosen is None else chosen
        self._begin_episode()
        return self.s, self._info()

    def _checked_state(self, state: Any) -> int:
        return index("state", state, self.observation_space.n)

    def _row(self) -> int:
        """The number of the current state."""
        return self.s

    def _mask_from(self, allowed: NDArray[Any] | None) -> NDArray[np.bool_]:
        """The current state's row of `allowed`, as the caller's own array."""
        if allowed is None:
            return super().action_masks()
        if not hasattr(self, "s"):
            raise ResetNeeded("call reset() before action_masks()")
        return np.array(allowed[self._row()], dtype=bool)

    @abstractmethod
    def _draw_start(self) -> int: ...

    @abstractmethod
    def _info(self) -> Info: ...

    def _text(self) -> str:
        return f"state {self.s}\n"

    def _picture(self) -> Frame:
        return state_picture(int(self.observation_space.n), self.s)


def success_info(success: bool) -> Info:
    """Under the standard's name, and under Stable-Baselines3's."""
    return {"success": success, "is_success": success}


def counted(sizes: dict[str, Any]) -> list[str]:
    """Such as "4 actions", for each noun whose count is known."""
    return [f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in sizes.items() if n]


def index(name: str, value: Any, count: Any) -> int:
    """A Python int below `count`, from any kind of integer."""
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {value!r}") from None
    if not 0 <= result < count:
        raise ValueError(f"{name} must be from 0 to {count - 1}, got {result}")
    return result


def known_options(options: Info | None, names: Collection[str]) -> Info:
    """The options of `reset`, refusing any that would be ignored."""
    for name in options or ():
        if name not in names:
            raise ValueError(f"reset has no option {name!r}; it has {', '.join(names) or 'none'}")
    return options or {}


def forbidden_action(state: int, action: int, allowed: Any) -> ValueError:
    """The error for an action outside the mask, which has the actions in `allowed`."""
    return ValueError(
        f"action {action} is not allowed in state {state}; "
        f'info["action_mask"] allows {allowed.tolist()}'
    )
