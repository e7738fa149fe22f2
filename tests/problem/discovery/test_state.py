"""What counts as state, what is bookkeeping, and what is a clock."""

import collections
import dataclasses
import itertools
import random
import threading
import time

import gymnasium as gym
import numpy as np
import pytest

from tests.problem.discovery.toys import (
    Toy,
    chances_of,
    mean_return,
    observations_of,
    outcomes_of,
    toy,
)
from wia_rl import NoModelError
from wia_rl.problem.discovery import explore

LAMP = 0


def setting(**makers):
    return lambda self: vars(self).update({name: make() for name, make in makers.items()})


class Diligent(Toy):
    def __init__(self):
        self.episodes, self.returns, self.lock = 0, [], threading.Lock()
        self.visits, self.counts = np.zeros(4), collections.Counter()
        self.seen, self.last_action = {}, None

    def begin(self):
        self.episodes += 1
        self.total, self.path, self.log = 0, [], ""
        self.stats = {"moves": 0}

    def move(self, action):
        self.total += 0.5 * action
        self.path.append((self.position, action))
        self.log += "LR"[action]
        self.stats["moves"] += 1
        self.visits[self.position] += 1
        self.counts[self.position, action] += 1
        self.seen[self.position] = self.seen.get(self.position, 0) + 1
        self.last_action, self.bumped = action, self.position == 0
        self.stamp, self.roll = time.perf_counter(), random.random()
        if self.position == 3:
            self.returns.append(self.total)

    def info(self):
        return {"mean": self.total / self.stats["moves"], "path": self.path.copy()}


def test_bookkeeping_adds_no_states():
    found = explore(Diligent())
    assert (observations_of(found), found.time_limit) == ([0, 1, 2, 3], None)
    assert chances_of(found, 1, 1) == {2: 0.75, 1: 0.25}


@dataclasses.dataclass(slots=True)
class Slotted:
    on: int = 0


class InObject(Toy):
    def __init__(self):
        self.lamps = [Slotted(), Slotted()]

    def begin(self):
        self.lamps[1].on = 0

    def move(self, action):
        self.lamps[1].on ^= 1
        return self.lamps[1].on


class InView(Toy):
    def begin(self):
        self.board = np.zeros((2, 2))
        self.row = self.board[1]

    def move(self, action):
        self.row[0] = 1 - self.board[1, 0]
        return self.board[1, 0]


class InAlias(Toy):
    def begin(self):
        self.written = self.read = [0]

    def move(self, action):
        self.written[0] = 1 - self.read[0]
        return self.read[0]


class InLargeTable(Toy):
    def __init__(self):
        self.table = [[0] * 100 for _ in range(100)]

    def begin(self):
        self.table[70][70] = 0

    def move(self, action):
        self.table[70][70] ^= 1
        return self.table[70][70]


class InGlobal(Toy):
    def begin(self):
        global LAMP
        LAMP = 0

    def move(self, action):
        global LAMP
        LAMP ^= 1
        return LAMP


class InClass(Toy):
    def begin(self):
        InClass.lamp = 0

    def move(self, action):
        InClass.lamp ^= 1
        return self.lamp


class InClosure(Toy):
    def begin(self):
        lamp = 0

        def flip():
            nonlocal lamp
            lamp ^= 1
            return lamp

        self.flip = flip

    def move(self, action):
        return self.flip()


class InNone(Toy):
    def begin(self):
        self.lamps = [None]

    def move(self, action):
        self.lamps[0] = 5 if self.lamps[0] is None else None
        return self.lamps[0] is not None


class InKeyError(Toy):
    def begin(self):
        self.lamps = {}

    def move(self, action):
        try:
            self.lamps[0] += 1
        except KeyError:
            self.lamps[0] = 0
            return 1
        self.lamps.clear()


class InIdentity(Toy):
    ON, OFF = (1, 1), (0, 0)

    def begin(self):
        self.lamp = self.OFF

    def move(self, action):
        self.lamp = self.OFF if self.lamp is self.ON else self.ON
        return self.lamp is self.ON


class InCopy(Toy):
    def begin(self):
        self.now, self.next = 0, 1

    def move(self, action):
        self.now, self.next = self.next, self.now
        return self.now


class InWrapper(gym.RewardWrapper):
    def __init__(self):
        super().__init__(Toy())

    def reset(self, **settings):
        self.lamp = 0
        return super().reset(**settings)

    def reward(self, reward):
        self.lamp ^= 1
        return self.lamp


