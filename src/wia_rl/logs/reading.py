"""A user's log as numbered steps, checked and in order."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wia_rl.mdp.forms.columns import Columns, rewards_in, with_amounts
from wia_rl.mdp.graph import Integers
from wia_rl.planning.bellman import Flags, Floats

# An episode of this many steps, which is also this share of the log, is cut in blocks.
_LONG_EPISODE, _LARGE_SHARE = 100, 0.05
_BLOCKS, _SHORTEST_BLOCK = 100, 10


@dataclass(frozen=True, eq=False)
class Log:
    """Steps, episode by episode. Nothing here is as large as states × actions.

    Attributes:
        next_states: 0 where the step terminated.
        begins: Whether the step is the first of its episode.
    """

    state_labels: list[Hashable]
    action_labels: list[Hashable]
    states: Integers
    actions: Integers
    rewards: Floats
    next_states: Integers
    terminated: Flags
    begins: Flags
    in_costs: bool

    @property
    def shape(self) -> tuple[int, int]:
        """States and actions."""
        return len(self.state_labels), len(self.action_labels)

    @cached_property
    def visits(self) -> Integers:
        """The steps from each state. One that play only arrived in has none."""
        return np.bincount(self.states, minlength=self.shape[0])

    @cached_property
    def blocks(self) -> Integers:
        """Each step's episode, or its part of a long one."""
        size, firsts = len(self.begins), np.flatnonzero(self.begins)
        lengths = np.diff(firsts, append=size)
        is_cut = np.repeat(lengths >= max(_LONG_EPISODE, _LARGE_SHARE * size), lengths)
        steps = np.arange(size) - np.repeat(firsts, lengths)
        cuts = is_cut & (steps % max(size // _BLOCKS, _SHORTEST_BLOCK) == 0)
        return np.append(0, np.cumsum((self.begins | cuts)[1:]))


def read_log(table: Any, names: Mapping[str, Any]) -> Log:
    """See `learn_from_log`."""
    columns = Columns(table, with_amounts(names))
    terminated = columns.flags("terminated")
    labels, (states, next_states) = columns.labels(
        "state", "next_state", ignoring={"next_state": terminated}
    )
    action_labels, (actions,) = columns.labels("action")
    rewards, in_costs = rewards_in(columns, names)
    episodes: Integers = np.append(0, np.cumsum(terminated[:-1]))
    if columns.has("episode") or names["episode"] not in ("episode", None):
        episodes = columns.labels("episode")[1][0]
    # The steps of episodes that ran side by side may be interleaved.
    order = np.argsort(episodes, kind="stable")
    log = Log(
        labels,
        action_labels,
        states[order],
        actions[order],
        rewards[order],
        np.where(terminated, 0, next_states)[order],
        terminated[order],
        np.diff(episodes[order], prepend=-1) != 0,
        in_costs,
    )
    _check_order(log, columns, order)
    return log


def _check_order(log: Log, columns: Columns, rows: Integers) -> None:
    """Repeated or shuffled rows would count twice, or pass for the starts of episodes."""
    follows = (log.states[1:] == log.next_states[:-1]) & ~log.terminated[:-1]
    broken = np.flatnonzero(~(follows | log.begins[1:]))
    if not len(broken):
        return
    last = int(broken[rows[broken + 1].argmin()])
    step, before = last + 1, columns.name_row(rows[last])
    begin = int(np.flatnonzero(log.begins[:step])[-1])
    fields = log.states, log.actions, log.rewards, log.next_states, log.terminated
    twins = np.flatnonzero(np.all([each[begin:step] == each[step] for each in fields], axis=0))
    if log.terminated[last]:
        fault = f"but its episode had terminated in {before}"
    else:
        fault = f"but {before}, the episode's step before, led to "
        fault += repr(log.state_labels[log.next_states[last]])
    if len(twins):
        fault += f". It repeats {columns.name_row(rows[begin + twins[-1]])}"
    columns.refuse(
        "state",
        int(rows[step]),
        f"{fault}. Drop rows that were logged twice, put each episode's rows in order of time, "
        "and give each episode, and each stretch after missing rows, a name of its own",
    )
