"""The file that a sweep's results are saved in."""

import os
from collections.abc import Iterable
from typing import Any

from wia_rl import files
from wia_rl.experiments.failures import Failure
from wia_rl.experiments.runs import CURVES, Runs, text_of

_VERSION = 2
"""It adds to version 1 only what `Runs` has defaults for."""
_ARRAYS = (
    *CURVES,
    *("episodes", "scores", "success_rates"),
    *("gaps", "gap_episodes", "measures", "measure_episodes"),
)
_FACTS = ("name", "seeds", "exact", "paths", "unit", "step_limit", "irregularity")

SettingLists = dict[str, list[Any]]


def write(
    path: str | os.PathLike[str],
    all_runs: list[Runs],
    grid: SettingLists,
    failures: Iterable[Failure],
) -> None:
    """Save to exactly this path."""
    header = {
        "format": "wia_rl sweep",
        "version": _VERSION,
        "grid": {key: [_plain(value) for value in values] for key, values in grid.items()},
        "failures": [list(failure) for failure in failures],
        "runs": [
            {
                "settings": {key: _plain(value) for key, value in runs.settings.items()},
                **{name: getattr(runs, name) for name in _FACTS},
            }
            for runs in all_runs
        ],
    }
    arrays = {
        f"{index}.{name}": array
        for index, runs in enumerate(all_runs)
        for name in _ARRAYS
        if (array := getattr(runs, name)) is not None
    }
    files.write_archive(path, header, arrays)


def read(path: str | os.PathLike[str]) -> tuple[list[Runs], SettingLists, list[Failure]]:
    """What `write` was given, or a `ValueError` that says why the file is of no use."""
    with files.opened(path, "sweep", _VERSION) as (header, arrays):
        all_runs = []
        for index, entry in enumerate(header["runs"]):
            entry.update(seeds=tuple(entry["seeds"]), paths=tuple(entry["paths"]))
            entry["success_rates"] = None
            entry.update(
                {name: arrays[key] for name in _ARRAYS if (key := f"{index}.{name}") in arrays}
            )
            all_runs.append(Runs(**entry))
        return all_runs, header["grid"], [Failure(*failure) for failure in header["failures"]]


def _plain(value: Any) -> Any:
    """A file runs no code, so an object such as an exploration rule is kept as its text."""
    return value if isinstance(value, (int, float, type(None))) else text_of(value)