@pytest.mark.parametrize(
    "make",
    [
        *(InObject, InView, InAlias, InLargeTable, InGlobal, InClass, InClosure),
        *(InNone, InKeyError, InIdentity, InCopy, InWrapper),
    ],
)
def test_a_lamp_that_pays_every_other_step_is_state_wherever_it_is_kept(make):
    found = explore(make())
    assert found.model.n_states == 3 * 2 + 1
    assert [mean_return(found, [0] * n) for n in range(1, 6)] == [1, 1, 2, 2, 3]


def test_the_difference_names_only_what_matters():
    class Noting(InObject):
        def move(self, action):
            self.pushed = bool(action)
            return super().move(action)

    found = explore(Noting())
    first, second = [s for s, shown in enumerate(observations_of(found)) if shown == 1]
    assert found.difference(first, second) == "Slotted.on is 1 in one and 0 in the other"


def test_a_total_that_pays_a_bonus_at_1000_is_state():
    def move(self, action):
        self.total += 1 - action
        if self.total == 1_000:
            self.total = 0
            return 50

    found = explore(toy(begin=setting(total=int), move=move))
    assert found.model.n_states == 3 * 1_000 + 1
    assert (found.model.rewards == 50).any()


def test_an_endless_total_is_named():
    def move(self, action):
        self.total += action
        return self.total > 1_000

    with pytest.raises(NoModelError, match=r"more than 500 states.*most are Walk.total.*state="):
        explore(toy(begin=setting(total=int), move=move), max_states=500)


def tick(self, action):
    self.t += 1


def countdown(self, action):
    self.t -= 2


@pytest.mark.parametrize(
    "members",
    [
        {"move": tick, "is_late": lambda self: self.t >= 9},
        {"move": tick, "is_late": lambda self: np.int64(8) < self.t},
        {"move": tick, "is_late": lambda self: self.t + 1 == 10},
        {"move": countdown, "is_late": lambda self: self.t < -17},
        {"move": tick, "is_late": lambda s: s.t >= 9, "info": lambda s: {"t": float(s.t)}},
        {"move": tick, "is_late": lambda self: self.t / 9 >= 1},
    ],
)
def test_a_counter_that_only_truncates_is_the_time_limit(members):
    for outer, limit in ((20, 9), (9, 9), (5, 5)):
        found = explore(gym.wrappers.TimeLimit(toy(begin=setting(t=int), **members), outer))
        assert (found.model.n_states, found.time_limit) == (4, limit)
    assert explore(toy(begin=setting(t=int), **members)).time_limit == 9


@pytest.mark.parametrize(
    ("pay", "total"), [(lambda t: t, 45), (lambda t: t == 9, 1), (lambda t: t > 4, 5)]
)
def test_a_counter_that_pays_is_state(pay, total):
    def move(self, action):
        self.t += 1
        return pay(self.t)

    found = explore(toy(begin=setting(t=int), move=move, is_late=lambda self: self.t >= 9))
    assert found.time_limit == 9
    assert mean_return(found, [0] * 20) == pytest.approx(total)
    assert found.difference(0, observations_of(found).index(0, 1)) == (
        "Walk.t is 0 in one and 1 in the other"
    )


def test_a_wrapper_that_ends_on_truncation_makes_the_clock_state():
    class Ending(gym.Wrapper):
        def step(self, action):
            observation, _, terminated, truncated, info = self.env.step(action)
            return observation, 1, terminated or truncated, False, info

    found = explore(Ending(gym.wrappers.TimeLimit(Toy(), 6)))
    assert found.time_limit is None
    assert mean_return(found, [0] * 20) == pytest.approx(6)


def test_truncation_that_is_no_time_limit_is_refused():
    with pytest.raises(NoModelError, match="truncates some episodes at step 2 and not others"):
        explore(toy(is_late=lambda self: self.position == 2))


class Caching(Toy):
    def __init__(self):
        self.cache = {}

    def begin(self):
        self.lamp, self.total = Slotted(), 0

    def move(self, action):
        self.lamp.on ^= 1
        self.total += action
        return self.cache.setdefault((self.position, action), 1) * self.lamp.on

    def info(self):
        return {"total": float(self.total)}


