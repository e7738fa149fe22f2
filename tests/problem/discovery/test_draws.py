"""Each kind of draw, against its known distribution or a real generator's samples."""

import bisect
import itertools
import math
import os
import random
import secrets
from collections import Counter
from random import choice as imported_choice

import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats

from tests.problem.discovery.toys import OneDraw, chances_of, plain
from wia_rl import NoModelError
from wia_rl.problem.discovery import explore

SUMS = np.cumsum([0.1, 0.2, 0.3, 0.4])
MODULE_GENERATOR = np.random.default_rng(0)


def listed(draw):
    return chances_of(explore(OneDraw(draw)))


def shuffled(shuffle, items):
    shuffle(items)
    return items


def three_ways(u):
    return 0 if u < 0.2 else 1 if 0.2 <= u < 0.7 else 2


ANY_NUMPY = [
    lambda g: three_ways(g.random()),
    lambda g: int(g.random() * 3.5),
    lambda g: int(g.uniform(-2, 1.5)),
    lambda g: math.ceil(2 - 3 * g.random()),
    lambda g: round(g.uniform(0, 2)),
    lambda g: round(g.random() / 4, 1),
    lambda g: g.uniform(0, 5) // 2,
    lambda g: np.floor(np.float64(3) * g.random()),
    lambda g: abs(g.uniform(-1, 2)) > 0.5,
    lambda g: np.argmax(g.random() < SUMS),
    lambda g: np.searchsorted(SUMS, g.random()),
    lambda g: np.digitize(g.random(), SUMS),
    lambda g: bisect.bisect(SUMS.tolist(), g.random()),
    lambda g: g.random(2) < [0.3, 0.6],
    lambda g: (g.random((1, 2)) * 2).astype(int),
    lambda g: g.choice(3),
    lambda g: g.choice(["a", "b", "b"]),
    lambda g: g.choice(3, p=[0.5, 0, 0.5]),
    lambda g: g.choice([4, 5], size=2, p=[0.2, 0.8]),
    lambda g: g.choice(4, 2, replace=False),
    lambda g: g.choice(3, 2, replace=False, p=[0.6, 0.3, 0.1]),
    lambda g: g.permutation(3),
    lambda g: g.permutation([[1, 2], [3, 4]]),
    lambda g: shuffled(g.shuffle, [1, 1, 2]),
    lambda g: shuffled(g.shuffle, np.arange(3)),
    lambda g: g.binomial([1, 2], 0.3),
    lambda g: g.multinomial(2, [0.2, 0.5, 0.3]),
]
PYTHON = [
    lambda g: three_ways(g.random()),
    lambda g: g.uniform(1, 3) > 2.5,
    lambda g: g.randint(1, 3),
    lambda g: g.randrange(0, 9, 4),
    lambda g: g.getrandbits(2),
    lambda g: g.choice("abb"),
    lambda g: g.choices("ab", k=2),
    lambda g: g.choices("abc", [1, 2, 5]),
    lambda g: g.sample(range(4), 2),
    lambda g: g.sample("ab", 2, counts=[1, 2]),
    lambda g: shuffled(g.shuffle, [1, 2, 3]),
]
CASES = [
    *((make, draw) for make in (default_rng, np.random.RandomState) for draw in ANY_NUMPY),
    (default_rng, lambda g: g.integers(3)),
    (default_rng, lambda g: g.integers(-1, 1, endpoint=True)),
    (default_rng, lambda g: g.integers(0, [2, 3])),
    (default_rng, lambda g: g.choice([(0, 1), (2, 3)])),
    (np.random.RandomState, lambda g: g.randint(1, 3, size=2)),
    (np.random.RandomState, lambda g: g.rand(2) < 0.3),
    *((random.Random, draw) for draw in PYTHON),
]


