"""What there is to draw of a problem: its states, which of them matter, and its actions' names."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents import Agent
from wia_rl.logs import LogPolicy
from wia_rl.mdp import MDP
from wia_rl.planning import Values
from wia_rl.planning.result import Result
from wia_rl.plot.board import Board, estimated_spaces, likeliest, subject_for
from wia_rl.plot.canvas import literal
from wia_rl.plot.components import Component, components_of, text_of
from wia_rl.policies.choices import matches_of
from wia_rl.problem import Problem, Subject, View, spaces_of
from wia_rl.spaces import NONE, Flags, Indices, Spaces
from wia_rl.spaces.numbering import is_countable


class Scene:
    """An environment or a model, numbered as suits the agent or the result that is drawn.

    Arrays here have an entry for each observation, which hidden states share.
    """

    def __init__(self, env: Any, source: Any) -> None:
        self.view, self.grid, self._space, self._knows_start = View(), None, None, True
        self._model: MDP | None
        if isinstance(env, MDP):
            self.subject, self._model = Subject.of_model(env), env
        else:
            problem = Problem(env)
            self.subject, self._model = _subject(problem, source), problem.model_behind
            self.view, self.grid = _view_of(problem), problem.grid
            self._space = problem.observation_space
            self._knows_start = problem.description.knows_start
        self.in_costs = self.view.in_costs or bool(self._model and self._model.in_costs)

    def board(self, over: Any, at: Any) -> Board | None:
        """The grid, if the states are the cells of one."""
        if self.grid and (over is not None or at is not None):
            raise ValueError("a grid is drawn whole, so it takes neither over nor at")
        return Board(self.grid, self.subject) if self.grid else None

    @cached_property
    def components(self) -> list[Component]:
        """The ways in which the states differ."""
        return components_of(self.subject.spaces, self._space, self.view)

    def in_play(self, source: Any) -> Flags:
        """The states in which play is not known to be over, or never to be."""
        model = self._model_of(source)
        if isinstance(source, Agent) or model is None:
            return ~self.ends(source)
        live = ~model.terminal
        # A line has room for all, and what is out of reach does not hide the rest.
        if self._knows_start and len(self.components) > 1:
            live &= model.reached
        return self._any_behind(model, live)

    def ends(self, source: Any) -> Flags:
        """The states in which episodes only ever end."""
        ends, model = np.zeros(self.subject.spaces.shape[0], bool), self._model_of(source)
        if isinstance(source, Agent):
            own = source._value_store.only_ends(slice(source.n_states))
            ends = self._matched(
                np.broadcast_to(own, source.n_states), source.spaces, of_agent=True
            )
            model = self.subject.model
        if model is not None:
            over, going = (self._any_behind(model, f) for f in (model.terminal, ~model.terminal))
            ends = ends | (over & ~going)
        return ends

    def hides_state(self, source: Any) -> Flags:
        """The observations behind which a result has values for several states."""
        if not (isinstance(source, Result) and (observed := source.model.observed)):
            return np.zeros(self.subject.spaces.shape[0], bool)
        known = ~np.isnan(levels_of(source)) & ~source.model.terminal
        counts = np.bincount(observed.shown, known)
        return self._matched(counts > 1, spaces_of(source.model), of_agent=False)

    def choices(self, policy: Any) -> Flags:
        """States × actions: the policy's likeliest."""
        chosen, model = likeliest(policy, self.subject), self.subject.model
        if model is not None and model.observed:
            chosen = np.logical_or.reduceat(
                chosen & ~model.terminal[:, None], model.observed.firsts
            )
        return chosen

    @cached_property
    def action_labels(self) -> list[Any]:
        """Each action, as the environment or the model knows it."""
        names = self.subject.spaces.names(1)[0]
        if len(self.view.actions) == names.size:
            return list(self.view.actions)
        return [names.value(action) for action in range(names.size)]

    @cached_property
    def action_names(self) -> list[str]:
        """Those as text."""
        return [literal(text_of(label)) for label in self.action_labels]

    @cached_property
    def action_marks(self) -> list[str]:
        """What stands for each in a cell: its own mark, its name, its initial or its number."""
        names = self.action_names
        if len(self.view.action_marks) == len(names):
            return list(self.view.action_marks)
        if max(map(len, names)) <= 4:
            return names
        initials = [name[:1].upper() for name in names]
        is_clear = len(set(initials)) == len(names) and all(map(str.isalpha, initials))
        return initials if is_clear else list(map(str, range(len(names))))

    def _model_of(self, source: Any) -> MDP | None:
        if isinstance(source, Result):
            return source.model
        is_matched = (
            self._model and self._model.observed and self.subject.spaces.observations.is_exact
        )
        return self._model if is_matched else self.subject.model

    def _any_behind(self, model: MDP, flags: Flags) -> Flags:
        """From a flag for each of a model's states, to one for each of ours."""
        if model.observed:
            flags = np.logical_or.reduceat(flags, model.observed.firsts)
        if model is self.subject.model:
            return flags
        return self._matched(flags, spaces_of(model), of_agent=False)

    def _matched(self, flags: Flags, spaces: Spaces, of_agent: bool) -> Flags:
        (rows,) = matches_of(spaces, of_agent, self.subject, axes=1)
        return flags if rows is None else np.append(flags, False)[rows]


def levels_of(result: Any) -> NDArray[np.float64]:
    """What sets a result's states apart: their values or, under the average reward, their bias."""
    return np.asarray(result.values if isinstance(result, Values) else result.bias)


def single_actions(chosen: Flags) -> Indices:
    """Each state's one action: `NONE` if it has none, and one past the last for a tie."""
    count = chosen.sum(axis=1)
    return np.select([count == 0, count == 1], [NONE, chosen.argmax(axis=1)], chosen.shape[1])


def _subject(problem: Problem, source: Any) -> Subject:
    """Where the space cannot be listed, the states are those that the source has met."""
    if (own := estimated_spaces(source)) and own.grows:
        return Subject(own, None, None)
    if isinstance(source, Agent) and source.spaces.grows:
        if source.spaces.fits(problem.observation_space, problem.action_space):
            return Subject(source.spaces, None, None)
    elif isinstance(source, LogPolicy) and (spaces := problem.spaces()).grows:
        logged = source._chances.spaces.observations
        return Subject(replace(spaces, observations=logged), None, None)
    elif (
        isinstance(source, Result)
        and source.model.observed
        and not is_countable(problem.observation_space, problem.action_space)
    ):
        return problem.model_subject(source.model, False)
    return subject_for(problem, source)


def _view_of(problem: Problem) -> View:
    """The environment's own, less what a wrapper has made untrue."""
    view = problem.description.view()

    def is_changed(space: str) -> bool:
        own = getattr(problem.base, f"single_{space}", None) or getattr(problem.base, space)
        return bool(problem.alteration and getattr(problem, space) != own)

    if is_changed("action_space"):
        view = replace(view, actions=(), action_marks="")
    if is_changed("observation_space"):
        view = View(actions=view.actions, action_marks=view.action_marks, in_costs=view.in_costs)
    return view
