"""Where in a simulator's states each cell of its observations lies."""

import math
from typing import Any, NamedTuple

import numpy as np

from wia_rl.dynamics import Dynamics
from wia_rl.dynamics.simulated import SimulatedTuples
from wia_rl.estimation.pilot import Floats, Pilot
from wia_rl.problem import Problem
from wia_rl.spaces import Discretizer, Indices, Spaces
from wia_rl.spaces.descriptions import continuous_boxes
from wia_rl.spaces.discretizer import UNBOUNDED

_DEFAULT_CELLS, _MOST_DEFAULT_BINS, _MOST_WHOLE_CELLS = 8_000, 64, 50_000
# Bins that are wider than an action's effect blur the actions into one another.
_FINER_IF_STEERED = 4
# The share of random play that bins cover, where a box has no bounds.
_COVERED = 0.95
_SLIVER = 1e-6


class Axis(NamedTuple):
    """The intervals of one variable. Each includes its low end only."""

    lows: Floats
    highs: Floats
    is_whole: bool


class Region:
    """The states in which play goes on, for dynamics whose observation shows the whole state."""

    def __init__(self, problem: Problem, dynamics: Dynamics) -> None:
        self._problem, self._dynamics = problem, dynamics
        self._lows, self._highs = np.array(dynamics.state_ranges(), float).T
        self._pilot = Pilot(problem, dynamics, len(self._lows))

    def fitted(self, discretizer: Discretizer | None) -> Discretizer | None:
        """With bounds from random play where the box has none; by default, bins for planning."""
        box, angles = self._problem.observation_space, self._dynamics.angles
        if not any(continuous_boxes(box)):
            return discretizer
        low, high = box.low.astype(float), box.high.astype(float)
        # Views of the components that are variables as they are.
        lows, highs = low[2 * angles :], high[2 * angles :]
        if discretizer is None:
            lows[:], highs[:] = self._lows[angles:], self._highs[angles:]
        if max(-lows.min(), highs.max()) >= UNBOUNDED:
            pilot = self._pilot
            ends = np.where(pilot.is_whole, pilot.span(), pilot.span(_COVERED))[:, angles:]
            lows[:] = np.where(lows > -UNBOUNDED, lows, ends[0])
            highs[:] = np.where(highs < UNBOUNDED, highs, ends[1])
        return (discretizer or Discretizer(self._default_bins(highs - lows))).fitted(low, high)

    def axes(self, spaces: Spaces, discretizer: Discretizer | None) -> list[Axis]:
        """Intervals such that any one of each variable makes a piece of a single cell."""
        bins = getattr(spaces.observations, "discretizer", None)
        if bins is None:
            values = (np.arange(*ends) for ends in zip(self._lows, self._highs + 1, strict=True))
            return [Axis(each, each + 1, is_whole=True) for each in values]
        angles = self._dynamics.angles
        stated = discretizer._stated_bounds() if discretizer else None
        turns = [_arcs(*bins.edges[2 * angle : 2 * angle + 2]) for angle in range(angles)]
        return turns + [
            self._axis(place - angles, edges, None if stated is None else stated[place])
            for place, edges in enumerate(bins.edges[2 * angles :], 2 * angles)
        ]

    def widened(self, example: Any) -> Any:
        """An example state, with a real number wherever play has shown one."""
        if not isinstance(self._dynamics, SimulatedTuples):
            return example
        kinds = zip(example, self._pilot.is_whole.tolist(), strict=True)
        return tuple(item if is_whole else float(item) for item, is_whole in kinds)

    def _default_bins(self, widths: Floats) -> list[int]:
        """One for each value of a whole number, and the rest of the cells shared out."""
        angles, pilot = self._dynamics.angles, self._pilot
        widths = np.append(np.ones(angles), widths)
        counts = np.where(pilot.is_whole | (widths == 0), np.floor(widths) + 1, 0)
        counts = counts if counts[counts > 0].prod() <= _MOST_WHOLE_CELLS else 0 * counts
        if (free := counts == 0).any():
            cells = _DEFAULT_CELLS / counts[~free].prod()
            for finer in (_FINER_IF_STEERED, 1):
                shares = np.where(pilot.is_steered[free], finer, 1.0)
                shares *= (cells / shares.prod()) ** (1 / len(shares))
                if shares.min() >= 2:
                    break
            counts[free] = np.clip(shares.round(), 2, _MOST_DEFAULT_BINS)
        # With n bins for its cosine and its sine, an angle has about 4 n arcs.
        sides = 2 * np.ceil(counts[:angles] / 8).repeat(2)
        return [int(count) for count in (*sides, *counts[angles:])]

    def _axis(self, variable: int, edges: Floats, stated: Floats | None) -> Axis:
        low, high = self._lows[variable], self._highs[variable]
        is_whole = bool(self._pilot.is_whole[variable])
        if stated is not None and np.ptp(stated) < UNBOUNDED:
            # Far beyond the bins' own bounds, a uniform point says little about play.
            reach = np.ptp(stated)
            low = low if low >= stated[0] - reach else stated[0]
            high = high if high <= stated[1] + reach else stated[1]
        elif max(-low, high) >= UNBOUNDED:
            lowest, highest = (each[variable] for each in self._pilot.span(_COVERED))
            if len(edges):
                widths = np.diff(edges) if len(edges) > 1 else [(highest - lowest) / 2]
                lowest, highest = edges[0] - widths[0], edges[-1] + widths[-1]
            low, high = low if low > -UNBOUNDED else lowest, high if high < UNBOUNDED else highest
        if is_whole:
            low, high, edges = np.ceil(low), np.floor(high) + 1, np.ceil(edges)
        if low == high:
            return Axis(np.array([low]), np.array([high]), is_whole)
        cuts = np.unique(np.clip([low, *edges, high], low, high))
        return Axis(cuts[:-1], cuts[1:], is_whole)


def _arcs(cosine_edges: Floats, sine_edges: Floats) -> Axis:
    """The circle, cut wherever the cosine or the sine crosses an edge."""
    across = np.arccos(cosine_edges[np.abs(cosine_edges) < 1])
    up = np.arcsin(sine_edges[np.abs(sine_edges) < 1])
    mirrored = np.copysign(math.pi, up) - up
    cuts = np.sort(np.concatenate([[-math.pi, math.pi], across, -across, up, mirrored]))
    is_wide = np.diff(cuts) > _SLIVER
    return Axis(cuts[:-1][is_wide], cuts[1:][is_wide], is_whole=False)


def count_pieces(axes: list[Axis]) -> int:
    """How many pieces they make."""
    return math.prod(len(axis.lows) for axis in axes)


def corners_of(axes: list[Axis], pieces: Indices) -> tuple[Floats, Floats]:
    """Pieces × variables: where each begins, and its widths."""
    digits = np.unravel_index(pieces, [len(axis.lows) for axis in axes])
    lows = np.column_stack([axis.lows[at] for axis, at in zip(axes, digits, strict=True)])
    highs = np.column_stack([axis.highs[at] for axis, at in zip(axes, digits, strict=True)])
    return lows, highs - lows
