"""Steps of a policy, and how they change a summary of the rest of the episode.

Variances combine by the law of total variance, so no large squares are ever subtracted.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl import jit
from wia_rl.mdp import MDP
from wia_rl.mdp.backups import TINY, Indices, unsigned
from wia_rl.mdp.graph import Integers, entries_of_rows, reachable
from wia_rl.planning.bellman import Floats

# The rows of a summary, which has a column for each state and a last one for "ended".
MEAN, VARIANCE, LENGTH, SUCCESS, CUT = range(5)
# From this many entries on, scipy's quicker sums repay the time that it takes to import.
_MANY_ENTRIES = 10_000


@dataclass(frozen=True, eq=False)
class Jump:
    """Some steps of the policy, as a list for each state of where they may lead.

    Attributes:
        surprises: Each outcome's probability times the amount by which its reward exceeds the mean.
        summary: Of these steps alone.
    """

    begins: Integers
    owners: Integers
    targets: Integers
    probabilities: Floats
    surprises: Floats
    summary: Floats

    def before(self, rest: Floats) -> Floats:
        """The summary of these steps followed by `rest`."""
        if len(self.targets) == len(self.begins):
            return self.summary + rest.take(self.targets, axis=1)
        total = self._expected(rest)
        spread = rest[MEAN].take(self.targets)
        spread -= total[MEAN].take(self.owners)
        between = self.probabilities * spread
        between += self.surprises
        between += self.surprises
        between *= spread
        total[VARIANCE] += np.bincount(self.owners, between)
        total += self.summary
        return total

    def repeated(self, count: int, rest: Floats) -> Floats:
        """`before` so many times, compiled, for a `rest` that is made of this same single step."""
        buffers = np.array([rest.T, rest.T], order="C")
        jit.call(_prepend, *self._likeliest_first, buffers, count)
        summary: Floats = buffers[count % 2].T.copy()
        return summary

    @cached_property
    def _likeliest_first(self) -> tuple[Indices, Indices, Floats, Floats, Floats]:
        order = np.lexsort((-self.probabilities, self.owners))
        offsets, targets = np.append(self.begins, len(order)), self.targets[order]
        amounts = self.probabilities[order], 2 * self.surprises[order], self.summary.T.copy()
        return unsigned(offsets), unsigned(targets), *amounts

    def merged(self) -> Jump:
        """The same jump, with each state's outcomes that lead to the same place made one."""
        size = len(self.begins)
        if len(self.targets) == size:
            return self
        cells, places = np.unique(self.owners * size + self.targets, return_inverse=True)
        owners, targets = np.divmod(cells, size)
        begins = np.searchsorted(owners, np.arange(size))
        chances, surprises = (_sums(places, part) for part in (self.probabilities, self.surprises))
        return Jump(begins, owners, targets, chances, surprises, self.summary)

    def _expected(self, rest: Floats) -> Floats:
        if len(self.targets) > _MANY_ENTRIES:
            return np.array([self._matrix @ row for row in rest])
        weighted = rest.take(self.targets, axis=1) * self.probabilities
        return np.add.reduceat(weighted, self.begins, axis=1)

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csr_matrix

        offsets, size = np.append(self.begins, len(self.targets)), len(self.begins)
        return csr_matrix((self.probabilities, self.targets, offsets), shape=(size, size))

    def double(self, count: int, rest: Floats) -> Floats:
        """The summary of `count` of these jumps followed by `rest`, by repeated squaring."""
        size, summary, targets = len(self.begins), self.summary, self.targets
        if len(targets) == size:
            for bit in range(count.bit_length()):
                if count >> bit & 1:
                    rest = summary + rest.take(targets, axis=1)
                summary, targets = summary + summary.take(targets, axis=1), targets[targets]
            return rest
        cells = self.owners * size + targets
        moves = _sums(cells, self.probabilities, size * size).reshape(size, -1)
        surprises = _sums(cells, self.surprises, size * size).reshape(size, -1)

        def prepend(later: Floats) -> tuple[Floats, Floats]:
            total = later @ moves.T
            spread = later[MEAN] - total[MEAN][:, None]
            combined = moves * spread + surprises
            total[VARIANCE] += np.einsum("ij,ij->i", spread, combined + surprises)
            return summary + total, combined

        while count:
            if count & 1:
                rest = prepend(rest)[0]
            count >>= 1
            if count:
                summary, combined = prepend(summary)
                surprises = combined @ moves + moves @ surprises
                moves = moves @ moves
                # Rounding must not compound, and subnormal numbers are slow.
                moves /= moves.sum(axis=1, keepdims=True)
                negligible = moves < 1e-100
                moves[negligible] = surprises[negligible] = 0.0
        return rest


