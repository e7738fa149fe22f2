"""An environment's model: its table if that can be trusted, and else what exploring finds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from wia_rl.mdp import MDP
from wia_rl.problem import calls
from wia_rl.problem.description import Description
from wia_rl.problem.errors import NoModelError
from wia_rl.problem.layers import Layers
from wia_rl.problem.observed_model import observed_model
from wia_rl.problem.understudy import understudy
from wia_rl.progress import Progress
from wia_rl.spaces import MASK_KEY, Flags, read_mask
from wia_rl.spaces.keys import key_of
from wia_rl.spaces.numbering import action_indexer


class Explored(NamedTuple):
    """A model, the step at which episodes are truncated, and any masks that only advise."""

    model: MDP
    time_limit: int | None
    advice: Flags | None = None


class Models:
    """Nothing is read or explored until it is asked for, and then only once.

    Args:
        alteration: Why the environment may not behave as the description of its base says.
    """

    def __init__(
        self,
        env: Any,
        layers: Layers,
        description: Description,
        alteration: str | None,
        mask_source: Callable[[], calls.MaskSource | None],
    ) -> None:
        self._env, self._layers, self._base = env, layers, layers.base
        self._description = description
        self._alteration, self._mask_source = alteration, mask_source

    @property
    def distrust(self) -> str | None:
        """Why `step` is not known to do what the description says."""
        return self._reading[1]

    def listed(self, with_start: bool = False) -> MDP | None:
        """The table, if it is trusted and, `with_start`, knows where episodes start."""
        return None if with_start and not self._description.knows_start else self._reading[0]

    def best(self, with_start: bool = False) -> MDP:
        """The table, or else the explored model."""
        return self.listed(with_start) or self.explored.model

    @property
    def is_estimate(self) -> bool:
        """Whether the environment inside only samples an estimate of another."""
        with suppress(NoModelError):
            model = self._description.model if self._description.is_complete else None
            return bool(model and model().is_estimate)
        return False

    def exact(self, purpose: str) -> MDP:
        """`best`, with its starts, for a result that claims to be exact."""
        if self.is_estimate:
            raise NoModelError(
                f"{purpose} needs an exact model, and this environment's is an estimate, whose "
                "sampling error is unknown. Play episodes in the real environment with evaluate"
            )
        return self.best(with_start=True)

    @cached_property
    def explored(self) -> Explored:
        """`explore`, with its defaults."""
        return self.explore()

    @contextmanager
    def following_edits(self) -> Iterator[None]:
        """If this block changes the environment, it will be explored again."""
        if "explored" not in vars(self):
            yield
            return
        from wia_rl.problem.discovery.edits import watch

        has_changed = watch(self._env)
        yield
        if has_changed():
            del self.explored

    def explore(self, progress: bool | None = None, **options: Any) -> Explored:
        """Find the model of the environment as it is now."""
        bar = Progress(None, progress, "state")
        try:
            return self._explore(report=bar.advance, **options)
        except NoModelError as error:
            if self._description.is_complete or self._description.model is None:
                raise
            fault = self.distrust or "it lacks initial_state_distrib, a probability for each state"
            message = f"{error}. Its table P was not used either: {fault}"
            raise NoModelError(message) from error.__cause__
        finally:
            bar.close()

    @cached_property
    def _reading(self) -> tuple[MDP | None, str | None]:
        description = self._description
        try:
            if reason := self._alteration or description.departure():
                return None, reason
            model = description.checked_model or description.model
            return model() if model else None, None
        except NoModelError as error:
            return None, str(error)

    def _sparing_base(self) -> AbstractContextManager[None]:
        description = self._description
        if (
            description.spared_attributes
            and description.model
            and not self._layers.overridden
            and not description.departure()
        ):
            return understudy(self._base, description.model(), description.spared_attributes)
        return nullcontext()

    def _explore(self, **options: Any) -> Explored:
        """Masks and success are read as training reads them."""
        # It takes a while to import, and most programs never need it.
        from wia_rl.problem.discovery import explore

        env, description = self._env, self._description
        if isinstance(env, VectorEnv):
            raise NoModelError("a vector environment cannot be explored; pass a single one")
        actions, rule = action_indexer(env.action_space), description.success_rule
        mask_source = self._mask_source()
        advice: dict[Any, Flags] = {}

        def mask_of(observation: Any, info: calls.Info) -> Flags | None:
            mask = info.get(MASK_KEY)
            mask = mask_source(observation) if mask is None and mask_source else mask
            if mask is None or not description.masks_are_advice:
                return None if mask is None else read_mask(mask, actions, may_be_empty=True)
            if (key := key_of(observation)) not in advice:
                advice[key] = read_mask(mask, actions)
            return None

        success_of = partial(calls.success_of, rule=rule, base=self._base)
        with self._sparing_base():
            found = explore(env, mask_of=mask_of, success_of=success_of, **options)
        model = observed_model(found.model, found.distinct, found.shown, found.difference, env)
        model = replace(model, is_estimate=True) if self.is_estimate else model
        if not advice:
            return Explored(model, found.time_limit)
        anything = np.ones(actions.size, bool)
        masks = np.array([advice.get(label, anything) for label in model.state_labels or ()])
        return Explored(model, found.time_limit, masks)
