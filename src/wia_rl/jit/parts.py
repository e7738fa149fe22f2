"""Laying a tree of objects out as 8-byte words that compiled code reads and writes."""

import struct
from collections.abc import Callable, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np

# Loops over this many items or fewer gain from being unrolled, at one compilation for each count.
UNROLL_LIMIT = 8
# The words of two threads must not share a cache line.
_PADDING = "128x"


class Part:
    """A plain object whose methods can also run compiled.

    Compiled code can use attributes that are numbers, contiguous numpy arrays (or memoryviews,
    whose items Python reads faster), generators, tuples of numbers and other parts. It can assign
    to the numbers and into the arrays.
    """

    _fixed: ClassVar[tuple[str, ...]] = ()
    """Flags and counts that never change in a run, so that code can be specialised to them."""
    _varying: ClassVar[tuple[str, ...]] = ()
    """Flat tuples of numbers that compiled code may assign as a whole. Others are compiled in."""
    _never_compiled: ClassVar[tuple[str, ...]] = ()
    """Methods that only Python calls, so that what they name is no part of the program."""


class Callback:
    """An attribute by which compiled code calls a Python function, with whole numbers and flags.

    The parts' numbers are out of date in Python until the compiled call has returned.

    Args:
        returns: The type of the function's result, or of each item of its tuple.
    """

    def __init__(self, function: Callable[..., Any], *returns: type) -> None:
        self.function, self.returns = function, returns

    def __call__(self, *arguments: int) -> Any:
        return self.function(*arguments)


class Field(NamedTuple):
    """One attribute of a part. `detail` is whatever else compiled code must know of its kind."""

    name: str
    kind: str
    offset: int
    detail: Any = None


class PartSchema(NamedTuple):
    """Where a part's attributes lie, in words from the start of the packed tree."""

    owner: type[Part]
    fields: tuple[Field, ...]


def classes_in(root: Part) -> tuple[type, ...]:
    """The classes of a part and of all that it holds."""
    parts, seen = [root], {id(root)}
    for part in parts:
        for value in vars(part).values():
            if isinstance(value, Part) and id(value) not in seen:
                seen.add(id(value))
                parts.append(value)
    return tuple(type(part) for part in parts)


