"""From a model to its Bellman equation, with the common step reward taken out."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp import MDP
from wia_rl.mdp.averages import row_means
from wia_rl.mdp.graph import Integers, entries_of_rows
from wia_rl.planning.bellman import LARGE_COPY, Bellman, Floats

_ROUNDOFF = 2.0**-53
_SUMS_TO_ONE = 16 * _ROUNDOFF
_LARGE_TABLE = 2_000_000
_COSTLY_TO_COPY = 20_000


@dataclass(frozen=True, eq=False)
class Equation:
    """A model's Bellman equation in the shifted values V − base.

    Subtracting `step_reward` from every step lowers every value by the same amount and changes no
    decision. But values of 1 + 1e-36 and 1 + 2e-36 become 1e-36 and 2e-36, which float64 can tell
    apart. Each pair's probabilities are taken as divided by their sum.
    """

    model: MDP
    discount: float
    step_reward: float = 0.0
    finite_horizon: bool = False
    _is_released: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.model.largest_reward > 1e250:
            raise ValueError(
                f"a reward of magnitude {self.model.largest_reward:g} would overflow; "
                "rescale the rewards, and forbid actions with allowed= instead of a penalty"
            )

    @property
    def base(self) -> float:
        """The value of `step_reward` for ever."""
        return self.step_reward / (1 - self.discount) if self.step_reward else 0.0

    @cached_property
    def pairs(self) -> Integers:
        """The pair of each row."""
        return np.flatnonzero(self.model.allowed).astype(np.int32)

    @cached_property
    def precision(self) -> float:
        """A bound on the relative rounding error of a row's sum, probabilities included."""
        return (2 * self._longest_row + 10) * _ROUNDOFF + min(
            self.model.probability_error, _SUMS_TO_ONE
        )

    @cached_property
    def bellman(self) -> Bellman:
        model = self.model
        first: Integers = np.arange(model.n_states + 1, dtype=np.int32) * model.n_actions
        if len(self.pairs) < model.allowed.size:
            first = np.append(np.int32(0), model.allowed.cumsum(dtype=np.int32))[first]
        ending = np.zeros(len(self.pairs))
        if self._ends:
            outcomes = np.flatnonzero(model.terminated)
            rows = np.searchsorted(self._offsets, outcomes.astype(np.int32), side="right") - 1
            np.add.at(ending, rows, self.probabilities[outcomes])
        # A large model is spared the table of means, which it would keep.
        large = model.allowed.size > _LARGE_TABLE
        if self.step_reward or large or model.probability_error > _SUMS_TO_ONE:
            rewards = row_means(self._offsets, self.probabilities, self._shifted)
        else:
            rewards = model.expected_rewards[model.allowed]
        if self.discount == 1 and self._largest_gain > 0 > model.rewards.min():
            # A fair gamble must count as exactly free, or repeating it would seem to gain or lose.
            rewards[np.abs(rewards) <= 4 * _ROUNDOFF * self.reward_sizes()] = 0.0
        if self._is_released or not (self._ends or self.discount == 1):
            return Bellman(self._matrix(), rewards, ending, first, self.discount)
        matrix = _going_on(self._sparse(copy=True), model.terminated)
        del vars(self)["_offsets"]
        source = partial(_moves, model, self.probabilities, self.pairs)
        return Bellman(matrix, rewards, ending, first, self.discount, source)

    def release(self) -> None:
        """Free a large `bellman`. The next has no copy of the moves, if the model's own will do.

        That one serves only for values that are 0 wherever an episode ends.
        """
        if self.bellman.n_entries >= LARGE_COPY:
            del vars(self)["bellman"]
            vars(self)["_is_released"] = self._ends_in_free_loops and self.probabilities.all()

    def reward_sizes(self) -> Floats:
        """For each row, the amount to which the rounding error of its reward is proportional."""

        def sizes(block: slice) -> Floats:
            amounts: Floats = np.abs(self._shifted(block))
            amounts[self.model.terminated[block]] += abs(self.base)
            return amounts

        return row_means(self._offsets, self.probabilities, sizes)

    def reward_size(self, mean: float | Floats, scale: float) -> Any:
        """At least `reward_sizes`, for any row whose reward is at most `mean` in magnitude.

        A penalty thus counts only for the rows that pay it. That takes a pass over the rewards,
        which is spared unless one of them dwarfs `scale`.
        """
        shift = abs(2 * self.base if self._ends else self.step_reward)
        largest = self.model.largest_reward + shift
        if largest <= 100 * (scale + shift + 1):
            return largest
        return np.minimum(largest, mean + 2 * (self._largest_gain + shift))

    def table(self, by_row: NDArray[Any], forbidden: float) -> NDArray[Any]:
        """States × actions, from one entry for each row."""
        allowed = self.model.allowed
        if len(by_row) == allowed.size:
            return by_row.reshape(allowed.shape)
        table = np.full(allowed.shape, forbidden, dtype=by_row.dtype)
        table.ravel()[self.pairs] = by_row
        return table

    def actions(self, rows: Integers) -> Integers:
        return self.pairs[rows] - np.arange(0, self.model.allowed.size, self.model.n_actions)

    def rows(self, actions: Integers) -> Integers:
        return np.searchsorted(
            self.pairs, (np.arange(len(actions)) * self.model.n_actions + actions).astype(np.int32)
        )

    @cached_property
    def _ends(self) -> bool:
        """Whether terminations must be cut out of the matrix, which takes a copy of it.

        Over an unlimited, discounted horizon, ending in a free loop is the same as going on there.
        """
        model = self.model
        if not model.terminated.any():
            return False
        if self.finite_horizon or len(model.terminated) < _COSTLY_TO_COPY:
            return True
        return self.discount > 1 - 1e-5 or not self._ends_in_free_loops

    @cached_property
    def _ends_in_free_loops(self) -> bool:
        model = self.model
        states = np.unique(model.next_states[model.terminated])
        outcomes, lengths = entries_of_rows(model.offsets[:: model.n_actions], states)
        leaving = model.next_states[outcomes] != np.repeat(states, lengths)
        return not (leaving.any() or model.rewards[outcomes].any())

    @cached_property
    def _largest_gain(self) -> float:
        return float(self.model.rewards.max(initial=0.0))

    @cached_property
    def _offsets(self) -> Integers:
        offsets = self.model.offsets
        if len(self.pairs) == len(offsets) - 1:
            return offsets
        return np.append(offsets[self.pairs], offsets[-1:])

    @cached_property
    def _longest_row(self) -> int:
        return int(np.diff(self.model.offsets).max())

    @cached_property
    def probabilities(self) -> Floats:
        """Of each outcome."""
        given = self.model.probabilities
        if self.model.probability_error <= _SUMS_TO_ONE:
            return given
        totals = np.add.reduceat(given, self._offsets[:-1])
        normalised: Floats = given / np.repeat(totals, np.diff(self._offsets))
        return normalised

    def _matrix(self) -> Any:
        if self.model.is_dense:
            return self.probabilities.reshape(len(self.pairs), -1)
        return self._sparse(copy=False)

    def _sparse(self, copy: bool) -> Any:
        from scipy.sparse import csr_matrix

        arrays = (self.probabilities, self.model.next_states, self._offsets)
        return csr_matrix(arrays, shape=(len(self.pairs), self.model.n_states), copy=copy)

    def _shifted(self, block: slice) -> Floats:
        """An ending also gives up the step reward of all the steps that do not follow."""
        rewards, ends = self.model.rewards[block], self.model.terminated[block]
        shifted = rewards - self.step_reward
        if self._ends:
            shifted[ends] = rewards[ends] - self.base
        return shifted


def _going_on(matrix: Any, terminated: NDArray[np.bool_]) -> Any:
    matrix.data[terminated] = 0.0
    matrix.eliminate_zeros()
    return matrix


def _moves(model: MDP, probabilities: Floats, pairs: Integers, rows: Integers) -> Any:
    from scipy.sparse import csr_matrix

    outcomes, lengths = entries_of_rows(model.offsets, pairs[rows])
    arrays = probabilities[outcomes], model.next_states[outcomes], np.append(0, lengths.cumsum())
    return _going_on(csr_matrix(arrays, (len(rows), model.n_states)), model.terminated[outcomes])
