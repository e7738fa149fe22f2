"""A learned model as an `MDP`."""

import numpy as np

from wia_rl.agents.memory.learned_model import LearnedModel
from wia_rl.mdp import MDP
from wia_rl.mdp.counts import Counts
from wia_rl.spaces import Flags, Spaces


def seen_mdp(model: LearnedModel, spaces: Spaces, allowed: Flags | None) -> MDP:
    """See `ModelAgent.model`. `allowed` holds the masks that the agent knows."""
    # Dyna-Q+ also keeps outcomes that it has only imagined.
    real = np.flatnonzero(model.probabilities[: model.length] > 0)
    if not len(real):
        raise ValueError("the agent has seen nothing yet, so it has no model; train it first")
    columns = model.states, model.actions, model.rewards, model.next_states, model.terminated
    counts = Counts.of(spaces.shape, *(each[real] for each in (*columns, model.probabilities)))
    # Bins have no labels, so the model keeps them to find an observation's state.
    is_binned = not spaces.observations.is_exact
    return counts.model(
        # A file from release 0.1.0 does not say where episodes began.
        model.starts if model.starts.any() else counts.tries.sum(axis=1) > 0,
        allowed,
        spaces=spaces if is_binned else None,
        samples=model.counts if is_binned else None,
        state_labels=spaces.as_labels(0),
        action_labels=spaces.as_labels(1),
        shows_numbers=spaces.shows_numbers,
    )
