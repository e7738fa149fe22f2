"""Reading pandas' frames and series by duck typing, since pandas is never imported."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.graph import Integers
from wia_rl.mdp.labels import are_whole_numbers


class Pairs(NamedTuple):
    """The state and the action of each row."""

    states: list[Any]
    actions: list[Any]


def is_labelled(table: Any, ndim: int | None = None) -> bool:
    """Whether this is a series or a frame, or the one of them that has `ndim` axes."""
    return hasattr(getattr(table, "index", None), "nlevels") and ndim in (None, table.ndim)


def labels_of(name: str, index: Any) -> list[Any] | None:
    """The labels of an index, or None for the default one."""
    if getattr(index, "step", None) == 1 and index.start == 0 and index.name is None:
        return None
    if any(index.get_level_values(level).hasnans for level in range(index.nlevels)):
        raise ValueError(f"there is NaN among the labels of {name}")
    return list(index.tolist())


def header_of(name: str, frame: Any, known: Iterable[Any] | None) -> list[Any] | None:
    """The labels of the columns. `read_csv` leaves whole numbers there as text."""
    labels = labels_of(name, frame.columns)
    if labels is None or any(isinstance(label, str) for label in known or ()):
        return labels
    if all(isinstance(label, str) and re.fullmatch("0|-?[1-9][0-9]*", label) for label in labels):
        return [int(label) for label in labels]
    return labels


def numbers_like(labels: list[Any] | None, size: int) -> list[Any] | None:
    """0 to `size` - 1, if those are among the states on a frame's other axis, or include them.

    pandas makes the default index of these labels too, for instance in `read_csv`.
    """
    if labels is None or not are_whole_numbers(labels):
        return None
    numbers, given = set(range(size)), set(labels)
    return list(range(size)) if numbers <= given or given <= numbers else None


def pairs_of(
    table: Any, rows: list[Any] | None, states: Iterable[Any] | None, action_first: bool
) -> Pairs | None:
    """The rows as pairs, if they are tuples other than the `states`.

    Where the labels do not tell which level is the action, its name does, or else `action_first`.
    """
    if not rows or not all(isinstance(row, tuple) and len(row) > 1 for row in rows):
        return None
    states = list(states or ())
    if overlap(rows, states):
        return None
    usual = Pairs([_unwrapped(row[:-1]) for row in rows], [row[-1] for row in rows])
    swapped = Pairs([_unwrapped(row[1:]) for row in rows], [row[0] for row in rows])
    fits = overlap(usual.states, states), overlap(swapped.states, states)
    if fits[0] != fits[1]:
        return usual if fits[0] else swapped
    first = str(table.index.names[0]).lower()
    return swapped if first == "action" or (action_first and first != "state") else usual


def overlap(labels: Iterable[Any], others: Iterable[Any]) -> bool:
    """Whether they have a label in common, be it as text."""
    return not set(map(str, labels)).isdisjoint(map(str, others))


def entries_of(name: str, table: Any) -> NDArray[Any]:
    """The numbers or flags in a frame or a series, with NaN for what is missing."""
    entries = np.asarray(table)
    if entries.dtype.kind in "biuf":
        return entries
    if all(isinstance(entry, (bool, np.bool_)) for entry in entries.flat):
        return entries.astype(bool)
    try:
        return np.where(table.isna(), np.nan, entries).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold only numbers, with any labels in its index: {error}"
        ) from error


def arranged(
    name: str, table: Any, places: list[Integers | None], sizes: list[int], fill: float
) -> NDArray[Any]:
    """The entries moved to `places` on each axis that has them, with `fill` in the gaps."""
    entries = entries_of(name, table)
    for axis, (targets, size) in enumerate(zip(places, sizes, strict=True)):
        if targets is None or np.array_equal(targets, np.arange(size)):
            continue
        if len(targets) < size:
            shape = (*entries.shape[:axis], size, *entries.shape[axis + 1 :])
            moved = np.full(shape, fill, entries.dtype if entries.dtype.kind == "f" else float)
            moved.swapaxes(0, axis)[targets] = entries.swapaxes(0, axis)
            entries = moved
        else:
            entries = entries.take(np.argsort(targets), axis)
    return entries


def first_gap(places: Integers, size: int) -> int:
    """The first of 0 to `size` - 1 that is not among the places."""
    return int(np.bincount(places, minlength=size).argmin())


def _unwrapped(levels: tuple[Any, ...]) -> Any:
    return levels[0] if len(levels) == 1 else levels
