"""A finite Markov decision process, and the ways to build, save and export one."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from wia_rl.mdp.estimates import samples_in_words
from wia_rl.mdp.forms.matrices import from_matrices
from wia_rl.mdp.forms.outcome_table import from_table, to_table
from wia_rl.mdp.forms.search import from_function
from wia_rl.mdp.forms.system_equation import (
    SystemEquation,
    from_system_equation,
    to_system_equation,
)
from wia_rl.mdp.labels import in_rising_order
from wia_rl.mdp.outcome_lists import OutcomeLists
from wia_rl.mdp.saving.model_files import read_model, write_model
from wia_rl.mdp.sealing import sealed_arrays


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDP(OutcomeLists):
    """The one definition of a problem that stepping, learning and planning all read.

    The pair (s, a) has the number `s * n_actions + a`, and its outcomes are the entries
    `offsets[pair]:offsets[pair + 1]` of the outcome arrays. A pair with no outcomes is forbidden.
    A next state may occur twice in a list, and a probability may be 0. A model cannot be edited:
    the constructor copies what it is given, and `dataclasses.replace` makes a changed one.
    Probabilities are scaled to sum to 1, which they must do within 1e-5, or within 0.05 if the
    constructor or a builder is given `normalize=True`.

    Attributes:
        offsets: Where each pair's outcomes begin; `n_states * n_actions + 1` entries.
        probabilities: Of each outcome.
        next_states: Of each outcome.
        rewards: Of each outcome. Costs are stored negated.
        terminated: Whether the outcome ends the episode, so that nothing after it counts.
        start: The probability of starting in each state.
        successes: Whether an episode whose last step is this outcome succeeded, if that is defined.
        in_costs: Whether the problem was stated in costs, which is how results are then shown.
        is_estimate: Whether it was counted from samples, whose error no solver's bound covers.
        state_labels: The user's name for each state, if any.
        action_labels: The user's name for each action, if any.
        states_as_met: The labels in the order that a builder met them, if it then sorted them.
        actions_as_met: The same for actions.
        shows_numbers: Whether its environment shows numbers, and the labels only explain them.
        observed: For a model derived from an environment, what that shows. States that share an
            observation share their label.
        spaces: For an estimate of an environment: how its observations, with any bins, and its
            actions are numbered as the model's.
        samples: For such an estimate, states × actions: how many outcomes were counted.
    """

    def __repr__(self) -> str:
        origin = f", {samples_in_words(self.samples)}" if self.is_estimate else ""
        return (
            f"MDP({self.n_states} states, {self.n_actions} actions, "
            f"{len(self.next_states)} outcomes{origin})"
        )

    @classmethod
    def from_function(
        cls,
        outcomes: Callable[[Any, Any], Iterable[Any] | None],
        start: Any,
        actions: int | Iterable[Any] | Callable[[Any], Iterable[Any]],
        *,
        in_costs: bool = False,
        max_states: int = 250_000,
        max_outcomes: int = 20_000_000,
        compiled: bool = False,
        progress: bool | None = None,
        normalize: bool = False,
    ) -> MDP:
        """The model of every state that can be reached from `start`, with labels kept.

        Args:
            outcomes: `outcomes(state, action)` returns or yields tuples `(probability, next_state,
                reward)` or `(probability, next_state, reward, terminated)`. With none, the action
                is forbidden there. States and actions are any hashable values.
            start: A state, a list of equally likely states, or a dict of their probabilities.
            actions: The actions, how many there are, or a function from a state to its actions.
            in_costs: Whether the third item of an outcome is a cost.
            max_states: More states than this are refused, so that an infinite model is too.
            max_outcomes: The same for outcomes.
            compiled: Whether to compile `outcomes`, which pays from a few million outcomes on.
                States and actions must then be numbers or flat tuples of numbers.
            progress: Whether to count the states on a bar. By default one appears after a second
                in a terminal or a notebook.
            normalize: Whether to take probabilities that were rounded, and scale them.

        Raises:
            CompileError: If `compiled` is true and the function cannot be compiled.
        """
        limits = max_states, max_outcomes
        fields = from_function(outcomes, start, actions, in_costs, *limits, compiled, progress)
        return cls._built(fields, normalize)

    @classmethod
    def from_table(
        cls,
        table: Any,
        *,
        state: Any = "state",
        action: Any = "action",
        probability: Any = "probability",
        next_state: Any = "next_state",
        reward: Any = None,
        cost: Any = None,
        terminated: Any = None,
        start: Any = None,
        terminal: Any = None,
        normalize: bool = False,
    ) -> MDP:
        """A model from a table with a row for each outcome, in any order and with any labels.

        Args:
            table: A data frame, a dict of columns, or Gymnasium's `P[state][action]`.
            state: The name of its column, or a list of names whose cells make a tuple.
            action: Likewise. An action with no rows in a state is forbidden there.
            probability: The name of its column.
            next_state: As `state`. It may be missing where the episode ends.
            reward: The name of its column. By default the table has "reward" or "cost".
            cost: In place of `reward`, to be minimised.
            terminated: The name of a column that flags endings; by default "terminated", if any.
            start: A state, a list of equally likely states, or a dict of their probabilities.
            terminal: A state or a list. Entering one ends the episode; its rows are ignored.
            normalize: Whether to take probabilities that were rounded, and scale them.
        """
        names = {
            "state": state,
            "action": action,
            "probability": probability,
            "next_state": next_state,
            "reward": reward,
            "cost": cost,
            "terminated": terminated,
        }
        return cls._built(from_table(table, names, start, terminal, normalize), normalize)

    @classmethod
    def from_matrices(
        cls,
        transitions: Any,
        rewards: Any = None,
        *,
        costs: Any = None,
        layout: Literal["sas", "ass", "ssa"] | None = None,
        pairs: tuple[ArrayLike, ArrayLike] | None = None,
        paid_on: Literal["entering", "leaving"] | None = None,
        allowed: Any = None,
        start: Any = None,
        terminal: Any = None,
        state_labels: Iterable[Hashable] | None = None,
        action_labels: Iterable[Hashable] | None = None,
        normalize: bool = False,
    ) -> MDP:
        """A model from transition matrices, which are copied and never made dense.

        DataFrames and Series are aligned by their labels, which become the model's.

        Args:
            transitions: Dense S×A×S or A×S×S; (S·A)×S with the row s·A + a, dense or sparse; or
                a list or a dict of one S×S matrix an action.
            rewards: One number, a vector by state, S×A by pair (where −inf forbids the pair), or
                by transition in any of the forms of `transitions`.
            costs: In place of `rewards`, to be minimised.
            layout: The order of the axes, needed for a dense array when S equals A, and for S×S×A.
            pairs: The state and the action of each row, if only allowed pairs have one.
            paid_on: When an amount by state is paid; needed for that form.
            allowed: S×A flags, or the actions of each state. Forbidden pairs' rows are ignored.
            start: A state, a list of equally likely states, or S probabilities. By default, all
                states that are not terminal are equally likely.
            terminal: States, or S flags. Entering one ends the episode; its rows are ignored.
            state_labels: A name for each state, in the order of the arrays. `start` and
                `terminal` then take these names.
            action_labels: The same for actions.
            normalize: Whether to take probabilities that were rounded, and scale them.
        """
        fields = from_matrices(
            transitions,
            layout,
            pairs,
            normalize,
            rewards=rewards,
            costs=costs,
            paid_on=paid_on,
            allowed=allowed,
            start=start,
            terminal=terminal,
            state_labels=state_labels,
            action_labels=action_labels,
        )
        return cls._built(fields, normalize)

    @classmethod
    def from_system_equation(
        cls,
        next_states: ArrayLike,
        probabilities: ArrayLike,
        allowed: Any = None,
        *,
        rewards: ArrayLike | None = None,
        costs: ArrayLike | None = None,
        paid_on: Literal["entering", "leaving"] | None = None,
        start: Any = None,
        terminal: Any = None,
        state_labels: Iterable[Hashable] | None = None,
        action_labels: Iterable[Hashable] | None = None,
        normalize: bool = False,
    ) -> MDP:
        """A model from the arrays F[x, u, w], P[x, u, w] and U[x, u] of a system equation.

        Under action u and disturbance w, which has the probability P[x, u, w], state x moves to
        F[x, u, w]. Entries of probability 0 and those of forbidden pairs are ignored. Rewards or
        costs are by state, by pair or by (x, u, w); the rest is as in `from_matrices`.
        F holds positions on its first axis, with or without labels.
        """
        fields = from_system_equation(
            next_states,
            probabilities,
            allowed=allowed,
            rewards=rewards,
            costs=costs,
            paid_on=paid_on,
            start=start,
            terminal=terminal,
            state_labels=state_labels,
            action_labels=action_labels,
        )
        return cls._built(fields, normalize)

    @classmethod
    def _built(cls, fields: dict[str, Any], normalize: bool) -> MDP:
        return cls._of_fields(in_rising_order(fields), normalize)

    @classmethod
    def _of_fields(cls, fields: dict[str, Any], normalize: bool = False) -> MDP:
        """It takes over the arrays, and those derived ones that came with them."""
        fields = sealed_arrays(fields)
        known = {
            name: fields.pop(name) for name in fields.keys() & {"expected_rewards", "is_dense"}
        }
        model = cls(**fields, normalize=normalize)
        vars(model).update(known)
        return model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> MDP:
        """What `save` wrote, or a `ValueError` that says why not. No code in the file is run."""
        return read_model(path, cls._of_fields)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to exactly this path. A label that a file cannot hold is a `TypeError`."""
        write_model(path, self)

    def table(self) -> dict[str, NDArray[Any]]:
        """Columns with a row for each outcome, which `pandas.DataFrame` and `from_table` take."""
        return to_table(self)

    def to_system_equation(self) -> SystemEquation:
        """The arrays F, P, U and the costs g of a system equation with the same values.

        A system equation cannot end an episode. So if an ending leads to a state that is not a
        free loop, as CliffWalking's does, it is led to one extra, last state that is.
        """
        return to_system_equation(self)
