"""The drawing of cells over two components, in panels. Importing this loads matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.patches import Patch
from numpy.typing import NDArray

from wia_rl.plot.canvas import axes, ink_on
from wia_rl.plot.colour_scale import ColourScale
from wia_rl.plot.heading import Heading
from wia_rl.plot.slices import Slices
from wia_rl.problem import View
from wia_rl.spaces import NONE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wia_rl.plot.canvas import FigureAxes

# Okabe and Ito's palette, the lighter colours first.
_ACTIONS = "#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2", "#d55e00"
_GREY = "#b8b8b8"
# In points: the height of a line of text, and the widths of a mark and of a number.
_LINE, _MARK, _NUMBER = 9.5, 9, 20
_MOST_TEXTS, _MOST_KEYS = 1500, 24


class Panels:
    """One pair of axes for each panel of the slices, in a new figure or within the caller's."""

    def __init__(self, ax: Axes | None, slices: Slices, view: View) -> None:
        assert slices.up is not None
        self._slices, self._across, self._up, self._view = slices, slices.across, slices.up, view
        self._keys: list[Patch] = []
        count = len(slices.titles)
        self._columns = columns = count if count <= 3 else int(np.ceil(np.sqrt(count)))
        rows = -(-count // columns)
        width, height = (5.2, 4.2) if count == 1 else (4.2, 4.2) if count == 2 else (2.9, 2.8)
        self._host = host = axes(ax, (columns * width + 1.4, rows * height + 0.5))
        self._is_own = ax is None
        self._axes: list[Any] = [host]
        if count > 1 and self._is_own:
            figure = host.figure
            host.remove()
            self._axes = [figure.add_subplot(rows, columns, n + 1) for n in range(count)]
        elif count > 1:
            host.set_axis_off()
            self._axes = [host.inset_axes(_place(n, rows, columns)) for n in range(count)]
        if self._is_own and not slices.is_map:
            self._axes[0].figure.set_layout_engine("constrained")
        box, points = self._axes[0].bbox, 72 / self._axes[0].figure.dpi
        self._cell = [
            length * points * np.diff(part.edges).min() / np.ptp(part.edges)
            for length, part in ((box.width, self._across), (box.height, self._up))
        ]

    def has_room(self, lines: int, width: float = _NUMBER) -> bool:
        """Whether each cell can hold this many lines of text."""
        is_few = np.count_nonzero(self._slices.states != NONE) <= _MOST_TEXTS
        return bool(is_few and self._cell[0] >= width and self._cell[1] >= lines * _LINE)

    def shade(self, cells: NDArray[np.float64], label: str, low_is_good: bool) -> NDArray[Any]:
        """Colour the cells by number, on one scale, and return the colours."""
        scale = ColourScale(cells, low_is_good)
        mesh = self._fill(scale.clipped(cells), scale.palette, scale.norm, "cells")
        if self._is_own:
            scale.add_bar(mesh, label, ax=self._axes, aspect=30)
        else:
            scale.add_bar(mesh, label, cax=self._host.inset_axes((1.03, 0, 0.04, 1)))
        return np.asarray(scale.palette(scale.norm(scale.clipped(cells).ravel()))).reshape(
            *cells.shape, 4
        )

    def paint(self, actions: NDArray[np.intp], names: list[str], marks: list[str]) -> NDArray[Any]:
        """Colour the cells by action, with a key to those that occur, and return the colours."""
        count = len(names)
        palette = to_rgba_array(_ACTIONS[:count])
        if count > len(_ACTIONS):
            palette = colormaps["viridis"](np.linspace(0, 1, count))
        palette = np.vstack([palette, to_rgba_array(_GREY)])
        cells = np.where(actions == NONE, np.nan, actions)
        self._fill(cells, ListedColormap(palette), Normalize(-0.5, count + 0.5), "cells")
        used = np.unique(actions[actions != NONE]).tolist()
        # Of very many, in graded colours, a sample explains the rest.
        used = sorted({*used[:: -(-len(used) // _MOST_KEYS) or 1], *used[-1:]})
        is_marked = self.has_room(1, _MARK * max(map(len, marks)) ** 0.5)
        texts = _keys(marks, names) if is_marked else [*names, _TIE]
        self._keys += [Patch(color=palette[action], label=texts[action]) for action in used]
        return palette[actions]  # type: ignore[no-any-return,unused-ignore]

    def grey_out(self, flags: NDArray[np.bool_], reason: str) -> None:
        """Set some cells apart."""
        if flags.any():
            self._fill(
                np.where(flags, 0.0, np.nan), ListedColormap([_GREY]), Normalize(0, 1), "grey"
            )
            self._keys.append(Patch(color=_GREY, label=reason))

    def explain(self, marks: list[str], names: list[str], used: NDArray[np.intp]) -> None:
        """Add the marks that occur to the key, where they are not the names themselves."""
        if self.has_room(1, _MARK):
            texts = _keys(marks, names)
            told = [n for n in used.tolist() if n != NONE and texts[n] != [*names, ""][n]]
            self._keys += [Patch(color="none", label=texts[n]) for n in told[:_MOST_KEYS]]

    def write(self, lines: Sequence[NDArray[Any]], colours: NDArray[Any]) -> None:
        """Put lines of text in the cells, if they have room."""
        if not lines or not self.has_room(len(lines), _MARK):
            return
        shown, inks = self._slices.states != NONE, ink_on(colours)
        longest = max((len(text) for line in lines for text in line[shown]), default=1)
        size = min(self._cell[0] / (0.62 * longest + 0.3), self._cell[1] / (1.5 * len(lines)), 12)
        if size < 5:
            return
        x, y = self._across.places, self._up.places
        for cell in map(tuple, np.argwhere(shown).tolist()):
            if text := "\n".join(line[cell] for line in lines).strip():
                style = {"color": str(inks[cell]), "ha": "center", "va": "center", "clip_on": True}
                panel, row, column = cell
                self._axes[panel].text(x[column], y[row], text, size=size, in_layout=False, **style)

    def finished(self, heading: Heading) -> FigureAxes:
        """Add the names, the map and the key, and return the first panel."""
        slices, first = self._slices, self._axes[0]
        for number, (ax, title) in enumerate(zip(self._axes, slices.titles, strict=True)):
            self._across.label(ax.xaxis)
            self._up.label(ax.yaxis)
            ax.tick_params(labelsize="small")
            if title:
                ax.set_title(title, fontsize="medium" if self._is_own else "small")
            if number % self._columns:
                ax.set_ylabel("")
            if number + self._columns < len(self._axes):
                ax.set_xlabel("")
            if slices.is_map:
                self._add_map(ax)
        if self._keys:
            self._add_key()
        details = ",  ".join(filter(None, [slices.heading, self._host.get_title()]))
        if len(self._axes) == 1:
            if slices.heading:
                first.set_title(details, fontsize="medium", wrap=True)
            return heading.put_on(first)
        if (text := heading.above(details)) and self._is_own:
            first.figure.suptitle(text, fontsize="medium", wrap=True)
        elif text:
            self._host.set_title(text, fontsize="medium", wrap=True)
        return first  # type: ignore[no-any-return]

    def _fill(self, cells: NDArray[Any], palette: Any, norm: Normalize, gid: str) -> Any:
        style: dict[str, Any] = {"cmap": palette, "norm": norm, "gid": gid}
        if min(self._cell) >= _MARK:
            style |= {"edgecolors": "white", "linewidth": 0.3}
        for ax, panel in zip(self._axes, cells, strict=True):
            edges = self._across.edges, self._up.edges
            mesh = ax.pcolormesh(*edges, panel, rasterized=panel.size > _MOST_TEXTS, **style)
        return mesh

    def _add_map(self, ax: Axes) -> None:
        walls = LineCollection(self._view.walls or (), colors="black", linewidths=3.5, gid="walls")
        ax.add_collection(walls, autolim=False)
        box = {"boxstyle": "circle,pad=0.12", "facecolor": "white", "linewidth": 0.5}
        for (column, row), letter in self._view.landmarks.items():
            text = ax.text(column - 0.3, row - 0.3, letter, size=7, weight="bold", bbox=box)
            text.set(ha="center", va="center", gid="landmark", in_layout=False)
        ax.set(aspect="equal", ylim=self._up.edges[[-1, 0]])
        ax.tick_params(length=0)

    def _add_key(self) -> None:
        style: dict[str, Any] = {"handles": self._keys, "frameon": False, "fontsize": "small"}
        has_bar = len(self._axes[0].figure.axes) > len(self._axes) or not self._is_own
        if not to_rgba_array([key.get_facecolor() for key in self._keys])[:, 3].any():
            style |= {"handlelength": 0, "handletextpad": 0}
        if not self._is_own:
            self._host.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4, **style)
        elif has_bar:
            self._axes[0].figure.legend(loc="outside lower center", ncols=6, **style)
        else:
            self._axes[0].figure.legend(loc="outside right center", title="Action", **style)


_TIE = "several tie"


def _keys(marks: list[str], names: list[str]) -> list[str]:
    pairs = zip([*marks, "*"], [*names, _TIE], strict=True)
    return [name if mark == name else f"{mark}  {name}" for mark, name in pairs]


def _place(number: int, rows: int, columns: int) -> tuple[float, float, float, float]:
    """A panel's share of the caller's axes, with room for its title and its ticks."""
    row, column = divmod(number, columns)
    width, height = 1 / (columns - 0.2), 1 / rows
    return column * width, 1 - (row + 1) * height, 0.8 * width, (0.9 if rows == 1 else 0.7) * height
