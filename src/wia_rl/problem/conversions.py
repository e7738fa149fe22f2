"""The line that makes a model of what was passed in place of one."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from wia_rl.mdp.forms.nested import is_nested


def conversion_of(value: Any) -> str | None:
    """How to make a model of something that is no environment, if it looks like a peer's."""
    if is_nested(value):
        return "make a model of it with MDP.from_table(P)"
    if all(hasattr(value, name) for name in ("Q", "R", "s_indices", "a_indices")):
        rest = 'layout="sas"' if value.s_indices is None else "pairs=(ddp.s_indices, ddp.a_indices)"
        return f"make a model of it with MDP.from_matrices(ddp.Q, ddp.R, {rest})"
    is_sequence = isinstance(value, (list, tuple)) and len(value) > 0
    if isinstance(value, tuple) and len(value) == 2 and _is_array(value[1]):
        return "if it is (P, R), make a model of it with MDP.from_matrices(P, R)"
    if isinstance(value, Mapping) and any(map(_is_matrix, value.values())):
        return "make a model of it with MDP.from_matrices(transitions, rewards)"
    if isinstance(value, Mapping) and not any(isinstance(key, str) for key in value):
        return "P[state][action] must be a list of (probability, next_state, reward, terminated)"
    if (
        isinstance(value, Mapping)
        or hasattr(value, "columns")
        or (is_sequence and isinstance(value[0], Mapping))
    ):
        return (
            "if it has a row for each outcome, make a model of it with MDP.from_table(table). "
            "If it is a log of steps, use learn_from_log"
        )
    if is_sequence or _is_array(value):
        return "make a model of it with MDP.from_matrices(transitions, rewards)"
    return conversion_of_table(value)


def conversion_of_table(env: Any, known: Any = None) -> str | None:
    """How to take on trust an environment's outermost `P`, unless it is that of a `known` base."""
    holder, path = env, "env"
    while isinstance(holder, gym.Wrapper) and not hasattr(holder, "P"):
        holder, path = holder.env, f"{path}.env"
    if holder is not env and not isinstance(holder, gym.Wrapper):
        path = "env.unwrapped"
    table = None if holder is known else getattr(holder, "P", None)
    if is_nested(table):
        line, caveat = f"MDP.from_table({path}.P)", ""
    elif _is_array(table) or isinstance(table, (list, tuple)):
        # pymdptoolbox's solvers keep R as a tuple by action, which would be read by state.
        rewards = "rewards" if isinstance(getattr(holder, "R", ()), tuple) else f"{path}.R"
        line = f"MDP.from_matrices({path}.P, {rewards}{_layout_of(table)})"
        caveat = ", with terminal= if episodes end"
    else:
        return None
    return f"to plan on the P of {type(holder).__name__} as it is, make a model with {line}{caveat}"


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "tocsr")


def _is_matrix(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 2


def _layout_of(table: Any) -> str:
    shape: Any = getattr(table, "shape", ())
    return ', layout="ssa"' if len(shape) == 3 and shape[0] == shape[1] != shape[2] else ""
