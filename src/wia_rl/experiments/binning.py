"""Means of a run's episodes between marks, which count either episodes or steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents import History

Floats = NDArray[np.float64]
Marks = NDArray[np.int64]


def even_marks(total: int, count: int) -> Marks:
    """Where each of that many bins ends."""
    count = min(count, total)
    numbers = np.arange(1, count + 1, dtype=np.int64)
    width, spare = divmod(total, count)
    return numbers * width + numbers * spare // count


def binned(history: History, marks: Marks, unit: str) -> dict[str, Floats | None]:
    """The curves of `Runs`, for one run."""
    columns = {
        "rewards": history.rewards,
        "lengths": history.lengths,
        "successes": history.successes,
        "td_errors": history.td_errors,
    }
    elapsed = history.elapsed
    if unit == "episodes":
        starts, widths = np.append(0, marks[:-1]), np.diff(marks, prepend=0)
        means = {
            name: None if values is None else np.add.reduceat(values, starts, dtype=float) / widths
            for name, values in columns.items()
        }
        return means | {"elapsed": None if elapsed is None else elapsed[marks - 1]}
    shares = np.ones(len(history))
    if history.ends_early and len(history) > 1:
        # As a whole episode, it would pull the end of the curve down.
        shares[-1] = min(history.lengths[-1] / history.lengths[-2], 1)
    totals = columns | {"td_errors": history.td_errors * shares}
    return over_steps(totals, shares, elapsed, marks)


def over_steps(
    totals: dict[str, Any], episodes: Floats, elapsed: Floats | None, marks: Marks
) -> dict[str, Floats | None]:
    """Each episode counts in the bins that it spans, by the share of its steps that they hold.

    Args:
        totals: Sums over each of some stretches, among them `"lengths"`.
        episodes: How many each stretch holds.
    """
    steps = np.append(0, np.cumsum(totals["lengths"]))

    def sums(values: Any) -> Floats:
        running: Floats = np.interp(np.append(0, marks), steps, np.append(0, np.cumsum(values)))
        return np.diff(running)

    with np.errstate(invalid="ignore"):
        counts = sums(episodes)
        means = {
            k: None if values is None else sums(values) / counts for k, values in totals.items()
        }
    # A vector environment's unfinished episodes are not filed, so the last mean stands for them.
    if 0 < (filled := np.count_nonzero(counts)) < len(marks):
        for values in means.values():
            if values is not None:
                values[filled:] = values[filled - 1]
    times = None if elapsed is None else np.interp(marks, steps, np.append(0, elapsed))
    return means | {"elapsed": times}
