"""What the moves alone decide: who can reach what, and which way it lies."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from wia_rl import jit
from wia_rl.mdp.graph import Integers, breadth_first
from wia_rl.planning.bellman import BLOCK, Bellman, Flags

_INTERPRETED_ENTRIES = 300_000
_SAMPLED_ENTRIES = 4_000
_NEARBY = 8


def search_back(
    bellman: Bellman, targets: Integers, usable: Flags | None = None
) -> tuple[Integers, Integers]:
    """The states that can reach `targets` by usable rows, nearest first, and each one's next."""
    backward = _graph(bellman, usable).tocsc()
    offsets, sources = backward.indptr, backward.indices
    del backward
    return breadth_first(offsets, sources, targets)


def _graph(bellman: Bellman, usable: Flags | None) -> Any:
    """States × states, as CSR flags: the moves of the usable rows."""
    from scipy.sparse import csr_matrix

    next_states, offsets = bellman.sparse.indices, bellman.sparse.indptr
    if usable is not None:
        kept, stops = np.empty_like(next_states), np.zeros_like(offsets)
        for begin in range(0, len(usable), BLOCK):
            bounds, flags = offsets[begin : begin + BLOCK + 1], usable[begin : begin + BLOCK]
            found = next_states[bounds[0] : bounds[-1]][np.repeat(flags, np.diff(bounds))]
            kept[stops[begin] :][: len(found)] = found
            stops[begin + 1 : begin + BLOCK + 1] = stops[begin] + np.cumsum(np.diff(bounds) * flags)
        next_states, offsets = kept[: stops[-1]], stops
    return csr_matrix(
        (np.ones(len(next_states), dtype=bool), next_states, offsets[bellman.first]),
        shape=(bellman.n_states, bellman.n_states),
    )


def can_reach(bellman: Bellman, targets: Flags, usable: Flags | None = None) -> Flags:
    """The states from which a row in `targets` can be reached."""
    reached = np.zeros(bellman.n_states, dtype=bool)
    reached[search_back(bellman, bellman.owners[targets], usable)[0]] = True
    return reached


def depths(parents: Integers) -> Integers:
    """The steps from each node to the root of its tree, by pointer doubling."""
    steps: Integers = (parents != np.arange(len(parents))).astype(np.intp)
    while (further := steps[parents]).any():
        steps += further
        parents = parents[parents]
    return steps


def heading(bellman: Bellman, targets: Flags, usable: Flags | None = None) -> Integers:
    """A policy of usable rows that makes for a row in `targets`; −1 where none can be reached.

    Of the rows that may come closer it takes the one that comes closest on average, since merely
    possible progress can take exponentially long.
    """
    if not targets.any():
        return np.full(bellman.n_states, -1)
    order, parents = search_back(bellman, bellman.owners[targets], usable)
    distances = np.full(bellman.n_states, bellman.n_states, dtype=np.int32)
    distances[order] = depths(parents)[order]
    del order, parents
    closer = _rows_with(bellman, np.less, distances)
    if usable is not None:
        closer &= usable
    merit = bellman.matrix @ -distances.astype(float)
    ends = np.flatnonzero(bellman.ending)
    merit[ends] -= bellman.ending[ends] * (distances[bellman.owners[ends]] + 2)
    merit[~closer] = -np.inf
    merit[targets] = 1 + bellman.ending[targets]
    policy = bellman.greedy(merit)
    return np.where(merit[policy] > -np.inf, policy, -1)


def completed(
    policy: Integers, bellman: Bellman, targets: Flags, usable: Flags | None = None
) -> Integers:
    """`policy` with its gaps (−1) filled, as far as possible, by heading for `targets`."""
    if policy.min() >= 0:
        return policy
    return np.where(policy < 0, heading(bellman, targets, usable), policy)


def component_labels(bellman: Bellman, rows: Flags | None = None) -> Integers:
    """Each state's strongly connected component, under these rows or all."""
    from scipy.sparse import csgraph

    graph = _graph(bellman, rows)
    graph = graph.copy() if rows is None else graph
    graph.sum_duplicates()
    labels: Integers = csgraph.connected_components(graph, connection="strong")[1]
    return labels


def strong_components(bellman: Bellman, rows: Flags) -> tuple[Integers, Flags]:
    """Each state's strongly connected component under `rows`, and the rows that leave theirs."""
    labels = component_labels(bellman, rows)
    return labels, rows & _rows_with(bellman, np.not_equal, labels)


def recurrent_classes(chain: Bellman) -> tuple[Integers, Flags]:
    """For one row a state: each state's component, and whether play stays in that for ever."""
    labels, leaving = strong_components(chain, np.ones(chain.n_states, dtype=bool))
    return labels, ~in_flagged_class(labels, leaving | (chain.ending > 0))


def in_flagged_class(labels: Integers, flags: Flags) -> Flags:
    """The states that share their label with a flagged one."""
    return np.bincount(labels[flags], minlength=len(labels))[labels] > 0


