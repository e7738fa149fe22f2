"""Safe policy improvement with baseline bootstrapping (Laroche and others, 2019)."""

from __future__ import annotations

import numpy as np

from wia_rl.logs.evidence import Pairs, ordinary_value, values_of
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Flags, Floats

# Without a discount, a model from few steps may have loops that never end.
_LARGEST_DISCOUNT = 1 - 1e-6
_MOST_ROUNDS = 100
_ROUNDING = 1e-9
# Standard errors off each value before the best is picked, since the luckiest of many is far out.
_CAUTION = 3.0


def improved(pairs: Pairs, steps: Flags, discount: float, min_count: int) -> Floats:
    """The logged behaviour, with probability moved to each state's best well-known action.

    Only the outcomes of these steps are read. A pair that they show too seldom never gains
    probability. It loses it only beside a well-known pair, if it is a standard error worse or these
    steps lack it (after the paper's variant Π≤b).
    """
    discount = min(discount, _LARGEST_DISCOUNT)
    tries, equation = pairs.tries(steps), pairs.equation(steps, discount)
    behaviour, is_known = pairs.behaviour(tries), tries >= min_count
    # A much visited state must not lightly hang on a few samples, which would decide its value.
    scarcity = pairs.totals(tries)[pairs.states] / np.maximum(tries, 1) ** 2
    caution = _CAUTION * np.maximum(scarcity, 1)

    if (is_blank := pairs.totals(tries) == 0).any():
        # No plan may be drawn to a state of which nothing is known.
        rewards, unknown = equation.rewards, is_blank[pairs.states]
        equation = equation.paying(np.where(unknown, ordinary_value(pairs.log, discount), rewards))
        equation = equation.paying(
            np.where(unknown, values_of(equation.mixed(behaviour)).min(), rewards)
        )

    values = values_of(equation.mixed(behaviour))
    # Under a plan's own values, which its luck has flattened, outcomes would all look alike.
    errors = np.sqrt(pairs.noise(values, discount, steps).variances / np.maximum(tries, 1))
    targets = equation.greedy(tries.astype(float))
    givers = unseen = (tries == 0) & is_known[targets][pairs.states]
    for _ in range(_MOST_ROUNDS):
        q = equation.backup(values)
        best = equation.greedy(np.where(is_known, q - caution * errors, -np.inf))
        leader = best[pairs.states]
        margins = np.where(is_known, 0.0, np.hypot(errors, errors[leader]))
        is_beaten = is_known[leader] & (q[leader] - q > margins) | unseen
        gains = pairs.totals(_moved(pairs, behaviour, is_beaten, best) * q) - values
        is_better = gains > _ROUNDING * np.abs(values).max()
        if not is_better.any():
            break
        givers = np.where(is_better[pairs.states], is_beaten, givers)
        targets = np.where(is_better, best, targets)
        values = values_of(equation.mixed(_moved(pairs, behaviour, givers, targets)))
    return _moved(pairs, pairs.frequencies, givers, targets)


def _moved(pairs: Pairs, policy: Floats, givers: Flags, targets: Integers) -> Floats:
    """The policy once these pairs have given their probability to their state's target."""
    result = np.where(givers, 0.0, policy)
    result[targets] += pairs.totals(policy - result)
    return result
