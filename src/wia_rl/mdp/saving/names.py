"""What a model says of its states and actions, which the files of its results hold too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wia_rl.checks import flag
from wia_rl.files import Arrays, checked_array, narrowed
from wia_rl.mdp.observed import Observed
from wia_rl.mdp.outcome_lists import OutcomeLists
from wia_rl.mdp.saving.packing import Layout, Packer, Unpacker
from wia_rl.spaces import Listed, Spaces

_FLAGS = ("in_costs", "is_estimate", "shows_numbers")
_LABELS = ("state_labels", "action_labels", "states_as_met", "actions_as_met")


def pack_names(model: OutcomeLists, arrays: Arrays) -> dict[str, Any]:
    """The header's entries. What goes with them is added to `arrays`."""
    lists = {name: getattr(model, name) for name in _LABELS}
    if observed := model.observed:
        lists |= {"observations": observed.observations.members, "actions": observed.actions}
        arrays["shown"] = narrowed(observed.shown)
    if model.samples is not None:
        arrays["samples"] = narrowed(model.samples)
    header: dict[str, Any] = {name: bool(getattr(model, name)) for name in _FLAGS}
    header["lists"] = {
        name: _packed(name, values, arrays) for name, values in lists.items() if values is not None
    }
    return header | {"spaces": model.spaces and model.spaces.description}


def unpack_names(header: dict[str, Any], arrays: Arrays, shape: tuple[int, ...]) -> dict[str, Any]:
    """The model's fields. Its constructor checks the labels."""
    lists = {name: Unpacker(arrays).unpack(layout) for name, layout in header["lists"].items()}
    if any(name.startswith("packed.") for name in arrays):
        raise ValueError("it has labels that its header does not list")
    for name, size in zip(_LABELS, shape * 2, strict=True):
        if name in lists and len(lists[name]) != size:
            raise ValueError(f"{name} must have {size} entries, not {len(lists[name])}")
    fields: dict[str, Any] = {name: flag(name, header[name]) for name in _FLAGS}
    fields |= {name: lists.get(name) for name in _LABELS}
    fields["n_states"], fields["n_actions"] = shape
    if "observations" in lists:
        fields["observed"] = _observed(lists, arrays, shape)
    if header["spaces"] is not None:
        fields["spaces"] = _spaces(header["spaces"], lists, shape)
    if "samples" in arrays:
        fields["samples"] = checked_array(arrays, "samples", np.int64, shape, below=2**63)
    return fields


def _packed(name: str, values: Sequence[Any], arrays: Arrays) -> Layout:
    try:
        return Packer(arrays).pack(values)
    except TypeError as error:
        raise TypeError(
            f"the model's {name} cannot be saved: {error}. A file holds numbers, text, None, "
            "enums, arrays, and tuples, named tuples, sets, lists and dicts of those"
        ) from None


def _observed(lists: dict[str, list[Any]], arrays: Arrays, shape: tuple[int, ...]) -> Observed:
    observations, actions = lists["observations"], lists["actions"]
    shown = checked_array(arrays, "shown", np.intp, shape[:1], below=len(observations))
    if (np.diff(shown) < 0).any() or not np.bincount(shown, minlength=len(observations)).all():
        raise ValueError("shown must rise through all of the observations")
    if len(actions) != shape[1] or "state_labels" not in lists:
        raise ValueError("its observations and actions are not those of its states and actions")
    return Observed(observations=Listed(observations), shown=shown, actions=actions)


def _spaces(saved: dict[str, Any], lists: dict[str, list[Any]], shape: tuple[int, ...]) -> Spaces:
    spaces = Spaces.described(saved)
    sizes = [{indexer.size for indexer in (*spaces.names(n), spaces.shown(n))} for n in (0, 1)]
    if sizes != [{size} for size in shape] or spaces.tiles:
        raise ValueError("its spaces are not those of its states and actions")
    # A description keeps only the keys of labels, without their types.
    labels: dict[str, Any] = {
        name: Listed(lists[name]) for name in _LABELS[:2] if type(getattr(spaces, name)) is Listed
    }
    return replace(spaces, **labels)
