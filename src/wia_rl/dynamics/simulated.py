"""A user's `Simulator` as the episode loop runs it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.dynamics.base import Dynamics, Ranges
from wia_rl.jit import refilled

_ACTIONS_TRIED = 8


class Simulated(Dynamics):
    """Calls the simulator as its own `reset` and `step` would, and checks what it returns."""

    def __init__(self, simulator: Any) -> None:
        self.simulator, self.n_states = simulator, int(getattr(simulator.observation_space, "n", 0))

    def borrow(self) -> Callable[[], object]:
        """Its methods may read the state `s`, which is the run's until it is given back."""
        attributes = vars(self.simulator)
        own = {"s": attributes["s"]} if "s" in attributes else {}
        attributes["s"] = self.example_state
        return lambda: attributes.update(own) if own else attributes.pop("s", None)

    def start(self, rng: np.random.Generator) -> Any:
        return self.enter(self.simulator.start(rng))

    def transition(
        self, state: Any, action: int, rng: np.random.Generator
    ) -> tuple[Any, float, bool]:
        next_state, reward, terminated = self.simulator.transition(state, action, rng)
        if not math.isfinite(float(reward)):
            raise ValueError("the simulator returned a reward that is not finite")
        return self.enter(next_state), float(reward), bool(terminated)

    def enter(self, state: Any) -> Any:
        """Put the simulator in a state, if it has one of that number."""
        if not (0 <= state < self.n_states and int(state) == state):
            raise ValueError("the simulator returned a state that is not from 0 to n_states - 1")
        self.simulator.s = int(state)
        return int(state)

    def state_ranges(self) -> Ranges | None:
        return [(0, self.n_states - 1)]

    def state_of(self, variables: NDArray[np.float64]) -> Any:
        return int(variables[0])


class SimulatedTuples(Simulated):
    """For a state that is a tuple of numbers, of which `observe` shows another."""

    _varying = ("shown",)
    scratch = ("example_state", "shown", "items")

    def __init__(self, simulator: Any, width: int, ranges: Ranges | None) -> None:
        super().__init__(simulator)
        self._ranges = ranges
        is_single = getattr(simulator.observation_space, "dtype", None) == np.float32
        self.shown, self.items = (0.0,) * width, np.zeros(width, np.float32 if is_single else float)

    def borrow(self) -> Callable[[], object]:
        """A few steps show which of the state's numbers are whole and which are real."""
        rng, self.example_state = np.random.default_rng(0), ()
        give_back = super().borrow()
        try:
            start = self.enter(self.simulator.start(rng))
            actions = range(min(self.simulator.n_actions, _ACTIONS_TRIED))
            states = [start, *(self.transition(self.enter(start), a, rng)[0] for a in actions)]
            for state in states:
                self.simulator._observation_of(state)
        except BaseException:
            give_back()
            raise
        kinds = (np.result_type(*items).type(0).item() for items in zip(*states, strict=True))
        self.simulator.s = self.example_state = tuple(kinds)
        return give_back

    def enter(self, state: Any) -> Any:
        self.simulator.s = state
        return state

    def state_ranges(self) -> Ranges | None:
        return self._ranges

    def state_of(self, variables: NDArray[np.float64]) -> Any:
        return refilled(self.example_state, variables)

    def observe(self, state: Any) -> Any:
        self.shown = self.simulator.observe(state)
        shown, items = self.shown, self.items
        for place in range(len(items)):
            if math.isnan(shown[place]):
                raise ValueError("the simulator's observation has a NaN")
            items[place] = shown[place]
        return items


class SimulatedAsNumber(SimulatedTuples):
    """The same, where `observe` gives one whole number."""

    def observe(self, state: Any) -> Any:
        self.items[0] = self.simulator.observe(state)
        return self.items
