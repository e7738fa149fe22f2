"""One-to-one numbering of the members of a space, singly and in batches."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.spaces.discretizer import Discretizer
from wia_rl.spaces.tiles import Tiles

Indices = NDArray[np.intp]

NONE = -1
"""In place of an index, where there is none."""
_MOST_REMEMBERED = 100_000


class Indexer(ABC):
    """Numbers the members of a space from 0 to `size − 1`.

    `name` says in errors what the value was passed as.

    Attributes:
        description: Plain data that `indexer_from` rebuilds this from.
        plain_size: `size` if each member is its own index, else 0.
        is_exact: Whether different members always get different numbers.
        component_sizes: Of a composite member's parts, in the order of their digits.
    """

    size: int
    shape: tuple[int, ...] = ()
    plain_size = 0
    is_exact = True
    component_sizes: list[int] | None = None

    def __init__(self, description: dict[str, Any]) -> None:
        self.description = description

    @abstractmethod
    def index(self, value: Any, name: str = "value") -> int:
        """The number of one member."""

    @abstractmethod
    def indices(self, values: Any, name: str = "values") -> Indices:
        """The numbers of a batch: an array, a list, a pandas column or a vector's observation."""

    @abstractmethod
    def value(self, index: int) -> Any:
        """The member with this number."""

    @abstractmethod
    def values(self, indices: Indices) -> Any:
        """The members with these numbers, batched as Gymnasium's vector environments do."""

    def find(self, label: Any) -> int:
        """The number of the member that a model's label stands for, or `NONE`."""
        try:
            return self.index(np.reshape(label, self.shape) if self.shape else label)
        except (TypeError, ValueError):
            return NONE

    def last_index(self, value: Any, otherwise: int) -> int:
        """`index` of an episode's last observation, which need not be a member."""
        try:
            return self.index(value)
        except (TypeError, ValueError):
            return otherwise

    def unbatched(self, values: Any) -> list[Any]:
        """The members in a batch, unchecked."""
        return list(np.asarray(values) if hasattr(values, "columns") else values)

    def is_batch(self, values: Any) -> bool:
        """Whether this is a column of members."""
        return not isinstance(values, (tuple, Mapping)) and np.ndim(values) > len(self.shape)

    def _stacked(self, values: Any, name: str) -> NDArray[Any]:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array(array.tolist())
        if array.shape == (0,):
            return np.empty((0, *self.shape), dtype=np.intp)
        if array.ndim == 0 or array.shape[1:] != self.shape:
            expected = str(("n", *self.shape)).replace("'", "")
            raise ValueError(f"{name} must have the shape {expected}, got {array.shape}")
        return array


class Range(Indexer):
    """The whole numbers from `start` on."""

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.size, self.start = int(description["size"]), int(description["start"])
        self.plain_size = 0 if self.start else self.size

    @classmethod
    def of(cls, size: int, start: int = 0) -> Range:
        """This many numbers."""
        return cls({"kind": "range", "size": size, "start": start})

    def index(self, value: Any, name: str = "value") -> int:
        try:
            index = operator.index(value) - self.start
        except TypeError:
            if np.ndim(value) or not _is_whole(np.asarray(value)):
                raise TypeError(f"{name} must be a whole number, got {value!r}") from None
            index = int(value) - self.start
        if not 0 <= index < self.size:
            last = self.start + self.size - 1
            raise ValueError(f"{name} must be from {self.start} to {last}, got {value}")
        return index

    def indices(self, values: Any, name: str = "values") -> Indices:
        array = _whole_numbers(self._stacked(values, name), name)
        indices = array - self.start if self.start else array
        if len(indices) and indices.view(np.uintp).max() >= self.size:
            row = int((indices.view(np.uintp) >= self.size).argmax())
            self.index(array[row], f"{name}[{row}]")
        return indices

    def value(self, index: int) -> int:
        return index + self.start

    def values(self, indices: Indices) -> Indices:
        return indices + self.start


