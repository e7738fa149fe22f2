"""A user's environment as a table, which compiles."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from wia_rl.dynamics.sampling import sampler_of
from wia_rl.envs.base import NO_LIMIT, Environment, Info, counted, known_options, success_info
from wia_rl.envs.rendering import Frame, state_picture
from wia_rl.problem import Description, EnvLike, Problem
from wia_rl.problem.calls import private_copy
from wia_rl.problem.models import Explored
from wia_rl.spaces import MASK_KEY
from wia_rl.spaces.numbering import action_indexer


def tabulate(
    env: EnvLike,
    state: Iterable[str] | None = None,
    reset_seeds: Iterable[int] | None = None,
    *,
    max_states: int | None = None,
    max_calls: int | None = None,
    progress: bool | None = None,
) -> gym.Env[Any, Any]:
    """An environment with the same spaces, time limit and distribution, which runs compiled.

    It is explored once, so it does not follow later edits to the original. Agents and solutions
    for either fit both. One that has a table and compiles already is returned as it is. The
    arguments and errors are those of `model_of`.
    """
    problem = Problem(env)
    limits = {"max_states": max_states, "max_calls": max_calls}
    if state is None and reset_seeds is None and problem.has_table and not problem.obstacle:
        return problem.env  # type: ignore[no-any-return]
    return Tabulated(
        problem,
        problem.models.explore(state=state, reset_seeds=reset_seeds, progress=progress, **limits),
    )


class Tabulated(Environment[Any]):
    """Samples an explored model, and shows what the original would.

    `info` holds only the mask and success, where the original has them.

    Attributes:
        model: The `MDP`.
        s: The number of the current state in it.
    """

    s: int

    def __init__(self, original: Problem, explored: Explored) -> None:
        super().__init__(explored.time_limit or NO_LIMIT, None, None)
        self.model, self._advice = explored.model, explored.advice
        self._name, self._initial_value = type(original.base).__name__, original.initial_value
        self.observation_space = copy.deepcopy(original.observation_space)
        self.action_space = copy.deepcopy(original.action_space)
        self._actions = action_indexer(self.action_space)
        self._masks = explored.model.allowed if explored.advice is None else explored.advice
        self._is_masked = not self._masks.all()

    def describe(self) -> Description:
        """The model and the time limit."""
        return Description(
            model=lambda: self.model,
            masks=lambda: self._masks,
            masks_are_advice=self._advice is not None,
            time_limit=self._time_limit,
            initial_value=self._initial_value,
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start an episode."""
        known_options(options, ())
        self._seed(seed)
        self.s = sampler_of(self.model).start(self.np_random.random())
        self._begin_episode()
        return self._observation(), self._info(False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Take an action, which the mask must allow."""
        model, number = self.model, self._begin_step(action)
        if not model.allowed[self.s, number]:
            raise ValueError(f"the action {action!r} is not allowed at {self._observation()!r}")
        outcome = sampler_of(model).outcome(self.s, number, self.np_random.random())
        self.s, terminated = model.next_states.item(outcome), model.terminated.item(outcome)
        info = self._info(model.successes is not None and model.successes.item(outcome))
        reward = model.rewards.item(outcome)
        return self._observation(), reward, terminated, self._end_step(terminated), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are allowed in the current state."""
        return np.array(self._masks[self.s])

    def _observation(self) -> Any:
        observed: Any = self.model.observed
        return private_copy(observed.of(self.s))

    def _info(self, success: bool) -> Info:
        info = {} if self.model.successes is None else success_info(success)
        if self._is_masked:
            info[MASK_KEY] = self._masks[self.s].astype(np.int8)
        return info

    def _action_index(self, action: Any) -> int:
        return self._actions.index(action, "action")

    def _facts(self) -> list[str]:
        return [
            self._name,
            *counted({"state": self.model.n_states, "action": self.model.n_actions}),
        ]

    def _text(self) -> str:
        return f"{self._observation()!r}\n"

    def _picture(self) -> Frame:
        return state_picture(self.model.n_states, self.s)
