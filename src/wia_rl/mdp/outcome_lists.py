"""What a model holds, how that is checked, and what follows from it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.checks import flag
from wia_rl.mdp.averages import row_means
from wia_rl.mdp.estimates import number_in, stand_ins
from wia_rl.mdp.graph import inert_states, reachable
from wia_rl.mdp.labels import checked_labels, look_up, named, numbered
from wia_rl.mdp.observed import Observed
from wia_rl.mdp.sealing import sealed, sealed_arrays, sealed_copy
from wia_rl.mdp.sums import LEFT_ALONE, summing_to_one
from wia_rl.spaces import Spaces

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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OutcomeLists:
    """The base of `MDP`, which documents these fields and adds the builders and files."""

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
        if (lengths != self.n_states).any():
            return False
        rows = self.next_states.reshape(len(lengths), -1)
        return bool((rows == np.arange(self.n_states, dtype=np.int32)).all())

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
        # The planners ask for this figure too, so most models are summed only once.
        if not self.probability_error <= LEFT_ALONE:
            chances = summing_to_one(self.probabilities, self.offsets, self.name_pair, normalize)
            vars(self)["probabilities"] = sealed(chances)
            del vars(self)["probability_error"]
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
