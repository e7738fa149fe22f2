"""The bases of rules that plan with a model of what they have seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from wia_rl import checks
from wia_rl.agents.agent import Agent
from wia_rl.agents.memory.learned_model import ENDLESS_MEMORY, LearnedModel
from wia_rl.agents.memory.seen_mdp import seen_mdp
from wia_rl.agents.settings import Settings
from wia_rl.mdp import MDP
from wia_rl.problem import EnvLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


class PlanningSettings(Settings, total=False):
    """The keywords of `PlanningAgent`."""

    planning_steps: int
    model_memory: int | None


class ModelAgent(Agent):
    """The base of agents that count the outcomes that they have seen."""

    _saved: ClassVar[dict[str, str | None]] = {"_learned_model": "model"}
    _learned_model: LearnedModel

    def model(self) -> MDP:
        """What the agent has seen, as frequencies and mean rewards, labelled by observation.

        An action that was never tried is forbidden. A state in which none was tried is terminal if
        episodes only ended there, and otherwise stays put for the worst reward seen, at most 0.
        """
        store = self._value_store
        return seen_mdp(self._learned_model, self.spaces, store.allowed if store.masked else None)

    def _record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self._episode_log.steps == 0:
            self._learned_model.starts[state] += 1
        self._learned_model.record(state, action, reward, next_state, terminated)

    def _is_full(self) -> bool:
        return self._learned_model.length + self.n_actions >= self._learned_model.capacity

    def _grow_buffers(self) -> None:
        self._learned_model.grow()


class PlanningAgent(ModelAgent):
    """The base of agents that also learn from a model of what they have seen.

    Args:
        env: The environment.
        planning_steps: Updates from the model after each real step.
        model_memory: About how many of a pair's latest outcomes its model rests on. By default
            all of them, which is right for a stochastic world. 1 keeps only the last, as the
            textbook does, which suits a deterministic world that changes.
        **settings: See `Agent`.
    """

    _saved: ClassVar[dict[str, str | None]] = {"planning_steps": "planning_steps"}

    def __init__(
        self,
        env: EnvLike,
        *,
        planning_steps: int = 5,
        model_memory: int | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(env, **settings)
        self.planning_steps = checks.whole_number("planning_steps", planning_steps, 0, 10**7)
        memory = ENDLESS_MEMORY if model_memory is None else model_memory
        memory = checks.whole_number("model_memory", memory, 1, ENDLESS_MEMORY)
        self._learned_model = LearnedModel(self.q.shape, memory)

    def _backup(self, reward: float, next_state: int, terminated: bool) -> float:
        """Q-learning's target."""
        return reward if terminated else reward + self.discount_factor * self.best_value(next_state)

    def _updates_per_step(self) -> int:
        return 1 + self.planning_steps
