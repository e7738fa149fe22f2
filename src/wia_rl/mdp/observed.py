"""What an environment shows of its model's states, where the two are not the same thing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.spaces import Listed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Observed:
    """The environment's own values for a model's states and actions.

    Attributes:
        observations: The distinct ones.
        shown: Each state's position among them. It never falls, so each has one run of states.
        actions: The value that `step` takes for each action.
        contrast: Says in which attributes two states behind one observation differ.
    """

    observations: Listed
    shown: Integers
    actions: Sequence[Any]
    contrast: Callable[[int, int], str] | None = None

    @property
    def hides_state(self) -> bool:
        """Whether some states share an observation."""
        return len(self.shown) > len(self.observations.members)

    @cached_property
    def firsts(self) -> Integers:
        """Each observation's first state."""
        return np.flatnonzero(np.diff(self.shown, prepend=-1))

    def of(self, state: int) -> Any:
        """The observation in a state."""
        return self.observations.members[self.shown[state]]

    def behind(self, observation: Any) -> Integers:
        """The states that show an observation."""
        number = self.observations.find(observation)
        if number < 0:
            raise KeyError(
                f"no episode reaches the observation {observation!r}; one that is reached is "
                f"{self.observations.members[0]!r}"
            )
        return np.arange(*np.searchsorted(self.shown, [number, number + 1]))

    def describe_pair(self, first: int, second: int) -> str:
        """Two states behind one observation, as messages name them."""
        observation = " ".join(repr(self.of(first)).split())
        difference = self.contrast(first, second) if self.contrast else "the model's states differ"
        return f"two states show the observation {observation:.200}, but {difference}"

    def __deepcopy__(self, memo: Any) -> Observed:
        return self
