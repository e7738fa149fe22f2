"""A policy's value and its 95% interval, from steps that did not shape the policy."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from wia_rl.logs.evidence import Pairs, ordinary_value, values_of
from wia_rl.logs.margins import Errors, margins
from wia_rl.planning.bellman import Bellman, Flags, Floats
from wia_rl.planning.graphs import can_reach

# What has not happened in n tries may still happen this many times in n.
_UNSEEN_EVENTS = 3
_ROUNDING = 1e-9


class Assessment(NamedTuple):
    """See `LogPolicy`. `unknown` is about the chance of getting to a state that the log lacks."""

    estimate: float
    low: float
    high: float
    coverage: float
    unknown: float


def assess(pairs: Pairs, policy: Floats, held_out: Flags, discount: float) -> Assessment:
    """Evaluate the policy on a model of the held-out steps, and carry its errors through."""
    trial = _Trial(pairs, policy, held_out, discount)
    estimate = float(trial.start @ trial.values)
    lacking_margin, shift = trial.lacking_errors()
    errors = [trial.outcome_errors(), trial.start_error(), trial.frequency_errors()]
    below, above = np.hypot(np.maximum(margins(errors), trial.least_margin()), lacking_margin)
    unknown, loss, gain = trial.unknown_states()
    low, high = estimate - below + min(shift, 0) + loss, estimate + above + max(shift, 0) + gain
    if discount < 1:
        rewards = pairs.log.rewards
        low = max(low, rewards.min(initial=0) / (1 - discount))
        high = min(high, rewards.max(initial=0) / (1 - discount))
    rounding, looping = _ROUNDING * max(-trial.worst, trial.best), trial.endless_rewards()
    return Assessment(
        estimate,
        -math.inf if (looping < 0).any() else float(low - rounding),
        math.inf if (looping > 0).any() else float(high + rounding),
        trial.coverage(),
        unknown,
    )


class _Trial:
    """A policy in a model of the held-out steps.

    Attributes:
        is_shown: The pairs that the held-out steps have.
        is_blank: The states that the log does not go on from. Each ends for the ordinary value.
        chances: For each pair, the visits to its state unless that is blank.
        worst: The lowest value of any state or pair.
        best: The highest.
        tries: The steps that each pair's row rests on.
        leverage: How far the estimate moves with r + γ V(s') of one of those.
    """

    def __init__(self, pairs: Pairs, policy: Floats, held_out: Flags, discount: float) -> None:
        self.pairs, self.policy, log = pairs, policy, pairs.log
        self.starts = log.states[log.begins]
        self.start = np.bincount(self.starts, minlength=log.shape[0]) / len(self.starts)
        held = pairs.tries(held_out)
        self.is_shown = held > 0
        model = _model(pairs, policy, held_out, self.is_shown, discount)
        self.equation, self.played, self.is_lacking = model
        chain = self.equation.mixed(self.played)
        self.is_endless = _endless(chain)
        self.is_blank = (log.visits == 0) | self.is_endless
        rewards = np.where(self.is_blank, ordinary_value(log, discount), chain.rewards)
        chain = chain.stopped(self.is_blank).paying(rewards)
        self.values, self.visits = values_of(chain), _visits(chain, self.start)
        self.is_live = ~self.is_blank[pairs.states]
        self.chances = self.visits[pairs.states] * self.is_live
        own = self.values[pairs.states]
        q = np.where(self.is_live, self.equation.backup(self.values), own)
        self.worst, self.best, self.advantages = float(q.min()), float(q.max()), q - own
        self.tries = np.maximum(np.where(self.is_lacking, pairs.counts, held), 1)
        self.leverage = self.chances * self.played / self.tries
        self.noise = pairs.noise(self.values, discount, slice(None))

    def coverage(self) -> float:
        """The share of the policy's discounted steps whose pair the held-out steps have."""
        return min(float((self.chances * self.policy) @ self.is_shown / self.visits.sum()), 1.0)

    def outcome_errors(self) -> Errors:
        """Of each pair's mean outcome. Under the Markov assumption they are independent."""
        noise, squares = self.noise, self.leverage**2 * self.tries
        return Errors(
            squares * noise.variances, squares * self.leverage * noise.skews, noise.freedom
        )

    def start_error(self) -> Errors:
        """Of the shares of the states in which episodes began."""
        repeats = max(len(self.starts) - 1, 1)
        return Errors(self.values[self.starts].var() / repeats, freedom=repeats)

    def frequency_errors(self) -> Errors:
        """Where the policy copies the log's frequencies, it copies the behaviour's luck too."""
        pairs = self.pairs
        is_copied = np.isclose(self.policy, pairs.frequencies)
        visits = np.maximum(pairs.log.visits, 1)[pairs.states]
        effects = is_copied * self.chances * self.advantages / visits
        return Errors(pairs.counts @ effects**2, pairs.counts @ effects**3)

    def least_margin(self) -> float:
        """A pair that has never varied may yet, by as much as values differ or a step pays."""
        used = self.leverage > 0
        size = max(
            np.ptp(self.values[self.visits > 0]), np.abs(self.equation.rewards[used]).max(initial=0)
        )
        return float(_UNSEEN_EVENTS * size * self.leverage[self.noise.is_steady].max(initial=0))

    def lacking_errors(self) -> tuple[float, float]:
        """A margin, and the change in value if lacking pairs are just what the other steps show.

        For the margin, each may be as bad or as good as any action anywhere.
        """
        uses, span = self.chances * self.policy * self.is_lacking, self.best - self.worst
        if not uses.any():
            return 0.0, 0.0
        # However often an episode comes back to them, it can lose the whole span only once.
        meeting = self.equation.stopped(self.is_lacking | ~self.is_live)
        meeting = meeting.paying(1.0 * (self.is_lacking & self.is_live)).mixed(self.policy)
        most = span * float(self.start @ values_of(meeting))
        spread = min(span, np.ptp(self.advantages)) * math.sqrt(uses @ uses)
        return min(spread, most), float(np.clip(uses @ self.advantages, -most, most))

    def unknown_states(self) -> tuple[float, float, float]:
        """The visits to states of which nothing is known, and the most that they lose and gain.

        States that were logged once stand for those that never were (Good, 1953).
        """
        is_lone = (self.pairs.log.visits == 1) & (self.start < 1)
        visits = self.visits * (self.is_blank | is_lone)
        chances = visits / max(visits.sum(), 1)
        loss, gain = (chances @ (end - self.values) for end in (self.worst, self.best))
        return float(visits.sum()), loss, gain

    def endless_rewards(self) -> Floats:
        """Those of the loops that play may enter, and from which the log shows no way out."""
        is_entered = (self.is_endless & (self.visits > 0))[self.pairs.states]
        return self.equation.rewards[is_entered & (self.played > 0)]


def _model(
    pairs: Pairs, policy: Floats, held_out: Flags, is_shown: Flags, discount: float
) -> tuple[Bellman, Floats, Flags]:
    """The equation, the policy as it is played there, and the pairs that it lacks held-out data on.

    A lacking pair's row comes from the other steps. The policy was chosen for its luck in those, so
    that row is played only in a state where nothing else is left.
    """

    def without(is_lacking: Flags) -> tuple[Bellman, Floats, Flags]:
        shown = policy * ~is_lacking
        totals = pairs.totals(shown)[pairs.states]
        played = np.divide(shown, totals, out=policy.copy(), where=totals > 0)
        return pairs.equation(held_out | is_lacking[pairs.of_steps], discount), played, is_lacking

    equation, played, is_lacking = without(~is_shown)
    if discount == 1 and (is_endless := _endless(equation.mixed(played))).any():
        return without(is_lacking | is_endless[pairs.states])
    return equation, played, is_lacking


def _endless(chain: Bellman) -> Flags:
    """The states whose rewards never stop counting."""
    return ~can_reach(chain, chain.leak > 0)


def _visits(chain: Bellman, start: Floats) -> Floats:
    """The expected discounted visits to each state, which are the values of the reversed chain."""
    backwards = chain.matrix.T.tocsr()
    ending = 1 - backwards @ np.ones(chain.n_states)
    visits = values_of(Bellman(backwards, start, ending, chain.first, chain.discount))
    return np.maximum(visits, 0.0)
