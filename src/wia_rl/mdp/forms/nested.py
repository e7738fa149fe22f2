"""Gymnasium's `P[state][action]`, on its own, as a table with a row for each outcome."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from wia_rl.mdp.forms.columns import Columns

_ROLES = "state", "action", "probability", "next_state", "reward", "terminated"
_LISTS = list, tuple


def is_nested(value: Any) -> bool:
    """Whether `value[state][action]` is always a list of tuples, as in a `P`."""
    has_outcome = False
    for _, row in _items(value) or ():
        if (pairs := _items(row)) is None:
            return False
        for _, outcomes in pairs:
            if not isinstance(outcomes, _LISTS) or (
                outcomes and not isinstance(outcomes[0], _LISTS)
            ):
                return False
            has_outcome |= bool(outcomes)
    return has_outcome


class NestedColumns(Columns):
    """The outcomes of a `P`, which errors name by their place in it.

    Attributes:
        states: All that it has, in order, even those that list no outcome.
    """

    def __init__(self, nested: Any, names: Mapping[str, Any]) -> None:
        by_state = dict(_items(nested) or ())
        self.states, self._rows = list(by_state), []
        for state, row in by_state.items():
            for action, outcomes in _items(row) or ():
                for outcome in outcomes:
                    if not isinstance(outcome, _LISTS) or len(outcome) not in (3, 4):
                        raise ValueError(
                            f"P[{state!r}][{action!r}] lists {outcome!r:.200}; expected "
                            "(probability, next_state, reward) or those and terminated"
                        )
                    self._rows.append((state, action, *outcome, False)[:6])
        table = dict(zip(_ROLES, zip(*self._rows, strict=True), strict=True))
        if -1 not in by_state:
            # Many tables end in -1. As a state it would come first, and move the others along.
            table["next_state"] = tuple(
                None if type(state) is int and state == -1 and ends else state
                for state, ends in zip(table["next_state"], table["terminated"], strict=True)
            )
        super().__init__(table, names)

    def name_row(self, row: int) -> str:
        state, action, *_ = self._rows[row]
        return f"P[{state!r}][{action!r}]"


def _items(value: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(value, Mapping):
        return value.items()
    return enumerate(value) if isinstance(value, _LISTS) else None
