"""Counting a solver's iterations, and keeping them on request."""

from typing import NamedTuple

from wia_rl.checks import flag, whole_number
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Floats


class Iteration(NamedTuple):
    """The values that one iteration produced, and the policy that it used."""

    values: Floats
    policy: Integers


class IterationLog:
    def __init__(self, max_iterations: int, record: bool) -> None:
        self.limit = whole_number("max_iterations", max_iterations, 1)
        self.recording = flag("record", record)
        self.count = 0
        self.entries: list[tuple[Floats, Integers]] = []

    @property
    def exhausted(self) -> bool:
        return self.count >= self.limit

    def add(self, values: Floats, policy: Integers | None) -> None:
        """Note an iteration; `policy` is needed only when recording."""
        self.count += 1
        if self.recording and policy is not None:
            self.entries.append((values, policy))