class _Integers(Indexer):
    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.shape = tuple(description["shape"])
        self.low, self.sizes = np.array(description["low"]), np.array(description["sizes"])
        self.size = math.prod(description["sizes"])
        self.strides = self.size // np.cumprod(self.sizes)
        self.component_sizes = description["sizes"]
        self._digits = list(zip(description["low"], description["sizes"], strict=True))

    def index(self, value: Any, name: str = "value") -> int:
        array = _whole_numbers(np.asarray(value), name)
        if array.shape != self.shape:
            raise ValueError(f"{name} must have the shape {self.shape}, got {value!r}")
        index = 0
        for item, (low, size) in zip(array.ravel().tolist(), self._digits, strict=True):
            if not low <= item < low + size:
                high = self.low + self.sizes - 1
                raise ValueError(f"{name} must be from {self.low} to {high}, got {array.ravel()}")
            index = index * size + item - low
        return index

    def indices(self, values: Any, name: str = "values") -> Indices:
        array = _whole_numbers(self._stacked(values, name), name)
        digits = array.reshape(-1, len(self.low)) - self.low
        outside = ((digits < 0) | (digits >= self.sizes)).any(axis=1)
        if outside.any():
            self.index(array[outside.argmax()], f"{name}[{outside.argmax()}]")
        indices: Indices = digits @ self.strides
        return indices

    def value(self, index: int) -> Any:
        return self.values(np.array([index]))[0]

    def values(self, indices: Indices) -> Any:
        digits = indices[:, None] // self.strides % self.sizes + self.low
        return digits.astype(self.description["dtype"]).reshape(-1, *self.shape)


