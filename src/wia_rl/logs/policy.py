"""What `learn_from_log` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from wia_rl.logs.evidence import Pairs
from wia_rl.mdp.cells import label_column
from wia_rl.mdp.graph import Integers, entries_of_rows
from wia_rl.mdp.labels import are_whole_numbers
from wia_rl.planning.bellman import Flags, Floats
from wia_rl.policies import Choices
from wia_rl.spaces import NONE, Growing, Listed, Spaces
from wia_rl.spaces.keys import key_of


class Chances:
    """The actions that each logged state may take. The last row is empty, for any other state."""

    def __init__(self, pairs: Pairs, policy: Floats) -> None:
        log, taken = pairs.log, (policy > 0) & (pairs.counts > 0)
        logged = np.flatnonzero(log.visits)
        self.labels = [log.state_labels[state] for state in logged.tolist()]
        self.spaces = Spaces(Growing(map(key_of, self.labels)), Listed(log.action_labels))
        self.fallback = np.bincount(log.actions) / len(log.actions)
        lengths = np.bincount(pairs.states[taken], minlength=log.shape[0])[logged]
        self.offsets = np.concatenate([[0], lengths, [0]]).cumsum()
        self.actions, self.chances = pairs.actions[taken], policy[taken]
        self.counts = pairs.counts[taken]

    def decide(self, states: Any, masks: Flags | None) -> Floats:
        """The probabilities in one state or several. `NONE` is a state that the log lacks."""
        rows = np.ravel(np.where(states == NONE, len(self.labels), states))
        entries, lengths = entries_of_rows(self.offsets, rows)
        table = np.zeros((len(rows), len(self.fallback)))
        table[np.arange(len(rows)).repeat(lengths), self.actions[entries]] = self.chances[entries]
        table = table.reshape(*np.shape(states), -1)
        allowed = True if masks is None else masks
        table *= allowed
        table = np.where(table.any(axis=-1, keepdims=True), table, self.fallback * allowed)
        totals = table.sum(axis=-1, keepdims=True)
        return table / np.where(totals > 0, totals, 1.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogPolicy:
    """A policy that was learned from a log, and what it is worth.

    Values are discounted totals of reward from the states in which the log's episodes began. In a
    state that the log lacks, the policy takes each action as often as the whole log does.

    Attributes:
        estimate: Its value, by episodes that were held out of the fit.
        low: The lower end of a 95% interval for that.
        high: The upper end.
        behaviour_value: The estimated value of the logged behaviour.
        coverage: The share of its discounted steps whose state and action the held-out part shows.
        is_behaviour: Whether nothing better was found, so that this is the logged behaviour.
        shortage: Why the data are too little, if they are. The estimates are then NaN.
        discount_factor: The discount under which the values hold.
        in_costs: Whether the log had costs, which the `repr` then shows.
    """

    estimate: float
    low: float
    high: float
    behaviour_value: float
    coverage: float
    is_behaviour: bool
    shortage: str | None
    discount_factor: float
    in_costs: bool
    _chances: Chances
    _rng: np.random.Generator

    def __repr__(self) -> str:
        if self.shortage:
            return f"LogPolicy(the logged behaviour; too little data: {self.shortage})"
        what, sign = ("cost", -1) if self.in_costs else ("value", 1)
        low, high = sorted((sign * self.low + 0.0, sign * self.high + 0.0))
        rival = f"logged behaviour {sign * self.behaviour_value + 0.0:.4g}"
        return (
            f"LogPolicy(estimated {what} {sign * self.estimate + 0.0:.4g}, 95% interval {low:.4g} "
            f"to {high:.4g}, {'no better than the ' * self.is_behaviour}{rival}, "
            f"coverage {self.coverage:.0%})"
        )

    def probabilities(self, state: Any) -> dict[Any, float]:
        """The chance of each action that the policy may take in this state."""
        chances = self._chances
        row, actions = chances.spaces.observations.find(state), chances.spaces.actions
        numbers, shares = np.arange(actions.size), chances.fallback
        if row != NONE:
            entries = slice(*chances.offsets[row : row + 2])
            numbers, shares = chances.actions[entries], chances.chances[entries]
        return dict(zip(map(actions.value, numbers.tolist()), shares.tolist(), strict=True))

    def action(self, state: Any, allowed: Any = None) -> Any:
        """Draw an action from `probabilities(state)`, or from those among the `allowed` actions."""
        spaces, mask = self._chances.spaces, None
        if allowed is not None:
            if _looks_like_flags(allowed, spaces.actions.value(0)):
                raise ValueError(
                    "allowed must list actions, each once; for a mask, pass np.flatnonzero(mask)"
                )
            mask = np.isin(np.arange(spaces.actions.size), list(map(spaces.actions.find, allowed)))
            if not mask.any():
                raise ValueError(f"the log shows none of the actions {allowed!r:.200}")
        running = self._chances.decide(spaces.observations.find(state), mask).cumsum()
        return spaces.actions.value(int((running > self._rng.random() * running[-1]).argmax()))

    def table(self) -> dict[str, Any]:
        """Columns for pandas: `state`, `action`, `probability`, and the pair's logged `count`.

        Whole-number labels rise, and others are in the order of the log.
        """
        chances = self._chances
        states = np.arange(len(chances.labels) + 1).repeat(np.diff(chances.offsets))
        actions = list(map(chances.spaces.actions.value, range(len(chances.fallback))))
        columns = {
            "state": label_column(chances.labels, states),
            "action": label_column(actions, chances.actions),
            "probability": chances.chances,
            "count": chances.counts,
        }
        order = np.lexsort((_places(actions)[chances.actions], _places(chances.labels)[states]))
        return {name: column[order] for name, column in columns.items()}

    def _as_choices(self) -> Choices:
        return Choices(self._chances.decide, self._chances.spaces, of_agent=True)


def _looks_like_flags(allowed: Any, an_action: Any) -> bool:
    """Gymnasium's masks are of int8."""
    items = [key_of(item) for item in allowed]
    if set(items) - {0, 1} or not items:
        return False
    is_typed_so = type(items[0]) is bool or getattr(allowed, "dtype", None) == np.int8
    return len(set(items)) < len(items) or (is_typed_so and type(an_action) is not bool)


def _places(labels: list[Any]) -> Integers:
    """Where each label stands in a table."""
    if not are_whole_numbers(labels):
        return np.arange(len(labels))
    return np.array(labels, dtype=object).argsort().argsort()
