"""How far an update moves a value toward its target."""

import copy
import math
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl import checks
from wia_rl.agents.schedules import Course, Schedule
from wia_rl.agents.stateful import Stateful


class EpisodeDecay(Stateful):
    """One step size for all pairs, which follows a schedule or is multiplied by `decay`."""

    counts_updates: ClassVar[bool] = False
    _saved: ClassVar = {
        "rate": "rate",
        "decay": "decay",
        "minimum": "minimum",
        "_course": "schedule",
    }

    def __init__(self, rate: float | Schedule, decay: float, minimum: float) -> None:
        self._course = Course(rate, "learning_rate", 1, above=True)
        rate = self._course.first(
            rate,
            learning_rate_decay=None if decay == 1 else decay,
            learning_rate_min=minimum or None,
        )
        self.rate = checks.number("learning_rate", rate, 0, 1, above=True)
        self.decay = checks.number("learning_rate_decay", decay, 0, 1, above=True)
        self.minimum = checks.number("learning_rate_min", minimum, 0, 1)

    def take(self, state: int, action: int) -> float:
        """The step size for one update of this pair."""
        return self.rate

    def take_many(self, pairs: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.float64]:
        """For distinct pairs updated `counts` times each, 1 − ∏(1 − αᵢ)."""
        # Summing α(1 − α)^i keeps a single update exact, and a tiny α from rounding to nothing.
        terms = np.full(counts.max(), 1 - self.rate)
        terms[0] = self.rate
        return np.minimum(terms.cumprod().cumsum(), 1.0)[counts - 1]  # type: ignore[no-any-return,unused-ignore]

    def end_episode(self) -> None:
        """Advance the schedule."""
        self.rate = self._course.following(self.rate, self.decay, self.minimum)


class VisitDecay(Stateful):
    """The step size 1 / n(s, a)^power for the n-th update of a pair.

    A power of 1 gives the incremental mean. Powers above 0.5 meet the Robbins-Monro conditions,
    under which Q-learning converges (Watkins and Dayan, 1992); with bootstrapped targets, about
    0.6 to 0.8 gets there far sooner than 1. `learning_rate_min` sets a floor.

    With an `offset` of N₀ it is (N₀ / (N₀ + N))^power after N updates, which falls more slowly. As
    `epsilon` it is the same, where N counts the visits to the state.
    """

    counts_updates: ClassVar[bool] = True
    _saved: ClassVar = {
        "power": "power",
        "offset": "offset",
        "minimum": "minimum",
        "counts": "counts",
    }
    _by_state: ClassVar = {"counts": 0}

    def __init__(self, power: float = 1.0, *, offset: float = 1.0) -> None:
        self.power = checks.number("power", power, 0, 1, above=True)
        self.offset = checks.number("offset", offset, 0, above=True)
        self.minimum = 0.0
        self.counts = np.zeros((0, 0), np.int64)

    def __repr__(self) -> str:
        offset = "" if self.offset == 1 else f", offset={self.offset:g}"
        return f"VisitDecay({self.power}{offset})"

    @property
    def rate(self) -> "VisitDecay":
        """There is no one number, so the rule stands for its rate."""
        return self

    def take(self, state: int, action: int) -> float:
        """The step size for one update of this pair."""
        count = int(self.counts[state, action])
        self.counts[state, action] = count + 1
        divisor = 1 + count / self.offset
        return max(
            1 / (divisor if self.power == 1 else math.pow(divisor, self.power)), self.minimum
        )

    def take_many(self, pairs: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.float64]:
        """For distinct pairs updated `counts` times each, 1 − ∏(1 − αᵢ)."""
        seen, ends = self.counts.ravel(), counts.cumsum()
        seen[pairs] += counts
        numbers = np.repeat(seen[pairs] - ends, counts) + np.arange(ends[-1])
        sizes = np.maximum(1 / (1 + numbers / self.offset) ** self.power, self.minimum)
        combined = 1 - np.multiply.reduceat(1 - sizes, ends - counts)
        return np.where(counts == 1, sizes[ends - 1], combined)

    def end_episode(self) -> None:
        """Nothing depends on episodes."""


Rate = float | Schedule | VisitDecay


def step_sizes_for(
    learning_rate: Rate, decay: float, minimum: float, shape: tuple[int, int]
) -> EpisodeDecay | VisitDecay:
    """An agent's own schedule, from its three settings."""
    if not isinstance(learning_rate, VisitDecay):
        return EpisodeDecay(learning_rate, decay, minimum)
    if decay != 1:
        raise ValueError(
            f"learning_rate_decay={decay} needs a number as learning_rate, not {learning_rate}"
        )
    schedule = copy.deepcopy(learning_rate)
    schedule.minimum = checks.number("learning_rate_min", minimum, 0, 1)
    schedule.counts = np.zeros(shape, np.int64)
    return schedule
