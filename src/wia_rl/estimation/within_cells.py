"""Sampling every action from states that are spread over each cell."""

from typing import Any

import numpy as np

from wia_rl import jit
from wia_rl.agents.streams import Streams
from wia_rl.estimation.pilot import Floats
from wia_rl.estimation.regions import Axis, Region, corners_of, count_pieces
from wia_rl.estimation.running import runner_for
from wia_rl.estimation.tally import Tally, Transitions
from wia_rl.mdp.counts import Counts
from wia_rl.mdp.graph import reachable
from wia_rl.problem import Problem
from wia_rl.progress import Progress
from wia_rl.spaces import NONE, Flags, Indices, Spaces
from wia_rl.training.worlds import ExploringStarts, SimulatedWorld, direct_world

_BLOCK = 2**17
_FEWEST_STARTS, _STARTS_A_SAMPLE = 1_000, 100


class UnfitCellError(Exception):
    """The simulator fails on a state drawn from a cell that play can reach."""


class _Sampler(jit.Part):
    """Tries every allowed action from each of a block of points.

    Attributes:
        centres: A point well inside each piece, which says what cell that is.
        pieces: Each point's row in `centres`.
        done: How many points are finished.
        row: The cell of the point in hand.
    """

    def __init__(
        self, world: SimulatedWorld, spaces: Spaces, allowed: Flags | None, points: int, width: int
    ) -> None:
        self.world, self.n_actions = world, spaces.actions.size
        self.allowed = np.ones((0, 1), bool) if allowed is None else np.array(allowed)
        self.points, self.centres = np.zeros((2, points, width))
        self.pieces, self.count, self.done, self.row = np.zeros(points, np.int64), 0, 0, NONE
        self.found = Transitions(points * self.n_actions)
        self.starts, self.starts_left = np.zeros(spaces.shape[0], np.int64), 0

    def run(self) -> None:
        world, piece = self.world, NONE
        while self.starts_left:
            self.starts[world.begin()] += 1
            self.starts_left -= 1
        while self.done < self.count:
            if self.pieces[self.done] != piece:
                piece = int(self.pieces[self.done])
                world.place(self.centres[piece])
                self.row = world.row_of(world.state, NONE)
            row = self.row
            for action in range(self.n_actions):
                if len(self.allowed) == 0 or self.allowed[row, action]:
                    world.place(self.points[self.done])
                    after, reward, terminated, _ = world.advance(row, action)
                    self.found.add(row, action, reward, after, terminated)
            self.done += 1


