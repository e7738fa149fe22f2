"""A little random play, which shows what a simulator's variables are like."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.dynamics import Dynamics
from wia_rl.dynamics.simulated import SimulatedTuples
from wia_rl.problem import Problem
from wia_rl.spaces import Flags
from wia_rl.training.stream_loan import StreamLoan

Floats = NDArray[np.float64]

_STEPS, _LONGEST_EPISODE, _STATES_COMPARED = 5_000, 1_000, 20


class Pilot:
    """It plays only when asked, and from a fixed seed, so that bins never depend on the user's."""

    def __init__(self, problem: Problem, dynamics: Dynamics, width: int) -> None:
        self._problem, self._dynamics, self._width = problem, dynamics, width
        self._n_actions = int(problem.action_space.n)

    def span(self, share: float = 1.0) -> tuple[Floats, Floats]:
        """Where the middle share of each variable's values lie. One that is still gets room."""
        low, high = np.quantile(self._values, [(1 - share) / 2, (1 + share) / 2], axis=0)
        if share < 1:
            low, high = np.where(low < high, (low, high), self.span())
        return low - (low == high), high + (low == high)

    @cached_property
    def is_whole(self) -> Flags:
        """A float box often holds a count or a flag, between whose values there is no state."""
        if not isinstance(self._dynamics, SimulatedTuples):
            return np.zeros(self._width, bool)
        has_moved, kinds = np.ptp(self._values, axis=0) > 0, self._dynamics.example_state
        is_typed_whole = [not isinstance(item, float) for item in kinds]
        flags: Flags = (self._values % 1 == 0).all(axis=0) & (has_moved | is_typed_whole)
        return flags

    @cached_property
    def is_steered(self) -> Flags:
        """The variables on which the choice of action has an effect within one step."""
        is_steered, states = np.zeros(self._width, bool), self._states
        with self._borrowed() as rng:
            for state in states[:: len(states) // _STATES_COMPARED]:
                draws, outcomes = rng.bit_generator.state, []
                for action in range(self._n_actions):
                    rng.bit_generator.state = draws
                    self._dynamics.enter(state)
                    outcomes.append(self._dynamics.transition(state, action, rng)[0])
                is_steered |= np.ptp(np.array(outcomes, float), axis=0) > 0
        return is_steered

    @cached_property
    def _values(self) -> Floats:
        if not np.isfinite(values := np.array(self._states, float)).all():
            raise ValueError("the simulator returned a state that is not finite")
        return values

    @cached_property
    def _states(self) -> list[Any]:
        limit = min(self._problem.step_limit(None), _LONGEST_EPISODE)
        dynamics, states = self._dynamics, list[Any]()
        with self._borrowed() as rng:
            actions = iter(rng.integers(self._n_actions, size=_STEPS + limit).tolist())
            while len(states) < _STEPS:
                state = dynamics.start(rng)
                for _ in range(limit):
                    states.append(state)
                    state, _, terminated = dynamics.transition(state, next(actions), rng)
                    if terminated:
                        break
        return states

    @contextmanager
    def _borrowed(self) -> Iterator[np.random.Generator]:
        rng = np.random.default_rng(0)
        give_back, loan = self._dynamics.borrow(), StreamLoan(self._problem.base, rng)
        try:
            loan.lend()
            yield rng
        finally:
            give_back()
            loan.end()
