"""What a loaded result has in place of its model."""

from __future__ import annotations

import hashlib
from typing import Any, NoReturn

import numpy as np

from wia_rl.files import Arrays, checked_array
from wia_rl.mdp import MDP
from wia_rl.mdp.saving.names import pack_names, unpack_names
from wia_rl.mdp.sealing import sealed_arrays
from wia_rl.problem import NoModelError

_OUTCOMES = ("offsets", "probabilities", "next_states", "rewards", "terminated")


def _missing(outline: Outline) -> NoReturn:
    raise NoModelError(
        "this is the model of a loaded solution, whose file holds no transitions. Use the model "
        "itself, which model.save keeps, or attach it: Solution.load(path, model=model)"
    )


class Outline(MDP):
    """A model's states and actions, with an error for whoever asks for its outcomes."""

    fingerprint: str
    offsets = probabilities = next_states = property(_missing)
    rewards = terminated = successes = property(_missing)

    def __init__(self, **fields: Any) -> None:
        if "fingerprint" not in fields:
            _missing(self)
        vars(self).update(sealed_arrays(fields))
        self._take_labels()
        self._check_start()

    def __repr__(self) -> str:
        size = f"{self.n_states} states, {self.n_actions} actions"
        return f"MDP({size}, without its outcomes{', estimated' * self.is_estimate})"

    def check_is_of(self, model: MDP, source: str) -> None:
        """Raise unless this outlines that model."""
        differences = {
            "size": self.allowed.shape != model.allowed.shape,
            "labels": self.state_labels != model.state_labels
            or self.action_labels != model.action_labels,
            "transitions, rewards or start": self.fingerprint != _fingerprint(model),
            "kind": (self.in_costs, self.is_estimate) != (model.in_costs, model.is_estimate),
        }
        for what, differs in differences.items():
            if differs:
                raise ValueError(f"{source} is for another model: the two differ in their {what}")


def pack_outline(model: MDP, arrays: Arrays) -> dict[str, Any]:
    """The header's entries. What goes with them is added to `arrays`."""
    arrays |= {name: getattr(model, name) for name in ("allowed", "start", "terminal", "reached")}
    if model.samples is not None:
        arrays["unmet"] = model.unmet
    return pack_names(model, arrays) | {"fingerprint": _fingerprint(model)}


def unpack_outline(header: dict[str, Any], arrays: Arrays) -> Outline:
    """The outline in a file, checked."""
    allowed = checked_array(arrays, "allowed", np.bool_, (None, None))
    if not (allowed.size and allowed.any(axis=1).all()):
        raise ValueError("each state must have an allowed action")
    each = allowed.shape[:1]
    unmet = {"unmet": checked_array(arrays, "unmet", np.bool_, each)} if "unmet" in arrays else {}
    return Outline(
        **unmet,
        allowed=allowed,
        start=checked_array(arrays, "start", np.float64, each),
        terminal=checked_array(arrays, "terminal", np.bool_, each),
        reached=checked_array(arrays, "reached", np.bool_, each),
        fingerprint=header["fingerprint"],
        **unpack_names(header, arrays, allowed.shape),
    )


def _fingerprint(model: MDP) -> str:
    if isinstance(model, Outline):
        return model.fingerprint
    digest = hashlib.sha256()
    for name in (*_OUTCOMES, "start"):
        digest.update(getattr(model, name))
    return digest.hexdigest()
