"""Reading a result's arrays by label, which hidden states share."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Floats
from wia_rl.policies import Choices
from wia_rl.problem import spaces_of
from wia_rl.spaces import NONE

_ROUNDING = 1e-10


def shared_number(model: MDP, numbers: Floats, state: Any, error: float = 0.0) -> float:
    """The number of the states with this label, if they have the same within its error."""
    if _is_unlisted(model, state) or model.unmet[(states := model.states_behind(state))[0]]:
        return np.nan
    lowest, highest = states[numbers[states].argmin()], states[numbers[states].argmax()]
    if model.observed and not _alike(numbers[lowest], numbers[highest], error):
        raise ValueError(
            f"there is no one value: {model.observed.describe_pair(lowest, highest)}, and they "
            f"are worth {numbers[lowest]:.6g} and {numbers[highest]:.6g}"
        )
    return float(numbers[states[0]])


def shared_numbers(model: MDP, numbers: Floats, error: float = 0.0) -> Floats:
    """The same for each label; NaN where its states differ, or where an estimate has no data."""
    if model.samples is not None:
        return np.where(model.unmet, np.nan, numbers)
    if not (model.observed and model.hides_state):
        return numbers
    firsts, chosen = model.observed.firsts, numbers[speakers(model)]
    live = np.where(model.terminal, chosen[model.observed.shown], numbers)
    lowest, highest = np.minimum.reduceat(live, firsts), np.maximum.reduceat(live, firsts)
    return np.where(_alike(lowest, highest, error), chosen, np.nan)


def action_in(model: MDP, policy: Integers, state: Any) -> Any:
    """The policy's action, as the user or the environment names it."""
    if model.spaces:
        is_new = _is_unlisted(model, state)
        action = 0 if is_new else int(policy[model._stand_ins[model.state_index(state)]])
        return model.spaces.actions.value(action)
    action = int(policy[model.states_behind(state)[0]])
    if model.observed:
        return copy.deepcopy(model.observed.actions[action])
    return action if model.action_labels is None else model.action_labels[action]


def choices_of(model: MDP, policy: Integers) -> Choices:
    """A policy that is the same behind each observation, for playing anywhere."""
    if model.spaces:
        return Choices.by_observation(policy[..., model._stand_ins], model.spaces)
    table = policy[..., speakers(model)] if model.hides_state else policy
    return Choices.fixed(table, spaces_of(model))


def _is_unlisted(model: MDP, observation: Any) -> bool:
    """Whether an estimate has rows only for what it met, and none for this."""
    return bool(model.spaces and model.spaces.grows and model.spaces.find(0, observation) == NONE)


def speakers(model: MDP) -> Integers:
    """A state for each observation: one in which play goes on, if there is one."""
    assert model.observed is not None
    return np.lexsort((model.terminal, model.observed.shown))[model.observed.firsts]


def _alike(first: Any, second: Any, error: float) -> Any:
    return np.isclose(first, second, _ROUNDING, 2 * error + 1e-14, equal_nan=True)
