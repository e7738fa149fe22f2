"""The outcomes that a search has found, and the smallest model that has them."""

from __future__ import annotations

import itertools
from array import array
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp import MDP
from wia_rl.mdp.graph import entries_of_rows
from wia_rl.problem.discovery.table import Row, Table, rounded

ENDED = -1


class Graph:
    """Outcome lists for nodes. A node is a state, and the steps taken if they matter (else 0).

    A node that follows a truncation has `ENDED` for its steps. An outcome that terminates has the
    target `~observation`, since nothing else about where it leads matters.
    """

    def __init__(self, table: Table, timed: bool) -> None:
        self.table, self.timed = table, timed
        self.nodes: list[tuple[int, int]] = []
        self.chances, self._rewards = array("d"), array("d")
        self._offsets, self._targets, self._successes = array("q", [0]), array("q"), array("b")
        self._numbers: dict[tuple[int, int], int] = {}
        self._has_successes = False

    def number(self, state: int, steps: int) -> int:
        number = self._numbers.setdefault((state, steps), len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append((state, steps))
        return number

    def add(self, row: Row, steps_after: int) -> None:
        """Take the outcomes of the next pair."""
        for target, reward, terminated, _, success in row:
            self._targets.append(~target if terminated else self.number(target, steps_after))
            self._rewards.append(reward)
            self._successes.append(bool(success))
            self._has_successes |= success is not None
        self.chances.extend(row.values())
        self._offsets.append(len(self.chances))

    def add_rest(self, state: int, allowed: bool) -> None:
        """The same, for a node in which the episode is over."""
        if allowed:
            self._targets.append(~self.table.states[state].observation)
            self._rewards.append(0.0)
            self._successes.append(False)
            self.chances.append(1.0)
        self._offsets.append(len(self.chances))

    def blocks(self) -> list[int]:
        """A number for each node, shared by those that look the same and behave the same."""
        blocks = [self.table.states[state].observation for state, _ in self.nodes]
        members = defaultdict(set)
        for node, block in enumerate(blocks):
            members[block].add(node)
        doubtful = {node for node, block in enumerate(blocks) if len(members[block]) > 1}
        width, sources = self.table.bench.calls.n_actions, defaultdict(list)
        for node in doubtful:
            first, last = self._offsets[node * width], self._offsets[(node + 1) * width]
            for target in set(self._targets[first:last]):
                sources[target].append(node)
        fresh = itertools.count(len(self.table.observations))
        while doubtful:
            splits: dict[int, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
            for node in doubtful:
                if len(members[blocks[node]]) > 1:
                    splits[blocks[node]][self._behaviour(node, blocks)].append(node)
            doubtful = set()
            for block, by_behaviour in splits.items():
                groups = sorted(by_behaviour.values(), key=len)
                # Members that were not in doubt keep the number, or else the largest group does.
                if sum(map(len, groups)) == len(members[block]):
                    groups.pop()
                for group in groups:
                    number = next(fresh)
                    members[block].difference_update(group)
                    members[number] = set(group)
                    for node in group:
                        blocks[node] = number
                        doubtful.update(sources[node])
        return blocks

    def model(
        self, blocks: list[int], starts: dict[int, float]
    ) -> tuple[MDP, NDArray[np.intp], NDArray[np.intp]]:
        """The model with one state a block, each node's state, and each state's observation."""
        table, width = self.table, self.table.bench.calls.n_actions
        numbers: dict[int, int] = {}
        states = np.array([numbers.setdefault(block, len(numbers)) for block in blocks])
        kept = np.unique(states, return_index=True)[1]
        shown = np.array([table.states[self.nodes[node][0]].observation for node in kept])
        pairs = (kept[:, None] * width + np.arange(width)).ravel()
        entries, lengths = entries_of_rows(np.array(self._offsets), pairs)
        owners = np.repeat(np.arange(len(pairs)) // width, lengths)
        targets = np.array(self._targets)[entries]
        terminated = targets < 0

        # An ending leads to a state that shows its observation: a new one only if there is none.
        endings = ~targets[terminated]
        only_ended_in = np.setdiff1d(endings, shown)
        shown = np.concatenate([shown, only_ended_in])
        showing = np.zeros(len(table.observations), dtype=np.intp)
        observations, firsts = np.unique(shown, return_index=True)
        showing[observations] = firsts
        next_states = states[np.maximum(targets, 0)]
        stays = shown[owners[terminated]] == endings
        next_states[terminated] = np.where(stays, owners[terminated], showing[endings])

        loops = np.repeat(np.arange(len(kept), len(shown)), width)
        start = np.zeros(len(shown))
        for state, chance in starts.items():
            start[states[self.number(state, 0)]] += chance

        def column(values: Any, in_loops: Any) -> NDArray[Any]:
            return np.concatenate([values, np.broadcast_to(in_loops, loops.shape)])

        successes = column(np.array(self._successes, dtype=bool)[entries], False)
        model = MDP(
            n_states=len(shown),
            n_actions=width,
            offsets=np.append(0, np.cumsum(column(lengths, 1))),
            probabilities=column(np.array(self.chances)[entries], 1.0),
            next_states=column(next_states, loops),
            rewards=column(np.array(self._rewards)[entries], 0.0),
            terminated=column(terminated, True),
            start=start,
            successes=successes if self._has_successes else None,
        )
        return model, states, shown

    def _behaviour(self, node: int, blocks: list[int]) -> Any:
        width = self.table.bench.calls.n_actions
        chances: dict[Any, float] = defaultdict(float)
        for action in range(width):
            pair = node * width + action
            for at in range(self._offsets[pair], self._offsets[pair + 1]):
                target = self._targets[at]
                block = target if target < 0 else blocks[target]
                chances[action, block, self._rewards[at], self._successes[at]] += self.chances[at]
        return frozenset((outcome, rounded(chance)) for outcome, chance in chances.items())
