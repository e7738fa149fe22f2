"""Compiled sweeps over a copy of an equation, whose states are in a chosen order."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl import jit
from wia_rl.mdp.backups import (
    TIE,
    Indices,
    Rows,
    chain_sweeps,
    copy_rows,
    greedy_sweep,
    read_only,
    unsigned,
)
from wia_rl.mdp.graph import Integers, spans
from wia_rl.planning.bellman import BLOCK, Bellman, Floats
from wia_rl.planning.krylov import bicgstab, norm

# A change of this share of a state's own size is too small to make or break a tie.
SETTLED = TIE / 20
_ENTRIES_A_CALL = 100_000_000
# What `settle` may spend on one component: sweeps of it, and besides of the whole problem.
_OWN_SWEEPS, _SHARED_SWEEPS = 200, 20
# For `extrapolate`: the sweeps in a product, the most steps, and the share of the error to leave.
_KRYLOV_SWEEPS, _KRYLOV_STEPS, _KRYLOV_SHARE = 4, 60, 0.03
# For `swept_values`.
_ROUNDS, _PLAIN_ROUNDS, _ROUND_SWEEPS = 50, 3, 20


class Sweeper:
    """Holds values and improves them in place. Any call may raise `jit.CompileError`."""

    def __init__(
        self, bellman: Bellman, order: Integers, values: float | Floats, repayable: bool = False
    ) -> None:
        n_states, n_rows = bellman.n_states, len(bellman.rewards)
        self._source_first, self._order = bellman.first, order
        self._places = np.empty(n_states, dtype=np.uint32)
        self._places[order] = np.arange(n_states, dtype=np.uint32)
        self._first = np.zeros(n_states + 1, dtype=np.uint32)
        self._rows = Rows.empty(n_rows, bellman.n_entries)
        self._repeats = np.empty(n_rows * repayable, dtype=np.float32)
        copy = self._places, self._first, self._repeats, *self._rows
        self._widest = sum(
            jit.call(_reorder, *source, bellman.discount, *copy)
            for source in _sources(bellman, order)
        )
        self._chain = Rows.empty(n_states, self._widest)
        self._policy = np.empty(n_states, dtype=np.uint32)
        self.in_order = np.empty(n_states)
        self.restart(values)

    @property
    def values(self) -> Floats:
        """By state, where `in_order` has them as they are swept."""
        return self.in_order.take(self._places)

    @property
    def policy(self) -> Integers:
        """The rows that the last greedy sweep chose."""
        offsets = (self._policy - self._first[:-1]).take(self._places)
        return offsets.astype(np.intp) + self._source_first[:-1]

    def restart(self, values: float | Floats) -> None:
        self.in_order[:] = values[self._order] if isinstance(values, np.ndarray) else values

    def repay(self, rewards: Floats) -> None:
        """If it is `repayable`, go on with other rewards, taken to single precision."""
        source = unsigned(self._order), unsigned(self._source_first), rewards
        jit.call(_repay, *source, self._repeats, self._rows.constants)

    def improve(self, backward: bool = False) -> tuple[float, float]:
        """One greedy sweep. Returns the largest change, absolute and relative."""
        last = len(self.in_order) - 1
        states = (last, -1, -1) if backward else (0, last + 1, 1)
        return jit.call(
            greedy_sweep, self._first, *self._rows, self.in_order, self._policy, *states
        )

    def follow(self, sweeps: int) -> None:
        """Sweeps of the policy alone; fewer if Ctrl-C would have to wait long."""
        sweeps = max(1, min(sweeps, _ENTRIES_A_CALL // self._widest))
        jit.call(copy_rows, *self._rows, self._policy, *self._chain)
        jit.call(chain_sweeps, *self._chain, self.in_order, sweeps)

    def extrapolate(self, steps: int = _KRYLOV_STEPS, least_gain: float = 0.0) -> bool:
        """Go most of the way to the policy's values, by BiCGSTAB on its sweeps.

        Sweeps leave a few smooth errors that fade as slowly as the discount. This removes those.
        It returns False if it fails, or gets less than `least_gain` times as far as sweeps might.
        """
        self.follow(1)
        values, unpaid = self.in_order, self._chain._replace(constants=np.zeros(len(self.in_order)))

        def fall(chain: Rows, before: Floats, out: Floats) -> Floats:
            out[:] = before
            jit.call(chain_sweeps, *chain, out, _KRYLOV_SWEEPS)
            return np.subtract(before, out, out=out)

        residual = -fall(self._chain, values, np.empty_like(values))
        # The rounding of large values must not drown what is left to do for small ones.
        residual[np.abs(residual) <= SETTLED / 10 * np.abs(values)] = 0.0
        size = float(np.abs(residual).max())
        if not 0 < size < np.inf:
            return size == 0
        residual /= size
        with np.errstate(all="ignore"):
            step, products = bicgstab(
                partial(fall, unpaid), residual, steps, _KRYLOV_SHARE * norm(residual)
            )
            left = fall(unpaid, step, np.empty_like(step)) - residual
            if not norm(left) < norm(residual) / 2:
                return False
        if np.abs(step).sum() < least_gain * (products + 2) * np.abs(residual).sum():
            return False
        values += size * step
        self.follow(2)
        return True

    def settle(self, ranges: Integers, enough: float = 0.0) -> bool:
        """Sweep each of the `Components.ranges` until no value changes, or none by `enough`.

        The states between them need one backup each. Returns False if a component is too slow.
        """
        arrays = self._first, *self._rows, self.in_order, self._policy
        return jit.call(_settle, *arrays, ranges, enough)


def _sources(bellman: Bellman, order: Integers) -> Iterator[tuple[Any, ...]]:
    """The first arguments of `_reorder`: once, or block by block if the matrix is set aside."""

    def source(begin: int, blocks: Integers, first: Integers, moves: Any, rows: Any) -> Any:
        numbers = order[begin:], blocks, first, moves.indptr, moves.indices
        amounts = moves.data, bellman.rewards[rows], bellman.ending[rows]
        return begin, *map(unsigned, numbers), *map(read_only, amounts)

    if not bellman.is_set_aside:
        yield source(0, order, bellman.first, bellman.sparse, slice(None))
        return
    for begin in range(0, len(order), BLOCK):
        counts = bellman.counts[states := order[begin : begin + BLOCK]]
        rows, first = spans(bellman.first[states], counts), np.append(0, np.cumsum(counts))
        yield source(begin, np.arange(len(states)), first, bellman.moves(rows), rows)


def swept_values(chain: Bellman, order: Integers, guess: float | Floats) -> Floats | None:
    """The values of one row a state, each to its own rounding; None if sweeps are too slow."""
    try:
        sweeper, previous = Sweeper(chain, order, guess), np.inf
        for done in range(_ROUNDS):
            relative = sweeper.improve()[1]
            if relative <= SETTLED / 5:
                return sweeper.values
            if done < _PLAIN_ROUNDS or relative < previous / 10:
                sweeper.follow(_ROUND_SWEEPS)
            elif not sweeper.extrapolate():
                break
            previous = relative
    except jit.CompileError as error:
        jit.warn_uncompiled(error)
    return None


def _settle(
    first: Indices,
    offsets: Indices,
    targets: Indices,
    weights: Floats,
    constants: Floats,
    values: Floats,
    policy: Indices,
    ranges: Integers,
    enough: float,
) -> bool:
    done, spare = 0, _SHARED_SWEEPS * len(values)
    for index in range(len(ranges) + 1):
        begin = end = len(values)
        if index < len(ranges):
            begin, end = ranges[index, 0], ranges[index, 1]
        spare += _OWN_SWEEPS * (end - begin)
        while done < end:
            change, relative = greedy_sweep(
                first, offsets, targets, weights, constants, values, policy, done, end, 1
            )
            done = end if begin == end or change <= enough or relative <= SETTLED / 10 else begin
            spare -= end - begin
            if spare < 0:
                return False
    return True


def _repay(
    order: Indices,
    source_first: Indices,
    rewards: Floats,
    repeats: NDArray[np.float32],
    constants: Floats,
) -> None:
    row = 0
    for state in order:
        for source in range(source_first[state], source_first[state + 1]):
            constants[row] = rewards[source] * repeats[row]
            row += 1


def _reorder(
    start: int,
    states: Indices,
    positions: Indices,
    source_first: Indices,
    source_offsets: Indices,
    next_states: Indices,
    probabilities: Floats,
    rewards: Floats,
    ending: Floats,
    discount: float,
    places: Indices,
    first: Indices,
    all_repeats: NDArray[np.float32],
    offsets: Indices,
    targets: Indices,
    weights: Floats,
    constants: Floats,
) -> int:
    """Copy rows to the places from `start` on, self-loops solved out.

    Each state's are at its position in `source_first`. Returns the most that a policy can hold.
    """
    row, widest = int(first[start]), 0
    filled = int(offsets[row])
    for index in range(len(positions)):
        state, position, longest = states[index], positions[index], 1
        for source in range(source_first[position], source_first[position + 1]):
            begin = filled
            leaving = ending[source]
            for entry in range(source_offsets[source], source_offsets[source + 1]):
                if next_states[entry] != state:
                    targets[filled] = places[next_states[entry]]
                    weights[filled] = probabilities[entry]
                    leaving += probabilities[entry]
                    filled += 1
            repeats = 1 / (1 - discount + discount * leaving)
            for entry in range(begin, filled):
                weights[entry] *= discount * repeats
            constants[row] = rewards[source] * repeats
            if len(all_repeats):
                all_repeats[row] = repeats
            row += 1
            offsets[row] = filled
            longest = max(longest, filled - begin)
        first[start + index + 1] = row
        widest += longest
    return widest
