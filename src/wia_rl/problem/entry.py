"""The model of whatever a user passes to a planner."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from wia_rl.mdp import MDP
from wia_rl.mdp.forms.nested import is_nested
from wia_rl.problem.conversions import conversion_of_table
from wia_rl.problem.errors import NoModelError
from wia_rl.problem.inspection import Problem
from wia_rl.problem.interface import EnvLike
from wia_rl.problem.subject import Subject


def model_of(
    env: MDP | EnvLike,
    state: Iterable[str] | None = None,
    reset_seeds: Iterable[int] | None = None,
    *,
    max_states: int | None = None,
    max_calls: int | None = None,
    progress: bool | None = None,
) -> MDP:
    """The exact model of an environment: its table, or else what exploring its `step` finds.

    An explored model has the states that can be reached, labelled by their observations.

    Args:
        env: Any finite environment, with its wrappers, or a bare `P[state][action]`.
        state: The names of the attributes that affect outcomes. By default they are worked out.
        reset_seeds: Take the resets with these seeds as equally likely starts.
        max_states: Exploring refuses more states than this; 50,000 by default.
        max_calls: And more calls of `step` than this; 3,000,000 by default.
        progress: Whether to show a bar. By default long work in a terminal or notebook does.

    Raises:
        NoModelError: The message names the line or attribute in the way, and the way out.
    """
    if isinstance(env, MDP):
        return env
    if is_nested(env):
        return _model_of_table(env)
    problem = Problem(env)
    if state is None and reset_seeds is None and (listed := problem.models.listed()):
        return listed
    limits = {"max_states": max_states, "max_calls": max_calls}
    with _offering_table(problem):
        return problem.models.explore(
            state=state, reset_seeds=reset_seeds, progress=progress, **limits
        ).model


def subject_of(problem: MDP | EnvLike, policy: Any) -> tuple[MDP, Subject]:
    """A problem's model, and what a policy for it is read for."""
    if isinstance(problem, MDP) or is_nested(problem):
        model = model_of(problem)
        return model, Subject.of_model(model)
    # The library's own callers pass a `Problem`, and grade from its real starts.
    is_ours = isinstance(problem, Problem)
    looked: Any = problem if is_ours else Problem(problem)
    with _offering_table(looked):
        model = looked.models.best(with_start=is_ours)
    return model, looked.model_subject(model, getattr(policy, "use_action_mask", None))


def _model_of_table(table: Any) -> MDP:
    try:
        return MDP.from_table(table)
    except ValueError as error:
        raise NoModelError(f"MDP.from_table(P), which reads this P, says: {error}") from None


@contextmanager
def _offering_table(problem: Problem) -> Iterator[None]:
    """A table that could not be checked against `step` is still a way out."""
    try:
        yield
    except NoModelError as error:
        known = problem.base if problem.description.is_complete else None
        if line := conversion_of_table(problem.env, known):
            error.args = (f"{str(error).rstrip('.')}. Or, {line}",)
        raise
