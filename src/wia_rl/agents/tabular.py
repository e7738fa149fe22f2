"""An agent's values as users read them, and the store and the rows behind those."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wia_rl.agents.saving import views
from wia_rl.agents.settings import Adjustable
from wia_rl.agents.values.growing_table import GrowingTable, refuse_arrays_by_state
from wia_rl.agents.values.rows import FORBIDDEN, Row, row_maxima
from wia_rl.agents.values.table import Table
from wia_rl.agents.values.tile_table import NO_TABLE_FOR_RULES, TiledStateValues, TileTable
from wia_rl.spaces import NONE, Flags, Growing, Indexer, Spaces


class _Visits:
    """Unlike a property, it lets a subclass have an attribute of the same name."""

    def __get__(self, agent: Any, owner: type) -> NDArray[np.int64] | None:
        store = getattr(agent, "_value_store", None)
        if store is None or not store.counted_all:
            return None
        visits: NDArray[np.int64] = store.visits.view()
        visits.flags.writeable = False
        return visits


class Tabular(Adjustable):
    """The same methods serve a plain table, one that grows, and tiles."""

    visits = _Visits()
    """States × actions: how often each was taken. None for an assigned table or an old file."""

    _store_type: ClassVar[type[Table]] = Table

    def get_policy(self) -> NDArray[np.intp]:
        """For each state, the index of the first best allowed action."""
        return self._greedy_actions(slice(self.n_states), None)  # type: ignore[no-any-return]

    def get_value_function(self) -> Row:
        """For each state, the value of the best allowed action; 0 where episodes only ever end."""
        states, store = slice(self.n_states), self._value_store
        return np.where(store.only_ends(states), 0.0, row_maxima(store.rows(states)))

    def action_values(self, observation: Any) -> Row:
        """The value of each action for one observation; −inf where it is forbidden."""
        state = self._rows(adding=False).index(observation, "observation")
        if state == NONE:
            return self._value_store.rows(state)
        values = self.values(state)
        values[(values > FORBIDDEN) & self._value_store.only_ends(state)] = 0.0
        return values

    @property
    def q(self) -> Row:
        """The table, for a rule."""
        # Plain enough to compile, so that a compiled rule gets the same error.
        if self._value_store.is_tiled:
            raise TypeError(NO_TABLE_FOR_RULES)
        return self._value_store.q

    @q.setter
    def q(self, table: Row) -> None:
        if table is not self._value_store.q:
            with views.following(self):
                self._value_store.assign(table)

    @property
    def q_table(self) -> Row:
        """The action values, states × actions; −inf where forbidden and never learned."""
        return self._value_store.table

    @q_table.setter
    def q_table(self, values: ArrayLike) -> None:
        if values is not self._value_store.q:
            self.q = np.array(values, dtype=np.float64, order="C")

    def _new_store(self, initial_value: float) -> Table:
        if tiles := self.spaces.tiles:
            tiled = TileTable if self._store_type is Table else TiledStateValues
            return tiled(tiles, self.spaces.actions.size, initial_value)
        kind = GrowingTable if self.spaces.grows else self._store_type
        return kind(*self.spaces.shape, initial_value)

    def _rows(self, *, adding: bool) -> Indexer:
        """The observations' numbers. One that is new to a growing table gets a row or `NONE`."""
        observations = self.spaces.observations
        if type(observations) is not Growing:
            return observations
        return observations.answering(self._add_row) if adding else observations.answering()

    def _learning_spaces(self) -> Spaces:
        """`spaces`, with rows for new observations."""
        if not self.spaces.grows:
            return self.spaces
        return replace(self.spaces, observations=self._rows(adding=True))

    def _add_row(self, observation: Any) -> int:
        store: Any = self._value_store
        observations: Any = self.spaces.observations
        if not self.n_states:
            refuse_arrays_by_state(self)
        store.require_room(observations.bytes_held)
        row: int = observations.add(observation)
        store.add_row(self)
        self.n_states += 1
        return row

    def _greedy_actions(self, states: Any, masks: Flags | None) -> Any:
        return self._value_store.rows(states, masks).argmax(axis=-1)
