"""`start=` and `terminal=`: states by label or by number, or an entry for each state."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.forms.axes import Axis
from wia_rl.mdp.forms.frames import entries_of, labels_of


def has_entry_a_state(name: str, series: Any, states: Axis, n_states: int) -> bool:
    """Whether a series holds flags or probabilities, and not a selection of states."""
    if series.empty or not all(isinstance(x, (int, float)) for x in series.dropna().tolist()):
        return False
    index, entries = labels_of(name, series.index), entries_of(name, series)
    if entries.dtype.kind not in "iu":
        return index is not None or len(series) == n_states
    if index is None:
        return False
    by_name = any(not isinstance(label, int) and states.find(label) is not None for label in index)
    return len(series) == n_states or (by_name and bool(np.isin(entries, (0, 1)).all()))


def by_label(name: str, value: Any, states: Axis) -> Any:
    """Labels as an entry for each state. Entries, and numbers that cannot be labels, stay."""
    if states.labels is None:
        return value
    if isinstance(value, Mapping):
        entries = np.zeros(states.size)
        entries[states.places(name, list(value), ordered=False)] = list(value.values())
        return entries
    given = value.tolist() if hasattr(value, "tolist") else value
    single = isinstance(given, str) or not isinstance(given, Iterable)
    if isinstance(given, (tuple, frozenset)):
        single = any(isinstance(label, type(given)) for label in states.labels) and not (
            states.find(given) is None and all(states.find(item) is not None for item in given)
        )
    items = [given] if single else list(given)
    places = [states.find(item) for item in items]
    if not single and not isinstance(given, set) and _are_entries(name, items, places, states.size):
        states.by_position(name)
        return value
    if None not in places:
        return np.isin(np.arange(states.size), np.array(places, dtype=int))
    numbered = any(isinstance(label, Integral) for label in states.labels)
    if numbered or not all(isinstance(item, Integral) for item in items):
        raise states.unknown(name, items[places.index(None)])
    states.by_position(name)
    return value


def _are_entries(name: str, items: list[Any], places: list[int | None], n_states: int) -> bool:
    if len(items) != n_states or not all(isinstance(i, (int, float, np.generic)) for i in items):
        return False
    array = np.array(items)
    if array.dtype.kind == "f" and name == "start":
        return None in places or bool(np.isclose(array.sum(), 1))
    return array.dtype.kind in "biuf" and bool(np.isin(array, (0, 1)).all())


def state_set(name: str, value: Any, n_states: int) -> NDArray[np.bool_]:
    """Flags from a state, a collection of states, or one flag for each state."""
    array = np.atleast_1d(sorted(value) if isinstance(value, (set, frozenset)) else value)
    if array.shape == (n_states,) and np.isin(array, (0, 1)).all():
        if array.dtype.kind in "bf" or n_states > 2:
            return array.astype(bool)
        raise ValueError(
            f"{name}={array.tolist()} could be state numbers or one flag for each state; "
            "write it with True and False"
        )
    if array.size and (array.ndim > 1 or array.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be state numbers, or one entry for each of {n_states} states"
        )
    outside = (array < 0) | (array >= n_states)
    if outside.any():
        raise ValueError(f"{name} has {array[outside][0]}, but the states are 0 to {n_states - 1}")
    chosen = np.zeros(n_states, dtype=bool)
    chosen[array.astype(int)] = True
    return chosen


def start_distribution(start: Any, ends: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The probability of starting in each state."""
    if start is None:
        chosen = ends if ends.all() else ~ends
    elif np.asarray(start).dtype.kind == "f":
        given = np.atleast_1d(start)
        if given.size != ends.size:
            raise ValueError(f"start must be {len(ends)} probabilities that sum to 1")
        return given.ravel().astype(float)
    else:
        chosen = state_set("start", start, len(ends))
    if not chosen.any():
        raise ValueError("start must name at least one state")
    return chosen / np.count_nonzero(chosen)


def start_probabilities(start: Any) -> Mapping[Hashable, float]:
    """The probability of each label, from a state, a list of states or a dict."""
    if isinstance(start, np.ndarray) or (isinstance(start, list) and len(set(start)) < len(start)):
        raise ValueError(
            f"start={start!r} could be one state or several; write one state as a tuple, and "
            "several as a list without repeats or a dict of their probabilities"
        )
    if isinstance(start, Mapping):
        starts = start
    elif isinstance(start, (list, set, range)):
        starts = {state: 1 / len(start) for state in start}
    else:
        starts = {start: 1.0}
    if not starts:
        raise ValueError("start must name at least one state")
    return starts
