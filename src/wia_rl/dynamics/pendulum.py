"""A pendulum that is to be swung up and held, with a few torques to choose from."""

import math
from typing import Any

import numpy as np

from wia_rl.dynamics.base import Dynamics, Ranges
from wia_rl.jit import to_float32

Variables = tuple[float, float]
"""The angle from upright, and how fast it turns."""


class PendulumPhysics(Dynamics):
    """With the constants of a Gymnasium environment, and the values that its actions stand for."""

    example_state = 0.0, 0.0
    angles = 1

    def __init__(self, env: Any, actions: list[Any]) -> None:
        torques = np.clip(actions, -env.max_torque, env.max_torque)[:, 0]
        # Gymnasium works these out in the precision of the action.
        self.pushes = np.array([3.0 / (env.m * env.l**2) * torque for torque in torques], float)
        self.efforts = np.array([0.001 * torque**2 for torque in torques], float)
        self.fall, self.time_step = float(3 * env.g / (2 * env.l)), float(env.dt)
        self.max_speed = float(env.max_speed)

    def start(self, rng: np.random.Generator) -> Variables:
        return -math.pi + 2 * math.pi * rng.random(), -1 + 2 * rng.random()

    def transition(
        self, state: Variables, action: int, rng: np.random.Generator
    ) -> tuple[Variables, float, bool]:
        angle, speed = state
        tilt = (angle + math.pi) % (2 * math.pi) - math.pi
        cost = tilt * tilt + 0.1 * (speed * speed) + float(self.efforts[action])
        speed += (self.fall * math.sin(angle) + float(self.pushes[action])) * self.time_step
        speed = min(max(speed, -self.max_speed), self.max_speed)
        return (angle + speed * self.time_step, speed), -cost, False

    def observe(self, state: Variables) -> tuple[float, float, float]:
        return to_float32(math.cos(state[0])), to_float32(math.sin(state[0])), to_float32(state[1])

    def state_ranges(self) -> Ranges:
        return [(-math.pi, math.pi), (-self.max_speed, self.max_speed)]
