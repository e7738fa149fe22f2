"""What the rows and the columns of a table stand for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from wia_rl.spaces import descriptions
from wia_rl.spaces.discretizer import Discretizer
from wia_rl.spaces.growing import Growing
from wia_rl.spaces.indexers import NONE, Indexer, Range, indexer_from
from wia_rl.spaces.keys import from_text, key_of
from wia_rl.spaces.listed import Listed
from wia_rl.spaces.tiles import Tiles

MAX_TABLE_ENTRIES = 250_000_000
MASK_KEY = "action_mask"
_MOST_DIGITS = math.log10(MAX_TABLE_ENTRIES + 0.5)
_LARGEST_SHOWN_ACTION = 2**24


@dataclass(frozen=True, eq=False)
class Spaces:
    """How observations are numbered as states, and how actions are numbered.

    Attributes:
        observations: What the environment shows.
        actions: What it takes.
        state_labels: What each state is, if a model says more than the observation does.
        action_labels: Likewise.
        shows_numbers: Whether observations and actions name the states and actions as well as
            labels do. Otherwise, beside labels, they are only the order in which those were met.
        order_met: A model's two kinds of labels, in the order in which format 1 numbered them.
        from_format_1: Whether these came from such a file, which does not say what its rows are.
    """

    observations: Indexer
    actions: Indexer
    state_labels: Indexer | None = None
    action_labels: Indexer | None = None
    shows_numbers: bool = False
    order_met: tuple[Sequence[Any] | None, Sequence[Any] | None] = None, None
    from_format_1: bool = False

    @classmethod
    def of(cls, observations: Any, actions: Any, discretizer: Discretizer | None = None) -> Spaces:
        """Number two Gymnasium spaces. Past `MAX_TABLE_ENTRIES`, only what is met is numbered."""
        if discretizer is not None and not isinstance(discretizer, Discretizer):
            raise TypeError(f"discretizer must be a Discretizer, got {discretizer!r}")
        if any(descriptions.continuous_boxes(actions)):
            raise TypeError(
                f"a table needs discrete actions, got {actions}. Wrap the environment in "
                "gymnasium.wrappers.DiscretizeAction(env, bins=5)"
            )
        described = {"actions": descriptions.describe(actions, iter(()))}
        if discretizer is None and _must_grow(observations, described["actions"]):
            has_masks = MASK_KEY in getattr(observations, "keys", tuple)()
            described["observations"] = Growing(has_masks=has_masks).description
            return cls.described(described)
        binned = discretizer is not None and descriptions.kind_of(observations) == "Box"
        boxes = [observations] if binned else list(descriptions.continuous_boxes(observations))
        if discretizer is not None and not boxes:
            raise ValueError(f"a discretizer was given, but {observations} has nothing to bin")
        edges = descriptions.edges_for(boxes, discretizer)
        described["observations"] = descriptions.describe(observations, edges, binned)
        if isinstance(discretizer, Tiles) and discretizer.tilings > 1:
            if not binned:
                raise TypeError(f"Tiles need observations that are one Box, got {observations}")
            described["observations"]["tilings"] = discretizer.tilings
        return cls.described(described)

    @classmethod
    def labelled(
        cls,
        shape: tuple[int, int],
        state_labels: Sequence[Any] | None,
        action_labels: Sequence[Any] | None,
        shows_numbers: bool,
        as_met: tuple[Sequence[Any] | None, Sequence[Any] | None],
    ) -> Spaces:
        """Those of a model, whose environment shows whole-number labels as themselves."""
        states = _shown(shape[0], state_labels, 0 if shows_numbers else 2**61)
        # A mask has an item for every number from the lowest action to the highest.
        actions = _shown(shape[1], action_labels, 0 if shows_numbers else _LARGEST_SHOWN_ACTION)
        met = (
            (None, None)
            if shows_numbers
            else (as_met[0] or state_labels, as_met[1] or action_labels)
        )
        return cls(states[0], actions[0], states[1], actions[1], shows_numbers, met)

    @classmethod
    def described(cls, saved: dict[str, Any]) -> Spaces:
        """Rebuild from a `description`."""
        digits = descriptions.digits(saved["observations"]), descriptions.digits(saved["actions"])
        if sum(digits) > _MOST_DIGITS:
            rows, columns = (f"{10**d:,.0f}" if d < 12 else f"10^{d:.0f}" for d in digits)
            raise ValueError(
                f"a table of {rows} states x {columns} actions is past the limit of "
                f"{MAX_TABLE_ENTRIES:,} entries (2 GB). Pass a coarser Discretizer, or wrap the "
                "environment so that it shows fewer features"
            )
        indexers: dict[str, Any] = {
            name: _indexer(saved[name]) for name in _INDEXERS if saved.get(name)
        }
        flags: dict[str, Any] = {name: bool(saved.get(name)) for name in _FLAGS}
        return cls(**indexers, **flags)

    @property
    def description(self) -> dict[str, Any]:
        """Plain data, for a checkpoint."""
        saved = {name: getattr(self, name) for name in _FLAGS}
        for name in _INDEXERS:
            saved[name] = getattr(getattr(self, name), "description", None)
            if (
                name.endswith("labels")
                and saved[name]
                and " at 0x" in saved[name].get("members", "")
            ):
                # An address names nothing in another process.
                saved[name] = None
        return saved

    @property
    def shape(self) -> tuple[int, int]:
        """States and actions."""
        return self.observations.size, self.actions.size

    @property
    def grows(self) -> bool:
        """Whether only the observations that have been met have numbers."""
        return type(self.observations) is Growing

    @property
    def tiles(self) -> Tiles | None:
        """Those that the observations are coded by, if any."""
        bins = getattr(self.observations, "discretizer", None)
        return bins if isinstance(bins, Tiles) else None

    @property
    def table_shape(self) -> tuple[int, int]:
        """`shape`, but with tiles a row for each of those."""
        return (self.tiles.n_tiles, self.actions.size) if self.tiles else self.shape

    def shown(self, axis: int) -> Indexer:
        """The observations (0) or the actions (1)."""
        return (self.observations, self.actions)[axis]

    def labels(self, axis: int) -> Indexer | None:
        """The labels of the states (0) or of the actions (1)."""
        return (self.state_labels, self.action_labels)[axis]

    def names(self, axis: int) -> list[Indexer]:
        """Those of the two by which others can know them, labels first."""
        shown, labels = self.shown(axis), self.labels(axis)
        return [shown] if labels is None else [labels, shown][: 1 + self.shows_numbers]

    def find(self, axis: int, value: Any) -> int:
        """The number of a state or an action, by its label or else as it is shown, or `NONE`."""
        labels = self.labels(axis)
        number = NONE if labels is None else labels.find(value)
        return self.shown(axis).find(value) if number == NONE else number

    def as_labels(self, axis: int) -> Sequence[Any] | None:
        """A model's labels for the states or actions: their own if any, and else what is shown."""
        names = self.names(axis)[0]
        if isinstance(names, Listed):
            return names.members
        if names.plain_size or not names.is_exact:
            return None
        return [key_of(names.value(index)) for index in range(names.size)]

    def numbered(self) -> Spaces:
        """With whatever is not shown as whole numbers as the labels of such numbers."""
        changes: dict[str, Any] = {}
        for axis, shown in enumerate((self.observations, self.actions)):
            if self.labels(axis) is None and type(shown) is not Range:
                changes |= {_INDEXERS[axis]: Range.of(shown.size), _INDEXERS[2 + axis]: shown}
        return replace(self, **changes)

    def span(self, axis: int) -> dict[str, Any]:
        """The description of the space in which the observations or the actions are shown."""
        shown = self.shown(axis)
        return shown.span if isinstance(shown, Listed) else shown.description

    def fits(self, observations: Any, actions: Any) -> bool:
        """Whether these are an environment's two spaces, whatever the bins."""
        if self.grows:
            same_actions = descriptions.have_same_members(self.actions, action_indexer(actions))
            return same_actions and _must_grow(observations, self.actions.description)
        binned, no_edges = self.span(0)["kind"] == "binned", itertools.repeat(None)
        try:
            theirs = (
                descriptions.describe(observations, no_edges, binned),
                descriptions.describe(actions, no_edges),
            )
        except TypeError:
            return False
        return all(
            descriptions.without_bins(self.span(axis)) == descriptions.without_bins(theirs[axis])
            for axis in (0, 1)
        )

    def difference_from(self, observations: dict[str, Any], actions: dict[str, Any]) -> str | None:
        """How these differ from two descriptions, whatever the bins."""
        for name, theirs in ("observations", observations), ("actions", actions):
            mine = getattr(self, name).description
            if descriptions.without_bins(mine) != descriptions.without_bins(theirs):
                return (
                    f"the {name} {descriptions.summary(mine)}, not {descriptions.summary(theirs)}"
                )
        return None

    def mismatch_with(self, other: Spaces, axis: int, owner: str) -> str:
        """The message for states (0) or actions (1) that cannot be matched with a problem's."""
        mine, theirs = (_summary(each.names(axis)[0]) for each in (self, other))
        return (
            f"{owner} has the {('states', 'actions')[axis]} {mine}, which cannot be matched with "
            f"the problem's, {theirs}. A model's labels must be the environment's own values"
        )


