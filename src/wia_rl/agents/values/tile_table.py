"""Values that are sums over tiles."""

from functools import reduce
from typing import Any, ClassVar

import numpy as np

from wia_rl.agents.stateful import Stateful, declared
from wia_rl.agents.values.rows import FORBIDDEN, Row, item_view
from wia_rl.agents.values.table import StateValues, Table
from wia_rl.spaces import NONE, Flags, Tiles
from wia_rl.spaces.numbering import MAX_TABLE_ENTRIES

_BY_STATE = (
    "{} goes by state, so it cannot be used with Tiles. Use a Discretizer, or a one-step, n-step "
    "or trace rule that is written with q_value, values and move_toward"
)
NO_TABLE_FOR_RULES = _BY_STATE.format("This rule's self.q")


class TileTable(Table):
    """`q` and `visits` have a row for each tile, and a state is a cell of the tiles' fine grid."""

    _saved: ClassVar = dict.fromkeys(
        ("bins", "places", "recent", "newer", "older", "newest", "other_row")
    )

    def __init__(self, tiles: Tiles, n_actions: int, initial_value: float) -> None:
        super().__init__(tiles.n_tiles, n_actions, initial_value / tiles.tilings)
        self.tilings, self.tilings_a_row = tiles.tilings, tiles.tilings / tiles.n_tiles
        self.is_tiled = True
        self.bins, self.places = np.array(tiles.bins), tiles.places().astype(np.uint32)
        # A step asks for the tiles of the same two states again and again.
        self.recent, self.newest = np.zeros((2, self.tilings), np.uint32), 0
        self.newer = self.older = NONE
        self.other_row = np.zeros(n_actions)

    @property
    def table(self) -> Row:
        values = self.rows(slice(None))
        values.flags.writeable = False
        return values

    def tiles_of(self, state: int) -> Any:
        """The state's row in each tiling."""
        if state != self.newer:
            self.newest, is_known = 1 - self.newest, state == self.older
            self.older, self.newer = self.newer, state
            if not is_known:
                self._locate(state)
        return item_view(self.recent[self.newest])

    def row(self, state: int) -> Row:
        return self._sum(self.q, state, self.spare_row)

    def row_in(self, table: Row, state: int) -> Row:
        return self._sum(table, state, self.other_row)

    def value(self, state: int, action: int) -> float:
        return self.value_in(self.q, state, action)

    def value_in(self, table: Row, state: int, action: int) -> float:
        return self._total(item_view(table), self.tiles_of(state), action)

    def move(self, state: int, action: int, target: float, rate: float) -> None:
        error = target - self.value(state, action)
        self.add(state, action, rate * error)
        self.note_error(error)

    def add(self, state: int, action: int, amount: float) -> None:
        self.add_in(self.q, state, action, amount)

    def add_in(self, table: Row, state: int, action: int, amount: float) -> None:
        tiles, entries, share = self.tiles_of(state), item_view(table), amount / self.tilings
        for tiling in range(self.tilings):
            entries[tiles[tiling], action] += share

    def visits_in(self, state: int) -> Any:
        """Those of each action's least tried tile."""
        tiles = self.tiles_of(state)
        fewest = self.visits[tiles[0]].copy()
        for tiling in range(1, self.tilings):
            fewest = np.minimum(fewest, self.visits[tiles[tiling]])
        return fewest

    def rows(self, states: Any, masks: Flags | None = None) -> Row:
        rows: Row = sum(self.q[tiles] for tiles in self._tiles_of_many(states))  # type: ignore[assignment]
        return rows if masks is None else np.where(masks, rows, FORBIDDEN)

    def visits_of_many(self, states: Any) -> Any:
        return np.min([self.visits[tiles] for tiles in self._tiles_of_many(states)], axis=0)

    def only_ends(self, states: Any) -> Any:
        return np.False_

    def unreached(self) -> Flags:
        """The states whose tiles have never all been acted from."""
        used: Any = self.visits.any(axis=1)
        return ~reduce(np.logical_and, (used[tiles] for tiles in self._tiles_of_many(slice(None))))  # type: ignore[no-any-return]

    def restrict(self, states: Any, masks: Flags) -> None:
        if not masks.all():
            raise TypeError(_BY_STATE.format("An action mask"))

    def assign(self, table: Row) -> None:
        raise TypeError(_BY_STATE.format("An assigned q_table"))

    def _locate(self, state: int) -> None:
        tiles = item_view(self.recent[self.newest])
        places, end = item_view(self.places), len(self.places)
        for tiling in range(self.tilings):
            tiles[tiling] = 0
        for dimension in range(len(self.bins) - 1, -1, -1):
            bins = int(self.bins[dimension])
            end -= bins
            place, state = end + state % bins, state // bins
            for tiling in range(self.tilings):
                tiles[tiling] += places[place, tiling]

    def _total(self, entries: Any, tiles: Any, action: int) -> float:
        total: float = entries[tiles[0], action]
        for tiling in range(1, self.tilings):
            total += entries[tiles[tiling], action]
        return total

    def _sum(self, table: Row, state: int, into: Row) -> Row:
        tiles, entries = self.tiles_of(state), item_view(table)
        for action in range(table.shape[1]):
            into[action] = self._total(entries, tiles, action)
        return into

    def _tiles_of_many(self, states: Any) -> Any:
        """Tiling by tiling, to spare memory."""
        if isinstance(states, slice):
            if (count := self.bins.prod()) * self.q.shape[1] > MAX_TABLE_ENTRIES:
                raise ValueError(
                    f"these tiles cut the box into {count:,} cells, which are too many to list. "
                    "Ask about single observations, with action_values or select_action"
                )
            states = np.arange(count)[states]
        digits, firsts = np.unravel_index(states, self.bins), self.bins.cumsum() - self.bins
        for places in self.places.T:
            yield sum(places[first + digit] for first, digit in zip(firsts, digits, strict=True))


class TiledStateValues(TileTable, StateValues):
    """One value for each state, as a sum over tiles."""


def refuse_arrays_by_cell(agent: Any) -> None:
    """Such an array would learn nothing of its neighbours, if it fitted in memory."""
    ours, name = declared(agent, "_saved"), type(agent).__name__
    exempt = agent._value_store, agent._step_schedule
    parts = [
        each for each in vars(agent).values() if isinstance(each, Stateful) and each not in exempt
    ]
    by_state = declared(agent, "_by_state").keys() - set(agent._by_tile)
    if by_state or any(declared(part, "_by_state") for part in parts):
        raise TypeError(_BY_STATE.format(f"What {name} remembers"))
    for attribute, value in vars(agent).items():
        if attribute not in ours and agent.n_states in getattr(value, "shape", ()):
            raise TypeError(_BY_STATE.format(f"{name}.{attribute}"))
