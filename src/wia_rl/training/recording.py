"""Playing a policy into an animated GIF."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from wia_rl import checks
from wia_rl.files import replacing
from wia_rl.policies import PolicyLike
from wia_rl.problem import EnvLike, Problem
from wia_rl.training.evaluation import Evaluation, evaluate

# A GIF counts in hundredths of a second, and viewers slow down a frame that has only one.
_SLOWEST, _USUAL, _FASTEST = 0.01, 4, 50
_WAY_TO_FRAMES = 'build the environment with render_mode="rgb_array"'


def record(
    env: EnvLike,
    policy: PolicyLike,
    path: str | os.PathLike[str],
    *,
    episodes: int = 1,
    seed: int | None = None,
    max_steps: int | None = None,
    fps: float | None = None,
    reset_options: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Play as `evaluate` does, and save a GIF with a frame for each reset and each step.

    Frames are written as they come, so a long replay takes no more memory than a short one.
    It needs Pillow, which comes with matplotlib.

    Args:
        env: One environment whose `render()` returns an array, as with `render_mode="rgb_array"`.
        policy: In any form that `evaluate` takes.
        path: Where to save; it must end in `.gif`. A failure leaves an old file whole.
        episodes: How many to play, one after another.
        seed: As for `evaluate`, which plays the same episodes from the same seed.
        max_steps: The most steps in an episode.
        fps: Frames a second, up to 50. By default the environment's `render_fps`, or else 4.
        reset_options: As for `train`.

    Returns:
        The score of the episodes that were recorded.
    """
    problem = Problem(env)
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"record writes a GIF, so the path must end in .gif, got {path}")
    _require_frames(problem)
    if fps is None:
        fps = min(getattr(problem.env, "metadata", {}).get("render_fps") or _USUAL, _FASTEST)
    fps = checks.number("fps", fps, _SLOWEST, _FASTEST)
    with replacing(path) as file:
        film = _Film(file, fps)
        problem.layers.side_effect = "every step is recorded"
        problem.env = _Watched(problem.env, film.add)
        played: Any = problem
        score = evaluate(
            played, policy, episodes, seed=seed, max_steps=max_steps, reset_options=reset_options
        )
        film.finish()
    return score


def _require_frames(problem: Problem) -> None:
    env, name = problem.env, type(problem.base).__name__
    if problem.is_vector:
        raise TypeError("record takes one environment, not a vector of them")
    if getattr(type(problem.base), "render", gym.Env.render) is gym.Env.render and (
        env is problem.base
    ):
        raise TypeError(f"{name} has no render method; give it one that returns an RGB array")
    mode = getattr(env, "render_mode", None)
    offered = getattr(env, "metadata", {}).get("render_modes", ())
    if mode != "rgb_array" and (mode in ("human", "ansi") or "rgb_array" in offered):
        raise ValueError(f"{name} has render_mode={mode!r}; to record, {_WAY_TO_FRAMES}")


class _Watched:
    """An environment of any make, which hands over a frame after each `reset` and `step`."""

    def __init__(self, env: Any, watch: Callable[[Any], None]) -> None:
        def watched(method: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(method)
            def call(*arguments: Any, **keywords: Any) -> Any:
                result = method(*arguments, **keywords)
                watch(env.render())
                return result

            return call

        self._env, self.reset, self.step = env, watched(env.reset), watched(env.step)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)


class _Film:
    """Writes a GIF frame by frame. Pillow's own `save_all` would hold them all."""

    def __init__(self, file: BinaryIO, fps: float) -> None:
        try:
            from PIL import GifImagePlugin, Image
        except ImportError as error:
            raise ImportError(
                'record needs Pillow: pip install pillow, or pip install ".[plot]" in the folder '
                "of wia_rl"
            ) from error
        self._gif: Any = GifImagePlugin
        self._image_of, self._file, self._fps = Image.fromarray, file, fps
        self._last: NDArray[np.uint8] | None = None
        self._count = 0

    def add(self, rendered: Any) -> None:
        frame = _as_rgb(rendered)
        rows, columns = self._changed(frame)
        image = self._image_of(frame[rows, columns]).quantize()
        if self._last is None:
            self._file.writelines(self._gif.getheader(image.copy(), info={"loop": 0})[0])
        # Rounding the clock, not each frame, keeps the pace.
        begins, ends = (round(100 * n / self._fps) for n in (self._count, self._count + 1))
        settings = {"duration": 10 * (ends - begins), "disposal": 1, "include_color_table": True}
        pieces = self._gif.getdata(image, (columns.start, rows.start), **settings)
        self._file.writelines(pieces)
        # Pillow's list hangs on a class, which only the collector of cycles would free.
        pieces.clear()
        self._last, self._count = frame, self._count + 1

    def finish(self) -> None:
        self._file.write(b";")

    def _changed(self, frame: NDArray[np.uint8]) -> tuple[slice, slice]:
        """The rectangle that differs from the last frame, which is all that need be stored."""
        if self._last is None:
            return slice(0, None), slice(0, None)
        if frame.shape != self._last.shape:
            raise ValueError(
                f"render() changed the size of its frames from {self._last.shape[:2]} to "
                f"{frame.shape[:2]}, and a GIF has one size"
            )
        differs = frame != self._last
        rows = np.flatnonzero(differs.any(axis=(1, 2))).tolist() or [0]
        columns = np.flatnonzero(differs.any(axis=0).any(axis=1)).tolist() or [0]
        return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _as_rgb(rendered: Any) -> NDArray[np.uint8]:
    """A copy, since an environment may draw each frame on the same array."""
    frame = np.asarray(rendered)
    is_picture = frame.ndim in (2, 3) and frame.shape[2:] in ((), (1,), (3,), (4,)) and frame.size
    if not is_picture or frame.dtype.kind not in "biuf":
        got = f"the shape {frame.shape}" if frame.ndim else type(rendered).__name__
        raise ValueError(
            f"render() must return an array of height x width x 3, got {got}; {_WAY_TO_FRAMES}"
        )
    if frame.dtype != np.uint8:
        top = 1 if frame.dtype.kind in "bf" else 255
        if not ((frame >= 0) & (frame <= top)).all():
            raise ValueError(
                "render() must return whole numbers from 0 to 255 or floats from 0 to 1, got "
                f"{frame.dtype} from {frame.min()} to {frame.max()}"
            )
        frame = np.rint(frame * (255 / top))
    colours = np.atleast_3d(frame)[..., :3]
    return np.array(np.broadcast_to(colours, (*frame.shape[:2], 3)), np.uint8, order="C")
