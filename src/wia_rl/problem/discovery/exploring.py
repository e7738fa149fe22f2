"""The exact model of an environment, from its own `reset` and `step`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.mdp import MDP
from wia_rl.problem.discovery import keys, verification
from wia_rl.problem.discovery.bench import Bench
from wia_rl.problem.discovery.calls import Calls, MaskOf, SuccessOf
from wia_rl.problem.discovery.graph import ENDED, Graph
from wia_rl.problem.discovery.roles import Revised, Used
from wia_rl.problem.discovery.search import Search
from wia_rl.problem.discovery.table import Table
from wia_rl.problem.errors import NoModelError
from wia_rl.spaces import Indices

MAX_STATES = 50_000
MAX_CALLS = 3_000_000
_MEMBERS_COMPARED = 8


@dataclass(frozen=True, eq=False)
class Discovery:
    """What exploring found.

    Attributes:
        model: One state for each distinct true state. Those that are only ended in are free loops.
        distinct: The observations that were met.
        shown: Each state's position among them.
        time_limit: The step at which episodes are truncated, if they are.
        difference: For two states behind one observation: the hidden attributes, and their values.
    """

    model: MDP
    distinct: list[Any] = field(repr=False)
    shown: Indices = field(repr=False)
    time_limit: int | None
    difference: Callable[[int, int], str] = field(repr=False)


def explore(
    env: Any,
    *,
    state: Iterable[str] | None = None,
    reset_seeds: Iterable[int] | None = None,
    max_states: int | None = None,
    max_calls: int | None = None,
    mask_of: MaskOf | None = None,
    success_of: SuccessOf | None = None,
    report: Callable[[int], object] | None = None,
) -> Discovery:
    """Try every action with every draw from every state, and leave the environment as it was.

    Args:
        env: Any single environment, in Gymnasium's form or the classic one.
        state: The names of the attributes that affect outcomes. By default they are worked out.
        reset_seeds: Take the resets with these seeds as equally likely starts.
        max_states: More states are refused. Ten times as many may differ only in the time.
        max_calls: More calls are refused, and so is a fiftieth as many draws to list one call.
        mask_of: `mask_of(observation, info)` gives a flag for each action, or None.
        success_of: `success_of(info, terminated)` says whether a step succeeded, or gives None.
        report: It is called with the number of states that have been finished since.

    Raises:
        NoModelError: The message names the line or attribute in the way, and the way out.
    """
    bench = Bench(
        Calls(env, mask_of, success_of),
        None if state is None else _names(state),
        None if reset_seeds is None else _seeds(reset_seeds),
        checks.whole_number("max_states", MAX_STATES if max_states is None else max_states, 1),
        checks.whole_number("max_calls", MAX_CALLS if max_calls is None else max_calls, 1),
    )
    timed = False
    with bench.set_up():
        while True:
            try:
                if discovery := _attempt(bench, timed, report):
                    return discovery
                timed = True
            except Revised:
                timed = False


def _attempt(bench: Bench, timed: bool, report: Callable[[int], object] | None) -> Discovery | None:
    try:
        search = Search(Table(bench), report)
        graph = search.run(timed)
        if graph is None:
            return None
        verification.replay(search)
        blocks = graph.blocks()
        for start, twin in search.table.twins:
            if blocks[graph.number(start, 0)] != blocks[graph.number(twin, 0)]:
                raise search.table.leftover(start, twin)
    except Used as used:
        bench.roles.promote(used.fields)
    except NoModelError as error:
        # Something that we failed to restore or to stand in for may be the true cause.
        bench.check(thoroughly=True)
        _require_known_names(bench)
        raise NoModelError(*error.args) from error.__cause__
    _require_known_names(bench)
    model, states, shown = graph.model(blocks, search.starts)
    verification.play(search, model, shown)
    return Discovery(
        model,
        search.table.observations,
        shown,
        None if search.time_limit == math.inf else int(search.time_limit),
        _Difference(graph, states),
    )


class _Difference:
    """Contrasts two states of the model by the keys of the nodes behind them."""

    def __init__(self, graph: Graph, states: Any) -> None:
        table = graph.table
        self._keys = [table.counted(number) for number in range(len(table.states))]
        self._nodes, self._states = np.array(graph.nodes), states
        self._clocks = dict(table.bench.roles.clocks) if graph.timed else None

    def __call__(self, first: int, second: int) -> str:
        # A state may stand for several that differ in what does not matter, so take the closest.
        pairs = itertools.product(self._members(first), self._members(second))
        texts = [keys.contrast(*pair) for pair in pairs]
        is_over = self._is_over(first) != self._is_over(second)
        otherwise = "the episode is over in only one" if is_over else "their action masks differ"
        return min(filter(None, texts), key=len, default=otherwise)

    def _is_over(self, state: int) -> bool:
        return bool((self._nodes[self._states == state, 1] == ENDED).all())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_keys": list(map(keys.portable, self._keys))}

    def _members(self, state: int) -> list[keys.Record]:
        """The keys of some of its nodes, with the time if that matters."""
        members = []
        for number, steps in self._nodes[self._states == state][:_MEMBERS_COMPARED].tolist():
            key = self._keys[number] or keys.Record(object, (), ())
            times: dict[str, Any] = {}
            if self._clocks is not None:
                times = {label: clock.after(steps) for label, clock in self._clocks.items()}
                times = times or {"the number of steps taken": steps}
            if steps == ENDED:
                times = dict.fromkeys(times, ("text", "at its limit"))
            fields = tuple(keys.Field(label, ()) for label in times)
            members.append(keys.Record(object, key.fields + fields, (*key.values, *times.values())))
        return members


def _names(state: Iterable[str]) -> list[str]:
    names = [state] if isinstance(state, str) else list(state)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"state must be a list of the names of attributes, got {state!r}")
    return names


def _seeds(seeds: Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise TypeError(f"reset_seeds must be a list of seeds, got {seeds!r}")
    checked = [checks.whole_number("each of reset_seeds", seed) for seed in seeds]
    if not checked:
        raise ValueError("reset_seeds must hold at least one seed")
    return checked


def _require_known_names(bench: Bench) -> None:
    known = bench.inventory.names | bench.reader.names
    for name in bench.state or ():
        # Attributes come into being in reset and step, so nothing is known before those have run.
        if bench.has_stepped and name.rpartition(".")[2] not in known:
            changing = ", ".join(slot.name for slot in bench.inventory.moving)
            raise ValueError(
                f"state names {name!a}, but {bench.calls.name} has no such attribute; "
                f"those that change are {changing}"
            )
