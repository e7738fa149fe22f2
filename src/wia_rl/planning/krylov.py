"""BiCGSTAB (van der Vorst, 1992).

scipy's needs twice the memory, and hands whole vectors to BLAS, whose threads make it over ten
times slower when the cores are busy.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from wia_rl.planning.bellman import Floats

# OpenBLAS keeps an inner product of up to 10,000 items in one thread.
_PIECE = 8192


def norm(vector: Floats) -> float:
    """The Euclidean length."""
    return math.sqrt(_dot(vector, vector))


def bicgstab(
    apply: Callable[[Floats, Floats], Floats], right: Floats, steps: int, enough: float
) -> tuple[Floats, int]:
    """The solution so far and the number of products, once the residual's `norm` is `enough`.

    `apply(vector, out)` is the matrix. It also stops after these steps, or if it breaks down.
    """
    solved, left, direction = np.zeros_like(right), right.copy(), right.copy()
    along, across = np.empty_like(right), np.empty_like(right)
    overlap, products = _dot(right, right), 0
    while products < 2 * steps and norm(left) > enough:
        if not (length := _ratio(overlap, _dot(right, apply(direction, along)))):
            break
        solved += np.multiply(direction, length, out=across)
        left -= np.multiply(along, length, out=across)
        products += 1
        if not norm(left) > enough:
            break
        if not (damping := _ratio(_dot(left, apply(left, across)), _dot(across, across))):
            break
        solved += damping * left
        left -= np.multiply(across, damping, out=across)
        products += 1
        previous, overlap = overlap, _dot(right, left)
        direction -= np.multiply(along, damping, out=along)
        direction *= overlap / previous * length / damping
        direction += left
    return solved, products


def _dot(first: Floats, second: Floats) -> float:
    whole = len(first) // _PIECE * _PIECE
    pieces = first[:whole].reshape(-1, 1, _PIECE) @ second[:whole].reshape(-1, _PIECE, 1)
    return float(pieces.sum() + first[whole:] @ second[whole:])


def _ratio(top: float, bottom: float) -> float:
    """0 where there is none."""
    return top / bottom if bottom and math.isfinite(top / bottom) else 0.0
