"""Exact policy evaluation: solving (I − γP) v = r."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from wia_rl.mdp.backups import TIE, TINY
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Floats
from wia_rl.planning.errors import ConvergenceError
from wia_rl.planning.graphs import can_reach, component_labels, spreads_quickly
from wia_rl.planning.krylov import bicgstab, norm

ALWAYS_FACTORISED = 500
_ALWAYS_DENSE = 100
LARGEST_ELIMINATION = 4_000
# A factorisation loses about as many digits as the expected length of an episode has.
LONG_EPISODE = 1e7
_HOPELESS_EPISODE = 1e12
_SLOW_RESTARTS = 5
_DOUBLINGS = 60
# Below this many states, a search for a better order takes longer than it saves.
_WORTH_ORDERING = 2_000
_BLOCK_FILL, _HUB = 30, 50


def chain_values(chain: Bellman, residual: float = 0.0) -> tuple[Floats, Floats]:
    """The values of an equation with one row a state, and their sizes for `Bellman.tied`.

    Without discounting, every state must be able to reach an ending. With discounting, a `residual`
    allows quicker methods, after which the equation holds only about that closely.
    """
    single = chain.matrix.size <= chain.n_states and np.diff(chain.sparse.indptr).max() <= 1
    easy = single or chain.n_states <= ALWAYS_FACTORISED
    if not easy and spreads_quickly(chain):
        # A Krylov method needs a step for each layer of a problem that never comes back.
        layered = not residual and chain.sparse is chain.matrix and _stage_order(chain) is not None
        found = None if layered else iterated_values(chain, residual)
        if found is not None:
            return found
    right = np.column_stack([chain.rewards, np.abs(chain.rewards), np.ones(chain.n_states)])
    solved = _doubled(chain, right) if single else _factorised(chain, right)
    steps = solved[:, 2]
    longest = steps.max() if steps.min() > 0.5 else np.inf
    if longest > LONG_EPISODE and chain.n_states <= LARGEST_ELIMINATION:
        solved = _eliminated(chain, right)
    elif longest > _HOPELESS_EPISODE:
        raise ConvergenceError(
            f"a policy's episodes last over {_HOPELESS_EPISODE:g} steps on average, too long to "
            "evaluate in float64; use a smaller discount_factor"
        )
    return solved[:, 0].copy(), solved[:, 1].copy()


def _doubled(chain: Bellman, right: Floats) -> Floats:
    """For rows with one move at most: sum each state's path, twice as much of it each time."""
    matrix, totals = chain.sparse, right.T.copy()
    moving = np.diff(matrix.indptr) > 0
    targets, weights = np.arange(chain.n_states), np.zeros(chain.n_states)
    targets[moving], weights[moving] = matrix.indices, chain.discount * matrix.data
    for _ in range(_DOUBLINGS):
        if not weights.any():
            break
        totals += weights * totals.take(targets, axis=1)
        weights *= weights.take(targets)
        targets = targets.take(targets)
    return totals.T


def _factorised(chain: Bellman, right: Floats, renumber: bool = True) -> Floats:
    """By LU with pivots on the diagonal, which keeps even tiny values accurate to many digits."""
    n_states, matrix = chain.n_states, chain.matrix
    if n_states <= _ALWAYS_DENSE or matrix.size > n_states * n_states / 5:
        solved, in_order = _dense(chain, right), True
    else:
        reach = matrix.indices - chain.entry_rows()
        ahead, behind = int(reach.max(initial=0)), -int(reach.min(initial=0))
        row_length = len(reach) / n_states
        # A well-filled band is already in a good order, and searching would cost more than the LU.
        in_order = ahead * behind <= 8 * row_length**2
        if renumber and not in_order and (order := _band_order(chain)) is not None:
            moves, amounts = matrix[order][:, order], (chain.rewards[order], chain.ending[order])
            band = Bellman(moves, *amounts, chain.first, chain.discount)
            solved = np.empty_like(right)
            solved[order] = _factorised(band, right[order], renumber=False)
            return solved
        if not in_order or 2 * ahead + behind >= 12 * row_length:
            return _sparse(chain, right, in_order)
        solved = _banded(chain, right, max(ahead, 1), max(behind, 1))
    # LAPACK gets the transpose, which is dominant by columns. But without a discount rounding can
    # still make it swap rows, and so mix a large value into states that never reach it.
    if chain.discount > 1 - 1e-9:
        with np.errstate(invalid="ignore", over="ignore"):
            residuals = np.abs(chain.backup(solved[:, 0]) - solved[:, 0])
        if not (residuals <= TIE / 10 * solved[:, 1] + TINY).all():
            return _sparse(chain, right, in_order)
    return solved


def _dense(chain: Bellman, right: Floats) -> Floats:
    from scipy.linalg import lapack

    factors, pivots, _ = lapack.dgetrf((np.eye(chain.n_states) - _discounted_dense(chain)).T)
    solved: Floats = lapack.dgetrs(factors, pivots, right, trans=1)[0]
    return solved


def _sparse(chain: Bellman, right: Floats, in_order: bool) -> Floats:
    from scipy import sparse
    from scipy.sparse.linalg import splu

    system = sparse.identity(chain.n_states, format="csr") - chain.discount * chain.sparse
    order: Integers | slice = slice(None)
    ordering = "NATURAL" if in_order else "COLAMD"
    if not in_order and chain.n_states > _WORTH_ORDERING:
        if (stages := _stage_order(chain)) is not None:
            system, order, ordering = system[stages][:, stages], stages, "NATURAL"
        elif _is_mesh(system):
            ordering = "MMD_AT_PLUS_A"
    mesh, solved = ordering == "MMD_AT_PLUS_A", np.full_like(right, np.nan)
    width, options = 4 if mesh else 1, {"SymmetricMode": mesh}
    with suppress(RuntimeError):  # Singular to float64.
        factors = splu(system.tocsc(), ordering, 0.0, width, width, options)
        solved[order] = factors.solve(right[order])
    return solved


