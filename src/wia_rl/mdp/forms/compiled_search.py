"""The search of `MDP.from_function` with the user's function compiled into it."""

from __future__ import annotations

import enum
from collections.abc import Hashable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl import jit
from wia_rl.mdp.forms.numeric_labels import Form, form_of

# So many outcomes at a time, between which Python shows progress and sees Ctrl-C.
_BATCH = 1 << 18


class Stop(enum.IntEnum):
    """Why a run ended. All but the first two are faults of the model."""

    FULL, DONE, STATES, OUTCOMES, IMPOSSIBLE, STUCK, UNLIKE = range(7)


_FULL, _DONE, _STATES, _OUTCOMES, _IMPOSSIBLE, _STUCK, _UNLIKE = map(int, Stop)
_GO_ON = -1
# An odd number with well-mixed bits, for hashing.
_MIXER = 0x2545F4914F6CDD1D


def compiled_search(
    outcomes: Any, starts: Sequence[Hashable], actions: Any, max_states: int, max_outcomes: int
) -> CompiledSearch:
    """Raises `jit.CompileError` for what compiled code cannot hold."""
    if callable(actions) or not actions:
        raise jit.CompileError(
            "actions must be a list or a number to be compiled; forbid one by listing no outcomes"
        )
    if not isinstance(getattr(outcomes, "py_func", outcomes), FunctionType):
        raise jit.CompileError(f"only a plain function can be compiled, got {outcomes!r}")
    states, choices = form_of("state", starts), form_of("action", actions)
    read_state, write_state, read_action = states.read, states.write, choices.read

    class Search(CompiledSearch):
        def list_pair(self, state: int, action: int) -> int:
            here, choice = read_state(self.table[state]), read_action(self.choices[action])
            for outcome in outcomes(here, choice):
                self.listed += 1
                if self.listed > self.max_outcomes:
                    return _OUTCOMES
                if outcome[0] == 0:
                    continue
                if self.kept == len(self.rewards) or self.count == len(self.table):
                    return _FULL
                write_state(self.table[self.count], outcome[1])
                if len(outcome) > 4 or read_state(self.table[self.count]) != outcome[1]:
                    return _UNLIKE
                self.keep(outcome[0], outcome[2], len(outcome) == 4 and outcome[-1] != 0)
                if self.count > self.max_states:
                    return _STATES
            return _GO_ON

    return Search(states, choices, max_states, max_outcomes)


class CompiledSearch(jit.Part):
    """States are rows of `table`, found again through the open hash table `slots`."""

    def __init__(self, states: Form, actions: Form, max_states: int, max_outcomes: int) -> None:
        self._read, self.choices = states.read, actions.table
        self.max_states, self.max_outcomes = min(max_states, 2**62), min(max_outcomes, 2**62)
        self.count = self.queued = len(states.table)
        self.table, self.queue = states.table, np.arange(self.count)
        self.is_queued = np.ones(self.count, dtype=bool)
        self.explored = self.action = self.listed = self.handed_over = 0
        self.kept = self.n_pairs = 0
        self.code, self.can_act = _FULL, False
        self._grow_states()
        self._make_batch(_BATCH)
        self._compiled = jit.CompiledPart(self)

    @property
    def stop(self) -> Stop:
        return Stop(self.code)

    def advance(self) -> dict[str, NDArray[Any]]:
        """Search on. Returns what was found, by the names of the plain search's arrays."""
        if self.count == len(self.table):
            self._grow_states()
        self.kept = self.n_pairs = 0
        self._compiled.run()
        kept, before = self.kept, self.handed_over
        states, actions, stops = self.pairs[: self.n_pairs].T
        found = {
            "states": states,
            "actions": actions,
            "stops": stops + before,
            "endings": (np.flatnonzero(self.ends[:kept]) + before).astype(np.int32),
            "next_states": self.next_states[:kept],
            "probabilities": self.probabilities[:kept],
            "rewards": self.rewards[:kept],
        }
        self.handed_over += kept
        if self.code == _FULL and not kept and self.count < len(self.table):
            self._make_batch(2 * len(self.rewards))
        return found

    def label(self, state: int) -> Any:
        return self._read(self.table[state].tolist())

    def labels(self) -> list[Any]:
        return list(map(self._read, self.table[: self.count].tolist()))

    def position(self, actions: Sequence[Hashable]) -> tuple[Hashable, Hashable]:
        """The state and the action at which the search stopped."""
        return self.label(self.queue[self.explored]), actions[min(self.action, len(actions) - 1)]

    def only_ended_in(self) -> list[int]:
        states: list[int] = np.flatnonzero(~self.is_queued[: self.count]).tolist()
        return states

    def run(self) -> None:
        for state in range(self.indexed, self.count):
            self.slots[self.slot_of(state)] = state
        self.code = self.search()
        self.indexed: int = self.count

    def search(self) -> int:
        while self.explored < self.queued:
            state = self.queue[self.explored]
            while self.action < len(self.choices):
                listed, kept = self.listed, self.kept
                code = self.list_pair(state, self.action)
                if code != _GO_ON:
                    # The pair is listed again from its start, once there is room.
                    self.listed, self.kept = listed, kept
                    return code
                if self.kept > kept:
                    pair = self.pairs[self.n_pairs]
                    pair[0], pair[1], pair[2] = state, self.action, self.kept
                    self.n_pairs += 1
                    self.can_act = True
                elif self.listed > listed:
                    return _IMPOSSIBLE
                self.action += 1
            if not self.can_act:
                return _STUCK
            self.explored, self.action, self.can_act = self.explored + 1, 0, False
        return _DONE

    def list_pair(self, state: int, action: int) -> int:
        """`keep` each outcome. Returns the reason to stop, if there is one."""
        raise NotImplementedError

    def keep(self, probability: float, reward: float, ends: bool) -> None:
        """Add an outcome, whose state has been written to the first free row."""
        slot = self.slot_of(self.count)
        if self.slots[slot] < 0:
            self.slots[slot] = self.count
            self.count += 1
        state = self.slots[slot]
        if not (ends or self.is_queued[state]):
            self.is_queued[state], self.queue[self.queued] = True, state
            self.queued += 1
        self.probabilities[self.kept], self.rewards[self.kept] = probability, reward
        self.next_states[self.kept], self.ends[self.kept] = state, ends
        self.kept += 1

    def slot_of(self, row: int) -> int:
        """The slot of the state that equals this row, or the free one that it would take."""
        mixed = 0
        for place in range(self.bits.shape[1]):
            mixed = (mixed ^ self.bits[row, place] ^ (self.bits[row, place] >> 32)) * _MIXER
            mixed ^= mixed >> 29
        slot: int = (mixed * _MIXER >> 32) & (len(self.slots) - 1)
        while self.slots[slot] >= 0:
            same = True
            for place in range(self.bits.shape[1]):
                same &= self.bits[self.slots[slot], place] == self.bits[row, place]
            if same:
                break
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot

    def _grow_states(self) -> None:
        room = 2 << self.count.bit_length()
        self.table = np.pad(self.table, [(0, room - self.count), (0, 0)])
        self.queue = np.pad(self.queue, (0, room - self.count))
        self.is_queued = np.pad(self.is_queued, (0, room - self.count))
        self.bits = self.table.view(np.int64)
        self.slots, self.indexed = np.full(2 * room, -1, dtype=np.int32), 0

    def _make_batch(self, size: int) -> None:
        self.probabilities, self.rewards = np.empty(size), np.empty(size)
        self.next_states, self.ends = np.empty(size, np.int32), np.empty(size, bool)
        self.pairs = np.empty((size, 3), np.int32)