def end_components(bellman: Bellman, rows: Flags) -> tuple[Integers, Flags]:
    """The largest sets of states that can be toured for ever by `rows`: labels, and their rows."""
    rows = rows & (bellman.ending == 0)
    while rows.any():
        labels, leaving = strong_components(bellman, rows)
        if not leaving.any():
            return labels, rows
        rows = without_dead_ends(bellman, rows & ~leaving)
    return np.arange(bellman.n_states), rows


def moving_rows(bellman: Bellman) -> Flags:
    """The rows that may do anything but stay where they are."""
    states = np.arange(bellman.n_states, dtype=np.int32)
    return (bellman.ending > 0) | _rows_with(bellman, np.not_equal, states)


def _rows_with(bellman: Bellman, compare: np.ufunc, by_state: Integers) -> Flags:
    """The rows with a move for which `compare(by_state[there], by_state[here])` holds."""
    offsets, next_states = bellman.sparse.indptr, bellman.sparse.indices
    found = np.zeros(len(bellman.rewards), dtype=bool)
    # In blocks, since whole temporaries would be as large as the model.
    for begin in range(0, len(found), BLOCK):
        bounds = offsets[begin : begin + BLOCK + 1]
        rows = np.repeat(np.arange(begin, begin + len(bounds) - 1), np.diff(bounds))
        there = by_state[next_states[bounds[0] : bounds[-1]]]
        found[rows[compare(there, by_state[bellman.owners[rows]])]] = True
    return found


def without_dead_ends(bellman: Bellman, rows: Flags) -> Flags:
    """`rows`, less those that may enter a state with no row left by which to move on.

    Following the whole cascade here saves a search of the graph for each state of a long chain.
    """
    from scipy.sparse import csr_matrix

    moving = moving_rows(bellman)
    kept = rows & moving
    remaining = np.bincount(bellman.owners[kept], minlength=bellman.n_states)
    matrix = bellman.sparse
    flags = np.ones(matrix.nnz, dtype=bool)
    entering = csr_matrix((flags, matrix.indices, matrix.indptr), shape=matrix.shape).tocsc()
    stack = np.empty(bellman.n_states, dtype=np.intp)
    arguments = (entering.indptr, entering.indices, bellman.owners, kept, remaining, stack)
    try:
        if entering.nnz > _INTERPRETED_ENTRIES:
            jit.call(_cascade, *arguments)
            return kept | (rows & ~moving)
    except jit.CompileError as error:
        jit.warn_uncompiled(error)
    _cascade(*arguments)
    return kept | (rows & ~moving)


def _cascade(
    offsets: Integers,
    entering: Integers,
    owners: Integers,
    kept: Flags,
    remaining: Integers,
    stack: Integers,
) -> None:
    height = 0
    for state in range(len(remaining)):
        if remaining[state] == 0:
            stack[height] = state
            height += 1
    while height:
        height -= 1
        state = stack[height]
        for entry in range(offsets[state], offsets[state + 1]):
            row = entering[entry]
            if kept[row]:
                kept[row] = False
                remaining[owners[row]] -= 1
                if remaining[owners[row]] == 0:
                    stack[height] = owners[row]
                    height += 1


def looks_banded(bellman: Bellman) -> bool:
    """Whether a sample of the moves all lead to states with nearby numbers, as in a queue."""
    matrix = bellman.sparse
    entries = np.linspace(0, matrix.nnz - 1, min(matrix.nnz, 101)).astype(matrix.indptr.dtype)
    rows = np.searchsorted(matrix.indptr, entries, side="right") - 1
    states = np.searchsorted(bellman.first, rows.astype(bellman.first.dtype), side="right") - 1
    return bool((np.abs(matrix.indices[entries] - states) <= _NEARBY).all())


def spreads_quickly(bellman: Bellman) -> bool:
    """Whether a few steps reach more states than they could on a plane.

    Then iteration tends to converge quickly, and a sparse factorisation to fill up.
    """
    if isinstance(bellman.matrix, np.ndarray):
        return True
    if bellman.n_states > 100 * _NEARBY and looks_banded(bellman):
        return False
    n_states, matrix = bellman.n_states, bellman.matrix
    offsets = matrix.indptr[bellman.first]
    for start in (n_states // 2, n_states // 5, n_states - 1):
        seen, frontier = {start}, {start}
        for _ in range(min(16, math.isqrt(n_states // 8) - 1)):
            found: set[int] = set()
            entries = 0
            for state in frontier:
                targets = matrix.indices[offsets[state] : offsets[state + 1]].tolist()
                found.update(targets)
                entries += len(targets)
                if entries > _SAMPLED_ENTRIES:
                    break
            frontier = found - seen
            seen |= frontier
            if len(seen) > min(n_states // 2, 2_000):
                return True
    return False


def depth_if_solid(bellman: Bellman) -> int:
    """The steps across a model with more dimensions than a plane, whose factors fill up; or 0."""
    if looks_banded(bellman):
        return 0
    order, parents = search_back(bellman, np.zeros(1, dtype=np.int32))
    distances = depths(parents)[order]
    radius = distances[len(order) // 8]
    # On a plane, half the radius holds a quarter of the states.
    solid = 5 * np.count_nonzero(distances <= radius / 2) < np.count_nonzero(distances <= radius)
    return int(distances[-1]) if solid else 0
