"""The car of Moore (1990), which must back up one hill to climb the other."""

import math
from typing import Any

import numpy as np

from wia_rl.dynamics.base import Dynamics, Ranges
from wia_rl.jit import to_float32

Variables = tuple[float, float]
"""Position and velocity."""


class MountainCarPhysics(Dynamics):
    """With the constants of a Gymnasium environment."""

    example_state = 0.0, 0.0
    defines_success = True

    def __init__(self, env: Any) -> None:
        self.left, self.right = float(env.min_position), float(env.max_position)
        self.goal, self.goal_velocity = float(env.goal_position), float(env.goal_velocity)
        self.force, self.gravity = float(env.force), float(env.gravity)
        self.max_speed = float(env.max_speed)

    def start(self, rng: np.random.Generator) -> Variables:
        return -0.6 + (-0.4 + 0.6) * rng.random(), 0.0

    def transition(
        self, state: Variables, action: int, rng: np.random.Generator
    ) -> tuple[Variables, float, bool]:
        """Push left (0), not at all (1) or right (2)."""
        position, velocity = state
        velocity += (action - 1) * self.force - math.cos(3 * position) * self.gravity
        velocity = min(max(velocity, -self.max_speed), self.max_speed)
        position = min(max(position + velocity, self.left), self.right)
        if position == self.left and velocity < 0:
            velocity = 0.0
        return (position, velocity), -1.0, position >= self.goal and velocity >= self.goal_velocity

    def observe(self, state: Variables) -> Variables:
        return to_float32(state[0]), to_float32(state[1])

    def state_ranges(self) -> Ranges:
        return [(self.left, self.right), (-self.max_speed, self.max_speed)]

    def succeeded(self, state: Any, terminated: Any) -> Any:
        return terminated
