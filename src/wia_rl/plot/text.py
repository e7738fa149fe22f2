"""A policy as text."""

import numpy as np

from wia_rl.envs.cells import FREE, GOAL
from wia_rl.plot.board import Board, subject_for
from wia_rl.plot.heading import ESTIMATED, is_estimated
from wia_rl.policies import PolicyLike
from wia_rl.problem import EnvLike, Problem

_ARROWS = {(-1, 0): b"^", (1, 0): b"v", (0, -1): b"<", (0, 1): b">", (0, 0): b"."}


class _Drawing(str):
    """Text that a prompt or a notebook shows as its lines, and not as one quoted line."""

    def __repr__(self) -> str:
        return str(self)


def arrows(env: EnvLike, policy: PolicyLike) -> str:
    """A line for each row of the grid, with `^ v < >` for moves, `.` for staying and `#` for walls.

    A goal or trap in which there is nothing to decide shows as `G` or `T`, and a cell that
    an agent has never visited, or that the policy lacks, as `?`.

    Args:
        env: An environment whose states are the cells of a grid.
        policy: In any form that `evaluate` takes. The first of the likeliest actions shows.
    """
    problem = Problem(env)
    if (grid := problem.grid) is None:
        raise ValueError(
            f"arrows need a grid, and the observations of {type(problem.base).__name__} are not "
            "the cells of one; print the policy's array instead"
        )
    board = Board(grid, subject_for(problem, policy))
    glyphs = np.array([_ARROWS.get(move, b"?") for move in grid.moves])
    choices = board.choices(policy)
    cells = np.where(choices.any(axis=2), glyphs[choices.argmax(axis=2)], b"?")
    settled = ~board.playable | ((grid.symbols == GOAL) & np.isin(cells, (b".", b"?")))
    cells[settled] = grid.symbols[settled]
    cells[cells == FREE] = b"."
    cells[board.walls] = b"#"
    lines = [" ".join(row.tobytes().decode()) for row in cells]
    return _Drawing("\n".join(lines + [ESTIMATED] * is_estimated(policy)))
