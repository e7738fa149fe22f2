"""Loops that draw until they are satisfied, which have no last draw.

Each time that a `while` loop comes round, its variables and the environment's state say all about
what can follow. Rounds that agree in those are one point of a Markov chain, which is solved.
"""

from __future__ import annotations

import dis
import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from types import CodeType, FrameType
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from wia_rl.problem.errors import NoModelError

Outcome = TypeVar("Outcome", bound=Hashable)

_NEGLIGIBLE, _MOST_MASS_CUT = 1e-16, 1e-12
_OURS = os.path.dirname(__file__)


class _Loop(NamedTuple):
    """The span of a backward jump, by the offsets of its target and of itself.

    Attributes:
        line: That of the target. A loop on one line is traced on it before its span begins.
        turns: Where a new round may be traced. From Python 3.13, that of a loop on one line is
            traced at the jump.
    """

    first: int
    last: int
    line: int | None
    turns: tuple[int, ...]


def loop_tracer(
    script: Callable[[], tuple[int, ...]], come_round: Callable[[Hashable, int, FrameType], None]
) -> Callable[[FrameType, str, Any], Any]:
    """A trace function that calls `come_round(entry, draws before the loop, frame)`.

    Half-finished expressions and the iterators of `for` loops cannot be read from a frame. Those
    around a loop are fixed when it is entered, so `entry` stands for them.
    """
    serial = itertools.count()

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        # Most calls are our own, and hashing their code for the cache would cost more than they do.
        loops = () if frame.f_code.co_filename.startswith(_OURS) else _while_loops(frame.f_code)
        return watching(loops) if loops else None

    def watching(loops: tuple[_Loop, ...]) -> Any:
        entries: dict[int, tuple[int, tuple[int, ...]]] = {}

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            for first, last, line, turns in loops if event == "line" else ():
                if not first <= frame.f_lasti <= last and frame.f_lineno != line:
                    entries.pop(first, None)
                elif first not in entries:
                    entries[first] = next(serial), script()
                elif frame.f_lasti in turns:
                    come_round(entries[first], len(entries[first][1]), frame)
            return on_line

        return on_line

    return on_call


@functools.lru_cache(maxsize=4096)
def _while_loops(code: CodeType) -> tuple[_Loop, ...]:
    """All but the `for` loops."""
    instructions = list(dis.get_instructions(code))
    operations, operation = {}, ""
    for instruction in reversed(instructions):
        operation = operation if instruction.opname == "EXTENDED_ARG" else instruction.opname
        operations[instruction.offset] = operation
    spans = {
        jump.argval: jump.offset
        for jump in instructions
        if jump.opcode in dis.hasjrel + dis.hasjabs
        and jump.argval <= jump.offset
        and operations[jump.argval] not in ("FOR_ITER", "SEND")
    }
    lines = {at: line for start, end, line in code.co_lines() for at in range(start, end)}
    loops = []
    for first, last in spans.items():
        is_certain = operations[last] == "JUMP_BACKWARD"
        loops.append(_Loop(first, last, lines[first], (first, last) if is_certain else (first,)))
    return tuple(loops)


class Rounds(Generic[Outcome]):
    """The points of one call: its beginning, and each distinct round of its loops.

    Iterating gives the draws that lead to each point in turn, and `record` takes what follows it.
    """

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._paths: list[tuple[list[int], list[Any]]] = [([], [])]
        self._inflows = [1.0]
        self._current = 0
        self._moves: list[tuple[int, int, float]] = []
        self._endings: dict[int, dict[Outcome, float]] = {}
        self._line = ""

    def __iter__(self) -> Iterator[tuple[list[int], list[Any]]]:
        for number, path in enumerate(self._paths):
            if self._inflows[number] > _NEGLIGIBLE:
                self._current = number
                yield path

    @property
    def looped(self) -> bool:
        return bool(self._moves)

    def record(self, outcomes: dict[Outcome, float], onward: list[Any]) -> None:
        self._endings[self._current] = outcomes
        inflow = self._inflows[self._current]
        for point, line, chance, script, options in onward:
            number = self._numbers.setdefault(point, len(self._paths))
            if number == len(self._paths):
                self._paths.append((script, options))
                self._inflows.append(0.0)
            self._inflows[number] += inflow * chance
            self._moves.append((number, self._current, chance))
            self._line = line

    def outcomes(self) -> dict[Outcome, float]:
        """The chance of each outcome, however many rounds it takes."""
        if not self.looped:
            return self._endings[0]
        visits = self._visits()
        chances: dict[Outcome, float] = defaultdict(float)
        for number, outcomes in self._endings.items():
            for outcome, chance in outcomes.items():
                chances[outcome] += visits[number] * chance
        total = sum(chances.values())
        if not abs(total - 1) <= _MOST_MASS_CUT:
            raise NoModelError(
                f"{self._line} is in a loop that may draw for ever. Choose among the allowed "
                "values with one draw instead, or sample it with estimate_model(env)"
            )
        return {outcome: chance / total for outcome, chance in chances.items()}

    def _visits(self) -> list[float]:
        """How often each point is passed, on average."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        size = len(self._paths)
        targets, sources, chances = zip(*self._moves, strict=True)
        moves = sparse.csc_matrix((chances, (targets, sources)), shape=(size, size))
        try:
            factors = splu(sparse.identity(size, format="csc") - moves)
        except RuntimeError:
            return [0.0] * size
        return list(map(float, factors.solve(np.eye(1, size)[0])))
