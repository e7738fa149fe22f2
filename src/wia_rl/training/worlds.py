"""Environments as the episode loop sees them, in the forms that can be compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.dynamics import Dynamics
from wia_rl.dynamics.sampling import sampler_of
from wia_rl.dynamics.simulated import SimulatedTuples
from wia_rl.jit import Part
from wia_rl.mdp import MDP
from wia_rl.problem import Problem
from wia_rl.spaces import NONE, Indices, Spaces
from wia_rl.training.stream_loan import StreamLoan


class World(Part):
    """States and actions are indices here."""

    def begin(self) -> int:
        """Start an episode."""
        raise NotImplementedError

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        """The next state, the reward, terminated and truncated."""
        raise NotImplementedError

    def success(self, terminated: bool) -> int:
        """Whether the episode that has just ended succeeded: 1 or 0, or `NONE` if undefined."""
        raise NotImplementedError

    def release(self) -> None:
        """Hand the environment back."""


class ExploringStarts(Part):
    """Draws one of the given states uniformly. With none given it is switched off."""

    def __init__(self, states: NDArray[np.intp] | None, rng: np.random.Generator) -> None:
        self.states = np.array(() if states is None else states, np.uint32)
        self.rng = rng

    def draw(self) -> int:
        """A start."""
        return int(self.states[int(self.rng.random() * len(self.states))])


class TableWorld(World):
    """Samples a model, with the draws that the environment itself would make."""

    def __init__(self, model: MDP, rng: np.random.Generator, starts: ExploringStarts) -> None:
        self.sampler, self.rng, self.starts = sampler_of(model), rng, starts
        self.successes = model.terminated[:0] if model.successes is None else model.successes
        self.last_outcome = 0

    def begin(self) -> int:
        state = self.sampler.start(self.rng.random())
        return self.starts.draw() if len(self.starts.states) else state

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        sampler = self.sampler
        self.last_outcome = outcome = sampler.outcome(state, action, self.rng.random())
        return (
            int(sampler.next_states[outcome]),
            sampler.rewards[outcome],
            sampler.terminated[outcome],
            False,
        )

    def success(self, terminated: bool) -> int:
        return int(self.successes[self.last_outcome]) if len(self.successes) else NONE


class ObservedWorld(World):
    """Samples a model whose states are not the rows of the agent's table."""

    def __init__(self, model: MDP, rows: Indices, inner: TableWorld) -> None:
        self.inner, self.state = inner, 0
        # A last observation that has no row stands as the state before it.
        before = rows[model.outcome_states()]
        after = rows[model.next_states]
        self.rows = rows.astype(np.int64).data
        self.rows_after = np.where(after == NONE, before, after).astype(np.int64).data

    def begin(self) -> int:
        self.state = state = self.inner.begin()
        return int(self.rows[state])

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        self.state, reward, terminated, truncated = self.inner.advance(self.state, action)
        return int(self.rows_after[self.inner.last_outcome]), reward, terminated, truncated

    def success(self, terminated: bool) -> int:
        return self.inner.success(terminated)


class SimulatedWorld(World):
    """Steps a state by some dynamics, and numbers what they show of it."""

    _varying = ("state",)

    def __init__(self, dynamics: Dynamics, rows: Any, rng: np.random.Generator, base: Any) -> None:
        self.give_back = dynamics.borrow()
        self.dynamics, self.rows, self.rng, self.state = dynamics, rows, rng, dynamics.example_state
        # In case they draw from the environment's `np_random`, not from the `rng` that they get.
        self.loan = StreamLoan(base, rng)
        self.loan.lend()

    def begin(self) -> int:
        self.state = state = self.dynamics.start(self.rng)
        return self.row_of(state, NONE)

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        after, reward, terminated = self.dynamics.transition(self.state, action, self.rng)
        self.state = after
        return self.row_of(after, state if terminated else NONE), reward, terminated, False

    def place(self, variables: NDArray[np.float64]) -> None:
        """Go to the state with these variables."""
        self.state = self.dynamics.enter(self.dynamics.state_of(variables))

    def row_of(self, state: Any, otherwise: int) -> int:
        """Only an episode's last observation may lie outside the space."""
        row: int = self.rows.cell(self.dynamics.observe(state))
        if not self.rows._may_miss:
            return row
        if row == NONE and otherwise == NONE:
            raise ValueError("the simulator's observation is outside its observation_space")
        return otherwise if row == NONE else row

    def success(self, terminated: bool) -> int:
        dynamics = self.dynamics
        return int(dynamics.succeeded(self.state, terminated)) if dynamics.defines_success else NONE

    def release(self) -> None:
        self.give_back()
        self.loan.end()


class _OwnRows(Part):
    """Stands in for a discretizer where each observation is its row."""

    _may_miss = False

    def cell(self, observation: int) -> int:
        return observation


class _Digits(Part):
    """The same, where an observation is a few whole numbers."""

    _may_miss = True

    def __init__(self, description: dict[str, Any]) -> None:
        parts = description.get("parts", [description])
        self.low = np.array(description.get("low") or [part["start"] for part in parts])
        self.sizes = np.array(description.get("sizes") or [part["size"] for part in parts])

    def cell(self, items: NDArray[Any]) -> int:
        row = 0
        for place in range(len(items)):
            digit, size = float(items[place]) - int(self.low[place]), int(self.sizes[place])
            if not (0 <= digit < size and digit == int(digit)):
                return NONE
            row = row * size + int(digit)
        return row


def _cells_for(dynamics: Dynamics, observations: Any) -> Part:
    if hasattr(observations, "discretizer"):
        return observations.discretizer  # type: ignore[no-any-return]
    return (
        _Digits(observations.description) if isinstance(dynamics, SimulatedTuples) else _OwnRows()
    )


def direct_world(
    problem: Problem, spaces: Spaces | None, rng: np.random.Generator, starts: ExploringStarts
) -> World:
    """The world of a problem whose own methods need not be called.

    With no `spaces`, the actor is shown the states of the model.
    """
    dynamics = problem.description.dynamics
    if dynamics is not None:
        cells = _cells_for(dynamics, spaces and spaces.observations)
        return SimulatedWorld(dynamics, cells, rng, problem.base)
    model, rows = problem.models.best(), problem.rows_under(spaces) if spaces else None
    world = TableWorld(model, rng, starts)
    if rows is None or np.array_equal(rows, np.arange(len(rows))):
        return world
    return ObservedWorld(model, rows, world)
