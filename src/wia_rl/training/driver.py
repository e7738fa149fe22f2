"""Running the loop in pieces, and deciding when compiling it is worth the wait."""

import time
from collections import Counter
from collections.abc import Callable

from wia_rl import checks, jit
from wia_rl.agents import Agent
from wia_rl.agents.actor import Actor
from wia_rl.overrides import override_in
from wia_rl.problem import Problem
from wia_rl.training.budget import Budget
from wia_rl.training.called_world import CallingLoop
from wia_rl.training.loop import Loop
from wia_rl.training.projection import COMPILE_ABOVE, Projection
from wia_rl.training.statistics import Statistics

_INTERPRETED_BUDGET = 4096
_FIRST_COMPILED_ENTRIES = 4_000_000
_SECONDS_A_PIECE = 0.1
_MOST_EPISODES_RESERVED = 100_000

# Many small jobs add up to a large one.
_interpreted_so_far: Counter[tuple[type, type]] = Counter()
_kinds_calling: set[tuple[type, type]] = set()


class Driver:
    """Takes a loop through its episodes. No result depends on where the pieces end.

    Args:
        width: The number of actions, which a step's cost follows.
        obstacle: Why this loop cannot be compiled, if it cannot.
        compiled: True insists on compiling, False forbids it, and None leaves it to the step count.
        problem: Whose wrappers keep statistics.
        earlier: The driver that this one takes over from.
    """

    def __init__(
        self,
        loop: Loop,
        width: int,
        budget: Budget,
        obstacle: str | None,
        compiled: bool | None,
        problem: Problem,
        earlier: "Driver | None" = None,
    ) -> None:
        if compiled is not None:
            compiled = checks.flag("compiled", compiled)
        if compiled and obstacle:
            raise jit.CompileError(f"compiled=True is not possible here: {obstacle}")
        self.loop, self.reason, self._count = loop, obstacle, budget.in_unit
        self.path = "python" if obstacle else "interpreted"
        self._projection: Projection = (
            earlier._projection if earlier else Projection(budget.total, COMPILE_ABOVE)
        )
        bypassed = [] if obstacle else problem.layers.statistics
        self._statistics = Statistics(bypassed, loop.actor._episode_log)
        self._may_switch = self._is_compiled = False
        self._budget = 1
        self._kind = type(loop.world), type(loop.actor)
        self._compiled_loop: jit.CompiledPart | CallingLoop
        if compiled is False:
            return
        if obstacle:
            self._may_switch = isinstance(loop.actor, Agent)
            if self._may_switch and self._kind in _kinds_calling:
                self._compile_agent(only_if_loaded=True)
            return
        self._compiled_loop = jit.CompiledPart(loop)
        # Users' arithmetic may round differently compiled, so their runs never switch midway.
        self._may_switch = self._compiled_loop.is_built_in
        # Nor is there any telling how long a step of theirs takes.
        if self._may_switch:
            entries = loop.actor._updates_per_step() * width
            self._budget = max(_FIRST_COMPILED_ENTRIES // entries, 1)
        if compiled or self._compiled_loop.is_loaded or not self._may_switch:
            self._compile(insist=bool(compiled))

    def advance(self, episodes: int, steps: int, report: Callable[[int, int], None]) -> None:
        """Go on until either is used up, and after each piece report how many of each it took."""
        loop, actor = self.loop, self.loop.actor
        steps_out = override_in(actor, Actor, ("between_episodes",))
        self._statistics.begin()
        while episodes and steps:
            loop.episodes_left = asked = 1 if steps_out else episodes
            actor._episode_log.reserve(min(asked, steps, _MOST_EPISODES_RESERVED))
            actor._make_room()
            taken = self._run_compiled(steps) if self._is_compiled else self._run_interpreted(steps)
            finished = asked - loop.episodes_left
            episodes, steps = episodes - finished, steps - taken
            self._statistics.record()
            if finished and steps_out:
                actor.between_episodes()
            report(finished, taken)

    @property
    def is_in_episode(self) -> bool:
        """Whether one has begun and not ended."""
        return self.loop.actor._episode_log.steps > 0

    @property
    def was_stretched(self) -> bool:
        """Whether part of an episode has been filed as a whole one."""
        return self.loop.was_stretched

    def take_last_step(self, report: Callable[[int, int], None]) -> None:
        """One more, which ends its episode as a time limit would."""
        self.loop.stretch, self.loop.step_limit = 0, 1
        self.advance(1, 1, report)

    def release(self) -> None:
        """Leave the agent between episodes, and the environment with its own stream."""
        self.loop.world.release()
        self._statistics.record()
        if self.loop.episodes_left:
            self.loop.actor._drop_episode()

    def _run_compiled(self, most: int) -> int:
        self.loop.budget = budget = min(self._budget, most)
        began = time.perf_counter()
        self._compiled_loop.run()
        taken = budget - self.loop.budget
        # Compiled code cannot be interrupted, so pieces are kept short.
        pace = taken / max(time.perf_counter() - began, 1e-9)
        self._budget = max(int(min(pace * _SECONDS_A_PIECE, 16 * self._budget)), 1)
        return taken

    def _run_interpreted(self, most: int) -> int:
        loop, cost = self.loop, self.loop.actor._updates_per_step()
        # A real environment may be slow, and the progress bar should still move.
        budget = min(max(_INTERPRETED_BUDGET // cost // (8 if self.reason else 1), 1), most)
        loop.budget, left = budget, loop.episodes_left
        loop.run()
        taken = budget - loop.budget
        if self._may_switch:
            self._consider_compiling(self._count(left - loop.episodes_left, taken), taken, cost)
        return taken

    def _consider_compiling(self, progress: int, steps: int, cost: int) -> None:
        _interpreted_so_far[self._kind] += steps * cost
        self._projection.count(progress, steps * cost, self.loop.actor._episode_log.steps * cost)
        adds_up = _interpreted_so_far[self._kind] > 2 * COMPILE_ABOVE and self._projection.has_more
        if adds_up or self._projection.is_large:
            if self.reason:
                self._compile_agent()
            else:
                self._compile(insist=False)

    def _compile_agent(self, only_if_loaded: bool = False) -> None:
        """The environment's own methods are still called, so the path stays `"python"`."""
        self._may_switch = only_if_loaded
        if not CallingLoop.suits(self.loop):
            return
        calling = CallingLoop(self.loop)
        if calling.is_built_in and (calling.is_loaded or not only_if_loaded):
            self._may_switch = False
            try:
                calling.prepare()
            except jit.CompileError as error:
                jit.warn_uncompiled(error)
            else:
                self._compiled_loop, self._is_compiled = calling, True
                _kinds_calling.add(self._kind)

    def _compile(self, insist: bool) -> None:
        self._may_switch = False
        try:
            self._compiled_loop.prepare()
        except jit.CompileError as error:
            if insist:
                raise
            self.reason = str(error)
            jit.warn_uncompiled(error)
        else:
            self.path, self._is_compiled = "compiled", True
