"""The states that have been met, and the outcomes of an action in one of them."""

from __future__ import annotations

import copy
import itertools
import random
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from wia_rl.problem.discovery import keys
from wia_rl.problem.discovery.bench import Bench, Overrun
from wia_rl.problem.discovery.calls import Result
from wia_rl.problem.discovery.draws import Escaped, line_of
from wia_rl.problem.discovery.keys import Record
from wia_rl.problem.discovery.roles import Revised, Used
from wia_rl.problem.discovery.snapshots import Snapshot
from wia_rl.problem.errors import NoModelError

T = TypeVar("T")

_VALUES_A_STATE = 400


class Outcome(NamedTuple):
    """`target` is the number of a state, or of an observation if the episode has terminated."""

    target: int
    reward: float
    terminated: bool
    truncated: bool
    success: bool | None


Row = dict[Outcome, float]


def rounded(chance: float) -> float:
    """Without its last digits, in which sums in another order differ."""
    return 1.0 if chance == 1 else float(f"{chance:.12e}")


@dataclass(slots=True)
class State:
    """`other` restores another that `state=` says is the same, if one has been met."""

    key: Record
    snapshot: Snapshot
    observation: int
    mask: bytes | None
    other: Snapshot | None = None


class Table:
    """One attempt at listing an environment, which lasts until the roles are revised.

    Attributes:
        twins: Pairs of states that the same draws in `reset` led to after different episodes.
        varying: The attributes that differ between states that `state=` says are the same.
    """

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.states: list[State] = []
        self.observations: list[Any] = []
        self.observation_numbers: dict[Any, int] = {}
        self.twins: dict[tuple[int, int], None] = {}
        self._reader = bench.begin()
        self._numbers: dict[Any, int] = {}
        self._named_numbers: dict[Any, int] = {}
        self._first_behind: dict[int, Record] = {}
        self._outcomes: dict[Any, Outcome] = {}
        self._endings: set[Record] = set()
        self._not_reset_from: list[Snapshot] = []
        self._reset_ways: list[tuple[tuple[int, ...], float, int]] = []
        self._resets = itertools.count()
        self.varying: dict[str, None] = {}
        self._size = 0
        self._reader.read()
        self._found = self._reader.snapshot()

    def starts(self) -> dict[int, float]:
        """The chance of starting in each state."""
        bench = self.bench
        if bench.reset_seeds is None:
            self._reset_ways = []
            try:
                return self._guarded(
                    "reset", bench.draws.every_way, self._reset(self._found), self._note_start
                )
            except NoModelError as error:
                raise NoModelError(
                    f"{error}. Or pass reset_seeds=[...] to take those resets as the starts"
                ) from error.__cause__
        starts: dict[int, float] = defaultdict(float)
        self._seeded_reset(max(bench.reset_seeds) + 1)
        self._reader.read(adopt=True)
        elsewhere = set(bench.sources.streams().values())
        for seed in bench.reset_seeds:
            starts[self._start(self._seeded_reset(seed), adopt=True)] += 1 / len(bench.reset_seeds)
            streams = bench.sources.streams()
            bench.sources.fixed.update(key for key, at in streams.items() if at in elsewhere)
        return starts

    def row(
        self,
        snapshot: Snapshot,
        action: int,
        steps_before: int | None = None,
        examples: dict[str, Any] | None = None,
        chooser: random.Random | None = None,
    ) -> Row:
        """The outcomes of an action, or with `chooser` one of them.

        Without `steps_before`, the clocks are withheld. `examples` replace withheld values.
        """
        bench, roles, reader = self.bench, self.bench.roles, self._reader
        fillings = {**roles.withheld, **examples} if examples else roles.withheld
        if steps_before is not None:
            fillings = {**fillings, **roles.readings(steps_before)}

        def call() -> Result:
            snapshot.restore(fillings)
            return bench.calls.step(action)

        def finish(result: Result) -> Outcome:
            bench.check()
            key = reader.read()
            if result.terminated:
                target = self._observation(result)
                self._note_ending(key)
            else:
                if roles.clocks and not result.truncated:
                    roles.check_paces(reader.clocks, steps_before)
                target = self._number(key, result)
            # Equal outcomes share one object, since rows are kept by the hundred thousand.
            outcome = target, result.reward, result.terminated, result.truncated, result.success
            return self._outcomes.get(outcome) or self._outcomes.setdefault(
                outcome, Outcome._make(outcome)
            )

        def any_way() -> Row:
            return {finish(bench.draws.one_way(call, (), chooser)): 1.0}

        if chooser is not None:
            return self._guarded(action, any_way)
        return self._guarded(action, bench.draws.every_way, call, finish)

    def check_resets(self) -> None:
        """Reset from each state that has been met since, to see that none leaves a trace."""
        ways, draws = self._reset_ways, self.bench.draws
        while self._not_reset_from and ways:
            call = self._reset(self._not_reset_from.pop())
            for _ in range(len(ways) if len(ways) <= 4 else 1):
                script, chance, start = ways[next(self._resets) % len(ways)]
                twin = self._start(self._guarded("reset", draws.one_way, call, script))
                if twin != start:
                    self.twins[start, twin] = None
                first, second = self.states[start], self.states[twin]
                if draws.way != (script, chance) or first.observation != second.observation:
                    raise self.leftover(start, twin)

    def leftover(self, start: int, twin: int) -> NoModelError:
        return NoModelError(
            f"where {self.bench.calls.name} starts depends on the episode before "
            f"({self.difference(start, twin) or 'its draws change'}). Let reset set all of the "
            "state, or pass reset_seeds=[...] to take those resets as the starts"
        )

    def difference(self, first: int, second: int) -> str:
        """The attributes in which two states differ, with both values."""
        return keys.contrast(self.counted(first), self.counted(second))

    def shown(self, number: int) -> str:
        """A state's observation, as messages show it."""
        return keys.shown(keys.observation_key(self.observations[self.states[number].observation]))

    def too_many(self, what: str, limit: str) -> Overrun:
        """The error for a limit, which names the attributes that take the most values."""
        values = defaultdict(set)
        for number in range(0, len(self.states), 1 + len(self.states) // 500):
            for found in keys.differences(self.counted(0), self.counted(number)):
                if found.innermost:
                    values[found.label].add(found.second)
        counts = Counter({label: len(seen) for label, seen in values.items()})
        roles = self.bench.roles
        labels = [label for label, _ in counts.most_common(3)] or list(roles.clocks)
        names = [label + roles.where_used(label) for label in labels]
        return Overrun(
            f"{self.bench.calls.name} {what}. The attributes that vary most are "
            f"{', '.join(names) or 'none'}. If some do not affect outcomes, name those that do "
            f"with state=[...]. Otherwise raise {limit}, or sample it with estimate_model(env)"
        )

    def counted(self, number: int) -> Any:
        """The part of a state's key that tells it from others."""
        key, names = self.states[number].key, self.bench.state
        return key if names is None else keys.named_part(key, names)

    def _reset(self, snapshot: Snapshot, seed: int | None = None) -> Callable[[], Result]:
        def call() -> Result:
            snapshot.restore(self.bench.roles.withheld)
            return self.bench.calls.reset(seed)

        return call

    def _seeded_reset(self, seed: int) -> Result:
        with self.bench.sources.really_drawing(seed):
            result: Result = self._guarded(
                "reset", self.bench.draws.one_way, self._reset(self._found, seed)
            )
        self.bench.check()
        return result

    def _start(self, result: Result, adopt: bool = False) -> int:
        self.bench.check()
        key = self._reader.read(adopt)
        self.bench.roles.check_starts(self._reader.clocks)
        return self._number(key, result)

    def _note_start(self, result: Result) -> int:
        start = self._start(result)
        self._reset_ways.append((*self.bench.draws.way, start))
        return start

    def _note_ending(self, key: Record) -> None:
        if key not in self._endings and len(self._endings) < self.bench.max_states:
            self._endings.add(key)
            self._not_reset_from.append(self._reader.snapshot())

    def _observation(self, result: Result) -> int:
        number = self.observation_numbers.setdefault(result.key, len(self.observations))
        if number == len(self.observations):
            self.observations.append(copy.deepcopy(result.observation))
        return number

    def _number(self, key: Record, result: Result) -> int:
        identity = result.key, result.mask, key.values
        number = self._numbers.get(identity)
        if number is not None:
            return number
        observation, names = self._observation(result), self.bench.state
        first = self._first_behind.setdefault(observation, key)
        self.bench.roles.withhold(found.label for found in keys.differences(first, key))
        number, snapshot = len(self.states), self._reader.snapshot()
        if names is not None:
            named = observation, result.mask, keys.named_part(key, names)
            number = self._named_numbers.setdefault(named, number)
            if number < len(self.states):
                self.states[number].other = snapshot
                found = keys.differences(self.states[number].key, key)
                self.varying.update((d.label, None) for d in found if d.innermost)
                return number
        self._numbers[identity] = number
        self.states.append(State(key, snapshot, observation, result.mask))
        self._not_reset_from.append(snapshot)
        self._size += self._reader.size
        most = self.bench.max_states
        if number >= most:
            raise self.too_many(f"has more than {most:,} states", "max_states")
        if self._size > _VALUES_A_STATE * max(most, 10_000):
            raise self.too_many(f"has too much to keep in {number:,} states", "max_states")
        return number

    def _guarded(self, action: int | str, run: Callable[..., T], *arguments: Any) -> T:
        roles = self.bench.roles
        try:
            return run(*arguments)
        except Used as used:
            if isinstance(action, int) and used.fields <= roles.clocks.keys():
                raise
            roles.promote(used.fields)
        except (NoModelError, Revised, Escaped):
            raise
        except Exception as error:
            self.bench.check(thoroughly=True)
            suspects = [field for field in roles.withheld if field not in roles.clocks]
            if suspects and "Unknown" in str(error):
                # Code written in C has turned a withheld value down without asking it anything.
                roles.count(suspects[-1:])
            name = action if isinstance(action, str) else f"step({self.bench.calls.action(action)})"
            line = line_of(reversed(list(traceback.walk_tb(error.__traceback__))))
            raise Overrun(
                f"{line} raised {error!a} when exploring called {name}. Exploring tries every "
                "action that no mask forbids, with every draw: handle that case, or mask it"
            ) from error
