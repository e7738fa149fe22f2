"""The Bellman equation of a problem, with one row for each allowed action of each state."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.backups import TIE, TINY
from wia_rl.mdp.graph import Integers, spans
from wia_rl.planning.components import Components, find_components

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# From this many entries on, memory counts for more than the time to make a matrix again.
LARGE_COPY = 5_000_000
# Rows or states at a time, where whole temporaries would be as large as the model.
BLOCK = 1 << 15


@dataclass(frozen=True, eq=False)
class Bellman:
    """q = rewards + discount · matrix @ values. A policy is one row number for each state.

    Attributes:
        matrix: Rows × states, CSR or dense: the probabilities of going on.
        rewards: The expected reward of each row.
        ending: The probability that the row ends the episode.
        first: Where each state's rows begin; every state has at least one.
        discount: The discount factor.
        source: If `matrix` is a copy, a function that makes any of its rows again from the model.
    """

    matrix: Any
    rewards: Floats
    ending: Floats
    first: Integers
    discount: float
    source: Callable[[Integers], Any] | None = None

    @property
    def n_states(self) -> int:
        return len(self.first) - 1

    @cached_property
    def counts(self) -> Integers:
        return np.diff(self.first)

    @cached_property
    def owners(self) -> Integers:
        """The state of each row."""
        return np.repeat(np.arange(self.n_states, dtype=np.int32), self.counts)

    @cached_property
    def sparse(self) -> Any:
        """The matrix as CSR. A row may list a state twice."""
        from scipy.sparse import csr_matrix

        return csr_matrix(self.matrix) if isinstance(self.matrix, np.ndarray) else self.matrix

    @cached_property
    def n_entries(self) -> int:
        return int(self.matrix.size)

    @cached_property
    def can_end(self) -> bool:
        return bool(self.ending.any())

    @cached_property
    def components(self) -> Components | None:
        return find_components(self.matrix, self.first)

    @cached_property
    def cycles(self) -> Cycles | None:
        """The states that can recur, if those are known to be few."""
        from scipy.sparse import csr_matrix

        components = self.components
        if components is None or not components.mostly_acyclic:
            return None
        # An equation needs at least one state.
        states = np.union1d(np.flatnonzero(components.cyclic), 0)
        counts = self.counts[states]
        rows = spans(self.first[states], counts)
        moves = self.matrix[rows].tocoo()
        inside = components.labels[moves.col] == components.labels[self.owners[rows]][moves.row]
        ending = self.ending[rows] + np.bincount(moves.row, moves.data * ~inside, len(rows))
        cells = moves.row[inside], np.searchsorted(states, moves.col[inside])
        matrix = csr_matrix((moves.data[inside], cells), shape=(len(rows), len(states)))
        first = np.append(0, np.cumsum(counts))
        part = Bellman(matrix, self.rewards[rows], ending, first, self.discount)
        return Cycles(part, states, rows)

    @property
    def leak(self) -> Floats:
        """1 − discount · (the sum of each row), with no cancellation."""
        return (1 - self.discount) + self.discount * self.ending

    @cached_property
    def _rectangular(self) -> bool:
        return bool((self.counts == self.counts[0]).all())

    def backup(self, values: Floats) -> Floats:
        """The value of each row."""
        q: Floats = self.matrix @ values
        q *= self.discount
        q += self.rewards
        return q

    def estimate(self, values: Floats, settled: bool = False) -> Estimate:
        """Values that came from iterating, with their backup."""
        return Estimate(values, self.backup(values), np.abs(values), settled)

    def best(self, q: Floats) -> Floats:
        """The largest value among each state's rows."""
        width = self.counts[0]
        if not self._rectangular or not 1 < width <= 8 or len(q) < 1_000:
            return np.maximum.reduceat(q, self.first[:-1])
        # numpy reduces short rows slowly, so go by columns.
        best: Floats = np.maximum(q[::width], q[1::width])
        for column in range(2, width):
            np.maximum(best, q[column::width], out=best)
        return best

    def greedy(self, q: Floats, best: Floats | None = None) -> Integers:
        """Each state's first row with the largest value."""
        return self.first_of(self._reaching(self.best(q) if best is None else best, q.__getitem__))

    def first_of(self, flags: Flags) -> Integers:
        """Each state's first flagged row, or −1."""
        rows = np.flatnonzero(flags)[::-1]
        policy = np.full(self.n_states, -1)
        policy[self.owners[rows]] = rows
        return policy

    def tied(self, q: Floats, sizes: Floats, best: Floats | None = None) -> Flags:
        """The rows that are best as far as float64 can tell.

        `sizes` is each state's value with all rewards made positive, to which rounding errors
        are proportional. An absolute test would lose real differences, which can be 1e-36.
        """
        best = self.best(q) if best is None else best

        def raised(rows: slice) -> Floats:
            amounts = np.abs(self.rewards[rows])
            amounts *= TIE
            amounts += q[rows]
            return amounts

        return self._reaching(best - (TIE * sizes + TINY / TIE), raised)

    def _reaching(self, floors: Floats, amounts: Callable[[slice], Floats]) -> Flags:
        """The rows whose amount is at least their state's floor."""
        flags = np.empty(len(self.rewards), dtype=bool)
        for begin in range(0, self.n_states, BLOCK):
            states = slice(begin, min(begin + BLOCK, self.n_states))
            rows = slice(self.first[begin], self.first[states.stop])
            np.greater_equal(amounts(rows), floors[states].repeat(self.counts[states]), flags[rows])
        return flags

    def per_row(self, by_state: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_state, self.counts)

    def restricted(self, rows: Integers) -> Bellman:
        """The equation with only these rows, which rise and leave every state at least one."""
        one_each = len(rows) == self.n_states
        first = np.arange(len(rows) + 1) if one_each else np.searchsorted(rows, self.first)
        return Bellman(
            self.moves(rows), self.rewards[rows], self.ending[rows], first, self.discount
        )

    def mixed(self, weights: Floats) -> Bellman:
        """The chain of a policy that takes each row with this probability."""
        from scipy.sparse import csr_matrix

        mixture = csr_matrix((weights, np.arange(len(weights)), self.first), copy=True)
        mixture.eliminate_zeros()
        rewards = mixture @ self.rewards
        rewards[np.abs(rewards) <= 2.0**-51 * (mixture @ np.abs(self.rewards))] = 0.0
        first = np.arange(self.n_states + 1)
        return Bellman(mixture @ self.matrix, rewards, mixture @ self.ending, first, self.discount)

    def stopped(self, stops: Flags) -> Bellman:
        """The equation in which these rows end, for no reward."""
        matrix = self.sparse.copy()
        matrix.data[stops[self.entry_rows()]] = 0.0
        matrix.eliminate_zeros()
        rewards, ending = np.where(stops, 0.0, self.rewards), np.where(stops, 1.0, self.ending)
        return Bellman(matrix, rewards, ending, self.first, self.discount)

    def paying(self, rewards: Floats) -> Bellman:
        """The same moves with other rewards."""
        return replace(self, rewards=rewards)

    def set_aside(self) -> None:
        """If it is large, free `owners`, and `matrix` if `source` can make it again."""
        if self.n_entries >= LARGE_COPY:
            for name in ("owners", "sparse", "matrix") if self.source else ("owners", "sparse"):
                vars(self).pop(name, None)

    def restore(self) -> None:
        """Undo `set_aside`."""
        if self.source and self.is_set_aside:
            shape = len(self.rewards), self.n_states
            vars(self)["matrix"] = in_blocks(self.source, shape, self.n_entries)

    @property
    def is_set_aside(self) -> bool:
        return "matrix" not in vars(self)

    def moves(self, rows: Integers) -> Any:
        """These rows of `matrix`, even while it is set aside."""
        return self.source(rows) if self.source and self.is_set_aside else self.matrix[rows]

    def entry_rows(self) -> Integers:
        """The row of each entry of `sparse`."""
        return np.repeat(np.arange(len(self.rewards), dtype=np.int32), np.diff(self.sparse.indptr))