def _prepend(
    offsets: Indices,
    targets: Indices,
    probabilities: Floats,
    twice_surprises: Floats,
    summary: Floats,
    buffers: Floats,
    count: int,
) -> None:
    """A state's five figures lie side by side here, so one pass over its moves serves them all."""
    for step in range(count):
        rest, total = buffers[step % 2], buffers[1 - step % 2]
        for state in range(len(summary)):
            # Means are measured from the likeliest, so the square taken off below is a small one.
            target, chance = targets[offsets[state]], probabilities[offsets[state]]
            typical, shift, variance = rest[target, MEAN], 0.0, chance * rest[target, VARIANCE]
            success, cut = chance * rest[target, SUCCESS], chance * rest[target, CUT]
            for entry in range(np.uint32(offsets[state] + 1), offsets[state + 1]):
                target, chance = targets[entry], probabilities[entry]
                spread = rest[target, MEAN] - typical
                shift += chance * spread
                between = spread * (chance * spread + twice_surprises[entry])
                variance += chance * rest[target, VARIANCE] + between
                success += chance * rest[target, SUCCESS]
                cut += chance * rest[target, CUT]
            total[state, MEAN] = summary[state, MEAN] + (typical + shift)
            total[state, VARIANCE] = summary[state, VARIANCE] + (variance - shift * shift)
            total[state, LENGTH] = rest[state, LENGTH] + rest[state, CUT]
            total[state, SUCCESS] = summary[state, SUCCESS] + success
            total[state, CUT] = cut if cut > TINY else 0.0


def _sums(groups: Integers, amounts: Floats, count: int = 0) -> Floats:
    return np.bincount(groups, amounts, count).astype(float, copy=False)


def one_step(model: MDP, policy: NDArray[Any], prune: bool) -> tuple[Floats, Jump, Floats]:
    """The start distribution, one step, and the summary of a step that is the last allowed."""
    if policy.ndim == 1:
        pairs = np.arange(model.n_states) * model.n_actions + policy
    else:
        pairs = np.flatnonzero(policy)
    outcomes, lengths = entries_of_rows(model.offsets, pairs)
    owners = np.repeat(pairs // model.n_actions, lengths)
    chances = model.probabilities[outcomes]
    if policy.ndim == 2:
        chances *= np.repeat(policy.ravel()[pairs], lengths)
    ended = model.n_states
    targets = np.where(model.terminated[outcomes], ended, model.next_states[outcomes])
    kept = chances > 0
    live = np.ones(ended + 1, dtype=bool)
    if prune and np.count_nonzero(kept) > ended:
        offsets = np.searchsorted(owners[kept], np.arange(ended + 2))
        live = reachable(offsets, targets[kept], np.append(np.flatnonzero(model.start), ended))
        kept &= live[owners]

    numbers = np.cumsum(live) - 1
    outcomes = outcomes[kept]
    owners = numbers[np.append(owners[kept], ended)]
    targets = numbers[np.append(targets[kept], ended)]
    begins = np.searchsorted(owners, np.arange(numbers[-1] + 1))
    chances = np.append(chances[kept], 1.0)
    chances /= np.add.reduceat(chances, begins)[owners]
    rewards = np.append(model.rewards[outcomes], 0.0)
    going_on = targets != numbers[-1]
    succeeding = np.zeros(len(targets))
    if model.successes is not None:
        succeeding[:-1] = model.successes[outcomes]

    def expect(amounts: NDArray[Any]) -> Floats:
        return np.add.reduceat(chances * amounts, begins)

    summary = np.zeros((5, len(begins)))
    summary[MEAN] = rewards[begins] + expect(rewards - rewards[begins][owners])
    deviations = rewards - summary[MEAN][owners]
    summary[VARIANCE] = expect(deviations * deviations)
    summary[LENGTH, :-1] = 1.0
    last = summary.copy()
    summary[SUCCESS] = expect(succeeding * ~going_on)
    last[SUCCESS], last[CUT] = expect(succeeding), expect(going_on)
    step = Jump(begins, owners, targets, chances, chances * deviations, summary)
    return np.append(model.start, 0.0)[live], step, last
