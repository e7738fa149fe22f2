"""What `reset` and `step` return, in Gymnasium's form or the classic one, and where masks are."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from wia_rl.problem.description import SuccessRule
from wia_rl.spaces import MASK_KEY, by_component
from wia_rl.spaces.numbering import action_indexer

Info = Mapping[str, Any]
MaskSource = Callable[[Any], Any]
"""From the observation just returned to its mask, where `info` has none."""

SUCCESS_KEYS = ("success", "is_success")


def read_reset(result: Any, observation_space: Any) -> tuple[Any, Info]:
    """The observation and the info. A classic observation may be a pair too."""
    if not (isinstance(result, tuple) and len(result) == 2):
        return result, {}
    if result[1] is None:
        return result[0], {}
    parts = getattr(observation_space, "spaces", None)
    ends_in_dict = isinstance(parts, tuple) and isinstance(parts[-1], Mapping)
    if not isinstance(result[1], dict) or (ends_in_dict and observation_space.contains(result)):
        return result, {}
    return result


def read_step(result: Any) -> tuple[Any, Any, Any, Any, Info]:
    """Gymnasium's five values."""
    count = len(result) if isinstance(result, (tuple, list)) else 0
    if count not in (4, 5) or not isinstance(result[-1], (Mapping, type(None))):
        raise TypeError(
            "step must return (observation, reward, terminated, truncated, info), or the classic "
            f"(observation, reward, done, info), with a dict as info; got {result!r:.200}"
        )
    info = result[-1] or {}
    if count == 5:
        return result[0], result[1], result[2], result[3], info
    truncated = result[2] and info.get("TimeLimit.truncated", False)
    return result[0], result[1], result[2] and not truncated, truncated, info


def success_of(info: Info, terminated: bool, rule: SuccessRule | None, base: Any) -> bool | None:
    """What the environment itself says of success, or else what our rule for its base does."""
    for key in SUCCESS_KEYS:
        if info.get(key) is not None:
            return bool(info[key])
    return bool(rule(getattr(base, "s", None), terminated)) if rule else None


def private_copy(value: Any) -> Any:
    """An observation or a mask that stays as it is when the environment changes its own."""
    if type(value) in (int, float, str):
        return value
    if type(value) is tuple:
        return tuple([item if type(item) is int else private_copy(item) for item in value])
    return value.copy() if type(value) is np.ndarray else copy.deepcopy(value)


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    """Whether the function can be called with this keyword."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        return False  # A built-in that does not say.
    return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def observes_masks(observation_space: Any) -> bool:
    """Whether the mask is an item of the observation, as in RLlib and PettingZoo."""
    parts = getattr(observation_space, "spaces", None)
    return isinstance(parts, Mapping) and MASK_KEY in parts


def masks_method(env: Any, described: Any) -> Callable[[], Any] | None:
    """The outermost `action_masks` that is about this action space, as MaskablePPO calls it.

    `described` is an environment whose masks are in its `info` as well, if it has any.
    """
    layer, actions = env, env.action_space
    while layer is not described and layer.action_space == actions:
        if callable(method := getattr(layer, "action_masks", None)):
            return method  # type: ignore[no-any-return]
        if not isinstance(layer, gym.Wrapper):
            break
        layer = layer.env
    return None


def mask_source(env: Any, described: Any) -> MaskSource | None:
    """Where a single environment's masks come from, other than `info`."""
    if observes_masks(env.observation_space):
        return lambda observation: observation[MASK_KEY]
    if method := masks_method(env, described):
        actions = action_indexer(env.action_space)
        return lambda observation: by_component(method(), actions)
    return None
