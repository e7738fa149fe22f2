"""A model as a process that never ends: each ending leads to a new start."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wia_rl.mdp.backups import TINY
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.equation import Equation
from wia_rl.planning.errors import ConvergenceError


@dataclass(frozen=True, eq=False)
class Process:
    """gain + bias = rewards + matrix @ bias, over nodes.

    The nodes are the model's states and, if episodes can end, a last one: the hub. Every ending
    leads there, and its only row draws a start, in no time and for no reward. So endings and starts
    cost an entry each, and not one for each pair of them.

    Attributes:
        n_states: The number of nodes other than the hub.
        doubts: The most by which rounding can have lowered or raised each row's reward.
        precision: The relative rounding error of the sum of a state's row, at most.
    """

    bellman: Bellman
    n_states: int
    doubts: Floats
    precision: float

    @classmethod
    def of(cls, equation: Equation) -> Process:
        """From an equation with no discount."""
        from scipy.sparse import csr_matrix, hstack, vstack

        bellman, n_states = equation.bellman, equation.model.n_states
        doubts = equation.precision * equation.reward_sizes()
        if bellman.can_end:
            start = np.append(equation.model.start / math.fsum(equation.model.start), 0.0)
            moves = hstack([bellman.sparse, csr_matrix(bellman.ending[:, None])], "csr")
            rewards, doubts = np.append(bellman.rewards, 0.0), np.append(doubts, 0.0)
            first = np.append(bellman.first, len(rewards))
            matrix = vstack([moves, csr_matrix(start)], "csr")
            bellman = Bellman(matrix, rewards, np.zeros(len(rewards)), first, 1.0)
        return cls(bellman, n_states, doubts, equation.precision)

    @property
    def has_hub(self) -> bool:
        return self.bellman.n_states > self.n_states

    @cached_property
    def timed(self) -> Flags:
        """The rows that take a step: all but the hub's."""
        return np.arange(len(self.doubts)) < len(self.doubts) - self.has_hub

    def with_hub(self, rows: Integers) -> Integers:
        """These rows of states, and the hub's."""
        return np.append(rows, len(self.doubts) - 1) if self.has_hub else rows

    def following(self, policy: Integers) -> Process:
        """The chain of a policy, which has a row for each node."""
        return replace(self, bellman=self.bellman.restricted(policy), doubts=self.doubts[policy])

    def mixing(self, chances: Floats) -> Process:
        """The chain of a policy that takes each row of a state with these chances."""
        bellman, weights = self.bellman, np.append(chances, 1.0) if self.has_hub else chances
        chain = bellman.mixed(weights)
        terms = 2 * bellman.counts.max() + np.diff(chain.matrix.indptr)[: self.n_states].max()
        precision = self.precision + float(terms) * 2.0**-52
        doubts = weights * (self.doubts + precision * np.abs(bellman.rewards))
        return Process(chain, self.n_states, np.add.reduceat(doubts, bellman.first[:-1]), precision)

    def negated(self) -> Process:
        return replace(self, bellman=self.bellman.paying(-self.bellman.rewards))

    def less(self, gains: float | Floats) -> Bellman:
        """The equation in which each step pays this much less: one amount, or one a node."""
        by_row = self.bellman.per_row(gains) if isinstance(gains, np.ndarray) else gains
        return self.bellman.paying(self.bellman.rewards - by_row * self.timed)

    def shaped(self, bias: Floats) -> Process:
        """The same moves, each paying its reward plus the change in `bias`, rounded up.

        Those changes cancel along any path, so every policy gains at least as much as before,
        whatever `bias` is. The better it is, the more nearly each step pays just the gain.
        """
        bellman = self.bellman
        rows = bellman.entry_rows()
        changes = moved(bellman, rows, bias)
        rewards = bellman.rewards + np.bincount(rows, changes)
        sizes = np.abs(bellman.rewards) + np.bincount(rows, np.abs(changes))
        if self.has_hub:
            # The hub's row may be long. It is summed exactly, and paid by the rows that lead to it.
            drawn = math.fsum(changes[bellman.sparse.indptr[-2] :])
            ending = bellman.matrix @ (np.arange(bellman.n_states) == self.n_states)
            rewards += ending * drawn
            sizes += ending * 2 * sizes[-1]
        rewards += self.doubts + self.precision * sizes + TINY
        rewards[~self.timed] = 0.0
        return replace(self, bellman=bellman.paying(rewards), doubts=np.zeros(len(rewards)))


def chain_of(matrix: object, rewards: Floats, ending: Floats | None = None) -> Bellman:
    """The undiscounted equation with one row for each state."""
    ending = np.zeros(len(rewards)) if ending is None else ending
    return Bellman(matrix, rewards, ending, np.arange(len(rewards) + 1), 1.0)


def moved(bellman: Bellman, entry_rows: Integers, values: Floats) -> Floats:
    """Each entry's chance times the change in `values`. Their common size cancels exactly."""
    matrix = bellman.sparse
    changes: Floats = values[matrix.indices] - bellman.per_row(values)[entry_rows]
    changes *= matrix.data
    return changes


def drift(bellman: Bellman, values: Floats) -> Floats:
    """For each row, the sum of `moved`."""
    rows = bellman.entry_rows()
    sums = np.bincount(rows, moved(bellman, rows, values), len(bellman.rewards))
    return sums.astype(float, copy=False)


def net_inflow(chain: Bellman, counts: Floats) -> Floats:
    """Summed in two parts, the larger exactly, so that a rare move counts beside common ones."""
    sources, targets = chain.entry_rows(), chain.sparse.indices
    flows = counts[sources] * chain.sparse.data
    grain = 2.0 ** (np.frexp(np.abs(counts).max())[1] + 2)
    coarse = (flows + grain) - grain
    net = np.zeros(len(counts))
    for part in coarse, flows - coarse:
        net += np.bincount(targets, part, len(net)) - np.bincount(sources, part, len(net))
    return net


def too_rare() -> ConvergenceError:
    return ConvergenceError("a policy moves between some states too rarely for float64 to tell")
