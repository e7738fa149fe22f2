"""Playing a policy of any form in an environment of any kind."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wia_rl.agents import Agent, History
from wia_rl.agents.actor import Actor
from wia_rl.agents.given_policy import GivenPolicy, NoActionError
from wia_rl.agents.streams import Streams
from wia_rl.overrides import override_in
from wia_rl.policies import Policy, asker_for, decider_for, plans_by_step, read_policy, rows_of
from wia_rl.problem import Problem, Subject
from wia_rl.progress import Progress
from wia_rl.spaces import NONE, Indices, Spaces, shown_masks
from wia_rl.training.budget import ENDLESS, Budget
from wia_rl.training.copies import Copies
from wia_rl.training.driver import Driver
from wia_rl.training.foreign import ForeignActor
from wia_rl.training.loop import Loop
from wia_rl.training.players import Decider, Follower, Greedy, PlanDecider, drawn
from wia_rl.training.stepped_world import SteppedWorld
from wia_rl.training.stream_loan import StreamLoan
from wia_rl.training.vector import play_copies, refuse_compiling
from wia_rl.training.worlds import ExploringStarts, World, direct_world

_SCORING = ("get_policy", "_scored_choices", "_greedy_actions")


class Match:
    """One policy in one environment, from one seed."""

    def __init__(
        self, problem: Problem, policy: Any, limit: int, seed: int, options: Mapping[str, Any]
    ) -> None:
        self._problem, self._policy, self._ask = problem, policy, asker_for(policy)
        self._limit, self._seed, self._options = limit, seed, options
        self._use_masks = getattr(policy, "use_action_mask", None)
        self._rng = Streams(seed).agent
        # An environment may have a limit that we cannot see, so a short plan is given a try.
        self._may_end_sooner = bool(problem.obstacle) and not problem.is_vector
        self._plan: Policy | None = None

    def play(self, episodes: int, compiled: bool | None, bar: Progress) -> History:
        """The record of this many episodes."""
        if self._problem.is_vector:
            refuse_compiling(self._problem, compiled)
            return play_copies(*self._for_copies(), episodes, bar)
        obstacle = self._problem.obstacle_to(self._use_masks, self._options)
        subject = None if self._ask else self._subject(is_direct=not obstacle)
        if subject and not subject.whole_spaces:
            obstacle = self._problem.obstacle_to(self._use_masks, self._options, subject.spaces)
        if self._ask:
            obstacle = "the policy is Python code that has to be asked for each action"
        actor = self._actor(subject, obstacle)
        world = self._world(subject, actor, obstacle)
        width = subject.spaces.actions.size if subject else 1
        loop = Loop(world, actor, self._limit)
        driver = Driver(loop, width, Budget(episodes), obstacle, compiled, self._problem)
        try:
            driver.advance(episodes, ENDLESS, lambda finished, _: bar.advance(finished))
        except NoActionError:
            assert subject is not None
            if self._plan and len(self._plan.table) == actor._episode_log.steps:
                self._plan.for_steps(self._limit)
            raise ValueError(subject.lacks(actor._reached_state)) from None
        finally:
            driver.release()
        return actor._episode_log.history(path=driver.path, reason=driver.reason)

    def _subject(self, is_direct: bool = False) -> Subject:
        problem = self._problem
        if is_direct and (model := problem.models.listed()) and model.observed:
            return problem.model_subject(model, self._use_masks)
        return problem.subject(problem.spaces_around(rows_of(self._policy)), self._use_masks)

    def _read(self, subject: Subject) -> Policy:
        policy = read_policy(self._policy, subject)
        if policy.is_schedule and self._may_end_sooner and len(policy.table) < self._limit:
            self._plan = policy
            return replace(
                policy, table=np.pad(policy.table, ((0, 1), (0, 0)), constant_values=NONE)
            )
        return policy.for_steps(self._limit)

    def _actor(self, subject: Subject | None, obstacle: str | None) -> Actor:
        if self._ask or subject is None:
            return ForeignActor(self._ask)  # type: ignore[arg-type]
        if obstacle and (decide := decider_for(self._policy, subject)):
            if not plans_by_step(self._policy):
                return Decider(decide, self._rng)
            self._read(subject)  # This checks that the plan is long enough.
            return PlanDecider(decide, self._rng)
        if subject.spaces.tiles and not override_in(self._policy, Agent, _SCORING):
            return Greedy(self._policy._value_store)
        return Follower(
            GivenPolicy(self._read(subject).table, subject.spaces.actions.size), self._rng
        )

    def _world(self, subject: Subject | None, actor: Actor, obstacle: str | None) -> World:
        problem, rng = self._problem, np.random.default_rng(self._seed)
        starts, spaces = ExploringStarts(None, self._rng), subject.spaces if subject else None
        if subject and not obstacle:
            return direct_world(problem, None if subject.whole_spaces else spaces, rng, starts)
        listens = problem.uses_masks(self._use_masks) and not isinstance(actor, Follower)
        loan = StreamLoan(problem.base, rng, self._seed)
        return SteppedWorld(
            problem, spaces, actor if listens else None, loan, starts, self._options
        )

    def _for_copies(self) -> tuple[Copies, Callable[[], Indices]]:
        subject, ask = self._subject(), self._ask
        spaces, decide = subject.spaces, None if ask else decider_for(self._policy, subject)
        decide = None if plans_by_step(self._policy) else decide
        use_masks = self._use_masks if ask or decide else False
        copies = Copies(self._problem, spaces, use_masks, self._limit, self._seed, self._options)
        policy = None if ask or decide else self._read(subject)

        def choose() -> Indices:
            if ask:
                return _asked(ask, copies, spaces)
            if decide:
                choices = decide(copies.states, copies.masks)
            elif policy and policy.is_schedule:
                choices = policy.table[copies.lengths, copies.states]
            elif policy:
                choices = policy.table[copies.states]
            actions = drawn(choices, self._rng)
            if (lacking := (actions == NONE) & copies.live).any():
                raise ValueError(subject.lacks(copies.states[lacking.argmax()]))
            return actions

        return copies, choose


def _asked(ask: Any, copies: Copies, spaces: Spaces) -> Indices:
    actions = np.zeros(copies.count, np.intp)
    for copy, observation in enumerate(spaces.observations.unbatched(copies.observations)):
        if copies.live[copy]:
            mask = None if copies.masks is None else shown_masks(copies.masks[copy], spaces.actions)
            actions[copy] = spaces.actions.index(ask(observation, mask), "the policy's action")
    return actions
