"""Gymnasium's spaces as the plain data that indexers are built from and saved as."""

import itertools
import math
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from wia_rl.spaces.default_bins import default_bins
from wia_rl.spaces.discretizer import Discretizer
from wia_rl.spaces.indexers import Indexer
from wia_rl.spaces.listed import Listed
from wia_rl.spaces.tiles import n_tiles

_KINDS = ("Discrete", "MultiDiscrete", "MultiBinary", "Box", "Tuple", "Dict")


def kind_of(space: Any) -> str:
    """By name, since the classic Gym's spaces and stand-ins for them are not Gymnasium's."""
    for base in type(space).__mro__:
        if base.__name__ in _KINDS:
            return base.__name__
    if isinstance(getattr(space, "n", None), numbers.Integral):
        return "Discrete"
    raise TypeError(f"a table cannot be indexed by {space}; it takes {', '.join(_KINDS)}")


def can_be_numbered(space: Any) -> bool:
    """Whether it is made of those kinds alone."""
    try:
        return kind_of(space) not in ("Tuple", "Dict") or all(
            map(can_be_numbered, _children(space))
        )
    except TypeError:
        return False


def _children(space: Any) -> list[Any]:
    # Dict spaces in different orders compare equal, so they must be numbered alike.
    is_dict = kind_of(space) == "Dict"
    return [space.spaces[key] for key in sorted(space.spaces)] if is_dict else list(space.spaces)


def continuous_boxes(space: Any) -> Iterator[Any]:
    """The float boxes in a space, in the order of its components."""
    if kind_of(space) in ("Tuple", "Dict"):
        for child in _children(space):
            yield from continuous_boxes(child)
    elif kind_of(space) == "Box" and np.dtype(space.dtype).kind == "f":
        yield space


def edges_for(boxes: list[Any], discretizer: Discretizer | None) -> Iterator[Any]:
    """The edges of each dimension of the boxes in turn. One discretizer covers them all."""
    if not boxes:
        return iter(())
    low = np.concatenate([np.ravel(box.low) for box in boxes])
    high = np.concatenate([np.ravel(box.high) for box in boxes])
    if discretizer is None:
        discretizer = Discretizer(default_bins(low, high))
    return (points.tolist() for points in discretizer.fitted(low, high).edges)


def describe(space: Any, edges: Iterator[Any], binned: bool = False) -> dict[str, Any]:
    """With `binned`, even a box of integers goes through the edges."""
    kind = kind_of(space)
    if kind == "Discrete":
        return {"kind": "range", "size": int(space.n), "start": int(getattr(space, "start", 0))}
    if kind in ("Tuple", "Dict"):
        parts = [describe(child, edges) for child in _children(space)]
        keys = sorted(space.spaces) if kind == "Dict" else None
        return {"kind": "product", "keys": keys, "parts": parts}
    shape = [int(length) for length in space.shape]
    if kind == "Box" and (binned or any(continuous_boxes(space))):
        own_edges = list(itertools.islice(edges, math.prod(shape)))
        return {"kind": "binned", "shape": shape, "edges": own_edges}
    if kind == "Box":
        low = np.ravel(space.low).astype(object)
        sizes = np.ravel(space.high).astype(object) - low + 1
    else:
        low = np.broadcast_to(getattr(space, "start", 0), shape).ravel()
        sizes = np.broadcast_to(getattr(space, "nvec", 2), shape).ravel()
    return {
        "kind": "integers",
        "shape": shape,
        "dtype": np.dtype(space.dtype).name,
        "low": list(map(int, low)),
        "sizes": list(map(int, sizes)),
    }


def digits(description: dict[str, Any]) -> float:
    """The size's logarithm: an image's size has too many digits to compute quickly."""
    if description["kind"] == "product":
        return sum(map(digits, description["parts"]))
    if tilings := description.get("tilings"):
        bins = [len(points) + 1 for points in description["edges"]]
        if math.prod(bins) >= 2**62:
            raise ValueError(
                "these tiles cut the box into too many cells; use fewer bins or tilings"
            )
        return math.log10(n_tiles(bins, tilings))
    if description["kind"] == "binned":
        return sum(math.log10(len(points) + 1) for points in description["edges"])
    return sum(map(math.log10, description.get("sizes") or [max(description["size"], 1)]))


def have_same_members(first: Indexer, second: Indexer) -> bool:
    """Whether they number the same things alike, whatever their bins."""
    if isinstance(second, Listed):
        first, second = second, first
    if isinstance(first, Listed):
        return first.members is getattr(second, "members", None) or (
            second.is_exact
            and first.size == second.size
            and all(second.find(member) == number for number, member in enumerate(first.members))
        )
    return bool(without_bins(first.description) == without_bins(second.description))


def have_same_bins(first: Indexer, second: Indexer) -> bool:
    """Whether two numberings of one space also cut it alike."""
    return first is second or first.is_exact or first.description == second.description


def without_bins(description: dict[str, Any]) -> Any:
    """What must agree between two descriptions of one space."""
    if description["kind"] == "growing":
        return "growing"
    if description["kind"] == "product":
        return description["keys"], [without_bins(part) for part in description["parts"]]
    return {
        key: value for key, value in description.items() if key not in ("edges", "dtype", "tilings")
    }


def summary(description: dict[str, Any]) -> str:
    """A space as errors show it."""
    match description["kind"]:
        case "range":
            start = f", start={description['start']}" if description["start"] else ""
            return f"Discrete({description['size']}{start})"
        case "integers":
            return f"of sizes {description['sizes']} from {description['low']}"
        case "listed":
            return f"{description['members'][:40]}... ({description['size']:,} labels)"
        case "growing":
            return "numbered as they are met"
        case "binned":
            return f"Box{tuple(description['shape'])}"
    parts = ", ".join(map(summary, description["parts"]))
    return (
        f"Tuple({parts})" if description["keys"] is None else f"Dict{description['keys']}({parts})"
    )
