"""What the array forms of a model share: rewards, masks, starts and terminal states."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.checks import flags
from wia_rl.mdp.forms.state_sets import start_distribution, state_set
from wia_rl.mdp.graph import Integers
from wia_rl.mdp.labels import Labels, named


def assemble(
    shape: tuple[int, int],
    pairs: Integers,
    next_states: NDArray[Any],
    probabilities: NDArray[Any],
    by_transition: Callable[[Any, str], NDArray[Any]],
    *,
    rewards: Any,
    costs: Any,
    paid_on: str | None,
    allowed: Any,
    start: Any,
    terminal: Any,
    state_labels: Labels,
    action_labels: Labels,
) -> dict[str, Any]:
    """A model's fields, from outcomes sorted by pair.

    `by_transition(table, name)` reads one amount for each outcome from a table of the same form
    as the transitions.
    """
    n_states, n_actions = shape
    if n_states == 0 or n_actions == 0:
        raise ValueError("a model needs at least one state and one action")
    if (rewards is None) == (costs is None):
        raise TypeError("give exactly one of rewards= and costs=")
    name, table, sign = ("rewards", rewards, 1.0) if costs is None else ("costs", costs, -1.0)
    ends = np.zeros(n_states, dtype=bool)
    if terminal is not None:
        ends = state_set("terminal", terminal, n_states)
    mask = action_mask(allowed, shape).ravel()
    live = np.repeat(~ends, n_actions)

    amounts, by_pair = _small_table(table, shape), None
    if amounts is not None and amounts.shape == (n_states,):
        _check_by_state(amounts, name, paid_on, ends, state_labels)
        amounts = amounts[next_states if paid_on == "entering" else pairs // n_actions]
    elif paid_on is not None:
        raise ValueError(f"paid_on applies only to {name} given as {n_states} numbers, one a state")
    elif amounts is not None:
        by_pair = np.broadcast_to(amounts.ravel(), mask.shape)
        mask &= sign * by_pair != -np.inf
        amounts = by_pair[pairs]
    else:
        amounts = by_transition(table, name)

    kept = (mask & live)[pairs]
    if not kept.all():
        pairs, next_states = pairs[kept], next_states[kept]
        probabilities, amounts = probabilities[kept], amounts[kept]
    counts = np.bincount(pairs, minlength=mask.size)
    empty = mask & live & (counts == 0)
    if empty.any():
        state, action = divmod(int(empty.argmax()), n_actions)
        raise ValueError(
            f"the probabilities of {named('state', state_labels, state)}, "
            f"{named('action', action_labels, action)} sum to 0, not 1; "
            "forbid the action with allowed=, or list the state in terminal="
        )
    probabilities = probabilities.astype(float, copy=False)

    # A terminal state's own rows become free loops, whatever they held.
    mask |= np.repeat(ends & ~mask.reshape(shape).any(axis=1), n_actions)
    loops = np.flatnonzero(mask & ~live)
    if len(loops):
        places = np.searchsorted(pairs, loops)
        next_states = np.insert(next_states, places, loops // n_actions)
        probabilities = np.insert(probabilities, places, 1.0)
        amounts = np.insert(amounts, places, 0.0)
        counts[loops] = 1
    fields = {
        "n_states": n_states,
        "n_actions": n_actions,
        "offsets": np.append(0, np.cumsum(counts)),
        "probabilities": probabilities,
        "next_states": next_states.astype(np.int32),
        "rewards": sign * amounts.astype(float, copy=False) + 0.0,
        "terminated": ends[next_states],
        "start": start_distribution(start, ends),
        "in_costs": costs is not None,
        "state_labels": state_labels,
        "action_labels": action_labels,
    }
    if by_pair is not None:
        # These are the means already, so the model need not average its outcomes to find them.
        expected = np.where(mask, np.where(live, sign * by_pair + 0.0, 0.0), -np.inf)
        fields["expected_rewards"] = expected.reshape(shape)
    return fields


def action_mask(allowed: Any, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """`allowed=` as a new array of flags."""
    return np.ones(shape, dtype=bool) if allowed is None else flags("allowed", allowed, shape)


def holds_sparse(table: Any) -> bool:
    """Whether this is a sparse matrix, or a list with one in it."""
    if isinstance(unboxed(table), (list, tuple)):
        return any(hasattr(item, "tocsr") for item in table)
    return hasattr(table, "tocsr")


def unboxed(table: Any) -> Any:
    """An array of objects, in which pymdptoolbox keeps a matrix for each action, as a list."""
    return table.tolist() if isinstance(table, np.ndarray) and table.dtype == object else table


def _small_table(table: Any, shape: tuple[int, int]) -> NDArray[np.float64] | None:
    """The table if it is one number, or one for each state or pair."""
    if getattr(table, "shape", None) == shape and hasattr(table, "toarray"):
        table = table.toarray()
    if holds_sparse(table):
        return None
    array = np.asarray(unboxed(table))
    small = array.shape in ((), shape[:1], shape, (shape[0] * shape[1],))
    return array.astype(float) if small else None


def _check_by_state(
    amounts: NDArray[np.float64],
    name: str,
    paid_on: str | None,
    ends: NDArray[np.bool_],
    labels: Labels,
) -> None:
    if paid_on not in ("entering", "leaving"):
        raise ValueError(
            f'{name} by state need paid_on="entering" or paid_on="leaving", got {paid_on!r}'
        )
    lost = ends & (amounts != 0)
    if paid_on == "leaving" and lost.any():
        raise ValueError(
            f"terminal {named('state', labels, lost.argmax())} is never left, so its entry in "
            f"{name}, {amounts[lost.argmax()]:g}, would not be paid; "
            'set it to 0 or use paid_on="entering"'
        )
