"""Totals over the time that a chain spends in some of its nodes, before it leaves them."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import numpy as np

from wia_rl.planning.average.pockets import Pockets
from wia_rl.planning.average.process import chain_of, too_rare
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.errors import ConvergenceError
from wia_rl.planning.graphs import depth_if_solid, spreads_quickly
from wia_rl.planning.linear import ALWAYS_FACTORISED, chain_values, iterated_values

_LONG_ROW = 32
_QUICKLY_FACTORISED = 8_000
_LARGEST_TOTAL = 1e280


def within(chain: Bellman, nodes: Flags) -> Bellman:
    """The chain on these nodes alone, which ends when it leaves them."""
    if nodes.all():
        return chain
    rows = chain.sparse[nodes]
    return chain_of(rows[:, nodes], chain.rewards[nodes], chain.ending[nodes] + rows @ ~nodes)


def leaking(bellman: Bellman, chances: Floats) -> Bellman:
    """The equation in which each row also ends with its chance: a discount, row by row."""
    matrix = bellman.sparse.copy()
    matrix.data *= np.repeat(1 - chances, np.diff(matrix.indptr))
    return Bellman(matrix, bellman.rewards, chances, bellman.first, 1.0)


def totals(chain: Bellman, rewards: Floats, residual: float = 0.0) -> tuple[Floats, Floats]:
    """`chain_values` for these rewards. Raises `ConvergenceError` if float64 cannot tell them."""
    if has_wide_hub(chain):
        return _around_hub(chain, rewards, residual)
    if pockets := Pockets.of(chain):
        values = pockets.solve(rewards, partial(_roughly, pockets.merged), residual, backward=False)
        if values is not None:
            return values, np.abs(values) + np.abs(rewards)
    return _directly(chain, rewards, residual)


def visits(chain: Bellman, arrivals: Floats, residual: float = 0.0) -> Floats:
    """The expected visits to each node, by those who first arrive in these numbers.

    The chain must be one for which `totals` succeeds.
    """
    from scipy.sparse import identity
    from scipy.sparse.linalg import splu

    if pockets := Pockets.of(chain):
        solve_merged = partial(_roughly, _reversed(pockets.merged))
        counts = pockets.solve(arrivals, solve_merged, residual, backward=True)
        if counts is not None:
            return counts
    backward = _reversed(chain)
    with suppress(ConvergenceError):
        solve = _around_hub if has_wide_hub(backward) else _directly
        return solve(backward, arrivals, residual)[0]
    # The test for endless episodes is too strict for a transpose, where it sums over all starts.
    system = (identity(chain.n_states) - backward.sparse).tocsc()
    solved: Floats = splu(system, diag_pivot_thresh=0.0).solve(arrivals)
    return solved


def has_wide_hub(bellman: Bellman) -> bool:
    """Whether the last row is so long that it could fill a factorisation."""
    if bellman.n_states <= ALWAYS_FACTORISED:
        return False
    offsets = bellman.sparse.indptr
    return bool(offsets[-1] - offsets[-2] > _LONG_ROW + 4 * offsets[-1] / len(bellman.rewards))


def _directly(chain: Bellman, rewards: Floats, residual: float = 0.0) -> tuple[Floats, Floats]:
    if not rewards.any():
        return np.zeros(len(rewards)), np.zeros(len(rewards))
    with np.errstate(all="ignore"):
        chain, found = chain.paying(rewards), None
        if chain.n_states > _QUICKLY_FACTORISED and not spreads_quickly(chain):
            found = iterated_values(chain, residual) if depth_if_solid(chain) else None
        values, sizes = found or chain_values(chain, residual)
    if not (np.abs(values) < _LARGEST_TOTAL).all():
        raise too_rare()
    return values, sizes


def _roughly(chain: Bellman, rewards: Floats) -> Floats:
    return _directly(chain, rewards, 1e-9 * np.abs(rewards).max())[0]


def _reversed(chain: Bellman) -> Bellman:
    """The transposed equation. Its rows are no probabilities, but it is solved in the same way."""
    backward = chain.sparse.T.tocsr()
    return chain_of(backward, chain.rewards, 1 - backward @ np.ones(chain.n_states))


def _around_hub(chain: Bellman, rewards: Floats, residual: float) -> tuple[Floats, Floats]:
    """Solve up to the next visit to the last node, and then for that node alone."""
    rest = within(chain, np.arange(chain.n_states) < chain.n_states - 1)
    solve = _directly if has_wide_hub(rest) or chain.ending.min() < 0 else totals
    values, sizes = (np.append(part, 0.0) for part in solve(rest, rewards[:-1], residual))
    escapes = np.append(solve(rest, chain.ending[:-1])[0], 0.0)
    row, reward = chain.sparse[-1], rewards[-1]
    if not (escape := chain.ending[-1] + row @ escapes) > 1 / _LARGEST_TOTAL:
        raise too_rare()
    returns = (1 - escapes) / escape
    return values + returns * (reward + row @ values), sizes + returns * (abs(reward) + row @ sizes)
