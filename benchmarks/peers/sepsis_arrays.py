"""Run where icu-sepsis is installed: save its arrays to a path, and print its terminal states."""

import sys

import gymnasium as gym
import numpy as np

env = gym.make("icu_sepsis:Sepsis/ICU-Sepsis-v2").unwrapped
moves, rewards, start = (env.dynamics[name] for name in ("tx_mat", "r_mat", "d_0"))
np.savez_compressed(sys.argv[1], P=moves, R=rewards, d=start, clinicians=env.expert_policy)
print([state for state in range(env.num_states) if env._is_terminal_state(state)])
