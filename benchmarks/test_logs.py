"""`learn_from_log`: its interval's coverage, and how its time grows with the log."""

import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from benchmarks import logs
from benchmarks.timing import best_time


@pytest.mark.parametrize("name", logs.CASES)
def test_the_interval_and_the_safety(name):
    found = logs.tally(logs.CASES[name]())
    print(f"\n{name}: {found}")
    assert found.meets_targets


def scattered(states, actions, rng, size):
    return (states * 7919 + actions * 104_729 + rng.integers(3, size=len(states))) % size


def queue(states, actions, rng, size):
    return (
        states + (rng.random(len(states)) < 0.5) - (rng.random(len(states)) < actions / 3)
    ) % size


def plane(states, actions, rng, size):
    side = int(size**0.5)
    slips = np.where(rng.random(len(states)) < 0.2, rng.integers(4, size=len(states)), actions)
    return (states + np.array([1, -1, side, -side])[slips]) % size


def random_log(move, rows, size, steps=50):
    rng, count = np.random.default_rng(0), rows // steps
    states, parts = rng.integers(size, size=count), []
    for _ in range(steps):
        actions = rng.integers(4, size=count)
        after = move(states, actions, rng, size)
        rewards = np.cos(after / 5) + rng.normal(size=count)
        step = {"state": states, "action": actions, "reward": rewards, "next_state": after}
        parts.append(pd.DataFrame(step | {"episode": range(count), "terminated": False}))
        states = after
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("move", [scattered, queue, plane])
@pytest.mark.parametrize("rows_a_state", [None, 100])
def test_speed_ten_times_the_rows(move, rows_a_state):
    """With 500 states, or with more of them as the log grows."""
    times = []
    for rows in 100_000, 1_000_000:
        log = random_log(move, rows, rows // rows_a_state if rows_a_state else 500)
        seconds, policy = best_time(lambda log=log: rl.learn_from_log(log, 0.99, seed=0))
        assert not policy.is_behaviour
        times.append(seconds)
    print(f"\n{move.__name__}, {rows_a_state}: {times[0]:.2f} s and {times[1]:.2f} s")
    assert times[1] / times[0] < 20
