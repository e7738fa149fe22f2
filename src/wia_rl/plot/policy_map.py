"""A policy as a chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.plot.canvas import axes, grid_size, require_matplotlib
from wia_rl.plot.components import Component, text_of
from wia_rl.plot.heading import Heading
from wia_rl.plot.scene import Scene, single_actions
from wia_rl.plot.series import add_line, finish
from wia_rl.plot.slices import Slices
from wia_rl.policies import PolicyLike
from wia_rl.problem import EnvLike
from wia_rl.spaces import NONE, Flags

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wia_rl.plot.canvas import FigureAxes


def policy(
    env: EnvLike | MDP,
    policy: PolicyLike,
    *,
    over: Sequence[str | int] | None = None,
    at: Mapping[Any, Any] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> FigureAxes:
    """Draw the likeliest action in each state.

    A grid gets arrows. States with several components get a colour for each action, over two of
    them and with panels for a third. Any others get the action against the state. A state that is
    terminal, out of reach or never visited by the agent stays blank.

    Args:
        env: The environment, or a model.
        policy: In any form that `evaluate` takes; `solution.best_actions` shows ties.
        over: The components to draw across, up and as panels, by name or position.
        at: The values at which to hold other components, as for `values`.
        title: It goes above all the panels, and above what they say of themselves.
        ax: Where to draw. By default a new figure.

    Returns:
        The axes; of several panels, the first.
    """
    heading = Heading(env, policy, title=title)
    scene = Scene(env, policy)
    if board := scene.board(over, at):
        choices = board.choices(policy)
        ax = axes(ax, grid_size(*board.walls.shape))

        from wia_rl.plot.grid_picture import GridPicture

        cells = np.where(choices.any(axis=2), 0.0, np.nan)
        GridPicture(ax, board, cells, choices, label="", low_is_good=False, numbers=False)
        return heading.put_on(ax)
    choices = scene.choices(policy)
    actions = single_actions(choices)
    slices = Slices(
        scene.components, scene.in_play(policy) & (actions != NONE), scene.view, over, at
    )
    if slices.up is None:
        return heading.put_on(_draw_points(choices, scene, slices, ax))
    chosen = slices.of(actions, NONE)
    require_matplotlib()

    from wia_rl.plot.panels import Panels

    panels = Panels(ax, slices, scene.view)
    colours = panels.paint(chosen, scene.action_names, scene.action_marks)
    panels.write([np.array([*scene.action_marks, "*", ""])[chosen]], colours)
    return panels.finished(heading)


def _draw_points(choices: Flags, scene: Scene, slices: Slices, ax: Axes | None) -> FigureAxes:
    """A point for each of the likeliest actions, so that ties show."""
    labels = scene.action_labels
    actions = Component("Action", labels, np.asarray)
    if not actions.is_ordered:
        actions = Component("Action", [text_of(label) for label in labels], np.asarray)
    (columns,) = np.nonzero(slices.states[0, 0] != NONE)
    points, chosen = np.nonzero(choices[slices.states[0, 0, columns]])
    ax = axes(ax)
    line = add_line(ax, slices.across.places[columns[points]], actions.places[chosen], None)
    line.set(linestyle="none", marker="o", markevery=None, markersize=6 if len(columns) < 40 else 4)
    finish(ax, "", "")
    slices.label_line(ax)
    actions.label(ax.yaxis)
    return ax
