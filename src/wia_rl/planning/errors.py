"""The ways in which planning can fail."""

from __future__ import annotations

from typing import Any

from wia_rl.planning.solution import Solution


class ConvergenceError(RuntimeError):
    """The accuracy that was asked for was not reached.

    Attributes:
        solution: The partial result of a solver, whose bounds are still true.
    """

    def __init__(self, message: str, solution: Solution | None = None) -> None:
        super().__init__(message)
        self.solution = solution


class UnboundedValueError(ValueError):
    """Without discounting, rewards or losses recur for ever, so there is no finite total."""


class EndlessLoop(Exception):
    """Internal: from `state` there is a loop with positive rewards and no net loss."""

    def __init__(self, state: int) -> None:
        super().__init__(state)
        self.state = state


def unfinished(result: Any, limit: int) -> ConvergenceError:
    return ConvergenceError(
        f"not finished after max_iterations={limit}, with an error bound of "
        f"{result.error_bound:.3g}; raise the limit, or use this error's .solution",
        result,
    )


def unproven(result: Any, tolerance: float, where: str = "here") -> ConvergenceError:
    return ConvergenceError(
        f"float64 cannot prove an error below {result.error_bound:.3g} {where}, and the tolerance "
        f"is {tolerance:.3g}; raise it, or use this error's .solution",
        result,
    )


def unbounded(state_name: str) -> UnboundedValueError:
    return UnboundedValueError(
        f"the value of {state_name} is unbounded or undefined: from there positive rewards can "
        "recur for ever with no net loss; use a discount_factor below 1, or backward_induction"
    )


def endless_loss() -> UnboundedValueError:
    return UnboundedValueError(
        "with discount_factor=1 every policy loses without limit from every state in play, so "
        "none is best. If episodes should end, check that the goal is terminal and can be reached. "
        "A task that never ends is judged by its average reward: use solve_average"
    )
