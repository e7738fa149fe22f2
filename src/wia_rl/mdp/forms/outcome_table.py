"""Models from and to a table with a row for each outcome."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.checks import flag
from wia_rl.mdp.cells import cells_of, label_column, plain
from wia_rl.mdp.forms.columns import Columns, rewards_in, tidied, with_amounts
from wia_rl.mdp.forms.frames import is_labelled
from wia_rl.mdp.forms.nested import NestedColumns, is_nested
from wia_rl.mdp.forms.state_sets import start_distribution, start_probabilities
from wia_rl.mdp.graph import Integers, inert_states
from wia_rl.mdp.labels import check_pairs, numbered
from wia_rl.mdp.outcome_lists import OutcomeLists
from wia_rl.mdp.sums import summing_to_one

_START, _ESTIMATE = "start_probability", "is_estimate"
_ENDINGS = {"done", "terminal", "terminate", "terminates", "terminated", "end", "ends", "ended"}


def from_table(
    table: Any, names: dict[str, Any], start: Any, terminal: Any, normalize: bool
) -> dict[str, Any]:
    """The fields of `MDP.from_table`."""
    columns = _columns_of(table, names)
    rewards, in_costs = rewards_in(columns, names)
    probabilities = columns.numbers("probability")
    if probabilities.min() < 0:
        columns.refuse("probability", int(probabilities.argmin()), "which is below 0")
    ending = (
        columns.flags("terminated") if columns.has("terminated") else np.zeros(len(columns), bool)
    )
    action_labels, (actions,) = columns.labels("action")
    labels, (states, targets) = columns.labels(
        "state", "next_state", ignoring={"next_state": ending}
    )
    if isinstance(columns, NestedColumns):
        labels = list(dict.fromkeys([*labels, *map(plain, columns.states)]))
    n_states, n_actions = len(labels), len(action_labels)
    check_pairs(n_states, n_actions)

    numbers = numbered(labels) or {}
    is_end = np.zeros(n_states, dtype=bool)
    is_end[_numbers_of("terminal", _listed("terminal", terminal, numbers), numbers)] = True
    targets = np.where(targets < 0, states, targets)
    ending |= is_end[targets]
    is_blank = is_end | (np.bincount(states, minlength=n_states) == 0)
    lost = is_blank[targets] & ~ending & ~is_end[states] & (probabilities > 0)
    if lost.any():
        columns.refuse(
            "next_state",
            int(lost.argmax()),
            "but that state has no rows of its own. If episodes end there, pass "
            f"terminal={[labels[state] for state in np.unique(targets[lost])[:10]]!r}",
        )

    # Where episodes are over, every action is a free loop, so that any policy may be given.
    rows = np.flatnonzero(~is_end[states])
    loops = np.flatnonzero(is_blank.repeat(n_actions))
    pairs = np.append(states[rows] * n_actions + actions[rows], loops)
    order = np.argsort(pairs, kind="stable")
    offsets = np.append(0, np.bincount(pairs, minlength=n_states * n_actions).cumsum())

    def arranged(column: NDArray[Any], in_loops: Any) -> NDArray[Any]:
        return np.append(column[rows], np.broadcast_to(in_loops, loops.shape))[order]

    def name_pair(pair: int) -> str:
        own = rows[order[offsets[pair] : offsets[pair + 1]]]
        where = ", ".join(dict.fromkeys(map(columns.name_row, own[:6]))) + ", ..." * (len(own) > 6)
        state, action = divmod(pair, n_actions)
        return (
            f"state {labels[state]!r}, action {action_labels[action]!r} "
            f"(column {names['probability']!r}, {where})"
        )

    fields: dict[str, Any] = {
        "n_states": n_states,
        "n_actions": n_actions,
        "offsets": offsets,
        "probabilities": summing_to_one(
            arranged(probabilities, 1.0), offsets, name_pair, flag("normalize", normalize)
        ),
        "next_states": arranged(targets, loops // n_actions).astype(np.int32),
        "rewards": arranged(rewards, 0.0),
        "terminated": arranged(ending, True),
        "in_costs": in_costs,
        "is_estimate": columns.has(_ESTIMATE) and bool(columns.flags(_ESTIMATE).any()),
        "state_labels": labels,
        "action_labels": action_labels,
    }
    if start is not None:
        return fields | {"start": _given_start(start, numbers)}
    if columns.has(_START):
        return fields | {"start": _start_in(columns, states, n_states, normalize)}
    return fields | {"start": _usual_start(fields)}


def to_table(model: OutcomeLists) -> dict[str, NDArray[Any]]:
    """See `MDP.table`."""
    pairs = np.repeat(np.arange(len(model.offsets) - 1), np.diff(model.offsets))
    states, actions = np.divmod(pairs, model.n_actions)
    labels = _distinct_labels(model)
    table = {
        "state": label_column(labels, states),
        "action": label_column(model.action_labels, actions),
        "probability": model.probabilities,
        "next_state": label_column(labels, model.next_states),
        "cost" if model.in_costs else "reward": (-1 if model.in_costs else 1) * model.rewards + 0.0,
        "terminated": model.terminated,
    }
    if not np.array_equal(model.start, _usual_start(vars(model))):
        table[_START] = model.start[states]
    if model.is_estimate:
        table[_ESTIMATE] = np.ones(len(states), dtype=bool)
    # In a table None is a gap, which only the next state of an ending may be.
    is_gap = np.array([label is None for label in labels]) & model.terminal if labels else None
    kept = np.ones(len(states), dtype=bool) if is_gap is None else ~is_gap[states]
    return {name: column[kept] for name, column in table.items()}


def _distinct_labels(model: OutcomeLists) -> Any:
    """A state that its observation does not tell from another becomes (observation, count)."""
    if not (model.observed and model.state_labels and model.hides_state):
        return model.state_labels
    shown, firsts, live = model.observed.shown, model.observed.firsts, ~model.terminal
    is_alone = (np.bincount(shown)[shown] == 1) | (live & (np.bincount(shown, live)[shown] == 1))
    counts = (np.arange(model.n_states) - firsts[shown]).tolist()
    return [
        label if alone else (label, count)
        for label, alone, count in zip(model.state_labels, is_alone, counts, strict=True)
    ]


def _columns_of(table: Any, names: dict[str, Any]) -> Columns:
    """A column that the user has named must be there. The others are looked for."""
    named = [] if names["terminated"] is None else ["terminated"]
    usual = {role: role for role in ("terminated", _START, _ESTIMATE) if role not in named}
    columns = (NestedColumns if is_nested(table) else Columns)(table, with_amounts(names) | usual)
    if not columns.has("probability") and "episode" in map(tidied, columns.unused):
        raise ValueError(
            "the table has episodes and no probabilities, so it looks like a log of steps; "
            "use learn_from_log(table, discount_factor)"
        )
    columns.require("state", "action", "probability", "next_state", *named)
    for header in () if columns.has("terminated") else columns.unused:
        if tidied(header).removeprefix("is") in _ENDINGS:
            raise ValueError(
                f"column {header!r} may say where episodes end; pass terminated={header!r} if it "
                "flags the outcomes that end them, and drop it otherwise"
            )
    return columns


def _listed(name: str, given: Any, numbers: Mapping[Hashable, int]) -> list[Any]:
    """From one label, which may be a tuple, or a collection of them."""
    if given is None:
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    labels = list(map(plain, cells_of(given)))
    if isinstance(given, (tuple, frozenset)) and (
        plain(given) in numbers or not any(label in numbers for label in labels)
    ):
        return [plain(given)] if given else []
    # Python would take flags and probabilities for the states 0 and 1.
    foreign = set(map(type, labels)) - set(map(type, numbers))
    are_flags = bool in foreign or (len(labels) > 2 and set(labels) == {0, 1})
    are_chances = (
        name == "start"
        and foreign == {float}
        and (set(labels) == {0, 1} or not set(labels) <= set(numbers))
    )
    if are_flags or are_chances or isinstance(given, Mapping):
        raise ValueError(
            f"{name} must name each of its states once, since a table gives them no order"
            + "; give probabilities as a dict by state" * (name == "start")
        )
    return list(dict.fromkeys(labels))


def _numbers_of(name: str, states: Iterable[Any], numbers: Mapping[Hashable, int]) -> list[int]:
    labels, example = list(map(plain, states)), next(iter(numbers))
    for label in labels:
        if label not in numbers:
            raise ValueError(
                f"there is {label!r} in {name}, but the table has no such state; "
                f"one it has is {example!r}"
            )
    return [numbers[label] for label in labels]


def _given_start(start: Any, numbers: Mapping[Hashable, int]) -> NDArray[np.float64]:
    if is_labelled(start, 1) and start.dtype.kind == "f":
        start = start.to_dict()
    if not isinstance(start, Mapping):
        start = _listed("start", start, numbers)
    chances, result = start_probabilities(start), np.zeros(len(numbers))
    result[_numbers_of("start", chances, numbers)] = list(chances.values())
    return result


def _start_in(
    columns: Columns, states: Integers, n_states: int, normalize: bool
) -> NDArray[np.float64]:
    given, start = columns.numbers(_START), np.zeros(n_states)
    start[states] = given
    if (differs := start[states] != given).any():
        other = columns.name_row(np.flatnonzero(states == states[differs.argmax()])[-1])
        columns.refuse(_START, int(differs.argmax()), f"unlike {other} of the same state")
    name = f"column {_START!r}, taken once for each state,"
    return summing_to_one(start, np.array([0, n_states]), lambda _: name, normalize)


def _usual_start(fields: Mapping[str, Any]) -> NDArray[np.float64]:
    arrays = (fields[name] for name in ("probabilities", "next_states", "rewards", "terminated"))
    return start_distribution(
        None, inert_states(fields["offsets"][:: fields["n_actions"]], *arrays)
    )
