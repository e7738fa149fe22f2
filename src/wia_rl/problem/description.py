"""What an environment can tell the library about itself."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.dynamics import Dynamics
from wia_rl.mdp import MDP
from wia_rl.spaces import Flags, Spaces

SuccessRule = Callable[[Any, Any], Any]
"""From the last state and `terminated`, singly or as arrays, whether an episode succeeded."""


@dataclass(frozen=True, eq=False)
class Grid:
    """How states lie on a plane, for pictures and text arrows.

    Attributes:
        symbols: Height × width, dtype `S1`: `0` free, `1` wall, `S` start, `G` goal, `T` a trap,
            pit, hole or cliff.
        states: Height × width: each cell's state, or −1 where it has none.
        moves: Each action's intended (row, column) change; (0, 0) for staying.
    """

    symbols: NDArray[np.bytes_]
    states: NDArray[np.int32]
    moves: tuple[tuple[int, int], ...]

    @classmethod
    def numbered(cls, symbols: NDArray[np.bytes_], moves: tuple[tuple[int, int], ...]) -> "Grid":
        """With every cell a state, row by row."""
        return cls(symbols, np.arange(symbols.size, dtype=np.int32).reshape(symbols.shape), moves)


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    """What pictures call the components of an observation and the actions, and how they lie.

    Attributes:
        components: A name for each, in order.
        value_names: For some components, what to write for some of their values.
        over: The components to draw across, up and as panels, unless the user says otherwise.
        decode: The components of an observation that packs them into one number.
        actions: A name for each action.
        action_marks: A character for each, to write in a cell.
        in_costs: Whether minus the value, the cost-to-go, is the natural thing to show.
        walls: If the first two of `over` are a map's columns and rows, the lines on it, each from
            one (column, row) to another. Cells are centred on whole numbers, and row 0 is on top.
        landmarks: The letters on that map, by (column, row).
    """

    components: tuple[str, ...] = ()
    value_names: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    over: tuple[str, ...] = ()
    decode: Callable[[int], tuple[int, ...]] | None = None
    actions: tuple[str, ...] = ()
    action_marks: str = ""
    in_costs: bool = False
    walls: tuple[tuple[tuple[float, float], tuple[float, float]], ...] | None = None
    landmarks: Mapping[tuple[int, int], str] = field(default_factory=dict)


def _nothing() -> None:
    return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    """All that is known of a bare environment: its `describe()`, or an adapter's account of it.

    What may be costly is a function, which is called only when it is needed.

    Attributes:
        spaces: The numbering that `model` or `dynamics` rests on, with any labels and default bins.
        model: What `reset` and `step` do, in distribution.
        dynamics: The same as code, for an environment with no table.
        departure: Why `step` is not what those say, if it is not.
        checked_model: The model with what looking for a departure has added to it, if it may.
        is_complete: Whether they say all, so that the environment's own methods can be bypassed.
        knows_start: Whether the model's start distribution is more than a stand-in.
        can_set_start: Whether `reset(options={"state": s})` works.
        masks: States × actions: what is allowed, if anything is not. If the model is `observed`,
            these are its states.
        masks_are_advice: Whether they bind only on request.
        success_rule: For an environment whose `info` does not report success.
        time_limit: The step at which the environment itself truncates.
        grid: The layout, if states are cells.
        view: How pictures show it, if they are not.
        spared_attributes: If its draws are too many to list, the attributes that hold an episode.
            The model then plays its part while the wrappers around it are explored.
        with_actions: For continuous actions: the description once they are limited to these.
        initial_value: Where a control agent's values start by default.
    """

    spaces: Spaces | None = None
    model: Callable[[], MDP] | None = None
    dynamics: Dynamics | None = None
    departure: Callable[[], str | None] = _nothing
    checked_model: Callable[[], MDP] | None = None
    is_complete: bool = True
    knows_start: bool = True
    can_set_start: bool = False
    masks: Callable[[], Flags | None] = _nothing
    masks_are_advice: bool = False
    success_rule: SuccessRule | None = None
    time_limit: int | None = None
    grid: Callable[[], Grid | None] = _nothing
    view: Callable[[], View] = View
    spared_attributes: tuple[str, ...] = ()
    with_actions: "Callable[[list[Any]], Description] | None" = None
    initial_value: float = 0.0


def spaces_of(model: MDP) -> Spaces:
    """How a model's states and actions are known outside it. Hidden states share a row."""
    if model not in _spaces and model.spaces:
        _spaces[model] = model.spaces.numbered()
    if model not in _spaces:
        states, observed = model.state_labels, model.observed
        if observed and states:
            states = [states[first] for first in observed.firsts.tolist()]
        shape = len(states or range(model.n_states)), model.n_actions
        as_met = model.states_as_met, model.actions_as_met
        spaces = Spaces.labelled(shape, states, model.action_labels, model.shows_numbers, as_met)
        _spaces[model] = replace(spaces, order_met=(None, None)) if observed else spaces
    return _spaces[model]


_spaces: weakref.WeakKeyDictionary[MDP, Spaces] = weakref.WeakKeyDictionary()
