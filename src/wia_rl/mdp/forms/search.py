"""Models from a function that lists outcomes, by a search of what can be reached."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from numbers import Integral
from typing import Any

import numpy as np

from wia_rl.checks import flag, whole_number
from wia_rl.mdp.forms.compiled_search import Stop, compiled_search
from wia_rl.mdp.forms.state_sets import start_probabilities
from wia_rl.mdp.graph import Integers, spans
from wia_rl.mdp.labels import check_pairs
from wia_rl.progress import Progress

_BY_STATE = "For the legal actions of each state, pass actions=lambda state: legal[state]"


def from_function(
    outcomes: Callable[[Any, Any], Iterable[Any] | None],
    start: Any,
    actions: int | Iterable[Any] | Callable[[Any], Iterable[Any]],
    in_costs: bool,
    max_states: int,
    max_outcomes: int,
    compiled: bool,
    progress: bool | None,
) -> dict[str, Any]:
    """The fields of `MDP.from_function`."""
    if not callable(outcomes):
        raise TypeError(
            f"outcomes must be a function, got a {type(outcomes).__name__}; "
            "read a table or a P with MDP.from_table(P)"
        )
    in_costs = flag("in_costs", in_costs)
    search = _Search(
        whole_number("max_states", max_states, 1), whole_number("max_outcomes", max_outcomes, 1)
    )
    starts = start_probabilities(start)
    _refuse_actions_by_state(actions, starts)
    for state in starts:
        search.state_numbers[state] = len(search.state_numbers)
    search.queue.extend(starts)
    explore = search.explore_compiled if flag("compiled", compiled) else search.explore
    with closing(Progress(None, progress, "state")) as bar:
        explore(outcomes, actions if callable(actions) else _distinct(actions), bar)
    return search.fields(list(starts.values()), in_costs)


def _distinct(actions: Any) -> tuple[Hashable, ...]:
    """The actions in order, once each; a number n stands for 0 to n − 1."""
    if isinstance(actions, Integral):
        return tuple(range(actions))
    try:
        return tuple(dict.fromkeys(actions))
    except TypeError as error:
        raise TypeError(
            f"actions must be a list of hashable values, or how many there are; got "
            f"{actions!r:.200}. {_BY_STATE}"
        ) from error


def _refuse_actions_by_state(actions: Any, starts: Iterable[Hashable]) -> None:
    """Of a dict only the keys would be read, and be taken for the actions."""
    if isinstance(actions, Mapping) and all(state in actions for state in starts):
        rows = list(actions.values())
        # Tuples of one length are more likely the move that each action stands for.
        are_moves = all(isinstance(row, tuple) and len(row) == len(rows[0]) for row in rows)
        if not are_moves and all(isinstance(row, (list, tuple, set, range)) for row in rows):
            raise TypeError(
                f"actions is a dict with the start among its keys. {_BY_STATE}; if its keys are "
                "the actions, pass a list of them"
            )


class _Search:
    """Numbers states and actions as they are met, and collects the outcomes in typed arrays."""

    def __init__(self, max_states: int, max_outcomes: int) -> None:
        self.max_states, self.max_outcomes = max_states, max_outcomes
        self.state_numbers: dict[Hashable, int] = {}
        self.action_numbers: dict[Hashable, int] = {}
        self.queue: list[Hashable] = []
        self.only_ended_in: set[int] = set()
        self.states, self.actions, self.stops = array("i"), array("i"), array("i")
        self.next_states, self.endings = array("i"), array("i")
        self.probabilities, self.rewards = array("d"), array("d")

    def explore(self, outcomes: Callable[[Any, Any], Any], actions: Any, bar: Progress) -> None:
        """List the pairs of every queued state. All in one loop, since calls would double it."""
        numbers, queue, only_ended_in = self.state_numbers, self.queue, self.only_ended_in
        add_probability, add_reward = self.probabilities.append, self.rewards.append
        add_next_state, action_numbers = self.next_states.append, self.action_numbers
        max_states, max_outcomes, by_state = self.max_states, self.max_outcomes, callable(actions)
        listed = kept = 0
        for state in queue:
            state_number, kept_before_state = numbers[state], kept
            for action in _distinct(actions(state)) if by_state else actions:
                action_number = action_numbers.setdefault(action, len(action_numbers))
                listed_before, kept_before = listed, kept
                for outcome in outcomes(state, action) or ():
                    listed += 1
                    if listed > max_outcomes:
                        raise _too_large("outcomes", max_outcomes, state)
                    try:
                        if len(outcome) == 3:
                            (probability, next_state, reward), ends = outcome, False
                        else:
                            probability, next_state, reward, ends = outcome
                        if probability == 0:
                            continue
                        add_probability(probability)
                        add_reward(reward)
                        number = numbers.get(next_state)
                    except (TypeError, ValueError) as error:
                        raise _malformed(state, action, outcome) from error
                    if number is None:
                        number = numbers[next_state] = len(numbers)
                        if number >= max_states:
                            raise _too_large("states", max_states, next_state)
                        only_ended_in.add(number)
                    if ends:
                        self.endings.append(kept)
                    elif number in only_ended_in:
                        only_ended_in.remove(number)
                        queue.append(next_state)
                    add_next_state(number)
                    kept += 1
                if kept > kept_before:
                    self.states.append(state_number)
                    self.actions.append(action_number)
                    self.stops.append(kept)
                elif listed > listed_before:
                    raise _impossible(state, action)
            if kept == kept_before_state:
                raise _stuck(state)
            bar.advance(1)

    def explore_compiled(self, outcomes: Any, actions: Any, bar: Progress) -> None:
        """The same, in the same order."""
        search = compiled_search(outcomes, self.queue, actions, self.max_states, self.max_outcomes)
        while search.stop is not Stop.DONE:
            explored = search.explored
            for name, found in search.advance().items():
                getattr(self, name).frombytes(found.tobytes())
            bar.advance(search.explored - explored)
            if search.stop is Stop.STATES:
                raise _too_large("states", self.max_states, search.label(self.max_states))
            if search.stop not in (Stop.DONE, Stop.FULL):
                state, action = search.position(actions)
                raise {
                    Stop.OUTCOMES: _too_large("outcomes", self.max_outcomes, state),
                    Stop.IMPOSSIBLE: _impossible(state, action),
                    Stop.STUCK: _stuck(state),
                    Stop.UNLIKE: _unlike(state, action),
                }[search.stop]
        self.action_numbers = {action: number for number, action in enumerate(actions)}
        self.state_numbers.update((label, number) for number, label in enumerate(search.labels()))
        self.only_ended_in = set(search.only_ended_in())

    def fields(self, start: list[float], in_costs: bool) -> dict[str, Any]:
        n_states, n_actions = len(self.state_numbers), len(self.action_numbers)
        check_pairs(n_states, n_actions)
        # States met only at the end of an episode were not explored: every action is a free
        # loop there, so that any policy may be given for them.
        ends = np.array(sorted(self.only_ended_in), dtype=np.int64)
        pairs = np.asarray(self.states, dtype=np.int64) * n_actions + np.asarray(self.actions)
        pairs = np.append(pairs, ends[:, None] * n_actions + np.arange(n_actions))
        ends, listed = ends.repeat(n_actions), len(self.next_states)
        stops = np.append(self.stops, listed + 1 + np.arange(len(ends)))
        counts, lengths = np.diff(stops, prepend=0), np.zeros(n_states * n_actions, dtype=np.int64)
        lengths[pairs] = counts
        order: Integers | slice = slice(None)
        if (pairs[1:] < pairs[:-1]).any():
            rising = np.argsort(pairs, kind="stable")
            order = spans((stops - counts)[rising], counts[rising])
        terminated = np.append(np.zeros(listed, dtype=bool), np.ones(len(ends), dtype=bool))
        terminated[np.asarray(self.endings)] = True
        rewards = np.append(self.rewards, np.zeros(len(ends)))[order]
        probabilities = np.append(self.probabilities, np.ones(len(ends)))[order]
        return {
            "n_states": n_states,
            "n_actions": n_actions,
            "offsets": np.append(0, np.cumsum(lengths)),
            "probabilities": probabilities,
            "next_states": np.append(self.next_states, ends.astype(np.int32))[order],
            "rewards": np.subtract(0.0, rewards, out=rewards) if in_costs else rewards,
            "terminated": terminated[order],
            "start": np.append(np.array(start, dtype=float), np.zeros(n_states - len(start))),
            "in_costs": in_costs,
            "state_labels": tuple(self.state_numbers),
            "action_labels": tuple(self.action_numbers),
        }


def _malformed(state: Hashable, action: Hashable, outcome: Any) -> TypeError:
    return TypeError(
        f"state {state!r}, action {action!r} lists {outcome!r}; expected a list of "
        "(probability, hashable next state, reward) or of those and terminated"
    )


def _impossible(state: Hashable, action: Hashable) -> ValueError:
    return ValueError(f"the probabilities of state {state!r}, action {action!r} sum to 0, not 1")


def _stuck(state: Hashable) -> ValueError:
    return ValueError(
        f"state {state!r} has no allowed action; if the episode ends there, "
        "give the outcomes that enter it a fourth item, terminated=True"
    )


def _unlike(state: Hashable, action: Hashable) -> TypeError:
    return TypeError(
        f"state {state!r}, action {action!r} lists an outcome that compiled=True cannot take: it "
        "must have three or four items, and its state the form of the start, with a whole number "
        "below 2**53 wherever that has one"
    )


def _too_large(what: str, limit: int, latest: Hashable) -> ValueError:
    return ValueError(
        f"the model has more than {limit:,} {what} (the latest state is {latest!r}); "
        f"bound the states, or raise max_{what} if it is finite"
    )
