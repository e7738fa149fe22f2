"""A Gymnasium environment seen through the classic Gym interface that WIA-AI-025 prints."""

from typing import Any

import gymnasium as gym

from wia_rl.problem.calls import success_of
from wia_rl.problem.known import describe


class ClassicEnv:
    """`reset()` gives a state, and `step` gives `(state, reward, done, info)`.

    When the time limit and not the task ended the episode, `info["TimeLimit.truncated"]` is True.
    `info["success"]` is there wherever this library defines success.

    Attributes:
        env: The environment inside.
        info: The latest `info`, which the classic `reset` has no place for.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.env = env
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.info: dict[str, Any] = {}
        self._seed: int | None = None
        self._has_window = False
        self._success_rule = describe(env.unwrapped).success_rule

    def seed(self, seed: int | None = None) -> None:
        """Seed the next `reset`."""
        self._seed = seed

    def reset(self) -> Any:
        """Begin an episode."""
        state, self.info = self.env.reset(seed=self._seed)
        self._seed = None
        return state

    def step(self, action: Any) -> tuple[Any, float, bool, dict[str, Any]]:
        """Take an action."""
        state, reward, terminated, truncated, info = self.env.step(action)
        info = info or {}
        self.info = {**info, "TimeLimit.truncated": bool(truncated and not terminated)}
        success = success_of(info, terminated, self._success_rule, self.env.unwrapped)
        if success is not None:
            self.info.setdefault("success", success)
        return state, float(reward), bool(terminated or truncated), self.info

    def render(self, mode: str = "human") -> Any:
        """Return text (`"ansi"`) or pixels (`"rgb_array"`), or show the state (`"human"`).

        `"human"` prints the text, unless the environment draws in a window or has no text.
        """
        base = self.env.unwrapped
        own_mode, modes = base.render_mode, base.metadata.get("render_modes", ())
        prints = mode == "human" and own_mode != "human" and "ansi" in modes
        wanted = "ansi" if prints else mode
        if wanted not in modes:
            raise ValueError(
                f"{type(base).__name__} cannot render as {wanted!r}; its modes are {list(modes)}"
            )
        # Gymnasium keeps the surface of its first picture, which then cannot become a window.
        has_drawn = any(getattr(base, name, None) for name in ("screen", "window_surface"))
        if wanted == "human" != own_mode and has_drawn and not self._has_window:
            raise ValueError('to show a window, build the environment with render_mode="human"')
        self._has_window |= wanted == "human"
        base.render_mode = wanted
        try:
            picture: Any = base.render()
        finally:
            base.render_mode = own_mode
        return print(picture) if prints else picture

    def close(self) -> None:
        """Close the environment inside."""
        self.env.close()
