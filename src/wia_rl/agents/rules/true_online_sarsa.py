"""True online SARSA(λ)."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from wia_rl.agents.episodic import TraceAgent
from wia_rl.agents.settings import Settings
from wia_rl.problem import EnvLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TrueOnlineSARSA(TraceAgent):
    """SARSA(λ) with Dutch traces (Sutton and Barto, sections 12.5 and 12.7).

    After each step the values are what redoing the episode's updates toward λ-returns would give.

    Args:
        env: The environment.
        trace_decay: λ in [0, 1].
        **settings: See `Agent`.
    """

    looks_ahead = True
    _saved: ClassVar = {"_old_value": "old_value"}

    def __init__(
        self, env: EnvLike, *, trace_decay: float = 0.9, **settings: Unpack[Settings]
    ) -> None:
        super().__init__(env, trace_decay=trace_decay, replacing_traces=False, **settings)
        self._old_value = 0.0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        old = self._old_value if self._episode_log.steps else self.q_value(state, action)
        onward = 0.0 if terminated else self.q_value(next_state, self.choose_next(next_state))
        target = reward + self.discount_factor * onward
        fade = self.discount_factor * self.trace_decay
        rate, self._old_value = self.step_size(state, action), onward
        self._episode_memory.share_online(self._value_store, state, action, target, rate, fade, old)