def _band_order(chain: Bellman) -> Integers | None:
    """An order in which all moves are short, as there is for a ring or a shuffled queue."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    matrix, longest = chain.matrix, int(np.diff(chain.matrix.indptr).max())
    if chain.n_states <= _WORTH_ORDERING or np.bincount(matrix.indices).max() > _HUB:
        return None
    order: Integers = reverse_cuthill_mckee(matrix)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    reach = np.abs(places[matrix.indices] - places[chain.entry_rows()]).max()
    return order if reach <= 2 * longest else None


def _stage_order(chain: Bellman) -> Integers | None:
    """An order in which only small blocks keep the equation from being triangular, if any."""
    labels = component_labels(chain)
    sizes = np.bincount(labels)
    if sizes.max() > ALWAYS_FACTORISED or sizes @ sizes > _BLOCK_FILL * chain.n_states:
        return None
    # scipy numbers components as it completes them, but does not promise to.
    if (labels[chain.sparse.indices] > labels[chain.entry_rows()]).any():
        return None
    return np.argsort(labels, kind="stable")


def _is_mesh(system: Any) -> bool:
    """Whether most moves can be undone and no state is a hub, which suits a symmetric ordering."""
    degree = max(np.diff(system.indptr).max(), np.bincount(system.indices).max())
    if degree > _HUB:
        return False
    diagonal = system.shape[0]
    return bool(system.multiply(system.T).nnz - diagonal > (system.nnz - diagonal) / 2)


def _banded(chain: Bellman, right: Floats, ahead: int, behind: int) -> Floats:
    """For moves of at most so many states ahead and behind, as in a queue."""
    from scipy.linalg import lapack

    height, diagonal = 2 * ahead + behind + 1, ahead + behind
    cells = chain.entry_rows().astype(np.intp) * (height - 1) + diagonal + chain.matrix.indices
    band = np.bincount(cells, chain.matrix.data, chain.n_states * height).reshape(-1, height).T
    transpose = -chain.discount * band
    transpose[diagonal] += 1
    solved: Floats
    if ahead == behind == 1:
        factors = lapack.dgttrf(transpose[3, :-1], transpose[2], transpose[1, 1:])[:-1]
        solved = lapack.dgttrs(*factors, right, trans="T")[0]
    else:
        factors, pivots, _ = lapack.dgbtrf(transpose, ahead, behind, overwrite_ab=True)
        solved = lapack.dgbtrs(factors, ahead, behind, right, pivots, trans=1)[0]
    return solved


def _eliminated(chain: Bellman, right: Floats) -> Floats:
    """By the elimination of Grassmann, Taksar and Heyman, whose pivots need no subtraction."""
    moves, leak, solved = _discounted_dense(chain), chain.leak, right.copy()
    pivots = np.empty(chain.n_states)
    for state in reversed(range(chain.n_states)):
        onward = np.flatnonzero(moves[state, :state])
        pivots[state] = leak[state] + moves[state, onward].sum()
        entering = np.flatnonzero(moves[:state, state])
        shares = moves[entering, state] / pivots[state]
        moves[entering[:, None], onward] += np.outer(shares, moves[state, onward])
        leak[entering] += shares * leak[state]
        solved[entering] += np.outer(shares, solved[state])
    for state in range(chain.n_states):
        solved[state] = (solved[state] + moves[state, :state] @ solved[:state]) / pivots[state]
    return solved


def iterated_values(chain: Bellman, enough: float) -> tuple[Floats, Floats] | None:
    """By BiCGSTAB, until each residual is `enough` or its own state's rounding; None on a stall.

    A run leaves errors everywhere, in proportion to the largest residual. So each restart is on
    what is left without the rounding of large values, and works down to the smallest ones.
    """

    def apply(values: Floats, out: Floats | None = None) -> Floats:
        fall: Floats = np.multiply(chain.matrix @ values, -chain.discount, out=out)
        fall += values
        return fall

    values, residual, sizes = np.zeros(chain.n_states), chain.rewards.copy(), np.abs(chain.rewards)
    # From a guess of zero, the method breaks down when few states have a reward.
    guess = 1e-3 * np.cos(np.arange(chain.n_states))
    final = np.diff(chain.sparse.indptr) == 0 if chain.can_end else slice(0)
    size, slow, zeros_known = np.inf, 0, False
    while slow <= _SLOW_RESTARTS:
        errors = np.abs(residual)
        accurate = errors <= np.maximum(max(enough, TINY), TIE / 10 * sizes)
        previous, size = size, errors.max(where=~accurate, initial=0.0)
        residual[errors > size] = 0.0
        if size == 0:
            return values, sizes
        slow += not size < 1e-4 * previous
        if size <= TIE * sizes.max() and not zeros_known:
            # Values that are exactly 0 would only be reached by way of every smaller scale.
            idle, zeros_known = ~can_reach(chain, chain.rewards != 0), True
            values[idle] = guess[idle] = 0.0
        else:
            residual /= size
            target = max(1e-8, enough / size / 10) * norm(residual)
            values += size * (guess + bicgstab(apply, residual - apply(guess), 300, target)[0])
        values[final] = chain.rewards[final]
        residual = chain.rewards - apply(values)
        sizes = np.abs(chain.rewards) + chain.discount * (chain.matrix @ np.abs(values))
    return None


def _discounted_dense(chain: Bellman) -> Floats:
    matrix = chain.matrix
    dense: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return chain.discount * dense
