"""Fitting a policy on half of a log, and grading it on the other half."""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.logs.assessing import Assessment, assess
from wia_rl.logs.evidence import Pairs, horizon
from wia_rl.logs.improving import improved
from wia_rl.logs.policy import Chances, LogPolicy
from wia_rl.logs.reading import Log, read_log
from wia_rl.planning.bellman import Floats

_FEWEST_BLOCKS = 10
_MOST_UNKNOWN, _MANY_LONE = 0.5, 0.05
_UNKNOWN = Assessment(math.nan, -math.inf, math.inf, coverage=0.0, unknown=1.0)
_THIN = (
    "most episodes get to a state that the log shows once, or does not go on from. Log more, or "
    "use fewer states: bin real numbers, and leave out ids and clock times"
)
_Name = Hashable | Sequence[Hashable]


def learn_from_log(
    table: Any,
    discount_factor: float,
    seed: int | None = None,
    *,
    min_count: int = 10,
    episode: _Name = "episode",
    state: _Name = "state",
    action: _Name = "action",
    reward: Hashable = None,
    cost: Hashable = None,
    next_state: _Name = "next_state",
    terminated: Hashable = "terminated",
) -> LogPolicy:
    """Improve on the behaviour in a log where the log has the evidence, and say by how much.

    The logged state must hold all that the behaviour and the outcome depended on. With too little
    data there is a warning, and the result is the logged behaviour with no estimate.
    (SPIBB: Laroche, Trichelair and Tachet des Combes, 2019.)

    Args:
        table: A DataFrame or a dict of columns, with a row for each step. An episode's rows are in
            order of time, and it need not finish.
        discount_factor: From 0 to 1.
        seed: Fixes which episodes are held out, and the draws of `action`.
        min_count: An action gains probability only where the fitted half shows it this often.
        episode: The column that names each row's episode. Without it, episodes end at `terminated`.
        state: The name of a column, or a list of names whose cells make a tuple.
        action: Likewise.
        reward: The name of a column, if it is not `reward`.
        cost: Likewise, for a log of costs in place of rewards.
        next_state: As for `state`. It may be missing where the step terminated.
        terminated: The column that says whether nothing counts after this step. A time limit does
            not terminate.
    """
    discount = checks.number("discount_factor", discount_factor, 0, 1)
    min_count = checks.whole_number("min_count", min_count, 1)
    rng = np.random.default_rng(None if seed is None else checks.whole_number("seed", seed))
    names = {"episode": episode, "state": state, "action": action, "reward": reward, "cost": cost}
    log = read_log(table, names | {"next_state": next_state, "terminated": terminated})
    if discount == 1 and not log.terminated.any():
        raise ValueError(
            "no step of the log terminated, so its rewards have no total; "
            "use a discount_factor below 1"
        )
    pairs = Pairs(log)
    policy = behaviour = pairs.frequencies
    figures = logged = _UNKNOWN
    if not (shortage := _shortage(log, discount)):
        # The behaviour rests on no outcome, so every step can grade it.
        figures = logged = assess(pairs, behaviour, np.ones(len(log.states), bool), discount)
        shortage = _THIN if logged.unknown > _MOST_UNKNOWN else None
    if shortage:
        warnings.warn(f"too little data to learn from: {shortage}", stacklevel=2)
        figures = logged = _UNKNOWN
    elif found := _better(pairs, discount, min_count, rng):
        policy, figures = found
    return LogPolicy(
        estimate=figures.estimate,
        low=figures.low,
        high=figures.high,
        behaviour_value=logged.estimate,
        coverage=figures.coverage,
        is_behaviour=policy is behaviour,
        shortage=shortage,
        discount_factor=discount,
        in_costs=log.in_costs,
        _chances=Chances(pairs, policy),
        _rng=rng,
    )


def _better(
    pairs: Pairs, discount: float, min_count: int, rng: np.random.Generator
) -> tuple[Floats, Assessment] | None:
    """The fitted policy and its figures, unless the held-out half prefers the behaviour."""
    blocks, behaviour = pairs.log.blocks, pairs.frequencies
    held_out = (rng.permutation(blocks[-1] + 1) % 2 == 0)[blocks]
    policy = improved(pairs, ~held_out, discount, min_count)
    if np.array_equal(policy, behaviour):
        return None
    figures = assess(pairs, policy, held_out, discount)
    # On the same steps, so that most of the noise cancels.
    rival = assess(pairs, behaviour, held_out, discount)
    is_safe = figures.low > -math.inf or rival.low == -math.inf
    return (policy, figures) if is_safe and figures.estimate >= rival.estimate else None


def _shortage(log: Log, discount: float) -> str | None:
    """What can be told without solving anything."""
    if log.blocks[-1] + 1 < _FEWEST_BLOCKS:
        return (
            f"the log has {len(log.states)} step(s) in {log.begins.sum()} episode(s), and needs "
            f"{_FEWEST_BLOCKS} episodes or a run of 100 steps"
        )
    if not log.rewards.any():
        return "every reward in the log is 0"
    lone = np.mean((log.visits[log.states] == 1) & ~log.begins)
    return _THIN if lone > max(_MANY_LONE, 1 / horizon(log, discount)) else None
