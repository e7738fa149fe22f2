"""The components of observations and labels, each as an axis in the user's units."""

from __future__ import annotations

import itertools
import math
import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.plot.canvas import literal
from wia_rl.problem import View
from wia_rl.spaces import NONE, Indexer, Indices, Listed, Spaces
from wia_rl.spaces.descriptions import continuous_boxes

_MOST_NUMBERS_TICKED, _MOST_NAMES_TICKED = 22, 40


@dataclass(frozen=True, eq=False)
class Component:
    """One way in which states differ.

    Attributes:
        name: For the axis, and for `over` and `at`.
        values: Those that it takes; for bins, their middles.
        digits: From states to the positions of their values.
        bin_edges: For bins, all their edges, with finite stand-ins for the outermost.
        value_names: What to write for some of the values.
        is_spaced_evenly: Whether even numbers lie one step apart, as names do.
    """

    name: str
    values: Sequence[Any]
    digits: Callable[[Indices], Indices]
    bin_edges: NDArray[np.float64] | None = None
    value_names: Mapping[int, str] = field(default_factory=dict)
    is_spaced_evenly: bool = False

    @property
    def is_ordered(self) -> bool:
        """Whether the values are numbers, which have their own places on an axis."""
        are_numbers = isinstance(self.values, range) or all(map(_is_number, self.values))
        return are_numbers and not self.is_spaced_evenly

    @property
    def places(self) -> NDArray[Any]:
        """Where each value lies on an axis."""
        if not self.is_ordered:
            return np.arange(len(self.values))
        places = np.array(self.values)
        return places.astype(float) if places.dtype == object else places

    @property
    def edges(self) -> NDArray[np.float64]:
        """Where the cells meet and end."""
        if self.bin_edges is not None:
            return self.bin_edges
        places = self.places
        steps = np.pad(np.diff(places), 1, "edge") if len(places) > 1 else np.ones(2)
        return np.append(places[0] - steps[0] / 2, places + steps[1:] / 2)

    def text(self, digit: int) -> str:
        """One value or bin, for a reader."""
        if self.bin_edges is None:
            return literal(self.value_names.get(self.values[digit], text_of(self.values[digit])))
        low, high = (f"{edge:.3g}" for edge in _tidy(self.bin_edges)[digit : digit + 2])
        if len(self.values) == 1:
            return "any"
        if digit == 0:
            return f"below {high}"
        return f"{low} and above" if digit == len(self.values) - 1 else f"{low} to {high}"

    def digit_of(self, value: Any) -> int:
        """The position of a value, of its name, or of the bin that holds it."""
        if self.bin_edges is not None:
            if not _is_number(value):
                raise ValueError(f"at: {self.name!r} must be a finite number, got {value!r}")
            return int(np.searchsorted(self.bin_edges[1:-1], value, side="right"))
        for digit, own in enumerate(self.values):
            if value in (own, self.value_names.get(own, own)):
                return digit
        known = [self.value_names.get(own, own) for own in self.values[:8]]
        listing = ", ".join(map(repr, known)) + ", ..." * (len(self.values) > 8)
        raise ValueError(f"at: {self.name!r} is never {value!r}; it takes {listing}")

    def as_cells(self, first: int, last: int) -> Component:
        """With only these values and those between, in cells of one size."""
        part = replace(
            self,
            values=self.values[first : last + 1],
            digits=lambda states: self.digits(states) - first,
        )
        steps = np.diff(part.places)
        return replace(part, is_spaced_evenly=not np.allclose(steps, steps[:1], atol=0))

    def label(self, axis: Any) -> None:
        """Give a matplotlib axis the name and the ticks."""
        axis.set_label_text(literal(self.name))
        count = len(self.values)
        if self.bin_edges is not None:
            return
        if self.is_ordered and count > _MOST_NUMBERS_TICKED:
            axis.get_major_locator().set_params(integer=self.places.dtype.kind != "f")
            return
        ticked = range(0, count, -(-count // _MOST_NAMES_TICKED))
        texts = [self.text(digit) for digit in ticked]
        is_crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 48
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axis.set_ticks(self.places[ticked], texts, **slant)


def components_of(spaces: Spaces, space: Any, view: View) -> list[Component]:
    """Those of the labels, if there are any, and else those of the observations in `space`."""
    shown = spaces.observations
    labels = spaces.state_labels or shown
    if view.decode:
        found = _of_labels([view.decode(shown.value(state)) for state in range(shown.size)])
    elif isinstance(labels, Listed):
        found = _of_labels(labels.members)
    else:
        found = list(
            _of_space(labels, "", 1, _bounds_of(space if labels is shown else None, labels))
        )
    stem = "observation" if spaces.state_labels is None and space is not None else "state"
    names = [
        part.name.removeprefix(".") if part.name[:1] == "." else stem + part.name for part in found
    ]
    if len(found) == 1 and not found[0].name:
        names = ["State"]
    if len(view.components) == len(found):
        names = list(view.components)
    return [
        replace(part, name=name, value_names=view.value_names.get(name, {}))
        for part, name in zip(found, names, strict=True)
    ]


def text_of(value: Any) -> str:
    """A label, without the noise of numpy's types or of a float's last digits."""
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={text_of(item)}" for key, item in value.items())
    if isinstance(value, (tuple, list)) or np.ndim(value):
        return f"({', '.join(map(text_of, value))})"
    return f"{value:.6g}" if isinstance(value, (float, np.floating)) else str(value)


def _of_space(
    indexer: Indexer, path: str, stride: int, bounds: Iterator[tuple[float, float]]
) -> Iterator[Component]:
    """`stride` is how many states lie between two that differ by one in the last component."""
    parts: Any = indexer
    described, stride = indexer.description, stride * indexer.size
    if described["kind"] == "product":
        for key, part in zip(parts.keys, parts.parts, strict=True):
            stride //= part.size
            step = f".{key}" if parts.is_dict else f"[{key}]"
            yield from _of_space(part, path + step, stride, bounds)
        return
    edges: list[Any]
    if described["kind"] == "binned":
        edges = [_closed(points, *next(bounds)) for points in parts.discretizer.edges]
        columns = [((each[:-1] + each[1:]) / 2).tolist() for each in edges]
    else:
        lows = described.get("low") or [described["start"]]
        sizes = described.get("sizes") or [indexer.size]
        columns = [range(low, low + size) for low, size in zip(lows, sizes, strict=True)]
        edges = [None] * len(columns)
    for position, values in enumerate(columns):
        stride //= len(values)
        name = path + f"[{position}]" * (len(columns) > 1)
        yield Component(name, values, _digits(stride, len(values)), edges[position])


def _digits(stride: int, size: int) -> Callable[[Indices], Indices]:
    return lambda states: states // stride % size


def _bounds_of(space: Any, indexer: Indexer) -> Iterator[tuple[float, float]]:
    """Those of each dimension that is binned, in turn."""
    if space is None:
        yield from itertools.repeat((-math.inf, math.inf))
    is_box = indexer.description["kind"] == "binned"
    for box in [space] if is_box else continuous_boxes(space):
        yield from zip(np.ravel(box.low).tolist(), np.ravel(box.high).tolist(), strict=True)


def _closed(points: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    """The outer bins end at the box's bounds or, if those are far, are like their neighbours."""
    if not len(points):
        return np.array([low, high] if high - low < 1e30 else [-1.0, 1.0])
    if len(points) > 1:
        below, above, reach = points[1] - points[0], points[-1] - points[-2], float(np.ptp(points))
    else:
        below, above, reach = 1.0, 1.0, 1e30
    first = low if 0 < points[0] - low <= 1.001 * reach else points[0] - below
    last = high if 0 < high - points[-1] <= 1.001 * reach else points[-1] + above
    return np.r_[first, points, last]  # type: ignore[no-any-return]


def _tidy(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """With 0 for an edge that misses it by rounding."""
    return np.where(np.abs(edges) < 1e-6 * np.diff(edges).min(), 0.0, edges)


def _of_labels(labels: Sequence[Any]) -> list[Component]:
    """Tuples of one form have components. Odd ones among them, such as "done", have no place."""
    split = [dict(_leaves(label, "")) for label in _as_dicts(labels)]
    forms = Counter(tuple(leaves) for leaves in split)
    form, count = forms.most_common(1)[0] if forms else (("",), 0)
    if 2 * count <= len(labels) or not form:
        form, split = ("",), [{"": text_of(label)} for label in labels]
    fitting = [state for state, leaves in enumerate(split) if tuple(leaves) == form]
    found = []
    for path in form:
        column = [split[state][path] for state in fitting]
        values = list(dict.fromkeys(column))
        if all(isinstance(value, numbers.Real) for value in values):
            values.sort()
        positions, digits = {v: n for n, v in enumerate(values)}, np.full(len(labels), NONE)
        digits[fitting] = [positions[value] for value in column]
        found.append(Component(path, values or [0], digits.__getitem__))
    return found


def _as_dicts(labels: Sequence[Any]) -> Sequence[Any]:
    """A dict cannot be a label, so its items stand for it."""
    try:
        dicts = [dict(label) for label in labels if all(type(item) is tuple for item in label)]
    except (TypeError, ValueError):
        return labels
    keys = {tuple(each) for each in dicts}
    are_dicts = len(dicts) == len(labels) and len(keys) == 1 and len(dicts[0]) == len(labels[0])
    return dicts if are_dicts and all(type(key) is str for key in dicts[0]) else labels


def _leaves(label: Any, path: str) -> Iterator[tuple[str, Any]]:
    label = label.tolist() if isinstance(label, (np.ndarray, np.generic)) else label
    label = label._asdict() if hasattr(label, "_asdict") else label
    if isinstance(label, Mapping):
        for key, item in label.items():
            yield from _leaves(item, f"{path}.{key}")
    elif isinstance(label, (tuple, list)):
        for position, item in enumerate(label):
            yield from _leaves(item, f"{path}[{position}]")
    else:
        yield path, label if isinstance(label, Hashable) else str(label)


def _is_number(value: Any) -> bool:
    return type(value) is not bool and isinstance(value, numbers.Real) and math.isfinite(value)
