"""From whatever a method reached to a proven solution, by policy iteration if need be."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Estimate
from wia_rl.planning.criteria import Criterion
from wia_rl.planning.errors import unfinished, unproven
from wia_rl.planning.improvement import improvements
from wia_rl.planning.iteration_log import Iteration, IterationLog
from wia_rl.planning.proof import Proof, Verdict
from wia_rl.planning.solution import Solution

# A method gives its values, or a policy from which policy iteration is to start.
Method = Callable[[Criterion, Proof, IterationLog], Estimate | Integers]


def conclude(method: Method, criterion: Criterion, proof: Proof, log: IterationLog) -> Solution:
    """Run the method and finish its work. Raises `ConvergenceError` if that falls short."""
    verdict, finished = _finish(method(criterion, proof, log), criterion, proof, log)
    solution = _solution(verdict, criterion, proof.error(verdict), log)
    if not finished:
        raise unfinished(solution, log.limit)
    if not proof.accepts(verdict):
        raise unproven(solution, proof.tolerance(verdict.estimate.values))
    return solution


def _finish(
    start: Estimate | Integers, criterion: Criterion, proof: Proof, log: IterationLog
) -> tuple[Verdict, bool]:
    """The last verdict, and whether it was reached within the limit on iterations."""
    if isinstance(start, Estimate):
        estimate, verdict = start, proof.assess(start)
        done = (start.settled or not proof.exact) and proof.accepts(verdict)
        if done or log.exhausted:
            return verdict, done
        start = verdict.policy
    for policy, improved in improvements(criterion.bellman, start):
        if log.exhausted:
            return proof.assess(estimate), False
        estimate = improved
        log.add(estimate.values, policy)
    verdict = proof.assess(estimate)
    return verdict if proof.accepts(verdict) else proof.sharpened(verdict), True


def _solution(verdict: Verdict, criterion: Criterion, error: float, log: IterationLog) -> Solution:
    estimate, tied, policy, bounds = verdict
    criterion.finish()
    equation, actions = criterion.equation, criterion.actions(policy)
    q, tied = criterion.tables(estimate, bounds.correction, tied)
    best_actions = equation.table(tied, False)
    best_actions[np.arange(len(actions)), actions] = True
    record = tuple(
        Iteration(criterion.by_state(values) + equation.base, criterion.actions(rows))
        for values, rows in log.entries
    )
    return Solution(
        model=equation.model,
        discount_factor=equation.discount,
        values=criterion.by_state(estimate.values + bounds.correction) + equation.base,
        q_values=equation.table(q, -np.inf),
        shifted_values=criterion.by_state(estimate.values),
        policy=actions,
        best_actions=best_actions,
        iterations=log.count,
        error_bound=error,
        policy_loss_bound=bounds.loss,
        record=record if log.recording else None,
    )
