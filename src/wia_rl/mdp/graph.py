"""Which states can be reached from which."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]

# Below this, a search in Python costs less than importing scipy.
_FEW_EDGES = 50_000


def spans(begins: Integers, lengths: Integers) -> Integers:
    """The ranges `begin:begin + length`, one after another."""
    indices: Integers = np.repeat(begins - (np.cumsum(lengths) - lengths), lengths)
    indices += np.arange(len(indices))
    return indices


def entries_of_rows(offsets: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """The entries `offsets[row]:offsets[row + 1]` of each of these rows, and how many each has."""
    begins = offsets[rows]
    lengths = offsets[rows + 1] - begins
    return spans(begins, lengths), lengths


def breadth_first(
    offsets: Integers, targets: Integers, sources: Integers
) -> tuple[Integers, Integers]:
    """The nodes reached from `sources`, nearest first, and each node's parent in the search.

    The edges of node i lead to `targets[offsets[i]:offsets[i + 1]]`. A source, like a node that
    is not reached, is its own parent.
    """
    from scipy.sparse import csgraph, csr_matrix

    root = len(offsets) - 1
    edges = np.concatenate([targets, sources], dtype=np.int32)
    graph = csr_matrix(
        (np.broadcast_to(1.0, len(edges)), edges, np.append(offsets, len(edges))),
        shape=(root + 1, root + 1),
    )
    order, parents = csgraph.breadth_first_order(graph, root)
    parents = parents[:root]
    return order[1:], np.where((parents < 0) | (parents == root), np.arange(root), parents)


def reachable(offsets: Integers, targets: Integers, sources: Integers) -> NDArray[np.bool_]:
    """Whether each node can be reached from `sources`, in a graph as `breadth_first` takes it."""
    reached = np.zeros(len(offsets) - 1, dtype=bool)
    if len(targets) > _FEW_EDGES:
        reached[breadth_first(offsets, targets, sources)[0]] = True
        return reached
    bounds, edges, queue = offsets.tolist(), targets.tolist(), sources.tolist()
    seen = set(queue)
    for node in queue:
        for target in edges[bounds[node] : bounds[node + 1]]:
            if target not in seen:
                seen.add(target)
                queue.append(target)
    reached[queue] = True
    return reached


def inert_states(
    offsets: Integers,
    probabilities: NDArray[np.float64],
    next_states: Integers,
    rewards: NDArray[np.float64],
    terminated: NDArray[np.bool_] | bool,
) -> NDArray[np.bool_]:
    """The states whose every outcome ends the episode there, unpaid. `offsets` are by state."""
    owners = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    inert = np.ones(len(offsets) - 1, dtype=bool)
    stays = terminated & (next_states == owners) & (rewards == 0)
    inert[owners[(probabilities > 0) & ~stays]] = False
    return inert
