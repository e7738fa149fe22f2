"""Hashable descriptions of states and observations, and how two of them differ.

A key is a plain value, a `Record`, or a tuple of a tag and the keys of the items.
"""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from wia_rl.problem.discovery import contents
from wia_rl.problem.discovery.uniform import Uniform
from wia_rl.problem.discovery.unknown import Unknown

PLAIN = frozenset({int, str, bool, bytes, type(None)})
NAN = ("text", "nan")
WITHHELD = ("text", "set")


class Field(NamedTuple):
    """How messages name an attribute, and the names that lead to it from its owner."""

    label: str
    path: tuple[str, ...]


class Record(NamedTuple):
    """The key of an object, of a dict with text for keys, or of a whole state."""

    kind: Any
    fields: tuple[Field, ...]
    values: tuple[Any, ...]


class Difference(NamedTuple):
    """One attribute's keys in two states. It is innermost if no attribute within it differs."""

    label: str
    first: Any
    second: Any
    innermost: bool


def observation_key(value: Any) -> Any:
    """Equal for observations that are equal, whatever the types of their numbers."""
    kind: type = type(value)
    if kind in PLAIN:
        return value
    if kind is Unknown or kind is Uniform:
        float(value)  # To show it is to ask for its value, which abandons the call.
    if isinstance(value, (np.ndarray, np.generic)):
        if not value.ndim or value.dtype.kind not in "biuf":
            return observation_key(value.tolist())
        return "array", "f8", value.shape, (value.astype(np.float64) + 0.0).tobytes()
    if isinstance(value, (tuple, list)):
        return tuple, *map(observation_key, value)
    if isinstance(value, Mapping):
        return dict, *(
            (tuple, name, observation_key(value[name])) for name in sorted(value, key=str)
        )
    if isinstance(value, (set, frozenset)):
        return frozenset(value)
    if not contents.is_value(kind) and (records := contents.records_of(value)):
        return kind, *(observation_key(record.copy()) for record in records)
    return value if value == value else NAN


def differences(first: Any, second: Any) -> Iterator[Difference]:
    """Every attribute, at any depth, whose keys differ."""
    if type(first) is type(second) is Record and first.fields == second.fields:
        for field, one, other in zip(first.fields, first.values, second.values, strict=True):
            if one != other:
                within = list(differences(one, other))
                yield Difference(field.label, one, other, not within)
                yield from within
    elif type(first) is type(second) is tuple and len(first) == len(second):
        for one, other in zip(first, second, strict=True):
            if one != other:
                yield from differences(one, other)


def contrast(first: Any, second: Any) -> str:
    """The attributes in which two keys differ, with both values."""
    return "; ".join(
        f"{label} is {shown(one)} in one and {shown(other)} in the other"
        for label, one, other, innermost in differences(first, second)
        if innermost
    )


def named_part(key: Any, names: Sequence[str], path: str = "") -> Any:
    """What is left of a key when only the attributes with these names count."""
    if type(key) is Record:
        parts = []
        for field, value in zip(key.fields, key.values, strict=True):
            inner = ".".join((path, *field.path))
            is_named = any(f".{name}." in f"{inner}." or name == field.label for name in names)
            part = value if is_named else named_part(value, names, inner)
            if is_named or part is not None:
                parts.append((field, part))
        return Record(key.kind, *zip(*parts, strict=True)) if parts else None
    if type(key) is tuple:
        items = tuple(named_part(item, names, path) for item in key[1:])
        return (key[0], *items) if any(item is not None for item in items) else None
    return None


def portable(key: Any) -> Any:
    """A key that is shown alike, but holds none of the user's classes or objects."""
    if type(key) is Record:
        kind = SimpleNamespace(__name__=key.kind.__name__)
        return Record(kind, key.fields, tuple(map(portable, key.values)))
    if type(key) is tuple and key[0] not in ("text", "constant", "array"):
        return key[0] if key[0] in (list, "again") else tuple, *map(portable, key[1:])
    return key if type(key) in (*PLAIN, float) else ("text", _shown(key))


def shown(key: Any) -> str:
    """A key as the value that it describes, in short."""
    text = _shown(key).encode("ascii", "backslashreplace").decode()
    return text if len(text) <= 80 else text[:77] + "..."


def _shown(key: Any) -> str:
    if type(key) is Record:
        pairs = zip(key.fields, key.values, strict=True)
        inside = ", ".join(f"{field.path[-1]}={_shown(value)}" for field, value in pairs)
        return f"{key.kind.__name__}({inside})"
    if type(key) is frozenset:
        return "{" + ", ".join(sorted(map(_shown, key))) + "}"
    if type(key) is not tuple:
        return reprlib.repr(key)
    tag, *items = key
    if tag in ("text", "constant"):
        return str(items[0])
    if tag == "again":
        return "an object that is also held elsewhere"
    if tag == "array":
        return reprlib.repr(np.frombuffer(items[2], items[0]).reshape(items[1]).tolist())
    inside = ", ".join(map(_shown, items[:40]))
    return f"[{inside}]" if tag is list else f"({inside})"
