"""State values as a heat map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents import Agent
from wia_rl.agents.prediction import Predictor
from wia_rl.mdp import MDP
from wia_rl.planning import Values
from wia_rl.planning.by_label import shared_numbers
from wia_rl.planning.result import Result
from wia_rl.plot.board import Board, unvisited
from wia_rl.plot.canvas import axes, grid_size, require_matplotlib, short_number
from wia_rl.plot.heading import Heading
from wia_rl.plot.scene import Scene, levels_of, single_actions
from wia_rl.plot.series import add_line, finish, outline_points
from wia_rl.plot.slices import Slices
from wia_rl.policies.choices import matches_of
from wia_rl.problem import EnvLike, Problem, Subject, spaces_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wia_rl.plot.canvas import FigureAxes


def values(
    env: EnvLike | MDP,
    source: Any,
    *,
    policy: Any = None,
    over: Sequence[str | int] | None = None,
    at: Mapping[Any, Any] | None = None,
    scale: Literal["linear", "rank"] = "linear",
    numbers: bool = True,
    title: str | None = None,
    ax: Axes | None = None,
) -> FigureAxes:
    """Draw each state's value, or cost-to-go for a problem in costs. Brighter is better.

    A grid gets the policy's arrows, and detail follows the size of a cell on the page, also after
    `set_xlim`: where arrows would be too small to read, a line shows the policy's way from the
    start. States with several components are drawn over two of them, with panels for a third.
    Any others get a line. A state that an agent has never visited stays blank.

    Args:
        env: The environment, or a model.
        source: A solution, the result of `evaluate_policy`, an agent, or a value for each state.
            Of `solve_average` and `evaluate_average`, the bias is drawn.
        policy: The actions to mark in the cells, in any form that `evaluate` takes;
            `solution.best_actions` shows ties, and False none. By default, on a grid or a map,
            those of the solution or the learning agent.
        over: The components to draw across, up and as panels, by name or position.
        at: The values at which to hold other components, as `{name or position: value}`.
            Any that are left are held where there is most to show, as the title says.
        scale: `"rank"` gives each distinct value its own colour, however close they are.
        numbers: Whether to write the values in cells that have room for them.
        title: It goes above all the panels, and above what they say of themselves.
        ax: Where to draw. By default a new figure.

    Returns:
        The axes; of several panels, the first.
    """
    if scale not in ("linear", "rank"):
        raise ValueError(f'scale must be "linear" or "rank", got {scale!r}')
    heading, ranked = Heading(env, source, policy, title=title), scale == "rank"
    if not isinstance(env, MDP) and not (over or at) and _is_bare_list(env, source):
        levels, label = _as_shown(_read_values(source, None, ranked), source, False, ranked)
        return heading.put_on(_draw_line(axes(ax), np.arange(len(levels)), levels, "State", label))
    scene = Scene(env, source)
    levels, in_costs = _read_values(source, scene.subject, ranked), scene.in_costs
    if policy is None and _decides(source) and (scene.grid or scene.view.walls is not None):
        policy = source
    policy = None if policy is False else policy
    if board := scene.board(over, at):
        return heading.put_on(
            _draw_grid(ax, board, levels, source, policy, in_costs, ranked, numbers)
        )

    in_play = scene.in_play(source)
    is_line = len(scene.components) == 1
    shown = in_play | (scene.ends(source) & in_costs & is_line)
    levels, label = _as_shown(np.where(shown, levels, np.nan), source, in_costs, ranked)
    # Behind such an observation are several states, which differ in value.
    unsettled = in_play & np.isnan(levels) & scene.hides_state(source)
    slices = Slices(scene.components, ~np.isnan(levels) | unsettled, scene.view, over, at)
    if slices.up is None:
        heights = slices.of(levels, np.nan)[0, 0]
        ax = _draw_line(
            axes(ax), slices.across.places, heights, "", label, slices.across.is_ordered
        )
        slices.label_line(ax)
        return heading.put_on(ax)
    actions = None if policy is None else single_actions(scene.choices(policy))
    require_matplotlib()

    from wia_rl.plot.panels import Panels

    panels = Panels(ax, slices, scene.view)
    cells = slices.of(levels, np.nan)
    colours = panels.shade(cells, label, low_is_good=in_costs)
    panels.grey_out(slices.of(unsettled, False), "depends on hidden state")
    lines = []
    if actions is not None:
        lines.append(np.array([*scene.action_marks, "*", ""])[slices.of(actions, -1)])
        panels.explain(scene.action_marks, scene.action_names, np.unique(slices.of(actions, -1)))
    if numbers and panels.has_room(len(lines) + 1):
        lines.append(_as_text(cells))
    panels.write(lines, colours)
    return panels.finished(heading)


def _as_text(cells: NDArray[np.float64]) -> NDArray[Any]:
    """Two decimals, unless all are small: one number near 0 would shrink the type of the rest."""
    if (np.abs(cells[np.isfinite(cells)]) >= 0.1).any():
        cells = np.where(np.abs(cells) < 1, np.clip(cells, -1, 1).round(2), cells)
    texts = ["" if np.isnan(number) else short_number(number) for number in cells.flat]
    return np.array(texts, object).reshape(cells.shape)


def _is_bare_list(env: EnvLike, source: Any) -> bool:
    """Whether nothing says which state each number is for, as with a foreign agent's own bins."""
    if isinstance(source, (Agent, Result)):
        return False
    problem = Problem(env)
    if problem.description.model or problem.grid:
        return False
    count = len(_read_values(source, None, False))
    try:
        return count != problem.spaces().shape[0]
    except (TypeError, ValueError):
        return True


