"""What one cell of a user's table means: a label, a number, a flag, or nothing."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FLAGS: dict[Any, bool] = {1: True, 0: False}
_FLAGS |= dict.fromkeys(["true", "t", "yes", "1", "1.0"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "0", "0.0"], False)
_SIMPLE = frozenset({int, str, bool, float})


def cells_of(column: Any) -> list[Any]:
    """The cells of a list, or of a column of numpy, pandas, polars or pyarrow."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        # `tolist` gives nanoseconds as bare integers.
        column = column.astype(f"{column.dtype.kind}8[us]")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def plain(cell: Any) -> Any:
    """The cell as Python's own value, with tuples for lists and arrays."""
    if type(cell) in _SIMPLE:
        return cell
    if isinstance(cell, (np.ndarray, np.generic)):
        cell = cells_of(np.asarray(cell)[None])[0] if cell.dtype.kind in "mM" else cell.tolist()
    if type(cell) in (list, tuple):
        return tuple(cell if _SIMPLE.issuperset(map(type, cell)) else map(plain, cell))
    return frozenset(cell) if isinstance(cell, set) else cell


def is_missing(cell: Any) -> bool:
    """Whether this is None, NaN, NA or NaT. A tuple may hold None, but none of the others."""
    if isinstance(cell, tuple):
        return any(item is not None and is_missing(item) for item in cell)
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas' NA has no truth value.
        return True


def as_number(cell: Any) -> float:
    """NaN for what is no number. Text such as "0.25" and "1/4" is one."""
    try:
        return float(Fraction(cell) if isinstance(cell, str) and "/" in cell else cell)
    except (TypeError, ValueError, ArithmeticError):
        return np.nan


def as_flag(cell: Any) -> bool | None:
    """None for what is no flag."""
    return _FLAGS.get(cell.strip().lower() if isinstance(cell, str) else cell)


def factorized(cells: Sequence[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct cells in the order met, and the number of each cell among them."""
    numbers: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
    return list(numbers), codes


def lookalikes(labels: Sequence[Hashable]) -> tuple[int, int] | None:
    """The places of two labels that differ only as 1 and "1" do, or "a" and " a"."""
    items: list[Any] = list(labels)
    while tuple in (kinds := set(map(type, items))):
        items = list(chain.from_iterable(x if type(x) is tuple else (x,) for x in items))
    if str not in kinds:
        return None
    seen: dict[str, int] = {}
    for place, label in enumerate(labels):
        if (first := seen.setdefault(_spelling(label), place)) != place:
            return first, place
    return None


def label_column(labels: Sequence[Hashable] | None, numbers: NDArray[Any]) -> NDArray[Any]:
    """The label of each number, as a column with one axis. Without labels, the numbers."""
    if labels is None:
        return numbers.astype(np.int64)
    kinds = set(map(type, labels))
    if kinds in ({int}, {float}, {bool}) and (typed := np.array(labels)).dtype == kinds.pop():
        return typed.take(numbers)
    return np.fromiter(labels, object, len(labels)).take(numbers)


def _spelling(label: Any) -> str:
    if type(label) is tuple:
        return f"({', '.join(map(_spelling, label))})"
    text = unicodedata.normalize("NFC", str(label)).strip() or repr(label)
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text
