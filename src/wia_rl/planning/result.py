"""What every result of the planners can do."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, TypeVar

from wia_rl.mdp import MDP
from wia_rl.planning.result_table import CAVEAT
from wia_rl.planning.saving.result_files import read_result, write_result

_Kind = TypeVar("_Kind", bound="Result")

_KINDS: dict[str, type[Result]] = {}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Figures for each state of a model."""

    model: MDP

    def __init_subclass__(cls) -> None:
        _KINDS.setdefault(cls.__name__, cls)

    def __repr__(self) -> str:
        summary = f"{self.model.n_states} states, {self._summary()}"
        caveat = f"; an estimate: {CAVEAT}" if self.model.is_estimate else ""
        return f"{type(self).__name__}({summary}{caveat})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to exactly this path, with the model's labels but without its transitions.

        Raises:
            TypeError: If a label is of a type that a file cannot hold. Nothing is then written.
        """
        write_result(path, self)

    @classmethod
    def load(cls: type[_Kind], path: str | os.PathLike[str], model: MDP | None = None) -> _Kind:
        """What `save` wrote. `Solution.load` opens the solution of any planner, as its own class.

        Args:
            path: The file. No code in it is run.
            model: The model that was solved, to be checked and kept as the result's `model`.
                Without it, that has the states and actions but no transitions.

        Raises:
            ValueError: If the file is damaged, of another kind, or for another model.
        """
        if not isinstance(model, (MDP, type(None))):
            raise TypeError(f"model must be an MDP, such as model_of(env), got {model!r:.80}")
        result: Any = read_result(path, _KINDS, model)
        if not (
            isinstance(result, cls) or (cls.__name__ == "Solution" and hasattr(result, "policy"))
        ):
            found = type(result).__name__
            raise ValueError(
                f"{os.fspath(path)} holds no {cls.__name__}; open it with wia_rl.{found}.load"
            )
        return result  # type: ignore[no-any-return]

    def _summary(self) -> str:
        raise NotImplementedError
