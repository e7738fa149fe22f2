"""Random environments, written as Python classes, against the tables that they were made from."""

import itertools
import random
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.problem.discovery.toys import observations_of, outcomes_of
from wia_rl import NoModelError
from wia_rl.problem.discovery import explore

# Each leaves in i an index that has the chance weights[i] / sum(weights).
DRAWS = [
    "i = self.np_random.choice(len(weights), p=np.divide(weights, sum(weights)))",
    "i = np.argmax(np.cumsum(weights) / sum(weights) > self.np_random.random())",
    "i = tickets[self.np_random.integers(len(tickets))]",
    "i = tickets[int(np.random.rand() * len(tickets))]",
    "i = tickets[self.legacy.randint(len(tickets))]",
    "i = random.choices(range(len(weights)), weights)[0]",
    "i = self.python.choice(tickets)",
    "i = self.np_random.permutation(tickets)[0] if len(tickets) < 4 else random.choice(tickets)",
    "i = 0\n        while not np.random.binomial(1, weights[i] / sum(weights[i:])): i += 1",
    "i = 9\n        while i >= len(tickets): i = random.randrange(7)\n        i = tickets[i]",
]
PLACES = ["self.s", "self.box[0]", "self.array[0]", "self.inner.s", "self.book['s']"]
BOOKKEEPING = [
    "self.last_action = action",
    "self.total += reward",
    "self.inner.calls += 1",
    "self.history.append(action)",
    "self.visits[s] += 1",
    "self.paid = reward > 0",
]
COUNTERS = {
    "none": "pass",
    "truncates": "truncated = self.t >= LIMIT",
    "terminates": "terminated = terminated or self.t == LIMIT",
    "pays": "truncated = self.t >= LIMIT; reward = reward * self.t",
    "fines": "truncated = self.t >= LIMIT; reward -= 7 * truncated",
}
SOURCE = """
class Inner:
    calls = 0

class Made(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(5), gym.spaces.Discrete(2)

    def __init__(self):
        self.legacy, self.python = np.random.RandomState(0), random.Random(0)
        self.box, self.array, self.inner, self.book = [0], np.zeros(1, int), Inner(), dict()
        self.visits = np.zeros(5)

    def draw(self, options):
        weights = [option[0] for option in options]
        tickets = [i for i, weight in enumerate(weights) for _ in range(weight)]
        {draw}
        return options[i][1:]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.total, self.history = 0, 0, []
        ({place},) = self.draw(STARTS)
        return SHOWN[{place}], None

    def step(self, action):
        s, reward, terminated = self.draw(TABLE[{place}][action])
        {place}, truncated = s, False
        self.t += 1
        {counter}
        {bookkeeping}
        return SHOWN[s], reward, terminated, truncated, dict(total=self.total)
"""


@st.composite
def problems(draw):
    count = draw(st.integers(1, 5))
    states, weights = st.integers(0, count - 1), st.integers(1, 2)
    outcome = st.tuples(weights, states, st.integers(-1, 2), st.sampled_from([False, False, True]))
    row = st.lists(outcome, min_size=1, max_size=3)
    hidden = st.lists(st.integers(0, 1), min_size=count, max_size=count)
    return {
        "TABLE": [[draw(row), draw(row)] for _ in range(count)],
        "STARTS": draw(st.lists(st.tuples(weights, states), min_size=1, max_size=2)),
        "SHOWN": draw(st.just(list(range(count))) | hidden),
        "LIMIT": draw(st.integers(1, 4)),
        "counter": draw(st.sampled_from(list(COUNTERS))),
        "draw": draw(st.sampled_from(DRAWS)),
        "place": draw(st.sampled_from(PLACES)),
        "bookkeeping": draw(st.lists(st.sampled_from(BOOKKEEPING), unique=True, max_size=3)),
    }


def environment_of(problem):
    source = SOURCE.format(
        draw=problem["draw"],
        place=problem["place"],
        counter=COUNTERS[problem["counter"]],
        bookkeeping="; ".join(problem["bookkeeping"]) or "pass",
    )
    namespace = {"__name__": "made", "gym": gym, "np": np, "random": random, **problem}
    exec(source, namespace)
    return namespace["Made"]()


def true_outcomes(problem, state, action, step):
    counter, is_last = problem["counter"], step == problem["LIMIT"]
    options = problem["TABLE"][state][action]
    for weight, target, reward, terminated in options:
        reward = reward * (step if counter == "pays" else 1) - 7 * (counter == "fines" and is_last)
        terminated = terminated or (counter == "terminates" and is_last)
        yield weight / sum(option[0] for option in options), target, reward, terminated


def histories(starts, shown, outcomes, limit, actions):
    """The chance of each sequence of all that an agent can see."""
    live, ended = defaultdict(float), defaultdict(float)
    for state, chance in starts:
        live[(shown[state],), state] += chance
    for step, action in enumerate(actions, 1):
        before, live = live, defaultdict(float)
        for (seen, state), weight in before.items():
            for chance, target, reward, terminated in outcomes(state, action, step):
                truncated = step == limit and not terminated
                longer = *seen, (shown[target], reward, terminated, truncated)
                if terminated or truncated or step == len(actions):
                    ended[longer] += weight * chance
                else:
                    live[longer, target] += weight * chance
    return dict(ended)


def test_the_explored_model_is_the_one_that_the_class_was_made_from():
    refusals = []

    @settings(max_examples=60)
    @given(problems())
    def check(problem):
        try:
            found = explore(environment_of(problem))
        except NoModelError as error:
            return refusals.append(error)
        model, counter = found.model, problem["counter"]
        total = sum(weight for weight, _ in problem["STARTS"])
        for actions in itertools.product(range(2), repeat=4):
            expected = histories(
                [(state, weight / total) for weight, state in problem["STARTS"]],
                problem["SHOWN"],
                lambda *pair_and_step: true_outcomes(problem, *pair_and_step),
                None if counter == "none" else problem["LIMIT"],
                actions,
            )
            explored = histories(
                [(state, model.start[state]) for state in np.flatnonzero(model.start)],
                observations_of(found),
                lambda state, action, step: outcomes_of(model, state, action),
                found.time_limit,
                actions,
            )
            assert explored == pytest.approx(expected, rel=0, abs=1e-12)
        if counter == "none" or (counter == "truncates" and problem["LIMIT"] > 1):
            assert (~model.terminal).sum() <= len(problem["TABLE"])

    check()
    assert len(refusals) <= 1, refusals
