"""A snapshot as one `.npz`: its arrays, and all else as JSON under `header`."""

import json
import os
from typing import Any

import numpy as np

from wia_rl.agents.saving.literals import from_text
from wia_rl.agents.saving.snapshots import CheckpointError, as_checkpoint_errors
from wia_rl.files import read_archive, write_archive


def write(path: str | os.PathLike[str], snapshot: dict[str, Any]) -> None:
    """Write to exactly this path, atomically."""
    arrays = {key: value for key, value in snapshot.items() if isinstance(value, np.ndarray)}
    header = {key: value for key, value in snapshot.items() if key not in arrays}
    # JSON would turn a user's tuples into lists and their keys into strings.
    literals = {key: repr(value) for key, value in header.items() if not _survives_json(value)}
    header = {key: value for key, value in header.items() if key not in literals}
    write_archive(path, header | {"python literals": literals}, arrays)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The snapshot in a file. No code in it is run."""
    try:
        header, arrays = read_archive(path)
    except ValueError as error:
        raise CheckpointError(str(error)) from error
    with as_checkpoint_errors(os.fspath(path)):
        literals = header.pop("python literals", {})
        return header | {key: from_text(text) for key, text in literals.items()} | arrays


def _survives_json(value: Any) -> bool:
    try:
        return isinstance(value, float) or bool(json.loads(json.dumps(value)) == value)
    except TypeError:
        return False
