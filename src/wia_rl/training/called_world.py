"""Running a built-in agent compiled while the environment's own `step` stays in Python."""

from typing import Any

from wia_rl import jit
from wia_rl.agents import Agent
from wia_rl.reach import reachable_from
from wia_rl.training.loop import Loop
from wia_rl.training.stepped_world import SteppedWorld
from wia_rl.training.worlds import World


class CalledWorld(World):
    """Compiled code's way to a world that cannot be compiled."""

    def __init__(self, world: World) -> None:
        self.call_begin = jit.Callback(world.begin, int)
        self.call_advance = jit.Callback(world.advance, int, float, bool, bool)
        self.call_success = jit.Callback(world.success, int)

    def begin(self) -> int:
        return self.call_begin()  # type: ignore[no-any-return]

    def advance(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        return self.call_advance(state, action)  # type: ignore[no-any-return]

    def success(self, terminated: bool) -> int:
        return self.call_success(terminated)  # type: ignore[no-any-return]


class CallingLoop:
    """Stands for a loop as `jit.CompiledPart` does, with all but its world compiled."""

    def __init__(self, loop: Loop) -> None:
        self._loop, self._twin = loop, Loop(CalledWorld(loop.world), loop.actor, loop.step_limit)
        assert isinstance(loop.actor, Agent)
        self._store: Any = loop.actor._value_store
        with self._store.expecting_masks():
            self._compiled = jit.CompiledPart(self._twin)
        self.is_built_in, self.is_loaded = self._compiled.is_built_in, self._compiled.is_loaded

    @staticmethod
    def suits(loop: Loop) -> bool:
        """Not if Python would change the agent in the middle of a piece, or look at it then."""
        world, agent = loop.world, loop.actor
        if not (isinstance(world, SteppedWorld) and isinstance(agent, Agent)) or agent.spaces.grows:
            return False
        # As a self-playing environment does.
        return not any(each is agent for each in reachable_from(world.env, world.start))

    def prepare(self) -> None:
        with self._store.expecting_masks():
            self._compiled.prepare()

    def run(self) -> None:
        loop, twin = self._loop, self._twin
        vars(twin).update(vars(loop), world=twin.world)
        try:
            with self._store.expecting_masks():
                self._compiled.run()
        finally:
            vars(loop).update(vars(twin), world=loop.world)
