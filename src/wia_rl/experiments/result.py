"""What `sweep` returns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from wia_rl.experiments import storage
from wia_rl.experiments.failures import Failure
from wia_rl.experiments.ranking import Ranking, rank
from wia_rl.experiments.runs import Numbered, Runs, label_of, text_of


class SweepResult(Mapping[str, Runs]):
    """The `Runs` under each label: the agent's name, or with a grid "name, key=value, ...".

    A label none of whose runs finished is absent. The result shows as its ranking.

    Attributes:
        grid: The values of each setting that was varied.
        failures: The runs that raised.
    """

    def __init__(
        self,
        runs: Iterable[Runs],
        grid: Mapping[str, Iterable[Any]] | None = None,
        failures: Iterable[Failure] = (),
    ) -> None:
        self._runs = {each.label: each for each in runs}
        self.grid = {key: list(values) for key, values in (grid or {}).items()}
        self.failures = tuple(failures)

    def __getitem__(self, label: str) -> Runs:
        if label not in self._runs:
            raise KeyError(f"no finished runs have the label {label!r}; there are {list(self)}")
        return self._runs[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        lines = [str(self.ranking())]
        if self.failures:
            lines.append(f"{len(self.failures):,} failed, such as {self.failures[0]}")
        return "\n".join(lines)

    @property
    def names(self) -> list[str]:
        """The agents' names."""
        return list(dict.fromkeys(runs.name for runs in self.values()))

    def at(self, name: str | None = None, /, **settings: Any) -> Runs:
        """The runs of one agent at one point of the grid, as in `at("SARSA", epsilon=0.1)`.

        The name may be left out if there is only one.
        """
        if name is None:
            if len(self.names) != 1:
                raise KeyError(f"name one of the agents {self.names} first")
            (name,) = self.names
        if settings.keys() != self.grid.keys():
            raise KeyError(f"the grid has the settings {list(self.grid)}, got {list(settings)}")
        return self[label_of(name, {key: self._text_of(key, settings[key]) for key in self.grid})]

    def _text_of(self, key: str, value: Any) -> str:
        numbered = (each for each in self.grid.get(key, ()) if isinstance(each, Numbered))
        return text_of(next((each for each in numbered if each.value is value), value))

    def ranking(self, confidence: float = 0.95) -> Ranking:
        """The labels by the interquartile mean of their scores, with bootstrap intervals."""
        return rank(self.values(), confidence)

    def table(self) -> list[dict[str, Any]]:
        """A row for each run, for `pandas.DataFrame` or `csv.DictWriter`.

        The columns are `agent`, each setting of the grid, `seed`, `score`, `success_rate`, and the
        `training_reward` and `training_length` of a mean episode while learning. With `measure=`,
        its last value is `measure`.
        """
        rows = []
        for runs in self.values():
            counts, rates = runs.counts, runs.success_rates
            columns = {
                "seed": runs.seeds,
                "score": runs.scores.tolist(),
                "success_rate": [None] * len(runs.seeds) if rates is None else rates.tolist(),
                "training_reward": np.average(runs.rewards, 1, counts).tolist(),
                "training_length": np.average(runs.lengths, 1, counts).tolist(),
            }
            if runs.measures is not None:
                columns["measure"] = runs.measures[:, -1].tolist()
            rows += [
                {"agent": runs.name, **runs.settings, **dict(zip(columns, row, strict=True))}
                for row in zip(*columns.values(), strict=True)
            ]
        return rows

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz` to exactly this path. Settings other than numbers are kept as text."""
        storage.write(path, list(self.values()), self.grid, self.failures)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> SweepResult:
        """The saved result. No code in the file is run."""
        return cls(*storage.read(path))
