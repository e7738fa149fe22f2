"""Policies that users write out: arrays, which go by position, and dicts, which go by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.cells import cells_of, is_missing, plain
from wia_rl.problem import Subject
from wia_rl.spaces import NONE, Indexer, Listed, match


def as_mapping(policy: Any) -> Mapping[Any, Any] | None:
    """A dict as it is; and as one, a result's table, or a Series or DataFrame with labels."""
    if (columns := _columns_of(policy)) is not None:
        states, actions, *chances = (list(map(plain, cells_of(column))) for column in columns)
        if chances:
            return _chances_by_state(states, actions, *chances)
        if len(mapping := dict(zip(states, actions, strict=True))) < len(states):
            repeated = Counter(states).most_common(1)[0][0]
            raise ValueError(
                f"the policy has several rows for the state {repeated!r}. If it changes with "
                "time, pass the rows of one step, or the solution itself"
            )
        return {state: None if is_missing(action) else action for state, action in mapping.items()}
    if isinstance(policy, Mapping):
        return policy
    if not (hasattr(policy, "to_dict") and hasattr(policy, "axes")):
        return None
    labelled = [list(axis) != list(range(len(axis))) for axis in policy.axes]
    if policy.ndim == 2 and any(labelled):
        return (
            policy.to_dict("index")
            if labelled[1]
            else dict(zip(policy.index, policy.values, strict=True))
        )
    is_numeric = np.asarray(policy).dtype.kind in "biuf"
    return policy.to_dict() if policy.ndim == 1 and (labelled[0] or not is_numeric) else None


def _chances_by_state(states: list[Any], actions: list[Any], chances: list[Any]) -> dict[Any, Any]:
    rows: dict[Any, dict[Any, Any]] = {}
    for state, action, chance in zip(states, actions, chances, strict=True):
        if action in rows.setdefault(state, {}):
            raise ValueError(
                f"the policy has several rows for the action {action!r} in the state {state!r}"
            )
        rows[state][action] = np.nan if is_missing(chance) else chance
    return rows


def _columns_of(table: Any) -> list[Any] | None:
    """`state`, `action` and any `probability`. The first two hold labels, even if 0, 1, 2."""
    if getattr(getattr(table, "index", None), "name", None) == "state":
        table = table.reset_index() if table.ndim == 2 or table.name == "action" else None
    names = table if isinstance(table, Mapping) else getattr(table, "columns", ())
    if "state" in names and "action" in names and getattr(table["state"], "ndim", 0) == 1:
        if any(str(name).startswith("low[") for name in names):
            raise TypeError(
                "the rows of this table are bins, and not observations. Pass the solution itself, "
                "or on its model the column `action` as an array"
            )
        return [table[name] for name in ("state", "action", "probability") if name in names]
    return None


def table_from_array(policy: Any, shape: tuple[int, int]) -> NDArray[Any]:
    """None, NaN and −1 stand for no action."""
    array = np.asarray(policy)
    if array.dtype == object and array.ndim:
        with suppress(TypeError, ValueError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            "a policy must be an agent, a solution, an array of action numbers or probabilities, "
            f"a dict, a function or an object with predict, got {type(policy).__name__}"
        )
    if array.shape == shape:
        return np.where(np.isnan(array).all(axis=1, keepdims=True), 0.0, array).astype(float)
    if array.shape != shape[:1]:
        raise ValueError(
            f"a policy must be {shape[0]} actions or {shape} probabilities, "
            f"got the shape {array.shape}. A solution's arrays may skip states that cannot be "
            "reached, so pass the solution itself"
        )
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), NONE, array)
        if not (whole := (array == np.floor(array)) & np.isfinite(array)).all():
            raise ValueError(
                f"the policy has the action {array[whole.argmin()]} in state {whole.argmin()}"
            )
    return array.astype(np.intp)


def table_from_dict(policy: Mapping[Any, Any], subject: Subject) -> NDArray[Any]:
    """Keys are labels or observations. A value is an action, or its probabilities."""
    spaces, keys = subject.spaces, Listed(list(policy))
    if not keys.size:
        raise ValueError("the policy is an empty dict")
    # A dict is written either in the model's labels or in what the environment shows.
    in_labels = spaces.state_labels is not None and spaces.state_labels.find(keys.value(0)) != NONE
    names = [
        [*spaces.names(axis), *[spaces.shown(axis)] * subject.is_env][:: 1 if in_labels else -1]
        for axis in (0, 1)
    ]
    rows = match([keys], names[0])
    if rows is not None and (rows == NONE).all():
        raise ValueError(
            f"the policy has keys such as {keys.value(0)!r}, but the problem has states such as "
            f"{spaces.names(0)[0].value(0)!r}"
        )
    table = table_from_actions(list(policy.values()), names[1])
    blank = np.zeros_like(table[:1]) if table.ndim == 2 else [NONE]
    return table if rows is None else np.concatenate([table, blank])[rows]


def table_from_actions(values: Sequence[Any], names: Sequence[Indexer]) -> NDArray[Any]:
    """A row for each value, under the first of the actions' names that has them all."""
    for actions in names:
        rows = [_row(value, actions) for value in values]
        if not any(row is None for row in rows):
            break
    else:
        strange = next(value for value in values if _row(value, names[0]) is None)
        raise ValueError(
            f"the policy has the action {strange!r}, but the problem has actions such as "
            f"{names[0].value(0)!r}"
        )
    if all(type(row) is int for row in rows):
        return np.array(rows, np.intp)
    table = np.zeros((len(rows), actions.size))
    for chances, row in zip(table, rows, strict=True):
        if type(row) is not int:
            chances[:] = row
        elif row != NONE:
            chances[row] = 1
    return table


def _row(value: Any, actions: Indexer) -> Any:
    """An action's number, `NONE` for no action, probabilities, or else None."""
    if (number := actions.find(value)) != NONE or value is None:
        return int(number)
    if isinstance(value, Mapping):
        numbers = list(map(actions.find, value))
        return None if NONE in numbers else np.bincount(numbers, list(value.values()), actions.size)
    if isinstance(value, (list, tuple, np.ndarray)) and np.shape(value) == (actions.size,):
        return np.asarray(value, float) if np.asarray(value).dtype.kind in "biuf" else None
    return None
