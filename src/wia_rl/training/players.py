"""Actors that follow a policy and learn nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.actor import Actor
from wia_rl.agents.given_policy import GivenPolicy, NoActionError
from wia_rl.agents.values.rows import find_best
from wia_rl.agents.values.table import Table
from wia_rl.policies.choices import Decide
from wia_rl.spaces import NONE, Flags, Indices


class Follower(Actor):
    """Plays a table, compiled or not."""

    def __init__(self, policy: GivenPolicy, rng: np.random.Generator) -> None:
        super().__init__()
        self.policy, self.rng = policy, rng

    def act(self, state: int) -> int:
        return self.policy.choose(self._episode_log.steps, state, self.rng)


class Greedy(Actor):
    """Plays the best action of a store whose states are too many to list."""

    def __init__(self, store: Table) -> None:
        super().__init__()
        self.store = store

    def act(self, state: int) -> int:
        return find_best(self.store.row(state))[0]


class Decider(Actor):
    """Plays an agent under the masks that turn up."""

    def __init__(self, decide: Decide, rng: np.random.Generator) -> None:
        super().__init__()
        self.decide, self.rng = decide, rng
        self.mask: Flags | None = None

    def act(self, state: int) -> int:
        mask, self.mask = self.mask, None
        action = int(drawn(self.decide(state, mask), self.rng))
        if action == NONE:
            raise NoActionError
        return action

    def _hear_mask(self, state: Any, mask: Flags | None) -> None:
        self.mask = mask


class PlanDecider(Decider):
    """The same, for a plan that has an action for each step."""

    def act(self, state: int) -> int:
        mask, self.mask = self.mask, None
        actions = self.decide(state, mask)
        if self._episode_log.steps >= len(actions) or actions[self._episode_log.steps] == NONE:
            raise NoActionError
        return int(actions[self._episode_log.steps])


def drawn(choices: NDArray[Any], rng: np.random.Generator) -> Indices:
    """Actions as they are, or one for each row of probabilities, as `GivenPolicy` draws it."""
    if choices.dtype.kind != "f":
        return choices
    running = choices.cumsum(axis=-1)
    totals = running[..., -1:]
    passed = (running <= rng.random(totals.shape)) & (running < totals)
    return np.where(totals[..., 0] > 0, passed.sum(axis=-1), NONE)
