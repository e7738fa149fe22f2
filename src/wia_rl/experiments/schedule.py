"""Deciding how and where each run goes. It depends on step counts and never changes a result."""

import threading
from contextlib import closing
from typing import Any

from wia_rl import jit
from wia_rl.agents import Agent, History
from wia_rl.experiments import workers
from wia_rl.experiments.candidates import Candidate
from wia_rl.experiments.failures import Failure, one_line
from wia_rl.experiments.ledger import Job, Ledger
from wia_rl.experiments.trial import UNDECIDED, Outcome, Protocol, StopSignal
from wia_rl.progress import Progress
from wia_rl.training.projection import COMPILE_ABOVE, Projection

PROCESSES_ABOVE = 200_000
"""Projected steps in Python. Two processes win back their start in about this many."""


class Schedule:
    """Takes a ledger's jobs to the end: compiled runs in threads, and the others in processes."""

    def __init__(
        self, protocol: Protocol, ledger: Ledger, n_jobs: int | None, bar: Progress
    ) -> None:
        self._protocol, self._ledger, self._n_jobs, self._bar = protocol, ledger, n_jobs, bar
        self._paths: dict[int, str] = {}
        self._costs: dict[int, int] = {}
        self._uncompilable: dict[str, str] = {}
        self._may_fall_back = True
        self._lock = threading.Lock()

    def prepare(self, compiled: bool | None) -> None:
        """Try out every candidate, so that a bad argument is refused before any work is done."""
        self._may_fall_back = not compiled
        for index, candidate in enumerate(self._ledger.candidates):
            agent = self._sample_of(candidate)
            history, self._costs[index] = self._rehearse(agent, compiled), _cost_of(agent)
            self._paths[index] = str(history.path)
            if history.path == "interpreted" and history.reason:
                self._uncompilable[candidate.name] = history.reason
            elif history.path == "interpreted" and compiled is None:
                self._paths[index] = UNDECIDED

    def run(self) -> None:
        """Do all the jobs."""
        elsewhere = workers.chosen_backend() is not None
        if not elsewhere:
            self._run_while_small(self._waiting(UNDECIDED), COMPILE_ABOVE)
        for index in {job.candidate for job in self._waiting(UNDECIDED)}:
            self._compile(index)
        if self._uncompilable:
            causes = (
                why if jit.blames_numba(why) else f"{name}: {why}"
                for name, why in self._uncompilable.items()
            )
            jit.warn_uncompiled("; ".join(dict.fromkeys(causes)))
        try:
            self._share_out(elsewhere)
        except RuntimeError as error:
            if not workers.is_refusal_at_exit(error):
                raise
            self._run_here(self._waiting())

    def _share_out(self, elsewhere: bool) -> None:
        if elsewhere:
            self._run_in_joblib(self._waiting())
            return
        self._run_in_threads(self._waiting("compiled"))
        if self._n_jobs is None:
            self._run_while_small(self._waiting(), PROCESSES_ABOVE)
        jobs = self._waiting()
        if self._workers_for(jobs) > 1:
            self._run_in_joblib(jobs)
        else:
            self._run_here(jobs)

    def _waiting(self, path: str | None = None) -> list[Job]:
        return self._ledger.waiting(
            index for index, taken in self._paths.items() if path in (None, taken)
        )

    def _rehearse(self, agent: Any, compiled: bool | None) -> History:
        with jit.without_warning():
            return self._protocol.rehearse(agent, compiled)

    def _sample_of(self, candidate: Candidate) -> Any:
        # A fault with one seed is that run's own. With two, it is in the settings.
        for seed in self._ledger.seeds[:2]:
            try:
                return candidate.build(self._protocol.environments.shared.env, seed)
            except Exception as error:
                cause = error
        raise ValueError(
            f"{candidate.label} cannot be built with seed {seed}: {one_line(cause)}"
        ) from cause

    def _compile(self, index: int) -> None:
        candidate = self._ledger.candidates[index]
        try:
            self._rehearse(self._sample_of(candidate), compiled=True)
        except jit.CompileError as error:
            self._paths[index], self._uncompilable[candidate.name] = "interpreted", str(error)
        else:
            self._paths[index] = "compiled"

    def _run_while_small(self, jobs: list[Job], limit: int) -> None:
        """Work here until the rest looks longer than the limit. A run cut short begins again."""
        budget = self._protocol.budget
        if budget.unit == "steps":
            if budget.steps * sum(self._costs[job.candidate] for job in jobs) <= limit:
                self._run_here(jobs)
            return
        projection = Projection(len(jobs) * budget.episodes, limit)
        episodes, seen, cost = budget.episodes, 0, 1

        def watch(agent: Any, history: History) -> bool:
            nonlocal seen, cost
            cost = _cost_of(agent)
            # A later run counts as a whole, since its first episodes are long ones again.
            if job is jobs[0]:
                projection.count(len(history) - seen, cost * float(history.lengths[seen:].sum()))
                seen = len(history)
            return projection.is_large

        for job in jobs:
            outcome = self._protocol.run(*self._arguments(job), callback=watch)
            if outcome is None:
                return
            self._record(job, outcome)
            length = 0.0 if isinstance(outcome, Failure) else outcome.mean_length
            projection.count(episodes - seen, (episodes - seen) * cost * length)
            seen = 0
            if projection.is_large:
                return

    def _run_here(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._finish(*_run_job(*self._call(job)))

    def _run_in_threads(self, jobs: list[Job]) -> None:
        count, stop = self._workers_for(jobs), threading.Event()
        if count <= 1:
            self._run_here(jobs)
            return

        def work(job: Job) -> None:
            self._finish(*_run_job(*self._call(job), progress=StopSignal(stop)))

        workers.in_threads(work, jobs, count, stop)

    def _run_in_joblib(self, jobs: list[Job]) -> None:
        count = max(self._workers_for(jobs), 1)
        with closing(workers.in_joblib(_run_job, map(self._call, jobs), count)) as results:
            for result in results:
                self._finish(*result)

    def _workers_for(self, jobs: list[Job]) -> int:
        return min(workers.worker_count(self._n_jobs), len(jobs)) if len(jobs) > 1 else len(jobs)

    def _arguments(self, job: Job) -> tuple[Candidate, int, str]:
        ledger = self._ledger
        return ledger.candidates[job.candidate], ledger.seeds[job.seed], self._paths[job.candidate]

    def _call(self, job: Job) -> tuple[Any, ...]:
        return job, self._protocol, self._may_fall_back, *self._arguments(job)

    def _finish(self, job: Job, outcome: Outcome | Failure | None, fault: str | None) -> None:
        self._record(job, outcome)
        if fault:
            with self._lock:
                jit.warn_uncompiled(fault)

    def _record(self, job: Job, outcome: Outcome | Failure | None) -> None:
        if outcome is not None:
            with self._lock:
                self._ledger.record(job, outcome)
                self._bar.advance(1)


def _cost_of(agent: Any) -> int:
    return agent._updates_per_step() if isinstance(agent, Agent) else 1


def _run_job(
    job: Job,
    protocol: Protocol,
    may_fall_back: bool,
    candidate: Candidate,
    seed: int,
    path: str,
    **watching: Any,
) -> tuple[Job, Outcome | Failure | None, str | None]:
    """The job, its outcome, and numba's fault if it works in the rehearsal but not here."""
    with jit.without_warning():
        outcome = protocol.run(candidate, seed, path, **watching)
        if may_fall_back and isinstance(outcome, Failure) and jit.blames_numba(outcome.error):
            return job, protocol.run(candidate, seed, "interpreted", **watching), outcome.error
    return job, outcome, None