def sample_cells(
    problem: Problem,
    spaces: Spaces,
    region: Region,
    axes: list[Axis],
    samples: int,
    streams: Streams,
    progress: bool | None,
) -> Tally:
    """Count `samples` outcomes of each action from each piece of each cell.

    Raises:
        UnfitCellError: The simulator fails in a cell that can be reached.
    """
    n_actions = spaces.actions.size
    total, allowed = count_pieces(axes) * samples, problem.allowed(None)
    block = min(max(_BLOCK // n_actions, 1), total)
    tries, failures = np.zeros(spaces.shape, np.int64), dict[int, Exception]()
    parts: list[Counts] = []
    bar = Progress(total * n_actions, progress, "step")
    world: Any = direct_world(
        problem, spaces, streams.environment, ExploringStarts(None, streams.agent)
    )
    try:
        dynamics = world.dynamics
        world.state = dynamics.example_state = dynamics.enter(region.widened(world.state))
        sampler = _Sampler(world, spaces, allowed, block, len(axes))
        run, found = runner_for(sampler, total * n_actions), sampler.found
        sampler.starts_left = max(min(_STARTS_A_SAMPLE * samples, total), _FEWEST_STARTS)
        run()
        for first in range(0, total, block):
            numbers = np.arange(first, min(first + block, total))
            widths = _spread(sampler, axes, numbers, samples, streams.agent)
            _finish_block(sampler, run, failures)
            # A cell may be several arcs of an angle, which count by their lengths.
            arcs = widths[:, : dynamics.angles].prod(axis=1).repeat(n_actions)
            _merge(parts, found.counted(spaces.shape, weights=arcs if dynamics.angles else None))
            np.add.at(tries, (found.states[: found.length], found.actions[: found.length]), 1)
            bar.advance(len(numbers) * n_actions)
    finally:
        world.release()
        bar.close()
    counts = sum(parts[-2::-1], parts[-1])
    kept = _standing(counts, sampler.starts, failures, spaces.observations.is_exact)
    return Tally(spaces, counts, sampler.starts, tries * kept[:, None], allowed)


def _spread(
    sampler: _Sampler, axes: list[Axis], numbers: Indices, samples: int, rng: np.random.Generator
) -> Floats:
    """Give the sampler these points, and return the widths of their pieces.

    A piece's points are a Kronecker sequence from a random place. Each is uniform, and together
    they cover the piece more evenly than independent ones.
    """
    pieces, turns = np.divmod(numbers, samples)
    lows, widths = corners_of(axes, np.arange(pieces[0], pieces[-1] + 1))
    pieces -= pieces[0]
    shares = rng.random(lows.shape)[pieces] + turns[:, None] * _strides(len(axes))
    shares -= np.floor(shares)
    points, centres = lows[pieces] + widths[pieces] * shares, lows + widths / 2
    whole = [axis.is_whole for axis in axes]
    points[:, whole], centres[:, whole] = np.floor(points[:, whole]), lows[:, whole]
    sampler.count, sampler.done, sampler.found.length = len(points), 0, 0
    sampler.points[: len(points)], sampler.pieces[: len(points)] = points, pieces
    sampler.centres[: len(centres)] = centres
    return widths[pieces]


def _strides(dimensions: int) -> Floats:
    """Powers of the golden ratio's counterpart in this many dimensions (Roberts, 2018)."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return ratio ** -np.arange(1.0, dimensions + 1)


def _finish_block(sampler: _Sampler, run: Any, failures: dict[int, Exception]) -> None:
    """A simulator need not be able to step from a state that no episode steps from."""
    while sampler.done < sampler.count:
        try:
            run()
        except Exception as error:
            failures.setdefault(sampler.row, error.with_traceback(None))
            pieces = sampler.pieces[: sampler.count]
            sampler.done = int(np.searchsorted(pieces, pieces[sampler.done], side="right"))


def _merge(parts: list[Counts], counts: Counts) -> None:
    """Only parts of like size are added, so that no outcome is sorted many times."""
    while parts and len(parts[-1].pairs) <= len(counts.pairs):
        counts = parts.pop() + counts
    parts.append(counts)


def _standing(
    counts: Counts, starts: Indices, failures: dict[int, Exception], is_exact: bool
) -> Flags:
    """All cells but some that play cannot reach, in which the simulator's answer means nothing.

    Those are the ones where it fails, states that are only ended in, and, if episodes end, the
    ones from which none could.
    """
    states, ends, going = counts.states, counts.terminated, ~counts.terminated
    live = _reached(states[going], counts.next_states[going], starts > 0)
    kept = np.ones(len(starts), bool)
    for row, error in failures.items():
        if live[row]:
            raise UnfitCellError(f"{type(error).__name__}: {error!s:.200}")
        kept[row] = False
    if is_exact:
        kept[counts.next_states[ends & live[states]]] = False
    if live[states[ends]].any():
        may_end = np.bincount(states[ends], minlength=len(starts)) > 0
        kept &= _reached(counts.next_states[going], states[going], may_end)
    return kept | live


def _reached(origins: Indices, targets: Indices, sources: Flags) -> Flags:
    order = np.argsort(origins, kind="stable")
    offsets = np.searchsorted(origins[order], np.arange(len(sources) + 1))
    return reachable(offsets, targets[order], np.flatnonzero(sources))
