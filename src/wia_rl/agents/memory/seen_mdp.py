"""A learned model as an `MDP`."""

from collections.abc import Hashable, Sequence

import numpy as np

from wia_rl.agents.memory.learned_model import LearnedModel
from wia_rl.mdp import MDP
from wia_rl.mdp.counts import Counts
from wia_rl.spaces import Flags, Spaces
from wia_rl.spaces.keys import key_of
from wia_rl.spaces.listed import Listed


def seen_mdp(model: LearnedModel, spaces: Spaces, allowed: Flags | None) -> MDP:
    """See `ModelAgent.model`. `allowed` holds the masks that the agent knows."""
    # Dyna-Q+ also keeps outcomes that it has only imagined.
    real = np.flatnonzero(model.probabilities[: model.length] > 0)
    if not len(real):
        raise ValueError("the agent has seen nothing yet, so it has no model; train it first")
    columns = model.states, model.actions, model.rewards, model.next_states, model.terminated
    counts = Counts.of(spaces.shape, *(each[real] for each in (*columns, model.probabilities)))
    return counts.model(
        # A file from release 0.1.0 does not say where episodes began.
        model.starts if model.starts.any() else counts.tries.sum(axis=1) > 0,
        allowed,
        state_labels=_labels(spaces, 0),
        action_labels=_labels(spaces, 1),
        shows_numbers=spaces.shows_numbers,
    )


def _labels(spaces: Spaces, axis: int) -> Sequence[Hashable] | None:
    """Those of the environment's own model if it has any, and else what it shows."""
    names = spaces.names(axis)[0]
    if isinstance(names, Listed):
        return names.members
    if names.plain_size or not names.is_exact:
        return None
    return [key_of(names.value(index)) for index in range(names.size)]
