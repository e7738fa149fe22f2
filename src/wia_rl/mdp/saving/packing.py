"""Labels and observations as arrays, from which equal values of the same types come back.

Values of one type are packed together, and containers by their items, so that a million cells
(row, column) are two arrays of small numbers. A layout, which is JSON, says how to put them back.
"""

from __future__ import annotations

import sys
from collections import OrderedDict, namedtuple
from collections.abc import Iterable, Sequence
from enum import Enum, Flag
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.files import Arrays, MissingClassError, narrowed
from wia_rl.mdp.cells import factorized

Layout = dict[str, Any]

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict)}
_NUMBER_KINDS = "biufcmM"
_WIDEST_ROW = 32


class Packer:
    """Adds to `arrays`, and refuses what would not come back with a `TypeError` that names it."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def pack(self, values: Sequence[Any]) -> Layout:
        """The layout of these values."""
        kinds = list(dict.fromkeys(map(type, values))) or [int]
        if len(kinds) == 1:
            return self._alike(kinds[0], values)
        return self._grouped(values, list(map(type, values)))

    def _grouped(self, values: Sequence[Any], keys: list[Any]) -> Layout:
        distinct, groups = factorized(keys)
        parts = [
            self.pack([values[place] for place in np.flatnonzero(groups == number).tolist()])
            for number in range(len(distinct))
        ]
        return {"type": "mixed", "groups": self._kept(narrowed(groups)), "parts": parts}

    def _alike(self, kind: type, values: Sequence[Any]) -> Layout:
        name = {"type": kind.__name__}
        if kind is int:
            try:
                return name | {"array": self._kept(narrowed(np.array(values, np.int64)))}
            except OverflowError:
                return {"type": "long int", "digits": self.pack(list(map(hex, values)))}
        if kind in (bool, float):
            return name | {"array": self._kept(np.array(values, kind))}
        if kind is type(None):
            return name | {"array": self._kept(np.zeros(len(values), bool))}
        if kind in (str, np.str_):
            return self._texts(values)
        if kind in (bytes, np.bytes_):
            return {"type": "bytes"} | self._joined(values, b"".join(values))
        if kind in _COLLECTIONS.values():
            return name | self._items(values, is_ordered=kind in (tuple, list))
        if kind in _MAPPINGS.values():
            return name | {"pairs": self.pack([tuple(value.items()) for value in values])}
        if issubclass(kind, Enum):
            return self._members(kind, values)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            known_as = {"class": _name_of(kind), "fields": kind._fields}
            return {"type": "namedtuple"} | known_as | self._items(values, is_ordered=True)
        if issubclass(kind, (np.generic, np.ndarray)):
            return self._of_numpy(kind, values)
        raise TypeError(f"{values[0]!a:.80} is of the type {kind.__name__}")

    def _texts(self, values: Sequence[Any]) -> Layout:
        if 2 * len(set(values)) < len(values):
            distinct, codes = factorized(values)
            places = self._kept(narrowed(codes))
            return {"type": "repeated", "places": places, "values": self._texts(distinct)}
        text = "".join(values).encode("utf-8", "surrogatepass")
        return {"type": "str"} | self._joined(values, text)

    def _joined(self, values: Sequence[Any], data: bytes) -> Layout:
        return {"lengths": self._lengths(values), "array": self._kept(np.frombuffer(data, "u1"))}

    def _items(self, values: Sequence[Any], is_ordered: bool) -> Layout:
        width, *others = set(map(len, values))
        if is_ordered and not others and 0 < width <= _WIDEST_ROW:
            columns = (list(map(itemgetter(place), values)) for place in range(width))
            return {"columns": list(map(self.pack, columns))}
        items = list(chain.from_iterable(values))
        return {"lengths": self._lengths(values), "items": self.pack(items)}

    def _members(self, kind: type[Enum], values: Sequence[Any]) -> Layout:
        if _class_named(*_name_of(kind)) is not kind:
            raise TypeError(
                f"{values[0]!a:.80} is of an enum that is not defined at the top of a module"
            )
        # A combination of flags has no name of its own.
        keys = [value.value if issubclass(kind, Flag) else value.name for value in values]
        return {"type": "enum", "class": _name_of(kind), "members": self.pack(keys)}

    def _of_numpy(self, kind: type, values: Sequence[Any]) -> Layout:
        dtypes = [value.dtype for value in values]
        if len(set(dtypes)) > 1:
            return self._grouped(values, dtypes)
        if issubclass(kind, np.generic) and dtypes[0].kind in _NUMBER_KINDS:
            return {"type": "numpy scalar", "array": self._kept(np.array(values, dtypes[0]))}
        if kind is not np.ndarray or dtypes[0].kind not in _NUMBER_KINDS + "SU":
            raise TypeError(f"{values[0]!a:.80} is a {kind.__name__} of {dtypes[0]}")
        shapes = self.pack([value.shape for value in values])
        items = np.concatenate([value.ravel() for value in values])
        return {"type": "ndarray", "shapes": shapes, "array": self._kept(items)}

    def _lengths(self, values: Sequence[Any]) -> str:
        return self._kept(narrowed(np.fromiter(map(len, values), np.intp, len(values))))

    def _kept(self, array: NDArray[Any]) -> str:
        # States are looked up by equality.
        if array.dtype.kind in "fcmM" and np.isnan(array).any():
            raise TypeError("one holds NaN, which equals nothing")
        name = f"packed.{len(self._arrays)}"
        self._arrays[name] = array
        return name


class Unpacker:
    """Takes each of `arrays` only once, so that a small file cannot stand for many values."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def unpack(self, layout: Layout) -> list[Any]:
        """The values with this layout."""
        match kind := layout["type"]:
            case "int" | "bool" | "float":
                values: list[Any] = self._taken(layout["array"], "biuf").tolist()
                return values
            case "long int":
                return [int(digits, 16) for digits in self.unpack(layout["digits"])]
            case "NoneType":
                return [None] * len(self._taken(layout["array"], "b"))
            case "str" | "bytes":
                return self._text(layout)
            case "numpy scalar":
                return list(self._taken(layout["array"], _NUMBER_KINDS))
            case "ndarray":
                shapes = self.unpack(layout["shapes"])
                sizes = np.array([np.prod(shape, dtype=np.intp) for shape in shapes])
                parts = _cut(self._taken(layout["array"], _NUMBER_KINDS + "SU"), sizes)
                return list(map(np.reshape, parts, shapes))
            case "repeated":
                places = self._taken(layout["places"], "u").tolist()
                return list(map(self._text(layout["values"]).__getitem__, places))
            case "mixed":
                return self._merged(layout)
            case "enum":
                return self._members(layout)
            case "namedtuple":
                return list(map(partial(tuple.__new__, _tuple_class(layout)), self._rows(layout)))
            case "dict" | "OrderedDict":
                return list(map(_MAPPINGS[kind], self.unpack(layout["pairs"])))
        return list(map(_COLLECTIONS[kind], self._rows(layout)))

    def _text(self, layout: Layout) -> list[Any]:
        data = self._taken(layout["array"], "u").tobytes()
        whole = data if layout["type"] == "bytes" else data.decode("utf-8", "surrogatepass")
        return _cut(whole, self._taken(layout["lengths"], "u"))

    def _rows(self, layout: Layout) -> Iterable[Any]:
        if "columns" in layout:
            return zip(*map(self.unpack, layout["columns"]), strict=True)
        return _cut(self.unpack(layout["items"]), self._taken(layout["lengths"], "u"))

    def _merged(self, layout: Layout) -> list[Any]:
        groups, parts = self._taken(layout["groups"], "u"), list(map(self.unpack, layout["parts"]))
        if np.unique(groups, return_counts=True)[1].tolist() != list(map(len, parts)):
            raise ValueError("its labels are not as many as it says")
        remaining = list(map(iter, parts))
        return [next(remaining[group]) for group in groups.tolist()]

    def _members(self, layout: Layout) -> list[Any]:
        kind, keys = _class_named(*layout["class"]), self.unpack(layout["members"])
        name = ".".join(layout["class"])
        if not (isinstance(kind, type) and issubclass(kind, Enum)):
            raise MissingClassError(f"has labels of the enum {name}; import or define it first")
        try:
            return list(map(kind if issubclass(kind, Flag) else kind.__getitem__, keys))
        except (KeyError, ValueError) as error:
            raise MissingClassError(f"has a label that the enum {name} lacks: {error}") from None

    def _taken(self, name: str, kinds: str) -> NDArray[Any]:
        array = self._arrays.pop(name)
        if array.ndim != 1 or array.dtype.kind not in kinds:
            raise ValueError(f"{name} has the shape {array.shape} and the type {array.dtype}")
        return array


def _cut(whole: Any, lengths: NDArray[Any]) -> list[Any]:
    bounds = [0, *np.cumsum(lengths).tolist()]
    if bounds[-1] != len(whole):
        raise ValueError("its labels are not as long as it says")
    return [whole[begin:end] for begin, end in pairwise(bounds)]


def _name_of(kind: type) -> tuple[str, str]:
    return kind.__module__, kind.__qualname__


def _class_named(module: str, name: str) -> Any:
    """Only among what the program has imported itself, since importing runs code."""
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found


def _tuple_class(layout: Layout) -> Any:
    """The program's own if it has it, and else one whose tuples are equal and print alike."""
    (module, name), fields = layout["class"], tuple(layout["fields"])
    kind = _class_named(module, name)
    is_tuple = isinstance(kind, type) and issubclass(kind, tuple)
    if is_tuple and getattr(kind, "_fields", None) == fields:
        return kind
    return namedtuple(name.rpartition(".")[2], fields, rename=True)
