"""One agent's runs over many seeds, and their mean curve."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from wia_rl import checks
from wia_rl.agents import History
from wia_rl.experiments.binning import Floats, Marks, binned, even_marks, over_steps

STEP_BINS = 1000
CURVES = {
    "rewards": np.float64,
    "lengths": np.float64,
    **dict.fromkeys(("successes", "td_errors", "elapsed"), np.float32),
}
"""What is kept for each bin of a run."""

Kind = Literal[
    "rewards", "lengths", "successes", "td_errors", "elapsed", "total_reward", "gaps", "measures"
]


class Curve(NamedTuple):
    """The mean across seeds at each point, with Student's t interval for that mean.

    `low` and `high` are None with one seed, and NaN at a point where the mean is infinite.
    """

    episodes: NDArray[np.int64]
    mean: Floats
    low: Floats | None
    high: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """The finished runs of one agent at one point of the grid. Row k belongs to `seeds[k]`.

    Attributes:
        name: The agent's name.
        settings: This point of the grid; empty without a grid.
        seeds: The seed of each run.
        episodes: The episode at which each bin ends, counted from 1.
        rewards: Seeds × bins: the mean reward of an episode, while learning.
        lengths: Seeds × bins: the mean number of steps.
        scores: The mean undiscounted reward of each run's final greedy policy.
        success_rates: Of those policies; None if the environment does not define success.
        exact: Whether those two come from the model, and not from sampled episodes.
        paths: How each run was trained, as in `History.path`.
        gaps: Seeds × measurements of V* − V; no columns without `gap_every=`.
        gap_episodes: How many episodes had been run at each measurement.
        successes: Seeds × bins: the share of episodes that succeeded, if that is defined.
        td_errors: Seeds × bins: the mean of `History.td_errors`.
        elapsed: Seeds × bins: the seconds of training by the end of the bin.
        measures: Seeds × n: what `measure=` returned. The last column is for the final agent.
        measure_episodes: How many episodes had been run at each of those.
        unit: `"steps"` after `sweep(steps=)`, where `episodes`, `gap_episodes` and
            `measure_episodes` count steps.
        step_limit: As in `History`.
        irregularity: As in `History`.
    """

    name: str
    settings: dict[str, Any]
    seeds: tuple[int, ...]
    episodes: NDArray[np.int64]
    rewards: Floats
    lengths: Floats
    scores: Floats
    success_rates: Floats | None
    exact: bool
    paths: tuple[str, ...]
    gaps: Floats
    gap_episodes: NDArray[np.int64]
    successes: Floats | None = None
    td_errors: Floats | None = None
    elapsed: Floats | None = None
    measures: Floats | None = None
    measure_episodes: Marks = field(default_factory=lambda: np.empty(0, np.int64))
    unit: str = "episodes"
    step_limit: int | None = None
    irregularity: str | None = None

    @classmethod
    def _of(cls, history: History, unit: str) -> "Runs":
        """One run, with a point for each episode or for each thousandth of its steps."""
        marks = np.arange(1, len(history) + 1)
        if unit == "steps":
            marks = even_marks(int(history.lengths.sum()), STEP_BINS)
        curves: Any = {
            k: v if v is None else v[None] for k, v in binned(history, marks, unit).items()
        }
        return cls(
            name="",
            settings={},
            seeds=(0,),
            episodes=marks,
            scores=np.full(1, np.nan),
            success_rates=None,
            exact=False,
            paths=(),
            gaps=history.gaps[None],
            gap_episodes=history.gap_steps if unit == "steps" else history.gap_episodes,
            unit=unit,
            step_limit=history.step_limit,
            irregularity=history.irregularity,
            **curves,
        )

    @property
    def counts(self) -> Floats:
        """Seeds × bins: how many episodes each bin holds. By steps that is no whole number."""
        widths = np.broadcast_to(np.diff(self.episodes, prepend=0), self.lengths.shape)
        counts: Floats = widths / (self.lengths if self.unit == "steps" else 1)
        return counts

    @property
    def total_reward(self) -> Floats:
        """Seeds × bins: all that had been earned by the end of each."""
        return np.cumsum(self.rewards * self.counts, axis=1)

    def by_steps(self) -> "Runs":
        """The curves against steps, as far as all seeds got. Gaps and measures are left out."""
        if self.unit == "steps":
            return self
        counts = self.counts
        marks = even_marks(round((self.lengths * counts).sum(axis=1).min()), STEP_BINS)
        kept = {name: values for name in CURVES if (values := getattr(self, name)) is not None}
        elapsed = kept.pop("elapsed", [None] * len(counts))
        rows: Any = [
            over_steps(
                {k: v[row] * counts[row] for k, v in kept.items()}, counts[row], elapsed[row], marks
            )
            for row in range(len(counts))
        ]
        curves: Any = {k: np.array([r[k] for r in rows]) for k in rows[0] if rows[0][k] is not None}
        nothing = {"gaps": self.gaps[:, :0], "gap_episodes": marks[:0], "measures": None}
        return replace(self, episodes=marks, unit="steps", **(curves | nothing))

    @property
    def label(self) -> str:
        """The name, followed by the settings."""
        return label_of(self.name, self.settings)

    def __repr__(self) -> str:
        return (
            f"Runs({self.label!r}, {len(self.seeds):,} seeds, {self.episodes[-1]:,} {self.unit}, "
            f"median score {np.median(self.scores):.4g})"
        )

    def curve(self, kind: Kind = "rewards", confidence: float = 0.95, smooth: int = 1) -> Curve:
        """The mean across seeds, with an interval that holds for each point taken alone.

        Args:
            kind: The attribute to average.
            confidence: The chance that the interval covers the true mean.
            smooth: First replace each seed's points by the mean of the last this many. The
                first `smooth - 1` have fewer behind them; the plots leave them out.
        """
        if kind not in get_args(Kind):
            raise ValueError(f"kind must be one of {get_args(Kind)}, got {kind!r}")
        values = getattr(self, kind)
        if values is None or not values.size or (kind == "td_errors" and np.isnan(values).all()):
            why = _WHY_ABSENT.get(kind, "that needs what train or sweep returns")
            raise ValueError(f"no {kind} were recorded: {why}")
        own_marks = {"gaps": self.gap_episodes, "measures": self.measure_episodes}
        # By steps, a long episode fills more bins than a short one.
        weights = self.counts if self.unit == "steps" and kind in _MEANS else 1.0
        smoothed = _trailing_means(values, checks.whole_number("smooth", smooth, 1), weights)
        return mean_curve(own_marks.get(kind, self.episodes), smoothed, confidence)


_MEANS = "rewards", "lengths", "successes", "td_errors"
_WHY_ABSENT = {
    "gaps": "pass gap_every= to sweep",
    "measures": "pass measure= to sweep, and steps= to have them against steps",
    "successes": "the environment does not define success, or the file is from release 0.1.0",
    "td_errors": "the agent must update one transition at a time, through move_toward",
}


def mean_curve(marks: Any, values: Floats, confidence: float) -> Curve:
    """From seeds × points."""
    confidence, mean, count = checked_confidence(confidence), values.mean(axis=0), len(values)
    if count == 1:
        return Curve(marks, mean, None, None)
    from scipy.special import stdtrit

    with np.errstate(invalid="ignore"):
        error = values.std(axis=0, ddof=1) / np.sqrt(count)
    margin = stdtrit(count - 1, (1 + confidence) / 2) * error
    return Curve(marks, mean, mean - margin, mean + margin)


class Numbered(str):
    """The text of a grid's value that prints as another does, with a number to tell them apart."""

    value: Any


def label_of(name: str, settings: dict[str, Any]) -> str:
    """Such as "SARSA, epsilon=0.1"."""
    return ", ".join([name, *(f"{key}={text_of(value)}" for key, value in settings.items())])


def text_of(value: Any) -> str:
    """A setting as labels show it. Rounding lets 0.3 find the 0.1 + 0.2 of a computed grid."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def checked_confidence(confidence: float) -> float:
    """A float strictly between 0 and 1."""
    if not 0 < checks.number("confidence", confidence) < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, got {confidence}")
    return float(confidence)


def _trailing_means(values: Floats, window: int, weights: Any) -> Floats:
    if window == 1:
        return values
    ends = np.arange(1, values.shape[1] + 1)
    starts = np.maximum(ends - window, 0)

    def window_sums(terms: NDArray[Any]) -> Floats:
        totals: Floats = np.pad(terms.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
        return totals[:, ends] - totals[:, starts]

    # A policy that never ends has an infinite gap, which a running total would never forget.
    infinite, known = np.isposinf(values), np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means = window_sums(np.where(known, values * weights, 0.0))
        means /= window_sums(np.where(known, weights, 0.0))
    return np.where(window_sums(infinite) > 0, np.inf, means)
