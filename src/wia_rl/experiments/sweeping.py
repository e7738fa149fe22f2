"""Running agents over many seeds and settings in one call."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl import checks
from wia_rl.experiments.binning import even_marks
from wia_rl.experiments.candidates import Agents, read_candidates, read_grid, read_seeds
from wia_rl.experiments.environments import Environments, close
from wia_rl.experiments.errors import SweepError, SweepInterrupted
from wia_rl.experiments.failures import one_line
from wia_rl.experiments.ledger import Ledger
from wia_rl.experiments.result import SweepResult
from wia_rl.experiments.runs import CURVES, STEP_BINS
from wia_rl.experiments.schedule import Schedule
from wia_rl.experiments.trial import Protocol
from wia_rl.problem import EnvLike
from wia_rl.progress import Progress
from wia_rl.training.budget import Budget

_MOST_UNBINNED = 250_000_000
_BYTES_A_POINT = sum(np.dtype(kind).itemsize for kind in CURVES.values())
_USUAL_MEASURES = 50


def sweep(
    env: EnvLike | str | Callable[[], EnvLike],
    agents: Agents,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seeds: int | Iterable[int] = 10,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    n_jobs: int | None = None,
    bins: int | None = None,
    gap_every: int | None = None,
    measure: Callable[[Any], Any] | None = None,
    measure_every: int | None = None,
    max_steps: int | None = None,
    evaluation_episodes: int = 100,
    compiled: bool | None = None,
    progress: bool | None = None,
) -> SweepResult:
    """Train every agent with every seed at every point of a grid, and score the final policies.

    The run with seed k is `train(env, factory(env, seed=k, **settings), episodes, seed=k)`,
    wherever it takes place. A run that raises does not stop the others: there is a warning, and
    the result lists it under `failures`.

    Args:
        env: An environment, which is left alone, its id, or a function that builds it.
        agents: Names and factories. A factory is a class, or any callable `(env, seed=...)` that
            also takes the settings. Classes alone, or in a list, go by their own names.
        episodes: For each run; 1,000 by default.
        steps: In place of `episodes`. Periods and bins are then in steps; by default 1,000 bins.
        seeds: How many, counted from 0, or a list of them.
        settings: Keywords for every factory. Those of a `functools.partial` take precedence.
        grid: Keywords with a list of values each. Every combination is run.
        n_jobs: The number of workers; −1 is one for each core. By default long work uses all the
            cores. Inside `joblib.parallel_config(backend=...)` that backend does the runs.
        bins: Keep this many means of consecutive episodes for a run, in place of every episode.
        gap_every: As for `train`.
        measure: A function from an agent to a number, which must not change the agent.
        measure_every: How often that is recorded, and at the end. By default 50 times in a run.
        max_steps: As for `train`. It applies to the scores too.
        evaluation_episodes: How many episodes make a score, where there is no model.
        compiled: As for `train`, but the default looks at the work of the whole sweep.
        progress: As for `train`.

    Raises:
        SweepInterrupted: On Ctrl-C. It is a `KeyboardInterrupt` whose `result` has what finished.
        SweepError: If every run fails, or the workers do. It has a `result` too.
    """
    if episodes is not None and steps is not None:
        raise TypeError("pass episodes or steps, not both: all runs must be equally long")
    if measure is not None and not callable(measure):
        raise TypeError(f"measure must be a function of the agent, got {measure!r}")
    if measure is None and measure_every is not None:
        raise TypeError("measure_every needs a function as measure")
    budget = Budget.of(episodes, steps, least=1)
    length = budget.total
    if measure_every is None:
        measure_every = max(length // _USUAL_MEASURES, 1)
    seeds, values = read_seeds(seeds), read_grid(grid)
    candidates = read_candidates(agents, settings, values)
    total = len(candidates) * len(seeds)
    if n_jobs is not None:
        n_jobs = checks.whole_number("n_jobs", n_jobs, -(2**16))
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0: pass 1 for no workers, or -1 for every core")
    if gap_every is not None:
        gap_every = checks.whole_number("gap_every", gap_every, 1, length)
    protocol = Protocol(
        budget=budget,
        bin_ends=_bin_ends(length, STEP_BINS if bins is None and steps else bins, total),
        measure=measure,
        measure_every=checks.whole_number("measure_every", measure_every, 1, length),
        max_steps=max_steps,
        gap_every=gap_every,
        evaluation_episodes=checks.whole_number("evaluation_episodes", evaluation_episodes, 1),
        environments=Environments(env),
    )
    ledger, bar = Ledger(candidates, seeds, protocol), Progress(total, progress, "run")
    schedule, shared = Schedule(protocol, ledger, n_jobs, bar), protocol.environments.shared
    try:
        schedule.prepare(compiled)
        try:
            schedule.run()
        except (KeyboardInterrupt, Exception) as error:
            raise _cut_short(error, ledger.result(values), total) from error
    finally:
        bar.close()
        close(shared)
    return _checked(ledger.result(values), total)


def _bin_ends(episodes: int, bins: int | None, runs: int) -> NDArray[np.int64]:
    if bins is None and runs * episodes > _MOST_UNBINNED:
        raise ValueError(
            f"keeping every episode of {runs:,} runs would take "
            f"{runs * episodes * _BYTES_A_POINT / 1e9:,.0f} GB. Pass bins=1000 to keep means, "
            f"or bins={episodes} to insist"
        )
    return even_marks(episodes, episodes if bins is None else checks.whole_number("bins", bins, 1))


def _cut_short(error: BaseException, result: SweepResult, total: int) -> BaseException:
    finished = sum(len(runs.seeds) for runs in result.values())
    kept = (
        f"{finished:,} of {total:,} runs finished, and are in this exception's .result "
        "(at a prompt or in a notebook, sys.last_value.result)"
    )
    stopped: SweepInterrupted | SweepError
    if isinstance(error, KeyboardInterrupt):
        stopped = SweepInterrupted(kept)
    else:
        stopped = SweepError(f"the sweep broke off ({one_line(error)}). {kept}")
    stopped.result = result
    return stopped


def _checked(result: SweepResult, total: int) -> SweepResult:
    if not result:
        first = result.failures[0]
        error = SweepError(f"every run failed, such as {first}\n\n{first.traceback}")
        error.result = result
        raise error
    if result.failures:
        warnings.warn(
            f"{len(result.failures):,} of {total:,} runs failed and are left out, such as "
            f"{result.failures[0]}. See the result's .failures",
            RuntimeWarning,
            stacklevel=3,
        )
    return result
