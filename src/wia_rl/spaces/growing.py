"""Numbering observations as they are met, for a space that is too large or has no order."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from wia_rl.spaces.indexers import NONE, Indices
from wia_rl.spaces.keys import key_of, to_text
from wia_rl.spaces.listed import Listed


class Growing(Listed):
    """The observations that an agent has met, as the keys of `key_of`.

    Attributes:
        has_masks: Whether they are dicts with the mask among their items.
        bytes_held: Roughly the memory that they take.
    """

    members: list[Any]

    def __init__(self, members: Iterable[Any] = (), has_masks: bool = False) -> None:
        self.members, self.has_masks = list(members), has_masks
        self._numbers: dict[Hashable, int] = {key: n for n, key in enumerate(self.members)}
        self._when_unseen: Callable[[Any], int] | None = None
        self.bytes_held = 0

    @property
    def size(self) -> int:  # type: ignore[override]
        return len(self.members)

    @property
    def description(self) -> dict[str, Any]:  # type: ignore[override]
        members = to_text(self.members)
        return {"kind": "growing", "size": self.size, "members": members, "masks": self.has_masks}

    def answering(self, when_unseen: Callable[[Any], int] = lambda value: NONE) -> Growing:
        """A view whose `index` calls this for a value that has no number, and does not raise."""
        view = copy.copy(self)
        view._when_unseen = when_unseen
        return view

    def for_play(self) -> Growing:
        """A view that gives `NONE` for a new observation, unless it is of a new kind.

        Members that a file turned into text, or that are bins, would leave all of play unseen.
        """
        forms = functools.cache(lambda: set(map(_form_of, self.members)))

        def when_unseen(value: Any) -> int:
            form = _form_of(key_of(value))
            if self.size and forms().isdisjoint([form, (*form[:2], True)]):
                raise ValueError(
                    f"the observation {value!r:.200} cannot be matched with the policy's states, "
                    f"which are such as {self.members[0]!r:.200}"
                )
            return NONE

        return self.answering(when_unseen)

    def add(self, value: Any) -> int:
        """Give a new observation the next number."""
        quick, key, number = _quick_key(value), key_of(value), len(self.members)
        self._numbers[quick] = self._numbers[key] = number
        self.members.append(key)
        self.bytes_held += 200 + _size_of(key) + (0 if quick == key else _size_of(quick))
        return number

    def find(self, label: Any) -> int:
        quick = _quick_key(label)
        number = self._numbers.get(quick, NONE)
        if number == NONE and (number := self._numbers.get(key_of(label), NONE)) != NONE:
            self._numbers[quick] = number
        return number

    def index(self, value: Any, name: str = "value") -> int:
        if (number := self.find(value)) != NONE:
            return number
        if self._when_unseen is None:
            raise ValueError(f"{name} has not been seen, so it has no row: {value!r:.200}")
        return self._when_unseen(value)

    def last_index(self, value: Any, otherwise: int) -> int:
        return self.index(value) if self._when_unseen else super().last_index(value, otherwise)

    def indices(self, values: Any, name: str = "values") -> Indices:
        if isinstance(values, (Mapping, str)):
            raise TypeError(f"{name} must be a list of observations, got {values!r:.200}")
        return np.array([self.index(value, name) for value in self.unbatched(values)], np.intp)


def _form_of(key: Any) -> tuple[bool, bool, bool]:
    """Whether it is a tuple, whether it is text, and whether it holds a fraction."""
    if type(key) is tuple:
        return True, False, any(_form_of(item)[2] for item in key)
    return False, type(key) is str, type(key) is float and not key.is_integer()


def _quick_key(value: Any) -> Hashable:
    """Like `key_of`, but with an array's bytes, so that equal values may have several keys."""
    kind = type(value)
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    if kind is int or kind is str or kind is float or kind is bool or value is None:
        return value  # type: ignore[no-any-return]
    if isinstance(value, (tuple, list)):
        return tuple([item if type(item) is int else _quick_key(item) for item in value])
    if isinstance(value, Mapping):
        return dict, *value, *map(_quick_key, value.values())
    if isinstance(value, (np.generic, bytes)):
        return key_of(value)
    if isinstance(value, np.ndarray):
        return _quick_key(value.tolist())
    key = key_of(value)
    if isinstance(key, str) and not isinstance(value, str) and (" at 0x" in key or "..." in key):
        raise TypeError(
            f"an observation holds a {kind.__name__}, whose repr does not show its contents, so "
            "we cannot tell when it recurs. Return numbers, text, arrays, tuples or dicts"
        )
    return key


def _size_of(key: Any) -> int:
    if type(key) is int and -5 <= key <= 256:
        return 0  # Python shares these.
    return sys.getsizeof(key) + (sum(map(_size_of, key)) if type(key) is tuple else 0)
