"""Expectations over outcome lists."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.graph import Integers

_BLOCK = 1 << 15


def row_means(
    offsets: Integers,
    probabilities: NDArray[np.float64],
    amounts: Callable[[slice], NDArray[np.float64]],
) -> NDArray[np.float64]:
    """Σ probability · amount for each row, none of which may be empty.

    `amounts` is asked for one block of outcomes at a time, so temporaries stay in the cache.
    """
    means = np.empty(len(offsets) - 1)
    longest = int(np.diff(offsets).max())
    uniform = offsets[-1] == longest * len(means)
    step = max(1, _BLOCK * len(means) // int(offsets[-1]))
    for row in range(0, len(means), step):
        bounds = offsets[row : row + step + 1]
        block = slice(bounds[0], bounds[-1])
        if uniform:
            factors = probabilities[block].reshape(-1, longest), amounts(block).reshape(-1, longest)
            means[row : row + step] = np.einsum("ij,ij->i", *factors)
        else:
            products = probabilities[block] * amounts(block)
            means[row : row + step] = np.add.reduceat(products, bounds[:-1] - bounds[0])
    return means
