"""Any environment, through its own `reset` and `step`, in Gymnasium's form or the classic one."""

from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.agents.actor import Actor
from wia_rl.problem import Problem
from wia_rl.problem.calls import Info, private_copy, read_reset, read_step, success_of
from wia_rl.spaces import MASK_KEY, NONE, Spaces, read_mask
from wia_rl.training.stream_loan import StreamLoan
from wia_rl.training.worlds import ExploringStarts, World

StartFunction = Callable[[Any, np.random.Generator], Any]


class SteppedWorld(World):
    """Calls the environment, and checks what it returns.

    Args:
        spaces: How to number observations and actions; None passes on copies of them.
        listener: Who is told of masks; None ignores them.
        options: For each `reset`.
        start: Moves the environment to another start after `reset`, with `starts.rng`.
    """

    def __init__(
        self,
        problem: Problem,
        spaces: Spaces | None,
        listener: Actor | None,
        loan: StreamLoan,
        starts: ExploringStarts,
        options: Mapping[str, Any] | None,
        start: StartFunction | None = None,
    ) -> None:
        self.problem, self.env, self.spaces, self.listener = problem, problem.env, spaces, listener
        self.loan, self.starts, self.options, self.start = loan, starts, options or {}, start
        self.plain_states = spaces.observations.plain_size if spaces else 0
        self.plain_actions = spaces is None or spaces.actions.plain_size > 0
        self.mask_source = problem.mask_source if listener else None
        # Once there are masks, it is news too that a state has none.
        self.has_masks = bool(self.mask_source or (listener and listener._remembers_masks()))
        self.info: Info = {}

    def begin(self) -> int:
        # An environment may pop what it reads.
        options, chosen = dict(self.options), None
        if len(self.starts.states):
            chosen = options["state"] = self.problem.spaces().observations.value(self.starts.draw())
        result = self.loan.reset(self.env, options)
        observation, self.info = read_reset(result, self.problem.observation_space)
        if chosen is not None and self.problem.base.s != chosen:
            raise ValueError(f"exploring starts need reset(options={options}), which was ignored")
        if self.start:
            observation = self._moved(self.start)
        state: int = observation
        spaces = self.spaces
        if type(observation) is not int or not 0 <= observation < self.plain_states:
            state = (
                spaces.observations.index(observation, "observation")
                if spaces
                else private_copy(observation)
            )
        may_have_mask = self.has_masks or MASK_KEY in self.info
        is_told = self.mask_source or not self.start or MASK_KEY in self.info
        if may_have_mask and is_told and self.listener:
            self._pass_on_mask(state, observation)
        return state

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        spaces = self.spaces
        result = self.env.step(action if self.plain_actions else spaces.actions.value(action))  # type: ignore[union-attr]
        if type(result) is not tuple or len(result) != 5 or type(result[4]) is not dict:
            result = read_step(result)
        observation, reward, terminated, truncated, self.info = result
        next_state = observation
        if type(observation) is not int or not 0 <= observation < self.plain_states:
            if spaces is None:
                next_state = private_copy(observation)
            elif terminated:
                next_state = spaces.observations.last_index(observation, state)
            else:
                next_state = spaces.observations.index(observation, "observation")
        if (self.has_masks or MASK_KEY in self.info) and self.listener and not terminated:
            self._pass_on_mask(next_state, observation)
        if type(reward) is not float or not isfinite(reward):
            reward = checks.reward(reward)
        return next_state, reward, bool(terminated), bool(truncated)

    def success(self, terminated: bool) -> int:
        problem = self.problem
        success = success_of(self.info, terminated, problem.description.success_rule, problem.base)
        return NONE if success is None else int(success)

    def release(self) -> None:
        self.loan.end()

    def _moved(self, start: StartFunction) -> Any:
        """The observation from a start function. The mask from `reset` is of another state."""
        had_mask, result = self.info.get(MASK_KEY) is not None, start(self.env, self.starts.rng)
        observation, self.info = read_reset(result, self.problem.observation_space)
        has_other_source = self.mask_source or self.problem.knows_masks
        if had_mask and self.listener and not (has_other_source or MASK_KEY in self.info):
            raise ValueError(
                "the environment has masks, but the new start has none. Let the start function "
                f'return (observation, {{"{MASK_KEY}": mask}}), or add a method action_masks()'
            )
        return observation

    def _pass_on_mask(self, state: Any, observation: Any) -> None:
        mask = self.info.get(MASK_KEY)
        if mask is None and self.mask_source:
            mask = self.mask_source(observation)
        if mask is not None:
            self.has_masks = True
            mask = read_mask(mask, self.spaces.actions) if self.spaces else private_copy(mask)
        self.listener._hear_mask(state, mask)  # type: ignore[union-attr]
