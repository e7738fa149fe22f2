"""A grid environment as pictures see it: which cells matter, and where a policy points."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.agents import Agent
from wia_rl.agents.prediction import Predictor
from wia_rl.envs.cells import START, TRAP, WALL
from wia_rl.logs import LogPolicy
from wia_rl.planning.result import Result
from wia_rl.policies import read_policy
from wia_rl.policies.choices import matches_of
from wia_rl.problem import Grid, Problem, Subject
from wia_rl.spaces import NONE, Flags, Spaces


def subject_for(problem: Problem, source: Any) -> Subject:
    """What is drawn. An agent shows what it would do under the masks that it knows."""
    own = source.spaces if isinstance(source, Agent) else estimated_spaces(source)
    return problem.subject(problem.spaces_for(own) if own else problem.spaces(), False)


def estimated_spaces(source: Any) -> Spaces | None:
    """The numbering, with its bins, of a result for an environment's estimate."""
    return source.model.spaces if isinstance(source, Result) else None


def unvisited(source: Any, subject: Subject) -> Flags:
    """The states of which an agent, a log or an estimate is known to have learned nothing."""
    if isinstance(source, Agent):
        spaces, untouched = source.spaces, source._value_store.unreached()
    elif isinstance(source, LogPolicy):
        spaces = source._chances.spaces
        untouched = np.zeros(spaces.shape[0], bool)
    elif estimated_spaces(source):
        spaces, untouched = source.model.spaces, source.model.unmet
    else:
        return np.zeros(subject.spaces.shape[0], bool)
    (rows,) = matches_of(spaces, True, subject, axes=1)
    return untouched if rows is None else untouched[rows] | (rows == NONE)


def likeliest(policy: Any, subject: Subject) -> Flags:
    """States × actions: the policy's likeliest actions. None where an agent has never been."""
    if isinstance(policy, np.ndarray) and policy.dtype == bool and policy.ndim == 2:
        policy = policy / np.maximum(policy.sum(axis=1, keepdims=True), 1)
    read = read_policy(policy, subject)
    table = read.table[0] if read.is_schedule else read.table
    if table.ndim == 1:
        chosen = table[:, None] == np.arange(subject.spaces.actions.size)
    else:
        chosen = np.isclose(table, table.max(axis=1, keepdims=True)) & (table > 0)
    if not isinstance(policy, Predictor):
        chosen[unvisited(policy, subject)[subject.rows]] = False
    return np.asarray(chosen)


class Board:
    """The cells of a grid. Each array is height × width.

    Attributes:
        walls: Where the walls are.
        playable: Where an agent can stand and act.
    """

    def __init__(self, grid: Grid, subject: Subject) -> None:
        self.subject, model = subject, subject.model
        self.symbols, self.states, self.moves = grid.symbols, grid.states, np.array(grid.moves)
        self.walls = grid.symbols == WALL
        self.playable = ~self.walls
        if model is not None:
            entered = np.zeros(model.n_states, dtype=bool)
            entered[model.next_states] = True
            # A cliff is not terminal, but it throws the agent back before it can stand there.
            cliffs = (grid.symbols == TRAP) & ~entered[grid.states]
            self.playable &= ~model.terminal[grid.states] & ~cliffs

    def choices(self, policy: Any) -> NDArray[np.bool_]:
        """Height × width × actions: the policy's likeliest actions in the playable cells."""
        chosen = likeliest(policy, self.subject)
        return np.asarray(chosen[self.states] & self.playable[..., None])

    def route(self, choices: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The (row, column) cells from the first start on, if every move goes as intended."""
        height, width = self.symbols.shape
        actions, moves = choices.argmax(axis=2), self.moves.tolist()
        row, column = divmod(int((self.symbols == START).argmax()), width)
        visited: dict[tuple[int, int], None] = {}
        while 0 <= row < height and 0 <= column < width and (row, column) not in visited:
            visited[row, column] = None
            if choices[row, column].any():
                down, right = moves[actions[row, column]]
                row, column = row + down, column + right
        return np.array(list(visited))
