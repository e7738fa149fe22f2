"""Planning the way to the pairs that lack samples."""

import numpy as np
from numpy.typing import NDArray

from wia_rl.estimation.player import RESTART
from wia_rl.mdp.counts import Counts
from wia_rl.planning import solve
from wia_rl.spaces import NONE, Indices

_DISCOUNT = 0.99
# An episode is given up only for a start that is clearly better.
_RESTART_BELOW = 0.5


def plan_for(seen: Counts, met: Indices, starts: Indices, prizes: NDArray[np.float64]) -> Indices:
    """For each state that was met, what leads soonest and most surely to a prize.

    Args:
        seen: All outcomes so far.
        met: The states in which play has stood, in order. The other arrays are for those.
        starts: How many episodes began in each.
        prizes: The chance that a visit gives a sample that is needed.
    """
    count, n_actions = len(met), seen.shape[1]
    shape, states = (count, n_actions + 1), np.arange(count)
    origins = np.searchsorted(met, seen.states)
    after = np.where(seen.terminated, origins, np.searchsorted(met, seen.next_states))
    moves = Counts.of(
        shape, origins, seen.actions, 0 * origins, after, seen.terminated, seen.weights
    )
    # One more action takes the prize.
    stops = Counts.of(shape, states, np.full(count, n_actions), prizes, states, states >= 0)
    solution = solve((moves + stops).model(starts), _DISCOUNT)
    onward = solution.q_values[:, :n_actions]
    best = onward.max(axis=1)
    plan = np.where(best > 0, onward.argmax(axis=1), NONE)
    return np.where(best < _RESTART_BELOW * solution.start_value, RESTART, plan)
