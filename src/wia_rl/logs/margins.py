"""The margins of a 95% interval, for a sum of independent errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_QUANTILE = 0.975
# The exact bound on a count of rare events lies about two events beyond the normal one.
_EVENTS_BEYOND = 2


class Errors(NamedTuple):
    """Numbers, or arrays with an item for each error. `skews` are third central moments."""

    variances: Any
    skews: Any = 0.0
    freedom: Any = math.inf


def margins(errors: Sequence[Errors]) -> tuple[float, float]:
    """Below and above: Student's, with Satterthwaite's freedom, and longer on the skewed side."""
    from scipy.special import stdtrit

    variance = float(sum(np.sum(each.variances) for each in errors))
    if variance == 0:
        return 0.0, 0.0
    inverse = sum(np.sum((each.variances / variance) ** 2 / each.freedom) for each in errors)
    margin = float(stdtrit(1 / max(inverse, 1e-6), _QUANTILE)) * math.sqrt(variance)
    # If rare events make the skew, this ratio is the size of one.
    tail = _EVENTS_BEYOND * float(sum(np.sum(each.skews) for each in errors)) / variance
    return margin + max(-tail, 0.0), margin + max(tail, 0.0)
