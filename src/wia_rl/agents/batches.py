"""The numpy forms of the pieces that a one-step `target` is written with."""

from typing import Any

import numpy as np

from wia_rl.agents.learner import Learner
from wia_rl.agents.values.elementwise import is_elementwise
from wia_rl.agents.values.rows import FORBIDDEN, Row, row_maxima
from wia_rl.overrides import override_in
from wia_rl.spaces import NONE, Flags, Indices

# Up to this many table entries for each transition, counting over the table beats sorting.
_DENSE_RATIO = 8
_PIECES = ("q_value", "best_value", "expected_value", "choose_next")


class Batch:
    """Stands in for `self` in an `elementwise` target, whose arguments are then arrays."""

    def __init__(
        self, agent: Any, next_actions: Indices | None = None, next_masks: Flags | None = None
    ) -> None:
        self.agent, self.store = agent, agent._value_store
        self.discount_factor = agent.discount_factor
        self.next_actions, self.next_masks = next_actions, next_masks

    def values(self, next_states: Indices) -> Row:
        return self.store.rows(next_states, self.next_masks)  # type: ignore[no-any-return]

    def q_value(self, states: Indices, actions: Indices) -> Row:
        return self._entries(states * self.agent.n_actions + actions)

    def best_value(self, next_states: Indices) -> Row:
        return row_maxima(self.values(next_states))

    def expected_value(self, next_states: Indices) -> Row:
        values = np.ascontiguousarray(self.values(next_states).T)
        weights, best = self._weights(next_states, values), values.max(axis=0)
        shortfalls = np.where(weights > 0, best - values, 0.0)
        return best - (weights * shortfalls).sum(axis=0) / weights.sum(axis=0)  # type: ignore[no-any-return]

    def choose_next(self, next_states: Indices) -> Indices:
        if self.next_actions is not None:
            return self.next_actions
        return self.sample(next_states, self.values(next_states))

    def sample(self, states: Indices, values: Row) -> Indices:
        """An exploring action for each row of values."""
        running = self._weights(states, np.ascontiguousarray(values.T)).cumsum(axis=0)
        thresholds = self.agent.rng.random(len(states)) * running[-1]
        return ((running <= thresholds) & (running < running[-1])).sum(axis=0)  # type: ignore[no-any-return]

    def targets(self, rewards: Row, next_states: Indices, terminated: Flags) -> Row:
        """The agent's own `target`, for every transition."""
        agent = self.agent
        if is_elementwise(agent.target) and not override_in(agent, Learner, _PIECES):
            return np.where(terminated, rewards, type(agent).target(self, rewards, next_states))
        # Other code may branch on its arguments, so it gets them one at a time.
        targets = rewards.copy()
        for row in np.flatnonzero(~terminated).tolist():
            self.show_row(row, int(next_states[row]))
            targets[row] = agent.target(float(rewards[row]), int(next_states[row]))
        agent._promised_action = NONE
        return targets

    def show_row(self, row: int, next_state: int) -> None:
        """Put the agent where `update` would have it for this transition."""
        if self.next_masks is not None:
            self.store.restrict(next_state, self.next_masks[row])
        given = self.next_actions
        self.agent._promised_action = NONE if given is None else int(given[row])

    def move_toward(self, pairs: Indices, targets: Row) -> None:
        """Move each distinct pair toward its mean target."""
        distinct, means, counts = self._grouped(pairs, targets)
        steps = self.agent._step_schedule.take_many(distinct, counts)
        values = self._entries(distinct)
        self.store.q.ravel()[distinct] = values + steps * (means - values)

    def refuse_forbidden(self, next_states: Indices, terminated: Flags) -> None:
        """A forbidden next action must not enter a target."""
        if self.next_actions is None or (self.next_masks is None and not self.store.masked):
            return
        chosen = self.values(next_states)[np.arange(len(next_states)), self.next_actions]
        forbidden = (chosen == FORBIDDEN) & ~terminated
        if forbidden.any():
            raise ValueError(f"next_actions[{forbidden.argmax()}] is forbidden in its state")

    def _entries(self, pairs: Indices) -> Row:
        values: Row = self.store.q.take(pairs)
        if self.store.masked:
            values[values == FORBIDDEN] = self.store.initial_value
        return values

    def _grouped(self, pairs: Indices, targets: Row) -> tuple[Indices, Row, Indices]:
        """The distinct pairs, their mean targets and how often each occurs."""
        if self.store.q.size <= _DENSE_RATIO * len(pairs):
            counts, sums = np.bincount(pairs), np.bincount(pairs, targets)
            distinct = np.flatnonzero(counts > 0)
            counts, sums = counts[distinct], sums[distinct]
        else:
            distinct, groups, counts = np.unique(pairs, return_inverse=True, return_counts=True)
            sums = np.bincount(groups, targets)
        return distinct, sums / counts, counts

    def _weights(self, states: Indices, values: Row) -> Row:
        rule = self.agent.exploration
        visits = self.store.visits_of_many(states).T if rule._reads_visits else values
        return rule._weigh_block(values, visits)  # type: ignore[no-any-return]


class TwinBatch(Batch):
    """For an agent with two estimates, `q ± spread`, of which a coin picks the one to move."""

    def targets(self, rewards: Row, next_states: Indices, terminated: Flags) -> Row:
        self.spread = self.agent.spread
        self._side = np.where(self.agent.rng.random(len(rewards)) < 0.5, 1.0, -1.0)
        return super().targets(rewards, next_states, terminated)

    def show_row(self, row: int, next_state: int) -> None:
        super().show_row(row, next_state)
        self.agent._side = float(self._side[row])

    def move_toward(self, pairs: Indices, targets: Row) -> None:
        mean, spread, width = self.store.q.ravel(), self.spread.ravel(), self.agent.n_actions
        for side in (1.0, -1.0):
            if (own := self._side == side).any():
                distinct, means, counts = self._grouped(pairs[own], targets[own])
                # Each row of counts holds the first estimate's, and then the second's.
                counted = distinct + (distinct // width + (side < 0)) * width
                steps = self.agent._step_schedule.take_many(counted, counts)
                values = self._entries(distinct)
                half_changes = 0.5 * steps * (means - (values + side * spread[distinct]))
                mean[distinct] = values + half_changes
                spread[distinct] += side * half_changes

    def _spread_at(self, states: Indices, actions: Indices) -> Row:
        return self.spread[states, actions]  # type: ignore[no-any-return]

    def _favourite(self, states: Indices) -> Indices:
        return (self.values(states) + self._side[:, None] * self.spread[states]).argmax(axis=1)  # type: ignore[no-any-return]
