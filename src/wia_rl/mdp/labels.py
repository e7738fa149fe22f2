"""The user's names for states and actions, and the numbers that they get."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from wia_rl.checks import whole_number
from wia_rl.mdp.graph import Integers, entries_of_rows

Labels = Sequence[Hashable] | None
_MOST_PAIRS = 200_000_000


def checked_labels(
    name: str, labels: Any, size: int | None = None, may_repeat: bool = False
) -> tuple[Hashable, ...]:
    """The labels as a new tuple without repeats, with numpy's whole numbers as Python's."""
    if isinstance(labels, (set, frozenset)):
        raise TypeError(f"{name} must be in order, which a set is not; pass a list")
    try:
        result = tuple(labels.tolist() if hasattr(labels, "tolist") else labels)
        distinct = len(result if may_repeat else set(result))
    except TypeError as error:
        raise TypeError(f"{name} must be a list of hashable values: {error}") from error
    if size is not None and len(result) != size:
        raise ValueError(f"{name} must have {size} entries, got {len(result)}")
    if distinct < len(result):
        raise ValueError(f"{Counter(result).most_common(1)[0][0]!r} is repeated in {name}")
    if any(issubclass(kind, np.integer) for kind in set(map(type, result))):
        return tuple(int(label) if isinstance(label, np.integer) else label for label in result)
    return result


def check_pairs(n_states: int, n_actions: int) -> None:
    """Refuse so many labels that a table of states by actions would not fit in memory."""
    if n_states * n_actions > _MOST_PAIRS:
        raise ValueError(
            f"{n_states:,} states x {n_actions:,} distinct actions is over the limit of "
            f"{_MOST_PAIRS:,} pairs; use the same action labels in every state"
        )


def are_whole_numbers(labels: Labels) -> bool:
    """Whether there are labels, and all are Python's or numpy's integers. A bool is not one."""
    return labels is not None and all(
        issubclass(kind, (int, np.integer)) and kind is not bool for kind in set(map(type, labels))
    )


def named(what: str, labels: Labels, number: Any) -> str:
    """A state or an action as messages name it, by its label if it has one."""
    return f"{what} {number if labels is None else repr(labels[number])}"


def numbered(labels: Labels) -> dict[Hashable, int] | None:
    """Each label's number."""
    return None if labels is None else {label: number for number, label in enumerate(labels)}


def look_up(what: str, label: Any, numbers: dict[Hashable, int] | None, size: int) -> int:
    """The number of a state or an action. An array stands for the tuple of its items."""
    if numbers is None:
        return whole_number(what, label, 0, size - 1)
    label = tuple(label.tolist()) if isinstance(label, np.ndarray) and label.ndim else label
    if label not in numbers:
        raise KeyError(f"the model has no {what} {label!r}; one it has is {next(iter(numbers))!r}")
    return numbers[label]


def in_rising_order(fields: dict[str, Any]) -> dict[str, Any]:
    """Renumber a builder's fields, in place, so that whole-number labels rise."""
    return reordered(fields, *(_sort_labels(fields, what) for what in ("state", "action")))


def reordered(
    fields: dict[str, Any], states: Integers | None, actions: Integers | None
) -> dict[str, Any]:
    """Renumber the arrays in place, given the old number of each new state and action.

    Each pair's outcomes keep their order, so a draw picks the same one as before.
    """
    if states is None and actions is None:
        return fields
    pairs = np.arange(fields["n_states"] * fields["n_actions"]).reshape(fields["n_states"], -1)
    if actions is not None:
        pairs = pairs[:, actions]
    if states is not None:
        pairs = pairs[states]
        fields["start"] = fields["start"][states]
        fields["next_states"] = np.argsort(states).astype(np.int32)[fields["next_states"]]
    if "expected_rewards" in fields:
        fields["expected_rewards"] = fields["expected_rewards"].ravel()[pairs]
    outcomes, lengths = entries_of_rows(fields["offsets"], pairs.ravel())
    fields["offsets"] = np.append(0, np.cumsum(lengths))
    for name in ("probabilities", "next_states", "rewards", "terminated", "successes"):
        if fields.get(name) is not None:
            fields[name] = fields[name][outcomes]
    return fields


def _sort_labels(fields: dict[str, Any], what: str) -> Integers | None:
    """The old number of each new one, or None if they stay."""
    met = fields[f"{what}_labels"]
    if not are_whole_numbers(met):
        return None
    order = np.argsort(
        np.array(met, dtype=object if max(map(abs, map(int, met))) >= 2**63 else np.int64)
    )
    if (np.diff(order) == 1).all():
        return None
    fields[f"{what}_labels"] = np.array(met, dtype=object)[order].tolist()
    fields[f"{what}s_as_met"] = met
    return order
