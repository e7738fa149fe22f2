"""A problem that is given as code, not as a table."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl.jit import Part, refilled

Ranges = list[tuple[float, float]]
"""The lowest and the highest value of each variable of a state."""


class Dynamics(Part):
    """Steps a state, which is a number or a flat tuple of numbers, and shows part of it."""

    example_state: Any = 0
    """Any value with the types of a state, for the compiler."""
    defines_success: ClassVar[bool] = False
    scratch: ClassVar[tuple[str, ...]] = ()
    """The attributes that a run changes, as opposed to constants."""
    angles: ClassVar[int] = 0
    """How many of the first variables are shown as a cosine and a sine."""

    def start(self, rng: np.random.Generator) -> Any:
        """The first state of an episode."""
        raise NotImplementedError

    def transition(
        self, state: Any, action: int, rng: np.random.Generator
    ) -> tuple[Any, float, bool]:
        """The next state, the reward and whether the episode terminates."""
        raise NotImplementedError

    def observe(self, state: Any) -> Any:
        """What an agent sees: a row of its table, or a tuple of numbers to be binned."""
        return state

    def succeeded(self, state: Any, terminated: Any) -> Any:
        """Whether an episode that ended so has succeeded, if `defines_success`."""
        return False

    def state_ranges(self) -> Ranges | None:
        """Where play goes on, if an observation shows each variable, as it is or as an angle."""
        return None

    def enter(self, state: Any) -> Any:
        """Get ready to step from this state, and return it."""
        return state

    def state_of(self, variables: NDArray[np.float64]) -> Any:
        """The state with these variables."""
        return refilled(self.example_state, variables)

    def borrow(self) -> Callable[[], object]:
        """Get ready for a run, and return the function that undoes that."""
        return lambda: None
