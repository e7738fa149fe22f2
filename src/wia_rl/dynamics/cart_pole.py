"""The cart-pole of Barto, Sutton and Anderson (1983), in Gymnasium's order of operations."""

import functools
import math
from typing import Any

import numpy as np

from wia_rl.dynamics.base import Dynamics, Ranges
from wia_rl.jit import to_float32
from wia_rl.spaces import Discretizer, Range, Spaces
from wia_rl.spaces.indexers import Binned

Variables = tuple[float, float, float, float]
"""Position, velocity, angle and angular velocity."""

ANGLE_LIMIT = 12 * 2 * math.pi / 360
POSITION_LIMIT = 2.4
START_RANGE = 0.05


# Gymnasium's name for each constant, which users like to edit.
CONSTANTS = {
    "gravity": "gravity",
    "masspole": "pole_mass",
    "total_mass": "total_mass",
    "length": "half_length",
    "polemass_length": "pole_moment",
    "force_mag": "force",
    "tau": "time_step",
    "theta_threshold_radians": "angle_limit",
    "x_threshold": "position_limit",
}


class CartPolePhysics(Dynamics):
    """Euler steps on a float64 state, observed at float32 precision."""

    example_state = 0.0, 0.0, 0.0, 0.0
    defines_success = True

    def __init__(self, sutton_barto_reward: bool = False) -> None:
        self.gravity = 9.8
        self.pole_mass = 0.1
        self.total_mass = self.pole_mass + 1.0
        self.half_length = 0.5
        self.pole_moment = self.pole_mass * self.half_length
        self.force = 10.0
        self.time_step = 0.02
        self.angle_limit = ANGLE_LIMIT
        self.position_limit = POSITION_LIMIT
        self.step_reward = 0.0 if sutton_barto_reward else 1.0
        self.failure_reward = -1.0 if sutton_barto_reward else 1.0

    def start(
        self, rng: np.random.Generator, low: float = -START_RANGE, high: float = START_RANGE
    ) -> Variables:
        """Draw each of the four variables uniformly."""
        span = high - low
        return (
            low + span * rng.random(),
            low + span * rng.random(),
            low + span * rng.random(),
            low + span * rng.random(),
        )

    def transition(
        self, state: Variables, action: int, rng: np.random.Generator
    ) -> tuple[Variables, float, bool]:
        """Push left (0) or right (1)."""
        position, velocity, angle, spin = state
        force = self.force if action == 1 else -self.force
        cos, sin = math.cos(angle), math.sin(angle)
        push = (force + self.pole_moment * (spin * spin) * sin) / self.total_mass
        angular_acceleration = (self.gravity * sin - cos * push) / (
            self.half_length * (4.0 / 3.0 - self.pole_mass * (cos * cos) / self.total_mass)
        )
        acceleration = push - self.pole_moment * angular_acceleration * cos / self.total_mass
        position += self.time_step * velocity
        velocity += self.time_step * acceleration
        angle += self.time_step * spin
        spin += self.time_step * angular_acceleration
        failed = abs(position) > self.position_limit or abs(angle) > self.angle_limit
        reward = self.failure_reward if failed else self.step_reward
        return (position, velocity, angle, spin), reward, failed

    def observe(self, state: Variables) -> Variables:
        return (
            to_float32(state[0]),
            to_float32(state[1]),
            to_float32(state[2]),
            to_float32(state[3]),
        )

    def state_ranges(self) -> Ranges:
        limits = self.position_limit, math.inf, self.angle_limit, math.inf
        return [(-limit, limit) for limit in limits]

    def succeeded(self, state: Any, terminated: Any) -> Any:
        return terminated ^ True

    @property
    def initial_value(self) -> float:
        """What a pole that never falls earns at the default discount. Agents start from it."""
        return 100.0 * self.step_reward


@functools.cache
def default_spaces() -> Spaces:
    """Six cells that ignore the cart. Finer grids need far more than 500 episodes."""
    high = [POSITION_LIMIT, 3.0, ANGLE_LIMIT, 1.5]
    edges = Discretizer((1, 1, 2, 3), [-bound for bound in high], high).edges
    description = {"kind": "binned", "shape": [4], "edges": [points.tolist() for points in edges]}
    return Spaces(Binned(description), Range.of(2))
