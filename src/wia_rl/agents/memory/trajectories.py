"""The steps of the episode under way, and the returns that followed them."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.learner import Learner
from wia_rl.agents.memory.buffers import Buffer
from wia_rl.agents.values.rows import item_view
from wia_rl.jit import compiled_as


class Trajectory(Buffer):
    """Steps in order. `weights` holds whatever else a rule needs to know of each."""

    columns: ClassVar = {
        "states": np.int64,
        "actions": np.uint32,
        "rewards": np.float64,
        "weights": np.float64,
    }
    states: NDArray[np.int64]
    actions: NDArray[np.uint32]
    rewards: NDArray[np.float64]
    weights: NDArray[np.float64]

    def append(self, state: int, action: int, reward: float) -> None:
        """Add a step."""
        last = self.length
        self.states[last], self.actions[last], self.rewards[last] = state, action, reward
        self.length = last + 1

    def drop_first(self) -> None:
        """Remove the oldest step."""
        self.length -= 1
        _shift(self.states, self.length)
        _shift(self.actions, self.length)
        _shift(self.rewards, self.length)


def _shift_singly(column: NDArray[Any], count: int) -> None:
    for step in range(count):
        column[step] = column[step + 1]


@compiled_as(_shift_singly)
def _shift(column: NDArray[Any], count: int) -> None:
    items = column.data
    items[:count] = items[1 : count + 1]


class Returns(Trajectory):
    """A trajectory that moves each entry toward the discounted return that followed it."""

    _saved: ClassVar = {"first_seen": None}
    _by_state: ClassVar = {"first_seen": 0}

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.first_seen = np.zeros(shape, np.uint32)

    def teach(self, agent: Learner, tail: float, first_visit: bool) -> None:
        """Update from the stored episode, after whose last step `tail` was still to come."""
        states, actions = item_view(self.states), item_view(self.actions)
        rewards, first_seen = item_view(self.rewards), item_view(self.first_seen)
        last, total = self.length - 1, tail
        for step in range(last, -1, -1):
            first_seen[states[step], actions[step]] = step
        for step in range(last, -1, -1):
            state, action = int(states[step]), int(actions[step])
            total = rewards[step] + agent.discount_factor * total
            if not first_visit or first_seen[state, action] == step:
                agent.move_toward(state, action, total)
        self.length = 0
