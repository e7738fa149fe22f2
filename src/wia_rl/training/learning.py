"""Training an agent in an environment."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wia_rl import checks
from wia_rl.agents import Agent, History, RLAgent
from wia_rl.problem import EnvLike, Problem
from wia_rl.progress import Progress
from wia_rl.training.budget import ENDLESS, Budget
from wia_rl.training.gaps import GapRecorder
from wia_rl.training.remarks import note_no_reward, noting_global_draws
from wia_rl.training.session import Session
from wia_rl.training.stepped_world import StartFunction

AnyAgent = TypeVar("AnyAgent", bound=RLAgent)


class Gauge(NamedTuple):
    """Something that is read at fixed points of a run, and changes nothing."""

    period: int
    read: Callable[[], None]


def train(
    env: EnvLike,
    agent: AnyAgent,
    episodes: int | None = None,
    *,
    steps: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    compiled: bool | None = None,
    progress: bool | None = None,
    callback: Callable[[AnyAgent, History], object] | None = None,
    callback_every: int | None = None,
    gap_every: int | None = None,
    start: StartFunction | None = None,
    reset_options: Mapping[str, Any] | None = None,
) -> History:
    """Let the agent learn for some more episodes, and return their record.

    A run may be split into several calls, with the same result. After Ctrl-C the agent is usable,
    and `agent.history` has the episodes that finished.

    Args:
        env: A Gymnasium environment or vector environment, or one with the classic interface.
        agent: One of ours, or anything that meets `RLAgent`.
        episodes: How many to run; 1,000 if `steps` is not given either.
        steps: Stop after this many, and count `callback_every` and `gap_every` in steps. A task
            that never ends is not reset, and each 1,000 steps of it count as an episode.
        seed: Restarts the random streams as if the agent had been built with this seed.
        max_steps: Cuts episodes sooner than the environment does. If it has no limit, the default
            is 100 steps a state, but at least 10,000 and at most 1,000,000.
        compiled: True insists on the compiled loop and says why if it cannot run; False never
            loads it. By default long jobs use it. The result is the same.
        progress: Whether to show a bar. By default long work in a terminal or notebook does.
        callback: Called as `callback(agent, history)`. It may edit the agent and the environment.
            Returning True stops the run.
        callback_every: The episodes between those calls, by default 100. With `steps` it is by
            default 1,000, and a call waits for the end of the episode.
        gap_every: Record the greedy policy's exact gap to the optimum this often, in
            `history.gaps`. An environment with no table is explored. The run is not changed.
        start: `start(env, rng)` is called after each `reset`. It puts the environment in another
            state and returns the observation, which allows exploring starts anywhere.
        reset_options: Passed to every `reset` as its `options`.
    """
    budget = Budget.of(episodes, steps)
    session = Session(Problem(env), agent, max_steps, compiled, start, reset_options)
    bar = Progress(budget.total, progress, budget.unit.removesuffix("s"))
    history = run(session, budget, seed, bar, callback, callback_every, gap_every)
    note_no_reward(agent.history if isinstance(agent, Agent) else history)
    return history


def run(
    session: Session,
    budget: Budget,
    seed: int | None,
    bar: Progress,
    callback: Callable[[Any, History], object] | None = None,
    callback_every: int | None = None,
    gap_every: int | None = None,
    *,
    callback_edits: bool = True,
    gauges: Iterable[Gauge] = (),
) -> History:
    """`train`, for the library's own callers."""
    period = budget.in_unit(100, 1000) if callback_every is None else callback_every
    period = checks.whole_number("callback_every", period, 1)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, got {callback!r}")
    gaps = None if gap_every is None else GapRecorder(session, gap_every)
    gauges = [*gauges, *([Gauge(gaps.period, gaps.measure)] if gaps else [])]
    session.begin(budget, seed)

    def history() -> History:
        return gaps.added_to(session.history()) if gaps else session.history()

    due = ENDLESS if callback is None else period
    try:
        while not session.is_over:
            before = session.done
            marks = [before - before % gauge.period + gauge.period for gauge in gauges]
            with noting_global_draws(session.is_seeded, session.problem):
                if before < due:
                    session.advance(min([due, *marks]), bar.advance)
                else:
                    session.advance(min([ENDLESS, *marks]), bar.advance, episodes=1)
            for gauge in gauges:
                reached = min(session.done, budget.total)
                for _ in range(reached // gauge.period - before // gauge.period):
                    gauge.read()
            if callback is not None and session.done >= due and not session.is_in_episode:
                due = session.done - session.done % period + period
                with session.problem.models.following_edits() if callback_edits else nullcontext():
                    verdict = callback(session.agent, history())
                # Only True: a callback that ends in `file.write(...)` returns a number.
                if verdict is True or verdict is np.True_:
                    break
                if callback_edits:
                    session.take_edits()
    finally:
        session.release()
        bar.close()
    session.check_agent()
    return history()
