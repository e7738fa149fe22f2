"""Policies that are tables, and matching their rows and columns with a problem's.

A table is whole numbers, with an action for each state (or for each step and state) and `NONE`
where it has none; or floats, with states × actions probabilities and zeros where it has none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wia_rl.problem import Subject
from wia_rl.spaces import NONE, Flags, Indices, Spaces, match, match_agent

Decide = Callable[[Any, Flags | None], NDArray[Any]]
"""The table's part for one state or an array of them, under these masks if there are any."""


class _Tabular(Protocol):
    def _as_choices(self) -> Choices: ...


class _Selects(Protocol):
    def select_action(self, state: Any, /) -> Any: ...


class _Predicts(Protocol):
    def predict(self, observation: Any, /) -> Any: ...


class _ArrayLike(Protocol):
    def __array__(self) -> Any: ...


PolicyLike = (
    _Tabular
    | _Selects
    | _Predicts
    | _ArrayLike
    | Mapping[Any, Any]
    | Sequence[Any]
    | Callable[..., Any]
)
"""An agent, a solution, an object with `predict`, an array, a dict or a function."""


class Choices(NamedTuple):
    """What an agent or a solution would do, in its own numbering.

    Attributes:
        of_agent: Whether it goes by observations and heeds masks, as an agent does.
        by_step: Whether it does so with an action for each step.
    """

    decide: Decide
    spaces: Spaces
    of_agent: bool = False
    by_step: bool = False

    @classmethod
    def fixed(cls, table: Any, spaces: Spaces, of_agent: bool = False) -> Choices:
        """From a table that takes no notice of masks."""
        array = np.asarray(table)
        if array.dtype.kind == "f":
            return cls(lambda states, masks: array[states], spaces, of_agent)
        return cls(lambda states, masks: array[..., states], spaces, of_agent)

    @classmethod
    def by_observation(cls, actions: NDArray[Any], spaces: Spaces) -> Choices:
        """From actions that give way to the first allowed, if forbidden or for a state unlisted."""
        # The last column serves `NONE`.
        padded = np.concatenate([actions, np.zeros_like(actions[..., :1])], axis=-1)

        def decide(states: Any, masks: Flags | None) -> NDArray[Any]:
            chosen = padded[..., states]
            if masks is None:
                return chosen
            is_allowed = masks[chosen] if masks.ndim == 1 else masks[np.arange(len(masks)), chosen]
            return np.where(is_allowed, chosen, masks.argmax(axis=-1))

        return cls(decide, spaces, of_agent=True, by_step=actions.ndim == 2)


def matches_of(
    spaces: Spaces, of_agent: bool, subject: Subject, axes: int = 2
) -> list[Indices | None]:
    """`match` for the subject's states, and then for its actions."""
    target = subject.spaces
    if of_agent:
        found = list(match_agent(spaces, target, subject.is_env))[:axes]
    else:
        found = [match(spaces.names(axis), target.names(axis)) for axis in range(axes)]
    for axis, numbers in enumerate(found):
        if numbers is not None and (numbers == NONE).all() and spaces.shown(axis).size:
            raise ValueError(spaces.mismatch_with(target, axis, "the policy"))
    return found


def translated(choices: Choices, subject: Subject) -> Decide:
    """`choices.decide` in the subject's numbering."""
    rows, columns = matches_of(choices.spaces, choices.of_agent, subject)
    if rows is None and columns is None:
        return choices.decide
    width = choices.spaces.actions.size
    columns = np.arange(width) if columns is None else columns
    shared = np.flatnonzero(columns != NONE)
    # The last item keeps `NONE` as it is.
    theirs = np.full(width + 1, NONE)
    theirs[columns[shared]] = shared

    def decide(states: Any, masks: Flags | None) -> NDArray[Any]:
        own_states, own_masks = states if rows is None else rows[states], None
        if masks is not None:
            own_masks = np.zeros((*masks.shape[:-1], width), bool)
            own_masks[..., columns[shared]] = masks[..., shared]
        # An agent whose table grows has an action for what it has never seen.
        known = np.asarray(own_states != NONE) | choices.spaces.grows
        table = np.asarray(choices.decide(own_states * known, own_masks))
        if table.dtype.kind != "f":
            return np.where(known, theirs[table], NONE)
        known = known & ~table[..., theirs[:-1] == NONE].any(axis=-1)
        return np.where(known[..., None] & (columns != NONE), table[..., columns], 0.0)

    return decide
