"""All that an environment holds, as it was found. It is taken as constant until it is seen to move.

Only what moves is copied at each step, so a large table costs next to nothing.
"""

from __future__ import annotations

import contextlib
import os
import types
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wia_rl.problem.discovery import contents
from wia_rl.problem.discovery.contents import CONTAINERS, MISSING, ClassFields, Fields
from wia_rl.problem.discovery.generators import GENERATORS, Sources
from wia_rl.problem.discovery.own_code import OwnCode

# In units of about one comparison of a short list.
_LIGHT = 400
_WEIGHT_A_CALL = 50


@dataclass(eq=False)
class Slot:
    """One attribute of a layer, of an object that hangs from one by attributes, or of its code.

    Attributes:
        entries: The containers and objects that were found first through it.
        sharers: Other slots that lead to some of those.
    """

    record: Any
    name: str
    label: str
    path: tuple[str, ...]
    top: Slot | None
    entries: list[Entry] = field(default_factory=list)
    sharers: set[Slot] = field(default_factory=set)


@dataclass(eq=False)
class Entry:
    """A container or record, and what it held. A record has `slots` if they can move singly."""

    owner: Any
    container: Any
    saved: Any
    slot: Slot | None
    slots: dict[str, Slot] | None = None
    label: str = ""
    path: tuple[str, ...] = ()
    expected: Any = None


