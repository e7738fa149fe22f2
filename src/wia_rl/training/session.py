"""Putting an agent and an environment together for training, by the quickest path that is right."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.agents import Agent, History
from wia_rl.agents.actor import Actor
from wia_rl.agents.streams import Streams
from wia_rl.problem import Problem
from wia_rl.training.budget import ENDLESS, Budget
from wia_rl.training.driver import Driver
from wia_rl.training.foreign import ForeignLearner, why_public_methods
from wia_rl.training.loop import Loop
from wia_rl.training.stepped_world import StartFunction, SteppedWorld
from wia_rl.training.stream_loan import StreamLoan
from wia_rl.training.vector import VectorTrainer
from wia_rl.training.worlds import ExploringStarts, World, direct_world

_STEPS_A_STRETCH = 1000
_SECONDS_A_TICK = 0.001


class Session:
    """One call of `train`, whose arguments these are. `cut_is_done` is for `ForeignLearner`.

    Attributes:
        episodes: How many have been finished since `begin`.
        steps: How many have been taken.
    """

    def __init__(
        self,
        problem: Problem,
        agent: Any,
        max_steps: int | None = None,
        compiled: bool | None = None,
        start: StartFunction | None = None,
        reset_options: Mapping[str, Any] | None = None,
        *,
        cut_is_done: bool = False,
    ) -> None:
        if isinstance(agent, type):
            raise TypeError(f"train needs an agent, not its class: pass {agent.__name__}(env)")
        if start is not None and not callable(start):
            raise TypeError(f"start must be a function, got {start!r}")
        self.problem, self.agent = problem, agent
        self.options = checks.options("reset_options", reset_options)
        self._max_steps, self._compiled, self._start = max_steps, compiled, start
        self._is_ours, self._foreignness = isinstance(agent, Agent), why_public_methods(agent)
        self._actor: Actor = ForeignLearner(agent, cut_is_done) if self._foreignness else agent
        self._limit = problem.step_limit(max_steps)

    def begin(self, budget: Budget, seed: int | None) -> None:
        """Get the agent ready for a new episode, and choose the path."""
        self._seeded_streams = None if seed is None else Streams(seed)
        if self._is_ours:
            self.agent._prepare_for(self.problem, seed)
        self._first, self.budget, self._ends_early = self._actor._episode_log.length, budget, False
        self.episodes = self.steps = 0
        self._clock, self._irregularity = [(0, 0.0)], self._unusual_starts()
        self._driver: Driver | VectorTrainer
        if self.problem.is_vector:
            self._driver = VectorTrainer(
                self.problem, self.agent, self._limit, self._compiled, self._start, self.options
            )
            self._driver.stretch = self._stretch()
        else:
            self._driver = self._new_driver()

    @property
    def is_seeded(self) -> bool:
        """Whether the user has given a seed."""
        return self._streams is not None and self._streams.seeded

    @property
    def done(self) -> int:
        """The episodes or the steps so far, whichever the budget counts."""
        return self.budget.in_unit(self.episodes, self.steps)

    @property
    def is_over(self) -> bool:
        """Whether the budget is used up."""
        return self.episodes >= self.budget.episodes or self.steps >= self.budget.steps

    @property
    def is_in_episode(self) -> bool:
        """Whether one is under way, so that the environment must be left alone."""
        return self._driver.is_in_episode

    def advance(self, until: int, report: Callable[[int], None], episodes: int = ENDLESS) -> None:
        """Go on until that much is `done`, or this many more episodes are."""
        if self._streams:
            self._streams.untouched = False
        budget, began = self.budget, time.perf_counter() - self._clock[-1][1]

        def note(finished: int, taken: int) -> None:
            self.episodes, self.steps = self.episodes + finished, self.steps + taken
            if len(self._clock) > 1 and self._clock[-1][1] - self._clock[-2][1] < _SECONDS_A_TICK:
                self._clock.pop()
            self._clock.append((self.steps, time.perf_counter() - began))
            report(budget.in_unit(finished, taken))

        ends = budget._replace(**{budget.unit: min(until, budget.total)})
        driver, goal = self._driver, min(self.episodes + episodes, ends.episodes)
        cuts = isinstance(driver, Driver) and budget.unit == "steps" and ends == budget
        driver.advance(goal - self.episodes, ends.steps - self.steps - cuts, note)
        if cuts and self.episodes < goal:
            self._take_last_step(driver, note)
        if driver.was_stretched:
            self._irregularity = "its task went on without a reset"

    def _take_last_step(self, driver: Any, note: Callable[[int, int], None]) -> None:
        log, limit = self._actor._episode_log, driver.loop.stretch or self._limit
        is_short = log.steps + 1 < min(limit, self.problem.time_limit or limit)
        driver.take_last_step(note)
        self._ends_early = is_short and bool(log.truncated[log.length - 1])
        # Lasting to the limit is success for some tasks, but this was no limit of theirs.
        log.successes[log.length - 1] &= not self._ends_early

    def history(self) -> History:
        """The episodes so far."""
        driver = self._driver
        return replace(
            self._actor._episode_log.history(self._first, driver.path, driver.reason),
            step_limit=self._limit,
            irregularity=self._irregularity,
            ends_early=self._ends_early,
            unit=self.budget.unit,
            _clock=self._clock,
        )

    def take_edits(self) -> None:
        """Go on with the agent and the environment as a callback has left them."""
        self.check_agent(edited=True)
        if not isinstance(self._driver, Driver):
            return
        problem, world = Problem(self.problem.env), self._driver.loop.world
        if isinstance(world, SteppedWorld) and world.loan.was_disturbed():
            self._driver.loop.goes_on = False
        if (essence := self._essence_of(problem)) != self._essence:
            if essence[0] != self._essence[0]:
                self._irregularity = "a callback changed the environment"
            self._driver.release()
            self.problem, self._limit = problem, problem.step_limit(self._max_steps)
            if self._is_ours:
                self.agent._prepare_for(problem, None)
            self._driver = self._new_driver(self._driver)

    def check_agent(self, *, edited: bool = False) -> None:
        """A diverging run may have overflowed."""
        if self._is_ours:
            self.agent._check_state(edited=edited)

    def release(self) -> None:
        """Leave the agent between episodes, and the environment with its own stream."""
        self._driver.release()

    @property
    def _streams(self) -> Streams | None:
        return self.agent._random_streams if self._is_ours else self._seeded_streams

    def _essence_of(self, problem: Problem) -> tuple[Any, ...]:
        # Loading a checkpoint gives an agent new streams and spaces.
        return problem.essence(), self._streams, self.agent.spaces if self._is_ours else None

    def _new_driver(self, earlier: Driver | None = None) -> Driver:
        problem, agent, streams = self.problem, self.agent, self._streams
        use_masks = getattr(agent, "use_action_mask", None)
        spaces = None if self._foreignness else agent._learning_spaces()
        obstacle = self._foreignness or problem.obstacle_to(use_masks, self.options, spaces)
        if self._start is not None:
            obstacle = obstacle or "a start function needs the environment itself"
        starts = ExploringStarts(
            self._exploring_starts(obstacle), streams.agent if streams else np.random.default_rng()
        )
        world: World
        if streams and not obstacle:
            world = direct_world(problem, spaces, streams.environment, starts)
        else:
            listener = self._actor if problem.uses_masks(use_masks) else None
            world = SteppedWorld(
                problem, spaces, listener, self._loan(), starts, self.options, self._start
            )
        self._essence = self._essence_of(problem)
        loop = Loop(world, self._actor, self._limit)
        width = 1 if self._foreignness else agent.n_actions
        loop.stretch = earlier.loop.stretch if earlier else self._stretch()
        return Driver(loop, width, self.budget, obstacle, self._compiled, problem, earlier)

    def _stretch(self) -> int:
        """How many steps count as an episode, if the task may never end; else 0."""
        problem = self.problem
        if self.budget.unit != "steps" or self._max_steps or problem.time_limit:
            return 0
        model = problem.model_behind
        return 0 if model and model.terminated.any() else _STEPS_A_STRETCH

    def _unusual_starts(self) -> str | None:
        if self._start is not None or getattr(self.agent, "exploring_starts", False):
            return "it had exploring starts"
        return "it had reset_options" if self.options else None

    def _exploring_starts(self, obstacle: str | None) -> Any:
        if not getattr(self.agent, "exploring_starts", False) or self._start is not None:
            return None
        description = self.problem.description
        if not (description.model and (description.can_set_start or not obstacle)):
            raise ValueError(
                f"exploring starts need to set the state, which {type(self.problem.base).__name__} "
                "has no way to do. Train on wia_rl.tabulate(env), or pass train(start=function)"
            )
        return np.flatnonzero(~description.model().terminal)

    def _loan(self) -> StreamLoan:
        streams, learner = self._streams, self.agent if self._is_ours else self._actor

        def spare_seed() -> int:
            entropy = (streams.environment_seed, learner._episode_log.length) if streams else None
            return int(np.random.SeedSequence(entropy).generate_state(1)[0])

        seed = streams.environment_seed if streams and streams.untouched else None
        stream = streams.environment if streams else None
        return StreamLoan(self.problem.base, stream, seed, spare_seed)
