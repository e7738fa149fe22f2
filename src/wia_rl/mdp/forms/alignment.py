"""The arguments of a builder, with or without labels, as bare arrays in one order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.checks import flags
from wia_rl.mdp.forms.assembly import unboxed
from wia_rl.mdp.forms.axes import Axis
from wia_rl.mdp.forms.frames import (
    Pairs,
    arranged,
    entries_of,
    first_gap,
    header_of,
    is_labelled,
    labels_of,
    numbers_like,
    overlap,
    pairs_of,
)
from wia_rl.mdp.forms.legal_actions import action_flags, lists_actions
from wia_rl.mdp.forms.state_sets import by_label, has_entry_a_state
from wia_rl.mdp.graph import Integers
from wia_rl.mdp.labels import are_whole_numbers
from wia_rl.mdp.sums import tolerance

_Labels = list[Any] | None


class Alignment:
    """Aligns one model's tables by their labels. What has none passes through as it is."""

    def __init__(
        self, layout: str | None, settings: dict[str, Any], normalize: bool = False
    ) -> None:
        self._layout, self._settings = layout, dict(settings)
        self._tolerance = tolerance(normalize)
        self.states = Axis("state", settings["state_labels"])
        self.actions = Axis("action", settings["action_labels"])
        # The rows of terminal states and forbidden pairs are ignored, so they may be left out.
        self._rows_optional = any(settings[name] is not None for name in ("terminal", "allowed"))
        self._pairs_shuffled = False

    def transitions(self, table: Any) -> Any:
        """The transitions in a bare form. The states are their rows, then any other columns."""
        name, table = "transitions", unboxed(table)
        if is_labelled(table, 2):
            rows, columns = self._frame_labels(name, table, stacked=True)
            self._learn({name: (rows.states if isinstance(rows, Pairs) else rows, columns)})
        elif (blocks := _blocks(name, table)) and not self._one_a_state(table):
            frames = {part: block for part, block in blocks.items() if is_labelled(block)}
            self._learn({part: self._frame_labels(part, frame) for part, frame in frames.items()})
        return self._by_transition(name, table)

    def settings(self, shape: tuple[int, int]) -> dict[str, Any]:
        """The other arguments in bare forms, and the labels."""
        settings = self._settings
        for name in ("rewards", "costs", "allowed"):
            table = unboxed(settings[name])
            if name == "allowed" and lists_actions(table, shape):
                settings[name] = action_flags(table, self.states, self.actions, shape)
            elif table is not None:
                settings[name] = self._table(name, table, *shape)
        # A series may bring the labels in which the other of the two is written.
        for name in sorted(("start", "terminal"), key=lambda name: not is_labelled(settings[name])):
            value = settings[name]
            if is_labelled(value, 2) and value.shape[1] == 1:
                value = value.iloc[:, 0]
            if is_labelled(value, 1) and has_entry_a_state(name, value, self.states, shape[0]):
                entries = self._by_state(name, value)
                chances = name == "start" and entries.dtype.kind == "f"
                settings[name] = entries if chances else flags(name, entries, entries.shape)
            elif value is not None:
                settings[name] = by_label(name, value, self.states)
        self.states.settle(shape[0])
        self.actions.settle(shape[1])
        return settings | {"state_labels": self.states.labels, "action_labels": self.actions.labels}

    def _learn(self, frames: dict[str, tuple[Any, _Labels]]) -> None:
        for side, part in enumerate(("rows", "columns")):
            for name, labels in frames.items():
                if (states := labels[side]) is not None:
                    self.states.learn(f"the {part} of {name}", dict.fromkeys(states))

    def _table(self, name: str, table: Any, n_states: int, n_actions: int) -> Any:
        """Amounts or flags: one for each state, pair or transition."""
        if not is_labelled(table):
            if _blocks(name, table):
                return self._by_transition(name, table)
            self._note_bare(name, table, n_states * n_actions)
            return table
        rows = labels_of(name, table.index)
        known = self.states.labels or (rows if len(table) == n_states else None)
        pairs = pairs_of(table, rows, known, action_first=False)
        flat = rows is None and len(table) == n_states * n_actions != n_states
        if flat:
            self._note_bare(name, table, n_states * n_actions)
        if table.ndim == 1 and pairs is not None:
            places = self._pair_places(name, pairs, action_major=False)
            sizes = [self.states.size, self.actions.size]
            entries = arranged(name, table, [places], [sizes[0] * sizes[1]], np.nan).reshape(sizes)
            return self._without_gaps(name, entries)
        if table.ndim == 1:
            return entries_of(name, table) if flat else self._by_state(name, table)
        if name != "allowed" and (pairs is not None or flat or n_actions == 1 < table.shape[1]):
            return self._by_transition(name, table)
        columns = header_of(name, table, self.actions.labels)
        both = [
            self.states.placed(f"the rows of {name}", rows, len(table)),
            self.actions.placed(f"the columns of {name}", columns, table.shape[1]),
        ]
        sizes = [self.states.size, self.actions.size]
        return self._without_gaps(name, arranged(name, table, both, sizes, np.nan))

    def _by_state(self, name: str, series: Any) -> NDArray[Any]:
        places = self.states.placed(name, labels_of(name, series.index), len(series))
        entries = arranged(name, series, [places], [self.states.size], np.nan)
        return self._without_gaps(name, entries)

    def _by_transition(self, name: str, table: Any) -> Any:
        if is_labelled(table, 2):
            return self._matrix(name, table, self.states, stacked=True)
        blocks = _blocks(name, table)
        if not blocks:
            self.states.by_position(name, numbered=True)
            self.actions.by_position(name, numbered=True)
            return table
        outer, inner = self.actions, self.states
        if self._one_a_state(table):
            outer, inner = inner, outer
        matrices = [self._matrix(part, block, inner) for part, block in blocks.items()]
        if not isinstance(table, Mapping):
            outer.by_position(name, numbered=True)
            return matrices
        # The keys 0 to n - 1 are the actions' numbers, however the dict was filled.
        keys, part = list(table), f"the keys of {name}"
        numbers = are_whole_numbers(keys) and set(keys) == set(range(len(keys)))
        if numbers and outer.labels is None:
            outer.learn(part, range(len(keys)))
        by_place = dict(zip(outer.places(part, keys, ordered=not numbers), matrices, strict=True))
        for place in range(outer.size):
            if place not in by_place:
                raise ValueError(f"{name} has no matrix for {outer.name(place)}")
        return [by_place[place] for place in range(outer.size)]

    def _matrix(self, name: str, frame: Any, row_axis: Axis, *, stacked: bool = False) -> Any:
        """A frame with a column for each next state. If `stacked`, its rows may be pairs."""
        if not is_labelled(frame):
            self.states.by_position(name, numbered=True)
            row_axis.by_position(name, numbered=True)
            return frame if hasattr(frame, "tocsr") else np.asarray(frame)
        rows, columns = self._frame_labels(
            name, frame, stacked=stacked, square=row_axis is self.states
        )
        places: Integers | None = None
        if isinstance(rows, Pairs):
            places = self._pair_places(name, rows, action_major=self._layout == "ass")
        elif stacked and rows is None and len(frame) != frame.shape[1]:
            self.states.by_position(f"the rows of {name}", numbered=True)
            self.actions.by_position(f"the rows of {name}", numbered=True)
        else:
            places = row_axis.placed(f"the rows of {name}", rows, len(frame))
        targets = self.states.placed(f"the columns of {name}", columns, frame.shape[1])
        height = self.states.size * self.actions.size if isinstance(rows, Pairs) else row_axis.size
        chances = name.startswith("transitions")
        if places is not None and len(places) < height and not self._rows_optional:
            gap = first_gap(places, height)
            missing = self._name_pair(gap) if isinstance(rows, Pairs) else row_axis.name(gap)
            raise ValueError(
                f"{name} has no row for {missing}; add one, or if none is needed, "
                "say so with terminal= or allowed="
            )
        # `crosstab` leaves out a column of zeros, and the sums show whether that is what it was.
        if chances and targets is not None and len(targets) < self.states.size:
            totals = entries_of(name, frame).sum(axis=1)
            if (totals < 1 - self._tolerance).any():
                gap = first_gap(targets, self.states.size)
                raise ValueError(
                    f"{name} has no column for {self.states.name(gap)}, and a row that sums to "
                    f"{np.nanmin(totals):g}; add the column"
                )
        sizes = [height, self.states.size]
        return arranged(name, frame, [places, targets], sizes, 0.0 if chances else np.nan)

    def _frame_labels(
        self, name: str, frame: Any, *, stacked: bool = False, square: bool = True
    ) -> tuple[Pairs | _Labels, _Labels]:
        rows = labels_of(name, frame.index)
        height, width = frame.shape
        known = self.states.labels or labels_of(name, frame.columns)
        pairs = None
        if stacked and (known or height != width):
            pairs = pairs_of(frame, rows, known, action_first=self._layout == "ass")
        states = rows if pairs is None else pairs.states
        columns = header_of(name, frame, self.states.labels or (states if square else None))
        if square and columns is None:
            columns = numbers_like(states, width)
        elif square and rows is None:
            tall = stacked and height > width > 0 and height % width == 0
            numbers = numbers_like(columns, width if tall else height)
            rows = None if tall else numbers
            if numbers is None and not self.states.labels:
                # A header such as "1", "2", "3" stays text, so that `start=1` is a position.
                columns = labels_of(name, frame.columns)
        return pairs or rows, columns

    def _one_a_state(self, table: Any) -> bool:
        """Whether this is a matrix for each state, and not one for each action."""
        if isinstance(table, Mapping):
            if self._layout == "sas":
                raise ValueError('a dict has one matrix an action, so layout cannot be "sas"')
            return False
        first = table[0]
        if self._layout is not None or not is_labelled(first):
            return self._layout == "sas"
        rows, columns = (labels_of("the first matrix", index) or () for index in first.axes)
        return len(first) != first.shape[1] == len(table) and not overlap(rows, columns)

    def _pair_places(self, name: str, pairs: Pairs, *, action_major: bool) -> Integers:
        numbers = []
        for axis, labels in zip((self.states, self.actions), pairs, strict=True):
            distinct = list(dict.fromkeys(labels))
            found = dict(zip(distinct, axis.places(f"the rows of {name}", distinct), strict=True))
            numbers.append(np.array([found[label] for label in labels]))
        states, actions = numbers
        places: Integers = states * self.actions.size + actions
        if (counts := np.bincount(places)).max() > 1:
            state, action = divmod(int(counts.argmax()), self.actions.size)
            raise ValueError(
                f"{self.states.name(state)}, {self.actions.name(action)} is repeated in {name}"
            )
        by_action = actions * self.states.size + states
        if (np.diff(places) < 0).any() and (np.diff(by_action) < 0).any():
            self.actions.differs(f"the rows of {name}")
            if (np.diff(states) < 0).any():
                self.states.differs(f"the rows of {name}")
        if action_major:
            places = by_action
        if name == "transitions" and not (self.states.stated and self.actions.stated):
            self._pairs_shuffled = bool((np.diff(places) < 0).any())
        return places

    def _name_pair(self, place: int) -> str:
        state, action = divmod(place, self.actions.size)
        if self._layout == "ass":
            action, state = divmod(place, self.states.size)
        return f"{self.states.name(state)}, {self.actions.name(action)}"

    def _note_bare(self, name: str, table: Any, n_pairs: int) -> None:
        if np.isscalar(table) or getattr(table, "ndim", 1) == 0:
            return
        if self._pairs_shuffled and np.shape(table)[:1] == (n_pairs,):
            raise ValueError(
                f"the order of the pairs in {name} is ambiguous: it has no labels, and the rows "
                "of transitions are not in order; give it their index"
            )
        self.states.by_position(name)
        if name == "allowed" or self._settings["paid_on"] is None:
            self.actions.by_position(name)

    def _without_gaps(self, name: str, entries: NDArray[Any]) -> NDArray[Any]:
        """Refuse NaN. Amounts of pairs that are ignored may have it; the model checks the rest."""
        optional = self._rows_optional and entries.ndim == 2 and name != "allowed"
        if not optional and np.isnan(entries).any():
            place = np.argwhere(np.isnan(entries))[0]
            where = ", ".join(map(Axis.name, (self.states, self.actions), place))
            raise ValueError(f"{name} has NaN or no entry for {where}")
        return entries


def _blocks(name: str, table: Any) -> dict[str, Any]:
    """The matrices of a dict, or of a list with a frame in it, by the names that errors use."""
    if isinstance(table, Mapping):
        blocks = {f"{name}[{key!r}]": block for key, block in table.items()}
    elif isinstance(table, (list, tuple)) and any(map(is_labelled, table)):
        blocks = {f"{name}[{place}]": block for place, block in enumerate(table)}
    else:
        return {}
    if name == "allowed" or not blocks or any(np.ndim(block) != 2 for block in blocks.values()):
        raise ValueError(
            f"{name} must be one array, Series or DataFrame"
            + ("" if name == "allowed" else ", or a list or a dict of one matrix an action")
        )
    return blocks
