"""What sampling has found, and the model that it gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wia_rl import jit
from wia_rl.mdp import MDP
from wia_rl.mdp.counts import Counts
from wia_rl.mdp.estimates import stand_ins
from wia_rl.spaces import Flags, Spaces


class Transitions(jit.Part):
    """A block of transitions that wait to be counted."""

    def __init__(self, capacity: int) -> None:
        self.states, self.actions, self.next_states = np.zeros((3, capacity), np.int64)
        self.rewards, self.terminated = np.zeros(capacity), np.zeros(capacity, bool)
        self.length = 0

    def add(self, state: int, action: int, reward: float, next_state: int, ends: bool) -> None:
        """There must be room."""
        place = self.length
        self.states[place], self.actions[place] = state, action
        self.rewards[place], self.next_states[place] = reward, next_state
        self.terminated[place] = ends
        self.length = place + 1

    def counted(
        self,
        shape: tuple[int, int],
        kept: Flags | None = None,
        weights: NDArray[np.float64] | None = None,
    ) -> Counts:
        """All of them, or those that are `kept`."""
        rows = slice(self.length) if kept is None else np.flatnonzero(kept[: self.length])
        columns = self.states, self.actions, self.rewards, self.next_states, self.terminated
        shares = None if weights is None else weights[rows]
        states, actions, rewards, next_states, ends = (column[rows] for column in columns)
        return Counts.of(shape, states, actions, rewards, next_states, ends, shares)


@dataclass(frozen=True)
class Tally:
    """The outcomes of a finished job.

    Attributes:
        starts: How many episodes began in each state.
        samples: States × actions: how many outcomes were counted; 0 leaves a pair out.
        allowed: The masks, if any are known.
    """

    spaces: Spaces
    counts: Counts
    starts: NDArray[np.int64]
    samples: NDArray[np.int64]
    allowed: Flags | None

    def model(self, in_costs: bool) -> MDP:
        """The estimate. What enters a cell without data goes to the nearest that has some."""
        counts, spaces = self.counts.only(self.samples > 0), self.spaces
        has_data = self.samples.sum(axis=1) > 0
        starts, next_states = self.starts, counts.next_states
        if not (has_data[next_states] | counts.terminated).all() or starts[~has_data].any():
            nearest = stand_ins(spaces, has_data)
            next_states = np.where(counts.terminated, next_states, nearest[next_states])
            starts = np.bincount(nearest, starts, len(starts)).astype(np.int64)
        # States that nothing leads to are closed as endings, which no criterion trips over.
        is_idle = ~has_data & (starts == 0)
        is_idle[next_states[~counts.terminated]] = False
        idle = np.flatnonzero(is_idle)
        first = 0 * idle if self.allowed is None else self.allowed[idle].argmax(axis=1)
        if len(idle) or next_states is not counts.next_states:
            moves = counts.states, counts.actions, counts.rewards, next_states, counts.terminated
            ends = Counts.of(spaces.shape, idle, first, 0 * idle, idle, idle >= 0)
            counts = Counts.of(spaces.shape, *moves, counts.weights) + ends
        return counts.model(
            starts,
            self.allowed,
            in_costs=in_costs,
            spaces=spaces,
            samples=self.samples,
            state_labels=spaces.as_labels(0),
            action_labels=spaces.as_labels(1),
            shows_numbers=spaces.shows_numbers,
        )
