"""Choosing how an environment is sampled."""

import warnings

from wia_rl import checks
from wia_rl.agents.streams import Streams
from wia_rl.estimation.in_play import MOST_LISTED, Play
from wia_rl.estimation.regions import Axis, Region, count_pieces
from wia_rl.estimation.within_cells import UnfitCellError, sample_cells
from wia_rl.mdp import MDP
from wia_rl.problem import EnvLike, Problem
from wia_rl.spaces import Discretizer, Spaces, Tiles
from wia_rl.training.remarks import noting_global_draws

_MOST_CALLS_IN_CELLS = 500_000_000
_MOST_PAIRS = 20_000_000


def estimate_model(
    env: EnvLike,
    discretizer: Discretizer | None = None,
    samples: int = 100,
    seed: int | None = None,
    *,
    max_calls: int | None = None,
    progress: bool | None = None,
) -> MDP:
    """A model counted from sampled outcomes, whose solutions act on raw observations.

    Classic control, and a `Simulator` whose state is its observation, are stepped from states
    spread over each cell. Any other environment is played, and steered to what lacks samples.

    Args:
        env: Any single environment with discrete actions, with its wrappers.
        discretizer: The bins for real-valued observations.
        samples: How many outcomes to count for each state and action.
        seed: The same seed gives the same model.
        max_calls: The most calls of `step` and `reset`. Within cells a larger job is refused, by
            default past 500,000,000. Play stops there: by default at 30,000 times `samples`, at
            least 3,000,000, or sooner if it stalls.
        progress: Whether to show a bar. By default long work in a terminal or notebook does.

    Returns:
        An `MDP` with `is_estimate`, `spaces` and `samples`.
    """
    samples = checks.whole_number("samples", samples, 1, 10**9)
    if max_calls is not None:
        max_calls = checks.whole_number("max_calls", max_calls, 2, 2**62)
    if discretizer is not None and not isinstance(discretizer, Discretizer):
        raise TypeError(f"discretizer must be a Discretizer, got {discretizer!r}")
    if isinstance(discretizer, Tiles):
        raise TypeError("a model's cells cannot overlap, as Tiles do; pass a Discretizer")
    problem, streams = Problem(env), Streams(seed)
    if problem.is_vector:
        raise TypeError("a vector environment cannot be estimated; pass a single one")
    behind = problem.model_behind
    in_costs = bool(behind and behind.in_costs)
    with noting_global_draws(seed is not None, problem):
        region = _region_of(problem)
        discretizer = region.fitted(discretizer) if region else discretizer
        spaces = _spaces(problem, discretizer)
        is_vast = spaces.grows or (spaces.observations.is_exact and spaces.shape[0] > MOST_LISTED)
        if region and not is_vast:
            axes = region.axes(spaces, discretizer)
            _check_size(axes, spaces, samples, max_calls or _MOST_CALLS_IN_CELLS)
            try:
                tally = sample_cells(problem, spaces, region, axes, samples, streams, progress)
                return tally.model(in_costs)
            except UnfitCellError as error:
                warnings.warn(
                    f"the simulator fails on a state drawn from within a cell ({error}), so it is "
                    "estimated from the states that play reaches",
                    RuntimeWarning,
                    stacklevel=2,
                )
        return Play(problem, spaces, samples, streams).tally(max_calls, progress).model(in_costs)


def _region_of(problem: Problem) -> Region | None:
    """None unless the environment is known to do what dynamics that show their state say."""
    dynamics = problem.description.dynamics
    if dynamics is None or dynamics.state_ranges() is None or not problem.description.is_complete:
        return None
    return None if problem.models.distrust else Region(problem, dynamics)


def _spaces(problem: Problem, discretizer: Discretizer | None) -> Spaces:
    spaces = problem.spaces(discretizer)
    n_states, n_actions = spaces.shape
    if not spaces.observations.is_exact and n_states * n_actions > _MOST_PAIRS:
        raise ValueError(
            f"{n_states:,} cells x {n_actions:,} actions are past the limit of {_MOST_PAIRS:,} "
            "pairs for an estimate. Pass a coarser Discretizer"
        )
    return spaces


def _check_size(axes: list[Axis], spaces: Spaces, samples: int, most: int) -> None:
    calls = count_pieces(axes) * spaces.actions.size * samples
    if calls > most:
        raise ValueError(
            f"{samples:,} samples of each action from each cell take {calls:,} steps, and "
            f"max_calls is {most:,}. Ask for fewer samples or bins, or raise max_calls"
        )
