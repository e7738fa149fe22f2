"""A model learned from experience."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.memory.buffers import Buffer
from wia_rl.agents.stateful import require
from wia_rl.spaces import NONE

ENDLESS_MEMORY = 2**62


class LearnedModel(Buffer):
    """Every distinct outcome seen, with its frequency and the mean and variance of its reward.

    Outcomes are chained by pair (`latest`, `same_pair`) and by next state (`latest_into`,
    `same_destination`), each to an earlier one, so memory follows what has been seen. This is the
    running form of `Counts`, which compiled code cannot use, and which never forgets.

    Attributes:
        tried: The first outcome of each pair, in its first `n_tried` entries.
        met: The states that play has been in, in that order, in its first `n_met` entries.
        starts: How many episodes began in each state.
    """

    columns: ClassVar = {
        "states": np.uint32,
        "actions": np.uint32,
        "next_states": np.uint32,
        "terminated": np.bool_,
        "probabilities": np.float64,
        "rewards": np.float64,
        "variances": np.float64,
        "same_pair": np.int32,
        "same_destination": np.int32,
        "tried": np.int32,
    }
    _saved: ClassVar = {
        "memory": "memory",
        "counts": "counts",
        "starts": "starts",
        **dict.fromkeys(("same_pair", "same_destination", "tried", "n_tried")),
        **dict.fromkeys(("latest", "latest_into", "met", "is_met", "n_met")),
    }
    _by_state: ClassVar = {
        **dict.fromkeys(("counts", "starts", "met", "is_met"), 0),
        **dict.fromkeys(("latest", "latest_into"), NONE),
    }
    states: NDArray[np.uint32]
    actions: NDArray[np.uint32]
    next_states: NDArray[np.uint32]
    terminated: NDArray[np.bool_]
    probabilities: NDArray[np.float64]
    rewards: NDArray[np.float64]
    variances: NDArray[np.float64]
    same_pair: NDArray[np.int32]
    same_destination: NDArray[np.int32]
    tried: NDArray[np.int32]

    def __init__(self, shape: tuple[int, ...], memory: int) -> None:
        super().__init__()
        self.memory = memory
        self.n_tried = self.n_met = 0
        self.counts = np.zeros(shape, np.int64)
        self.latest = np.full(shape, NONE, np.int32)
        self.latest_into = np.full(shape[0], NONE, np.int32)
        self.starts = np.zeros(shape[0], np.int64)
        self.met, self.is_met = np.zeros(shape[0], np.uint32), np.zeros(shape[0], bool)

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Blend one transition into its pair's estimates."""
        self.counts[state, action] += 1
        rate = 1 / min(int(self.counts[state, action]), self.memory)
        outcome, seen = int(self.latest[state, action]), NONE
        while outcome != NONE:
            self.probabilities[outcome] *= 1 - rate
            if self.next_states[outcome] == next_state and self.terminated[outcome] == terminated:
                seen = outcome
            outcome = int(self.same_pair[outcome])
        if seen == NONE:
            seen = self.add(state, action, next_state, terminated)
        self.probabilities[seen] += rate
        share, surprise = rate / self.probabilities[seen], reward - self.rewards[seen]
        self.rewards[seen] += share * surprise
        self.variances[seen] = (1 - share) * (self.variances[seen] + share * surprise * surprise)

    def add(self, state: int, action: int, next_state: int, terminated: bool) -> int:
        """A new outcome, with no probability and no reward yet."""
        new = self.length
        self.states[new], self.actions[new] = state, action
        self.next_states[new], self.terminated[new] = next_state, terminated
        self.same_pair[new] = self.latest[state, action]
        self.same_destination[new] = self.latest_into[next_state]
        self.length = new + 1
        self.latest[state, action] = self.latest_into[next_state] = new
        if self.same_pair[new] == NONE:
            self.tried[self.n_tried] = new
            self.n_tried += 1
        self.meet(state)
        if not terminated:
            self.meet(next_state)
        return new

    def meet(self, state: int) -> None:
        """List a state, unless it is listed."""
        if not self.is_met[state]:
            self.is_met[state], self.met[self.n_met] = True, state
            self.n_met += 1

    def size(self) -> int:
        """The outcomes, and the pairs of the states that have been met."""
        return self.length + self.n_met * int(self.counts.shape[1])

    def sample(self, rng: np.random.Generator) -> int:
        """A pair that has been tried, uniformly, and one of its outcomes by frequency."""
        position = rng.random() * self.n_tried
        first = self.tried[int(position)]
        # The fraction that is left of the draw is uniform too.
        draw = position - int(position)
        outcome = int(self.latest[self.states[first], self.actions[first]])
        while self.same_pair[outcome] != NONE and draw >= self.probabilities[outcome]:
            draw -= self.probabilities[outcome]
            outcome = int(self.same_pair[outcome])
        return outcome

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        super()._rebuild(n_states, n_actions)
        require(self.memory > 0, "model.memory")
        pairs = self.states[: self.length].astype(np.intp) * n_actions + self.actions[: self.length]
        _chain(pairs, self.same_pair, self.latest.ravel())
        _chain(self.next_states[: self.length], self.same_destination, self.latest_into)
        firsts = np.flatnonzero(self.same_pair[: self.length] == NONE)
        self.tried[: len(firsts)], self.n_tried = firsts, len(firsts)
        require(self.starts.min(initial=0) >= 0, "model.starts")
        onward = np.where(self.terminated, self.states, self.next_states)
        path = np.column_stack((self.states, onward))[: self.length].ravel()
        met = path[np.sort(np.unique(path, return_index=True)[1])]
        self.met[: len(met)], self.is_met[met], self.n_met = met, True, len(met)


def _chain(groups: NDArray[Any], earlier: NDArray[np.int32], latest: NDArray[np.int32]) -> None:
    """Link each outcome to the one before it in its group, as `add` has."""
    order = np.argsort(groups, kind="stable")
    follows = groups[order[1:]] == groups[order[:-1]]
    earlier[:] = latest[:] = NONE
    earlier[order[1:][follows]] = order[:-1][follows]
    np.maximum.at(latest, groups, np.arange(len(groups), dtype=np.int32))
