"""Everything that the library needs to know about an environment."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from wia_rl import checks
from wia_rl.mdp import MDP
from wia_rl.problem import calls, known
from wia_rl.problem.classic import ClassicEnv
from wia_rl.problem.conversions import conversion_of
from wia_rl.problem.description import Grid, SuccessRule
from wia_rl.problem.errors import NoModelError
from wia_rl.problem.layers import tightest, unwrap, unwrap_vector
from wia_rl.problem.models import Models
from wia_rl.problem.subject import Subject
from wia_rl.spaces import NONE, Discretizer, Flags, Growing, Indices, Listed, Spaces
from wia_rl.spaces.numbering import action_indexer, is_countable

_FEWEST_DEFAULT_STEPS = 10_000
_MOST_DEFAULT_STEPS = 1_000_000
_MOST_ROWS_UNUSED = 100_000
_WAY_TO_SPEED = "if it is finite, wia_rl.tabulate(env) gives a copy that compiles"


class Problem:
    """A look inside an environment, or inside one copy of a vector environment, as it is now.

    Attributes:
        env: What the user passed.
        base: The innermost single environment.
        description: What is known of that.
        time_limit: The step at which the environment truncates, if that is known.
        alteration: Why the whole may not behave as the description says.
    """

    def __init__(self, env: Any) -> None:
        # Our own classic view changes nothing but the form of the calls.
        env = env.env if type(env) is ClassicEnv else env
        self.env: Any = env
        self.is_vector = isinstance(env, gym.vector.VectorEnv)
        prefix = "single_" if self.is_vector else ""
        try:
            self.observation_space = getattr(env, prefix + "observation_space")
            self.action_space = getattr(env, prefix + "action_space")
        except AttributeError:
            raise TypeError(_not_an_environment(env)) from None
        self.layers = layers = unwrap_vector(env) if self.is_vector else unwrap(env)
        self.base, self.description = layers.base, known.describe(layers.base)
        self.time_limit = tightest(layers.time_limit, self.description.time_limit)
        own = [
            getattr(self.base, f"single_{name}", None) or getattr(self.base, name)
            for name in ("observation_space", "action_space")
        ]
        if wrapper := layers.discretizing:
            if self.description.with_actions and not (layers.alteration or wrapper.multidiscrete):
                own[1], values = (
                    wrapper.action_space,
                    map(wrapper.action, range(wrapper.action_space.n)),
                )
                self.description = self.description.with_actions(list(values))
            else:
                layers.alteration = layers.alteration or "DiscretizeAction changes its actions"
        self._sees_base = self.observation_space is own[0] or self.observation_space == own[0]
        self._acts_on_base = self.action_space is own[1] or self.action_space == own[1]
        self._own_spaces, self.alteration = self.description.spaces, layers.alteration
        # Compiled code would index past a table if a space had been replaced.
        is_replaced = self._own_spaces is not None and not self._own_spaces.fits(*own)
        if is_replaced:
            self._own_spaces = None
        if is_replaced or not (self._sees_base and self._acts_on_base):
            name = type(self.base).__name__
            self.alteration = self.alteration or f"the spaces of {name} have been replaced"

    def spaces(self, discretizer: Discretizer | None = None) -> Spaces:
        """The numbering of its observations and actions, with its own default bins and labels."""
        own = self._own_spaces if self._sees_base and discretizer is None else None
        if own is None:
            return Spaces.of(self.observation_space, self.action_space, discretizer)
        if self._acts_on_base:
            return own
        actions = action_indexer(self.action_space)
        return replace(own, actions=actions, action_labels=None, order_met=(own.order_met[0], None))

    def spaces_for(self, theirs: Spaces) -> Spaces:
        """`spaces`, with the bins of an agent that was built for spaces like these."""
        own = self._own_spaces
        has_labels = own is not None and self._sees_base and (own.state_labels or own.action_labels)
        is_listed = Listed in (type(theirs.observations), type(theirs.actions))
        if not (has_labels or is_listed) and theirs.fits(self.observation_space, self.action_space):
            return Spaces(theirs.observations, theirs.actions)
        return self.spaces()

    def spaces_around(self, known: Spaces | Listed | None) -> Spaces:
        """The numbering for playing an agent with these spaces, or a policy for these states."""
        if isinstance(known, Spaces):
            if not isinstance(known.observations, Growing):
                return self.spaces_for(known)
            known = known.observations.for_play()
        if known is None or not (self.obstacle or self.spaces().grows):
            return self.spaces()
        if is_countable(self.observation_space, self.action_space):
            spaces = self.spaces()
            if spaces.shape[0] <= _MOST_ROWS_UNUSED + known.size:
                return spaces
        # Bins would blur the states, and a vast table would be mostly empty, so
        # each observation is looked up as it is.
        return Spaces(known, action_indexer(self.action_space))

    def subject(self, spaces: Spaces, use_action_mask: bool | None) -> Subject:
        """What a policy is read for, under a numbering from `spaces` or `spaces_for`."""
        model = self.model_behind
        fits = model and not model.observed and spaces.shape == (model.n_states, model.n_actions)
        return Subject(
            spaces, model if fits else None, self.allowed_by_row(spaces, use_action_mask)
        )

    def step_limit(self, max_steps: int | None) -> int:
        """The longest that an episode may be. It is finite, so that every call ends."""
        if max_steps is not None:
            max_steps = checks.whole_number("max_steps", max_steps, 1, 2**62)
        own = self._own_spaces
        is_counted = own is not None and own.observations.is_exact and self._sees_base
        n_states = own.shape[0] if own and is_counted else getattr(self.observation_space, "n", 0)
        generous = min(
            max(_FEWEST_DEFAULT_STEPS, 100 * int(np.prod(n_states))), _MOST_DEFAULT_STEPS
        )
        if self.alteration:
            # A wrapper may lift the limit beneath it, so the environment is left to truncate.
            return max_steps or max(generous, self.time_limit or 0)
        return tightest(self.time_limit, max_steps) or generous

    def exact_limit(self, max_steps: int | None) -> int:
        """`step_limit` for a model, which has no environment to truncate for it."""
        limit = self.step_limit(max_steps)
        if self.has_table or self.models.explored.time_limit is None:
            return limit
        return tightest(self.models.explored.time_limit, max_steps) or limit

    @cached_property
    def models(self) -> Models:
        """Its table, and the means to explore it."""
        return Models(
            self.env, self.layers, self.description, self.alteration, lambda: self.mask_source
        )

    @property
    def has_table(self) -> bool:
        """Whether its whole model can be had without exploring."""
        return self.models.listed(with_start=True) is not None

    @property
    def has_model(self) -> bool:
        """Whether exact grading can do without exploring."""
        return self.has_table and not self.models.is_estimate

    @cached_property
    def model_behind(self) -> MDP | None:
        """The base's model. A wrapper that changes rewards does not move the ends of episodes."""
        if self.description.model and self._sees_base:
            with suppress(NoModelError):
                return self.description.model()
        return None

    def model_subject(self, model: MDP, use_action_mask: bool | None) -> Subject:
        """What a policy is read for when it is to be graded on a model of this environment."""
        masks = None if use_action_mask is False or model.allowed.all() else model.allowed
        if masks is None and self.uses_masks(use_action_mask):
            is_listed = model is self.models.listed()
            masks = self.allowed(use_action_mask) if is_listed else self.models.explored.advice
        if model.observed is None:
            return Subject(self.spaces(), model, masks)
        spaces = Spaces(model.observed.observations, action_indexer(self.action_space))
        return Subject(spaces, model, masks, whole_spaces=self.spaces)

    def rows_under(self, spaces: Spaces) -> Indices | None:
        """Each state's row in a table, if the model's states are not the observations themselves.

        A last observation that is outside the space has `NONE`.
        """
        model = self.models.listed() if self.description.is_complete else None
        if model is None or model.observed is None:
            return None
        observed, indexer = model.observed, spaces.observations
        live = np.logical_or.reduceat(~model.terminal, observed.firsts).tolist()
        rows = [
            indexer.index(observation, "observation")
            if is_live
            else indexer.last_index(observation, NONE)
            for observation, is_live in zip(observed.observations.members, live, strict=True)
        ]
        return np.array(rows)[observed.shown]

    @cached_property
    def obstacle(self) -> str | None:
        """Why the environment's own methods must be called, or None if they can be bypassed."""
        if self.is_vector:
            return "a vector environment runs through the numpy batch methods"
        if self.alteration:
            reason: str | None = self.alteration
        elif self.layers.side_effect:
            return self.layers.side_effect
        elif not self.description.is_complete:
            reason = f"{type(self.base).__name__} has a step method of its own"
        else:
            reason = self.models.distrust
        return reason and f"{reason}; {_WAY_TO_SPEED}"

    def obstacle_to(
        self, use_action_mask: bool | None, reset_options: Any = None, spaces: Spaces | None = None
    ) -> str | None:
        """`obstacle`, for a run with these options and an agent with this setting and table."""
        if reset_options:
            return "reset_options need the environment's own reset"
        if self.obstacle:
            return self.obstacle
        if spaces and spaces.grows and self.description.dynamics:
            return "a table that grows has to see each observation in Python"
        if use_action_mask is False and self.allowed(None) is not None:
            return "only the environment's own step knows what a forbidden action does"
        is_masked = self.allowed(use_action_mask) is not None
        if spaces and is_masked and self.allowed_by_row(spaces, use_action_mask) is None:
            return "states that share a row of the table have different masks"
        return None

    def uses_masks(self, use_action_mask: bool | None) -> bool:
        """Whether masks bind. Those that are only advice must be asked for."""
        return not self.description.masks_are_advice if use_action_mask is None else use_action_mask

    @property
    def knows_masks(self) -> bool:
        """Whether `allowed` is the whole truth, so that None there means no masks at all."""
        return not self.alteration and self.description.is_complete

    def allowed(self, use_action_mask: bool | None) -> Flags | None:
        """The mask of every state, if it binds, forbids something and is known beforehand."""
        if self.alteration or not self.uses_masks(use_action_mask):
            return None
        return self._masks

    @cached_property
    def _masks(self) -> Flags | None:
        allowed = self.description.masks()
        return None if allowed is None or allowed.all() else allowed

    def allowed_by_row(self, spaces: Spaces, use_action_mask: bool | None) -> Flags | None:
        """`allowed` for the rows of a table. None too if one row would need two masks."""
        allowed = self.allowed(use_action_mask)
        if allowed is None or (rows := self.rows_under(spaces)) is None:
            return allowed
        by_row, live = np.ones(spaces.shape, bool), ~self.models.best().terminal & (rows != NONE)
        by_row[rows[live]] = allowed[live]
        return by_row if (by_row[rows[live]] == allowed[live]).all() else None

    @cached_property
    def mask_source(self) -> calls.MaskSource | None:
        """Where one copy's masks come from when `info` has none."""
        return calls.mask_source(self.layers.outermost, self.described_base)

    @property
    def described_base(self) -> Any:
        """The base, if all that it does is known."""
        return self.base if self.description.is_complete and not self.layers.overridden else None

    @property
    def initial_value(self) -> float:
        """Where a control agent's values start by default."""
        return self.description.initial_value

    @property
    def vector_success_rule(self) -> SuccessRule | None:
        """The success rule, if a copy's last observation is all that it needs."""
        needs_state = self.description.dynamics is None
        return self.description.success_rule if self._sees_base or not needs_state else None

    @property
    def grid(self) -> Grid | None:
        """The layout, if the observations are its cells."""
        return self.description.grid() if self._sees_base else None

    def essence(self) -> tuple[Any, ...]:
        """Equal for two looks at one environment, unless an edit has made a difference."""
        facts = self.obstacle, self.time_limit, self.alteration
        dynamics = self.description.dynamics
        if self.obstacle or dynamics is None:
            return *facts, self.obstacle or self.models.best()
        allowed = self.allowed(None)
        constants = {
            k: v.tobytes() if type(v) is np.ndarray else v
            for k, v in vars(dynamics).items()
            if k not in dynamics.scratch
        }
        return *facts, constants, allowed is not None and allowed.tobytes()


def _not_an_environment(value: Any) -> str:
    if isinstance(value, str):
        way_out = f"build it with gymnasium.make({value!r})"
    elif isinstance(value, MDP):
        way_out = "make it one with TabularEnv(model)"
    else:
        way_out = conversion_of(value) or "it needs an observation_space and an action_space"
    return f"expected an environment, got an object of type {type(value).__name__}; {way_out}"
