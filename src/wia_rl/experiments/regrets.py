"""What learning cost, beside playing the best policy from the first episode on."""

from typing import Any

import numpy as np

from wia_rl.agents import History
from wia_rl.experiments.binning import Floats
from wia_rl.experiments.runs import Runs
from wia_rl.mdp import MDP
from wia_rl.planning import backward_induction
from wia_rl.problem import EnvLike, Problem

_STEPS_AT_ONCE = 200


def regret(env: EnvLike, history: History | Runs) -> Floats:
    """The best expected reward of an episode less what was earned, summed over the episodes so far.

    The best is exact, undiscounted, and under the step limit that the run had. Luck can make an
    episode's share negative.

    Args:
        env: The environment of the run, as it was then.
        history: What `train` returned, for a number an episode; or a sweep's `Runs`, for
            seeds × bins.

    Raises:
        ValueError: The run had other starts than the usual, or was not one task throughout.
    """
    return regret_in(Problem(env), history)


def regret_in(problem: Problem, run: Any) -> Floats:
    """`regret`, exploring at most once for many runs."""
    if not isinstance(run, (History, Runs)):
        raise TypeError(
            "expected what train returned, or one agent's Runs in a sweep, as in result[label]; "
            f"got {type(run).__name__}"
        )
    if run.step_limit is None:
        raise ValueError(
            "this record does not say which step limit was in force. Pass what train or sweep "
            "returned, and not agent.history, which may span several runs"
        )
    if run.irregularity:
        raise ValueError(f"regret is not defined for this run: {run.irregularity}")
    model, limit = problem.models.exact("regret"), problem.exact_limit(run.step_limit)
    if isinstance(run, Runs):
        return np.cumsum((_best_reward(model, limit) - run.rewards) * run.counts, axis=1)
    if run.lengths.max(initial=0) > limit:
        raise ValueError(
            f"the run has episodes of over {limit:,} steps, so it was not in this environment"
        )
    best = np.full(len(run), _best_reward(model, limit))
    if run.ends_early:
        best[-1] = _best_reward(model, int(run.lengths[-1]))
    return np.cumsum(best - run.rewards)


def _best_reward(model: MDP, horizon: int) -> float:
    """In parts, since a whole plan may not fit in memory, and only until the values settle."""
    values = np.zeros(model.n_states)
    while True:
        part = horizon if model.hides_state else min(horizon, _STEPS_AT_ONCE)
        plan, horizon = backward_induction(model, part, final_values=values), horizon - part
        if not horizon or np.array_equal(plan.values, values):
            return plan.start_value
        values = plan.values
