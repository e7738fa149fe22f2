"""Running one call again and again, until each way that its draws can fall has been tried."""

from __future__ import annotations

import math
import os
import random
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from types import FrameType
from typing import Any, NoReturn, TypeVar

import numpy as np

from wia_rl.problem.discovery.loops import Rounds, loop_tracer
from wia_rl.problem.errors import NoModelError

Result = TypeVar("Result")
Outcome = TypeVar("Outcome", bound=Hashable)
Options = tuple[Sequence[Any], Sequence[float]]

_RETRIES = 20
_NOT_THE_CALLER = (os.path.dirname(__file__), os.path.dirname(np.__file__), random.__file__)


class Abandoned(BaseException):
    """Unwinds the environment's code, past any `except Exception` in it."""


class Escaped(Exception):
    """A call moves a real generator each time that it is made."""


class _CameRound(Exception):
    """A loop is about to draw again, from the point that the argument stands for."""


class _MayLoop(Exception):
    """There are so many draws that looking for a loop is worth its cost."""


class Draws:
    """Answers draws from a script, and past its end with their first options.

    Attributes:
        running: Whether the environment's code is on the stack.
        calls: How many calls have been made.
        witness: If set, it gives the positions of the real generators, which no call may move.
    """

    def __init__(self, most_draws: int, fingerprint: Callable[[FrameType], Hashable]) -> None:
        self.running = False
        self.calls = 0
        self.witness: Callable[[], object] | None = None
        self._most_draws = most_draws
        self._fingerprint = fingerprint
        self._script: list[int] = []
        self._options: list[Options] = []
        self._position = self._settled = self._spent = 0
        self._alarm: Exception | None = None
        self._chooser: random.Random | None = None
        self._tracing = False
        # The draws in one call, and in listing it, after which loops are looked for.
        self._patience = 24, 4_000

    def pick(self, options: Callable[..., Options], *arguments: Any) -> Any:
        """One of the values that `options(*arguments)` lists with their chances."""
        at = self._position
        if at == len(self._options):
            self._options.append(options(*arguments))
            if at == len(self._script):
                count = len(self._options[at][1])
                self._script.append(self._chooser.randrange(count) if self._chooser else 0)
            self._spent += 1
            if self._spent > self._most_draws:
                self.refuse_as_too_many()
            if not self._tracing and (at > self._patience[0] or self._spent > self._patience[1]):
                self.abandon(_MayLoop())
        self._position = at + 1
        return self._options[at][0][self._script[at]]

    def below(self, count: int) -> int:
        """A whole number from 0 to `count - 1`, each as likely as the next."""
        return int(self.pick(self._evenly, count))

    def require_few(self, count: float) -> None:
        """Refuse a draw that has too many options, before they are listed."""
        if count > self._most_draws:
            self.refuse_as_too_many()

    def abandon(self, reason: Exception) -> NoReturn:
        """Leave the call. `reason` is raised outside it, even if the environment catches this."""
        if not self.running:
            raise reason
        self._alarm = self._alarm or reason
        raise Abandoned

    def refuse(self, what: str, way_out: str = "") -> NoReturn:
        """Abandon the call, naming the environment's current line."""
        way_out = way_out or "Draw from a finite set there, or sample it with estimate_model(env)"
        self.abandon(NoModelError(f"{line_of(traceback.walk_stack(None))} {what}. {way_out}"))

    def refuse_as_too_many(self) -> NoReturn:
        self.refuse(
            f"makes draws that can fall in too many ways (listing one call passed "
            f"{self._most_draws:,} draws)",
            "Make fewer draws in one call, raise max_calls, which that limit grows with, or "
            "sample it with estimate_model(env)",
        )

    def every_way(
        self, call: Callable[[], Result], finish: Callable[[Result], Outcome]
    ) -> dict[Outcome, float]:
        """The chance of each value of `finish(call())`. Only `call` may draw."""
        try:
            return self._list(call, finish)
        except _MayLoop:
            self._tracing = True
            return self._list(call, finish, on_trial=True)

    def one_way(
        self,
        call: Callable[[], Result],
        script: Sequence[int] = (),
        chooser: random.Random | None = None,
    ) -> Result:
        """Make the call once, with the draws that `way` gave or that `chooser` picks."""
        self._chooser = chooser
        self._script, self._options, self._spent = list(script), [], 0
        patience, self._patience = self._patience, (self._most_draws, self._most_draws)
        try:
            return self._run(call, traced=False)
        finally:
            self._patience, self._chooser = patience, None

    @property
    def way(self) -> tuple[tuple[int, ...], float]:
        """The script of the latest call, and its chance."""
        return tuple(self._script[: self._position]), self._chance_since(0)

    def _list(
        self,
        call: Callable[[], Result],
        finish: Callable[[Result], Outcome],
        on_trial: bool = False,
    ) -> dict[Outcome, float]:
        self._spent = 0
        if not self._tracing:
            self._script, self._options, self._settled = [], [], 0
            return self._list_onward(call, finish)[0]
        rounds: Rounds[Outcome] = Rounds()
        for script, options in rounds:
            self._script, self._options, self._settled = list(script), list(options), len(script)
            rounds.record(*self._list_onward(call, finish))
        if on_trial and not rounds.looped:
            self._tracing = False
            self._patience = 2 * max(self._patience[0], self._position), 2 * self._spent
        return rounds.outcomes()

    def _list_onward(
        self, call: Callable[[], Result], finish: Callable[[Result], Outcome]
    ) -> tuple[dict[Outcome, float], list[Any]]:
        """Every way on from the settled draws, to an outcome or to a loop's next round."""
        outcomes: dict[Outcome, float] = defaultdict(float)
        onward = []
        script, options, settled = self._script, self._options, self._settled
        while True:
            try:
                outcome = finish(self._run(call, self._tracing))
                outcomes[outcome] += self._chance_since(settled)
            except _CameRound as signal:
                onward.append((*signal.args, self._chance_since(settled), script[:], options[:]))
            if self._position < len(script):
                raise NoModelError(unrepeatable("one call made different draws"))
            self._spent += len(script)
            while len(script) > settled and script[-1] + 1 == len(options[-1][1]):
                del script[-1], options[-1]
            if len(script) == settled:
                return outcomes, onward
            script[-1] += 1

    def _run(self, call: Callable[[], Result], traced: bool) -> Result:
        if self.witness is None:
            return self._run_once(call, traced)
        # Another thread may move a generator during a call, but hardly during each of many.
        for _ in range(_RETRIES):
            before = self.witness()
            result = self._run_once(call, traced)
            if self.witness() == before:
                return result
        raise Escaped

    def _run_once(self, call: Callable[[], Result], traced: bool) -> Result:
        self._position, self._alarm = 0, None
        self.calls += 1
        tracer = sys.gettrace() if traced else None
        try:
            self.running = True
            if traced:
                sys.settrace(loop_tracer(self._script_so_far, self._come_round))
            result = call()
        except (Abandoned, Exception):
            if self._alarm is None:
                raise
        finally:
            self.running = False
            if traced:
                sys.settrace(tracer)
        if self._alarm is not None:
            raise self._alarm
        return result

    def _script_so_far(self) -> tuple[int, ...]:
        return tuple(self._script[: self._position])

    def _come_round(self, entry: Hashable, draws_before: int, frame: FrameType) -> None:
        if self._position > max(self._settled, draws_before):
            point = entry, self._fingerprint(frame)
            self.abandon(_CameRound(point, line_of([(frame, frame.f_lineno)])))

    def _chance_since(self, first: int) -> float:
        script, options = self._script, self._options
        if self._position == first + 1:
            return options[first][1][script[first]]
        return math.prod([options[at][1][script[at]] for at in range(first, self._position)])

    def _evenly(self, count: int) -> Options:
        if count < 1:
            raise ValueError("there is nothing to draw from")
        self.require_few(count)
        return range(count), [1 / count] * count


def line_of(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first of these lines that is the environment's, as messages name it."""
    for frame, line in frames:
        code = frame.f_code
        if not code.co_filename.startswith(_NOT_THE_CALLER):
            return f"{os.path.basename(code.co_filename)}, line {line}, in {code.co_name},"
    return "the environment"


def unrepeatable(evidence: str) -> str:
    """The message for a call that depends on something that we neither list nor restore."""
    return (
        f"from one state and with the same draws, {evidence}. So the environment reads a source of "
        "chance or keeps state that cannot be seen, such as the time, a file or an object written "
        "in C. Draw from self.np_random, and keep the state in plain attributes, or sample it "
        "with estimate_model(env)"
    )
