"""Improve on a careless taxi driver from a log of the driving, and check what the result claims."""

import gymnasium as gym
import numpy as np

import wia_rl as rl

name = "Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3"  # v4 is new in Gymnasium 1.3
env, rng = gym.make(name, is_rainy=True), np.random.default_rng(0)
best = rl.solve(env, 0.99)
log = []
for episode in range(2_000):
    (state, _), done = env.reset(seed=episode), False
    while not done:
        action = best.action(state) if rng.random() < 0.7 else rng.integers(6)
        next_state, reward, terminated, truncated, _ = env.step(action)
        step = {"episode": episode, "state": state, "action": action, "reward": reward}
        log.append(step | {"next_state": next_state, "terminated": terminated})
        state, done = next_state, terminated or truncated

policy = rl.learn_from_log(log, discount_factor=0.99, seed=0)
print(policy)
true_value = rl.evaluate_policy(env, policy, 0.99).start_value
print(f"its true value is {true_value:.2f}, and the optimum {best.start_value:.2f}")
