"""Grading a learner against the optimum while it trains."""

import weakref
from dataclasses import replace
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.agents import History
from wia_rl.mdp import MDP
from wia_rl.planning import (
    ConvergenceError,
    evaluate_average,
    evaluate_policy,
    solve,
    solve_average,
)
from wia_rl.training.session import Session

# The runs of a sweep share one solution.
_optima: weakref.WeakKeyDictionary[MDP, dict[float | None, float]] = weakref.WeakKeyDictionary()


class GapRecorder:
    """V* − V of the greedy policy, over the starts, at the agent's discount and with no limit.

    For an agent that maximises the average reward, it is the same for the gain.
    """

    def __init__(self, session: Session, period: int) -> None:
        self.period = checks.whole_number("gap_every", period, 1)
        if not hasattr(session.agent, "discount_factor"):
            raise TypeError("gap_every needs an agent with a discount_factor attribute")
        if session.options:
            raise ValueError(
                "gap_every measures from the usual starts, so it takes no reset_options"
            )
        self._session, self._agent = session, session.agent
        self._gaps: list[float] = []
        self._marks: list[tuple[int, int]] = []
        self._optimum()

    def measure(self) -> None:
        """Record the present gap."""
        problem: Any = self._session.problem
        agent, discount = self._agent, self._discount
        try:
            if discount is None:
                achieved = evaluate_average(problem, agent).start_gain
            else:
                achieved = evaluate_policy(problem, agent, discount).start_value
        except ConvergenceError:
            # At γ = 1 a poor policy can wander for longer than float64 resolves. Training goes on.
            achieved = np.nan
        self._gaps.append(0.0 if achieved >= self._optimum() else self._optimum() - achieved)
        self._marks.append((self._session.episodes, self._session.steps))

    def added_to(self, history: History) -> History:
        """The history with the gaps so far."""
        episodes, steps = np.array(self._marks, dtype=np.int64).reshape(-1, 2).T
        return replace(history, gaps=np.array(self._gaps), gap_episodes=episodes, gap_steps=steps)

    @property
    def _discount(self) -> float | None:
        return None if hasattr(self._agent, "_maximises_average") else self._agent.discount_factor

    def _optimum(self) -> float:
        model, discount = self._session.problem.models.exact("gap_every"), self._discount
        known = _optima.setdefault(model, {})
        if discount not in known:
            known[discount] = (
                solve_average(model).start_gain
                if discount is None
                else solve(model, discount).start_value
            )
        return known[discount]
