"""Checks of a finished search against the environment, for what the search cannot see."""

from __future__ import annotations

import functools
import math
import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp import MDP
from wia_rl.problem.discovery import keys
from wia_rl.problem.discovery.calls import Result
from wia_rl.problem.discovery.draws import Escaped, unrepeatable
from wia_rl.problem.discovery.roles import Used
from wia_rl.problem.discovery.search import Search
from wia_rl.problem.discovery.table import Row, Table
from wia_rl.problem.errors import NoModelError

_FEWEST_REPLAYS = 1_000
_SHARE_REPLAYED = 0.1
_SHORT_EPISODE = 30
_SHORT_STEPS = 500
_REAL_STEPS = 2_000
_MOST_OUTCOMES_COMPARED = 2_000_000


def replay(search: Search) -> None:
    """List some pairs again, in another order, and with values where there were none."""
    table, bench, chooser = search.table, search.table.bench, random.Random(0)
    rows = [(pair, row) for pair, (row, _) in search.rows.items() if row is not None]
    chooser.shuffle(rows)
    again = table.starts()
    if not _agree(again, search.starts):
        other = next((state for state in again if state not in search.starts), None)
        found = other is not None and table.difference(next(iter(search.starts)), other)
        raise NoModelError(unrepeatable(f"reset gave other starts ({found or 'or chances'})"))
    budget = bench.draws.calls + max(_FEWEST_REPLAYS, _SHARE_REPLAYED * bench.draws.calls)
    turn = 0
    while rows and (bench.draws.calls < budget or (bench.state is not None and turn < len(rows))):
        (state, action), row = rows[turn % len(rows)]
        turn += 1
        examples = {
            field: chooser.choice(list(values))
            for field, values in bench.reader.examples.items()
            if values and field not in bench.roles.clocks
        }
        snapshot = table.states[state].other or table.states[state].snapshot
        if _repeats(table, snapshot, action, row, examples):
            continue
        if examples and _repeats(table, snapshot, action, row, {}):
            # `is` or `type` has told a value from its stand-in.
            for field, value in examples.items():
                if not _repeats(table, snapshot, action, row, {field: value}):
                    bench.roles.count([field])
            bench.roles.count(examples)
        bench.check(thoroughly=True)
        evidence = f"step({bench.calls.action(action)}) at {table.shown(state)} gave other outcomes"
        raise NoModelError(_blame(table, evidence))
    bench.check(thoroughly=True)


def _repeats(table: Table, snapshot: Any, action: int, row: Row, examples: dict[str, Any]) -> bool:
    try:
        return _agree(table.row(snapshot, action, examples=examples), row)
    except Used:
        return False
    except NoModelError as error:
        # A total may be divided by a count, which the example makes 0.
        if examples and isinstance(error.__cause__, (ArithmeticError, LookupError)):
            return _repeats(table, snapshot, action, row, {})
        raise


def play(search: Search, model: MDP, shown: NDArray[np.intp]) -> None:
    """Play real episodes, with nothing restored or withheld, and see that the model has them."""
    table, bench, chooser = search.table, search.table.bench, random.Random(0)
    starts = np.flatnonzero(model.start)
    steps = compared = 0
    bench.inventory.put_back()
    while steps < _REAL_STEPS and compared < _MOST_OUTCOMES_COMPARED:
        seed = chooser.choice(bench.reset_seeds) if bench.reset_seeds else None
        if seed is not None:
            bench.inventory.put_back(quickly=True)
        with bench.sources.really_drawing(steps if seed is None else seed):
            result = _really(table, functools.partial(bench.calls.reset, seed))
            observation = table.observation_numbers.get(result.key, -1)
            possible = set(starts[shown[starts] == observation].tolist())
            call = "reset"
            longest = _SHORT_EPISODE if steps < _SHORT_STEPS else _REAL_STEPS - _SHORT_STEPS
            for step in range(1, int(min(longest, search.time_limit)) + 1):
                if not possible or result.terminated or compared > _MOST_OUTCOMES_COMPARED:
                    break
                action, before = chooser.choice(bench.calls.allowed(result.mask)), result.key
                result = _really(table, functools.partial(bench.calls.step, action))
                observation = table.observation_numbers.get(result.key, -1)
                possible, work = _successors(model, shown, possible, action, observation, result)
                steps, compared = steps + 1, compared + work
                is_due = step == search.time_limit and not result.terminated
                if result.truncated != is_due and step < bench.calls.time_limit:
                    possible = set()
                if not possible:
                    call = f"step({bench.calls.action(action)}) at {keys.shown(before)}"
            if not possible:
                evidence = (
                    f"a real {call} gave the observation {keys.shown(result.key)}, the reward "
                    f"{result.reward:g}, terminated={result.terminated} and "
                    f"truncated={result.truncated}, which exploring never did"
                )
                raise NoModelError(_blame(table, evidence))
    bench.check_generators()


def _successors(
    model: MDP, shown: Any, states: set[int], action: int, observation: int, result: Result
) -> tuple[set[int], int]:
    """The states that the model may be in after this result, and how many outcomes were read."""
    found, work = set(), 0
    for state in states:
        pair = state * model.n_actions + action
        first, last = model.offsets[pair : pair + 2].tolist()
        work += last - first + 10
        for at in np.flatnonzero(shown[model.next_states[first:last]] == observation).tolist():
            if model.terminated[first + at] == result.terminated and math.isclose(
                model.rewards[first + at], result.reward, rel_tol=1e-9, abs_tol=1e-12
            ):
                found.add(int(model.next_states[first + at]))
    return found, work


def _really(table: Table, call: Any) -> Result:
    draws = table.bench.draws
    # A real step cannot be made twice, so the witness must wait.
    witness, draws.witness = draws.witness, None
    try:
        return draws.one_way(call)  # type: ignore[no-any-return]
    except (NoModelError, Escaped):
        raise
    except Exception as error:
        raise NoModelError(_blame(table, f"a real episode raised {error!a}")) from error
    finally:
        draws.witness = witness


def _agree(first: dict[Any, float], second: dict[Any, float]) -> bool:
    return first == second or (
        first.keys() == second.keys()
        and all(math.isclose(chance, second[key], rel_tol=1e-12) for key, chance in first.items())
    )


def _blame(table: Table, evidence: str) -> str:
    names = table.bench.state
    if names is None:
        return unrepeatable(evidence)
    return (
        f"state={list(names)!a} leaves out something that matters: {evidence}. Add it; the other "
        f"attributes that change are {', '.join(table.varying) or 'out of sight'}"
    )
