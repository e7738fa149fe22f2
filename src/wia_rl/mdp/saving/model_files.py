"""The file that a model is saved in."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from wia_rl import files
from wia_rl.files import Arrays, checked_array, narrowed
from wia_rl.mdp.outcome_lists import OutcomeLists
from wia_rl.mdp.saving.names import pack_names, unpack_names

VERSION = 1

_Model = TypeVar("_Model")


def write_model(path: str | os.PathLike[str], model: OutcomeLists) -> None:
    """Save to exactly this path."""
    counts = np.diff(model.offsets).reshape(model.allowed.shape)
    arrays = {
        "counts": narrowed(counts),
        "probabilities": model.probabilities,
        "next_states": narrowed(model.next_states),
        "terminated": model.terminated,
        "start": model.start,
    }
    by_pair = model.expected_rewards[model.allowed]
    # This is shorter, and spares the loaded model a rounding that this one was spared.
    if np.array_equal(by_pair.repeat(counts[model.allowed]), model.rewards):
        arrays["pair_rewards"] = by_pair
    else:
        arrays["rewards"] = model.rewards
    if model.successes is not None:
        arrays["successes"] = model.successes
    header = {"format": "wia_rl model", "version": VERSION} | pack_names(model, arrays)
    files.write_archive(path, header, arrays)


def read_model(path: str | os.PathLike[str], build: Callable[[dict[str, Any]], _Model]) -> _Model:
    """What `build` makes of the fields in a file, and checks, or a `ValueError`."""
    with files.opened(path, "model", VERSION) as (header, arrays):
        return build(_fields(header, arrays))


def _fields(header: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    probabilities = checked_array(arrays, "probabilities", np.float64, (None,))
    each = probabilities.shape
    counts = checked_array(arrays, "counts", np.int32, (None, None), below=each[0] + 1)
    if counts.sum(dtype=np.int64) != each[0] or not each[0]:
        raise ValueError("counts must add up to the number of outcomes")
    fields = {
        "offsets": np.append(0, np.cumsum(counts)).astype(np.int32),
        "probabilities": probabilities,
        "next_states": checked_array(arrays, "next_states", np.int32, each, below=len(counts)),
        "terminated": checked_array(arrays, "terminated", np.bool_, each),
        "start": checked_array(arrays, "start", np.float64, counts.shape[:1]),
    }
    if "pair_rewards" in arrays:
        allowed = counts > 0
        by_pair = checked_array(arrays, "pair_rewards", np.float64, (int(allowed.sum()),))
        fields["rewards"] = by_pair.repeat(counts[allowed])
        fields["expected_rewards"] = np.full(counts.shape, -np.inf)
        fields["expected_rewards"][allowed] = by_pair
    else:
        fields["rewards"] = checked_array(arrays, "rewards", np.float64, each)
    if "successes" in arrays:
        fields["successes"] = checked_array(arrays, "successes", np.bool_, each)
    return fields | unpack_names(header, arrays, counts.shape)
