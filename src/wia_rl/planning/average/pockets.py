"""Nearly decomposable chains: those with pockets, sets of nodes that only rare moves leave.

Each pocket stalls a Krylov method, and a factorisation fills up if the moves spread. But sweeps
settle the differences within pockets, and the chain with each pocket as one node settles those
between them (Koury, McAllister and Stewart, 1984).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wia_rl.mdp.backups import TIE
from wia_rl.planning.average.process import chain_of, drift, net_inflow, too_rare
from wia_rl.planning.bellman import Bellman, Floats
from wia_rl.planning.graphs import component_labels, spreads_quickly
from wia_rl.planning.linear import ALWAYS_FACTORISED

# A move is rare beside its row's likeliest, and leaving a pocket is rare, below this share.
_RARE = 1e-2
# Steps, beyond which no other method would do better.
_HOPELESS = 1e11
_CYCLES, _SWEEPS = 60, 60
# The share of a step that a sweep takes, so that a periodic pocket settles too.
_DAMPING = 0.9


@dataclass(frozen=True, eq=False)
class Pockets:
    """A chain that ends, and has several pockets.

    Attributes:
        merged: The chain in which each pocket is one node, seen only when it changes nodes.
        merging: Nodes × merged nodes: 1 where a node belongs.
        weighing: Merged nodes × nodes: the visits to each node before such a change.
    """

    chain: Bellman
    merged: Bellman
    merging: Any
    weighing: Any

    @classmethod
    def of(cls, chain: Bellman) -> Pockets | None:
        from scipy.sparse import csr_matrix, diags

        size, matrix = chain.n_states, chain.sparse
        if size <= ALWAYS_FACTORISED or matrix.data.min(initial=1.0) > _RARE:
            return None
        if not spreads_quickly(chain):
            return None
        rows, likeliest, common = chain.entry_rows(), chain.ending.copy(), matrix.copy()
        np.maximum.at(likeliest, rows, matrix.data)
        common.data[matrix.data <= _RARE * likeliest[rows]] = 0.0
        common.eliminate_zeros()
        labels = component_labels(chain_of(common, chain.rewards))
        inner = labels[rows] == labels[matrix.indices]
        leaving = chain.ending + np.bincount(rows, matrix.data * ~inner, size)
        pocket = np.bincount(labels, leaving) < _RARE * np.bincount(labels)
        if np.count_nonzero(pocket) < 2:
            return None

        inner &= pocket[labels[rows]]
        touring, crossing = matrix.copy(), matrix.copy()
        touring.data[~inner], crossing.data[inner] = 0.0, 0.0
        weights, backward = np.ones(size), touring.T
        for _ in range(2 * _SWEEPS):
            weights += _DAMPING * (backward @ weights - weights)
        weights = np.where(pocket[labels], weights, 1.0)
        names = np.where(pocket[labels], size + labels, np.arange(size))
        groups = np.unique(names, return_inverse=True)[1]
        merging = csr_matrix((np.ones(size), groups, np.arange(size + 1)))
        outflow = np.bincount(groups, weights * (chain.ending + crossing @ np.ones(size)))
        weighing = (merging.T @ diags(weights / outflow[groups])).tocsr()
        moves = weighing @ crossing @ merging
        moves.eliminate_zeros()
        merged = chain_of(moves, np.zeros(len(outflow)), weighing @ chain.ending)
        return cls(chain, merged, merging, weighing)

    def solve(
        self, right: Floats, solve_merged: Callable[[Floats], Floats], enough: float, backward: bool
    ) -> Floats | None:
        """x = right + P x, or if `backward` x = right + x P. None if the pockets mix slowly."""
        chain = self.chain
        matrix, down, up = chain.sparse, self.weighing, self.merging
        if backward:
            matrix, down, up = matrix.T, up.T, down.T

        def residual(found: Floats) -> Floats:
            change = net_inflow(chain, found) if backward else drift(chain, found)
            return right + change - chain.ending * found

        found, changes = np.zeros(len(right)), [np.inf] * 3
        for _ in range(_CYCLES):
            step = up @ solve_merged(down @ residual(found))
            errors = residual(found + step)
            for _ in range(_SWEEPS):
                step += _DAMPING * errors
                errors += _DAMPING * (matrix @ errors - errors)
            found += step
            change, largest = np.abs(step).max(), np.abs(found).max()
            stalled = not change < changes[-3] / 2
            if change <= max(enough, TIE * largest) or stalled:
                if change <= max(enough, 1e-9 * largest):
                    return found
                if largest > _HOPELESS * np.abs(right).max():
                    raise too_rare()
                break
            changes.append(change)
        return None
