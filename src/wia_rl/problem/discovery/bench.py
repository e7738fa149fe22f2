"""An environment with its stand-ins in place, and what has been learned about its attributes."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence

from wia_rl.problem.discovery.calls import Calls
from wia_rl.problem.discovery.draws import Draws, Escaped
from wia_rl.problem.discovery.generators import Sources
from wia_rl.problem.discovery.inventory import Inventory
from wia_rl.problem.discovery.roles import Revised, Roles
from wia_rl.problem.discovery.snapshots import Reader
from wia_rl.problem.errors import NoModelError

_SHARE_OF_ONE_CALL = 50
_CALLS_A_GENERATOR_CHECK = 500


class Overrun(NoModelError):
    """The search met a limit or an error, which may lie beyond the end of every episode."""


class Bench:
    """What outlasts an attempt."""

    inventory: Inventory
    reader: Reader

    def __init__(
        self,
        calls: Calls,
        state: Sequence[str] | None,
        reset_seeds: Sequence[int] | None,
        max_states: int,
        max_calls: int,
    ) -> None:
        self.calls, self.state, self.reset_seeds = calls, state, reset_seeds
        self.max_states, self.max_calls = max_states, max_calls
        self.draws = Draws(
            max(max_calls // _SHARE_OF_ONE_CALL, 1_000),
            lambda frame: self.reader.fingerprint(frame),
        )
        self.roles = Roles(self.draws)
        self.sources = Sources(self.draws)
        self.has_stepped = False
        self._next_heavy = self._next_generators = 1

    @contextlib.contextmanager
    def set_up(self) -> Iterator[None]:
        """Put the stand-ins in place, and at the end leave everything as it was found."""
        with self.sources.installed(), contextlib.ExitStack() as undo:
            self.calls.silence_checkers(undo)
            self.inventory = Inventory(self.calls.layers, self.sources, undo)
            self._positions = self.sources.positions()
            try:
                yield
            except Escaped:
                message = self._escape()
                self.sources.rewind()
                raise NoModelError(message) from None
            finally:
                if self.draws.witness is None and threading.active_count() == 1:
                    self.sources.rewind()

    def begin(self) -> Reader:
        """Begin an attempt, from the environment as it was found."""
        self.inventory.put_back()
        self.draws.calls, self._next_heavy, self._next_generators = 0, 1, 1
        self.reader = Reader(self.inventory, self.roles, self.sources)
        return self.reader

    def check(self, thoroughly: bool = False) -> None:
        """After a call: see that nothing has moved that is neither restored nor listed."""
        calls = self.draws.calls
        is_due = thoroughly or calls >= self._next_heavy
        if is_due:
            self._next_heavy = calls + (min(self.inventory.period, 8 * calls) | 1)
        if not self.inventory.holds(is_due) and self.inventory.thaw():
            raise Revised
        if thoroughly or calls >= self._next_generators:
            self._next_generators = calls + _CALLS_A_GENERATOR_CHECK
            self.check_generators()

    def check_generators(self) -> None:
        if self.draws.witness is None and self.sources.positions() != self._positions:
            # Another thread may have drawn, so look again, call by call.
            self.draws.witness = self.sources.positions
            raise Revised

    def _escape(self) -> str:
        return (
            f"{self.calls.name} draws from {self.sources.moved(self._positions)} by a way that "
            "cannot be stood in for, such as a default argument or another library. Draw from "
            "self.np_random, or sample it with estimate_model(env)"
        )
