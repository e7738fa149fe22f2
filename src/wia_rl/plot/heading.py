"""What a picture says of itself: the user's title, and whether it rests on an estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from wia_rl.mdp import MDP
from wia_rl.planning.result import Result
from wia_rl.plot.canvas import literal

if TYPE_CHECKING:
    from wia_rl.plot.canvas import FigureAxes

ESTIMATED = "(from an estimated model)"


class Heading:
    """That of a picture of these sources."""

    def __init__(self, *sources: Any, title: str | None = None) -> None:
        self._title = "" if title is None else literal(title)
        self._note = ESTIMATED * is_estimated(*sources)

    def put_on(self, ax: FigureAxes) -> FigureAxes:
        """Add it to a picture in one pair of axes. The note is safe there from `set_title`."""
        if self._title:
            ax.set_title(f"{self._title}\n{ax.get_title()}".strip(), fontsize="medium", wrap=True)
        if self._note:
            ax.set_xlabel(f"{ax.get_xlabel()} {self._note}".strip())
        return ax

    def above(self, details: str) -> str:
        """The text that goes over several panels."""
        return f"{self._title}\n{f'{details} {self._note}'.strip()}".strip()


def is_estimated(*sources: Any) -> bool:
    """Whether any is an estimate, or a result for one."""
    models = (source.model if isinstance(source, Result) else source for source in sources)
    return any(isinstance(model, MDP) and model.is_estimate for model in models)
