"""Keeping a subclass's views and aliases attached when the arrays beneath them are replaced."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents.stateful import declared

Recipes = dict[str, list[Any]]
"""For each attribute: the one that it shares, and a view's offset, shape, strides and type."""

_OURS = ("q", "rng")


def find(agent: Any) -> Recipes:
    """The user's attributes that share their memory or their stream with another attribute."""
    ours = {*_OURS, *declared(agent, "_saved")}
    values = {"q": agent._value_store.q, "rng": agent.rng} | vars(agent)
    names = [k for k, v in values.items() if isinstance(v, (np.ndarray, np.random.Generator))]
    # An array comes before the views that look into it.
    names.sort(key=lambda k: k not in ours and getattr(values[k], "base", None) is not None)
    recipes: Recipes = {}
    for position, name in enumerate(names):
        if name in ours:
            continue
        for owner in names[:position]:
            place = None if owner in recipes else _place_in(values[owner], values[name])
            if place is not None:
                recipes[name] = [owner, *place]
                break
    return recipes


def attach(agent: Any, recipes: Recipes) -> None:
    """Make each of those attributes anew."""
    for name, (owner, *place) in recipes.items():
        value = vars(agent)[owner] if owner not in _OURS else getattr(agent, owner)
        if place:
            offset, shape, strides, dtype = place
            if np.dtype(dtype).hasobject:
                raise ValueError(f"{name} cannot be a view of objects")
            value = np.ndarray(shape, dtype, value, offset, strides)
        vars(agent)[name] = value


@contextmanager
def following(agent: Any) -> Iterator[None]:
    """Views follow whatever is replaced inside this block."""
    recipes = find(agent)
    yield
    attach(agent, recipes)


def _place_in(owner: Any, value: Any) -> list[Any] | None:
    if value is owner:
        return []
    if not (isinstance(owner, np.ndarray) and isinstance(value, np.ndarray)):
        return None
    if not (owner.flags.c_contiguous and np.may_share_memory(owner, value)):
        return None
    offset, reaches = _address(value) - _address(owner), np.subtract(value.shape, 1) * value.strides
    lowest, highest = offset + reaches.clip(max=0).sum(), offset + reaches.clip(min=0).sum()
    if lowest < 0 or highest + value.itemsize > owner.nbytes:
        return None
    return [offset, list(value.shape), list(value.strides), value.dtype.str]


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])
