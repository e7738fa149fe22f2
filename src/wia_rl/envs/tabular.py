"""Any finite model as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from wia_rl.dynamics.sampling import Sampler, sampler_of
from wia_rl.envs.base import (
    DiscreteEnvironment,
    Info,
    counted,
    forbidden_action,
    index,
    success_info,
)
from wia_rl.envs.fixed import Fixed
from wia_rl.envs.rendering import Frame, state_picture
from wia_rl.mdp import MDP
from wia_rl.problem.conversions import conversion_of
from wia_rl.problem.description import Description, spaces_of
from wia_rl.spaces import Indexer, shown_masks

Outcomes = tuple[tuple[float, int, float, bool], ...]


class TabularEnv(DiscreteEnvironment):
    """Samples an `MDP`, with one uniform draw for each reset and each step.

    `info` holds `"success"` (also as `"is_success"`) if the model defines it, and `"action_mask"`
    if it forbids anything. A forbidden action is an error. States and actions whose labels are
    whole numbers are shown as those, and any others as their numbers in the model.

    Args:
        mdp: The model.
        max_episode_steps: The time limit; −1 for none. By default ten steps for each state, and
            at least 1,000.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.

    Attributes:
        model: The `MDP`.
        s: The current state.
        fallback_action: What `step` does in place of a forbidden action; `None` if it raises.
    """

    model = Fixed[MDP]()
    n_states = Fixed[int]()
    n_actions = Fixed[int]()
    fallback_action: int | None = None

    def __init__(
        self, mdp: MDP, max_episode_steps: int | None = None, *, render_mode: str | None = None
    ) -> None:
        if not isinstance(mdp, MDP):
            way_out = "make one with model_of(env)" if hasattr(mdp, "step") else conversion_of(mdp)
            raise TypeError(
                f"mdp must be an MDP, got {type(mdp).__name__}; {way_out or 'see MDP.from_table'}"
            )
        if mdp.hides_state:
            raise ValueError(
                "this model has hidden state, which a TabularEnv would show. Use wia_rl.tabulate "
                "on the environment that it came from"
            )
        self.model = mdp
        self.n_states, self.n_actions = mdp.n_states, mdp.n_actions
        spaces = spaces_of(mdp)
        self._states, self._actions = spaces.observations, spaces.actions
        self.observation_space, self.action_space = (
            Discrete(span["size"], start=span["start"]) for span in map(spaces.span, (0, 1))
        )
        self._is_masked = not mdp.allowed.all() or self.action_space.n != mdp.n_actions
        super().__init__(max_episode_steps, self._suited_limit(), render_mode)

    def describe(self) -> Description:
        """The model and the time limit."""
        return Description(
            spaces=spaces_of(self.model),
            model=lambda: self.model,
            can_set_start=True,
            masks=lambda: self.model.allowed,
            time_limit=self._time_limit,
        )

    def step(self, action: int) -> tuple[int, float, bool, bool, Info]:
        """Take an action; returns `(state, reward, terminated, truncated, info)`."""
        model, action, state = self.model, self._begin_step(action), self._row()
        forbidden = self._is_masked and not model.allowed[state, action]
        if forbidden:
            if self.fallback_action is None:
                raise self._forbidden(state, action)
            action = self.fallback_action
        outcome = self._sampler.outcome(state, action, self.np_random.random())
        self.s = int(self._states.value(model.next_states.item(outcome)))
        terminated = model.terminated.item(outcome)
        info = self._info(model.successes is not None and model.successes.item(outcome), forbidden)
        return self.s, model.rewards.item(outcome), terminated, self._end_step(terminated), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions the model allows in the current state."""
        if not self._is_masked:
            return self._mask_from(None)
        return shown_masks(self._mask_from(self.model.allowed), self._actions)

    @property
    def P(self) -> Mapping[int, Mapping[int, Outcomes]]:
        """Gymnasium's table, read-only: `P[s][a]` lists (probability, state, reward, terminated).

        It says what `step` does, so an action that `step` refuses has no entry.
        """
        return self._table

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        """Gymnasium's name for `model.start`, which is in the order of the model's states."""
        return self.model.start

    def __getstate__(self) -> dict[str, Any]:
        caches = ("_sampler", "_table")
        return {name: value for name, value in super().__getstate__().items() if name not in caches}

    @cached_property
    def _sampler(self) -> Sampler:
        return sampler_of(self.model)

    @cached_property
    def _table(self) -> Mapping[int, Mapping[int, Outcomes]]:
        model = self.model
        shown = self._states.values(model.next_states.astype(np.intp))
        columns = model.probabilities, shown, model.rewards, model.terminated
        outcomes = tuple(zip(*(column.tolist() for column in columns), strict=True))
        offsets = model.offsets.tolist()
        table = {}
        for state in range(model.n_states):
            pairs = range(state * model.n_actions, (state + 1) * model.n_actions)
            lists = [outcomes[offsets[pair] : offsets[pair + 1]] for pair in pairs]
            if self.fallback_action is not None:
                lists = [each or lists[self.fallback_action] for each in lists]
            table[self._states.value(state)] = MappingProxyType(
                {self._actions.value(action): each for action, each in enumerate(lists) if each}
            )
        return MappingProxyType(table)

    def _suited_limit(self) -> int:
        return max(1000, 10 * self.n_states)

    def _draw_start(self) -> int:
        return int(self._states.value(self._sampler.start(self.np_random.random())))

    def _checked_state(self, state: Any) -> int:
        return int(self._states.value(_index_in(self._states, "state", state)))

    def _action_index(self, action: Any) -> int:
        return _index_in(self._actions, "action", action)

    def _row(self) -> int:
        return self.s if self._states.plain_size else self._states.index(self.s, "s")

    def _forbidden(self, state: int, action: int) -> ValueError:
        allowed = self._actions.values(np.flatnonzero(self.model.allowed[state]))
        return forbidden_action(self._states.value(state), self._actions.value(action), allowed)

    def _facts(self) -> list[str]:
        sizes = {"state": getattr(self, "n_states", 0), "action": getattr(self, "n_actions", 0)}
        return counted(sizes)

    def _picture(self) -> Frame:
        return state_picture(self.n_states, self._row())

    def _info(self, success: bool = False, forbidden: bool = False) -> Info:
        info = {} if self.model.successes is None else success_info(success)
        if self._is_masked:
            mask = shown_masks(self.model.allowed[self._row()], self._actions)
            info["action_mask"] = mask.astype(np.int8)
        if self.fallback_action is not None:
            info["forbidden"] = forbidden
        return info

    def _text(self) -> str:
        labels = self.model.state_labels
        return super()._text() if labels is None else f"state {self.s}: {labels[self._row()]}\n"


def _index_in(indexer: Indexer, name: str, value: Any) -> int:
    return index(name, value, indexer.size) if indexer.plain_size else indexer.index(value, name)
