"""Policy iteration: on the average itself, and under a slight discount to get near.

A poor policy can hold play in some states for 1e1000 steps, and then float64 cannot evaluate it.
With a discount every policy can be evaluated, and the best one is all but best on average.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wia_rl import jit
from wia_rl.mdp.backups import TIE
from wia_rl.mdp.graph import Integers
from wia_rl.planning.average.chains import Chain, Figures
from wia_rl.planning.average.passages import leaking, totals
from wia_rl.planning.average.process import Process, moved, too_rare
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.errors import ConvergenceError
from wia_rl.planning.graphs import depths, looks_banded, search_back
from wia_rl.planning.improvement import is_wide, outward_order
from wia_rl.planning.in_place import Sweeper
from wia_rl.planning.iteration_log import IterationLog

# 1 - discount. The second is about the least that a factorisation can tell from 0.
SLIGHT_LEAK, LEAST_LEAK = 2e-7, 1e-11
_EXACT_ROUNDS = 4
# On a line, this many rounds of plain policy iteration mostly end the search.
_PLAIN_ROUNDS = 6
_WORTH_COMPILING = 15_000
_NEAR, _SWEEPS = 100, 20
# Two factorisations under so slight a discount differ by about this share.
_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Search:
    """Improves policies of `process`, and ignores improvements below `slack`."""

    process: Process
    log: IterationLog
    slack: float

    def best(self, policy: Integers) -> tuple[Integers, Figures]:
        """A policy that cannot be improved, unless the iterations run out first."""
        for leak, rounds in (SLIGHT_LEAK, _EXACT_ROUNDS), (LEAST_LEAK, self.log.limit):
            policy, figures = self.discounted(policy, leak)
            try:
                policy, figures, finished = self.exact(policy, rounds)
            except ConvergenceError:
                finished = False
            if finished or self.log.exhausted:
                break
        return policy, figures

    def exact(self, policy: Integers, rounds: int) -> tuple[Integers, Figures, bool]:
        """Howard's method (Puterman, 1994, section 9.2), and whether it ended in these rounds."""
        process, seen = self.process, set[int]()
        while True:
            figures = Chain(process.following(policy)).figures()
            if np.isnan(figures.bias).any():
                raise too_rare()
            if not self.log.exhausted:
                self.log.add(figures.bias, None)
            seen.add(hash(policy.tobytes()))
            rises, keeping = _gain_changes(process.bellman, figures.gains)
            if keeping[policy].all():
                rivals = _without(process.less(figures.gains), ~keeping)
                better = self._improved(rivals, policy, figures.bias, figures.sizes, len(seen))
            else:
                better = np.where(keeping[policy], policy, process.bellman.greedy(rises))
            # Only rounding can bring a policy back, and then the ones in between are as good.
            finished = hash(better.tobytes()) in seen
            if finished or len(seen) >= rounds or self.log.exhausted:
                return policy, figures, finished
            policy = better

    def discounted(self, policy: Integers, leak: float) -> tuple[Integers, Figures]:
        """The best policy at a discount of 1 − `leak`, and its estimates of gain and bias."""
        process, seen = self.process, set[int]()
        bellman = leaking(process.bellman, np.where(process.timed, leak, 0.0))
        level = float(np.median(bellman.rewards[policy]))
        before, reach = policy, bellman.n_states
        while True:
            # Less the gain, the values stay small and so do their rounding errors.
            bellman = bellman.paying(process.less(level).rewards)
            values = _values(bellman, policy)
            if leak == LEAST_LEAK and abs(values.max()) > 10 * np.ptp(values):
                level += leak * float(values.max())
                bellman = bellman.paying(process.less(level).rewards)
                values = _values(bellman, policy)
            if len(seen) > _PLAIN_ROUNDS and self._is_narrow and (policy != before).any():
                spread = _with_news_spread(bellman, before, policy, values, reach)
                policy, values = spread or (policy, values)
                reach = 2 * reach if spread else max(reach // 8, _NEAR)
            self.log.add(values, None)
            seen.add(hash(policy.tobytes()))
            better = self._improved(bellman, policy, values, np.abs(values), len(seen))
            gains, top = level + leak * values, float(values.max())
            level, values = level + leak * top, values - top
            if hash(better.tobytes()) in seen or self.log.exhausted:
                return policy, Figures(gains, values, np.abs(values) + np.abs(gains))
            before, policy = policy, better

    def _improved(
        self, bellman: Bellman, policy: Integers, values: Floats, sizes: Floats, rounds: int
    ) -> Integers:
        """Greedy for the policy's `values`; in later rounds, for those of some sweeps ahead."""

        def greedy(q: Floats) -> Integers:
            best = bellman.best(q)
            margin = TIE * (sizes + np.abs(bellman.rewards[policy])) + self.slack
            return np.where(q[policy] >= best - margin, policy, bellman.greedy(q, best))

        q = bellman.backup(values)
        better = greedy(q)
        if np.array_equal(better, policy) or (rounds <= _PLAIN_ROUNDS and self._is_narrow):
            return better
        ahead = better
        for later in self._sweeps(bellman, bellman.best(q)):
            last, ahead = ahead, greedy(bellman.backup(later))
            if np.array_equal(ahead, last):
                break
        return better if np.array_equal(ahead, policy) else ahead

    def _sweeps(self, bellman: Bellman, values: Floats) -> Iterator[Floats]:
        """The values after each batch of sweeps. In all they cost about one evaluation."""
        batches = math.isqrt(bellman.n_states) // (_SWEEPS * (4 if self._is_narrow else 1))
        # Sweeps in place solve a state's loop out, which only a discount keeps finite.
        if bellman.can_end and bellman.n_states > _WORTH_COMPILING and not self._is_narrow:
            try:
                sweeper = Sweeper(bellman, self._order, values)
                for _ in range(batches):
                    for _ in range(_SWEEPS // 4):
                        sweeper.improve()
                        sweeper.follow(3)
                    yield sweeper.values
                return
            except jit.CompileError as error:
                jit.warn_uncompiled(error)
        for _ in range(batches):
            for _ in range(_SWEEPS):
                values = bellman.best(bellman.backup(values))
            yield values

    @cached_property
    def _order(self) -> Integers:
        return outward_order(self.process.bellman)[0]

    @cached_property
    def _is_narrow(self) -> bool:
        """Whether it is more like a line than a plane, so that evaluating a policy is cheap."""
        bellman = self.process.bellman
        if looks_banded(bellman):
            return True
        usable = self.process.timed
        order, parents = search_back(bellman, np.array([bellman.n_states // 2]), usable)
        return not is_wide(len(order), int(depths(parents).max()) + 1)


def _gain_changes(bellman: Bellman, gains: Floats) -> tuple[Floats, Flags]:
    """The gain after each row less that before it, and the rows that no other beats in that."""
    if np.ptp(gains) == 0:
        return np.zeros(len(bellman.rewards)), np.ones(len(bellman.rewards), dtype=bool)
    rows, matrix = bellman.entry_rows(), bellman.sparse
    changes, noise = moved(bellman, rows, gains), TIE * np.abs(gains).max() * matrix.data
    # Move by move, since the rarest way to a lower gain is taken in the end.
    real = np.abs(changes) > noise
    rises, doubts = (np.bincount(rows, real * part).astype(float) for part in (changes, noise))
    return rises, rises + doubts >= bellman.per_row(bellman.best(rises - doubts))


def best_rows(process: Process, figures: Figures) -> Flags:
    """The rows that tie for the best gain, and among those for the best bias."""
    keeping = _gain_changes(process.bellman, figures.gains)[1]
    rivals = _without(process.bellman, ~keeping)
    return keeping & process.bellman.tied(rivals.backup(figures.bias), figures.sizes)


def _without(bellman: Bellman, rows: Flags) -> Bellman:
    return bellman.paying(np.where(rows, -np.inf, bellman.rewards)) if rows.any() else bellman


def _values(bellman: Bellman, policy: Integers) -> Floats:
    chain = bellman.restricted(policy)
    return totals(chain, chain.rewards)[0]


def _with_news_spread(
    bellman: Bellman, before: Integers, policy: Integers, values: Floats, reach: int
) -> tuple[Integers, Floats] | None:
    """Try the latest change in `reach` states behind it too, and keep it where that is better.

    Improvement alone moves the border between two actions by a state or so in a round.
    """
    actions, changed = policy - bellman.first[:-1], policy != before
    action = np.bincount(actions[changed]).argmax()
    open_ = (actions != action) & (action < bellman.counts)
    usable = np.zeros(len(bellman.rewards), dtype=bool)
    usable[bellman.first[:-1][open_] + action] = True
    front = np.flatnonzero(changed & (actions == action))
    behind = search_back(bellman, front, usable)[0][: len(front) + reach]
    trial = policy.copy()
    trial[behind] = bellman.first[behind] + action
    if np.array_equal(trial, policy):
        return None
    wins = _values(bellman, trial) > values + _NOISE * np.abs(values)
    if not (wins & (trial != policy)).any():
        return None
    policy = np.where(wins, trial, policy)
    return policy, _values(bellman, policy)
