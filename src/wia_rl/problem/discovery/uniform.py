"""A uniform draw that is never given a value: each question about it splits its interval."""

from __future__ import annotations

import functools
import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from wia_rl.problem.discovery.draws import Draws, Options

# Running sums of chances miss 1 by rounding, and the gap is no outcome.
_SLIVER = 1e-13
_REFLECTIONS = {
    "add": ("__add__", "__radd__"),
    "subtract": ("__sub__", "__rsub__"),
    "multiply": ("__mul__", "__rmul__"),
    "divide": ("__truediv__", "__rtruediv__"),
    "less": ("__lt__", "__gt__"),
    "less_equal": ("__le__", "__ge__"),
    "greater": ("__gt__", "__lt__"),
    "greater_equal": ("__ge__", "__le__"),
    "equal": ("__eq__", "__eq__"),
    "not_equal": ("__ne__", "__ne__"),
}
_ROUNDINGS = {"floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "rint": round}


def as_operator(own: Any, ufunc: Any, method: str, inputs: Any, keywords: Any) -> Any:
    """What `own`'s operator gives for numpy's call of a ufunc, or NotImplemented."""
    if method != "__call__" or keywords or ufunc.__name__ not in _REFLECTIONS:
        return NotImplemented
    reflected = inputs[0] is not own
    other = inputs[not reflected]
    other = other[()] if type(other) is np.ndarray and not other.ndim else other
    return getattr(own, _REFLECTIONS[ufunc.__name__][reflected])(other)


class Uniform:
    """`scale * u + shift`, where u is uniform on `interval`, which its multiples share."""

    __slots__ = ("draws", "interval", "is_numpys", "scale", "shift")

    def __init__(
        self,
        draws: Draws,
        interval: list[float] | None = None,
        scale: float = 1,
        shift: float = 0,
        is_numpys: bool = False,
    ) -> None:
        # numpy's numbers compare to its own booleans, whose sum is their `or`.
        self.is_numpys = is_numpys
        self.draws, self.interval = draws, interval or [0.0, 1.0]
        self.scale, self.shift = scale, shift

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return float

    def __add__(self, other: Any) -> Any:
        return self._mapped(other, lambda k: (self.scale, self.shift + k))

    def __sub__(self, other: Any) -> Any:
        return self._mapped(other, lambda k: (self.scale, self.shift - k))

    def __rsub__(self, other: Any) -> Any:
        return self._mapped(other, lambda k: (-self.scale, k - self.shift))

    def __mul__(self, other: Any) -> Any:
        return self._mapped(other, lambda k: (self.scale * k, self.shift * k))

    def __truediv__(self, other: Any) -> Any:
        return self._mapped(other, lambda k: (self.scale / k, self.shift / k))

    def __floordiv__(self, other: Any) -> float:
        return float(math.floor(self / other))

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __lt__(self, bound: Any) -> Any:
        return self._compared(operator.lt, bound)

    def __gt__(self, bound: Any) -> Any:
        return self._compared(operator.gt, bound)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __bool__(self) -> bool:
        return True

    def __floor__(self) -> int:
        low, high = sorted(self.scale * end + self.shift for end in self.interval)
        self.draws.require_few(high - low)
        return math.floor(self._split_at(range(math.ceil(low), math.ceil(high))))

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        whole = math.floor(self)
        return whole + (whole < 0)

    def __round__(self, digits: int | None = None) -> float:
        whole: int = math.floor(self * 10 ** (digits or 0) + 0.5)
        return whole if digits is None else round(whole / 10.0**digits, digits)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if ufunc.__name__ in _ROUNDINGS and not keywords:
            return np.float64(_ROUNDINGS[ufunc.__name__](self))  # type: ignore[operator]
        result = as_operator(self, ufunc, method, inputs, keywords)
        return self.refuse() if result is NotImplemented else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function in (np.searchsorted, np.digitize) and len(arguments) > 1:
            value = self._split_at(np.ravel(arguments[arguments[0] is self]).tolist())
            return function(*(value if a is self else a for a in arguments), **keywords)
        if function in (np.round, np.around) and len(arguments) == 1 and not keywords:
            return np.float64(round(self))
        return self.refuse()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self.refuse()

    def refuse(self, *_: Any) -> NoReturn:
        self.draws.refuse(
            "uses a uniform draw as a real number, which has endless values",
            "Such a draw can be compared, or scaled and cut to a whole number; if the noise is "
            "meant, sample it with estimate_model(env)",
        )

    __radd__, __rmul__, __le__, __ge__, __trunc__ = __add__, __mul__, __lt__, __gt__, __int__
    __float__ = __pow__ = __rpow__ = __rtruediv__ = __mod__ = __rmod__ = __rfloordiv__ = refuse
    __hash__ = __str__ = __format__ = refuse

    def _mapped(self, other: Any, line: Callable[[float], tuple[float, float]]) -> Any:
        if type(other) is Uniform or type(other) is np.ndarray:
            self.refuse()
        if not issubclass(type(other), (numbers.Real, np.bool_)):
            return NotImplemented
        scale, shift = line(float(other))
        is_numpys = self.is_numpys or isinstance(other, np.generic)
        return Uniform(self.draws, self.interval, scale, shift, is_numpys) if scale else shift

    def _compared(self, compare: Callable[[Any, Any], Any], bound: Any) -> Any:
        if type(bound) is np.ndarray:
            return compare(np.float64(self._split_at(bound.ravel().tolist())), bound)
        answer = compare(self._split_at((float(bound),)), float(bound))
        return np.bool_(answer) if self.is_numpys or isinstance(bound, np.generic) else answer

    def _split_at(self, bounds: Iterable[float]) -> float:
        """Settle which two bounds it lies between, and return a number that does too."""
        low, high = self.interval[:] = self.draws.pick(
            _pieces, *self.interval, self.scale, self.shift, tuple(bounds)
        )
        return float(self.scale * (low + high) / 2 + self.shift)


@functools.lru_cache(maxsize=256)
def _pieces(
    low: float, high: float, scale: float, shift: float, bounds: tuple[float, ...]
) -> Options:
    edges = [low]
    for cut in sorted((bound - shift) / scale for bound in bounds if bound == bound):
        if edges[-1] * (1 + _SLIVER) < cut < high * (1 - _SLIVER):
            edges.append(cut)
    pieces = list(itertools.pairwise([*edges, high]))
    return pieces, [(end - begin) / (high - low) for begin, end in pieces]
