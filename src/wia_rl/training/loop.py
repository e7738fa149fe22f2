"""The one episode loop, for training and evaluation, interpreted and compiled."""

from wia_rl.agents.actor import Actor
from wia_rl.jit import Part, compiled_as
from wia_rl.training.worlds import World


@compiled_as(lambda index: index & 0x7FFFFFFFFFFFFFFF)
def _unsigned(index: int) -> int:
    """Tells the compiler that an index is not negative, so that it drops its code for that case."""
    return index


class Loop(Part):
    """Runs for a budget of steps and can then be resumed, with the same result for any budget.

    Attributes:
        budget: Steps left in this call.
        episodes_left: Episodes left to finish.
        stretch: If not 0, no episode has yet ended, so this many steps are filed as one and the
            task goes on.
        was_stretched: Whether that has happened.
        goes_on: Whether the next episode is the rest of such a task.
    """

    def __init__(self, world: World, actor: Actor, step_limit: int) -> None:
        self.world, self.actor, self.step_limit = world, actor, step_limit
        self.budget = self.episodes_left = self.stretch = 0
        self.goes_on = self.was_stretched = False

    def run(self) -> None:
        """Step until the budget or the episodes run out, or a buffer has to grow."""
        world, actor, log = self.world, self.actor, self.actor._episode_log
        state, budget = _unsigned(actor._reached_state), self.budget
        has_buffers = actor._has_buffers
        step_limit = self.stretch if self.stretch else self.step_limit
        while budget > 0 and not (has_buffers and actor._is_full()):
            if log.steps == 0:
                if self.episodes_left == 0 or log.length == log.capacity:
                    break
                if not self.goes_on:
                    state = actor._reached_state = world.begin()
            action = _unsigned(actor.act(state))
            next_state, reward, terminated, truncated = world.advance(state, action)
            is_cut = truncated | (log.steps + 1 >= step_limit)
            actor._take_in(state, action, reward, next_state, terminated, is_cut)
            if terminated or is_cut:
                log.mark_success(world.success(terminated))
                self.episodes_left -= 1
                if self.stretch:
                    self.goes_on = not (terminated or truncated)
                    self.was_stretched |= self.goes_on
                    if not self.goes_on:
                        self.stretch, step_limit = 0, self.step_limit
            state, budget = next_state, budget - 1
        self.budget = budget
