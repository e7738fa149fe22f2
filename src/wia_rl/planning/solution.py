"""What the planners return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from wia_rl.mdp.backups import TIE
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Flags, Floats
from wia_rl.planning.by_label import action_in, choices_of, shared_number
from wia_rl.planning.iteration_log import Iteration
from wia_rl.planning.result import Result
from wia_rl.planning.result_table import Columns, Rows
from wia_rl.policies import Choices


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Values(Result):
    """The values of a policy.

    Attributes:
        model: The problem.
        discount_factor: The discount under which the values hold.
        values: Each state's expected total reward; −inf where the loss is endless.
        q_values: States × actions: the same after a given first action; −inf where forbidden.
        shifted_values: `values` plus a constant, which keeps differences that `values` rounds away.
    """

    discount_factor: float
    values: Floats
    q_values: Floats
    shifted_values: Floats

    @property
    def cost_to_go(self) -> Floats:
        """Each state's expected total cost, which is minus its value."""
        return 0.0 - self.values

    @property
    def start_value(self) -> float:
        """The mean value over the model's start distribution."""
        starts = np.flatnonzero(self.model.start)
        return float(self.model.start[starts] @ self.values[starts])

    @property
    def ranks(self) -> Integers:
        """Each state's place among the distinct values, from 0 for the lowest."""
        levels, places = np.unique(self.shifted_values, return_inverse=True)
        distinct = np.diff(levels) > TIE * np.abs(levels[1:])
        ranks: Integers = np.append(0, np.cumsum(distinct))[places]
        return ranks

    def value(self, state: Any) -> float:
        """The value of the state with this label or observation, or else this number."""
        return self._shared(self.values, state)

    def cost(self, state: Any) -> float:
        """Minus its value."""
        return 0.0 - self.value(state)

    def q_value(self, state: Any, action: Any) -> float:
        """The value of an action in a state, both by label."""
        return self._shared(self.q_values[:, self.model.action_index(action)], state)

    def table(self, q_values: bool = False) -> Columns:
        """Columns for `pandas.DataFrame`: `state`, any `action`, `value` or `cost`, `terminal`.

        Args:
            q_values: Whether to add a column for each action, such as `value['left']`.
        """
        rows = Rows(self.model, getattr(self, "error_bound", 0.0))
        figures = self._figures(rows, "cost" if self.model.in_costs else "value", q_values)
        return rows.table(getattr(self, "policy", None), figures)

    def _figures(self, rows: Rows, name: str, q_values: bool) -> Columns:
        figures = {name: rows.amounts(self.values)}
        return figures | rows.by_action(name, self.q_values) if q_values else figures

    def _shared(self, numbers: Floats, state: Any) -> float:
        return shared_number(self.model, numbers, state, getattr(self, "error_bound", 0.0))

    def _as_choices(self) -> Choices:
        if not hasattr(self, "policy"):
            raise TypeError("these are a policy's values, not a policy; pass the policy itself")
        return choices_of(self.model, self.policy)

    def _summary(self) -> str:
        start = f"start value {self.start_value:.6g}"
        if self.model.in_costs:
            start = f"start cost {0.0 - self.start_value:.6g}"
        return f"discount {self.discount_factor}, {start}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Values):
    """Optimal values, a policy, and proofs of their quality.

    Attributes:
        policy: The number of a best action for each state.
        best_actions: States × actions: whether the action ties for best.
        iterations: Sweeps, policy evaluations or rounds, by the method.
        error_bound: No entry of `values` is further than this from the optimal value.
        policy_loss_bound: From no state does `policy` earn more than this below the optimum.
        record: Every iteration, if the solver was called with `record=True`.
    """

    policy: Integers
    best_actions: Flags
    iterations: int
    error_bound: float
    policy_loss_bound: float
    record: tuple[Iteration, ...] | None = None

    @property
    def distances(self) -> Floats:
        """The largest distance of each recorded iteration's values from the final ones."""
        if self.record is None:
            raise ValueError("this solution has no record; solve again with record=True")
        finite = np.isfinite(self.values)
        final = self.values[finite]
        return np.array(
            [np.abs(step.values[finite] - final).max(initial=0) for step in self.record]
        )

    def get_policy(self) -> Integers:
        """A copy of `policy`, as agents give theirs."""
        return self.policy.copy()

    def action(self, state: Any) -> Any:
        """The label of the policy's action in the state with this label."""
        return action_in(self.model, self.policy, state)

    def _summary(self) -> str:
        work = f"{self.iterations} iterations, error <= {self.error_bound:.2g}"
        return f"{super()._summary()}, {work}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FiniteHorizonSolution(Values):
    """The optimum over a fixed number of steps. `values` and `q_values` are for the first step.

    Attributes:
        policy: Horizon × states: `policy[t]` is best after t steps.
        values_by_step: (Horizon + 1) × states: the values after t steps.
        error_bound: The most that rounding can have changed any value.
    """

    policy: Integers
    values_by_step: Floats
    error_bound: float

    def action(self, state: Any, step: int = 0) -> Any:
        """The label of the best action in the state with this label, after `step` steps."""
        return action_in(self.model, self.policy[step], state)

    def _figures(self, rows: Rows, name: str, q_values: bool) -> Columns:
        if q_values:
            raise ValueError(
                "the table has every step, but action values are kept only for the first; "
                "read them from q_values or q_value(state, action)"
            )
        return {name: np.concatenate(list(map(rows.amounts, self.values_by_step[:-1])))}

    def _summary(self) -> str:
        return f"{super()._summary()}, horizon {len(self.policy)}"
