"""Gymnasium's convention `P[state][action]`, a list of (probability, state, reward, terminated)."""

import functools
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from wia_rl.dynamics.sampling import sampler_of
from wia_rl.mdp import MDP
from wia_rl.mdp.sealing import sealed_arrays
from wia_rl.problem.description import Description, SuccessRule
from wia_rl.problem.errors import NoModelError
from wia_rl.problem.known.comparison import departure_of
from wia_rl.spaces import Spaces

_MOST_STEPS_COMPARED, _FEWEST_STEPS_COMPARED, _RESETS_COMPARED = 4000, 600, 20


class _Reading(NamedTuple):
    table: Any
    arrays: list[bytes]
    model: MDP


_readings: weakref.WeakKeyDictionary[Any, _Reading] = weakref.WeakKeyDictionary()


def describe(env: Any, success_rule: SuccessRule, **more: Any) -> Description:
    """An environment whose `step` is known to sample its table."""

    def model() -> MDP:
        """Read again only after an edit, since comparing is a hundred times quicker."""
        arrays = [np.asarray(each).tobytes() for each in (_start_of(env), getattr(env, "desc", 0))]
        known = _readings.get(env)
        if known is None or (known.arrays, known.table) != (arrays, env.P):
            known = _Reading(None, arrays, _read(env, success_rule))
            known = _readings[env] = known._replace(table=_copy_of(env.P))
        return known.model

    def departure() -> str | None:
        table = model()
        return departure_of(env, lambda twin, rng: _agrees(table, twin, rng))

    return Description(model=model, departure=departure, success_rule=success_rule, **more)


def describe_unknown(env: Any) -> Description:
    """Any other environment. Its table may serve for planning, but never for speed."""

    @functools.cache
    def model() -> MDP:
        return _read(env, None)

    @functools.cache
    def checked() -> tuple[MDP, str | None]:
        from wia_rl.problem.discovery.spot_check import spot_checked

        return spot_checked(env, model())

    has_table = hasattr(env, "P")
    return Description(
        model=model if has_table else None,
        departure=lambda: checked()[1] if has_table else None,
        checked_model=(lambda: checked()[0]) if has_table else None,
        is_complete=False,
        knows_start=_start_of(env) is not None,
    )


def _start_of(env: Any) -> Any:
    """The start distribution, under its present name or the classic Gym's."""
    return getattr(env, "initial_state_distrib", getattr(env, "isd", None))


def _copy_of(table: Any) -> Any:
    """Equal to the table until that is edited. Any form but Gymnasium's is never equal."""
    if not (type(table) is dict and all(type(row) is dict for row in table.values())):
        return None
    return {s: {a: list(map(tuple, row[a])) for a in row} for s, row in table.items()}


def _read(env: Any, rule: SuccessRule | None) -> MDP:
    try:
        return _model_from(env, rule)
    except (TypeError, ValueError) as error:
        raise NoModelError(
            f"the table P of {type(env).__name__} is not a model: {error}"
        ) from error


def _model_from(env: Any, rule: SuccessRule | None) -> MDP:
    spaces = Spaces.of(env.observation_space, env.action_space)
    n_states, n_actions = spaces.observations.plain_size, spaces.actions.plain_size
    if not (n_states and n_actions):
        raise ValueError("both spaces must be Discrete and start at 0")
    if getattr(env.P, "ndim", 0) == 3 and env.P.dtype != object:
        raise ValueError("it is an array of probabilities, and does not say where episodes end")
    try:
        rows = [env.P[state] for state in range(n_states)]
        lists = [
            row.get(action, ()) if isinstance(row, Mapping) else row[action]
            for row in rows
            for action in range(n_actions)
        ]
        outcomes = np.array([outcome for pair in lists for outcome in pair], dtype=np.float64)
        probabilities, next_states, rewards, ends = outcomes.T
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(
            "P[state][action] must list (probability, next state, reward, terminated) "
            f"for each of the {n_states} states ({error!r})"
        ) from error
    states, terminated, start = next_states.astype(np.int32), ends != 0, _start_of(env)
    fields = {
        "offsets": np.cumsum([0, *map(len, lists)]),
        "probabilities": probabilities,
        "next_states": states,
        "rewards": rewards,
        "terminated": terminated,
        "start": np.full(n_states, 1 / n_states) if start is None else np.array(start),
        "successes": rule(states.clip(0, n_states - 1), terminated) if rule else None,
    }
    return MDP(n_states=n_states, n_actions=n_actions, **sealed_arrays(fields))


def _agrees(model: MDP, twin: Any, rng: np.random.Generator) -> bool:
    """Whether the same draws give the same steps: from every pair, unless there are very many."""
    sampler, pairs = sampler_of(model), np.flatnonzero(model.allowed)
    if any(twin.reset()[0] != sampler.start(rng.random()) for _ in range(_RESETS_COMPARED)):
        return False
    pairs = np.random.default_rng(0).permutation(pairs)[:_MOST_STEPS_COMPARED]
    for pair in np.resize(pairs, max(len(pairs), _FEWEST_STEPS_COMPARED)).tolist():
        state, action = divmod(pair, model.n_actions)
        twin.s, outcome = state, sampler.outcome(state, action, rng.random())
        ours = model.next_states[outcome], model.rewards[outcome], model.terminated[outcome], False
        if tuple(twin.step(action)[:4]) != ours:
            return False
    return True
