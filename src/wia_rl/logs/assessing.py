"""A policy's value and its 95% interval, from steps that did not shape the policy."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from wia_rl.logs.evidence import Pairs, ordinary_value, values_of
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.graphs import can_reach

_QUANTILE = 0.975
_ROUNDING = 1e-9


class Assessment(NamedTuple):
    """See `LogPolicy`. `unknown` is about the chance of getting to a state that the log lacks."""

    estimate: float
    low: float
    high: float
    coverage: float
    unknown: float


def assess(pairs: Pairs, policy: Floats, held_out: Flags, discount: float) -> Assessment:
    """Evaluate the policy on a model of the held-out steps, and carry that model's errors through.

    An error in a pair's mean of r + γ V(s') moves the result by that much for each expected use of
    the pair, and under the Markov assumption these errors are independent.
    """
    log, starts = pairs.log, pairs.log.states[pairs.log.begins]
    start = np.bincount(starts, minlength=log.shape[0]) / len(starts)
    equation, played, is_lacking = _model(pairs, policy, held_out, discount)
    chain = equation.mixed(played)
    is_endless = _endless(chain)
    is_blank = (log.visits == 0) | is_endless
    chain = chain.stopped(is_blank)
    chain = chain.paying(np.where(is_blank, ordinary_value(log, discount), chain.rewards))
    values, visits = values_of(chain), _visits(chain, start)
    q, estimate = equation.backup(values), float(start @ values)
    is_live, advantages = ~is_blank[pairs.states], q - values[pairs.states]
    known = np.append(q[is_live], values)
    worst, best = known.min(), known.max()
    spread = min(best - worst, np.ptp(np.append(advantages[is_live], 0.0)))

    chances = visits[pairs.states] * is_live
    lacking = chances * policy * is_lacking
    variances, freedom = pairs.noise(values, discount, slice(None))
    tries = np.maximum(np.where(is_lacking, pairs.counts, pairs.tries(held_out)), 1)
    repeats = max(len(starts) - 1, 1)
    margin = _ROUNDING * np.abs(known).max() + _margin(
        ((chances * played) ** 2 * variances / tries, freedom),
        (values[starts].var() / repeats, repeats),
        # A pair that the held-out part lacks may be as bad or as good as any action anywhere.
        ((lacking * spread / 2) ** 2, np.inf),
    )
    # Or those pairs may all be just what the other part shows.
    shift = lacking @ advantages
    # States that were logged once stand for those that never were (Good, 1953).
    is_lone = (log.visits == 1) & (start < 1)
    doubts = visits * (is_blank | is_lone)
    unknown = float(doubts.sum())
    doubts /= max(unknown, 1)
    low = estimate - margin + min(shift, 0) + doubts @ (worst - values)
    high = estimate + margin + max(shift, 0) + doubts @ (best - values)
    looping = equation.rewards[(played > 0) & (is_endless & (visits > 0))[pairs.states]]
    return Assessment(
        estimate,
        -math.inf if (looping < 0).any() else float(low),
        math.inf if (looping > 0).any() else float(high),
        min(float((chances * policy) @ ~is_lacking / visits.sum()), 1.0),
        unknown,
    )


def _model(
    pairs: Pairs, policy: Floats, held_out: Flags, discount: float
) -> tuple[Bellman, Floats, Flags]:
    """The equation, the policy as it is played there, and the pairs that it lacks held-out data on.

    A lacking pair's row comes from the other steps. The policy was chosen for its luck in those, so
    that row is played only in a state where nothing else is left.
    """

    def without(is_lacking: Flags) -> tuple[Bellman, Floats, Flags]:
        shown = policy * ~is_lacking
        totals = pairs.totals(shown)[pairs.states]
        played = np.divide(shown, totals, out=policy.copy(), where=totals > 0)
        return pairs.equation(held_out | is_lacking[pairs.of_steps], discount), played, is_lacking

    equation, played, is_lacking = without(pairs.tries(held_out) == 0)
    if discount == 1 and (is_endless := _endless(equation.mixed(played))).any():
        return without(is_lacking | is_endless[pairs.states])
    return equation, played, is_lacking


def _margin(*errors: tuple[Any, Any]) -> float:
    """Student's margin for a sum of independent errors, each a variance and its degrees of freedom.

    Those of the sum are Welch and Satterthwaite's.
    """
    from scipy.special import stdtrit

    total = sum(np.sum(variances) for variances, _ in errors)
    if total == 0:
        return 0.0
    inverse = sum(np.sum((variances / total) ** 2 / freedom) for variances, freedom in errors)
    return float(stdtrit(1 / max(inverse, 1e-6), _QUANTILE)) * math.sqrt(total)


def _endless(chain: Bellman) -> Flags:
    """The states whose rewards never stop counting."""
    return ~can_reach(chain, chain.leak > 0)


def _visits(chain: Bellman, start: Floats) -> Floats:
    """The expected discounted visits to each state, which are the values of the reversed chain."""
    backwards = chain.matrix.T.tocsr()
    ending = 1 - backwards @ np.ones(chain.n_states)
    visits = values_of(Bellman(backwards, start, ending, chain.first, chain.discount))
    return np.maximum(visits, 0.0)