class Binned(Indexer):
    """A box of real numbers, through a `Discretizer`."""

    is_exact = False

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.shape = tuple(description["shape"])
        edges, tilings = description["edges"], description.get("tilings")
        if len(edges) != math.prod(self.shape):
            raise ValueError(f"there are edges for {len(edges)} dimensions, not {self.shape}")
        self.discretizer = Tiles._over(edges, tilings) if tilings else Discretizer(edges=edges)
        self.size = self.discretizer.n_states

    def index(self, value: Any, name: str = "value") -> int:
        try:
            return self.discretizer(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None

    def indices(self, values: Any, name: str = "values") -> Indices:
        array = self._stacked(values, name).astype(np.float64)
        return self.discretizer.cells(array.reshape(-1, math.prod(self.shape)))

    def value(self, index: int) -> Any:
        return self.values(np.array([index]))[0]

    def values(self, indices: Indices) -> Any:
        """A bin has no one member, so this gives its lowest corner."""
        positions = np.unravel_index(indices, self.discretizer.bins)
        lowest = [np.append(-np.inf, points) for points in self.discretizer.edges]
        corners = [points[at] for points, at in zip(lowest, positions, strict=True)]
        return np.stack(corners, axis=1).reshape(-1, *self.shape)


class Product(Indexer):
    """A tuple, or a dict in the order of its sorted keys."""

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.parts = [indexer_from(part) for part in description["parts"]]
        self.is_dict = description["keys"] is not None
        self.keys = description["keys"] if self.is_dict else range(len(self.parts))
        self.sizes = self.component_sizes = [part.size for part in self.parts]
        self.size = math.prod(self.sizes)
        self.is_exact = all(part.is_exact for part in self.parts)
        # Looking a tuple up is several times quicker than checking and adding its digits.
        self._met: dict[Any, int] = {}
        self._remembers = all(type(part) is Range for part in self.parts)
        self._suffixes = [f"[{key!r}]" for key in self.keys]

    def index(self, value: Any, name: str = "value") -> int:
        try:
            return self._met[value]
        except (KeyError, TypeError):
            index, items = 0, self._items(value, name)
        for part, item, suffix in zip(self.parts, items, self._suffixes, strict=True):
            if type(item) is not int or not 0 <= item < part.plain_size:
                item = part.index(item, name + suffix)
            index = index * part.size + item
        if type(value) is tuple and self._remembers and len(self._met) < _MOST_REMEMBERED:
            with suppress(TypeError):
                self._met[value] = index
        return index

    def find(self, label: Any) -> int:
        try:
            if self.is_dict:
                # A dict cannot be a label, but a named tuple and a dict's items can.
                label = label._asdict() if hasattr(label, "_asdict") else dict(label)
            digits = [p.find(i) for p, i in zip(self.parts, self._items(label, ""), strict=True)]
        except (TypeError, ValueError):
            return NONE
        return NONE if NONE in digits else int(np.ravel_multi_index(digits, self.sizes))

    def indices(self, values: Any, name: str = "values") -> Indices:
        if self.is_dict and hasattr(values, "columns"):
            values = dict(values.items())
        elif getattr(values, "ndim", 0) == 2 and not any(part.shape for part in self.parts):
            values = tuple(np.asarray(values).T)
        if isinstance(values, Mapping) or self.is_batch(values):
            columns = self._items(values, name)
        else:
            rows = [self._items(row, name) for row in values]
            columns = [[row[position] for row in rows] for position in range(len(self.parts))]
        digits = [
            part.indices(column, name + suffix)
            for part, column, suffix in zip(self.parts, columns, self._suffixes, strict=True)
        ]
        if len(set(map(len, digits))) > 1:
            raise ValueError(f"the columns of {name} differ in length: {list(map(len, digits))}")
        return np.ravel_multi_index(tuple(digits), self.sizes)  # type: ignore[return-value,unused-ignore]

    def unbatched(self, values: Any) -> list[Any]:
        if self.is_dict and hasattr(values, "columns"):
            values = dict(values.items())
        if not self.is_batch(values):
            return super().unbatched(values)
        columns = [p.unbatched(values[key]) for p, key in zip(self.parts, self.keys, strict=True)]
        return [self._joined(list(row)) for row in zip(*columns, strict=True)]

    def is_batch(self, values: Any) -> bool:
        return (
            isinstance(values, Mapping if self.is_dict else tuple)
            and len(values) == len(self.parts)
            and all(p.is_batch(values[key]) for p, key in zip(self.parts, self.keys, strict=True))
        )

    def value(self, index: int) -> Any:
        digits = np.unravel_index(index, self.sizes)
        return self._joined([p.value(int(d)) for p, d in zip(self.parts, digits, strict=True)])

    def values(self, indices: Indices) -> Any:
        digits = np.unravel_index(indices, self.sizes)
        return self._joined([p.values(d) for p, d in zip(self.parts, digits, strict=True)])

    def _items(self, value: Any, name: str) -> list[Any]:
        try:
            if len(value) == len(self.parts):
                return [value[key] for key in self.keys]
        except (TypeError, LookupError):
            pass
        form = f"the keys {self.keys}" if self.is_dict else f"{len(self.parts)} items"
        raise ValueError(f"{name} must have {form}, got {value!r}")

    def _joined(self, items: list[Any]) -> Any:
        return dict(zip(self.keys, items, strict=True)) if self.is_dict else tuple(items)


def indexer_from(description: dict[str, Any]) -> Indexer:
    """The indexer that a description stands for."""
    kinds = {"range": Range, "integers": _Integers, "binned": Binned, "product": Product}
    return kinds[description["kind"]](description)  # type: ignore[abstract]


def _is_whole(array: NDArray[Any]) -> Any:
    if array.dtype.kind == "f":
        return (np.abs(array) < 2**53) & (array == np.floor(array))
    return np.full(array.shape, array.dtype.kind in "biu")


def _whole_numbers(array: NDArray[Any], name: str) -> Indices:
    if array.dtype.kind not in "biu" and not (whole := _is_whole(array)).all():
        raise TypeError(f"{name} must hold whole numbers, got {array.item(whole.argmin())!r}")
    return array.astype(np.intp, copy=False)
