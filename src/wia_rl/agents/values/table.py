"""A value for every state and action, with the masks and the counts that go with them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.history import UNKNOWN
from wia_rl.agents.stateful import Stateful, require, require_array
from wia_rl.agents.values.rows import FORBIDDEN, Row, item_view, largest_allowed, largest_in, masked
from wia_rl.spaces import Flags

COLUMN = 0
"""Where `StateValues` keeps them, so that traces and step sizes serve it as any table."""


class Table(Stateful):
    """The store of values. Rules use `row`, `value`, `move` and `add`.

    A forbidden entry that was never learned holds −inf, so that `q.argmax` is right. One that was
    learned keeps its value behind the mask, which may open again.

    Attributes:
        q: States × actions.
        visits: How often each action has been taken in each state.
        counted_all: Whether `visits` covers all the experience behind `q`.
        ended: The states in which an episode has terminated.
        allowed: Each state's latest mask. It has no rows until there is one.
        knows_masks: Whether those came from a model, so that no others will turn up.
    """

    masked: bool
    _fixed: ClassVar[tuple[str, ...]] = ("masked", "is_tiled", "tilings")
    _saved: ClassVar = {
        "q": "q_table",
        "initial_value": "initial_value",
        "visits": "visits",
        "counted_all": "visits_known",
        "ended": "ended",
        "allowed": "allowed",
        "errors": "history.errors_so_far",
        "updates": "history.updates_so_far",
        **dict.fromkeys(("masked", "knows_masks", "spare_row", "entries", "counts")),
        **dict.fromkeys(("is_tiled", "tilings", "tilings_a_row", "only_tile")),
    }
    _by_state: ClassVar = {"q": 0.0, "visits": 0, "ended": False}

    def __init__(self, n_states: int, n_actions: int, initial_value: float) -> None:
        self.initial_value = initial_value
        self.q = np.full((n_states, self._width(n_actions)), initial_value)
        self.visits, self.counted_all = np.zeros((n_states, n_actions), np.int64), True
        self.ended = np.zeros(n_states, bool)
        self.allowed = np.ones((0, n_actions), bool)
        self.knows_masks, self.errors, self.updates = False, 0.0, 0
        self.is_tiled = False
        self.tilings, self.tilings_a_row, self.only_tile = 1, 0.0, np.zeros(1, np.uint32)
        self._rebuild(n_states, n_actions)

    @property
    def table(self) -> Row:
        """States × actions, for users."""
        return self.q

    def tiles_of(self, state: int) -> Any:
        """The rows whose entries add up to a state's values. Here that is its own alone."""
        tiles = item_view(self.only_tile)
        tiles[0] = state
        return tiles

    def row_in(self, table: Row, state: int) -> Row:
        """A state's values in another table that is laid out as `q` is."""
        return table[state]  # type: ignore[no-any-return]

    def value_in(self, table: Row, state: int, action: int) -> float:
        """One of them."""
        return float(table[state, action])

    def add_in(self, table: Row, state: int, action: int, amount: float) -> None:
        """`add`, in such a table."""
        table[state, action] += amount

    def visits_in(self, state: int) -> Any:
        """How often each action has been taken there."""
        return self.visits[state]

    def visits_of_many(self, states: Any) -> Any:
        """The same for an array of states."""
        return self.visits[states]

    def row(self, state: int) -> Row:
        """A state's values under its mask: not to be changed, and valid until the next call."""
        if self.masked:
            return masked(self.q[state], self.allowed[state], self.spare_row)
        return self.q[state]  # type: ignore[no-any-return]

    def best(self, state: int) -> float:
        """The largest of those."""
        if self.masked:
            return largest_allowed(self.q[state], self.allowed[state])
        return largest_in(self.row(state) if self.is_tiled else self.q[state])

    def value(self, state: int, action: int) -> float:
        """One entry, whatever the mask."""
        value: float = self.entries[state, action]
        return self.initial_value if self.masked and value == FORBIDDEN else value

    def move(self, state: int, action: int, target: float, rate: float) -> None:
        """Q(s, a) += rate [target − Q(s, a)]."""
        value = self.value(state, action) if self.masked else self.entries[state, action]
        error = target - value
        self.entries[state, action] = value + rate * error
        # As `note_error`, whose call would cost an interpreted step a fiftieth of its time.
        self.errors += abs(error)
        self.updates += 1

    def note_error(self, error: float) -> None:
        """Count one update's target − Q(s, a) toward the episode's mean."""
        self.errors += abs(error)
        self.updates += 1

    def take_mean_error(self) -> float:
        """The mean size of the errors since the last call, or `UNKNOWN` if there were none."""
        mean = self.errors / self.updates if self.updates else UNKNOWN
        self.errors, self.updates = 0.0, 0
        return mean

    def add(self, state: int, action: int, amount: float) -> None:
        """Q(s, a) += amount."""
        self.entries[state, action] = self.value(state, action) + amount

    def reopen(self, state: int, action: int) -> None:
        """Make room for learning in an entry that was taken although it is forbidden."""
        self.add(state, action, 0.0)

    def rows(self, states: Any, masks: Flags | None = None) -> Row:
        """`row` for any index of states, under these masks or else the remembered ones."""
        rows: Row = self.q.take(states, axis=0) if type(states) is np.ndarray else self.q[states]
        if self.masked and masks is None:
            masks = self.allowed[states]
        elif self.masked:
            rows = np.where(rows == FORBIDDEN, self.initial_value, rows)
        return rows if masks is None else np.where(masks, rows, FORBIDDEN)

    def only_ends(self, states: Any) -> Any:
        """Whether episodes have ended in these states, and never gone on from them."""
        return self.ended[states] & ~self.visits[states].any(axis=-1) & self.counted_all

    def unreached(self) -> Flags:
        """The states of which nothing has been learned or assigned, and where no episode ended."""
        as_new = ((self.q == self.initial_value) | (self.q == FORBIDDEN)).all(axis=1)
        return as_new & ~self.visits.any(axis=1) & ~self.ended & self.counted_all  # type: ignore[no-any-return]

    def restrict(self, states: Any, masks: Flags) -> None:
        """Remember the mask of one state, or of each of several."""
        if not self.masked:
            self.allowed, self.masked = np.ones(self.visits.shape, bool), True
        if self.allowed[states].tobytes() != masks.tobytes():
            self.allowed[states] = masks
            self._mark(states)

    def adopt_masks(self, allowed: Flags | None) -> None:
        """Take the masks of all states, and expect no others. None allows everything."""
        if allowed is not None or self.masked:
            self.restrict(slice(None), np.ones_like(self.allowed) if allowed is None else allowed)
        if allowed is None:
            self.allowed, self.masked = self.allowed[:0].copy(), False
        self.knows_masks = True

    @contextmanager
    def expecting_masks(self) -> Iterator[None]:
        """Keep masks meanwhile, since compiled code cannot begin to when the first turns up."""
        was_masked = self.masked
        self.restrict(0, self.allowed[0] if was_masked else np.ones(len(self.spare_row), bool))
        try:
            yield
        finally:
            if not was_masked and self.allowed.all():
                self.allowed, self.masked = self.allowed[:0].copy(), False

    def assign(self, table: Row) -> None:
        """Take another table, of whose origin nothing is known."""
        require_array(table, self.q.shape, np.float64, "q_table")
        self._accept_marks(table)
        self.q, self.counted_all = table, False
        self._take_views()

    def check(self, *, edited: bool) -> None:
        """Raise unless only forbidden entries are infinite. An edit may have forbidden more."""
        require_array(
            self.q, (len(self.visits), self._width(len(self.spare_row))), float, "q_table"
        )
        self._accept_marks(self.q, may_forbid=edited)

    def _accept_marks(self, table: Row, may_forbid: bool = True) -> None:
        """−inf forbids an action, as in another agent's table or a planner's `q_values`."""
        if math.isfinite(table.min(initial=0)) and math.isfinite(table.max(initial=0)):
            return
        marks = (table == FORBIDDEN) & (table.shape == self.visits.shape)
        open_ = (self.allowed if self.masked else np.ones(table.shape, bool))[:, : table.shape[1]]
        if self.knows_masks or not may_forbid:
            marks &= ~open_
        marks &= (open_ & ~marks).any(axis=1, keepdims=True)
        if len(faults := np.argwhere(~np.isfinite(table) & ~marks)):
            state, action = faults[0]
            raise ValueError(
                f"q_table[{state}, {action}] is {table[state, action]}; it must be finite, unless "
                "it is -inf for a forbidden action"
            )
        if (marks & open_).any():
            self.allowed, self.masked = open_ & ~marks, True

    def _mark(self, states: Any) -> None:
        rows = self.rows(states, np.True_)  # type: ignore[arg-type]
        unlearned = (rows == self.initial_value) & (self.visits[states] == 0) & self.counted_all
        unlearned |= self.q[states] == FORBIDDEN
        self.q[states] = np.where(unlearned & ~self.allowed[states], FORBIDDEN, rows)

    def _width(self, n_actions: int) -> int:
        return n_actions

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        self.masked = len(self.allowed) > 0
        require_array(self.allowed, (n_states * self.masked, n_actions), bool, "allowed")
        require(self.allowed.any(axis=1).all(), "allowed")
        self.spare_row = np.zeros(n_actions)
        self._take_views()

    def _take_views(self) -> None:
        # Python reads and writes single items of these several times faster.
        self.entries: Any = self.q.data
        self.counts: Any = self.visits.data

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("entries", "counts")}

    def __setstate__(self, state: dict[str, NDArray[Any]]) -> None:
        vars(self).update(state)
        self._take_views()


class StateValues(Table):
    """One value for each state, whatever the action."""

    def reopen(self, state: int, action: int) -> None:
        """No entry belongs to an action."""

    def _width(self, n_actions: int) -> int:
        return 1

    def _mark(self, states: Any) -> None:
        """No entry belongs to an action."""
