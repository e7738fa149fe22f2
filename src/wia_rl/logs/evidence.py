"""What some of a log's steps say of the pairs that the whole log shows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wia_rl.logs.reading import Log
from wia_rl.mdp.counts import Counts
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.linear import ALWAYS_FACTORISED, chain_values, iterated_values

_RESIDUAL, _ROUNDING, _QUICK_LEAK = 1e-12, 1e-9, 0.005


class Noise(NamedTuple):
    """For each pair.

    Attributes:
        variances: The variance over all pairs counts as one more sample, so that a pair which was
            seen once, or had luck, is not taken to be certain.
        skews: The third central moment.
        freedom: The degrees of freedom of the variance.
        is_steady: Whether it has not varied at all.
    """

    variances: Floats
    skews: Floats
    freedom: Floats
    is_steady: Flags


class Pairs:
    """The logged pairs, state by state. A policy is a probability for each.

    A state with no steps has one pair, which stands for whatever would be done there.

    Attributes:
        of_steps: Each step's pair.
        states: Each pair's state.
        actions: And its action.
        first: Where each state's pairs begin.
        counts: How often the log shows each pair.
        frequencies: The behaviour in the whole log.
    """

    def __init__(self, log: Log) -> None:
        self.log, (n_states, n_actions) = log, log.shape
        logged, blank = log.states * n_actions + log.actions, np.flatnonzero(log.visits == 0)
        self.numbers, places = np.unique(np.append(logged, blank * n_actions), return_inverse=True)
        self.of_steps = places[: len(logged)]
        self.states, self.actions = np.divmod(self.numbers, n_actions)
        self.first = np.searchsorted(self.states, np.arange(n_states + 1))
        self.counts = self.tries(slice(None))
        self.frequencies = self.behaviour(self.counts)

    def __len__(self) -> int:
        return len(self.numbers)

    def tries(self, steps: Flags | slice) -> Integers:
        """How often these steps show each pair."""
        return np.bincount(self.of_steps[steps], minlength=len(self))

    def totals(self, amounts: Floats | Integers) -> Floats:
        """The sum over each state's pairs."""
        return np.add.reduceat(amounts.astype(float), self.first[:-1])

    def behaviour(self, tries: Integers) -> Floats:
        """Each pair's share of its state's tries. With none, all are equally likely."""
        weights = np.where(self.totals(tries)[self.states] > 0, tries, 1)
        return weights / self.totals(weights)[self.states]

    def equation(self, steps: Flags, discount: float) -> Bellman:
        """With a row for each pair. One that these steps lack ends, for no reward."""
        from scipy.sparse import csr_matrix

        log, size = self.log, len(self)
        columns = log.states, log.actions, log.rewards, log.next_states, log.terminated
        counts = Counts.of(log.shape, *(column[steps] for column in columns))
        rows, tries = np.searchsorted(self.numbers, counts.pairs), self.tries(steps)
        shares, onward = counts.weights / tries[rows], ~counts.terminated
        cells = rows[onward], counts.next_states[onward]
        return Bellman(
            csr_matrix((shares[onward], cells), shape=(size, log.shape[0])),
            np.bincount(rows, shares * counts.rewards, size).astype(float),
            np.bincount(rows, shares * counts.terminated, size) + (tries == 0),
            self.first,
            discount,
        )

    def noise(self, values: Floats, discount: float, steps: Flags | slice) -> Noise:
        """How r + γ V(s') varies for each pair, over these steps."""
        log, pairs, tries = self.log, self.of_steps[steps], self.tries(steps)
        onward = np.where(log.terminated[steps], 0.0, values[log.next_states[steps]])
        returns = log.rewards[steps] + discount * onward
        surprises, repeats = _deviations(pairs, returns), np.maximum(tries - 1, 0)
        squares = np.bincount(pairs, surprises**2, len(self))
        pooled = squares.sum() / max(repeats.sum(), 1)
        if repeats.sum() < np.count_nonzero(tries == 1):
            # Too few pairs recur to speak for the rest, so all differences may be noise.
            pooled = max(pooled, np.mean(_deviations(log.states[steps], returns) ** 2))
        cubes = np.bincount(pairs, surprises * surprises**2, len(self))
        is_steady = squares <= tries * (_ROUNDING * np.abs(returns).max()) ** 2
        freedom = repeats + 1.0
        return Noise((squares + pooled) / freedom, cubes / freedom, freedom, is_steady)


def _deviations(groups: Integers, amounts: Floats) -> Floats:
    """From the mean of each one's group."""
    means = np.bincount(groups, amounts) / np.maximum(np.bincount(groups), 1)
    return amounts - means[groups]


def horizon(log: Log, discount: float) -> float:
    """The discounted steps of an episode whose steps are like the log's steps at large."""
    return float(1 / (1 - discount * (1 - log.terminated.mean())))


def ordinary_value(log: Log, discount: float) -> float:
    """What such an episode is worth."""
    return float(log.rewards.mean()) * horizon(log, discount)


def values_of(chain: Bellman) -> Floats:
    """By iterating, if it is large and soon forgets.

    Thin data make a graph that looks like a path wherever one looks, and yet fills a factorisation.
    """
    found = None
    if chain.n_states > ALWAYS_FACTORISED and chain.leak.mean() > _QUICK_LEAK:
        found = iterated_values(chain, _RESIDUAL * np.abs(chain.rewards).max())
    return (found or chain_values(chain))[0]
