"""The stationary distribution of each recurrent class of a chain."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.planning.average.passages import leaking, totals, visits, within
from wia_rl.planning.average.process import net_inflow, too_rare
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.errors import ConvergenceError
from wia_rl.planning.linear import LARGEST_ELIMINATION, LONG_EPISODE

_ALWAYS_ELIMINATED = 30
_SWEEPS, _CORRECTIONS = 10, 4
_TRICKLE = 1e-250


def stationary(chain: Bellman, classes: Integers, hub: bool) -> Floats:
    """Each node's share of its class's visits. All are recurrent, and `hub` is of the last one.

    Visits are counted between returns to a home in each class, which must be a node that the chain
    comes to often: from an empty queue, a full one can be 1e1000 steps away.
    """
    if chain.n_states <= _ALWAYS_ELIMINATED:
        return _eliminated(chain, classes)
    crowd, backward = np.ones(chain.n_states), chain.sparse.T
    for _ in range(_SWEEPS):
        crowd += backward @ crowd
    if hub:
        crowd[-1] = np.inf
    homes = homes_by(crowd, classes)
    way = _longest_way(chain, homes)
    if way > LONG_EPISODE:
        if chain.n_states <= LARGEST_ELIMINATION:
            return _eliminated(chain, classes)
        fading = leaking(chain, np.full(chain.n_states, 1 / LONG_EPISODE))
        others = homes_by(visits(fading, np.ones(chain.n_states), 1e-3), classes)
        if (shorter := _longest_way(chain, others)) < way:
            homes, way = others, shorter
    if way == np.inf:
        raise too_rare()
    away, counts = within(chain, ~homes), homes.astype(float)
    # A trickle everywhere keeps the far counts from being subnormal, which is slow.
    counts[~homes] = visits(away, (backward @ counts)[~homes] + _TRICKLE, 1e-16)
    for _ in range(_CORRECTIONS if way > LONG_EPISODE else 0):
        correction = visits(away, net_inflow(chain, counts)[~homes], 1e-15 * counts.max())
        counts[~homes] += correction
        if np.abs(correction).sum() < 1e-9 * counts.sum():
            break
    return _normalised(np.maximum(counts, 0.0), classes)


def homes_by(merit: Floats, classes: Integers) -> Flags:
    """In each class, one node of the greatest merit."""
    most = np.full(classes.max() + 1, -np.inf)
    np.maximum.at(most, classes, merit)
    leaders = np.flatnonzero(merit == most[classes])
    homes = np.zeros(len(classes), dtype=bool)
    homes[leaders[np.unique(classes[leaders], return_index=True)[1]]] = True
    return homes


def _longest_way(chain: Bellman, homes: Flags) -> float:
    away = within(chain, ~homes)
    with suppress(ConvergenceError):
        return float(totals(away, np.ones(away.n_states), 1e-3)[0].max(initial=0.0))
    return np.inf


def _eliminated(chain: Bellman, classes: Integers) -> Floats:
    """By the elimination of Grassmann, Taksar and Heyman, which is accurate however rare a move."""
    moves, pivots = chain.sparse.toarray(), np.empty(chain.n_states)
    for node in reversed(range(chain.n_states)):
        onward, entering = np.flatnonzero(moves[node, :node]), np.flatnonzero(moves[:node, node])
        pivots[node] = moves[node, onward].sum()
        chances = moves[node, onward] / pivots[node]
        moves[entering[:, None], onward] += np.outer(moves[entering, node], chances)
    if np.count_nonzero(pivots == 0) > classes.max() + 1:
        raise too_rare()
    # As logarithms, since the counts along a queue span more than float64's range.
    logs = np.zeros(chain.n_states)
    for node in np.flatnonzero(pivots).tolist():
        entering = np.flatnonzero(moves[:node, node])
        inflow = np.logaddexp.reduce(logs[entering] + np.log(moves[entering, node]))
        logs[node] = inflow - np.log(pivots[node])
    homes = homes_by(logs, classes)
    largest = np.bincount(classes[homes], logs[homes])
    return _normalised(np.exp(logs - largest[classes]), classes)


def _normalised(counts: Floats, classes: Integers) -> Floats:
    shares: Floats = counts / np.bincount(classes, counts)[classes]
    return shares
