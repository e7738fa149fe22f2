"""What exploring costs on RiverSwim, where chance alone seldom finds the reward upstream.

python examples/river_swim_regret.py OUTPUT_FOLDER
"""

import sys
from functools import partial
from pathlib import Path

from scipy.stats import sem

import wia_rl as rl

AGENTS = {
    "Q-learning": rl.QLearning,
    "Optimistic Q-learning": partial(rl.QLearning, initial_value=100),
    "R-max": partial(rl.RMax, reward_range=(0, 1)),
    "Posterior sampling": partial(rl.PosteriorSampling, reward_range=(0, 1)),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    env = rl.textbook.river_swim(max_episode_steps=20)
    result = rl.sweep(env, AGENTS, episodes=500, seeds=50)
    for name, runs in result.items():
        totals = rl.regret(env, runs)[:, -1]
        print(f"{name}: regret {totals.mean():.0f}, standard error {sem(totals):.0f}")

    ax = rl.plot.regret(env, result)
    ax.set(title="RiverSwim in episodes of 20 steps, 50 seeds")
    ax.figure.savefig(folder / "river_swim_regret.png")
