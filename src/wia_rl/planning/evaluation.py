"""The exact values of a given policy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.checks import number
from wia_rl.mdp import MDP
from wia_rl.mdp.backups import TIE
from wia_rl.planning.bellman import Bellman, Floats
from wia_rl.planning.equation import Equation
from wia_rl.planning.errors import unbounded
from wia_rl.planning.graphs import can_reach, in_flagged_class, recurrent_classes
from wia_rl.planning.linear import chain_values
from wia_rl.planning.solution import Values
from wia_rl.planning.step_reward import common_step_reward
from wia_rl.policies import PolicyLike, read_policy
from wia_rl.problem import EnvLike, subject_of


def evaluate_policy(problem: MDP | EnvLike, policy: PolicyLike, discount_factor: float) -> Values:
    """Solve V(s) = Σ π(a|s) Σ p · (r + γ V(s')) as a linear system.

    With `discount_factor=1` the policy need not end: a loop with no rewards is worth 0, and any
    risk of endless loss makes a value −inf. (Sutton and Barto, 2018, section 4.1.)

    Args:
        problem: An `MDP`, or an environment that has one. A time limit is not part of it.
        policy: In any form that `evaluate` takes. It may lack states that play never reaches,
            and a value that depends on one of those is NaN.
        discount_factor: From 0 to 1.

    Raises:
        UnboundedValueError: If `discount_factor` is 1 and the policy can collect positive rewards
            for ever with no net loss.
    """
    discount = number("discount_factor", discount_factor, 0, 1)
    model, subject = subject_of(problem, policy)
    choices, undecided = read_policy(policy, subject).completed(model)
    table = choices.timeless()
    likeliest = table if table.ndim == 1 else table.argmax(axis=1)
    equation = Equation(model, discount, common_step_reward(model, discount, likeliest))
    chain = _chain(equation, table)
    unknown = None if undecided is None else can_reach(chain, undecided)
    if unknown is not None:
        chain = chain.stopped(unknown)
    values = chain_values(chain)[0] if discount < 1 else _total_rewards(chain, model)
    if unknown is not None:
        values[unknown] = np.nan
    return Values(
        model=model,
        discount_factor=discount,
        values=values + equation.base,
        q_values=equation.table(equation.bellman.backup(values) + equation.base, -np.inf),
        shifted_values=values,
    )


def _chain(equation: Equation, policy: NDArray[Any]) -> Bellman:
    if policy.ndim == 1:
        return equation.bellman.restricted(equation.rows(policy))
    return equation.bellman.mixed(policy.ravel()[equation.pairs])


def _total_rewards(chain: Bellman, model: MDP) -> Floats:
    labels, recurrent = recurrent_classes(chain)
    if not recurrent.any():
        return chain_values(chain)[0]
    gaining = recurrent & (chain.rewards > 0)
    if gaining.any():
        # A class loses in the long run if a round trip from any one of its states does.
        candidates = np.flatnonzero(gaining)
        homes = candidates[np.unique(labels[candidates], return_index=True)[1]]
        stops = ~in_flagged_class(labels, gaining)
        stops[homes] = True
        values, sizes = chain_values(chain.stopped(stops))
        winning = chain.backup(values)[homes] >= -100 * TIE * (chain.matrix @ sizes)[homes]
        if winning.any():
            raise unbounded(model.name_state(int(homes[winning.argmax()])))
    doomed = can_reach(chain, recurrent & (chain.rewards != 0))
    return np.where(doomed, -np.inf, chain_values(chain.stopped(recurrent | doomed))[0])
