"""The file that any result of the planners is saved in."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from wia_rl import files
from wia_rl.checks import number, whole_number
from wia_rl.files import Arrays, checked_array, narrowed
from wia_rl.mdp import MDP
from wia_rl.planning.iteration_log import Iteration
from wia_rl.planning.saving.outline import pack_outline, unpack_outline

VERSION = 1


def write_result(path: str | os.PathLike[str], result: Any) -> None:
    """Save to exactly this path."""
    header = {"format": "wia_rl solution", "version": VERSION, "result": type(result).__name__}
    arrays: Arrays = {}
    for name in _names(result):
        value = getattr(result, name)
        if name == "record":
            arrays |= {} if value is None else _stacked(value, result.model.n_states)
        elif isinstance(value, np.ndarray):
            arrays[name] = narrowed(value) if name == "policy" else value
        else:
            header[name] = np.asarray(value).item()
    files.write_archive(path, header | pack_outline(result.model, arrays), arrays)


def read_result(path: str | os.PathLike[str], kinds: Mapping[str, Any], model: MDP | None) -> Any:
    """The result in a file, as one of these classes, with this model or else its outline."""
    with files.opened(path, "solution", VERSION) as (header, arrays):
        kind, outline = kinds[header["result"]], unpack_outline(header, arrays)
        fields = {name: _field(name, header, arrays, outline) for name in _names(kind)}
    if model is not None:
        outline.check_is_of(model, os.fspath(path))
    return kind(model=model or outline, **fields)


def _names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.name != "model"]


def _stacked(record: tuple[Iteration, ...], n_states: int) -> Arrays:
    values = np.array([step.values for step in record], np.float64)
    policies = np.array([narrowed(step.policy) for step in record], None if record else np.uint8)
    return {
        "record.values": values.reshape(-1, n_states),
        "record.policy": policies.reshape(-1, n_states),
    }


def _field(name: str, header: dict[str, Any], arrays: Arrays, model: MDP) -> Any:
    states, pairs = (model.n_states,), model.allowed.shape
    match name:
        case "discount_factor":
            return number(name, header[name], 0, 1)
        case "iterations":
            return whole_number(name, header[name])
        case "error_bound" | "policy_loss_bound":
            # A partial result may have no finite bound.
            return number(name, header[name], 0) if np.isfinite(header[name]) else np.inf
        case "q_values":
            return checked_array(arrays, name, np.float64, pairs)
        case "best_actions":
            return checked_array(arrays, name, np.bool_, pairs)
        case "values_by_step":
            return checked_array(arrays, name, np.float64, (None, *states))
        case "policy" if header["result"] == "FiniteHorizonSolution":
            horizon = len(arrays["values_by_step"]) - 1
            return _policy(arrays, np.int32, (horizon, *states), model)
        case "policy":
            return _policy(arrays, np.intp, states, model)
        case "record" if arrays.keys() & {"record.values", "record.policy"}:
            values = checked_array(arrays, "record.values", np.float64, (None, *states))
            policies = checked_array(
                arrays, "record.policy", np.intp, values.shape, model.n_actions
            )
            return tuple(map(Iteration, values, policies))
        case "record":
            return None
    return checked_array(arrays, name, np.float64, states)


def _policy(arrays: Arrays, dtype: type, shape: tuple[int, ...], model: MDP) -> Any:
    policy = checked_array(arrays, "policy", dtype, shape, below=model.n_actions)
    if not model.allowed[np.arange(model.n_states), policy].all():
        raise ValueError("the policy takes a forbidden action")
    return policy