def _quantity(source: Any, in_costs: bool) -> str:
    if isinstance(source, Result) and not isinstance(source, Values):
        return "Relative cost" if in_costs else "Bias"
    return "Cost-to-go" if in_costs else "Value"


def _as_shown(
    levels: NDArray[np.float64], source: Any, in_costs: bool, ranked: bool
) -> tuple[NDArray[np.float64], str]:
    """The numbers to draw, and what they are."""
    levels, label = 0.0 - levels if in_costs else levels.copy(), _quantity(source, in_costs)
    if ranked:
        shown = ~np.isnan(levels)
        levels[shown] = np.unique(levels[shown], return_inverse=True)[1] + 1
        label = f"Rank of the {label.lower()} (1 is the lowest)"
    return levels, label


def _draw_grid(
    ax: Axes | None,
    board: Board,
    levels: NDArray[np.float64],
    source: Any,
    policy: Any,
    in_costs: bool,
    ranked: bool,
    numbers: bool,
) -> FigureAxes:
    # A cost-to-go of 0 at the end is the best, but a value of 0 there would pass for the worst.
    cells = np.where(~board.walls if in_costs else board.playable, levels[board.states], np.nan)
    cells, label = _as_shown(cells, source, in_costs, ranked)
    choices = None if policy is None else board.choices(policy)
    ax = axes(ax, grid_size(*cells.shape))

    from wia_rl.plot.grid_picture import GridPicture

    GridPicture(ax, board, cells, choices, label=label, low_is_good=in_costs, numbers=numbers)
    return ax


def _read_values(source: Any, subject: Subject | None, ranked: bool) -> NDArray[np.float64]:
    """One for each of the subject's states; NaN where the source has none."""
    if subject and isinstance(source, (Agent, Result)):
        if isinstance(source, Agent):
            own, spaces = source.get_value_function(), source.spaces
        else:
            own = levels_of(source)
            if ranked and isinstance(source, Values):
                own = np.where(np.isnan(own), np.nan, source.ranks)
            own, spaces = shared_numbers(source.model, own), spaces_of(source.model)
        (rows,) = matches_of(spaces, isinstance(source, Agent), subject, axes=1)
        levels = own if rows is None else np.append(own, np.nan)[rows]
        return np.where(unvisited(source, subject), np.nan, levels)
    n_states = subject.spaces.shape[0] if subject else None
    array = np.asarray(
        source.get_value_function() if hasattr(source, "get_value_function") else source
    )
    if array.dtype.kind not in "iuf":
        raise TypeError(
            "source must be a solution, the result of evaluate_policy, an agent or an array of "
            f"values, got {type(source).__name__}. A policy alone has no values: draw it with "
            "plot.policy, or pass evaluate_policy(env, policy, discount_factor)"
        )
    if array.shape != (n_states or array.size,):
        raise ValueError(
            f"expected one value for each of the environment's {n_states or array.size} states, "
            f"got the shape {array.shape}"
        )
    if np.isnan(array).any():
        raise ValueError(f"the value of state {np.isnan(array).argmax()} is NaN")
    return array.astype(np.float64)


def _decides(source: Any) -> bool:
    """A predictor's policy is given, and often random."""
    if isinstance(source, Result):
        return hasattr(source, "policy")
    return hasattr(source, "get_policy") and not isinstance(source, Predictor)


def _draw_line(
    ax: FigureAxes,
    places: NDArray[Any],
    levels: NDArray[np.float64],
    xlabel: str,
    ylabel: str,
    is_joined: bool = True,
) -> FigureAxes:
    kept = outline_points(levels)
    line = add_line(ax, places[kept], levels[kept], None)
    if not is_joined:
        line.set(linestyle="none", marker="o", markevery=None, markersize=6)
    ax.locator_params(axis="x", integer=places.dtype.kind != "f")
    return finish(ax, xlabel, ylabel)
