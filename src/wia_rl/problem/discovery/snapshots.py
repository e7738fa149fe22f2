"""Taking the state of an environment, and putting the environment back into it."""

from __future__ import annotations

import functools
import reprlib
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wia_rl.problem.discovery import contents
from wia_rl.problem.discovery.contents import CONTAINERS, MISSING
from wia_rl.problem.discovery.generators import GENERATORS, Sources, StandIn
from wia_rl.problem.discovery.inventory import Inventory
from wia_rl.problem.discovery.keys import NAN, PLAIN, WITHHELD, Field, Record
from wia_rl.problem.discovery.roles import Revised, Roles, Used
from wia_rl.problem.discovery.uniform import Uniform
from wia_rl.problem.discovery.unknown import Unknown, is_number, is_whole
from wia_rl.problem.errors import NoModelError

# Others are never withheld: `is` can tell None, flags and objects apart without our knowing.
_WITHHOLDABLE = (str, tuple, list, deque, set, dict, defaultdict, Counter, OrderedDict, np.ndarray)
_COST_OF_AN_OBJECT = 10


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The objects themselves are kept, with what they held, so aliases and identities survive.

    Attributes:
        slots: A record, a name and its value, for each slot that moves.
        holes: A record, a name and its field, for each value that is withheld.
    """

    slots: list[tuple[Any, str, Any]]
    containers: list[tuple[Any, Any]]
    holes: list[tuple[Any, str, str]]

    def restore(self, fillings: dict[str, Any]) -> None:
        for container, saved in self.containers:
            contents.put_back(container, saved)
        for record, name, value in self.slots:
            contents.assign(record, name, value)
        for record, name, field in self.holes:
            record[name] = fillings[field]


class Reader:
    """Reads all that moves in an environment. Each reading replaces the one before.

    Attributes:
        clocks: Each clock that the latest reading met, and its value.
        size: Roughly what it cost, in plain values.
        names: Those of all the attributes that have been read.
        examples: A few values that each withheld field has had.
    """

    def __init__(self, inventory: Inventory, roles: Roles, sources: Sources) -> None:
        self._inventory, self._roles, self._sources = inventory, roles, sources
        self._slots = list(inventory.moving)
        self._fields = tuple(Field(slot.label, slot.path) for slot in self._slots)
        self._constant_keys: dict[int, Any] = {}
        self._in_call = self._adopts = False
        self.clocks: list[tuple[str, Any]] = []
        self.size = 0
        self.names = {slot.name for slot in self._slots}
        self.examples: dict[str, dict[Any, None]] = defaultdict(dict)

    def read(self, adopt: bool = False) -> Record:
        """The key of the state. With `adopt`, generators that a seeded reset made are replaced."""
        self._adopts = adopt
        self._seen: dict[int, int] = {}
        self._containers: list[Any] = []
        self._holes: list[tuple[Any, str, str]] = []
        self._hidden: list[tuple[int, str]] = []
        self.clocks, self.size = [], len(self._slots)
        values = [
            self._attribute(slot.record, slot.name, slot.record.get(slot.name, MISSING), slot.label)
            for slot in self._slots
        ]
        for identity, field in self._hidden:
            # A write to the stand-in would not show through the other name.
            if (
                identity in self._seen or identity in self._inventory.constants
            ) and not self._in_call:
                self._roles.count([field])
        return Record(object, self._fields, tuple(values))

    def snapshot(self) -> Snapshot:
        """What restores the state that was just read."""
        return Snapshot(
            [(s.record, s.name, s.record.get(s.name, MISSING)) for s in self._slots],
            [(container, contents.save(container)) for container in self._containers],
            self._holes,
        )

    def fingerprint(self, frame: types.FrameType) -> Hashable:
        """The key of a frame's variables and the state, or a new object if they have none."""
        self._in_call = True
        try:
            state = self.read()
            return state, self._key(tuple(frame.f_locals.items()), "")
        except (NoModelError, Revised, Used):
            return object()
        finally:
            self._in_call = False

    def _attribute(self, record: Any, name: str, value: Any, field: str) -> Any:
        kind: type = type(value)
        if self._adopts and kind in GENERATORS:
            value = record[name] = self._sources.adopt(value)
        if field not in self._roles.withheld or self._in_call:
            return value if kind in PLAIN else self._key(value, field)
        if field in self._roles.clocks:
            self.clocks.append((field, value))
        if not self._can_withhold(value, field):
            return self._key(value, field)
        self._holes.append((record, name, field))
        return WITHHELD

    def _can_withhold(self, value: Any, field: str) -> bool:
        kind: type = type(value)
        note = self._roles.note
        if kind is Unknown:
            if field not in value._fields:
                note([field], "mixed")
        elif is_number(value) or kind is str or kind is tuple:
            if not is_whole(value):
                note([field], "not whole" if is_number(value) else "mixed")
            if len(self.examples[field]) < 8 and (kind is not tuple or _is_flat(value)):
                self.examples[field][value] = None
        elif kind in _WITHHOLDABLE:
            note([field], "plain dict" if kind in (dict, OrderedDict) else "not whole")
            if not self._holds_only_numbers(value, field):
                note([field], "mixed")
        elif kind is Uniform or (_is_sealed(kind) and id(value) not in self._inventory.constants):
            note([field], "sealed")
        else:
            return False
        return True

    def _holds_only_numbers(self, value: Any, field: str) -> bool:
        if type(value) not in _WITHHOLDABLE or type(value) in (str, tuple):
            return is_number(value)
        self._hidden.append((id(value), field))
        if type(value) is np.ndarray:
            self._hidden.append((id(value.base), field))
            return bool(value.dtype != object)
        if getattr(value, "default_factory", int) not in (int, float):
            return False
        items = value.values() if isinstance(value, dict) else value
        return all(self._holds_only_numbers(item, field) for item in items)

    def _key(self, value: Any, field: str) -> Any:
        kind: type = type(value)
        if kind in PLAIN:
            return value
        if kind is tuple:
            return self._sequence(tuple, value, field)
        if kind is Unknown or kind is Uniform:
            return self._unlisted(value, field)
        if contents.is_value(kind):
            value = value.item() if isinstance(value, np.generic) else value
            return kind if isinstance(value, StandIn) else value if value == value else NAN
        identity = id(value)
        if identity in self._inventory.constants:
            return self._constant(value)
        if identity in self._seen:
            return "again", self._seen[identity]
        if _is_sealed(kind):
            return self._unlisted(value, field)
        if (parts := contents.parts_of(value)) is not None:
            key = self._sequence(kind, parts, field)
            return frozenset(key[1:]) if kind is frozenset else key
        self._seen[identity] = len(self._seen)
        if isinstance(value, types.FunctionType):
            cells = [self._record(kind, cell, name) for name, cell in contents.cells_of(value)]
            return value.__code__, self._key(value.__defaults__, field), *cells
        keys = [self._record(kind, r, kind.__name__) for r in contents.records_of(value)]
        if isinstance(value, CONTAINERS):
            keys.append(self._container(value, field))
        return keys[0] if len(keys) == 1 else (kind, *keys)

    def _sequence(self, tag: Any, items: Any, field: str) -> tuple[Any, ...]:
        self.size += len(items)
        if PLAIN.issuperset(map(type, items)):
            return tag, *items
        self.size += _COST_OF_AN_OBJECT * len(items)
        return tag, *[self._key(item, field) for item in items]

    def _record(self, kind: type, record: Any, owner: str) -> Record:
        self._containers.append(record)
        items = record if type(record) is dict else contents.save(record)
        fields, labels = _fields_of(owner, tuple(items), issubclass(kind, dict))
        values = tuple(items.values())
        self.names.update(items)
        self.size += len(values)
        if not (
            PLAIN.issuperset(map(type, values)) and self._roles.withheld.keys().isdisjoint(labels)
        ):
            values = tuple(map(functools.partial(self._attribute, record), items, values, labels))
        return Record(kind, fields, values)

    def _container(self, value: Any, field: str) -> Any:
        kind: type = type(value)
        if isinstance(value, dict) and all(type(name) is str for name in value):
            return self._record(kind, value, field)
        self._containers.append(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            self.size += value.nbytes // 8
            key = "array", value.dtype, value.shape, value.tobytes()
            if not isinstance(value.base, np.ndarray):
                return key
            offset = value.ctypes.data - value.base.ctypes.data
            return *key, offset, value.strides, self._key(value.base, field)
        if isinstance(value, dict):
            return self._sequence(kind, list(value.items()), field)
        key = self._sequence(kind, value.ravel() if isinstance(value, np.ndarray) else value, field)
        return frozenset(key[1:]) if isinstance(value, set) else key

    def _constant(self, value: Any) -> Any:
        if id(value) not in self._constant_keys:
            is_container = isinstance(value, CONTAINERS)
            text = reprlib.repr(value) if is_container else f"a {type(value).__name__}"
            self._constant_keys[id(value)] = "constant", text, id(value)
        return self._constant_keys[id(value)]

    def _unlisted(self, value: Any, field: str) -> Any:
        """A value that has no key. The attribute that holds it has to be withheld."""
        kind: type = type(value)
        if self._in_call:
            if kind is Unknown:
                return "unknown", value._fields, value._offset
            if kind is Uniform:
                return "uniform", value.scale, value.shift, self._key(value.interval, field)
            raise Revised
        self._roles.withhold([field])
        if kind is Unknown:
            raise Used(value._fields)
        if kind is Uniform:
            problem = "a uniform draw as a real number, which has endless values"
            way_out = "Cut it to a whole number first"
        elif issubclass(kind, GENERATORS):
            problem = "a generator that the environment has seeded or built in a way of its own"
            way_out = "Draw from self.np_random"
        else:
            problem = f"a {kind.__name__}, whose state cannot be put back"
            way_out = "Keep that state in numbers, lists or arrays"
        raise NoModelError(
            f"{field} holds {problem}. {way_out}, or sample it with estimate_model(env)"
        )


@functools.lru_cache(maxsize=4096)
def _fields_of(
    owner: str, names: tuple[str, ...], is_dict: bool
) -> tuple[tuple[Field, ...], tuple[str, ...]]:
    labels = tuple(f"{owner}[{name!a}]" if is_dict else f"{owner}.{name}" for name in names)
    return tuple(Field(label, (name,)) for label, name in zip(labels, names, strict=True)), labels


@functools.lru_cache(maxsize=4096)
def _is_sealed(kind: type) -> bool:
    """Whether objects of this class may hold state that we cannot read."""
    readable = (*CONTAINERS, tuple, frozenset, functools.partial, types.FunctionType)
    methods = (types.MethodType, types.BuiltinMethodType)
    if contents.is_value(kind) or issubclass(kind, (*readable, *methods, types.SimpleNamespace)):
        return False
    if contents.is_machinery(kind) or issubclass(kind, GENERATORS):
        return True
    written_in_c = any("__new__" in vars(base) and _is_builtin(base) for base in kind.__mro__[:-1])
    return written_in_c or (issubclass(kind, Iterator) and not kind.__dictoffset__)


def _is_builtin(base: type) -> bool:
    return (
        isinstance(vars(base)["__new__"], types.BuiltinFunctionType) and base.__name__ != "Generic"
    )


def _is_flat(items: tuple[Any, ...]) -> bool:
    return all(type(item) in PLAIN or is_number(item) for item in items)