@pytest.mark.parametrize(("make", "draw"), CASES)
def test_listed_chances_fit_a_real_generators_samples(make, draw):
    held = make(0)
    chances = listed(lambda env: draw(held))
    counts = Counter(plain(draw(held)) for _ in range(2_000))
    assert counts.keys() == chances.keys()
    expected = [2_000 * chances[value] for value in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > 1e-5


@pytest.mark.parametrize(
    ("draw", "reference"),
    [
        (lambda g: g.poisson(8), stats.poisson(8)),
        (lambda g: g.poisson(0), stats.randint(0, 1)),
        (lambda g: g.binomial(200, 0.3), stats.binom(200, 0.3)),
        (lambda g: g.geometric(0.3), stats.geom(0.3)),
        (lambda g: g.negative_binomial(2.5, 0.6), stats.nbinom(2.5, 0.6)),
        (lambda g: g.hypergeometric(7, 3, 5), stats.hypergeom(10, 7, 5)),
    ],
)
def test_counts_have_their_distributions_to_the_tail(draw, reference):
    chances = listed(lambda env: draw(env.np_random))
    expected = reference.pmf(list(chances))
    assert list(chances.values()) == pytest.approx(expected, rel=1e-11)
    assert expected.sum() == pytest.approx(1, abs=1e-13)


@pytest.mark.parametrize(
    "draw",
    [
        lambda env: np.random.randint(3),  # noqa: NPY002
        lambda env: int(np.random.sample() * 3),  # noqa: NPY002
        lambda env: random.randrange(3),
        lambda env: imported_choice([0, 1, 2]),
        lambda env: MODULE_GENERATOR.integers(3),
        lambda env: default_rng().integers(3),
        lambda env: np.random.default_rng(None).integers(3),
        lambda env: np.random.RandomState().randint(3),
        lambda env: random.Random().randrange(3),
        lambda env: random.seed(None) or random.randrange(3),
        lambda env: stats.randint.rvs(0, 3, random_state=env.np_random),
        lambda env: env.action_space.np_random.integers(3),
    ],
)
def test_every_generator_within_reach_is_listed(draw):
    assert listed(draw) == pytest.approx(dict.fromkeys(range(3), 1 / 3))


def test_a_rare_branch_is_found():
    assert listed(lambda env: env.np_random.random() < 1e-15)[True] == pytest.approx(1e-15, abs=0)


def until_free(env):
    while True:
        cell = [env.np_random.integers(3) for _ in range(2)]
        if cell[0] != cell[1]:
            return cell


def until_apart(env):
    first = second = random.randrange(4)
    while second == first:
        second = random.randrange(4)
    return first, second


def until_tails(env):
    heads = 0
    while env.np_random.random() < 0.5:
        heads += 1
    return min(heads, 2)


def until_ruin(env):
    wealth = 2
    while 0 < wealth < 5:
        wealth += random.choice([-1, 1])
    return wealth


def a_few_tries(env):
    for _ in [None] * 30:
        if random.random() < 0.1:
            return 1
    return 0


def twice(env):
    return until_ruin(env) + until_ruin(env)


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (until_free, {(i, j): 1 / 6 for i in range(3) for j in range(3) if i != j}),
        (until_apart, {(i, j): 1 / 12 for i in range(4) for j in range(4) if i != j}),
        (until_tails, {0: 0.5, 1: 0.25, 2: 0.25}),
        (until_ruin, {0: 0.6, 5: 0.4}),
        (a_few_tries, {0: 0.9**30, 1: 1 - 0.9**30}),
        (twice, {0: 0.36, 5: 0.48, 10: 0.16}),
    ],
)
def test_loops_that_draw_are_solved(draw, expected):
    assert listed(draw) == pytest.approx(expected, rel=0, abs=1e-13)


def test_a_loop_on_one_line_takes_no_more_calls_than_on_two():
    def calls_with(separator):
        scope, count = {"random": random}, itertools.count().__next__
        loop = f"while 0 < x < 8:{separator}x += random.randrange(-7, 8)"
        exec(f"def walk(x):\n    {loop}\n    return x > 0", scope)
        chances = listed(lambda env: count() >= 0 and scope["walk"](4))
        assert chances == pytest.approx({True: 0.5, False: 0.5})
        return count()

    assert calls_with(" ") == calls_with("\n        ")


def never_satisfied(env):
    while env.np_random.integers(2) < 2:
        pass


def swallowed(env):
    try:
        return env.np_random.normal() > 0
    except BaseException:
        return 0


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda env: env.np_random.normal() > 0, "calls for normal"),
        (lambda env: random.gauss(0, 1) > 0, "calls for gauss"),
        (swallowed, "calls for normal"),
        (lambda env: math.log(random.random()) > -1, "as a real number"),
        (lambda env: random.random() < random.random(), "as a real number"),
        (lambda env: env.np_random.integers(10**12), "too many ways"),
        (lambda env: env.np_random.permutation(52)[0], "too many ways"),
        (lambda env: env.np_random.bit_generator.random_raw() == 0, "calls for bit_generator"),
        (never_satisfied, "may draw for ever"),
        (lambda env: random.seed(3) or random.randrange(3), "seeds a generator"),
        (lambda env: os.urandom(1)[0] == 0, "operating system"),
    ],
)
def test_a_draw_that_cannot_be_listed_is_refused_at_its_line(draw, message):
    with pytest.raises(NoModelError, match=rf"test_draws.py, line \d+, in .*{message}"):
        explore(OneDraw(draw), max_calls=100_000)


def test_secrets_are_refused():
    with pytest.raises(NoModelError, match="operating system"):
        listed(lambda env: secrets.randbelow(10**6) == 0)


def test_a_generator_that_escapes_is_noticed_however_rarely_it_matters():
    before = random.getstate()
    with pytest.raises(NoModelError, match="the global random"):
        listed(lambda env, draw=random.random: draw() < 1e-9)
    assert random.getstate() == before
    with pytest.raises(NoModelError, match="a Generator that it holds"):
        listed(lambda env, held=(MODULE_GENERATOR,): held[0].random() < 1e-9)
