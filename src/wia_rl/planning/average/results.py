"""What `solve_average` and `evaluate_average` return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Flags, Floats
from wia_rl.planning.by_label import action_in, choices_of, shared_number
from wia_rl.planning.result import Result
from wia_rl.planning.result_table import Columns, Rows
from wia_rl.policies import Choices


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Averages(Result):
    gain: Floats
    bias: Floats
    error_bound: float

    @property
    def start_gain(self) -> float:
        """The mean gain over the model's start distribution."""
        starts = np.flatnonzero(self.model.start)
        gains = self.gain[starts]
        return float(gains[0] + np.average(gains - gains[0], weights=self.model.start[starts]))

    def value(self, state: Any) -> float:
        """The gain from the state with this label, or number if the model has no labels."""
        return shared_number(self.model, self.gain, state, self.error_bound)

    def cost(self, state: Any) -> float:
        """The average cost of a step from this state, which is minus its gain."""
        return 0.0 - self.value(state)

    def table(self) -> Columns:
        """Columns for `pandas.DataFrame`: `state`, `action` or `stationary`, `gain`, `bias`.

        On a model in costs, `cost` and `relative_cost` are the negatives of those two.
        """
        rows = Rows(self.model, self.error_bound)
        gain, bias = ("cost", "relative_cost") if self.model.in_costs else ("gain", "bias")
        figures = {gain: rows.amounts(self.gain), bias: rows.amounts(self.bias)}
        if hasattr(self, "stationary"):
            figures["stationary"] = rows.totals(self.stationary)
        return rows.table(getattr(self, "policy", None), figures)

    def _summary(self) -> str:
        start = f"start gain {self.start_gain:.6g}"
        if self.model.in_costs:
            start = f"average cost {0.0 - self.start_gain:.6g}"
        return f"{start}, error <= {self.error_bound:.2g}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AverageValues(_Averages):
    """The long-run figures of a policy.

    Attributes:
        model: The problem.
        gain: From each state, the reward of a step in the long run.
        bias: From each state, the total by which the rewards exceed the gain.
        error_bound: No entry of `gain` is further than this from the policy's true gain.
        stationary: From the start, the long-run share of the steps that begin in each state.
    """

    stationary: Floats

    def _as_choices(self) -> Choices:
        raise TypeError("these are a policy's figures, not a policy; pass the policy itself")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AverageSolution(_Averages):
    """The best long-run average, a policy that earns it, and proofs of their quality.

    Attributes:
        model: The problem.
        gain: From each state, the most reward that a step can earn in the long run.
        bias: From each state, the total by which the rewards of `policy` exceed the gain.
        error_bound: No entry of `gain` is further than this from the optimal gain.
        policy: The number of a best action for each state.
        best_actions: States × actions: whether the action ties for best, in gain and then in bias.
        iterations: Rounds of sweeps, and policy evaluations.
        policy_loss_bound: From no state is the gain of `policy` more than this below the optimum.
    """

    policy: Integers
    best_actions: Flags
    iterations: int
    policy_loss_bound: float

    def get_policy(self) -> Integers:
        """A copy of `policy`, as agents give theirs."""
        return self.policy.copy()

    def action(self, state: Any) -> Any:
        """The label of the policy's action in the state with this label."""
        return action_in(self.model, self.policy, state)

    def _as_choices(self) -> Choices:
        return choices_of(self.model, self.policy)
