"""Agents whose update needs one transition only, and so can take many at once."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from wia_rl.agents.agent import Agent
from wia_rl.agents.batches import Batch
from wia_rl.agents.step_sizes import EpisodeDecay, VisitDecay
from wia_rl.agents.transitions import Transitions, read_transitions
from wia_rl.overrides import override_in, owner_of
from wia_rl.spaces import MASK_KEY, Flags, Indices, read_masks


class OneStepAgent(Agent):
    """Q(s, a) += α [target − Q(s, a)]. A new rule of this form needs only `target`."""

    _rule_hooks = (*Agent._rule_hooks, "target")
    _batch_type: ClassVar[type[Batch]] = Batch
    """Stands in for the `learn` of the class that names it."""

    def target(self, reward: float, next_state: int) -> float:
        """What Q(s, a) moves toward when the episode goes on. At its end that is the reward."""
        raise NotImplementedError("a OneStepAgent must define target(reward, next_state)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.move_toward(state, action, reward if terminated else self.target(reward, next_state))

    def select_actions(self, states: Any, greedy: bool = False, *, action_masks: Any = None) -> Any:
        """`select_action` for a batch of observations."""
        indices = self._rows(adding=not greedy).indices(states, "states")
        masks = self._masks_beside(states, action_masks)
        if masks is not None:
            masks = read_masks(masks, self.spaces.actions, len(indices))
        choose = self._greedy_actions if greedy else self._act_batch
        return self.spaces.actions.values(choose(indices, masks))

    def update_batch(
        self,
        states: Any,
        actions: Any,
        rewards: ArrayLike,
        next_states: Any,
        terminated: ArrayLike,
        next_actions: Any = None,
        *,
        action_masks: Any = None,
        next_action_masks: Any = None,
    ) -> None:
        """One backup from many transitions, in numpy. No schedule advances.

        All targets come from the table as it was before. A pair that occurs k times moves toward
        its mean target by 1 − ∏(1 − αᵢ) over its next k step sizes. Each argument may be an array,
        a list or a pandas column. SARSA draws `next_actions` if they are not given.
        """
        columns: tuple[Any, ...] = states, actions, rewards, next_states, terminated, next_actions
        masks = self._masks_beside(states, action_masks)
        next_masks = self._masks_beside(next_states, next_action_masks)
        columns += masks, next_masks
        self._learn_batch(read_transitions(self._learning_spaces(), Transitions(*columns)))

    def _masks_beside(self, observations: Any, masks: Any) -> Any:
        if masks is not None or not self._mask_is_observed:
            return masks
        return [row and row[MASK_KEY] for row in self.spaces.observations.unbatched(observations)]

    def _act_batch(self, states: Indices, masks: Flags | None) -> Indices:
        """An exploring action for each state."""
        if masks is not None:
            self._hear_mask(states, masks)
        return Batch(self).sample(states, self._value_store.rows(states, masks))

    def _learn_batch(self, transitions: Transitions) -> None:
        """`update_batch` on checked indices."""
        states, actions, rewards, next_states, terminated, next_actions, masks, next_masks = (
            transitions
        )
        if self.spaces.tiles:
            raise TypeError(
                "Tiles take one transition at a time: use update, or a single environment"
            )
        if bypassed := self._batch_obstacle():
            raise TypeError(
                f"{bypassed}, which a batch would bypass. Call update for each transition"
            )
        if not len(states):
            return
        store, batch = self._value_store, self._batch_type(self, next_actions, next_masks)
        batch.refuse_forbidden(next_states, terminated)
        if masks is not None:
            self._hear_mask(states, masks)
        if next_masks is not None:
            self._hear_mask(next_states[~terminated], next_masks[~terminated])
        pairs = states * self.n_actions + actions
        batch.move_toward(pairs, batch.targets(rewards, next_states, terminated))
        np.add.at(store.visits.ravel(), pairs, 1)
        store.ended[next_states[terminated]] = True
        self._just_ended = False

    def _batch_obstacle(self) -> str | None:
        schedule, written_for = self._step_schedule, owner_of(type(self), "_batch_type")
        usual = VisitDecay if isinstance(schedule, VisitDecay) else EpisodeDecay
        bypassed = override_in(self, written_for, ("learn", "move_toward", "step_size"))
        return bypassed or override_in(schedule, usual, ("take",))
