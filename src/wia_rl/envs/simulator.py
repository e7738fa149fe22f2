"""The base class for an environment that has no table of outcomes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space, Tuple
from numpy.typing import ArrayLike, NDArray

from wia_rl.checks import flag, flags, number, whole_number
from wia_rl.dynamics.base import Ranges
from wia_rl.dynamics.simulated import Simulated, SimulatedAsNumber, SimulatedTuples
from wia_rl.envs.base import DiscreteEnvironment, Info, forbidden_action, index
from wia_rl.envs.rendering import Frame
from wia_rl.jit import Part
from wia_rl.problem.description import Description
from wia_rl.spaces import Range, Spaces


class Simulator(DiscreteEnvironment, Part, ABC):
    """Write `start` and `transition` in plain Python, and get a Gymnasium environment.

    `train` compiles the two methods. They may read the instance's numbers and numpy arrays, must
    take all randomness from `rng`, and must keep everything that changes in the state.

    Args:
        n_states: States are the numbers from 0 up to this.
        n_actions: Likewise for actions.
        allowed: States × actions: which actions may be taken. `info["action_mask"]` reports it.
        max_episode_steps: The time limit, if any.
        observation_space: In place of `n_states`, for a state that is a tuple of numbers: a flat
            `Box` or `MultiDiscrete`, a `Tuple` of `Discrete`, or a `Discrete`.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.

    Examples:
        >>> class Coin(Simulator):
        ...     def __init__(self):
        ...         super().__init__(n_states=1, n_actions=2)
        ...     def start(self, rng):
        ...         return 0
        ...     def transition(self, state, action, rng):
        ...         return 0, action + rng.standard_normal(), True
        >>> Coin().reset(seed=0)
        (0, {})
    """

    allowed: NDArray[np.bool_] | None = None
    s: Any
    _holds_tuples = False
    _varying = ("s",)

    def __init__(
        self,
        n_states: int | None = None,
        n_actions: int | None = None,
        allowed: ArrayLike | None = None,
        max_episode_steps: int | None = None,
        *,
        observation_space: Space[Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if (n_states is None) == (observation_space is None):
            raise TypeError("give a Simulator either n_states or an observation_space")
        self.n_actions = whole_number("n_actions", n_actions, 1)
        self.action_space = Discrete(self.n_actions)
        if observation_space is not None:
            if allowed is not None:
                raise TypeError("allowed has a row for each of n_states, so a tuple cannot have it")
            self.observation_space, self._holds_tuples = observation_space, True  # type: ignore[assignment]
            _width_of(observation_space)
        else:
            self.n_states = whole_number("n_states", n_states, 1)
            self.observation_space = Discrete(self.n_states)
            if allowed is not None:
                self.allowed = _checked_mask(allowed, (self.n_states, self.n_actions))
        super().__init__(max_episode_steps, None, render_mode)

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Any:
        """The first state of an episode."""

    @abstractmethod
    def transition(
        self, state: Any, action: int, rng: np.random.Generator
    ) -> tuple[Any, float, bool]:
        """The next state, the reward and whether the episode terminates."""

    def observe(self, state: Any) -> Any:
        """What an agent sees of a tuple: a tuple too, or one number for a `Discrete` space."""
        return state

    def describe(self) -> Description:
        """This object, whose methods the compiled loop calls, and the time limit."""
        self._check_spaces()
        if self._holds_tuples:
            space, is_fit = self.observation_space, self.action_space.n == self.n_actions
            kind = SimulatedAsNumber if isinstance(space, Discrete) else SimulatedTuples
            shows_state = getattr(self.observe, "__func__", None) is Simulator.observe
            dynamics = kind(self, _width_of(space), _ranges_of(space) if shows_state else None)
            return Description(dynamics=dynamics, is_complete=is_fit, time_limit=self._time_limit)
        states = getattr(self, "n_states", self.observation_space.n)
        actions = getattr(self, "n_actions", self.action_space.n)
        return Description(
            spaces=Spaces(Range.of(int(states)), Range.of(int(actions))),
            dynamics=Simulated(self),
            masks=lambda: self.allowed,
            time_limit=self._time_limit,
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode, in the state `options["state"]` if that is given."""
        state, info = super().reset(seed=seed, options=options)
        return self._observation_of(state), info

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        """Take an action; returns `(observation, reward, terminated, truncated, info)`."""
        action = self._begin_step(action)
        if self.allowed is not None and not self.allowed[self.s, action]:
            raise forbidden_action(self.s, action, np.flatnonzero(self.allowed[self.s]))
        result = self.transition(self.s, action, self.np_random)
        if not isinstance(result, tuple) or len(result) != 3:
            raise TypeError(
                f"transition must return (next_state, reward, terminated), got {result!r}"
            )
        state = self._checked_state(result[0], "the state from transition")
        reward = number("the reward from transition", result[1])
        terminated = flag("terminated, from transition,", result[2])
        self.s = state
        return (
            self._observation_of(state),
            reward,
            terminated,
            self._end_step(terminated),
            self._info(),
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """The current state's row of `allowed`."""
        return self._mask_from(self.allowed)

    def _draw_start(self) -> Any:
        self._check_spaces()
        return self._checked_state(self.start(self.np_random), "the state from start")

    def _checked_state(self, state: Any, name: str = "state") -> Any:
        if not self._holds_tuples:
            return index(name, state, self.observation_space.n)
        if not isinstance(state, tuple):
            raise TypeError(f"{name} must be a tuple of numbers, got {state!r}")
        return state

    def _observation_of(self, state: Any) -> Any:
        if not self._holds_tuples:
            return state
        space: Any = self.observation_space
        shown = self.observe(self._checked_state(state))
        shape = () if isinstance(space, Discrete) else (_width_of(space),)
        if np.shape(shown) != shape:
            raise ValueError(
                f"the observation {shown!r} does not fit {space}; see Simulator.observe"
            )
        if isinstance(space, (Discrete, Tuple)):
            return shown if isinstance(space, Discrete) else tuple(shown)
        observation = np.array(shown, space.dtype)
        if observation.dtype.kind != "f" and (observation != shown).any():
            raise ValueError(f"the observation {shown!r} must hold whole numbers, for {space}")
        return observation

    def _picture(self) -> Frame:
        if self._holds_tuples:
            raise NotImplementedError("a Simulator of tuples has no picture; write its render()")
        return super()._picture()

    def _info(self) -> Info:
        return {} if self.allowed is None else {"action_mask": self.allowed[self.s].astype(np.int8)}

    def _check_spaces(self) -> None:
        for name in ("observation_space", "action_space")[self._holds_tuples :]:
            space = getattr(self, name, None)
            if not isinstance(space, Discrete) or space.start != 0:
                raise TypeError(
                    f"a Simulator's {name} must be Discrete from 0, got {space}; "
                    "call super().__init__(n_states=..., n_actions=...)"
                )


def _width_of(space: Any) -> int:
    """How many numbers an observation has."""
    if isinstance(space, (Box, MultiDiscrete)) and len(space.shape) == 1:
        return int(space.shape[0])
    parts = space.spaces if isinstance(space, Tuple) else [space]
    if not all(isinstance(part, Discrete) for part in parts):
        raise TypeError(
            "a Simulator's observation_space must be a flat Box or MultiDiscrete, a Tuple of "
            f"Discrete, or a Discrete; got {space}"
        )
    return len(parts)


def _ranges_of(space: Any) -> Ranges:
    if isinstance(space, Tuple):
        return [bounds for part in space.spaces for bounds in _ranges_of(part)]
    if isinstance(space, Box):
        low, high = space.low, space.high
    else:
        low, high = space.start, space.start + getattr(space, "nvec", getattr(space, "n", 0)) - 1
    return list(zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True))


def _checked_mask(allowed: ArrayLike, shape: tuple[int, int]) -> NDArray[np.bool_]:
    mask = flags("allowed", allowed, shape)
    if not mask.any(axis=1).all():
        raise ValueError(f"state {mask.any(axis=1).argmin()} has no allowed action")
    return mask
