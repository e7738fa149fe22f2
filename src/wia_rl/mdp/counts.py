"""Counts of outcomes, and the model that they estimate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wia_rl.mdp.graph import Integers
from wia_rl.mdp.model import MDP


@dataclass(frozen=True, eq=False)
class Counts:
    """Each distinct outcome of each pair, in rising order of `state * n_actions + action`.

    Attributes:
        shape: The numbers of states and of actions.
        weights: How often each was seen.
        rewards: Its mean reward.
    """

    shape: tuple[int, int]
    pairs: Integers
    next_states: Integers
    terminated: NDArray[np.bool_]
    weights: NDArray[np.float64]
    rewards: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        states: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike,
        next_states: ArrayLike,
        terminated: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> Counts:
        """From transitions, each of which counts once or by its positive weight."""
        pairs = np.asarray(states, np.int64) * shape[1] + np.asarray(actions, np.int64)
        keys = 2 * (pairs * shape[0] + np.asarray(next_states, np.int64))
        keys, outcomes = np.unique(keys + np.asarray(terminated, bool), return_inverse=True)
        shares = np.ones(len(pairs)) if weights is None else np.asarray(weights, float)
        totals = np.bincount(outcomes, shares, len(keys)).astype(float)
        # About one of its own rewards, so that the mean of equal rewards is that reward exactly.
        paid, means = np.asarray(rewards, float), np.zeros(len(keys))
        means[outcomes] = paid
        means += np.bincount(outcomes, shares * (paid - means[outcomes]), len(keys)) / totals
        pairs, destinations = np.divmod(keys // 2, shape[0])
        return cls(shape, pairs, destinations, keys % 2 == 1, totals, means)

    def __add__(self, other: Counts) -> Counts:
        """Both, in the shape of the second, which may have more states."""
        columns = ("states", "actions", "rewards", "next_states", "terminated", "weights")
        joined = (np.append(getattr(self, name), getattr(other, name)) for name in columns)
        return Counts.of(other.shape, *joined)

    def only(self, kept: NDArray[np.bool_]) -> Counts:
        """The outcomes of the pairs that are flagged, in states × actions."""
        columns: Any = self.pairs, self.next_states, self.terminated, self.weights, self.rewards
        rows = kept.ravel()[self.pairs]
        return Counts(self.shape, *(column[rows] for column in columns))

    @property
    def states(self) -> Integers:
        """Where each outcome began."""
        return self.pairs // self.shape[1]

    @property
    def actions(self) -> Integers:
        """What led to each outcome."""
        return self.pairs % self.shape[1]

    @cached_property
    def tries(self) -> NDArray[np.float64]:
        """States × actions: how often each pair was tried."""
        size = self.shape[0] * self.shape[1]
        return np.bincount(self.pairs, self.weights, size).astype(float).reshape(self.shape)

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """Each outcome's share of its pair's tries."""
        return self.weights / self.tries.ravel()[self.pairs]

    def model(
        self, start: NDArray[Any], allowed: NDArray[np.bool_] | None = None, **fields: Any
    ) -> MDP:
        """The frequencies and mean rewards as an estimate, in which untried actions are forbidden.

        A state where none was tried is terminal if episodes only ended there. Otherwise it stays
        put for the worst reward seen, at most 0, so that no plan is drawn to it.

        Args:
            start: How many episodes began in each state.
            allowed: The known masks, which such a state's one action must obey.
            **fields: The model's other fields, such as its labels.
        """
        n_states, n_actions = self.shape
        blank = np.flatnonzero(~self.tries.any(axis=1))
        ended, went_on = (
            np.bincount(self.next_states[flags], minlength=n_states)[blank] > 0
            for flags in (self.terminated, ~self.terminated)
        )
        is_end, worst = ended & ~went_on, self.rewards.min(initial=0.0)
        loops = blank * n_actions + (0 if allowed is None else allowed[blank].argmax(axis=1))
        places = np.searchsorted(self.pairs, loops)
        lengths = np.bincount(np.append(self.pairs, loops), minlength=n_states * n_actions)
        return MDP(
            n_states=n_states,
            n_actions=n_actions,
            offsets=np.append(0, lengths.cumsum()),
            probabilities=np.insert(self.probabilities, places, 1.0),
            next_states=np.insert(self.next_states, places, blank).astype(np.int32),
            rewards=np.insert(self.rewards, places, np.where(is_end, 0.0, worst)),
            terminated=np.insert(self.terminated, places, is_end),
            start=start / start.sum(),
            is_estimate=True,
            **fields,
        )
