"""Playing so as to try the pairs that lack samples."""

from typing import Any

import numpy as np

from wia_rl import jit
from wia_rl.estimation.tally import Transitions
from wia_rl.spaces import NONE, Flags
from wia_rl.training.worlds import World

RESTART = -2
"""In a plan: begin a new episode."""

_BY_STATE = ("wanted", "allowed", "offered", "always", "may_lack", "plan", "starts")


class Player(jit.Part):
    """Takes an action that lacks samples if there is one, and otherwise follows a plan.

    No choice depends on the outcome that it leads to, and a pair's first outcomes are the ones
    that are kept. So neither the plan nor the end of play favours any outcome.

    Attributes:
        wanted: States × actions: how many more samples each pair needs.
        allowed: The latest masks.
        offered: What any mask has allowed.
        always: What every mask has allowed.
        may_lack: Whether a state's pairs are worth looking through.
        plan: For each state an action, `RESTART`, or `NONE` for any at random.
        starts: How many episodes began in each state.
        calls_left: Of `step` and `reset`, in this run.
        resets_left: How many of those are only to see where episodes begin.
        steps_left: In this episode.
        is_kept: For each transition in `found`, whether its pair needed it.
    """

    world: World

    def __init__(
        self, shape: tuple[int, int], samples: int, step_limit: int, rng: np.random.Generator
    ) -> None:
        self.n_actions, self.samples, self.step_limit, self.rng = shape[1], samples, step_limit, rng
        self.wanted, self.starts = np.zeros((0, shape[1]), np.int64), np.zeros(0, np.int64)
        self.allowed, self.offered, self.always = np.zeros((3, 0, shape[1]), bool)
        self.may_lack, self.plan = np.zeros(0, bool), np.zeros(0, np.int64)
        self.state = self.steps_left = self.calls_left = self.resets_left = 0
        self.found, self.is_kept = Transitions(0), np.zeros(0, bool)
        self.hold(shape[0])

    def run(self) -> None:
        """Use up `calls_left`."""
        world = self.world
        while self.calls_left:
            self.calls_left -= 1
            state = self.state
            action = self.choose(state) if self.steps_left and not self.resets_left else RESTART
            if action == RESTART:
                self.state = state = world.begin()
                self.starts[state] += 1
                self.steps_left, self.resets_left = self.step_limit, max(self.resets_left - 1, 0)
                continue
            after, reward, terminated, truncated = world.advance(state, action)
            self.is_kept[self.found.length] = is_kept = self.wanted[state, action] > 0
            if is_kept:
                self.wanted[state, action] -= 1
            self.found.add(state, action, reward, after, terminated)
            self.state = after
            self.steps_left = 0 if terminated or truncated else self.steps_left - 1

    def choose(self, state: int) -> int:
        """An action, or `RESTART`."""
        action = self.draw(state, 1) if self.may_lack[state] else NONE
        if action != NONE:
            return action
        action = int(self.plan[state])
        if action == RESTART or (action != NONE and self.allowed[state, action]):
            return action
        return self.draw(state, 0)

    def draw(self, state: int, least_wanted: int) -> int:
        """At random, since taking turns could fall in step with something hidden."""
        chosen, count = NONE, 0
        for action in range(self.n_actions):
            if self.allowed[state, action] and self.wanted[state, action] >= least_wanted:
                count += 1
                if count == 1 or self.rng.random() * count < 1:
                    chosen = action
        return chosen

    def hold(self, n_states: int) -> None:
        """Have room for this many states."""
        if (more := n_states - len(self.plan)) > 0:
            fillers = self.samples, True, False, True, True, NONE, 0
            for name, filler in zip(_BY_STATE, fillers, strict=True):
                old = getattr(self, name)
                new = np.full((max(more, len(old)), *old.shape[1:]), filler, old.dtype)
                setattr(self, name, np.concatenate([old, new]))

    def begin_round(self, calls: int) -> None:
        """Forget the transitions found, and have room for this many."""
        if calls > len(self.is_kept):
            self.found, self.is_kept = Transitions(2 * calls), np.zeros(2 * calls, bool)
        self.found.length = 0

    def offers(self, states: Any) -> Flags:
        """The actions that a plan may count on: those always allowed, if there are any."""
        sure = self.always[states] & self.allowed[states]
        flags: Flags = np.where(sure.any(axis=1, keepdims=True), sure, self.offered[states])
        return flags

    def _hear_mask(self, state: int, mask: Flags | None) -> None:
        self.allowed[state] = True if mask is None else mask
        self.offered[state] |= self.allowed[state]
        self.always[state] &= self.allowed[state]

    def _remembers_masks(self) -> bool:
        return False
