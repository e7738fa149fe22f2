"""The side of an agent that users call: it checks their values and turns them into indices."""

from __future__ import annotations

import copy
import os
from typing import Any, ClassVar

import numpy as np

from wia_rl import checks
from wia_rl.agents.exploration import BUILT_IN, Exploration, epsilon_greedy
from wia_rl.agents.history import History
from wia_rl.agents.saving import checkpoint_files, renumbering, snapshots, views
from wia_rl.agents.schedules import meant_decay
from wia_rl.agents.stateful import require
from wia_rl.agents.step_sizes import Rate, VisitDecay
from wia_rl.agents.streams import Streams
from wia_rl.agents.tabular import Tabular
from wia_rl.agents.values.table import Table
from wia_rl.agents.values.tile_table import refuse_arrays_by_cell
from wia_rl.overrides import override_in, owner_of
from wia_rl.policies import Choices
from wia_rl.problem import EnvLike, Problem
from wia_rl.spaces import MASK_KEY, NONE, Discretizer, Flags, Spaces, carries_masks, read_mask

_NOT_ASKED = 0, NONE
"""In place of the `id` and the index of the observation that `select_action` was last given."""


class Agent(Tabular):
    """The base of all agents. A new rule needs only `learn`.

    Args:
        env: The environment, whose spaces give the table its shape. It is not kept.
        learning_rate: α in (0, 1], a schedule or a `VisitDecay`. By default 0.1, unless the rule
            says otherwise.
        discount_factor: γ in [0, 1].
        epsilon: The chance of a random action, a schedule or a `VisitDecay`.
        epsilon_decay: Multiplies ε after each episode, if that is a number; by default 0.995.
        epsilon_min: Where that decay stops; by default 0.01.
        learning_rate_decay: Multiplies α after each episode.
        learning_rate_min: Where α's decay stops.
        initial_value: Every entry of the new table. A high one encourages exploration. By
            default 0, and 100 for control on CartPole.
        exploration: `Boltzmann`, `UCB` or your own, in place of ε-greedy and its three settings.
        discretizer: The bins or the `Tiles` for continuous observations.
        use_action_mask: Whether the environment's masks bind. By default all do but Taxi's.
        seed: Fixes the agent's choices and, in `train`, the environment's.
    """

    needs_order: ClassVar[bool] = False
    """Whether each transition must begin where the last one ended."""
    transient: ClassVar[tuple[str, ...]] = ()
    """Attributes of a subclass that checkpoints leave out."""

    _default_learning_rate: ClassVar[float | VisitDecay] = 0.1
    _rule_hooks: ClassVar[tuple[str, ...]] = (
        *("learn", "finish", "between_episodes"),
        *("act", "update", "select_action"),
    )
    """A subclass of the class that lists these must replace one, or it has no rule."""
    _by_tile: ClassVar[tuple[str, ...]] = ()
    """Those of `_by_state` that are reached only through the store, which tiles can share."""
    _saved: ClassVar[dict[str, str | None]] = {
        "use_action_mask": "use_action_mask",
        "_random_streams": "streams",
        **dict.fromkeys(("_mask_is_observed", "_last_asked")),
    }

    def __init__(
        self,
        env: EnvLike,
        *,
        learning_rate: Rate | None = None,
        discount_factor: float = 0.99,
        epsilon: Rate = 0.1,
        epsilon_decay: float | None = None,
        epsilon_min: float | None = None,
        learning_rate_decay: float = 1.0,
        learning_rate_min: float = 0.0,
        initial_value: float | None = None,
        exploration: Exploration | None = None,
        discretizer: Discretizer | None = None,
        use_action_mask: bool | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()
        self._require_a_rule(exploration)
        if use_action_mask is not None:
            use_action_mask = checks.flag("use_action_mask", use_action_mask)
        self.use_action_mask = use_action_mask
        problem = None if isinstance(env, Spaces) else Problem(env)
        self.spaces = problem.spaces(discretizer) if problem else env  # type: ignore[assignment]
        if initial_value is None:
            initial_value = problem.initial_value if problem and self._store_type is Table else 0.0
        initial_value = checks.number("initial_value", initial_value)
        if self.spaces.grows and self._store_type is not Table:
            raise TypeError(
                f"{type(self).__name__} needs a row for every observation, but there are too many "
                "to number. Train it on TabularEnv(model_of(env)), or show fewer features"
            )
        self._value_store = self._new_store(initial_value)
        self.discount_factor = checks.number("discount_factor", discount_factor, 0, 1)
        usual = epsilon_greedy(epsilon, epsilon_decay, epsilon_min)
        self.exploration = copy.deepcopy(exploration) if exploration else usual
        rate = self._default_learning_rate if learning_rate is None else learning_rate
        decay = meant_decay("learning_rate_decay", learning_rate_decay)
        self._set_step_sizes(rate, decay, learning_rate_min)
        self._promised_action, self._just_ended = NONE, False
        self._random_streams = Streams(seed)
        Agent._rebuild(self, *self.spaces.shape)
        if problem and not self.spaces.grows:
            self._adopt_masks_of(problem)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.n_states} states, {self.n_actions} actions, "
            f"{self._episode_log.length:,} episodes)"
        )

    def select_action(self, state: Any, greedy: bool = False, *, action_mask: Any = None) -> Any:
        """An action for this observation.

        While learning, ties break at random and the mask is remembered for this state. With
        `greedy` the result is the first best action, as in `get_policy()`, and nothing changes.
        """
        observations, actions = self.spaces.observations, self.spaces.actions
        if type(state) is not int or not 0 <= state < observations.plain_size:
            given, state = state, self._rows(adding=not greedy).index(state, "state")
            if self._mask_is_observed and action_mask is None:
                action_mask = given[MASK_KEY]
            if not greedy:
                self._last_asked = id(given), state
        mask = None if action_mask is None else read_mask(action_mask, actions)
        if greedy:
            action = self._greedy_actions(state, mask)
        else:
            if mask is not None:
                self._hear_mask(state, mask)
            action = self.act(state)
        return int(action) if actions.plain_size else actions.value(int(action))

    def update(
        self,
        state: Any,
        action: Any,
        reward: Any,
        next_state: Any,
        terminated: bool | None = None,
        *,
        truncated: bool = False,
        next_action_mask: Any = None,
        next_action: Any = None,
        done: bool | None = None,
    ) -> None:
        """Learn from one transition. On a bad argument nothing changes.

        Pass a time limit as `truncated`, never as `terminated`: the value of `next_state` still
        counts then. Either flag ends the episode. `done` is the standard's name for `terminated`.
        `next_action` is for the SARSA family, which otherwise draws it here and returns it from
        the next `select_action`.
        """
        if type(terminated) is not bool or type(truncated) is not bool or done is not None:
            if terminated is not None and done is not None:
                raise TypeError("pass terminated or done, not both")
            terminated = checks.flag("terminated", terminated if done is None else done)
            truncated = checks.flag("truncated", truncated)
        observations, actions = self.spaces.observations, self.spaces.actions
        if type(action) is not int or not 0 <= action < actions.plain_size:
            action = actions.index(action, "action")
        reward = checks.reward(reward)
        if type(state) is not int or not 0 <= state < observations.plain_size:
            observations = self._rows(adding=True)
            # An environment that changes one array in place has since overwritten `state`.
            overwritten = state is next_state and self._last_asked[0] == id(state)
            state = self._last_asked[1] if overwritten else observations.index(state, "state")
        if type(next_state) is not int or not 0 <= next_state < observations.plain_size:
            if terminated:
                next_state = observations.last_index(next_state, state)
            else:
                shown, next_state = next_state, observations.index(next_state, "next_state")
                if self._mask_is_observed and next_action_mask is None:
                    next_action_mask = shown[MASK_KEY]
        if self.needs_order and self._episode_log.steps and state != self._reached_state:
            raise ValueError(
                f"{type(self).__name__} learns from whole trajectories, but this transition starts "
                f"in state {state} and the last one ended in state {self._reached_state}. When an "
                "episode is cut short, pass truncated=True with its last step or call end_episode()"
            )
        given = (
            NONE if next_action is None or terminated else actions.index(next_action, "next_action")
        )
        if not terminated and (next_action_mask is not None or given != NONE):
            self._admit_next(next_state, next_action_mask, given)
        self._make_room()
        self._promised_action, self._last_asked = given, _NOT_ASKED
        self._take_in(state, action, reward, next_state, terminated, truncated)
        if given != NONE:
            # The caller already has this action, and would be handed it a second time.
            self._promised_action = NONE
        if terminated or truncated:
            self.between_episodes()

    def end_episode(self) -> None:
        """End the episode as a time limit would, and advance the schedules.

        Straight after an `update` that ended the episode itself, this does nothing.
        """
        is_due = self._episode_log.steps or not self._just_ended
        if self._episode_log.steps:
            self._make_room()
            self._close_episode(False)
        elif is_due:
            self._advance_schedules()
        self._just_ended = False
        if is_due:
            self.between_episodes()

    @property
    def history(self) -> History:
        """Every episode that the agent has finished."""
        return self._episode_log.history()

    @property
    def discretizer(self) -> Discretizer | None:
        """The bins, if observations are a continuous box."""
        return getattr(self.spaces.observations, "discretizer", None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that the run needs to exactly this path. A failure leaves an old file whole."""
        checkpoint_files.write(path, snapshots.take(self))

    def load(self, path: str | os.PathLike[str]) -> None:
        """Become the saved agent, settings included. On a `CheckpointError` nothing changes."""
        self._become(checkpoint_files.read(path), os.fspath(path))

    def state_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain Python values that `torch.load` accepts."""
        return snapshots.without_arrays(snapshots.take(self))

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """As `load`, from a `state_dict()`."""
        self._become(state, "the state dict")

    def _become(self, snapshot: dict[str, Any], source: str) -> None:
        saved = snapshots.restored(self, snapshot, source)
        if saved.spaces.from_format_1 and any(self.spaces.order_met):
            renumbering.renumber(saved, self.spaces)
        vars(self).update(vars(saved))

    def _as_choices(self) -> Choices:
        """The policy by which the agent is scored."""
        if override_in(self, Agent, ("get_policy",)):
            # The last action is for an observation that has no row.
            actions = np.append(self.get_policy(), 0) if self.spaces.grows else self.get_policy()
            return Choices.fixed(actions, self.spaces, of_agent=True)
        return Choices(self._scored_choices, self.spaces, of_agent=True)

    def _scored_choices(self, states: Any, masks: Flags | None) -> Any:
        return self._greedy_actions(states, masks)

    def _prepare_for(self, problem: Problem, seed: int | None) -> None:
        """Get ready for a new episode in an environment."""
        self._check_state(edited=True)
        renumbering.renumber(self, problem.spaces_for(self.spaces))
        if seed is not None:
            with views.following(self):
                self._random_streams = Streams(seed)
                self.rng = self._random_streams.agent
        if self._episode_log.steps:
            self.end_episode()
        self._adopt_masks_of(problem)

    def _adopt_masks_of(self, problem: Problem) -> None:
        store, use_masks = self._value_store, self.use_action_mask
        allowed = problem.allowed_by_row(self._learning_spaces(), use_masks)
        is_known = problem.knows_masks and (allowed is None) == (problem.allowed(use_masks) is None)
        if use_masks is False or is_known:
            store.adopt_masks(allowed)
        else:
            store.knows_masks = False

    def _check_state(self, *, edited: bool) -> None:
        """Raise if what users can reach has been spoilt. Compiled code checks no bounds."""
        require((self.n_states, self.n_actions) == self.spaces.shape, "n_states")
        self.discount_factor = checks.number("discount_factor", self.discount_factor, 0, 1)
        self._value_store.check(edited=edited)
        if self._value_store.is_tiled:
            refuse_arrays_by_cell(self)
        if type(self.exploration) in BUILT_IN.values():
            self.exploration._check_settings()

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        self.n_states, self.n_actions = self.spaces.shape
        require(0 <= self._reached_state < max(n_states, 1), "state")
        require(NONE <= self._promised_action < n_actions, "next_action")
        self.rng = self._random_streams.agent
        self._spare_rows, self._no_visits = np.zeros((2, n_actions)), np.zeros(n_actions, np.int64)
        self._mask_is_observed = self.use_action_mask is not False and carries_masks(self.spaces)
        self._last_asked = _NOT_ASKED

    def _require_a_rule(self, exploration: Any) -> None:
        if not override_in(self, owner_of(type(self), "_rule_hooks"), self._rule_hooks):
            raise TypeError(
                f"{type(self).__name__} would learn nothing: it must define learn, or as a "
                "OneStepAgent target. Is the name misspelt?"
            )
        if exploration is not None and not isinstance(exploration, Exploration):
            raise TypeError(f"exploration must be such as Boltzmann(1.0), got {exploration!r}")
        if exploration and not override_in(exploration, Exploration, ("weigh",)):
            raise TypeError(
                f"{type(exploration).__name__} must define weigh. Is the name misspelt?"
            )

    def _admit_next(self, next_state: int, mask: Any, next_action: int) -> None:
        store = self._value_store
        flags = None if mask is None else read_mask(mask, self.spaces.actions)
        known = store.allowed[next_state] if flags is None and store.masked else flags
        if next_action != NONE and known is not None and not known[next_action]:
            raise ValueError(f"next_action {next_action} is forbidden in state {next_state}")
        if flags is not None:
            self._hear_mask(next_state, flags)
