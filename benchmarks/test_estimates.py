"""Plans from estimated models, played in the real environments."""

import gymnasium as gym
import numpy as np
import pytest

import wia_rl as rl
from benchmarks.timing import best_time

SEEDS = range(20)
TASKS = {
    "MountainCar, 50x50": ("MountainCar-v0", rl.Discretizer(50), -110),
    "MountainCar": ("MountainCar-v0", None, -110),
    "CartPole": ("CartPole-v1", None, 475),
}


class Stepped(gym.Wrapper):
    """Has Gymnasium's own `step` called."""


def planned(env, bins, seed):
    return rl.solve(rl.estimate_model(env, bins, seed=seed), 0.99)


@pytest.mark.parametrize("task", TASKS)
def test_the_plan_of_every_seed_passes_the_threshold(task):
    name, bins, threshold = TASKS[task]
    env = gym.make(name)
    scores = [
        rl.evaluate(Stepped(env), planned(env, bins, seed), 100, seed=seed).mean_reward
        for seed in SEEDS
    ]
    print(f"\n{task}: median {np.median(scores):.1f}, worst {min(scores):.1f}")
    assert min(scores) >= threshold


@pytest.mark.parametrize("task", TASKS)
def test_speed_of_estimating_and_solving(task):
    """Against Gymnasium's `step` alone, for as many samples."""
    name, bins, _ = TASKS[task]
    env = gym.make(name)
    steps = planned(env, bins, 0).model.samples.sum()
    seconds, _ = best_time(lambda: planned(env, bins, 0))

    def step_by_hand(count=20_000):
        bare = env.unwrapped
        bare.reset(seed=0)
        for number in range(count):
            if bare.step(number % 2)[2]:
                bare.reset()
        return count

    elapsed, count = best_time(step_by_hand)
    ratio = steps * elapsed / count / seconds
    print(f"\n{task}: {seconds:.2f} s for {steps:,} samples, {ratio:.0f} times Gymnasium's steps")
    assert ratio >= 10


def test_speed_follows_the_samples():
    env, bins = gym.make("MountainCar-v0"), rl.Discretizer(50)
    few, many = (best_time(lambda n=n: rl.estimate_model(env, bins, n, 0))[0] for n in (100, 1000))
    assert many / few < 13
