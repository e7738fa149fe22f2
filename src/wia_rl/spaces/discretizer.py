"""Bins for continuous observations."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wia_rl import checks
from wia_rl.jit import Part

MAX_BINS = 10_000_000
# Some environments write the largest float32 where they mean no bound.
UNBOUNDED = 1e30


class Discretizer(Part):
    """Maps a vector of real numbers to the cell of a grid.

    A value on an edge belongs to the bin above it, and a value beyond the bounds to the outermost
    bin. Cells are numbered with the last dimension running fastest.

    Args:
        bins: The number of equal bins, for all dimensions or for each. One bin ignores a dimension.
        low: The lower bounds; by default those of the environment's `Box`.
        high: The upper bounds, likewise.
        edges: In place of those three: for each dimension, the rising points between its bins.
    """

    _may_miss = False

    def __init__(
        self,
        bins: int | Sequence[int] | None = None,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        *,
        edges: Sequence[ArrayLike] | None = None,
    ) -> None:
        if (bins is None) == (edges is None) or (bins is None and not (low is high is None)):
            raise ValueError("give a Discretizer either bins (with low and high) or edges")
        self._request = bins, low, high
        self._edges: tuple[NDArray[np.float64], ...] | None = None
        if edges is not None:
            self._set_edges(edges)
            return
        for count in np.ravel(np.asarray(bins)).tolist():
            checks.whole_number("bins", count, 1, MAX_BINS)
        if low is not None and high is not None:
            self._set_edges(_equal_edges(bins, low, high))

    def __repr__(self) -> str:
        return f"Discretizer(bins={self._request[0] if self._edges is None else self.bins})"

    @property
    def edges(self) -> tuple[NDArray[np.float64], ...]:
        """For each dimension, the points between its bins."""
        if self._edges is None:
            raise ValueError("this Discretizer has no bounds yet: give it low and high")
        return self._edges

    @property
    def bins(self) -> tuple[int, ...]:
        """The number of bins in each dimension."""
        return tuple(len(points) + 1 for points in self.edges)

    @property
    def n_states(self) -> int:
        """The number of cells."""
        return math.prod(self.bins)

    def fitted(self, low: NDArray[Any], high: NDArray[Any]) -> Discretizer:
        """This discretizer for a box, whose bounds stand in for any that were not given."""
        bins, own_low, own_high = self._request
        if bins is not None:
            sizes = {np.size(value) for value in self._request if value is not None} - {1}
        else:
            sizes = {len(self.edges)}
        if sizes - {len(low)}:
            raise ValueError(
                f"the Discretizer has {(sizes - {len(low)}).pop()} dimensions, "
                f"but the observations have {len(low)}"
            )
        if bins is None:
            return self
        low, high = (
            bound if own is None else np.broadcast_to(np.ravel(own), bound.shape)
            for own, bound in ((own_low, low), (own_high, high))
        )
        return Discretizer(bins, low, high)

    def __call__(self, observation: ArrayLike) -> int:
        """The cell of one observation."""
        values = np.asarray(observation, dtype=np.float64).ravel().tolist()
        if len(values) != len(self.edges) or any(map(math.isnan, values)):
            raise ValueError(f"expected {len(self.edges)} numbers and no NaN, got {observation!r}")
        return self.cell(values)

    def cell(self, values: Sequence[float]) -> int:
        """The cell of values that are known to be sound."""
        cell = 0
        for dimension in range(len(values)):
            first, last = int(self.bounds[dimension]), int(self.bounds[dimension + 1])
            position = bisect_right(self.points, values[dimension], first, last) - first
            cell = cell * (last - first + 1) + position
        return cell

    def cells(self, observations: NDArray[np.float64]) -> NDArray[np.intp]:
        """The cell of each row."""
        if np.isnan(observations).any():
            raise ValueError(f"observation {np.isnan(observations).any(axis=1).argmax()} has a NaN")
        cells = np.zeros(len(observations), dtype=np.intp)
        for points, values in zip(self.edges, observations.T, strict=True):
            cells = cells * (len(points) + 1) + np.searchsorted(points, values, side="right")
        return cells

    def _stated_bounds(self) -> NDArray[np.float64] | None:
        """Dimensions × 2: `low` and `high`, if it has both."""
        _, low, high = self._request
        if low is None or high is None:
            return None
        ends = [np.broadcast_to(np.ravel(bound), len(self.edges)) for bound in (low, high)]
        return np.column_stack(ends).astype(np.float64)

    def _set_edges(self, edges: Sequence[ArrayLike]) -> None:
        self._edges = tuple(np.array(points, dtype=np.float64) for points in edges)
        for dimension, points in enumerate(self._edges):
            if points.ndim != 1 or not np.isfinite(points).all() or (np.diff(points) <= 0).any():
                raise ValueError(
                    f"the edges of dimension {dimension} must be a list of rising, finite "
                    f"numbers, got {points.tolist()}"
                )
            points.flags.writeable = False
        self.points = np.concatenate(self._edges)
        self.bounds = np.cumsum([0, *map(len, self._edges)], dtype=np.uint32)


def _equal_edges(bins: Any, low: ArrayLike, high: ArrayLike) -> list[NDArray[np.float64]]:
    columns = [np.ravel(bins), *(np.ravel(bound).astype(np.float64) for bound in (low, high))]
    if len({len(column) for column in columns} - {1}) > 1:
        raise ValueError(f"bins, low and high differ in length: {[len(c) for c in columns]}")
    edges = []
    for dimension, (count, start, end) in enumerate(
        zip(*np.broadcast_arrays(*columns), strict=True)
    ):
        if count > 1 and not -UNBOUNDED < start < end < UNBOUNDED:
            raise ValueError(
                f"dimension {dimension} runs from {start:g} to {end:g}, which cannot be cut into "
                "equal bins. Give finite bounds: discretizer=Discretizer(bins, low, high)"
            )
        edges.append(np.linspace(start, end, count + 1)[1:-1] if count > 1 else np.empty(0))
    return edges
