"""The one reader of a user's table of rows. It goes by duck typing, and never imports pandas."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Mapping, Sized
from itertools import compress
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.cells import as_flag, as_number, cells_of, factorized, is_missing, lookalikes, plain
from wia_rl.mdp.forms.frames import is_labelled

_Codes = NDArray[np.intp]
_Rows = NDArray[np.bool_]


class Columns:
    """A table's columns by their roles. Every error names the column, and the row if it has one.

    Args:
        table: A data frame, a dict of columns, a record array or a list of dicts.
        names: The name of each role's column, or a list of names whose cells make a tuple.
            Case and spaces need not match. A role named None is absent.
    """

    def __init__(self, table: Any, names: Mapping[str, Any]) -> None:
        self._headers, self._fetch = _open(table)
        self._names = {role: self._listed(name) for role, name in names.items()}
        self._columns: dict[int, Any] = {}
        self._index: Any = None
        self._indexed = ""
        for names_of_role in self._names.values():
            for name in names_of_role:
                if (place := self._find(name)) is not None:
                    self._add(place)
        if not self._columns:
            self.require(*names)
        if not len(self):
            raise ValueError("the table has no rows")

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    @property
    def unused(self) -> list[Any]:
        """The headers of the columns that have no role."""
        return [name for place, name in enumerate(self._headers) if place not in self._columns]

    def has(self, role: str) -> bool:
        """Whether the table has the role's columns."""
        names = self._names[role]
        return bool(names) and all(self._find(name) is not None for name in names)

    def require(self, *roles: str) -> None:
        """Refuse a table that lacks one of these."""
        for role in roles:
            self._places(role)

    def name_row(self, row: int) -> str:
        """A row as messages name it: by the frame's index, or else by its position from 0."""
        row = int(row)
        if self._index is None:
            return f"row {row}"
        label = plain(self._index[row])
        is_clear = getattr(self._index, "is_unique", True)
        return f"row {label!r}" + ("" if is_clear else f" (at position {row})")

    def refuse(self, role: str, row: int, reason: str) -> NoReturn:
        """Raise the error for a role's cell, which is shown before the reason."""
        self._refuse(self._places(role), row, reason)

    def numbers(self, role: str) -> NDArray[np.float64]:
        """A new array of finite numbers."""
        column = self._columns[self._single(role)]
        dtype = getattr(column, "dtype", None)
        is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        if is_numeric and column.ndim == 1 and not isinstance(column, np.ma.MaskedArray):
            values = np.array(column, dtype=float)
        else:
            values = np.fromiter(map(as_number, cells_of(column)), float, len(self))
        if not (finite := np.isfinite(values)).all():
            self.refuse(role, int(finite.argmin()), "which is not a finite number")
        return values

    def flags(self, role: str) -> _Rows:
        """From True and False, 1 and 0, or those as text."""
        distinct, codes = self._factorized(self._single(role))
        meanings = [as_flag(cell) for cell in distinct]
        if None in meanings:
            row = int((codes == meanings.index(None)).argmax())
            self.refuse(role, row, "which is neither True nor False")
        return np.array(meanings, dtype=bool)[codes]

    def labels(
        self, *roles: str, ignoring: Mapping[str, _Rows] | None = None
    ) -> tuple[list[Hashable], list[_Codes]]:
        """The roles' distinct labels in the order met, role by role, and each row's number.

        Labels are equal as Python has it, so 1, 1.0 and True are one. In the rows that `ignoring`
        flags for a role, a label may be missing, and then has the number -1.
        """
        met: list[Hashable] = []
        places: list[_Codes] = []
        for role in roles:
            labels, codes = self._labels_of(role, (ignoring or {}).get(role))
            places.append(np.where(codes < 0, -1, codes + len(met)))
            met += labels
        distinct, numbers = factorized(met)
        shared = [np.append(numbers, -1)[codes] for codes in places]
        if (pair := lookalikes(distinct)) is not None:
            first, second = (self._name_label(distinct, code, roles, shared) for code in pair)
            raise ValueError(
                f"{first}, but {second}; write a label in one way. For a CSV file, read_csv's "
                "dtype=str reads all labels as text, and skipinitialspace=True drops spaces"
            )
        return distinct, shared

    def _labels_of(self, role: str, optional: _Rows | None) -> tuple[list[Any], _Codes]:
        parts = [self._labels_in(place, optional) for place in self._places(role)]
        if len(parts) == 1:
            return parts[0]
        rows = np.flatnonzero(np.all([codes >= 0 for _, codes in parts], axis=0))
        items = (map(labels.__getitem__, codes[rows].tolist()) for labels, codes in parts)
        codes = np.full(len(self), -1, dtype=np.intp)
        tuples, codes[rows] = factorized(list(zip(*items, strict=True)))
        return tuples, codes

    def _labels_in(self, place: int, optional: _Rows | None) -> tuple[list[Any], _Codes]:
        distinct, codes = self._factorized(place)
        missing = np.fromiter(map(is_missing, distinct), bool, len(distinct))
        wrong = missing[codes] if optional is None else missing[codes] & ~optional
        if wrong.any():
            self._refuse([place], int(wrong.argmax()), "which is not a label")
        labels = list(compress(distinct, ~missing))
        codes = np.where(missing, -1, np.cumsum(~missing) - 1)[codes]
        # One gap turns a column of whole numbers into floats, which rounds the long ones.
        if all(type(label) is float and label.is_integer() for label in labels):
            sizes = np.abs(labels)
            if sizes.max(initial=0) < 2**53:
                return list(map(int, labels)), codes
            if missing.any():
                reason = "which is too long for a float; keep such labels as text or as Int64"
                self._refuse([place], int((codes == sizes.argmax()).argmax()), reason)
        return labels, codes

    def _factorized(self, place: int) -> tuple[list[Any], _Codes]:
        cells = cells_of(self._columns[place])
        try:
            distinct, codes = factorized(cells)
            return list(map(plain, distinct)), codes
        except TypeError:
            cells = list(map(plain, cells))
        for row, cell in enumerate(cells):
            try:
                hash(cell)
            except TypeError:
                self._refuse([place], row, "which is not hashable; make it a tuple")
        return factorized(cells)

    def _refuse(self, places: list[int], row: int, reason: str) -> NoReturn:
        cells = tuple(plain(cells_of(self._columns[place])[row]) for place in places)
        cell = cells[0] if len(cells) == 1 else cells
        where = f"{self._name_columns(places)}, {self.name_row(row)}"
        if not any(isinstance(item, tuple) for item in cells) and all(map(is_missing, cells)):
            raise ValueError(f"{where}: the value is missing")
        raise ValueError(f"{where} has {cell!r:.200}, {reason}")

    def _name_label(
        self, labels: list[Any], code: int, roles: tuple[str, ...], codes: list[_Codes]
    ) -> str:
        which, row = divmod(int((np.concatenate(codes) == code).argmax()), len(self))
        columns = self._name_columns(self._places(roles[which]))
        return f"{columns}, {self.name_row(row)} has {labels[code]!r}"

    def _name_columns(self, places: list[int]) -> str:
        names = [self._headers[place] for place in places]
        return f"column {names[0]!r}" if len(names) == 1 else f"columns {names!r}"

    def _listed(self, name: Any) -> list[Any]:
        if isinstance(name, list) or (isinstance(name, tuple) and name not in self._headers):
            return list(name)
        if not isinstance(name, Hashable):
            raise TypeError(f"expected the name of a column, got a {type(name).__name__}")
        return [] if name is None else [name]

    def _find(self, name: Any) -> int | None:
        named = [each for names in self._names.values() for each in names]
        found = [place for place, header in enumerate(self._headers) if header == name] or [
            place
            for place, header in enumerate(self._headers)
            if tidied(header) == tidied(name) and header not in named
        ]
        # `read_csv` gives the second column of a name the suffix ".1".
        twin = f"{self._headers[found[0]]}.1" if found else None
        if len(found) > 1 or (found and twin in self._headers and twin not in named):
            raise ValueError(f"the table has more than one column {name!r}; drop or rename one")
        return found[0] if found else None

    def _places(self, role: str) -> list[int]:
        names = self._names[role] or [role]
        places = [place for name in names if (place := self._find(name)) in self._columns]
        if len(places) < len(names):
            name = next(name for name in names if self._find(name) not in self._columns)
            shown = ", ".join(map(repr, self._headers[:20])) or "none"
            advice = f"If one of them is meant, give its name as {role}="
            if len(self._headers) == 1 or "Unnamed: 1" in self._headers:
                advice = "If it is from a file, check read_csv's sep= and skiprows="
            raise ValueError(f"the table has no column {name!r}; it has {shown}. {advice}")
        return [place for place in places if place is not None]

    def _single(self, role: str) -> int:
        first, *others = self._places(role)
        if others:
            raise ValueError(f"{role} must be the name of one column, got {self._names[role]!r}")
        return first

    def _add(self, place: int) -> None:
        column, name = self._fetch(place), self._name_columns([place])
        is_scalar = isinstance(column, (str, bytes)) or getattr(column, "ndim", 1) == 0
        if is_scalar or isinstance(column, (set, frozenset)) or not isinstance(column, Sized):
            raise TypeError(f"{name} must be a list with a value for each row, got {column!r:.80}")
        if self._columns and len(column) != len(self):
            first = self._name_columns([next(iter(self._columns))])
            raise ValueError(f"{name} has {len(column)} rows, but {first} has {len(self)}")
        index = column.index if is_labelled(column) else None  # type: ignore[attr-defined]
        if isinstance(column, Mapping):
            index, column = list(column), list(column.values())
        elif is_labelled(column, 2):
            column = np.asarray(column)
        if self._index is None:
            self._index, self._indexed = index, name
        elif index is not None and not _same_index(index, self._index):
            raise ValueError(
                f"{name} and {self._indexed} have different indexes; align them in a DataFrame"
            )
        self._columns[place] = column


