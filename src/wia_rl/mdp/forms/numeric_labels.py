"""Labels that are numbers or flat tuples of numbers, as rows of a table that compiled code reads.

Compiled code cannot build a tuple in a loop, so a form's functions nest, one for each item.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wia_rl.jit import CompileError

_Read = Callable[[Any], Any]
_Write = Callable[[Any, Any], None]


class Form(NamedTuple):
    """`read(row)` is a label, and `write(row, label)` stores one. `table` holds those given."""

    read: _Read
    write: _Write
    table: NDArray[np.float64]


def form_of(what: str, labels: Sequence[Hashable]) -> Form:
    """The form that all of these labels share, or a `CompileError`."""
    rows: list[Any] = [label if type(label) is tuple else (label,) for label in labels]
    for label, row in zip(labels, rows, strict=True):
        alike = len(row) == len(rows[0]) and (type(label) is tuple) == (type(labels[0]) is tuple)
        if not (alike and row and all(map(_is_exact, row))):
            raise CompileError(
                f"every {what} must be a number, or a flat tuple of as many numbers as the others "
                f"have; got {label!r}. Pass compiled=False to run it as it is"
            )
    items = [_item_reader(place, column) for place, column in enumerate(zip(*rows, strict=True))]
    table = np.array(rows, dtype=float) + 0.0
    if type(labels[0]) is tuple:
        return Form(_tuple_reader(items), _tuple_writer(len(items) - 1), table)
    return Form(items[0], _write_number, table)


def _is_exact(item: Any) -> bool:
    if isinstance(item, Integral):
        return abs(int(item)) < 2**53
    return isinstance(item, (float, np.bool_))


def _item_reader(place: int, examples: Sequence[Any]) -> _Read:
    if all(isinstance(item, (bool, np.bool_)) for item in examples):
        return lambda row: row[place] != 0
    if all(isinstance(item, Integral) for item in examples):
        return lambda row: int(row[place])
    return lambda row: row[place]


def _tuple_reader(items: list[_Read]) -> _Read:
    last = items[-1]
    if len(items) == 1:
        return lambda row: (last(row),)
    others = _tuple_reader(items[:-1])
    return lambda row: others(row) + (last(row),)  # noqa: RUF005


def _write_number(row: Any, label: Any) -> None:
    # Adding zero makes −0.0, which is the same label as 0.0, the same bits too.
    row[0] = label + 0.0


def _tuple_writer(last: int) -> _Write:
    others = _tuple_writer(last - 1) if last else _write_nothing

    def write(row: Any, label: Any) -> None:
        others(row, label)
        row[last] = label[last] + 0.0

    return write


def _write_nothing(row: Any, label: Any) -> None:
    pass
