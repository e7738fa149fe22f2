"""The optimum of a player who sees only observations, where some of the state is hidden.

If one action is best in all the states behind each observation, seeing them would gain nothing.
Otherwise the best play needs memory, and no table over observations is optimal.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Flags
from wia_rl.planning.evaluation import evaluate_policy
from wia_rl.planning.solution import Solution
from wia_rl.problem import NoModelError


def for_observer(solution: Solution) -> Solution:
    """The solution with a policy that needs only the observation."""
    model, error = solution.model, solution.error_bound
    if not model.hides_state:
        return solution
    best = solution.best_actions | (solution.q_values >= solution.values[:, None] - 2 * error)
    policy = agreed_policy(model, best & model.allowed, solution.policy)
    if np.array_equal(policy, solution.policy):
        return solution
    earned = evaluate_policy(model, policy, solution.discount_factor).values
    finite = np.isfinite(solution.values)
    loss = float((solution.values[finite] - earned[finite]).max(initial=0))
    # With no discount, an action can tie for best by putting off the reward for ever.
    if (
        solution.discount_factor == 1
        and loss > 1e-6 * np.abs(solution.values[finite]).max(initial=0) + 4 * error
    ):
        raise NoModelError(
            "the best actions that the hidden states agree on go round in circles. Solve with a "
            "discount_factor below 1, or show the state in the observation"
        )
    return replace(solution, policy=policy, policy_loss_bound=loss + 2 * error)


def agreed_policy(
    model: MDP, best: Flags, policy: Integers, reached: Flags | bool = True
) -> Integers:
    """A best action for each state, which is the same behind each observation.

    Args:
        best: States × actions: the ties for best.
        policy: A best action for each state. Of those that will do, its favourite is taken.
        reached: The states that have a say.
    """
    assert model.observed is not None
    firsts, shown, counts = model.observed.firsts, model.observed.shown, ~model.terminal & reached
    common = np.logical_and.reduceat(best | ~counts[:, None], firsts)
    if not common.any(axis=1).all():
        behind = np.flatnonzero(counts & (shown == common.any(axis=1).argmin()))
        raise NoModelError(_diagnosis(model, best, behind))
    weights = np.where(counts, 1.0, 1e-9 * ~model.terminal)
    votes = np.bincount(shown * model.n_actions + policy, weights, common.size)
    agreed = np.where(common, votes.reshape(common.shape), -1).argmax(axis=1)[shown]
    return np.where(model.allowed[np.arange(model.n_states), agreed], agreed, policy)


def reached_by_step(model: MDP, horizon: int) -> Iterator[Flags]:
    """The states that some policy can be in, after no steps, one step and so on."""
    owners = model.outcome_states()
    moves = (model.probabilities > 0) & ~model.terminated
    sources, targets, reached = owners[moves], model.next_states[moves], model.start > 0
    for _ in range(horizon):
        yield reached
        reached = np.bincount(targets[reached[sources]], minlength=model.n_states) > 0


def _diagnosis(model: MDP, best: Flags, states: Integers) -> str:
    assert model.observed is not None
    # The state that first leaves no action common, and the one that it has least in common with.
    left = np.logical_and.accumulate(best[states]).any(axis=1).argmin()
    rival = (best[states[:left]] & best[states[left]]).sum(axis=1).argmin()
    pair = int(states[rival]), int(states[left])
    actions = [
        [model.observed.actions[a] for a in np.flatnonzero(best[state]).tolist()] for state in pair
    ]
    return (
        f"hidden state decides the best action: {model.observed.describe_pair(*pair)}. The best "
        f"actions are {actions[0]} in one and {actions[1]} in the other, so no table over "
        "observations is optimal. Show that state in the observation. A policy can still be "
        "graded, by evaluate(exact=True) or evaluate_policy"
    )
