"""Walking over what an agent saves, and turning single values to and from their saved form."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wia_rl.agents.saving.literals import plain
from wia_rl.agents.stateful import Stateful, declared
from wia_rl.agents.values.table import Table

HEADER = (
    *("format", "version", "agent", "views", "observations", "actions"),
    *("state_labels", "action_labels", "shows_numbers", "from_format_1"),
)
USERS_PREFIX = "attribute."
"""Before the name of a user's attribute, where it would be taken for one of our keys."""


class Entry(NamedTuple):
    """One attribute that is saved."""

    name: str
    key: str
    is_users: bool


def entries_of(part: Stateful, prefix: str) -> Iterator[Entry]:
    """The declared attributes, and then the user's."""
    ours = declared(part, "_saved")
    taken = {*ours.values(), *(() if prefix else (*HEADER, *declared(Table, "_saved").values()))}
    for name in list(vars(part)):
        if name in ours:
            if (key := ours[name]) is not None:
                yield Entry(name, prefix + key, False)
        elif name not in getattr(part, "transient", ()):
            yield Entry(name, prefix + (USERS_PREFIX + name if name in taken else name), True)


def exported(value: Any, name: str) -> Any:
    """An array as it is, and anything else as plain Python values."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value
    if isinstance(value, np.random.Generator):
        return _listed(value.bit_generator.state)
    try:
        return plain(value)
    except TypeError as error:
        raise TypeError(
            f"{name} has a {error}, which a checkpoint cannot hold. Use numbers, "
            "arrays or plain containers, or name it in the class attribute `transient`"
        ) from None


def imported(saved: Any, present: Any, entry: Entry) -> Any:
    """A saved value, with the type that lists and text have lost. A user's may change its type."""
    is_generator = isinstance(saved, dict) and {"bit_generator", "state"} <= saved.keys()
    if isinstance(present, np.random.Generator) or (is_generator and type(present) is not dict):
        kind = _BIT_GENERATORS[saved["bit_generator"]] if is_generator else np.random.PCG64
        generator = np.random.Generator(kind())
        generator.bit_generator.state = saved
        return generator
    if isinstance(saved, np.ndarray):
        return np.array(saved, order="C")
    if isinstance(present, np.ndarray) and (isinstance(saved, list) or not entry.is_users):
        array = np.array(saved)
        if not array.size:
            return np.empty((0, *present.shape[1:]), present.dtype)
        would_truncate = array.dtype.kind == "f" and present.dtype.kind != "f"
        return array if would_truncate else array.astype(present.dtype)
    # Of our flags, only that one may also be None.
    is_number = isinstance(present, (int, float)) and entry.key != "use_action_mask"
    if is_number and not entry.is_users and not isinstance(saved, (int, float)):
        raise TypeError(f"{entry.key} must be a number, got {saved!r}")
    return copy.deepcopy(saved)


_BIT_GENERATORS: dict[str, Any] = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}


def _listed(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _listed(item) for key, item in state.items()}
    return state.tolist() if isinstance(state, np.ndarray) else state
