"""Any form of a policy as a checked table for one problem."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp import MDP
from wia_rl.policies.asking import asker_for, table_from_asking
from wia_rl.policies.by_hand import as_mapping, table_from_array, table_from_dict
from wia_rl.policies.choices import Choices, Decide, translated
from wia_rl.problem import Subject
from wia_rl.spaces import NONE, Flags, Listed, Spaces

# Loose enough for probabilities that were computed in float32.
_SUM_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Policy:
    """A table, in one of the forms that `choices` describes, and what it is for."""

    table: NDArray[Any]
    subject: Subject

    @property
    def is_schedule(self) -> bool:
        """Whether the actions depend on the step."""
        return self.table.ndim == 2 and self.table.dtype.kind != "f"

    @property
    def blank(self) -> Flags:
        """The states for which it has no action."""
        if self.table.dtype.kind == "f":
            return np.logical_not(self.table.any(axis=1))  # type: ignore[no-any-return,unused-ignore]
        return (np.atleast_2d(self.table) == NONE).any(axis=0)  # type: ignore[no-any-return,unused-ignore]

    def timeless(self) -> NDArray[Any]:
        """The table, if it is the same at every step."""
        if self.is_schedule:
            raise TypeError(
                "this policy changes with time; pass one step of it, solution.policy[t]"
            )
        return self.table

    def for_steps(self, limit: int) -> "Policy":
        """The policy for episodes of up to this many steps."""
        if self.is_schedule and len(self.table) < limit:
            raise ValueError(
                f"the policy covers {len(self.table)} steps, but an episode may take {limit}. "
                f"Plan for that horizon, or pass max_steps={len(self.table)}"
            )
        return replace(self, table=self.table[:limit]) if self.is_schedule else self

    def completed(self, model: MDP) -> tuple["Policy", Flags | None]:
        """With an allowed action everywhere, and the states where that was a real choice, if any.

        Raises if play can get to one of those.
        """
        policy = self
        if self.subject.allowed is not model.allowed and not model.allowed.all():
            policy = _checked(self.table, replace(self.subject, allowed=model.allowed))
        if not (blank := policy.blank).any():
            return policy, None
        table, fillers = policy.table.copy(), model.allowed[blank].argmax(axis=1)
        if table.dtype.kind == "f":
            table[np.flatnonzero(blank), fillers] = 1.0
        else:
            table[..., blank] = fillers
        policy = replace(policy, table=table)
        undecided = blank & ~model.terminal & (model.allowed.sum(axis=1) > 1) & ~_idle(model)
        if not undecided.any():
            return policy, None
        if (lacking := undecided & policy._reached(model)).any():
            raise ValueError(self.subject.lacks(int(lacking.argmax())))
        return policy, undecided

    def taken(self) -> Flags:
        """States × actions: what it may do, at any step."""
        if self.table.dtype.kind == "f":
            return self.table > 0
        taken = np.zeros((self.table.shape[-1], self.subject.spaces.actions.size + 1), bool)
        taken[np.arange(len(taken)), self.table] = True
        return taken[:, :-1]

    def _reached(self, model: MDP) -> Flags:
        used = self.taken().ravel().repeat(np.diff(model.offsets))
        return model.reached_by(used & (model.probabilities > 0) & ~model.terminated)


def read_policy(policy: Any, subject: Subject) -> Policy:
    """Match a policy with the subject's states and actions, and check it."""
    if (ask := asker_for(policy)) and not _has_own_table(policy):
        table = table_from_asking(ask, subject)
    elif hasattr(policy, "_as_choices"):
        table = translated(policy._as_choices(), subject)(subject.rows, subject.allowed)
    elif hasattr(policy, "get_policy"):
        return read_policy(policy.get_policy(), subject)
    elif (mapping := as_mapping(policy)) is not None:
        table = table_from_dict(mapping, subject)[subject.rows]
    elif subject.whole_spaces:
        whole = subject.whole_spaces()
        choices = Choices.fixed(table_from_array(policy, whole.shape), whole, of_agent=True)
        table = translated(choices, subject)(subject.rows, None)
    else:
        table = table_from_array(policy, (len(subject.rows), subject.spaces.actions.size))
    return _checked(table, subject)


def decider_for(policy: Any, subject: Subject) -> Decide | None:
    """How one of our agents decides under masks that turn up in play. None for any other form."""
    choices: Choices | None = policy._as_choices() if hasattr(policy, "_as_choices") else None
    return translated(choices, subject) if choices and choices.of_agent else None


def plans_by_step(policy: Any) -> bool:
    """Whether what `decider_for` gives has an action for each step."""
    return hasattr(policy, "_as_choices") and policy._as_choices().by_step


def rows_of(policy: Any) -> Spaces | Listed | None:
    """An agent's spaces, or the states that a solution or a dict names."""
    if hasattr(policy, "_as_choices"):
        choices = policy._as_choices()
        return choices.spaces if choices.of_agent else choices.spaces.state_labels  # type: ignore[no-any-return]
    mapping = as_mapping(policy)
    return Listed(list(mapping)) if mapping else None


def _has_own_table(policy: Any) -> bool:
    """An agent from elsewhere may break ties at random when it is asked."""
    return hasattr(policy, "get_policy") and not hasattr(policy, "_as_choices")


def _checked(table: NDArray[Any], subject: Subject) -> Policy:
    """Whatever a terminal state's row holds, it is never an error."""
    allowed, n_actions = subject.allowed, subject.spaces.actions.size
    if table.dtype.kind == "f":
        totals = table.sum(axis=1)
        sound = (table >= 0).all(axis=1) & (np.abs(totals - 1) <= _SUM_TOLERANCE)
        wrong = ~sound & table.any(axis=1)
        cleaned = np.where(sound[:, None], table, 0.0) / np.where(sound, totals, 1.0)[:, None]
        fault = "is not probabilities that sum to 1 (for a table of action values, pass its argmax)"
    else:
        outside = (table < NONE) | (table >= n_actions)
        wrong, cleaned = np.atleast_2d(outside).any(axis=0), np.where(outside, NONE, table)
        fault = f"is outside the actions, 0 to {n_actions - 1}"
    policy = Policy(cleaned, subject)
    forbidden = None if allowed is None else policy.taken() & ~allowed
    faulty = wrong if forbidden is None else wrong | forbidden.any(axis=1)
    if not faulty.any():
        return policy
    serious = faulty if subject.model is None else faulty & ~subject.model.terminal
    if serious.any():
        state = int(serious.argmax())
        name = subject.name_state(state)
        if forbidden is not None and not wrong[state]:
            action = subject.spaces.names(1)[0].value(int(forbidden[state].argmax()))
            raise ValueError(f"the policy takes a forbidden action: {name}, action {action!r}")
        entry = f"row {table[state]}" if table.dtype.kind == "f" else f"action {table[..., state]}"
        raise ValueError(f"the policy's {entry} in {name} {fault}")
    if table.dtype.kind == "f":
        cleaned[faulty] = 0.0
    else:
        cleaned[..., faulty] = NONE
    return policy


def _idle(model: MDP) -> Flags:
    """The states that only loop, for nothing: an ending, in a model that does not flag them."""
    owners = model.outcome_states()
    busy = (model.probabilities > 0) & ((model.next_states != owners) | (model.rewards != 0))
    idle: Flags = np.bincount(owners[busy], minlength=model.n_states) == 0
    return idle
