"""Primitives that Python gets from a built-in and compiled code from a loop."""

import struct
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

TWINS: dict[Callable[..., Any], Callable[..., Any]] = {}


def compiled_as(twin: Callable[..., Any]) -> Callable[[Function], Function]:
    """Have compiled code call `twin`, which must give the same bits, in a function's place."""

    def register(function: Function) -> Function:
        TWINS[function] = twin
        return function

    return register


def _bisect_right(values: Any, value: float, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


compiled_as(_bisect_right)(bisect_right)

_FLOAT32 = struct.Struct("f")


@compiled_as(lambda value: np.float64(np.float32(value)))
def to_float32(value: float) -> float:
    """The nearest float32, as a float."""
    rounded: float = _FLOAT32.unpack(_FLOAT32.pack(value))[0]
    return rounded


def _refilled(example: tuple[Any, ...], numbers: Any) -> tuple[Any, ...]:
    return tuple([type(item)(n) for item, n in zip(example, numbers.tolist(), strict=True)])


refilled = partial(_refilled)
"""An array's numbers as a tuple with the types of `example`.

No loop can build a tuple in compiled code. This is not a function, so the compiler gives its own.
"""
