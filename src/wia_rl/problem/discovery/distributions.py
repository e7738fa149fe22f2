"""The methods of numpy's and Python's generators, each as a choice among listed options."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wia_rl.problem.discovery.draws import Draws, Options
from wia_rl.problem.discovery.uniform import Uniform

_TAIL = 1e-15
_LONGEST = 1_000_000


class NumpyDraws:
    """What `Generator` and `RandomState` share."""

    def __init__(self, draws: Draws) -> None:
        self._draws = draws

    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return Uniform(self._draws) if size is None else self.uniform(size=size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        def draw(a: float, b: float) -> Any:
            in_array = size is not None or bool(np.ndim(low) or np.ndim(high))
            return Uniform(self._draws, is_numpys=in_array) * float(b - a) + float(a)

        return _each(draw, size, object, low, high)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        items = np.asarray(a)
        count = items.shape[axis] if items.ndim else int(a)
        if not (shuffle or replace):
            self._draws.refuse("samples in an order that numpy does not define", "Let it shuffle")
        taken: list[int] = []

        def draw() -> int:
            if p is not None:
                index: int = self._draws.pick(_weighted, p, count, taken)
            else:
                index = _skipping(self._draws.below(count - len(taken)), taken)
            if not replace:
                taken.append(index)
            return index

        indices = _each(draw, size, np.int64)
        return items.take(indices, axis) if items.ndim else indices

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if isinstance(x, np.ndarray):
            x[...] = self.permutation(x, axis)
        else:
            PythonDraws(self._draws).shuffle(x)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        count = np.shape(x)[axis] if np.ndim(x) else x
        return self.choice(x, count, replace=False, axis=axis)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._counts(_binomial, size, n, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return self._counts(_poisson, size, lam)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self._counts(_negative_binomial, size, 1, p) + 1

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._counts(_negative_binomial, size, n, p)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        return self._counts(_hypergeometric, size, ngood, nbad, nsample)

    def multinomial(self, n: int, pvals: Any, size: Any = None) -> Any:
        if size is not None:
            rows = [self.multinomial(n, pvals) for _ in range(int(np.prod(size)))]
            return np.reshape(rows, (*np.atleast_1d(size), len(pvals)))
        counts, rest = [], 1.0
        for chance in map(float, pvals[:-1]):
            counts.append(self.binomial(n, 1.0 if chance >= rest - _TAIL else chance / rest))
            n, rest = n - counts[-1], rest - chance
        return np.array([*counts, n])

    def _counts(self, table: Callable[..., Options], size: Any, *parameters: Any) -> Any:
        def draw(*values: Any) -> Any:
            return self._draws.pick(table, *map(float, values))

        return _each(draw, size, np.int64, *parameters)

    def _between(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> Any:
        def draw(first: Any, last: Any) -> int:
            return int(first) + self._draws.below(int(last) - int(first) + endpoint)

        drawn = _each(draw, size, dtype, *((0, low) if high is None else (low, high)))
        return np.dtype(dtype).type(drawn) if type(drawn) is int and dtype is not int else drawn


class GeneratorDraws(NumpyDraws):
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        return self._between(low, high, size, dtype, endpoint)


class RandomStateDraws(NumpyDraws):
    random_sample = ranf = sample = NumpyDraws.random

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._between(low, high, size, dtype, endpoint=False)


class PythonDraws:
    """Python's own methods, over listed whole numbers and uniform draws."""

    choice, choices = random.Random.choice, random.Random.choices
    randint, randrange = random.Random.randint, random.Random.randrange
    uniform = random.Random.uniform

    def __init__(self, draws: Draws) -> None:
        self._draws = draws
        self._randbelow = draws.below

    def random(self) -> Any:
        return Uniform(self._draws)

    def getrandbits(self, k: int) -> int:
        return self._draws.below(2**k)

    def shuffle(self, x: Any) -> None:
        for at, item in enumerate(self.sample(list(x), len(x))):
            x[at] = item

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        if counts is not None:
            population = [x for x, n in zip(population, counts, strict=True) for _ in range(n)]
        rest = list(population)
        return [rest.pop(self._draws.below(len(rest))) for _ in range(k)]

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> Any:
        return NumpyDraws(self._draws).binomial(n, p)


def _each(draw: Callable[..., Any], size: Any, dtype: Any, *parameters: Any) -> Any:
    """One draw, or an array of them, with the parameters broadcast as numpy does."""
    if size is None and not any(type(p) not in (int, float) and np.ndim(p) for p in parameters):
        return draw(*parameters)
    shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else size
    result = np.empty(shape, dtype)
    columns = [np.broadcast_to(p, result.shape) for p in parameters]
    for index in np.ndindex(result.shape):
        result[index] = draw(*(column[index].item() for column in columns))
    return result


def _skipping(index: int, taken: Sequence[int]) -> int:
    for other in sorted(taken):
        index += index >= other
    return index


def _weighted(p: Any, count: int, taken: list[int]) -> Options:
    weights = np.array(p, dtype=np.float64)
    slack = 3.5e-4 if getattr(p, "dtype", None) == np.float32 else 1.5e-8
    if weights.shape != (count,) or not (weights.min() >= 0 and abs(weights.sum() - 1) <= slack):
        raise ValueError(f"p must be {count} probabilities that sum to 1")
    weights[taken] = 0
    possible = np.flatnonzero(weights)
    return possible.tolist(), (weights[possible] / weights.sum()).tolist()


def _around_mode(mode: float, low: float, high: float, ratio: Callable[[int], float]) -> Options:
    """A distribution on `low` to `high`, from `ratio(k)`, the chance of k + 1 over that of k."""
    peak = int(min(max(mode, low), high))
    weights = {peak: 1.0}
    for direction, end in ((1, high), (-1, low)):
        k = peak
        while k != end:
            factor = ratio(k) if direction > 0 else 1 / ratio(k - 1)
            weight = weights[k] * factor
            if factor < 1 and weight / (1 - factor) < _TAIL:
                break
            if len(weights) > _LONGEST:
                raise ValueError("the distribution has too many values to list")
            k += direction
            weights[k] = weight
    total, values = math.fsum(weights.values()), sorted(weights)
    return values, [weights[k] / total for k in values]


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("a parameter of the distribution is out of range")


@functools.lru_cache(maxsize=1024)
def _binomial(n: float, p: float) -> Options:
    _require(n >= 0 and 0 <= p <= 1)
    if p in (0, 1):
        return [int(n * p)], [1.0]
    return _around_mode((n + 1) * p, 0, int(n), lambda k: (int(n) - k) / (k + 1) * p / (1 - p))


@functools.lru_cache(maxsize=1024)
def _poisson(rate: float) -> Options:
    _require(rate >= 0)
    return _around_mode(rate, 0, math.inf, lambda k: rate / (k + 1))


@functools.lru_cache(maxsize=1024)
def _negative_binomial(n: float, p: float) -> Options:
    _require(n > 0 and 0 < p <= 1)
    return _around_mode((n - 1) * (1 - p) / p, 0, math.inf, lambda k: (k + n) / (k + 1) * (1 - p))


@functools.lru_cache(maxsize=1024)
def _hypergeometric(good: float, bad: float, sample: float) -> Options:
    _require(min(good, bad, sample) >= 0 and sample <= good + bad)
    return _around_mode(
        (sample + 1) * (good + 1) / (good + bad + 2),
        max(0, sample - bad),
        min(good, sample),
        lambda k: (good - k) * (sample - k) / ((k + 1) * (bad - sample + k + 1)),
    )
