"""Two ways to list the allowed pairs: the actions of each state, and QuantEcon's rows of pairs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.cells import cells_of
from wia_rl.mdp.forms.axes import Axis
from wia_rl.mdp.forms.frames import is_labelled
from wia_rl.mdp.labels import check_pairs


def lists_actions(allowed: Any, shape: tuple[int, int]) -> bool:
    """Whether `allowed=` has a collection of actions for each state, and not flags."""
    if is_labelled(allowed, 2) or hasattr(allowed, "tocsr") or not _is_collection(allowed):
        return False
    if isinstance(allowed, np.ndarray):
        are_flags = allowed.shape == shape and np.isin(allowed, (0, 1)).all()
        if allowed.dtype.kind in "bf" or (are_flags and (allowed != np.arange(shape[1])).any()):
            return False
    rows = list(allowed.values()) if isinstance(allowed, Mapping) else cells_of(allowed)
    if not rows or not all(map(_is_collection, rows)):
        return False
    if any(is_labelled(row) or isinstance(row, Mapping) for row in rows):
        return False
    if any(isinstance(item, (bool, np.bool_)) for row in rows for item in row):
        return False
    if isinstance(allowed, Mapping) or is_labelled(allowed):
        return True
    if any(isinstance(row, (set, frozenset, range)) or len(row) != len(rows[0]) for row in rows):
        return True
    if not all(np.isscalar(item) and item in (0, 1) for row in rows for item in row):
        return True
    if len(rows[0]) != shape[1]:
        return len(rows) == shape[0] and all(len(set(row)) == len(row) for row in rows)
    if all(list(row) == [0, 1] and isinstance(row[0], Integral) for row in rows):
        raise ValueError(
            "allowed has [0, 1] for every state, which could be both actions or flags for the "
            "second alone; write actions as sets, {0, 1}, and flags as False and True"
        )
    return all(list(row) == [0] for row in rows)


def action_flags(
    allowed: Any, states: Axis, actions: Axis, shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """States × actions, from the actions of each state, by label if there are labels."""
    if isinstance(allowed, Mapping) or is_labelled(allowed):
        rows = [(_place(states, state, shape[0]), row) for state, row in allowed.items()]
    elif len(allowed) == shape[0]:
        states.by_position("allowed")
        rows = list(enumerate(allowed))
    else:
        raise ValueError(
            f"allowed must have an entry for each of the {shape[0]} states, got {len(allowed)}"
        )
    mask = np.zeros(shape, dtype=bool)
    for state, row in rows:
        places = [_place(actions, action, shape[1]) for action in cells_of(row)]
        if len(set(places)) < len(places):
            raise ValueError(
                f"allowed repeats an action for {states.name(state)}; if {row!r:.80} are flags, "
                f"give them in a list or an array of the shape {shape}"
            )
        mask[state, places] = True
    return mask


def spread_pairs(
    pairs: Any, transitions: Any, settings: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """Rows and amounts for all pairs, from those for the listed ones. The rest are forbidden."""
    from scipy import sparse

    if np.ndim(transitions) != 2 or is_labelled(transitions):
        raise ValueError("with pairs=, transitions must be an array with a row for each pair")
    count, n_states = np.shape(transitions)
    indices = [np.asarray(each) for each in pairs]
    if len(indices) != 2 or any(i.shape != (count,) or i.dtype.kind not in "iu" for i in indices):
        raise ValueError(
            f"pairs must be (states, actions): two lists of {count} whole numbers, one for each "
            "row of transitions"
        )
    states, actions = (each.astype(np.int64) for each in indices)
    if (outside := (states < 0) | (states >= n_states) | (actions < 0)).any():
        row = outside.argmax()
        raise ValueError(
            f"pairs has state {states[row]}, action {actions[row]}, but both count from 0, and "
            f"the last state is {n_states - 1}"
        )
    labels = settings["action_labels"]
    shape = n_states, max(int(actions.max()) + 1, len(labels) if _is_collection(labels) else 0)
    check_pairs(*shape)
    places = states * shape[1] + actions
    counts = np.bincount(places, minlength=shape[0] * shape[1]).reshape(shape)
    if counts.max() > 1:
        state, action = divmod(int(counts.argmax()), shape[1])
        raise ValueError(f"state {state}, action {action} is repeated in pairs")
    if settings["allowed"] is not None:
        raise TypeError("give pairs= or allowed=, not both; a pair that is not listed is forbidden")

    def spread(rows: Any) -> Any:
        entries = sparse.coo_matrix(rows)
        where = places[entries.row], entries.col
        return sparse.csr_matrix((entries.data, where), (counts.size, n_states))

    settings = settings | {"allowed": counts > 0}
    for name in ("rewards", "costs"):
        if np.shape(settings[name]) == (count,) and settings["paid_on"] is None:
            amounts = np.zeros(counts.size)
            amounts[places] = settings[name]
            settings[name] = amounts.reshape(shape)
        elif np.shape(settings[name]) == (count, n_states):
            settings[name] = spread(settings[name])
        elif np.ndim(settings[name]) == 1 and settings["paid_on"] is None:
            raise ValueError(f"{name} must have an entry for each of the {count} pairs")
    return spread(transitions), settings


def _is_collection(value: Any) -> bool:
    return (
        isinstance(value, Collection)
        and not isinstance(value, str)
        and getattr(value, "ndim", 1) > 0
    )


def _place(axis: Axis, label: Any, size: int) -> int:
    """The position of a label. Without labels, a state or an action is its number."""
    if (place := axis.find(label)) is not None:
        return place
    if axis.labels is not None:
        raise axis.unknown("allowed", label)
    if isinstance(label, Integral) and 0 <= int(label) < size:
        return int(label)
    raise ValueError(f"there is {label!r} in allowed, but the {axis.what}s are 0 to {size - 1}")
