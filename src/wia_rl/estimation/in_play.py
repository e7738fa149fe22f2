"""Sampling from the states that episodes reach, through `reset` and `step` alone."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from wia_rl.agents.streams import Streams
from wia_rl.estimation.player import Player
from wia_rl.estimation.running import COMPILE_ABOVE, runner_for
from wia_rl.estimation.steering import plan_for
from wia_rl.estimation.tally import Tally
from wia_rl.problem import Problem
from wia_rl.progress import Progress
from wia_rl.spaces import Flags, Growing, Indices, Spaces
from wia_rl.training.stepped_world import SteppedWorld
from wia_rl.training.stream_loan import StreamLoan
from wia_rl.training.worlds import ExploringStarts, World, direct_world

MOST_LISTED = 200_000
"""Observations. Of a larger space only those that are met get a row, and no more than this."""

_CALLS_A_SAMPLE, _FEWEST_CALLS = 30_000, 3_000_000
_FEWEST_RESETS, _RESETS_A_SAMPLE = 1_000, 10
_SHORTEST_ROUND, _LONGEST_ROUND, _CALLS_A_REPORT = 250, 50_000, 250
# Play has stalled if this many calls meet no new state, and give fewer than that many samples.
_PATIENCE, _FEWEST_GAINS = 20_000, 20


class Play:
    """Rounds of play, each under a plan that is made from all the rounds before."""

    def __init__(self, problem: Problem, spaces: Spaces, samples: int, streams: Streams) -> None:
        if spaces.observations.is_exact and spaces.shape[0] > MOST_LISTED:
            spaces = Spaces(Growing(), spaces.actions)
        self._problem, self._spaces, self._streams = problem, spaces, streams
        self._player = Player(spaces.shape, samples, problem.step_limit(None), streams.agent)
        self._seen = self._kept = self._player.found.counted(spaces.shape)
        self._met: Indices = np.zeros(0, np.intp)
        self._calls = 0
        if isinstance(shown := spaces.observations, Growing):
            spaces = replace(spaces, observations=shown.answering(self._add_state))
        self._answering = spaces
        self._obstacle = problem.obstacle_to(None, None, spaces)

    def tally(self, max_calls: int | None, progress: bool | None) -> Tally:
        """Play until each pair has its samples, the calls run out or, by default, play stalls."""
        player = self._player
        budget = max_calls or max(_CALLS_A_SAMPLE * player.samples, _FEWEST_CALLS)
        resets = max(_RESETS_A_SAMPLE * player.samples, _FEWEST_RESETS)
        player.resets_left = min(resets, budget // 10)
        player.world, bar = self._world(), Progress(None, progress, "step")
        try:
            self._play(budget, max_calls is None, bar)
        finally:
            player.world.release()
            bar.close()
        n_states = self._spaces.shape[0]
        samples = player.samples - player.wanted[:n_states]
        self._report_shortfall(samples[self._met], self._calls >= budget)
        allowed = player.offers(slice(n_states))
        return Tally(self._spaces, self._kept, player.starts[:n_states], samples * allowed, allowed)

    def _play(self, budget: int, may_stall: bool, bar: Progress) -> None:
        player, length = self._player, _SHORTEST_ROUND
        run, piece = player.run, _CALLS_A_REPORT
        waited = gains = 0
        while self._calls < budget:
            if self._calls >= COMPILE_ABOVE and not self._obstacle and piece == _CALLS_A_REPORT:
                # A new world has the types of state that compiled code expects.
                player.world.release()
                player.world, player.steps_left = self._world(), 0
                run, piece = runner_for(player, self._calls), _LONGEST_ROUND
            # A round is long enough to pay for its plan.
            calls = min(max(length, len(self._seen.pairs)), budget - self._calls)
            player.begin_round(calls)
            for first in range(0, calls, piece):
                player.calls_left = count = min(piece, calls - first)
                run()
                bar.advance(count)
            self._calls += calls
            known, kept = len(self._met), player.is_kept[: player.found.length]
            self._count()
            if player.resets_left:
                continue
            lacking: Any = (player.offers(self._met) & (player.wanted[self._met] > 0)).any(axis=1)
            waited, gains = waited + calls, gains + int(kept.sum())
            if gains >= _FEWEST_GAINS or len(self._met) > known:
                waited = gains = 0
            if not lacking.any() or (may_stall and waited >= _PATIENCE):
                return
            self._steer(lacking, kept)
            early, late = (half.sum() for half in np.array_split(kept, 2))
            is_stale = 2 * late < early
            length = min(
                max(calls // 2 if is_stale else 2 * calls, _SHORTEST_ROUND), _LONGEST_ROUND
            )

    def _count(self) -> None:
        player, shape = self._player, self._spaces.shape
        new = player.found.counted(shape)
        self._seen += new
        self._kept += player.found.counted(shape, player.is_kept)
        entered = np.append(new.next_states[~new.terminated], np.flatnonzero(player.starts))
        self._met = np.union1d(self._met, entered)

    def _steer(self, lacking: Flags, kept: Flags) -> None:
        player, met = self._player, self._met
        # What a state lacks may be an action that its mask seldom offers.
        visited = np.searchsorted(met, player.found.states[: len(kept)])
        visits, gains = (np.bincount(visited, weights, len(met)) for weights in (None, kept))
        prizes = lacking * (gains + 1) / (visits + 1)
        player.plan[met] = plan_for(self._seen, met, player.starts[met], prizes)
        player.may_lack[met] = lacking

    def _world(self) -> World:
        problem, streams, player = self._problem, self._streams, self._player
        starts = ExploringStarts(None, streams.agent)
        if self._obstacle:
            listener: Any = player if problem.uses_masks(None) else None
            loan = StreamLoan(problem.base, streams.environment, streams.environment_seed)
            return SteppedWorld(problem, self._answering, listener, loan, starts, None)
        if (allowed := problem.allowed_by_row(self._answering, None)) is not None:
            player.allowed[: len(allowed)] = allowed
        return direct_world(problem, self._answering, streams.environment, starts)

    def _add_state(self, observation: Any) -> int:
        shown: Any = self._spaces.observations
        if shown.size >= MOST_LISTED or shown.bytes_held > 2**30:
            raise ValueError(
                f"play has met {shown.size:,} different observations, which is too many to sample "
                "each. Wrap the environment so that it shows fewer features, or bin them"
            )
        self._player.hold(shown.size + 1)
        return int(shown.add(observation))

    def _report_shortfall(self, samples: Indices, is_spent: bool) -> None:
        offered = samples[self._player.offers(self._met)]
        short, untried = (offered < self._player.samples).sum(), (offered == 0).sum()
        if untried or (short and is_spent):
            warnings.warn(
                f"after {self._calls:,} calls, {short:,} of the {len(offered):,} pairs met have "
                f"fewer than {self._player.samples:,} samples, and {untried:,} have none; see "
                "model.samples. A larger max_calls plays on",
                RuntimeWarning,
                stacklevel=4,
            )