class Inventory:
    """Also swaps each generator that it finds for a stand-in, until `undo` is closed.

    Attributes:
        moving: The slots whose values are state or bookkeeping.
        constants: By id, the objects that no call has been seen to change.
        period: Large constants are compared once in so many calls, and others after each.
    """

    def __init__(self, layers: list[Any], sources: Sources, undo: contextlib.ExitStack) -> None:
        self.moving: list[Slot] = []
        self.constants: dict[int, Any] = {}
        self.names: set[str] = set()
        self._sources, self._undo = sources, undo
        self._layers = {id(layer) for layer in layers}
        self._own_code = OwnCode(layers)
        self._entries: list[Entry] = []
        self._finders: dict[int, Slot | None] = {}
        self._thawed: set[Slot] = set()
        self._near: deque[tuple[Any, Slot | None]] = deque((layer, None) for layer in layers)
        self._far: deque[tuple[Any, Slot | None]] = deque()
        while self._near or self._far:
            queue = self._near or self._far
            self._visit(*queue.popleft(), near=queue is self._near)
        undo.callback(self.put_back)
        self._arrange()

    def put_back(self, quickly: bool = False) -> None:
        """Undo every change, or those outside the large constants."""
        for entry in self._not_heavy if quickly else self._entries:
            if not contents.is_unchanged(entry.container, entry.saved):
                contents.put_back(entry.container, entry.saved)

    def is_as_found(self) -> bool:
        """Whether there is no change to undo."""
        return all(contents.is_unchanged(entry.container, entry.saved) for entry in self._entries)

    def holds(self, thoroughly: bool = False) -> bool:
        """Whether the constants are as they were: the small ones, or all."""
        for record, name, expected in self._exempt:
            contents.assign(expected, name, record.get(name, MISSING))
        try:
            return self._light.holds() and (not thoroughly or self._heavy.holds())
        except Exception:
            # Only objects that have been replaced are asked whether they are equal.
            return False

    def thaw(self) -> bool:
        """Let all that has changed move from now on. False if nothing new has."""
        count = len(self.moving) + len(self._thawed)
        for entry in self._entries:
            if entry.slots is not None:
                for name in contents.changed_names(entry.container, entry.saved):
                    self._move(self._slot(entry, name))
            elif not contents.is_unchanged(entry.container, entry.saved):
                self._thaw(entry.slot)
        self._arrange()
        return len(self.moving) + len(self._thawed) > count

    def _move(self, slot: Slot) -> None:
        if slot not in self.moving:
            self.moving.append(slot)

    def _thaw(self, slot: Slot | None) -> None:
        if slot is not None and slot not in self._thawed:
            self._thawed.add(slot)
            self._move(slot)
            for entry in slot.entries:
                self.constants.pop(id(entry.owner), None)
            for sharer in sorted(slot.sharers, key=lambda other: other.label):
                self._thaw(sharer)

    def _arrange(self) -> None:
        watched = [e for e in self._entries if e.slots is not None or e.slot not in self._thawed]
        weights: Counter[Slot | None] = Counter()
        for entry in watched:
            weights[_top(entry.slot)] += _weight(entry.saved)
        heavy = {top for top, weight in weights.items() if top and weight > _LIGHT}
        self._light = _Watch([entry for entry in watched if _top(entry.slot) not in heavy])
        self._heavy = _Watch([entry for entry in watched if _top(entry.slot) in heavy])
        self._not_heavy = [e for e in self._entries if e.slots or _top(e.slot) not in heavy]
        self.period = sum(weights[top] for top in heavy) // _WEIGHT_A_CALL
        expected = {id(e.container): e.expected for e in watched if e.slots is not None}
        self._exempt = [(s.record, s.name, expected[id(s.record)]) for s in self.moving]

    def _visit(self, value: Any, slot: Slot | None, near: bool) -> None:
        """`near` says that only attributes lead here, and no container."""
        kind: type = type(value)
        if contents.is_value(kind) and not isinstance(value, type):
            return
        if id(value) in self._finders:
            finder = self._finders[id(value)]
            if finder is not None and slot is not None:
                finder.sharers.add(slot)
            return
        if (parts := contents.parts_of(value)) is not None:
            self._far.extend((part, slot) for part in parts if not _is_plain(part))
            return
        self.constants[id(value)], self._finders[id(value)] = value, None
        if isinstance(value, (type, types.FunctionType)):
            self._visit_code(value, slot)
        elif isinstance(value, Iterator):
            # It cannot be put back, so it has to be withheld from the first call on.
            del self.constants[id(value)]
            self._thaw(slot)
        elif isinstance(value, GENERATORS):
            self._sources.watch(value)
        elif not contents.is_machinery(kind):
            self._near.append((kind, None))
            self._visit_object(value, slot, near)

    def _visit_code(self, code: Any, slot: Slot | None) -> None:
        if isinstance(code, type):
            if self._own_code.includes(code.__module__):
                self._near.extend((base, None) for base in code.__bases__)
                self._add_record(code, ClassFields(code, ()), code.__name__, None)
            return
        if code.__code__.co_filename.startswith(os.path.dirname(__file__)):
            return
        self._far.append(((code.__defaults__, *(code.__kwdefaults__ or {}).values()), slot))
        for name, cell in contents.cells_of(code):
            self._add_record(code, cell, f"the variable {name} of {code.__name__}", None, (name,))
        if self._own_code.includes(code.__module__):
            self._add_record(code, vars(code), code.__name__, None)
        for module, names in self._own_code.globals_of(code):
            self._add_record(code, names, module, None)

    def _visit_object(self, value: Any, slot: Slot | None, near: bool) -> None:
        records = contents.records_of(value)
        if records and getattr(type(value), "np_random", None) is not None:
            # Gymnasium's environments and spaces make their generators on first use.
            is_wrapper = isinstance(getattr(type(value), "_np_random", None), property)
            if not is_wrapper and records[0].get("_np_random") is None:
                self._swap(records[0], "_np_random", self._sources.stand_in(None))
        if near and not isinstance(value, CONTAINERS):
            path = slot.path if slot and id(value) not in self._layers else ()
            for record in records:
                self._add_record(value, record, type(value).__name__, slot, path)
            return
        self._finders[id(value)] = slot
        for container in [value, *records] if isinstance(value, CONTAINERS) else records:
            self._swap_generators(container)
            entry = Entry(value, container, contents.save(container), slot)
            self._entries.append(entry)
            if slot is not None:
                slot.entries.append(entry)
                if slot in self._thawed:
                    self.constants.pop(id(value), None)
            items = contents.items_of(container)
            self._far.extend((item, slot) for item in items if not _is_plain(item))

    def _add_record(
        self, owner: Any, record: Any, label: str, slot: Slot | None, path: tuple[str, ...] = ()
    ) -> None:
        self._swap_generators(record)
        entry = Entry(owner, record, record.copy(), slot, {}, label, path)
        self._entries.append(entry)
        for name, value in entry.saved.items():
            self.names.add(name)
            if not _is_plain(value) and name not in ("__annotations__", "__dataclass_fields__"):
                self._near.append((value, self._slot(entry, name)))

    def _slot(self, entry: Entry, name: str) -> Slot:
        assert entry.slots is not None
        if name not in entry.slots:
            is_cell = name == "cell_contents"
            label = entry.label if is_cell else f"{entry.label}.{name}"
            path = entry.path if is_cell else (*entry.path, name)
            entry.slots[name] = Slot(entry.container, name, label, path, _top(entry.slot))
        return entry.slots[name]

    def _swap_generators(self, container: Any) -> None:
        if isinstance(container, (dict, Fields, list)):
            saved = contents.save(container)
            for name, value in enumerate(saved) if isinstance(saved, list) else saved.items():
                if not _is_plain(value) and (other := self._sources.replacement(value)):
                    self._swap(container, name, other)

    def _swap(self, container: Any, name: Any, value: Any) -> None:
        before = container[name] if isinstance(container, list) else container.get(name, MISSING)
        self._undo.callback(contents.assign, container, name, before)
        container[name] = value


class _Watch:
    """Compares many containers with their copies in one go."""

    def __init__(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.expected = entry.saved if entry.slots is None else dict(entry.saved)
        arrays = [entry for entry in entries if isinstance(entry.container, np.ndarray)]
        others = [entry for entry in entries if not isinstance(entry.container, np.ndarray)]
        self._containers = [entry.container for entry in others]
        self._expected = [entry.expected for entry in others]
        self._arrays = [entry.container for entry in arrays]
        self._copies = [entry.saved for entry in arrays]

    def holds(self) -> bool:
        return self._containers == self._expected and all(
            map(contents.has_bytes_of, self._arrays, self._copies)
        )


def _is_plain(value: Any) -> bool:
    return type(value) in (int, float, bool, str, type(None))


def _top(slot: Slot | None) -> Slot | None:
    return slot and (slot.top or slot)


def _weight(saved: Any) -> int:
    return 1 + (saved.nbytes // 100 if isinstance(saved, np.ndarray) else len(saved) // 4)