@pytest.mark.parametrize("lamp", ["lamp", "lamp.on"])
def test_state_says_which_attributes_count(lamp):
    found = explore(Caching(), state=["position", lamp])
    assert found.model.n_states == 3 * 2 + 1
    assert mean_return(found, [0] * 5) == 3


def test_state_that_leaves_out_what_matters_is_refused():
    with pytest.raises(NoModelError, match=r"leaves out.*Slotted.on"):
        explore(Caching(), state=["position"])


@pytest.mark.parametrize("make", [Toy, Caching])
def test_a_misspelt_name_is_refused(make):
    with pytest.raises(ValueError, match=r"'postion', but .* has no such attribute"):
        explore(make(), state=["postion"])


class Keeping(Toy):
    stock = 0

    def move(self, action):
        self.stock = max(self.stock, self.position == 3)
        return self.stock


def test_a_reset_that_keeps_state_is_refused_unless_the_starts_are_given():
    with pytest.raises(NoModelError, match=r"episode before \(Keeping.stock is.*reset_seeds"):
        explore(Keeping())
    assert mean_return(explore(Keeping(), reset_seeds=[0]), [0] * 3) == 0


def test_reset_seeds_are_the_starts_and_steps_stay_random():
    def begin(self):
        self.position = int(abs(self.np_random.normal()) * 10) % 3

    env, seeds = toy(begin=begin), range(8)
    found = explore(env, reset_seeds=seeds)
    starts = collections.Counter(env.reset(seed=seed)[0] for seed in seeds)
    assert found.model.start.tolist() == [starts[shown] / 8 for shown in observations_of(found)]
    assert chances_of(found, observations_of(found).index(1), 1) == {2: 0.75, 1: 0.25}


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("reset_seeds", [None, [3]])
def test_a_generator_that_reset_makes_is_listed(make, reset_seeds):
    def reset(self, *, seed=None, options=None):
        self.own = make(seed)
        return Toy.reset(self, seed=seed)

    env = toy(reset=reset, move=lambda self, action: self.own.random() < 0.125)
    assert mean_return(explore(env, reset_seeds=reset_seeds), [0]) == 0.125


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"begin": setting(own=lambda: itertools.cycle([0, 1]))}, "Walk.own holds a cycle"),
        ({"__init__": setting(own=lambda: iter(range(10**9)))}, "Walk.own holds a range_iterator"),
    ],
)
def test_state_that_cannot_be_put_back_is_named(members, message):
    with pytest.raises(NoModelError, match=message):
        explore(toy(move=lambda self, action: next(self.own), **members))


def test_a_generator_with_a_fixed_seed_is_not_taken_for_chance():
    env = toy(begin=setting(own=lambda: random.Random(1)), move=lambda s, a: s.own.randrange(2))
    with pytest.raises(NoModelError, match=r"Walk.own holds a generator"):
        explore(env)


def test_a_fixed_seed_may_lay_out_the_start_but_is_no_chance_afterwards():
    def begin(self):
        random.seed(5)
        self.position = random.randrange(3)

    found = explore(toy(begin=begin), reset_seeds=[0])
    assert observations_of(found)[0] == random.Random(5).randrange(3)
    with pytest.raises(NoModelError, match="seeds alike whatever its seed"):
        explore(toy(begin=begin, move=lambda self, action: random.randrange(2)), reset_seeds=[0])


def test_a_source_that_is_not_seen_is_refused():
    with pytest.raises(NoModelError, match="cannot be seen"):
        explore(toy(move=lambda self, action: time.perf_counter_ns()))


def test_the_classic_interface_with_successes():
    class Classic:
        observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2, start=5)

        def reset(self):
            return {"text": "go", "cell": np.zeros(2)}

        def step(self, action):
            return {"text": "go", "cell": np.full(2, action - 5)}, action, action == 6, None

    found = explore(Classic(), success_of=lambda info, terminated: terminated)
    assert [outcomes_of(found.model, 0, a) for a in (0, 1)] == [[(1, 0, 5, 0)], [(1, 1, 6, 1)]]
    assert found.model.successes.tolist() == [False, True, False, False]
    assert observations_of(found)[1]["cell"].tolist() == [1, 1]


def test_an_error_in_step_names_its_line_and_action():
    with pytest.raises(NoModelError, match=r"test_state.py, line \d+.*ZeroDivision.*step\(0\)"):
        explore(toy(move=lambda self, action: 1 / action))
