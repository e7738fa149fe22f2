"""Telling apart actions whose differences are lost beside a large reward that they share.

Such actions are compared outcome by outcome, so that what they have in common cancels exactly.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wia_rl.mdp.backups import TIE, TINY
from wia_rl.mdp.graph import Integers, entries_of_rows
from wia_rl.planning.bellman import Bellman, Estimate, Flags, Floats
from wia_rl.planning.equation import Equation

# A reward can hide differences only among amounts that are this many times smaller.
_DWARFING = 1e3
# Rewards that differ only by this share, as 0.1 + 0.2 and 0.3 do, were meant to be alike.
_LAST_DIGIT = 2.0**-51


@dataclass(frozen=True, eq=False)
class Ties:
    """The best rows of `bellman`, which is that of `equation` or a reduction of it.

    Attributes:
        rows: For a reduction, the equation's row of each row, except those that pay nothing.
        nodes: For a reduction, the node of each state.
    """

    equation: Equation
    bellman: Bellman
    rows: Integers | None = None
    nodes: Integers | None = None

    def best_rows(self, estimate: Estimate, best: Floats, sizes: Floats | None = None) -> Flags:
        """The rows that nothing is known to beat.

        `best` is each state's largest `estimate.q`, and `sizes` its size if not the estimate's.
        """
        sizes = estimate.sizes if sizes is None else sizes
        tied = self.bellman.tied(estimate.q, sizes, best)
        rivals, leaders = self._doubtful(tied, sizes, estimate.sizes, best)
        if len(rivals):
            gains, doubts = self._gains(rivals, leaders, estimate)
            contested, contests = np.unique(leaders, return_inverse=True)
            surest = np.zeros(len(contested))
            np.maximum.at(surest, contests, gains - doubts)
            tied[rivals] = gains + doubts >= surest[contests]
            tied[contested] = surest == 0
        return tied

    def _doubtful(
        self, tied: Flags, sizes: Floats, next_sizes: Floats, best: Floats
    ) -> tuple[Integers, Integers]:
        """The rows that may tie only because of their reward, each with its state's first."""
        bellman, rewards, none = self.bellman, self.bellman.rewards, np.empty(0, dtype=np.intp)
        smallest = float(next_sizes.min(where=next_sizes > 0, initial=np.inf))
        dwarfing = _DWARFING * bellman.discount * smallest
        if self._largest_reward <= min(dwarfing, _DWARFING):
            return none, none
        rows = (tied & self._paying).nonzero()[0]
        owners = bellman.owners[rows]
        later = (owners[1:] == owners[:-1]).nonzero()[0] + 1
        if not len(later):
            return none, none
        rivals, states = rows[later], owners[later]
        paid = np.abs(rewards[rivals])
        hiding = (paid > dwarfing) & (bellman.ending[rivals] < 1)
        hiding |= np.abs(rewards[rivals] - rewards[rows[later - 1]]) > _LAST_DIGIT * paid
        hiding &= (_DWARFING * paid > sizes[states]) & (best[states] > -np.inf)
        if not hiding.any():
            return none, none
        chosen = np.isin(states, states[hiding])
        return rivals[chosen], rows[np.searchsorted(owners, states[chosen])]

    @cached_property
    def _paying(self) -> Flags:
        paying: Flags = self.bellman.rewards != 0
        return paying

    @cached_property
    def _largest_reward(self) -> float:
        return float(max(self.bellman.rewards.max(), -self.bellman.rewards.min()))

    def _gains(
        self, rivals: Integers, leaders: Integers, estimate: Estimate
    ) -> tuple[Floats, Floats]:
        """How much better each rival is than its leader, and how much of that may be rounding."""
        equation, model, count = self.equation, self.equation.model, len(rivals)
        rows = np.append(rivals, leaders)
        pairs = equation.pairs[rows if self.rows is None else self.rows[rows]]
        outcomes, lengths = entries_of_rows(model.offsets, pairs)
        sides = np.repeat(np.arange(2 * count), lengths)
        possible = model.probabilities[outcomes] > 0
        outcomes, sides = outcomes[possible], sides[possible]
        comparisons = sides % count
        chances = np.where(sides < count, 1, -1) * equation.probabilities[outcomes]

        def net(amounts: Floats, sizes: Floats) -> tuple[Floats, Floats]:
            """Σ chance · amount and its size, without amounts that both get equally often."""
            order = np.lexsort((amounts, comparisons))
            owners, amounts, signed = comparisons[order], amounts[order], chances[order]
            changes = (owners[1:] != owners[:-1]) | (amounts[1:] != amounts[:-1])
            begins = np.flatnonzero(np.append(True, changes))
            excess = np.add.reduceat(signed, begins)
            real = np.abs(excess) > equation.precision * np.add.reduceat(np.abs(signed), begins)
            gross = np.add.reduceat(np.abs(signed) * sizes[order], begins)
            firsts = np.searchsorted(owners[begins], np.arange(count))
            return (
                np.add.reduceat(real * excess * amounts[begins], firsts),
                np.add.reduceat(real * gross, firsts),
            )

        rewards = model.rewards[outcomes]
        begins = np.searchsorted(sides, np.arange(count, 2 * count))
        shared = np.clip(
            0, np.minimum.reduceat(rewards, begins), np.maximum.reduceat(rewards, begins)
        )
        rewards = rewards - shared[comparisons]
        now, now_size = net(rewards, np.abs(rewards))
        ends, targets = model.terminated[outcomes], model.next_states[outcomes]
        targets = targets if self.nodes is None else self.nodes[targets]
        then, then_size = net(
            np.where(ends, 0.0 - equation.base, estimate.values[targets]),
            np.where(ends, abs(equation.base), estimate.sizes[targets]),
        )
        last_digit = _LAST_DIGIT * np.abs(shared) * (now_size > 0)
        doubts = TIE * (now_size + equation.discount * then_size) + last_digit
        return now + equation.discount * then, doubts + equation.discount * TINY / TIE
