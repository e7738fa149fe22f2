"""A finite Markov decision process as outcome lists in flat arrays."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wia_rl.checks import flag
from wia_rl.mdp.averages import row_means
from wia_rl.mdp.estimates import number_in, samples_in_words, stand_ins
from wia_rl.mdp.forms.matrices import from_matrices
from wia_rl.mdp.forms.outcome_table import from_table, to_table
from wia_rl.mdp.forms.search import from_function
from wia_rl.mdp.forms.system_equation import (
    SystemEquation,
    from_system_equation,
    to_system_equation,
)
from wia_rl.mdp.graph import inert_states, reachable
from wia_rl.mdp.labels import checked_labels, in_rising_order, look_up, named, numbered
from wia_rl.mdp.observed import Observed
from wia_rl.mdp.saving.model_files import read_model, write_model
from wia_rl.mdp.sealing import sealed, sealed_arrays, sealed_copy
from wia_rl.mdp.sums import summing_to_one
from wia_rl.spaces import Spaces


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDP:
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

    n_states: int
    n_actions: int
    offsets: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    next_states: NDArray[np.int32]
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    start: NDArray[np.float64]
    successes: NDArray[np.bool_] | None = None
    in_costs: bool = False
    is_estimate: bool = False
    state_labels: Sequence[Hashable] | None = None
    action_labels: Sequence[Hashable] | None = None
    states_as_met: tuple[Hashable, ...] | None = None
    actions_as_met: tuple[Hashable, ...] | None = None
    shows_numbers: bool = False
    observed: Observed | None = None
    spaces: Spaces | None = None
    samples: NDArray[np.int64] | None = None
    normalize: InitVar[bool] = False

    def __post_init__(self, normalize: bool) -> None:
        fields = vars(self)
        for name, dtype in _DTYPES.items():
            if fields[name] is not None:
                fields[name] = sealed_copy(fields[name], dtype)
        self._take_labels()
        self._check(flag("normalize", normalize))

    def _take_labels(self) -> None:
        fields = vars(self)
        for what, size in (("state", self.n_states), ("action", self.n_actions)):
            name, met_name = f"{what}_labels", f"{what}s_as_met"
            if fields[name] is not None:
                may_repeat = what == "state" and self.hides_state
                fields[name] = checked_labels(name, fields[name], size, may_repeat)
            if fields[met_name] is not None:
                # `replace` carries the order met along, even to other labels.
                met, labels = checked_labels(met_name, fields[met_name]), fields[name] or ()
                reordered = met != labels and len(met) == size and not set(met).difference(labels)
                fields[met_name] = met if reordered else None

    def __getstate__(self) -> dict[str, Any]:
        # New views, so that an array copied along with the model is not the copy's own.
        return {
            name: value.view() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(sealed_arrays(state))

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
        names = {"state": state, "action": action, "probability": probability}
        names |= {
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
        fields = sealed_arrays(in_rising_order(fields))
        known = {
            name: fields.pop(name) for name in fields.keys() & {"expected_rewards", "is_dense"}
        }
        model = cls(**fields, normalize=normalize)
        vars(model).update(known)
        return model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> MDP:
        """What `save` wrote, or a `ValueError` that says why not. No code in the file is run."""
        return read_model(path, cls)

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

    def state_index(self, state: Any) -> int:
        """The number of the state with this label. Without labels, a state is its number."""
        first, *others = self.states_behind(state).tolist()
        if others and self.observed:
            raise ValueError(self.observed.describe_pair(first, others[0]))
        return int(first)

    def states_behind(self, state: Any) -> NDArray[np.intp]:
        """The states with this label or observation, less terminal ones if there are others."""
        if self.spaces:
            return np.array([number_in(self.spaces, 0, state)])
        if self.observed is None:
            return np.array([look_up("state", state, self._state_numbers, self.n_states)])
        states = self.observed.behind(state)
        live = states[~self.terminal[states]]
        return live if len(live) else states[:1]

    def action_index(self, action: Any) -> int:
        """The number of the action with this label. Without labels, an action is its number."""
        if self.spaces:
            return number_in(self.spaces, 1, action)
        return look_up("action", action, numbered(self.action_labels), self.n_actions)

    def name_state(self, state: int) -> str:
        """A state as messages name it, by its label if it has one."""
        return named("state", self.state_labels, state)

    def name_pair(self, pair: int) -> str:
        """The same for the pair `state * n_actions + action`."""
        state, action = divmod(int(pair), self.n_actions)
        return f"{self.name_state(state)}, {named('action', self.action_labels, action)}"

    @property
    def hides_state(self) -> bool:
        """Whether its environment shows one observation in several states."""
        return self.observed is not None and self.observed.hides_state

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """States × actions: whether the action may be taken."""
        return sealed((np.diff(self.offsets) > 0).reshape(self.n_states, self.n_actions))

    @cached_property
    def terminal(self) -> NDArray[np.bool_]:
        """The states in which an episode is over: play enters them only by terminating.

        Their rows may still hold ordinary moves, as CliffWalking's goal does.
        """
        outcomes = self.probabilities, self.next_states, self.rewards, self.terminated
        terminal = inert_states(self.offsets[:: self.n_actions], *outcomes)
        ending = (self.probabilities > 0) & self.terminated
        if not terminal[self.next_states[ending]].all():
            owners, live = self.outcome_states(), self.reached
            entered = self.next_states[ending & live[owners]]
            terminal[entered[~live[entered]]] = True
        return sealed(terminal)

    @cached_property
    def reached(self) -> NDArray[np.bool_]:
        """The states in which some policy can come to act, from the start."""
        going_on = (self.probabilities > 0) & ~self.terminated
        return sealed(self.reached_by(going_on))

    def reached_by(self, outcomes: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The states to which the flagged outcomes lead from the start, with its own."""
        moves = np.where(outcomes, self.next_states, self.outcome_states())
        return reachable(self.offsets[:: self.n_actions], moves, np.flatnonzero(self.start))

    def free_loops(self) -> NDArray[np.bool_]:
        """The states that no action leaves, and in which none is paid."""
        outcomes = self.probabilities, self.next_states, self.rewards
        return inert_states(self.offsets[:: self.n_actions], *outcomes, terminated=True)

    def outcome_states(self) -> NDArray[np.int32]:
        """The state that each outcome is from. It is as long as the model, so it is not kept."""
        counts = np.diff(self.offsets[:: self.n_actions])
        return np.arange(self.n_states, dtype=np.int32).repeat(counts)

    @cached_property
    def expected_rewards(self) -> NDArray[np.float64]:
        """States × actions: the mean reward of one step; −inf where forbidden."""
        offsets = np.append(self.offsets[:-1][self.allowed.ravel()], self.offsets[-1])
        expected = np.full(self.allowed.shape, -np.inf)
        expected[self.allowed] = row_means(offsets, self.probabilities, self.rewards.__getitem__)
        return sealed(expected)

    @cached_property
    def is_dense(self) -> bool:
        """Whether each allowed pair lists all states in order, so `probabilities` is a matrix."""
        lengths = np.diff(self.offsets)[self.allowed.ravel()]
        return bool(
            (lengths == self.n_states).all()
            and (
                self.next_states.reshape(len(lengths), -1)
                == np.arange(self.n_states, dtype=np.int32)
            ).all()
        )

    @cached_property
    def probability_error(self) -> float:
        """How far from 1, at most, the probabilities of a pair sum."""
        totals = np.add.reduceat(self.probabilities, self.offsets[:-1][self.allowed.ravel()])
        return float(np.abs(totals - 1).max())

    @cached_property
    def largest_reward(self) -> float:
        """The largest magnitude of any reward."""
        return float(np.maximum(self.rewards.max(), -self.rewards.min()))

    @cached_property
    def unmet(self) -> NDArray[np.bool_]:
        """The states in which an estimate has no sample, and in which no sample ended."""
        if self.samples is None:
            return sealed(np.zeros(self.n_states, bool))
        unmet = self.samples.sum(axis=1) == 0
        is_real = (self.samples > 0).ravel().repeat(np.diff(self.offsets))
        unmet[self.next_states[is_real & self.terminated]] = False
        return sealed(unmet)

    @cached_property
    def _stand_ins(self) -> NDArray[Any]:
        if self.spaces is None or self.samples is None:
            return np.arange(self.n_states)
        return stand_ins(self.spaces, self.samples.sum(axis=1) > 0)

    @cached_property
    def _state_numbers(self) -> dict[Hashable, int] | None:
        return numbered(self.state_labels)

    def _check(self, normalize: bool) -> None:
        count = len(self.probabilities)
        lengths = np.diff(self.offsets)
        if (
            len(lengths) != self.n_states * self.n_actions
            or self.offsets[0] != 0
            or self.offsets[-1] != count
            or lengths.min() < 0
        ):
            raise ValueError("offsets must rise from 0 to the number of outcomes, once a pair")
        for name in ("next_states", "rewards", "terminated", "successes"):
            if getattr(self, name) is not None and getattr(self, name).shape != (count,):
                raise ValueError(f"{name} must have one entry for each of the {count} outcomes")
        for name in ("spaces", "samples"):
            if getattr(self, name) is not None and getattr(self, name).shape != self.allowed.shape:
                raise ValueError(f"{name} must be for the model's states and actions")
        stuck = ~self.allowed.any(axis=1)
        if stuck.any():
            raise ValueError(f"{self.name_state(int(stuck.argmax()))} has no allowed action")
        self._require("probability", self.probabilities, self.probabilities >= 0)
        self._require(
            "next state", self.next_states, self.next_states.view(np.uint32) < self.n_states
        )
        if not np.isfinite(self.largest_reward):
            self._require("reward", self.rewards, np.isfinite(self.rewards))
        chances = summing_to_one(self.probabilities, self.offsets, self.name_pair, normalize)
        vars(self)["probabilities"] = sealed(chances)
        self._check_start(normalize)

    def _check_start(self, normalize: bool = False) -> None:
        if self.start.shape != (self.n_states,) or not self.start.min() >= 0:
            raise ValueError(f"start must be {self.n_states} probabilities that sum to 1")
        starts = summing_to_one(
            self.start, np.array([0, self.n_states]), lambda _: "start", normalize
        )
        vars(self)["start"] = sealed(starts)

    def _require(self, what: str, values: NDArray[Any], good: NDArray[np.bool_]) -> None:
        if not good.all():
            pair = int(np.searchsorted(self.offsets, good.argmin(), side="right")) - 1
            raise ValueError(f"{self.name_pair(pair)} has the {what} {values[good.argmin()]}")


_DTYPES = {
    "offsets": np.int32,
    "probabilities": np.float64,
    "next_states": np.int32,
    "rewards": np.float64,
    "terminated": np.bool_,
    "start": np.float64,
    "successes": np.bool_,
    "samples": np.int64,
}