def in_blocks(source: Callable[[Integers], Any], shape: tuple[int, int], room: int) -> Any:
    """The matrix of all of a source's rows, which have at most `room` entries."""
    from scipy.sparse import csr_matrix

    data, indices = np.empty(room), np.empty(room, dtype=np.int32)
    offsets = np.zeros(shape[0] + 1, dtype=np.int32)
    for begin in range(0, shape[0], BLOCK):
        block = source(np.arange(begin, min(begin + BLOCK, shape[0])))
        entries = slice(offsets[begin], offsets[begin] + block.nnz)
        data[entries], indices[entries] = block.data, block.indices
        offsets[begin : begin + BLOCK + 1] = entries.start + block.indptr
    return csr_matrix((data, indices, offsets), shape=shape)


class Cycles(NamedTuple):
    """Some `states` and their `rows`, as an equation in which leaving a component is an ending.

    A policy ends in the whole problem if it does here.
    """

    bellman: Bellman
    states: Integers
    rows: Integers


@dataclass(frozen=True, eq=False)
class Estimate:
    """Values, their backup `q`, and the `sizes` that `Bellman.tied` needs.

    They are `settled` if neither a sweep nor another policy changes any by as much as a tie.
    """

    values: Floats
    q: Floats
    sizes: Floats
    settled: bool = False
