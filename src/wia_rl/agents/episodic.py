"""The bases of rules that remember the episode under way."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from wia_rl import checks
from wia_rl.agents.agent import Agent
from wia_rl.agents.memory.traces import Traces
from wia_rl.agents.settings import Settings
from wia_rl.agents.stateful import require_within
from wia_rl.problem import EnvLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


class EpisodicAgent(Agent):
    """A subclass sets `_episode_memory` to a buffer that lasts for one episode."""

    needs_order = True
    _saved: ClassVar[dict[str, str | None]] = {"_episode_memory": "episode"}
    _episode_memory: Any

    def finish(self, terminated: bool) -> None:
        self._episode_memory.length = 0

    def _is_full(self) -> bool:
        return self._episode_memory.length == self._episode_memory.capacity  # type: ignore[no-any-return]

    def _grow_buffers(self) -> None:
        self._episode_memory.grow()

    def _drop_episode(self) -> None:
        super()._drop_episode()
        self._episode_memory.length = 0


class TraceAgent(EpisodicAgent):
    """The base of agents that share each error among recent pairs.

    Args:
        env: The environment.
        trace_decay: λ in [0, 1]. Traces shrink by γλ a step, and are dropped below 10⁻¹².
        replacing_traces: Whether a visit sets a pair's trace to 1, or adds 1 to it. Adding can
            diverge where a pair recurs often.
        **settings: See `Agent`.
    """

    _saved: ClassVar = {"trace_decay": "trace_decay", "replacing_traces": "replacing_traces"}
    _episode_memory: Traces

    def __init__(
        self,
        env: EnvLike,
        *,
        trace_decay: float = 0.9,
        replacing_traces: bool = True,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(env, **settings)
        self.trace_decay = checks.number("trace_decay", trace_decay, 0, 1)
        self.replacing_traces = checks.flag("replacing_traces", replacing_traces)
        self._episode_memory = Traces(self._value_store.tilings)

    def _share_error(self, state: int, action: int, target: float) -> None:
        rate, fade = self.step_size(state, action), self.discount_factor * self.trace_decay
        self._episode_memory.share(
            self._value_store, state, action, target, rate, fade, self.replacing_traces
        )

    def _is_full(self) -> bool:
        traces = self._episode_memory
        return traces.length + len(traces.carried) > traces.capacity

    def _check_state(self, *, edited: bool) -> None:
        super()._check_state(edited=edited)
        traces, store = self._episode_memory, self._value_store
        require_within(traces.states[: traces.length], 0, len(store.q), "episode.states")
        # A checkpoint may have brought other tiles.
        if len(traces.carried) != store.tilings:
            traces.carried = np.zeros(store.tilings)

    def _updates_per_step(self) -> int:
        return self._episode_memory.capacity // 16 * self._value_store.tilings
