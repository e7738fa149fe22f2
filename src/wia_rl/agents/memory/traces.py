"""Eligibility traces that cost what is active, not the whole table."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.memory.buffers import Buffer
from wia_rl.agents.values.rows import item_view
from wia_rl.agents.values.table import Table

SMALLEST_TRACE = 1e-12


class Traces(Buffer):
    """The entries with a trace, each with the step size of its latest visit.

    `states` holds rows of the table, which with tiles are tiles.
    """

    columns: ClassVar = {
        "states": np.uint32,
        "actions": np.uint32,
        "traces": np.float64,
        "rates": np.float64,
    }
    states: NDArray[np.uint32]
    actions: NDArray[np.uint32]
    traces: NDArray[np.float64]
    rates: NDArray[np.float64]

    _saved: ClassVar = {"carried": None}

    def __init__(self, tilings: int) -> None:
        super().__init__()
        self.carried = np.zeros(tilings)

    def share(
        self,
        store: Table,
        state: int,
        action: int,
        target: float,
        rate: float,
        fade: float,
        replacing: bool,
    ) -> None:
        """z ← fade · z, visit the pair, then Q += α δ z for every entry with a trace."""
        error, rate = float(target) - store.value(state, action), rate / store.tilings
        store.note_error(error)
        tiles, carried = store.tiles_of(state), item_view(self.carried)
        self._move_others(store, tiles, action, fade, error)
        for tiling in range(store.tilings):
            trace = 1.0 if replacing else 1.0 + carried[tiling]
            store.entries[tiles[tiling], action] += rate * trace * error
            self._append(tiles[tiling], action, trace, rate)

    def share_online(
        self,
        store: Table,
        state: int,
        action: int,
        target: float,
        rate: float,
        fade: float,
        old_value: float,
    ) -> None:
        """The same with Dutch traces, given the pair's value before the last update."""
        value, rate = store.value(state, action), rate / store.tilings
        store.note_error(target - value)
        tiles, carried, overlap = store.tiles_of(state), item_view(self.carried), 0.0
        self._move_others(store, tiles, action, fade, target - old_value)
        for tiling in range(store.tilings):
            overlap += carried[tiling]
        for tiling in range(store.tilings):
            trace = carried[tiling] + 1 - rate * overlap
            change = trace * (target - old_value) - (value - old_value)
            store.entries[tiles[tiling], action] += rate * change
            self._append(tiles[tiling], action, trace, rate)

    def _move_others(
        self, store: Table, tiles: Any, action: int, fade: float, error: float
    ) -> None:
        """The traces of the pair's own tiles are taken out, and left in `carried`."""
        q, states, actions = store.entries, item_view(self.states), item_view(self.actions)
        traces, rates = item_view(self.traces), item_view(self.rates)
        carried = item_view(self.carried)
        kept, only, is_tiled, tilings_a_row = 0, tiles[0], store.is_tiled, store.tilings_a_row
        for tiling in range(store.tilings):
            carried[tiling] = 0.0
        for entry in range(self.length):
            row, other_action = states[entry], actions[entry]
            trace, rate = traces[entry] * fade, rates[entry]
            tiling = int((row + 0.5) * tilings_a_row) if is_tiled else 0
            if row == (tiles[tiling] if is_tiled else only) and other_action == action:
                carried[tiling] = trace
            elif abs(trace) >= SMALLEST_TRACE:
                q[row, other_action] += rate * trace * error
                states[kept], actions[kept] = row, other_action
                traces[kept], rates[kept] = trace, rate
                kept += 1
        self.length = kept

    def _append(self, row: int, action: int, trace: float, rate: float) -> None:
        last = self.length
        self.states[last], self.actions[last] = row, action
        self.traces[last], self.rates[last] = trace, rate
        self.length = last + 1