def with_amounts(names: Mapping[str, Any]) -> dict[str, Any]:
    """The names, and if neither rewards nor costs are among them, the usual one for each."""
    is_named = names["reward"] is not None or names["cost"] is not None
    return {**names} if is_named else {**names, "reward": "reward", "cost": "cost"}


def rewards_in(columns: Columns, names: Mapping[str, Any]) -> tuple[NDArray[np.float64], bool]:
    """The rewards, and whether they were given as costs. `names` are as the user gave them."""
    columns.require(*(role for role in ("reward", "cost") if names[role] is not None))
    if columns.has("reward") and columns.has("cost"):
        raise ValueError("the table has rewards and costs; name one, as reward= or as cost=")
    if columns.has("cost"):
        return 0.0 - columns.numbers("cost"), True
    return columns.numbers("reward"), False


def tidied(header: Any) -> str:
    """A header without its case and its spaces, so that "Next state " is "next_state"."""
    return re.sub(r"[\s_-]+", "", str(header)).lower()


def _same_index(one: Any, other: Any) -> bool:
    if hasattr(one, "equals") and hasattr(other, "equals"):
        return bool(one.equals(other))
    return list(one) == list(other)


def _open(table: Any) -> tuple[list[Any], Callable[[int], Any]]:
    """The headers, and the function from a header's position to its column."""
    if isinstance(table, (str, os.PathLike)):
        raise TypeError(
            f"expected a table, got the text or path {str(table)!r:.200}; "
            "read a file first, for instance with pandas.read_csv(path)"
        )
    if is_labelled(table):
        frame = table.to_frame() if table.ndim == 1 else table
        headers = list(frame.columns)
        levels = [name for name in frame.index.names if name is not None and name not in headers]
        return (
            headers + levels,
            lambda place: (
                frame.iloc[:, place]
                if place < len(headers)
                else frame.index.get_level_values(levels[place - len(headers)])
            ),
        )
    if isinstance(table, (list, tuple)) or hasattr(table, "fieldnames"):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in table]
        if not rows:
            raise ValueError("the table has no rows")
        if all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
            keys = list(dict.fromkeys(key for row in rows for key in row))
            return keys, lambda place: [row.get(keys[place]) for row in rows]
    names = (
        table
        if isinstance(table, Mapping)
        else getattr(getattr(table, "dtype", None), "names", None)
        or getattr(table, "column_names", None)
        or getattr(table, "columns", None)
    )
    if names is None:
        raise TypeError(
            "expected a table with named columns, such as a DataFrame or a dict of lists; got a "
            f"{type(table).__name__}. For bare rows, use pandas.DataFrame(rows, columns=[...])"
        )
    listed = list(names)
    return listed, lambda place: table[listed[place]]