def action_indexer(actions: Any) -> Indexer:
    """The numbering of an action space alone."""
    return Spaces.of(Discrete(1), actions).actions


def is_countable(observations: Any, actions: Any) -> bool:
    """Whether each member of an observation space can have a row of its own."""
    try:
        spaces = Spaces.of(observations, actions)
        return spaces.observations.is_exact and not spaces.grows
    except (TypeError, ValueError):
        return False


def _must_grow(observations: Any, actions: dict[str, Any]) -> bool:
    """Whether a table cannot have a row for every observation, or for every default bin."""
    if not descriptions.can_be_numbered(observations):
        if not isinstance(observations, Space) and not hasattr(observations, "contains"):
            descriptions.kind_of(observations)
        return True
    boxes = list(descriptions.continuous_boxes(observations))
    room = _MOST_DIGITS - descriptions.digits(actions)
    widths = sum(np.count_nonzero(box.low != box.high) for box in boxes)
    if widths * math.log10(2) > room:
        return True
    # Infinite bounds have no default bins, and the error for that asks for them.
    if not all(np.isfinite(np.subtract(box.high, box.low, dtype=float)).all() for box in boxes):
        return False
    edges = descriptions.edges_for(boxes, None)
    return descriptions.digits(descriptions.describe(observations, edges)) > room


