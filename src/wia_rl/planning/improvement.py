"""The loop of policy iteration, which every solver can use to finish exactly."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Estimate, Flags, Floats
from wia_rl.planning.errors import EndlessLoop
from wia_rl.planning.graphs import (
    can_reach,
    completed,
    depths,
    heading,
    looks_banded,
    search_back,
    spreads_quickly,
)
from wia_rl.planning.in_place import swept_values
from wia_rl.planning.linear import chain_values

_LONG_CHAIN = 100
_PLAIN_POLICIES = 4
# With so many states at one distance, sweeps beat a factorisation: from a good start, or from none.
_WIDE, _VERY_WIDE = 15, 100
# Below this many states, all of the factorisations take less time than loading the compiler.
_QUICKLY_FACTORISED = 8_000
_FAILURES = 3


def improvements(bellman: Bellman, policy: Integers) -> Iterator[tuple[Integers, Estimate]]:
    """Each policy with its exact values, until improvement changes nothing.

    Without discounting the first policy must end. A later one can then fail to only by a loop
    that gains, for which `EndlessLoop` is raised.
    """
    seen, evaluator = set(), _Evaluator(bellman)
    # Only rounding can bring a policy back, and then the ones in between are as good.
    while (key := hash(policy.tobytes())) not in seen:
        seen.add(key)
        chain = bellman.restricted(policy)
        if bellman.discount == 1:
            ends = can_reach(chain, chain.ending > 0)
            if not ends.all():
                raise EndlessLoop(int(np.where(ends, -np.inf, chain.rewards).argmax()))
        values, sizes = evaluator.values(chain)
        q = bellman.backup(values)
        best = bellman.best(q)
        kept = bellman.tied(q, sizes, best)[policy]
        yield policy, Estimate(values, q, sizes, bool(kept.all()))
        if kept.all():
            return
        policy = np.where(kept, policy, bellman.greedy(q, best))


class _Evaluator:
    """`chain_values` for one policy after another.

    Where factors would fill up it sweeps instead, each time from the last values.
    """

    def __init__(self, bellman: Bellman) -> None:
        self._bellman, self._failures = bellman, 0
        self._last: Floats | None = None

    def values(self, chain: Bellman) -> tuple[Floats, Floats]:
        order, depth = self._shape
        least = _VERY_WIDE if self._last is None else _WIDE
        if order is not None and len(order) > least * depth and self._failures < _FAILURES:
            values = swept_values(chain, order, 0.0 if self._last is None else self._last)
            if values is not None:
                self._last = values
                return values, chain.paying(np.abs(chain.rewards)).backup(np.abs(values))
            self._failures += 1
        self._last, sizes = chain_values(chain)
        return self._last, sizes

    @cached_property
    def _shape(self) -> tuple[Integers | None, int]:
        """The order of the sweeps, if they are a candidate, and the number of distances."""
        bellman = self._bellman
        small = bellman.n_states < _QUICKLY_FACTORISED
        if small or looks_banded(bellman) or spreads_quickly(bellman):
            return None, 0
        return outward_order(bellman)


def optimum(bellman: Bellman, policy: Integers) -> tuple[Integers, Estimate]:
    """The policy and values at which `improvements` ends."""
    return deque(improvements(bellman, policy), maxlen=1)[0]


def _goal_rows(bellman: Bellman) -> Flags:
    """The rows that most likely mark the goal: the best paid, and ending if there is a choice."""
    ends = bellman.ending > 0
    # A terminal state is no goal to head for, since no move that goes on leads to it.
    entered = np.zeros(bellman.n_states, dtype=bool)
    entered[bellman.sparse.indices] = True
    candidates = bellman.per_row(entered)
    if bellman.discount == 1:
        candidates &= ends
    richest: Flags = bellman.rewards == bellman.rewards.max(where=candidates, initial=-np.inf)
    richest &= candidates
    return richest & ends if (richest & ends).any() else richest


def outward_order(bellman: Bellman) -> tuple[Integers, int]:
    """All states, nearest to the goal first, and the number of distinct distances."""
    order, parents = search_back(bellman, bellman.owners[_goal_rows(bellman)])
    cut_off = np.ones(bellman.n_states, dtype=bool)
    cut_off[order] = False
    order = np.append(order, np.flatnonzero(cut_off)).astype(np.int32)
    return order, int(depths(parents).max()) + 1


def is_chain(n_states: int, depth: int) -> bool:
    return depth > max(_LONG_CHAIN, n_states // 4)


def is_wide(n_states: int, depth: int) -> bool:
    """Whether so many states lie at one distance that a factorisation fills up."""
    return n_states > _WIDE * depth


def toward_goal(bellman: Bellman) -> Integers:
    """Head for the goal. From a blind start, good news travels only a step an iteration."""
    policy = heading(bellman, _goal_rows(bellman))
    if bellman.discount == 1:
        return completed(policy, bellman, bellman.ending > 0)
    return np.where(policy < 0, bellman.greedy(bellman.rewards), policy)


def first_policy(bellman: Bellman, depth: int | None = None) -> Integers:
    """Where policy iteration starts. `depth` is that of `outward_order`, if the caller has it."""
    policy, n_states = toward_goal(bellman), bellman.n_states
    may_be_chain = bellman.discount < 1 and n_states > _LONG_CHAIN
    if may_be_chain and is_chain(n_states, depth or outward_order(bellman)[1]):
        return _best_of_plain_policies(bellman, policy)
    return policy


def _best_of_plain_policies(bellman: Bellman, policy: Integers) -> Integers:
    """In each state, follow `policy` or one action for ever, whichever is worth most.

    On a chain this comes close to the threshold between two actions, which improvement would move
    by one state at a time.
    """
    best, values = policy, chain_values(bellman.restricted(policy))[0]
    for action in range(min(_PLAIN_POLICIES, bellman.counts.max())):
        plain = bellman.first[:-1] + np.minimum(action, bellman.counts - 1)
        if not np.array_equal(plain, policy):
            worth = chain_values(bellman.restricted(plain))[0]
            best, values = np.where(worth > values, plain, best), np.maximum(worth, values)
    return best


def made_to_end(bellman: Bellman, policy: Integers) -> Integers:
    """`policy`, changed only in states from which it never ends or which have no row (−1)."""
    chosen = np.zeros(len(bellman.rewards), dtype=bool)
    chosen[policy[policy >= 0]] = True
    ends = bellman.ending > 0
    return completed(np.where(can_reach(bellman, ends & chosen, chosen), policy, -1), bellman, ends)
