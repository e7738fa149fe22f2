"""A result as columns, with a row for each state as the user knows it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp import MDP
from wia_rl.mdp.cells import label_column
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Floats
from wia_rl.planning.by_label import shared_numbers, speakers
from wia_rl.spaces import Indexer, Indices
from wia_rl.spaces.indexers import Binned, Product
from wia_rl.spaces.keys import key_of

Columns = dict[str, NDArray[Any]]

CAVEAT = "no bound covers its sampling error"


class Rows:
    """Makes the columns of a result whose figures have this error. Hidden states share a row."""

    def __init__(self, model: MDP, error: float) -> None:
        self._model, self._error = model, error
        self._states = speakers(model) if model.hides_state else np.arange(model.n_states)

    def table(self, policy: Integers | None, figures: Columns) -> Columns:
        """The figures between the other columns. A policy with steps has all rows for each."""
        model, states = self._model, self._states
        first = {"state": label_column(model.state_labels, states)}
        if model.spaces and not model.spaces.observations.is_exact:
            first |= _bounds(model.spaces.observations, states, "")
        last = {"terminal": (model.terminal & ~model.unmet)[states]}
        if model.is_estimate:
            last["estimate"] = np.array([CAVEAT], object).repeat(len(states))
        if policy is None:
            return first | figures | last
        if policy.ndim == 2:
            first, last = (
                {name: np.tile(column, len(policy)) for name, column in part.items()}
                for part in (first, last)
            )
            first = {"step": np.arange(len(policy)).repeat(len(states))} | first
        actions = label_column(model.action_labels, policy[..., model._stand_ins[states]].ravel())
        return first | {"action": actions} | figures | last

    def amounts(self, rewards: Floats) -> Floats:
        """In costs if the model is; NaN where the states behind an observation differ."""
        shared = shared_numbers(self._model, rewards, self._error)
        return 0.0 - shared if self._model.in_costs else shared.copy()

    def by_action(self, name: str, rewards: Floats) -> Columns:
        """From states × actions, a column of amounts for each action."""
        labels = self._model.action_labels or range(self._model.n_actions)
        return {
            f"{name}[{label!r}]": self.amounts(column)
            for label, column in zip(labels, rewards.T, strict=True)
        }

    def totals(self, shares: Floats) -> Floats:
        """The sum over the states behind each observation."""
        observed = self._model.observed
        return np.add.reduceat(shares, observed.firsts) if observed else shares.copy()


def _bounds(indexer: Indexer, numbers: Indices, path: str) -> Columns:
    """Where each bin lies. `path` leads to this part of the observation."""
    columns: Columns = {}
    if isinstance(indexer, Product):
        digits = np.unravel_index(numbers, indexer.sizes)
        for key, part, digit in zip(indexer.keys, indexer.parts, digits, strict=True):
            columns |= _bounds(part, digit, f"{path}[{key!r}]")
    elif isinstance(indexer, Binned):
        bins = indexer.discretizer
        for dimension, place in enumerate(np.unravel_index(numbers, bins.bins)):
            edges = np.concatenate([[-np.inf], bins.edges[dimension], [np.inf]])
            columns[f"low{path}[{dimension}]"] = edges[place]
            columns[f"high{path}[{dimension}]"] = edges[place + 1]
    else:
        members = [key_of(indexer.value(number)) for number in range(indexer.size)]
        columns[f"state{path}"] = label_column(members, numbers)
    return columns
