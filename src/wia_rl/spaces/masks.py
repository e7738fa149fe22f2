"""Reading the action masks that users and environments give."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl import checks
from wia_rl.spaces.indexers import Indexer, Product
from wia_rl.spaces.listed import Listed
from wia_rl.spaces.numbering import MASK_KEY, Spaces

Flags = NDArray[np.bool_]


def read_mask(mask: Any, actions: Indexer, may_be_empty: bool = False) -> Flags:
    """One flag an action. A composite action may have a mask for each component instead."""
    flags = _joint(mask, actions)
    if True not in flags.tolist() and not may_be_empty:
        raise ValueError("an action mask must allow at least one action")
    return flags


def read_masks(masks: Any, actions: Indexer, count: int, needed: Any = True) -> Flags:
    """A mask a row. Rows that are not `needed`, such as those of last steps, allow everything.

    A log may have None in such a row.
    """
    needed = np.broadcast_to(needed, count)
    if isinstance(masks, Mapping):
        # Gymnasium batches a dict key by key, and marks under `_key` which copies have one.
        masks = [_row_of(masks, row) for row in range(count)]
    elif actions.component_sizes and isinstance(masks, tuple) and np.ndim(masks[0]) == 2:
        masks = masks if len(masks) == count else list(zip(*masks, strict=True))
    if len(masks) != count:
        raise ValueError(f"there must be {count} action masks, got {len(masks)}")
    flags = np.ones((count, actions.size), bool)
    if getattr(masks, "shape", None) == flags.shape:
        flags = checks.flags("action masks", masks, flags.shape)
    else:
        for row, mask in enumerate(masks):
            if needed[row]:
                flags[row] = _joint(mask, actions)
    flags[~needed] = True
    empty = ~flags.any(axis=1)
    if empty.any():
        raise ValueError(f"action mask {empty.argmax()} allows no action")
    return flags


def shown_masks(flags: Flags, actions: Indexer) -> Flags:
    """Masks as an environment shows them: with a 0 for each number between its actions' labels."""
    if not isinstance(actions, Listed):
        return flags
    shown = np.zeros((*flags.shape[:-1], actions.span["size"]), bool)
    shown[..., actions.places] = flags
    return shown


def by_component(mask: Any, actions: Indexer) -> Any:
    """Stable-Baselines3 runs the components' masks together. This parts them again."""
    sizes = actions.component_sizes or []
    if len(sizes) > 1 and np.isscalar(mask[0]) and len(mask) == sum(sizes):
        return np.split(np.asarray(mask), np.cumsum(sizes)[:-1])
    return mask


def _joint(mask: Any, actions: Indexer) -> Flags:
    if actions.component_sizes is not None and (parts := _components(mask, actions)):
        return reduce(np.logical_and.outer, parts).ravel()
    if isinstance(actions, Listed) and len(mask) == actions.span["size"]:
        mask = np.asarray(mask)[actions.places]
    return checks.flags("an action mask", np.ravel(mask), (actions.size,))


def _components(mask: Any, actions: Indexer) -> list[Flags] | None:
    """Each component's flags, unless this is a mask of whole actions."""
    sizes = actions.component_sizes or []
    if isinstance(mask, Mapping) and isinstance(actions, Product):
        if missing := [key for key in actions.keys if key not in mask]:
            raise ValueError(f"an action mask lacks the component {missing[0]!r}")
        mask = [mask[key] for key in actions.keys]
    elif getattr(mask, "shape", None) in (tuple(sizes), (actions.size,)) and mask.dtype != object:
        return None
    if len(mask) != len(sizes) or np.isscalar(mask[0]):
        return None
    if isinstance(actions, Product):
        return [_joint(*each) for each in zip(mask, actions.parts, strict=True)]
    return [
        checks.flags(f"the action mask of component {position}", part, (size,))
        for position, (part, size) in enumerate(zip(mask, sizes, strict=True))
    ]


def _row_of(batch: Any, row: int) -> Any:
    if isinstance(batch, Mapping):
        return {key: _row_of(item, row) for key, item in batch.items()}
    return batch[row]


def carries_masks(spaces: Spaces) -> bool:
    """Whether the observations are dicts with the mask among their items."""
    shown = spaces.observations
    return (
        MASK_KEY in shown.keys if isinstance(shown, Product) else getattr(shown, "has_masks", False)
    )
