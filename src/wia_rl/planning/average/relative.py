"""Relative value iteration, for problems that soon forget where they started.

There a few sweeps settle the bias, and the span of the residuals proves the gain with no look at
the graph. Any other problem gets only a first policy here.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.bounds import ResidualBounds
from wia_rl.planning.equation import Equation
from wia_rl.planning.graphs import depth_if_solid, spreads_quickly
from wia_rl.planning.iteration_log import IterationLog
from wia_rl.planning.modified import rival_rows, sweep_rows

_FEW_STATES, _FEW_OUTCOMES = 150, 20_000
_PATIENCE, _SWEEPS_A_ROUND = 8, 20
_SHARE, _WIDEST = 1e-8, 1e-6


class Answer(NamedTuple):
    """By state and by row of the equation. The policy's gain and the best lie from low to high."""

    gains: Floats
    bias: Floats
    policy: Integers
    tied: Flags
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class _Restarting:
    """A matrix plus the outer product of `ending` and `start`, which is never formed."""

    moves: Any
    ending: Floats
    start: Floats

    @property
    def size(self) -> int:
        return int(self.moves.size)

    def __matmul__(self, values: Floats) -> Any:
        return self.moves @ values + self.ending * (self.start * values).sum()

    def __getitem__(self, rows: Integers) -> _Restarting:
        return _Restarting(self.moves[rows], self.ending[rows], self.start)


def relative_sweeps(
    model: MDP, tolerance: float | None, log: IterationLog
) -> Answer | Integers | None:
    """The answer if sweeps prove it, or else the policy that they reached, if they were tried."""
    if model.n_states <= _FEW_STATES or len(model.probabilities) <= _FEW_OUTCOMES:
        return None
    # With any discount, the equation shares the model's arrays. The discount is then dropped.
    equation = Equation(model, 0.5, finite_horizon=True)
    given = equation.bellman
    if not (patience := _patience(given)):
        return None
    matrix = given.matrix
    if given.can_end:
        matrix = _Restarting(matrix, given.ending, model.start / math.fsum(model.start))
    bellman = Bellman(matrix, given.rewards, np.zeros(len(given.rewards)), given.first, 1.0)
    values, q, spans = np.zeros(model.n_states), bellman.rewards, list[float]()
    while True:
        best = bellman.best(q)
        policy, span = bellman.greedy(q, best), float(np.ptp(best - values))
        enough = tolerance or negligible(bellman.rewards[policy])
        stalled = len(spans) >= patience and span > spans[-patience] / 2
        if span <= enough or stalled or log.count + 1 >= log.limit:
            break
        rivals = rival_rows(bellman, q, policy, span) if spans else policy[:0]
        # Half a step damps the swings of a periodic chain.
        start = (best + values) / 2 if spans and span > spans[-1] / 2 else best
        values, _ = sweep_rows(
            bellman, policy, rivals, start, enough / 2 if len(rivals) else span / 20
        )
        q = bellman.backup(values)
        spans.append(span)
        log.add(values, None)
    # numpy sums the starts pairwise, which loses less than this.
    rounding = ResidualBounds(equation, bellman).rounding(values, best)
    rounding += given.can_end * 2.0**-46 * float(np.abs(values).max())
    if span > enough or span + 2 * rounding > (tolerance or _WIDEST) * 2:
        return policy
    sweeps = 2 * _SWEEPS_A_ROUND * (len(spans) + patience)
    level = _long_run_mean(bellman.restricted(policy), values, enough, sweeps)
    if level is None:
        return policy
    low = np.full(model.n_states, float((best - values).min()) - rounding)
    high = np.full(model.n_states, float((best - values).max()) + rounding)
    tied = bellman.tied(q, np.abs(values), best - span)
    return Answer((low + high) / 2, values - level, policy, tied, low, high)


def negligible(rewards: Floats) -> float:
    """With no tolerance given, the residual that a large model may keep beside such rewards."""
    return min(_SHARE * float(np.abs(rewards).mean()), _WIDEST)


def _patience(bellman: Bellman) -> int:
    """The rounds in which sweeps must halve the span, or 0 where factorising is the better way."""
    if spreads_quickly(bellman):
        return _PATIENCE
    depth = depth_if_solid(bellman)
    return _PATIENCE + depth // 2 if depth else 0


def _long_run_mean(chain: Bellman, amounts: Floats, enough: float, sweeps: int) -> float | None:
    """To within `enough`, if so many sweeps bring all states to agree on it."""
    last_span = np.inf
    for _ in range(sweeps):
        if (span := float(np.ptp(amounts))) <= 2 * enough:
            return float(amounts.max() + amounts.min()) / 2
        later = chain.matrix @ amounts
        amounts, last_span = 0.9 * later + 0.1 * amounts if span > 0.9 * last_span else later, span
    return None
