"""Scoring a policy, by playing episodes or exactly from the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wia_rl import checks
from wia_rl.agents import Agent, History
from wia_rl.agents.streams import Streams
from wia_rl.planning.episodes import episode_statistics
from wia_rl.policies import PolicyLike, read_policy
from wia_rl.problem import EnvLike, Problem
from wia_rl.progress import Progress
from wia_rl.training.play import Match
from wia_rl.training.remarks import noting_global_draws


@dataclass(frozen=True, repr=False)
class Evaluation:
    """How a policy does, in undiscounted reward under the time limit.

    Attributes:
        mean_reward: Of an episode.
        std_reward: The standard deviation among episodes.
        success_rate: None if the environment does not define success.
        mean_length: In steps.
        truncated_rate: The share of episodes that the time limit cut.
        episodes: How many were played; None if the figures are exact.
        history: Each of those episodes, and the path that ran.
    """

    mean_reward: float
    std_reward: float
    success_rate: float | None
    mean_length: float
    truncated_rate: float
    episodes: int | None = None
    history: History | None = field(default=None, compare=False)

    @property
    def std_error(self) -> float | None:
        """The standard error of `mean_reward`: 0 if that is exact, and None from one episode."""
        if self.episodes is None:
            return 0.0
        return self.std_reward / math.sqrt(self.episodes - 1) if self.episodes > 1 else None

    def __repr__(self) -> str:
        names = (
            "mean_reward",
            "std_error",
            "std_reward",
            "success_rate",
            "mean_length",
            "truncated_rate",
        )
        figures = {
            name: getattr(self, name) for name in names if self.episodes or name != "std_error"
        }
        shown = [f"{name}={x if x is None else format(x, '.6g')}" for name, x in figures.items()]
        origin = f"episodes={self.episodes}" if self.episodes else "exact"
        return f"Evaluation({', '.join(shown)}, {origin})"


def evaluate(
    env: EnvLike,
    policy: PolicyLike,
    episodes: int = 100,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    reset_options: Mapping[str, Any] | None = None,
    compiled: bool | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Score a policy without changing it. An agent acts greedily, and a predictor by its policy.

    Args:
        env: As for `train`.
        policy: An agent, a solution, an action index for each state, states × actions
            probabilities, a dict or a function from an observation to an action, or an object
            with Stable-Baselines3's `predict`.
        episodes: How many to play.
        seed: Seeds the first `reset`. By default it is derived from the agent's seed.
        max_steps: As for `train`.
        exact: Compute the figures from the model, with no sampling error. An environment
            with no table is explored first.
        reset_options: As for `train`.
        compiled: As for `train`.
        progress: As for `train`.
    """
    problem = env if isinstance(env, Problem) else Problem(env)
    episodes = checks.whole_number("episodes", episodes, 1, 2**62)
    reset_options = checks.options("reset_options", reset_options)
    if checks.flag("exact", exact):
        return _exactly(problem, policy, max_steps, reset_options)
    limit = problem.step_limit(max_steps)
    streams = policy._random_streams if isinstance(policy, Agent) else Streams()
    is_seeded, bar = seed is not None or streams.seeded, Progress(episodes, progress)
    seed = streams.evaluation_seed if seed is None else checks.whole_number("seed", seed)
    try:
        with noting_global_draws(is_seeded, problem):
            history = Match(problem, policy, limit, seed, reset_options).play(
                episodes, compiled, bar
            )
    finally:
        bar.close()
    return Evaluation(
        mean_reward=float(history.rewards.mean()),
        std_reward=float(history.rewards.std()),
        success_rate=None if history.successes is None else float(history.successes.mean()),
        mean_length=float(history.lengths.mean()),
        truncated_rate=float(history.truncated.mean()),
        episodes=episodes,
        history=history,
    )


def _exactly(
    problem: Problem, policy: Any, max_steps: int | None, options: Mapping[str, Any]
) -> Evaluation:
    model = problem.models.exact("exact=True")
    start = _chosen_start(problem, options) if options else None
    limit = problem.exact_limit(max_steps)
    subject = problem.model_subject(model, getattr(policy, "use_action_mask", None))
    if start is not None:
        model = replace(model, start=np.arange(model.n_states) == start)
    result = episode_statistics(model, read_policy(policy, subject), limit)
    return Evaluation(
        result.mean_reward,
        result.std_reward,
        result.success_rate,
        result.mean_length,
        result.cut_probability,
    )


def _chosen_start(problem: Problem, options: Mapping[str, Any]) -> int:
    if options.keys() != {"state"} or not (problem.description.can_set_start and problem.has_model):
        raise ValueError(
            f"the model does not say what reset(options={dict(options)}) does; leave out exact=True"
        )
    return problem.spaces().observations.index(options["state"], "state")
