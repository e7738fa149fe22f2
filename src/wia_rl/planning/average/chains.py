"""The gain, the bias and the stationary distribution of one policy, by linear solves."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wia_rl.mdp.graph import Integers, reachable
from wia_rl.planning.average.passages import totals, within
from wia_rl.planning.average.process import Process, chain_of, drift, too_rare
from wia_rl.planning.average.shares import homes_by, stationary
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.errors import ConvergenceError
from wia_rl.planning.graphs import recurrent_classes


class Figures(NamedTuple):
    """For each node: the gain, the bias, and the size to which its rounding is proportional."""

    gains: Floats
    bias: Floats
    sizes: Floats


@dataclass(frozen=True, eq=False)
class Chain:
    """A process with one row for each node. Raises `ConvergenceError` where float64 fails."""

    process: Process

    def figures(self) -> Figures:
        """The bias is NaN in the transient nodes, if leaving them takes too long to measure."""
        chain, recurrent = self.process.bellman, self._recurrent
        gains, bias, sizes = (np.zeros(chain.n_states) for _ in range(3))
        gains[recurrent], bias[recurrent], sizes[recurrent] = self._recurrent_figures()
        if not recurrent.all():
            passing = within(chain, ~recurrent)
            self._extend_gains(passing, gains)
            rewards = self.process.less(gains).backup(bias)[~recurrent]
            bias[~recurrent] = np.nan
            with suppress(ConvergenceError):
                bias[~recurrent], passing_sizes = totals(passing, rewards)
                sizes[~recurrent] = passing_sizes + sizes.max()
        return Figures(gains, bias, sizes + np.abs(gains))

    def shares_from(self, start: Floats) -> Floats:
        """The long-run share of the steps that begin in each state."""
        shares = np.zeros(self.process.bellman.n_states)
        shares[self._recurrent] = self._shares * self._chances_of_classes(start)[self._classes]
        return shares[: self.process.n_states]

    @cached_property
    def _components(self) -> tuple[Integers, Flags]:
        return recurrent_classes(self.process.bellman)

    @property
    def _recurrent(self) -> Flags:
        return self._components[1]

    @cached_property
    def _classes(self) -> Integers:
        """Of each recurrent node, numbered from 0."""
        labels = self._components[0][self._recurrent]
        classes: Integers = np.cumsum(np.bincount(labels) > 0)[labels] - 1
        return classes

    @cached_property
    def _closed(self) -> Bellman:
        return within(self.process.bellman, self._recurrent)

    @cached_property
    def _visits(self) -> Floats:
        hub = self.process.has_hub and bool(self._recurrent[-1])
        return stationary(self._closed, self._classes, hub)

    @cached_property
    def _shares(self) -> Floats:
        """Of each recurrent node in its class's time."""
        steps = self._visits * self.process.timed[self._recurrent]
        shares: Floats = steps / np.bincount(self._classes, steps)[self._classes]
        return shares

    def _mean(self, amounts: Floats) -> Floats:
        means = np.bincount(self._classes, self._shares * amounts).astype(float, copy=False)
        return means[self._classes]

    def _recurrent_figures(self) -> Figures:
        closed, away = self._closed, ~homes_by(self._visits, self._classes)
        gains = self._mean(closed.rewards)
        # A second pass makes the mean of equal rewards exact.
        gains += self._mean(closed.rewards - gains)
        excess = closed.rewards - gains * self.process.timed[self._recurrent]
        bias, sizes = np.zeros((2, closed.n_states))
        if excess[away].any():
            bias[away], sizes[away] = totals(within(closed, away), excess[away])
        return Figures(gains, bias - self._mean(bias), sizes + self._mean(sizes))

    def _extend_gains(self, passing: Bellman, gains: Floats) -> None:
        """Give each transient node the mean gain of where it ends up."""
        chain, transient = self.process.bellman, ~self._recurrent
        gains[transient] = gains[self._recurrent].max()
        if np.ptp(gains) == 0:
            return
        enough = 1e-16 * np.abs(gains).max()
        # The second solve takes out the first one's rounding, which would pass for better gains.
        for _ in range(2):
            gains[transient] += totals(passing, drift(chain, gains)[transient], enough)[0]

    def _chances_of_classes(self, start: Floats) -> Floats:
        """As often as each class is entered by a chain that starts again on entering one."""
        from scipy.sparse import csr_matrix, diags, hstack, vstack

        if self._classes.max() == 0:
            return np.ones(1)
        size, recurrent = self.process.n_states, self._recurrent
        onward = diags(1.0 * ~recurrent[:size]) @ self.process.bellman.sparse[:size]
        restarts = recurrent[:size] + onward @ (np.arange(len(recurrent)) == size)
        moves = hstack([onward[:, :size], csr_matrix(restarts[:, None])], "csr")
        matrix = vstack([moves, csr_matrix(np.append(start, 0.0))], "csr")
        matrix.eliminate_zeros()
        live = reachable(matrix.indptr, matrix.indices, np.flatnonzero(start))
        again = within(chain_of(matrix, np.zeros(len(live))), live)
        counts = np.zeros(len(live))
        counts[live] = stationary(again, np.zeros(again.n_states, dtype=np.intp), True)
        entries = np.bincount(self._classes, counts[: len(recurrent)][recurrent])
        if not entries.any():
            raise too_rare()
        chances: Floats = entries / entries.sum()
        return chances
