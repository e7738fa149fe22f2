"""Two links that hang from a bar, with a motor at the joint between them (Sutton, 1996)."""

import math
from typing import Any

import numpy as np

from wia_rl.dynamics.base import Dynamics, Ranges
from wia_rl.jit import to_float32

Variables = tuple[float, float, float, float]
"""The upper link's angle, the joint's, and how fast each turns."""

_GRAVITY = 9.8


class AcrobotPhysics(Dynamics):
    """One Runge-Kutta step, with the constants of a Gymnasium environment."""

    example_state = 0.0, 0.0, 0.0, 0.0
    defines_success = True
    angles = 2

    def __init__(self, env: Any) -> None:
        upper, lower, length = env.LINK_MASS_1, env.LINK_MASS_2, env.LINK_LENGTH_1
        upper_centre, lower_centre = env.LINK_COM_POS_1, env.LINK_COM_POS_2
        self.lower_inertia = float(lower * lower_centre**2 + env.LINK_MOI)
        self.upper_inertia = float(upper * upper_centre**2 + lower * length**2 + env.LINK_MOI)
        self.coupling = float(lower * length * lower_centre)
        self.upper_weight = float((upper * upper_centre + lower * length) * _GRAVITY)
        self.lower_weight = float(lower * lower_centre * _GRAVITY)
        # The paper leaves out a term that the book has.
        self.whirl = 0.0 if env.book_or_nips == "nips" else 1.0
        self.torques, self.noise = np.array(env.AVAIL_TORQUE, float), float(env.torque_noise_max)
        self.upper_limit, self.joint_limit = float(env.MAX_VEL_1), float(env.MAX_VEL_2)
        self.time_step = float(env.dt)

    def start(self, rng: np.random.Generator) -> Variables:
        return (
            to_float32(-0.1 + 0.2 * rng.random()),
            to_float32(-0.1 + 0.2 * rng.random()),
            to_float32(-0.1 + 0.2 * rng.random()),
            to_float32(-0.1 + 0.2 * rng.random()),
        )

    def transition(
        self, state: Variables, action: int, rng: np.random.Generator
    ) -> tuple[Variables, float, bool]:
        torque, step = float(self.torques[action]), self.time_step
        if self.noise > 0:
            torque += 2 * self.noise * rng.random() - self.noise
        first = self.rates(state, torque)
        second = self.rates(_moved(state, first, step / 2), torque)
        third = self.rates(_moved(state, second, step / 2), torque)
        fourth = self.rates(_moved(state, third, step), torque)
        total = _moved(_moved(_moved(first, second, 2.0), third, 2.0), fourth, 1.0)
        upper, joint, upper_speed, joint_speed = _moved(state, total, step / 6)
        upper, joint = _wrapped(upper), _wrapped(joint)
        upper_speed = min(max(upper_speed, -self.upper_limit), self.upper_limit)
        joint_speed = min(max(joint_speed, -self.joint_limit), self.joint_limit)
        is_up = -math.cos(upper) - math.cos(upper + joint) > 1
        return (upper, joint, upper_speed, joint_speed), 0.0 if is_up else -1.0, is_up

    def rates(self, state: Variables, torque: float) -> Variables:
        """Each variable's derivative."""
        upper, joint, upper_speed, joint_speed = state
        along, across = self.coupling * math.cos(joint), self.coupling * math.sin(joint)
        shared = self.lower_inertia + along
        whole = self.upper_inertia + shared + along
        lower_pull = self.lower_weight * math.sin(upper + joint)
        upper_pull = self.upper_weight * math.sin(upper) + lower_pull
        upper_pull -= across * joint_speed * (joint_speed + 2 * upper_speed)
        drive = torque + shared / whole * upper_pull - lower_pull
        drive -= self.whirl * across * upper_speed * upper_speed
        joint_change = drive / (self.lower_inertia - shared * shared / whole)
        return upper_speed, joint_speed, -(shared * joint_change + upper_pull) / whole, joint_change

    def observe(self, state: Variables) -> tuple[float, ...]:
        return (
            to_float32(math.cos(state[0])),
            to_float32(math.sin(state[0])),
            to_float32(math.cos(state[1])),
            to_float32(math.sin(state[1])),
            to_float32(state[2]),
            to_float32(state[3]),
        )

    def state_ranges(self) -> Ranges:
        return [(-limit, limit) for limit in (math.pi, math.pi, self.upper_limit, self.joint_limit)]

    def succeeded(self, state: Any, terminated: Any) -> Any:
        return terminated


def _moved(state: Variables, rates: Variables, time: float) -> Variables:
    return (
        state[0] + time * rates[0],
        state[1] + time * rates[1],
        state[2] + time * rates[2],
        state[3] + time * rates[3],
    )


def _wrapped(angle: float) -> float:
    return angle if abs(angle) <= math.pi else (angle + math.pi) % (2 * math.pi) - math.pi
