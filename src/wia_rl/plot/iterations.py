"""How fast the planners close in on the solution."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from wia_rl.planning import Solution
from wia_rl.plot.heading import Heading
from wia_rl.plot.series import add_line, axes_for_lines, finish, outline_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wia_rl.plot.canvas import FigureAxes

_MOST_LINEAR_ITERATIONS = 100


def convergence(
    solutions: Solution | Mapping[str, Solution], *, ax: Axes | None = None
) -> FigureAxes:
    """Draw the largest distance of each iteration's values from the final ones.

    The distance is on a logarithmic scale that ends in 0. So are the iterations, if one method
    needs so many that another could not be seen.

    Args:
        solutions: A solution found with `record=True`, or a dict from names to such solutions.
        ax: Where to draw. By default a new figure.
    """
    named = solutions if isinstance(solutions, Mapping) else {"": solutions}
    for solution in named.values():
        if not isinstance(solution, Solution):
            raise TypeError(f"expected a solution or a dict of them, got {type(solution).__name__}")
    if not named:
        raise ValueError("there are no solutions to draw")
    distances = {name: solution.distances for name, solution in named.items()}
    ax = axes_for_lines(ax, named)
    for name, series in distances.items():
        count = f"{len(series):,} iteration{'s' * (len(series) != 1)}"
        kept = outline_points(series)
        add_line(ax, kept + 1, series[kept], f"{name} ({count})" if name != "" else count)

    drawn = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in ax.get_lines()])
    positive = drawn[np.isfinite(drawn) & (drawn > 0)]
    top, bottom = (positive.max(), positive.min()) if positive.size else (1.0, 1.0)
    # Anything further down is rounding.
    exponents = np.floor(np.log10(max(bottom, 1e-16 * top))), np.ceil(np.log10(top))
    step = max(np.ceil((exponents[1] - exponents[0]) / 6), 1)
    ticks = 10.0 ** np.arange(exponents[1], exponents[0] - step, -step)
    ax.set_yscale("symlog", linthresh=ticks[-1], linscale=0.7 * step)
    ax.set_yticks([0, *ticks[::-1]])
    ax.set_ylim(-0.3 * ticks[-1], ticks[0] * 2**step)
    counts = [len(series) for series in distances.values()]
    if max(counts) > max(_MOST_LINEAR_ITERATIONS, 10 * min(counts)):
        ax.set_xscale("log")
    elif ax.get_xscale() == "linear":
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    finish(ax, "Iteration", "Largest distance from the solution")
    return Heading(*named.values()).put_on(ax)
