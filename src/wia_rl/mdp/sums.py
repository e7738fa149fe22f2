"""How far from 1 probabilities may sum, however a model is made."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.graph import Integers

LEFT_ALONE = 1e-9
# Single precision, which often arrives as float64 from a file or a list.
_TOLERANCE = 1e-5
# Beyond this, an outcome is more likely lost or repeated than rounded.
_MOST_ROUNDING = 0.05


def tolerance(normalize: bool) -> float:
    """The error of a sum that is scaled away."""
    return _MOST_ROUNDING if normalize else _TOLERANCE


def summing_to_one(
    probabilities: NDArray[np.float64],
    offsets: Integers,
    name: Callable[[int], str],
    normalize: bool = False,
) -> NDArray[np.float64]:
    """The same array if each list in it sums to 1, or a scaled copy if each nearly does.

    Args:
        offsets: Where each list begins, and the last one ends. Empty ones are passed over.
        name: What an error calls the list with this number.
        normalize: Whether to take probabilities that were rounded to a few decimals too.
    """
    lists = np.flatnonzero(np.diff(offsets))
    totals = np.add.reduceat(probabilities, offsets[lists])
    errors = np.abs(totals - 1)
    worst = int(errors.argmax())
    if errors[worst] <= LEFT_ALONE:
        return probabilities
    if errors[worst] < tolerance(normalize):
        scaled: NDArray[np.float64] = probabilities / totals.repeat(np.diff(offsets)[lists])
        return scaled
    advice = "; if they were rounded, pass normalize=True"
    if errors[worst] >= _MOST_ROUNDING:
        advice = (
            ". That is too far for rounding: look for an outcome that is lost, mislabelled or "
            "repeated, and divide counts or percentages by their total"
        )
    raise ValueError(
        f"the probabilities of {name(int(lists[worst]))} sum to {totals[worst]:.12g}, not 1{advice}"
    )
