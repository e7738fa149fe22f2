"""Trying every action from every state that can be reached, and working out what time does."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn

from wia_rl.problem.discovery.bench import Overrun
from wia_rl.problem.discovery.graph import ENDED, Graph
from wia_rl.problem.discovery.roles import Used
from wia_rl.problem.discovery.table import Row, Table, rounded
from wia_rl.problem.errors import NoModelError

_TIMED_STATES_A_STATE = 10
_CALLS_BEFORE_FORECAST = 100_000
_LONGEST_CLOCK_TRIAL = 2_000
_CALLS_BEFORE_SCOUTING = 10_000
_SCOUT_AGAIN = 4
_SCOUT_CREDIT = 300
_CALLS_A_FIND = 6
_MISSES_A_RETREAT = 6


class _TimeMatters(Exception):
    """Outcomes depend on the number of steps taken, or only that number keeps states few."""


class _LimitLowered(Exception):
    """What has been checked was checked against a later limit."""


class Search:
    """First with time left out of the states, and if that proves wrong, with it.

    Attributes:
        rows: By state and action, the outcomes with the clocks withheld (None if they were used),
            and the step of an episode from which those no longer hold.
        time_limit: The step at which episodes are truncated, or infinity.
    """

    def __init__(self, table: Table, report: Callable[[int], object] | None) -> None:
        self.table = table
        self.rows: dict[tuple[int, int], tuple[Row | None, float]] = {}
        self.time_limit = table.bench.calls.time_limit
        self.starts: dict[int, float] = {}
        self._report = report
        self._bench = table.bench
        self._own_limit = math.inf
        self._depth = self._reported = self._timed_rows = self._latest_step = 0

    def run(self, timed: bool) -> Graph | None:
        """The graph, or None if a fresh search should be made that is timed from the outset."""
        self.starts = self.table.starts()
        while not timed:
            try:
                return self._unroll(timed=False)
            except _LimitLowered:
                continue
            except _TimeMatters:
                timed = True
            except Overrun:
                if self._depth < min(self.time_limit, self._own_limit):
                    raise
                return None
        self.time_limit = self._bench.calls.time_limit
        return self._unroll(timed=True)

    def _unroll(self, timed: bool) -> Graph:
        table, bench = self.table, self._bench
        graph = Graph(table, timed)
        for state in self.starts:
            graph.number(state, 0)
        finished, n_twins, depths = 0, 0, [0] * len(graph.nodes)
        scout_at = bench.draws.calls + _CALLS_BEFORE_SCOUTING
        while True:
            table.check_resets()
            if len(table.twins) > n_twins:
                n_twins = len(table.twins)
                for _, twin in table.twins:
                    graph.number(twin, 0)
            depths += [self._depth + 1] * (len(graph.nodes) - len(depths))
            if finished == len(graph.nodes):
                return graph
            state, steps = graph.nodes[finished]
            self._depth, mask = depths[finished], table.states[state].mask
            if steps != ENDED and mask is not None and not any(mask):
                shown = table.shown(state)
                raise NoModelError(f"no action is allowed at {shown}; end the episode there")
            for action in range(bench.calls.n_actions):
                if steps == ENDED:
                    graph.add_rest(state, mask is None or bool(mask[action]) or not any(mask))
                elif mask is not None and not mask[action]:
                    graph.add({}, 0)
                elif timed:
                    row = self._timed_row(state, action, steps)
                    graph.add(row, ENDED if steps + 1 >= self.time_limit else steps + 1)
                else:
                    graph.add(self._timeless_row(state, action), 0)
            finished, bench.has_stepped = finished + 1, True
            self._check_limits(graph, finished)
            if bench.draws.calls > scout_at and finished < len(graph.nodes):
                waiting = zip(graph.nodes[finished:], depths[finished:], strict=False)
                self._scout([(s, t if timed else d) for (s, t), d in waiting if t != ENDED], timed)
                scout_at = _SCOUT_AGAIN * bench.draws.calls

    def _scout(self, found: list[tuple[int, int]], timed: bool) -> None:
        """Dive for new states at one call each, to meet a limit soon if there is no end to them."""
        table, bench, chooser = self.table, self._bench, random.Random(0)
        deepest, misses, credit = found[-1][1] if found else 0, 0, _SCOUT_CREDIT
        while credit > 0 and found:
            # After a miss it backs out ever further, since it may be in a dead end.
            reach = min(4 ** (misses % _MISSES_A_RETREAT), len(found))
            state, self._depth = found[-1 - chooser.randrange(reach)]
            actions, known = bench.calls.allowed(table.states[state].mask), len(table.states)
            if not actions:
                return
            snapshot, action = table.states[state].snapshot, chooser.choice(actions)
            (outcome,) = table.row(snapshot, action, self._depth * timed, chooser=chooser)
            credit, misses, depth = credit - 1, misses + 1, self._depth + 1
            if outcome.terminated or outcome.truncated or (timed and depth >= self.time_limit):
                continue
            if outcome.target >= known or (timed and depth > deepest):
                found.append((outcome.target, depth))
                deepest, misses = max(deepest, depth), 0
                credit = min(credit + _CALLS_A_FIND, _SCOUT_CREDIT)
            if timed and deepest > bench.max_states:
                self._refuse_as_too_long()

    def _refuse_as_too_long(self) -> NoReturn:
        clocks = " and ".join(self._bench.roles.clocks) or "the number of steps"
        raise NoModelError(
            f"{self._bench.calls.name} has too many states, since outcomes depend on {clocks}. "
            "Give it a short time limit, raise max_states, or sample it with estimate_model(env)"
        )

    def _check_limits(self, graph: Graph, finished: int) -> None:
        bench, table = self._bench, self.table
        if self._report is not None and finished > self._reported:
            self._report(finished - self._reported)
            self._reported = finished
        calls, most = bench.draws.calls, bench.max_calls
        # The states that are waiting will cost about as much as those that are finished.
        forecast = calls * len(graph.nodes) / finished if calls > _CALLS_BEFORE_FORECAST else 0
        if calls > most or forecast > 2 * most:
            raise table.too_many(f"needs more than {most:,} calls of step", "max_calls")
        # States that differ only in the time are cheap, unless each has to be stepped from.
        if (
            len(graph.nodes) > _TIMED_STATES_A_STATE * bench.max_states
            or self._timed_rows > bench.calls.n_actions * bench.max_states
            or len(graph.chances) > _TIMED_STATES_A_STATE * bench.max_calls
        ):
            self._refuse_as_too_long()

    def _withheld_row(self, state: int, action: int) -> tuple[Row | None, float]:
        if (state, action) not in self.rows:
            roles = self._bench.roles
            roles.turn = math.inf
            try:
                row: Row | None = self.table.row(self.table.states[state].snapshot, action)
            except Used:
                row = None
            self.rows[state, action] = row, roles.turn
        return self.rows[state, action]

    def _timed_row(self, state: int, action: int, steps: int) -> Row:
        row, turn = self._withheld_row(state, action)
        if row is None or steps + 1 >= turn:
            row = self.table.row(self.table.states[state].snapshot, action, steps)
            self._timed_rows += 1
        for outcome in row:
            if outcome.truncated:
                self.time_limit = min(self.time_limit, steps + 1)
            elif not outcome.terminated and steps + 1 < self._bench.calls.time_limit:
                self._latest_step = max(self._latest_step, steps + 1)
        if self._latest_step >= self.time_limit:
            raise NoModelError(
                f"{self._bench.calls.name} truncates some episodes at step {self.time_limit} and "
                "not others, but a model has only one time limit. Report that ending as "
                "terminated, leave truncating to gymnasium.wrappers.TimeLimit, or "
                "sample it with estimate_model(env)"
            )
        return row

    def _timeless_row(self, state: int, action: int) -> Row:
        """The outcomes, once they are shown to be the same at every step up to the limit."""
        row, turn = self._withheld_row(state, action)
        self._lower_limit(turn)
        if row is None:
            row = self._row_at(state, action, 0)
            self._try_each_step(state, action, row)
        if any(outcome.truncated for outcome in row):
            raise _TimeMatters
        if self._own_limit <= self.time_limit < math.inf:
            last = self._row_at(state, action, int(self._own_limit) - 1)
            all_end = all(outcome.terminated or outcome.truncated for outcome in last)
            if not all_end or self._visible(last) != self._visible(row):
                self._time_matters()
        return row

    def _try_each_step(self, state: int, action: int, first: Row) -> None:
        """For a step that reads a clock, perhaps only to report it."""
        is_trusted = self._unnamed_clocks() == list(self._bench.roles.clocks)
        steps = max(int(self.time_limit) - 2, 1) if is_trusted and self.time_limit < math.inf else 1
        while steps < self.time_limit:
            row = self._row_at(state, action, steps)
            if any(outcome.truncated for outcome in row):
                return self._lower_limit(steps + 1)
            if row != first:
                self._time_matters()
            steps += 1
            if steps > _LONGEST_CLOCK_TRIAL and self.time_limit == math.inf:
                self._bench.roles.count(self._bench.roles.clocks)

    def _row_at(self, state: int, action: int, steps: int) -> Row:
        try:
            return self.table.row(self.table.states[state].snapshot, action, steps)
        except Overrun:
            # No episode may be in this state at this step.
            raise _TimeMatters from None

    def _lower_limit(self, limit: float) -> None:
        if limit < self._own_limit:
            self._own_limit, self.time_limit = limit, min(self.time_limit, limit)
            raise _LimitLowered

    def _visible(self, row: Row) -> dict[Any, float]:
        chances: dict[Any, float] = defaultdict(float)
        for (target, reward, terminated, _, success), chance in row.items():
            observation = target if terminated else self.table.states[target].observation
            chances[observation, reward, terminated, bool(success)] += chance
        return {outcome: rounded(chance) for outcome, chance in chances.items()}

    def _unnamed_clocks(self) -> list[str]:
        names = self._bench.state
        return [
            field
            for field in self._bench.roles.clocks
            if names is not None
            and not any(field.endswith("." + name.rpartition(".")[2]) for name in names)
        ]

    def _time_matters(self) -> NoReturn:
        unnamed = self._unnamed_clocks()
        if unnamed == list(self._bench.roles.clocks):
            raise NoModelError(
                f"outcomes depend on {' or '.join(unnamed)}, which state=[...] leaves out. Add it"
            )
        raise _TimeMatters