def _indexer(description: dict[str, Any]) -> Indexer:
    if description["kind"] == "growing":
        return Growing(from_text(description["members"]), bool(description["masks"]))
    if description["kind"] == "listed":
        return Listed(from_text(description["members"]))
    return indexer_from(description)


def _summary(indexer: Indexer) -> str:
    if not isinstance(indexer, Listed):
        bins = "" if indexer.is_exact else f" in its own {indexer.size:,} cells"
        return descriptions.summary(indexer.description) + bins
    rest = f", ... ({indexer.size:,} in all)" * (indexer.size > 4)
    return ", ".join(f"{member!r:.40}" for member in indexer.members[:4]) + rest


_INDEXERS = ("observations", "actions", "state_labels", "action_labels")
_FLAGS = ("shows_numbers", "from_format_1")


def _shown(size: int, labels: Sequence[Any] | None, limit: int) -> tuple[Indexer, Indexer | None]:
    """What the environment shows, and the labels if those are more than a space's members."""
    if labels is None:
        return Range.of(size), None
    listed = Listed(labels)
    if not all(isinstance(n, int) and type(n) is not bool and abs(n) < limit for n in labels):
        return Range.of(size), listed
    in_order = list(labels) == list(range(labels[0], labels[0] + size))
    return Range.of(size, int(labels[0])) if in_order else listed, listed
