"""Gymnasium's CartPole, on physics that the compiled loop can run."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike, NDArray

from wia_rl.checks import flag, number
from wia_rl.dynamics.cart_pole import CONSTANTS, START_RANGE, CartPolePhysics, default_spaces
from wia_rl.envs.base import Environment, Info, known_options, success_info
from wia_rl.envs.fixed import Fixed
from wia_rl.envs.rendering import Frame, cart_pole_picture, cart_pole_text
from wia_rl.problem.description import Description

Observation = NDArray[np.float32]

_VARIABLES = ("position", "velocity", "angle", "angular_velocity")


def _constant(name: str) -> Any:
    """A constant of the physics under Gymnasium's name, so that editing it has the same effect."""
    return property(
        lambda env: getattr(env.physics, CONSTANTS[name]),
        lambda env, value: setattr(env.physics, CONSTANTS[name], number(name, value)),
    )


class CartPole(Environment[Observation]):
    """Keep a pole upright by pushing its cart left (0) or right (1).

    An observation is the cart's position and velocity, and the pole's angle and angular velocity.
    The episode terminates past 12° or 2.4 m. For the same seed and actions, the trajectory is that
    of Gymnasium's `CartPole-v1`. `info["success"]` says that the pole is still up, so on an
    episode's last step it says whether the pole lasted until the time limit.

    Args:
        sutton_barto_reward: Pay 0 a step and −1 for failing, instead of 1 for every step.
        max_episode_steps: The time limit, 500 by default; −1 for none.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.

    Examples:
        >>> env = CartPole()
        >>> env.reset(seed=0)[0].shape
        (4,)
        >>> env.step(1)[1:]
        (1.0, False, False, {'success': True, 'is_success': True})
    """

    metadata = {**Environment.metadata, "render_fps": 50}  # noqa: RUF012
    sutton_barto_reward = Fixed[bool]()
    masscart = Fixed[float]()
    gravity = _constant("gravity")
    masspole = _constant("masspole")
    total_mass = _constant("total_mass")
    length = _constant("length")
    polemass_length = _constant("polemass_length")
    force_mag = _constant("force_mag")
    tau = _constant("tau")
    x_threshold = _constant("x_threshold")
    theta_threshold_radians = _constant("theta_threshold_radians")

    def __init__(
        self,
        sutton_barto_reward: bool = False,
        *,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.sutton_barto_reward = flag("sutton_barto_reward", sutton_barto_reward)
        self.physics = CartPolePhysics(self.sutton_barto_reward)
        self._variables: Any = self.physics.example_state
        self.masscart = self.total_mass - self.masspole
        # Twice the limits, so that the observation of a failure is still inside.
        high = np.array(
            [2 * self.x_threshold, np.inf, 2 * self.theta_threshold_radians, np.inf], np.float32
        )
        self.observation_space = Box(-high, high, dtype=np.float32)
        self.action_space = Discrete(2)
        super().__init__(max_episode_steps, 500, render_mode)

    @property
    def state(self) -> NDArray[np.float64]:
        """The four variables at full precision. Assign all four to move the system."""
        state = np.array(self._variables)
        state.flags.writeable = False
        return state

    @state.setter
    def state(self, state: ArrayLike) -> None:
        if np.shape(state) != (4,):
            raise ValueError(f"state must be the four numbers {_VARIABLES}, got {state!r}")
        self._variables = tuple(map(number, _VARIABLES, np.asarray(state).tolist()))

    def describe(self) -> Description:
        """The physics, the time limit and the defaults for agents."""
        return Description(
            spaces=default_spaces(),
            dynamics=self.physics,
            time_limit=self._time_limit,
            initial_value=self.physics.initial_value,
        )

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Start an episode, with each variable drawn from `options["low"]` to `options["high"]`."""
        options = known_options(options, ("low", "high"))
        low = number("low", options.get("low", -START_RANGE))
        high = number("high", options.get("high", START_RANGE), low)
        self._seed(seed)
        observation = self._variables = self.physics.start(self.np_random, low, high)
        self._begin_episode()
        return np.array(observation, dtype=np.float32), success_info(False)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        """Push the cart; returns `(observation, reward, terminated, truncated, info)`."""
        action = self._begin_step(action)
        self._variables, reward, failed = self.physics.transition(
            self._variables, action, self.np_random
        )
        observation = np.array(self._variables, dtype=np.float32)
        return observation, reward, failed, self._end_step(failed), success_info(not failed)

    def _facts(self) -> list[str]:
        return ["4 variables", *super()._facts()]

    def _text(self) -> str:
        return cart_pole_text(self._variables[0], self._variables[2], self.x_threshold)

    def _picture(self) -> Frame:
        return cart_pole_picture(self._variables[0], self._variables[2], self.x_threshold)
