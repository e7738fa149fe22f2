"""The states, or the actions, of a model that is given as several tables."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from wia_rl.mdp.graph import Integers
from wia_rl.mdp.labels import are_whole_numbers, checked_labels, named


class Axis:
    """Learns the labels from the first table that has them, and places the others' entries.

    A table without labels goes by position. `settle` refuses if that could mean two orders.
    """

    def __init__(self, what: str, stated: Any) -> None:
        self.what = what
        self.labels = None if stated is None else checked_labels(f"{what}_labels", stated)
        self.stated = stated is not None
        self._first = ""
        self._differing = ""
        self._longest = 0
        self._bare: list[str] = []
        self._numbered: list[str] = []

    @property
    def size(self) -> int:
        """How many labels there are so far."""
        return len(self.labels or ())

    def name(self, place: Any) -> str:
        """A state or an action as messages name it."""
        return named(self.what, self.labels if place < self.size else None, place)

    def find(self, label: Any) -> int | None:
        """The position of a label. The header of a CSV file gives it as text."""
        try:
            found = self._positions.get(label)
        except TypeError:
            return None
        return self._texts.get(label) if found is None and isinstance(label, str) else found

    def learn(self, name: str, labels: Iterable[Hashable]) -> None:
        """Add labels that are new, unless the user has stated them all."""
        if self.stated:
            return
        self._first, self.labels = self._first or name, self.labels or ()
        new = [label for label in labels if self.find(label) is None]
        if new:
            self.labels += checked_labels(name, new)
            vars(self).pop("_positions", None)
            vars(self).pop("_texts", None)

    def places(self, name: str, labels: list[Any], *, ordered: bool = True) -> Integers:
        """The position of each label of a table. If `ordered`, bare tables might follow it."""
        if self.labels is None:
            self.learn(name, labels)
        found = [self.find(label) for label in labels]
        if None in found:
            raise self.unknown(name, labels[found.index(None)])
        places = np.array(found, dtype=np.intp)
        counts = np.bincount(places)
        if counts.max(initial=0) > 1:
            raise ValueError(f"{labels[found.index(int(counts.argmax()))]!r} is repeated in {name}")
        if ordered and (np.diff(places) < 0).any():
            self.differs(name)
        self._longest = max(self._longest, len(places))
        return places

    def differs(self, name: str) -> None:
        """Note a table that is in another order."""
        self._differing = self._differing or name

    def by_position(self, name: str, *, numbered: bool = False) -> None:
        """Note a table without labels. If `numbered`, its positions could be meant as labels."""
        (self._numbered if numbered else self._bare).append(name)

    def placed(self, name: str, labels: list[Any] | None, size: int) -> Integers | None:
        """`places` for an axis of a frame, or None if it goes by position.

        The default index has no labels, but pandas also makes it of the labels 0 to n - 1.
        """
        if labels is not None:
            return self.places(name, labels)
        if self.stated or not self._permutes(size):
            self.by_position(name, numbered=True)
            return None
        if self._differing:
            return self.places(name, list(range(size)))
        if self.labels != tuple(range(size)):
            self.by_position(name, numbered=True)
        return None

    def settle(self, size: int) -> None:
        """Refuse labels that are too few or too many, and positions that are in doubt."""
        if self.labels is None:
            return
        if len(self.labels) != size:
            raise ValueError(
                f"{self._first or self.what + '_labels'} must have {size} entries, one for each "
                f"{self.what}, got {len(self.labels)}: {_some(self.labels)}"
            )
        if self.stated:
            return
        shuffled = self._permutes(size) and self.labels != tuple(range(size))
        unlabelled = self._bare + self._numbered
        if unlabelled and self._differing not in ("", self._first):
            reason = f"{self._first} and {self._differing} list them in different orders"
        elif unlabelled and (self._differing or self._longest < size):
            reason = f"{self._first} do not list them all in one order"
        elif (unlabelled := self._numbered) and shuffled:
            reason = f"{self._first} list them as {_some(self.labels)}, not by number"
        else:
            return
        raise ValueError(
            f"the order of the {self.what}s in {unlabelled[0]} is ambiguous: it has no labels, and "
            f"{reason}; label it too, or give its order as {self.what}_labels="
        )

    def unknown(self, name: str, label: Any) -> ValueError:
        """The error for a label that the model does not have."""
        return ValueError(
            f"there is {label!r} in {name}, but the {self.what}s are {_some(self.labels or ())}"
        )

    def _permutes(self, size: int) -> bool:
        return are_whole_numbers(self.labels) and set(self.labels or ()) == set(range(size))

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {label: place for place, label in enumerate(self.labels or ())}

    @cached_property
    def _texts(self) -> dict[str, int]:
        return {str(label): place for label, place in self._positions.items()}


def _some(labels: tuple[Hashable, ...]) -> str:
    return ", ".join(map(repr, labels[:8])) + (", ..." if len(labels) > 8 else "")
