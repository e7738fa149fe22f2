"""The accuracy that was asked for, and whether an estimate is proven to have it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from wia_rl.checks import number
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Estimate, Flags, Floats
from wia_rl.planning.bounds import Bounds, ResidualBounds
from wia_rl.planning.criteria import Criterion
from wia_rl.planning.refinement import Refinement
from wia_rl.planning.stages import Stages

_DEFAULT_ABSOLUTE, _DEFAULT_RELATIVE = 1e-6, 1e-8


def default_tolerance(largest: float) -> float:
    """The error allowed in figures of at most this magnitude, if the user names none."""
    return max(_DEFAULT_ABSOLUTE, _DEFAULT_RELATIVE * largest)


class Verdict(NamedTuple):
    """An estimate, the rows and the policy that it favours, and what is proven of them."""

    estimate: Estimate
    tied: Flags
    policy: Integers
    bounds: Bounds


class Proof:
    """`exact` means that no tolerance was given, so the policy must be one that cannot improve."""

    def __init__(self, criterion: Criterion, tolerance: float | None) -> None:
        self.exact = tolerance is None
        self._tolerance = 0.0 if self.exact else number("tolerance", tolerance, 0, above=True)
        self._criterion, self._base = criterion, criterion.equation.base
        self.residuals = ResidualBounds(criterion.equation, criterion.bellman)
        self.stages = Stages(self.residuals)

    def tolerance(self, values: Floats, correction: float | Floats = 0.0) -> float:
        """The error allowed in the least accurate of these shifted values."""
        if not self.exact:
            return self._tolerance
        return default_tolerance(float(np.abs(values + (correction + self._base)).max()))

    def sufficient_change(self, values: Floats, change: float) -> float:
        """A change in a sweep at which to stop: it proves the tolerance, or sweeps never will."""
        rounding = self.residuals.rounding(values)
        steps = self.residuals.horizon(values, change + rounding)
        if math.isinf(steps):
            return max(rounding, self.tolerance(values))
        return max(rounding / 4, 0.99 * self.tolerance(values) / steps - 2 * rounding)

    def each_is_steady(self, values: Floats, previous: Floats) -> bool:
        """Whether no state has moved by more than the default tolerance of its own value."""
        allowed = np.maximum(_DEFAULT_ABSOLUTE, _DEFAULT_RELATIVE * np.abs(values + self._base))
        return bool((np.abs(values - previous) <= allowed).all())

    def assess(self, estimate: Estimate) -> Verdict:
        best = self._criterion.bellman.best(estimate.q)
        tied = self._criterion.ties.best_rows(estimate, best)
        policy = self._criterion.choose(tied, best)
        bounds = self.residuals.bounds(estimate.values, best, estimate.q[policy])
        verdict = Verdict(estimate, tied, policy, bounds)
        if estimate.settled and not self.accepts(verdict):
            staged = self.stages.bounds(estimate, policy)
            if staged is not None and staged.error < bounds.error:
                return verdict._replace(bounds=staged)
        return verdict

    def sharpened(self, verdict: Verdict) -> Verdict:
        """With the costlier proof, for a policy that cannot improve, if that proves more."""
        criterion, values = self._criterion, verdict.estimate.values
        precision, sizes = criterion.equation.precision, criterion.reward_sizes()
        refinement = Refinement(criterion.bellman, values, precision, sizes)
        bounds = refinement.bounds(verdict.policy, self.tolerance(values))
        return verdict._replace(bounds=bounds) if bounds.error < verdict.bounds.error else verdict

    def error(self, verdict: Verdict) -> float:
        """The bound, with the rounding of adding the base and the correction."""
        terms = (verdict.estimate.values, verdict.bounds.correction, self._base)
        error = verdict.bounds.error + 2.0**-50 * sum(float(np.abs(term).max()) for term in terms)
        return math.inf if math.isnan(error) else error

    def accepts(self, verdict: Verdict) -> bool:
        tolerance = self.tolerance(verdict.estimate.values, verdict.bounds.correction)
        return self.error(verdict) <= tolerance
