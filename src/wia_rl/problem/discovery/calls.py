"""Calling `reset` and `step`, in Gymnasium's form or the classic one."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import wrappers

from wia_rl.problem.calls import read_reset, read_step, takes_keyword
from wia_rl.problem.discovery.keys import observation_key
from wia_rl.problem.errors import NoModelError
from wia_rl.problem.layers import OBSERVERS, TRANSPARENT
from wia_rl.spaces.numbering import action_indexer

MaskOf = Callable[[Any, Any], Any]
SuccessOf = Callable[[Any, bool], bool | None]


class Result(NamedTuple):
    """What a call returned. A mask is one byte for each action, or None."""

    observation: Any
    key: Any
    mask: bytes | None
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool | None = None


class Calls:
    """An environment, less the outer wrappers that are known to change no outcome.

    Attributes:
        layers: The wrappers that are left, from the outside in, and the environment inside them.
        time_limit: The tightest limit of those that were taken off, or infinity.
    """

    def __init__(self, env: Any, mask_of: MaskOf | None, success_of: SuccessOf | None) -> None:
        self._actions = action_indexer(env.action_space)
        self.n_actions = self._actions.size
        self._mask_of, self._success_of = mask_of, success_of
        self.layers = layers_of(env)
        self.name = type(self.layers[-1]).__name__
        self._refuse_side_effects()
        self.time_limit = math.inf
        while type(env) in TRANSPARENT and not {"step", "reset"} & vars(env).keys():
            self.time_limit = min(self.time_limit, vars(env).get("_max_episode_steps", math.inf))
            env = env.env
            del self.layers[0]
        self._env = env

    def silence_checkers(self, undo: contextlib.ExitStack) -> None:
        """Gymnasium's checker would inspect the first calls, and keep what they return."""
        for layer in self.layers:
            if type(layer) is wrappers.PassiveEnvChecker:
                flags = {n: flag for n, flag in vars(layer).items() if n.startswith("checked_")}
                undo.callback(vars(layer).update, flags)
                vars(layer).update(dict.fromkeys(flags, True))

    def reset(self, seed: int | None = None) -> Result:
        if seed is None:
            returned = self._env.reset()
        elif takes_keyword(self._env.reset, "seed"):
            returned = self._env.reset(seed=seed)
        else:
            if callable(getattr(self._env, "seed", None)):
                self._env.seed(seed)
            returned = self._env.reset()
        observation, info = read_reset(returned, self._env.observation_space)
        return Result(observation, observation_key(observation), self._mask(observation, info))

    def step(self, action: int) -> Result:
        returned = self._env.step(self._actions.value(action))
        if type(returned) is not tuple or len(returned) != 5 or type(returned[4]) is not dict:
            returned = read_step(returned)
        observation, reward, terminated, truncated, info = returned
        terminated = bool(terminated)
        reward = float(reward.item() if type(reward) is np.ndarray else reward)
        if not math.isfinite(reward):
            raise NoModelError(f"{self.name} pays the reward {reward}; it must be finite")
        return Result(
            observation,
            observation_key(observation),
            None if terminated else self._mask(observation, info),
            reward,
            terminated,
            not terminated and bool(truncated),
            self._success_of and self._success_of(info, terminated),
        )

    def action(self, action: int) -> Any:
        return self._actions.value(action)

    def allowed(self, mask: bytes | None) -> list[int]:
        return [action for action in range(self.n_actions) if mask is None or mask[action]]

    def _mask(self, observation: Any, info: Any) -> bytes | None:
        mask = self._mask_of and self._mask_of(observation, info)
        if mask is None:
            return None
        flags = np.asarray(mask, dtype=bool).tobytes()
        return None if all(flags) else flags

    def _refuse_side_effects(self) -> None:
        for layer in self.layers:
            name = type(layer).__name__
            if isinstance(layer, OBSERVERS):
                doing = f"the wrapper {name} would record or show"
            elif getattr(layer, "render_mode", None) == "human":
                doing = f"{self.name} has render_mode='human', and would show"
            else:
                continue
            raise NoModelError(
                f"{doing} every step that exploring tries. Pass an environment that is built "
                "without rendering or recording"
            )


def layers_of(env: Any) -> list[Any]:
    """The wrappers of any kind, from the outside in, and the environment inside them."""
    layers = [env]
    while hasattr(inner := getattr(layers[-1], "__dict__", {}).get("env"), "step"):
        if any(inner is layer for layer in layers):
            break
        layers.append(inner)
    return layers