class PackedParts:
    """A copy of the numbers in a tree of parts, and the addresses of its arrays and generators.

    Only the attributes in `names` are taken.
    """

    def __init__(self, root: Part, names: Set[str]) -> None:
        self._names = names
        self._values: list[Any] = []
        self._format = ""
        self._numbers: list[tuple[dict[str, Any], str, int, type]] = []
        self._tuples: list[tuple[dict[str, Any], str, slice, tuple[type, ...]]] = []
        # Also keeps alive what the addresses point to.
        self._others: list[tuple[dict[str, Any], str, Any]] = []
        self._sizes: list[tuple[dict[str, Any], int]] = []
        self._seen: set[int] = set()
        self.schema = self._add_part(root)
        self._format += _PADDING
        self.words = np.frombuffer(bytearray(struct.pack(self._format, *self._values)), np.int64)

    def refresh(self) -> bool:
        """Take the numbers again. False if anything else has changed, which needs packing anew."""
        for attributes, name, offset, number in self._numbers:
            value = attributes.get(name)
            if value is not self._values[offset]:
                if _number_type(value) is not number:
                    return False
                self._values[offset] = number(value)
        for attributes, name, span, numbers in self._tuples:
            if _number_types(attributes.get(name)) != numbers:
                return False
            self._values[span] = _converted(numbers, attributes[name])
        struct.pack_into(self._format, self.words.data, 0, *self._values)
        return all(len(attributes) == size for attributes, size in self._sizes) and all(
            attributes.get(name) is value for attributes, name, value in self._others
        )

    def write_back(self) -> None:
        """Give the parts the numbers that compiled code has changed."""
        values = struct.unpack(self._format, self.words.data)
        for attributes, name, offset, number in self._numbers:
            if values[offset] != attributes[name]:
                attributes[name] = number(values[offset])
        for attributes, name, span, numbers in self._tuples:
            attributes[name] = _converted(numbers, values[span])

    def _add_part(self, part: Part) -> PartSchema:
        self._seen.add(id(part))
        attributes = vars(part)
        self._sizes.append((attributes, len(attributes)))
        names = sorted(attributes.keys() & self._names)
        return PartSchema(
            type(part), tuple(self._add(part, name, attributes[name]) for name in names)
        )

    def _add(self, part: Part, name: str, value: Any) -> Field:
        offset = len(self._values)
        if (number := _number_type(value)) and not (name in part._fixed and value <= UNROLL_LIMIT):
            self._numbers.append((vars(part), name, offset, number))
            self._append("d" if number is float else "q", number(value))
            return Field(name, number.__name__, offset)
        if name in part._varying and (numbers := _number_types(value)):
            self._tuples.append((vars(part), name, slice(offset, offset + len(value)), numbers))
            for number, item in zip(numbers, value, strict=True):
                self._append("d" if number is float else "q", number(item))
            return Field(name, "tuple", offset, tuple(number.__name__ for number in numbers))
        self._others.append((vars(part), name, value))
        value = np.asarray(value) if type(value) is memoryview else value
        if type(value) is np.ndarray and value.flags.c_contiguous and value.dtype.kind in "biuf":
            address, read_only = value.__array_interface__["data"]
            self._append("Q", address, *value.shape)
            narrow = value.ndim == 2 and value.shape[1] <= UNROLL_LIMIT
            detail = value.dtype.str, value.ndim, value.shape[1] if narrow else None, read_only
            return Field(name, "array", offset, detail)
        if isinstance(value, np.random.Generator):
            self._append("Q", *_addresses_of(value))
            return Field(name, "generator", offset)
        if isinstance(value, Callback):
            self._append("Q", id(value.function))
            return Field(name, "callback", offset, tuple(kind.__name__ for kind in value.returns))
        if isinstance(value, Part) and id(value) not in self._seen:
            return Field(name, "part", offset, self._add_part(value))
        if is_constant(value):
            return constant_field(name, value)
        return Field(name, "unusable", offset, type(value).__name__)

    def _append(self, code: str, *values: Any) -> None:
        self._format += code * len(values)
        self._values += values


def constant_field(name: str, value: Any) -> Field:
    """A value that is compiled in. Its `repr` keeps 1, 1.0 and True apart as keys."""
    return Field(name, "constant", 0, (value, repr(value)))


def is_constant(value: Any) -> bool:
    """Whether the value is a plain number or a tuple of them."""
    if type(value) is tuple:
        return all(map(is_constant, value))
    return type(value) in (bool, int, float)


def _number_type(value: Any) -> type | None:
    number = _NUMBERS.get(type(value))
    return None if number is int and not -(2**63) <= value < 2**63 else number


def _number_types(value: Any) -> tuple[Any, ...]:
    """The type of each item of a flat tuple of numbers. Empty for anything else."""
    numbers = tuple(map(_number_type, value)) if type(value) is tuple else ()
    return numbers if all(numbers) else ()


def _converted(numbers: tuple[type, ...], items: Any) -> tuple[Any, ...]:
    return tuple(number(item) for number, item in zip(numbers, items, strict=True))


def _addresses_of(generator: np.random.Generator) -> list[int]:
    interface = generator.bit_generator.ctypes
    functions = interface.next_uint64, interface.next_uint32, interface.next_double
    return [interface.state_address, *(struct.unpack("P", bytes(f))[0] for f in functions)]


_NUMBERS: dict[type, type] = {
    bool: bool,
    np.bool_: bool,
    int: int,
    np.int32: int,
    np.uint32: int,
    np.int64: int,
    float: float,
    np.float64: float,
}
