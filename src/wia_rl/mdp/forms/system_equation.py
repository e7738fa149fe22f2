"""Models as a system equation: the next state is F[x, u, w] with probability P[x, u, w]."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.forms.alignment import Alignment
from wia_rl.mdp.forms.assembly import action_mask, assemble
from wia_rl.mdp.outcome_lists import OutcomeLists


class SystemEquation(NamedTuple):
    """The arrays F, P, U and g, by state x, action u and disturbance w.

    Attributes:
        next_states: F[x, u, w]. Unused entries hold x.
        probabilities: P[x, u, w]. Unused entries hold 0.
        allowed: U[x, u].
        costs: g[x, u, w], which is minus the reward.
    """

    next_states: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    allowed: NDArray[np.bool_]
    costs: NDArray[np.float64]


def from_system_equation(next_states: Any, probabilities: Any, **settings: Any) -> dict[str, Any]:
    """The fields of `MDP.from_system_equation`."""
    targets, chances = np.asarray(next_states), np.asarray(probabilities)
    if targets.ndim != 3 or chances.shape != targets.shape:
        raise ValueError(
            "next_states and probabilities must both be states x actions x disturbances, "
            f"got the shapes {targets.shape} and {chances.shape}"
        )
    n_states, n_actions, n_disturbances = targets.shape
    shape = (n_states, n_actions)
    alignment = Alignment(None, settings)
    alignment.transitions(targets)
    settings = alignment.settings(shape)
    used = (chances != 0) & action_mask(settings["allowed"], shape)[:, :, None]
    wrong = used & ~((targets >= 0) & (targets < n_states) & (targets == np.floor(targets)))
    if wrong.any():
        state, action, disturbance = np.argwhere(wrong)[0]
        raise ValueError(
            f"{alignment.states.name(state)}, {alignment.actions.name(action)} has the next state "
            f"{targets[state, action, disturbance]}, but the states are 0 to {n_states - 1}"
        )

    def by_transition(table: Any, name: str) -> NDArray[Any]:
        if np.shape(table) != used.shape:
            raise ValueError(
                f"{name} must be by state ({n_states},), by pair {shape} or by disturbance "
                f"{used.shape}, got the shape {np.shape(table)}"
            )
        amounts: NDArray[np.float64] = np.asarray(table, dtype=float)[used]
        return amounts

    return assemble(
        shape,
        np.flatnonzero(used) // n_disturbances,
        targets[used].astype(np.int32),
        chances[used],
        by_transition,
        **settings,
    )


def to_system_equation(model: OutcomeLists) -> SystemEquation:
    """See `MDP.to_system_equation`."""
    lengths = np.diff(model.offsets)
    pairs = np.repeat(np.arange(len(lengths)), lengths)
    states, actions = np.divmod(pairs, model.n_actions)
    ending = (model.probabilities > 0) & model.terminated
    redirected = ending & ~model.free_loops()[model.next_states]

    size = model.n_states + int(redirected.any())
    shape = (size, model.n_actions, int(lengths.max()))
    next_states = np.empty(shape, dtype=np.int32)
    next_states[:] = np.arange(size)[:, None, None]
    probabilities, costs = np.zeros(shape), np.zeros(shape)
    places = (states, actions, np.arange(len(pairs)) - model.offsets[pairs])
    next_states[places] = np.where(redirected, model.n_states, model.next_states)
    probabilities[places] = model.probabilities
    probabilities[model.n_states :, :, 0] = 1.0
    costs[places] = 0.0 - model.rewards
    return SystemEquation(next_states, probabilities, np.asarray(probabilities.any(axis=2)), costs)
