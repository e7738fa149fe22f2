"""Estimating a given policy's state values from experience, to set beside `evaluate_policy`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from wia_rl.agents.agent import Agent
from wia_rl.agents.given_policy import GivenPolicy
from wia_rl.agents.settings import Settings
from wia_rl.agents.values.rows import Row, pick
from wia_rl.agents.values.table import COLUMN, StateValues
from wia_rl.policies import PolicyLike, read_policy
from wia_rl.problem import EnvLike, Problem
from wia_rl.spaces import Flags

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Predictor(Agent):
    """Follows a policy, by which it is also scored, and learns a value for each state.

    Args:
        env: The environment.
        policy: In any form that `evaluate` takes. By default every allowed action is equally
            likely.
        **settings: See `Agent`; those on exploration have no effect.
    """

    _store_type = StateValues
    _saved: ClassVar = {"_given_policy": "policy", "_is_uniform": "uniform"}

    def __init__(
        self, env: EnvLike, policy: PolicyLike | None = None, **settings: Unpack[Settings]
    ) -> None:
        super().__init__(env, **settings)
        self._is_uniform, table = policy is None, np.zeros(self.n_states, int)
        if policy is not None:
            subject = Problem(env).subject(self.spaces, self.use_action_mask)
            table = read_policy(policy, subject).timeless()
        self._given_policy = GivenPolicy(table, self.n_actions)

    def act(self, state: int) -> int:
        store = self._value_store
        if self._is_uniform:
            draw = self.rng.random()
            return (
                pick(store.allowed[state], 1, draw) if store.masked else int(draw * self.n_actions)
            )
        action = self._given_policy.choose(0, state, self.rng)
        if store.masked and not store.allowed[state, action]:
            raise ValueError("the policy takes an action that the environment's mask forbids")
        return action

    def get_value_function(self) -> Row:
        """The estimate of each state's value under the policy; 0 where episodes only ever end."""
        states, store = slice(self.n_states), self._value_store
        return np.where(store.only_ends(states), 0.0, store.table[states, COLUMN])

    def action_values(self, observation: Any) -> Row:
        raise TypeError("prediction estimates state values only: see get_value_function()")

    def _state_value(self, state: int) -> float:
        return self._value_store.value(state, COLUMN)

    def _scored_choices(self, states: Any, masks: Flags | None) -> Any:
        policy, store = self._given_policy, self._value_store
        if not self._is_uniform:
            if len(policy.probabilities):
                return policy.probabilities[states]
            return policy.actions[0, states].astype(np.intp)
        if masks is None and store.masked:
            masks = store.allowed[states]
        elif masks is None:
            masks = np.ones_like(store.visits_of_many(states), bool)
        return masks / np.maximum(masks.sum(axis=-1, keepdims=True), 1)

    def _greedy_actions(self, states: Any, masks: Flags | None) -> Any:
        """The policy's likeliest actions."""
        choices = self._scored_choices(states, masks)
        return choices.argmax(axis=-1) if choices.dtype.kind == "f" else np.maximum(choices, 0)
