"""Lists of records that compiled code fills and Python grows."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from wia_rl.agents.stateful import Stateful, declared, require_array, require_within

_FIRST_CAPACITY = 512


class Buffer(Stateful):
    """Parallel arrays, of which the first `length` entries are in use and are saved."""

    columns: ClassVar[dict[str, DTypeLike]]
    _saved: ClassVar = {"length": None, "capacity": None}
    capacity: int

    def __init_subclass__(cls) -> None:
        cls._saved = {name: name for name in cls.columns} | vars(cls).get("_saved", {})

    def __init__(self) -> None:
        self.length = 0
        self._reallocate(_FIRST_CAPACITY, ())

    def grow(self) -> None:
        """Double the capacity."""
        self.reserve(self.capacity - self.length + 1)

    def reserve(self, count: int) -> None:
        """Double the capacity until this many more entries fit."""
        capacity = self.capacity
        while capacity < self.length + count:
            capacity *= 2
        if capacity > self.capacity:
            self._reallocate(capacity, self.columns)

    def _reallocate(self, capacity: int, kept: Any) -> None:
        grown = {name: np.zeros(capacity, dtype) for name, dtype in self.columns.items()}
        for name in kept:
            grown[name][: self.length] = getattr(self, name)[: self.length]
        # In one step, so that Ctrl-C cannot leave the columns at different lengths.
        vars(self).update(grown, capacity=capacity)

    def _exported(self, name: str) -> Any:
        return vars(self)[name][: self.length] if name in self.columns else vars(self)[name]

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        saved = [name for name in self.columns if declared(self, "_saved")[name]]
        sizes = {"states": n_states, "next_states": n_states, "actions": n_actions}
        self.length = len(getattr(self, saved[0]))
        for name in saved:
            column, label = getattr(self, name), f"{type(self).__name__}.{name}"
            require_array(column, (self.length,), self.columns[name], label)
            if name in sizes:
                require_within(column, 0, sizes[name], label)
        self._reallocate(max(_FIRST_CAPACITY, 2 * self.length), saved)
