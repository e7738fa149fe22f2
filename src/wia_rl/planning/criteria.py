"""What is maximised. A criterion poses the equation that methods solve, and reads their answer."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.mdp.backups import TIE, TINY
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Bellman, Estimate, Flags, Floats
from wia_rl.planning.equation import Equation
from wia_rl.planning.errors import EndlessLoop, endless_loss, unbounded
from wia_rl.planning.graphs import completed, heading
from wia_rl.planning.ties import Ties
from wia_rl.planning.undiscounted import STOP, reduce

_NEAR_UNDERFLOW = 1e-240


class Criterion(ABC):
    """Methods see only `bellman`. By default its states and rows are those of `equation`."""

    equation: Equation
    bellman: Bellman
    ties: Ties

    @abstractmethod
    def choose(self, tied: Flags, best: Floats) -> Integers:
        """The first tied row, except where ties hide the way to the end."""

    @abstractmethod
    def tables(
        self, estimate: Estimate, correction: float | Floats, tied: Flags
    ) -> tuple[Floats, Flags]:
        """For each row of `equation`, its corrected value and whether it is a best one."""

    def finish(self) -> None:  # noqa: B027
        """Free what only solving and proving needed."""

    def by_state(self, values: Floats) -> Floats:
        return values

    def actions(self, policy: Integers) -> Integers:
        return self.equation.actions(policy)

    def rows(self, actions: Integers) -> Integers:
        """A user's policy as rows from which improvement can start."""
        return self.equation.rows(actions)

    def reward_sizes(self) -> Floats:
        return self.equation.reward_sizes()


class DiscountedReward(Criterion):
    def __init__(self, model: MDP, discount: float, step_reward: float) -> None:
        self.equation = Equation(model, discount, step_reward)
        self.bellman = self.equation.bellman
        self.ties = Ties(self.equation, self.bellman)

    def choose(self, tied: Flags, best: Floats) -> Integers:
        policy = self.bellman.first_of(tied)
        if ((best > 0) & (best < _NEAR_UNDERFLOW)).any():
            # Further out the goal's pull underflows, and all safe moves tie.
            pulled = best > 1e3 * TINY / TIE
            onward = heading(self.bellman, tied & self.bellman.per_row(pulled), tied)
            policy = np.where(pulled | (onward < 0), policy, onward)
        return policy

    def tables(
        self, estimate: Estimate, correction: float | Floats, tied: Flags
    ) -> tuple[Floats, Flags]:
        if isinstance(correction, np.ndarray):
            return self.bellman.backup(estimate.values + correction) + self.equation.base, tied
        return estimate.q + (self.bellman.discount * correction + self.equation.base), tied


class TotalReward(Criterion):
    """With no discount. Methods solve the reduced equation, which has a single solution."""

    def __init__(self, model: MDP) -> None:
        self.equation = Equation(model, 1.0)
        try:
            self._reduction = reduce(self.equation.bellman)
        except EndlessLoop as loop:
            raise unbounded(model.name_state(loop.state)) from None
        self.bellman = self._reduction.bellman
        self._is_reduced = self.bellman is not self.equation.bellman
        if self._is_reduced:
            self.equation.release()
        if self._reduction.doomed.any() and self._all_is_lost():
            raise endless_loss()
        self.ties = Ties(self.equation, self.bellman, self._reduction.rows, self._reduction.nodes)

    def choose(self, tied: Flags, best: Floats) -> Integers:
        real, cycles = self._reduction.rows != STOP, self.bellman.cycles
        if cycles is None or not real.all():
            return _arriving(self.bellman, tied, real)
        policy = self.bellman.first_of(tied)
        within = _arriving(cycles.bellman, tied[cycles.rows], real[cycles.rows])
        policy[cycles.states] = cycles.rows[within]
        return policy

    def tables(
        self, estimate: Estimate, correction: float | Floats, tied: Flags
    ) -> tuple[Floats, Flags]:
        original = self.equation.bellman
        if not self._is_reduced and not np.any(correction):
            return estimate.q, tied
        sizes = estimate.sizes[self._reduction.nodes]
        values = self.by_state(estimate.values)
        q = original.backup(values)
        tied = Ties(self.equation, original).best_rows(Estimate(values, q, sizes), original.best(q))
        if np.any(correction):
            q = original.backup(self.by_state(estimate.values + correction))
        return q, tied

    def finish(self) -> None:
        if self._is_reduced:
            self.bellman.set_aside()

    def by_state(self, values: Floats) -> Floats:
        return self._reduction.values(values) if self._is_reduced else values

    def actions(self, policy: Integers) -> Integers:
        return super().actions(self._reduction.policy(self.equation.bellman, policy))

    def rows(self, actions: Integers) -> Integers:
        return self._reduction.reduced_policy(super().rows(actions))

    def reward_sizes(self) -> Floats:
        return self._reduction.by_row(super().reward_sizes())

    def _all_is_lost(self) -> bool:
        """Whether only states in which nothing more happens escape endless loss."""
        model, bellman = self.equation.model, self.bellman
        # A state that is paid, and that no episode ends in, settles it with no search.
        paid = np.zeros(bellman.n_states, dtype=bool)
        paid[bellman.owners[bellman.rewards != 0]] = True
        paid[self._reduction.nodes[model.next_states[model.terminated]]] = False
        if paid.any():
            return False
        return bool((self._reduction.doomed | model.terminal | model.free_loops()).all())


def _arriving(bellman: Bellman, tied: Flags, real: Flags) -> Integers:
    """A policy that ends: if possible by tied rows, and by a `real` ending before a stop."""
    ends = bellman.ending > 0
    policy = heading(bellman, tied & ends & real, tied)
    return completed(completed(policy, bellman, tied & ends, tied), bellman, ends)
