"""Choosing the components to draw over, and the state that falls in each cell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.plot.canvas import literal
from wia_rl.plot.components import Component
from wia_rl.problem import View
from wia_rl.spaces import NONE, Flags

_MOST_PANELS_UNASKED, _MOST_PANELS, _MOST_CELLS = 12, 36, 25_000_000


class Slices:
    """A cut through the states, without the panels and the margins that would be empty.

    Args:
        components: Those of the states.
        shown: The states for which there is something to draw.
        view: The environment's preferences.
        over: The user's choice of components, across, up and as panels.
        at: The user's values for others.

    Attributes:
        across: The component on the horizontal axis.
        up: That on the vertical one; None for a line.
        titles: One for each panel.
        heading: Where the other components are held.
        states: Panels × up × across: each cell's state, or `NONE` where nothing is shown.
    """

    def __init__(
        self,
        components: list[Component],
        shown: Flags,
        view: View,
        over: Sequence[str | int] | None,
        at: Mapping[Any, Any] | None,
    ) -> None:
        if not isinstance(at, (Mapping, type(None))):
            raise TypeError(f"at must be a dict from components to values, got {at!r}")
        named = {_find(components, key, "at"): value for key, value in (at or {}).items()}
        held = {part: part.digit_of(value) for part, value in named.items()}
        drawn = _chosen(components, held, view, over)
        states = np.flatnonzero(shown)
        is_odd = components[0].digits(states) == NONE
        states = states[~is_odd]
        for part, digit in held.items():
            states = states[part.digits(states) == digit]
        if held and shown.any() and not len(states):
            raise ValueError(f"there is nothing to draw at {at}: no such state is reached")
        for part in components:
            if part not in held and part not in drawn and len(part.values) > 1:
                held[part] = _fullest(part, states)
                states = states[part.digits(states) == held[part]]
        notes = [_caption(part, held[part]) for part in components if part in held]
        notes += [f"states of another form, not drawn: {is_odd.sum()}"] * bool(is_odd.any())
        self.heading = ",  ".join(notes)

        self.titles, panels = [""], np.zeros(len(states), np.intp)
        if len(drawn) == 3 and len(states):
            digits, panels = np.unique(drawn[2].digits(states), return_inverse=True)
            self.titles = [_caption(drawn[2], digit) for digit in digits.tolist()]
        self.is_map = view.walls is not None and [p.name for p in drawn[:2]] == [*view.over[:2]]
        is_whole = self.is_map or len(drawn) == 1
        self.across, *others = (p if is_whole else _cropped(p, states) for p in drawn[:2])
        self.up = others[0] if others else None
        shape = len(self.titles), len(self.up.values) if self.up else 1, len(self.across.values)
        if shape[0] > _MOST_PANELS or np.prod(shape, dtype=float) > _MOST_CELLS:
            raise ValueError(
                f"{shape[0]} panels of {shape[2]} x {shape[1]} cells are too many to draw; "
                "hold a component with at="
            )
        self.states = np.full(shape, NONE)
        rows = self.up.digits(states) if self.up else 0
        self.states[panels, rows, self.across.digits(states)] = states

    def of(self, by_state: NDArray[Any], blank: Any) -> NDArray[Any]:
        """Panels × up × across: each cell's entry."""
        return np.asarray(np.append(by_state, blank)[self.states])

    def label_line(self, ax: Any) -> None:
        """Name the axis of a picture over one component."""
        self.across.label(ax.xaxis)
        if self.heading:
            ax.set_title(self.heading, fontsize="medium")


def _chosen(
    components: list[Component], held: Mapping[Component, int], view: View, over: Any
) -> list[Component]:
    """The user's choice, or else the environment's, or else those with the most values."""
    free = [part for part in components if part not in held]
    if not free:
        raise ValueError("at holds every component, which leaves none to draw over")
    varied = [part for part in free if len(part.values) > 1] or free[:1]
    largest = sorted(varied, key=lambda part: -len(part.values))
    if over is not None:
        keys = [over] if isinstance(over, (str, int)) else over
        drawn = [_find(components, key, "over") for key in keys]
        if not 1 <= len(drawn) <= 3 or len({*drawn} - {*held}) < len(drawn):
            raise ValueError(
                f"over must be one to three different components, not held by at; got {over!r}"
            )
    else:
        drawn = [part for name in view.over for part in varied if part.name == name]
        wanted = [part for part in largest if part not in drawn][: max(2 - len(drawn), 0)]
        drawn += sorted(wanted, key=components.index)
    if len(drawn) == 2:
        few = [p for p in largest if p not in drawn and len(p.values) <= _MOST_PANELS_UNASKED]
        drawn += few[:1]
    return drawn


def _find(components: list[Component], key: Any, setting: str) -> Component:
    for position, part in enumerate(components):
        if key in (part.name, position):
            return part
    listing = ", ".join(f"{n} or {part.name!r}" for n, part in enumerate(components))
    raise ValueError(f"{setting}: there is no component {key!r}; there are {listing}")


def _fullest(part: Component, states: NDArray[np.intp]) -> int:
    """The commonest value. Of several bins the middle one, since play is seldom at the ends."""
    counts = np.bincount(part.digits(states), minlength=1)
    tied = np.flatnonzero(counts == counts.max())
    return int(tied[0 if part.bin_edges is None else len(tied) // 2])


def _cropped(part: Component, states: NDArray[np.intp]) -> Component:
    if part.bin_edges is not None or not len(states):
        return part
    digits = part.digits(states)
    return part.as_cells(int(digits.min()), int(digits.max()))


def _caption(part: Component, digit: int) -> str:
    return f"{literal(part.name)}: {part.text(digit)}"
