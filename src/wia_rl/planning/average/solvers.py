"""Solving for the best long-run average, and evaluating a policy by it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from wia_rl.checks import number
from wia_rl.mdp import MDP
from wia_rl.mdp.graph import Integers
from wia_rl.planning.average.chains import Chain, Figures
from wia_rl.planning.average.process import Process
from wia_rl.planning.average.proof import ceiling
from wia_rl.planning.average.relative import Answer, negligible, relative_sweeps
from wia_rl.planning.average.results import AverageSolution, AverageValues
from wia_rl.planning.average.search import LEAST_LEAK, SLIGHT_LEAK, Search, best_rows
from wia_rl.planning.bellman import Floats
from wia_rl.planning.equation import Equation
from wia_rl.planning.errors import ConvergenceError, unfinished, unproven
from wia_rl.planning.graphs import can_reach
from wia_rl.planning.hidden import agreed_policy
from wia_rl.planning.improvement import toward_goal
from wia_rl.planning.iteration_log import IterationLog
from wia_rl.planning.proof import default_tolerance
from wia_rl.policies import PolicyLike, read_policy
from wia_rl.problem import EnvLike, model_of, subject_of

MAX_ITERATIONS = 100_000
# With more states, the last ties would cost more factorisations than all the rest.
_SOLVED_EXACTLY = 4_000


def solve_average(
    problem: MDP | EnvLike, *, tolerance: float | None = None, max_iterations: int = MAX_ITERATIONS
) -> AverageSolution:
    """The policy that earns the most reward a step in the long run, from every state.

    An ending leads to a new start, which takes no time. The model may be periodic, and its best
    gain may differ from state to state. (Puterman, 1994, chapters 8 and 9.)

    Args:
        problem: An `MDP`, or an environment that has one. A time limit is not part of it.
        tolerance: The largest `error_bound` to accept; work may stop as soon as it is proven.
            By default 1e-6 or 1e-8 of the largest gain, whichever is more, and work goes further.
        max_iterations: The most iterations to spend.

    Raises:
        ConvergenceError: If the tolerance cannot be proven. It carries the partial result.
    """
    tolerance, log = _checked(tolerance), IterationLog(max_iterations, False)
    model = _restarting(model_of(problem))
    equation = Equation(model, 1.0)
    answer = relative_sweeps(model, tolerance, log)
    if not isinstance(answer, Answer):
        answer = _by_policy_iteration(equation, answer, tolerance, log)
    solution = _solution(equation, answer, log)
    _require_proof(solution, tolerance, log)
    return _for_observer(solution, tolerance) if model.hides_state else solution


def evaluate_average(
    problem: MDP | EnvLike, policy: PolicyLike, *, tolerance: float | None = None
) -> AverageValues:
    """A policy's reward a step in the long run, its bias, and where it spends its time.

    If the policy moves between some states too rarely for float64, as once in 1e100 steps, `bias`
    and `stationary` are NaN where they depend on that.

    Args:
        problem: As for `solve_average`.
        policy: In any form that `evaluate` takes. It may lack states that play never reaches,
            and a figure that depends on one of those is NaN.
        tolerance: The largest `error_bound` to accept. The default is that of `solve_average`.

    Raises:
        ConvergenceError: If the tolerance cannot be proven. It carries the partial result.
    """
    tolerance, log = _checked(tolerance), IterationLog(MAX_ITERATIONS, False)
    model, subject = subject_of(problem, policy)
    choices, undecided = read_policy(policy, subject).completed(model)
    model = _restarting(model)
    table, equation = choices.timeless(), Equation(model, 1.0)
    process = Process.of(equation)
    if table.ndim == 1:
        process = process.following(process.with_hub(equation.rows(table)))
    else:
        process = process.mixing(table.ravel()[equation.pairs])
    chain, rows, states = Chain(process), process.bellman.first[:-1], slice(model.n_states)
    shares, measured = np.full(model.n_states, np.nan), False
    with suppress(ConvergenceError):
        figures, measured = chain.figures(), True
        shares = chain.shares_from(model.start)
    if not measured:
        figures = Search(process, log, 0.0).discounted(rows, LEAST_LEAK)[1]
    margin = _allowed(tolerance, figures.gains) / 2
    high, _, figures = ceiling(process, rows, figures, margin, log)
    low = _floor(process, figures, margin)
    gain, error = _between(figures.gains[states], low[states], high[states])
    bias = figures.bias[states] if measured else np.full(model.n_states, np.nan)
    if undecided is not None:
        unknown = can_reach(process.bellman, np.pad(undecided, (0, int(process.has_hub))))
        gain[unknown[states]] = bias[unknown[states]] = np.nan
    values = AverageValues(model=model, gain=gain, bias=bias, error_bound=error, stationary=shares)
    _require_proof(values, tolerance, log)
    return values


def _restarting(model: MDP) -> MDP:
    """Where an explored model holds the time limit, what follows that is no step."""
    ends = model.observed is not None and model.terminal[model.next_states] & ~model.terminated
    return replace(model, terminated=model.terminated | ends) if np.any(ends) else model


def _by_policy_iteration(
    equation: Equation, policy: Integers | None, tolerance: float | None, log: IterationLog
) -> Answer:
    process, states = Process.of(equation), slice(equation.model.n_states)
    if policy is None:
        policy = toward_goal(replace(equation.bellman, discount=1 - SLIGHT_LEAK))
    enough = negligible(equation.bellman.rewards[policy]) if len(policy) > _SOLVED_EXACTLY else 0.0
    search = Search(process, log, (tolerance or enough) / 4)
    policy, figures = search.best(process.with_hub(policy))
    margin = _allowed(tolerance, figures.gains) / 2
    found = policy
    high, policy, figures = ceiling(process, found, figures, margin, log)
    chain = process.following(policy)
    if not np.array_equal(policy, found):
        with suppress(ConvergenceError):
            figures = Chain(chain).figures()
    low = _floor(chain, figures, margin)
    tied = best_rows(process, figures)
    tied[policy] = True
    gains, bias = figures.gains[states], figures.bias[states]
    return Answer(gains, bias, policy[states], tied[process.timed], low[states], high[states])


def _solution(equation: Equation, answer: Answer, log: IterationLog) -> AverageSolution:
    """Every method's answer becomes the model's actions here."""
    gain, error = _between(answer.gains, answer.low, answer.high)
    return AverageSolution(
        model=equation.model,
        gain=gain,
        bias=answer.bias,
        policy=equation.actions(answer.policy),
        best_actions=equation.table(answer.tied, False),
        iterations=log.count,
        error_bound=error,
        policy_loss_bound=_widest(answer.high - answer.low),
    )


def _for_observer(solution: AverageSolution, tolerance: float | None) -> AverageSolution:
    """With a policy that needs only the observation."""
    model = solution.model
    policy = agreed_policy(model, solution.best_actions, solution.policy)
    if np.array_equal(policy, solution.policy):
        return solution
    earned = evaluate_average(model, policy, tolerance=tolerance)
    loss = _widest(solution.gain - earned.gain) + solution.error_bound + earned.error_bound
    return replace(solution, policy=policy, bias=earned.bias, policy_loss_bound=loss)


def _floor(chain: Process, figures: Figures, margin: float) -> Floats:
    negated = Figures(-figures.gains, -figures.bias, figures.sizes)
    log = IterationLog(MAX_ITERATIONS, False)
    return -ceiling(chain.negated(), chain.bellman.first[:-1], negated, margin, log)[0]


def _between(gains: Floats, low: Floats, high: Floats) -> tuple[Floats, float]:
    """The gains, within their bounds, and the most by which they can be wrong."""
    gains = np.clip(gains, low, high)
    return gains, _widest(np.maximum(high - gains, gains - low))


def _widest(differences: Floats) -> float:
    widest = float(differences.max()) * (1 + 2.0**-51)
    return math.inf if math.isnan(widest) else widest


def _checked(tolerance: float | None) -> float | None:
    return None if tolerance is None else number("tolerance", tolerance, 0, above=True)


def _allowed(tolerance: float | None, gains: Floats) -> float:
    largest = float(np.abs(gains).max(where=np.isfinite(gains), initial=0.0))
    return tolerance or default_tolerance(largest)


def _require_proof(
    result: AverageSolution | AverageValues, tolerance: float | None, log: IterationLog
) -> None:
    allowed = _allowed(tolerance, result.gain)
    if result.error_bound <= allowed:
        return
    if log.exhausted:
        raise unfinished(result, log.limit)
    raise unproven(result, allowed, "in the gain here")
