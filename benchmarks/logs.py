"""How often `learn_from_log` is right about itself, on logs drawn from known models.

Usage: python -m benchmarks.logs. This installs icu-sepsis under `.peers`, to read its arrays.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

import wia_rl as rl
from benchmarks.peers.compare import in_peer
from tests.logs.drawing import drawn_log, inventory, softened

LOGS = 100


class Case(NamedTuple):
    model: rl.MDP
    behaviour: np.ndarray
    discount: float
    episodes: int
    steps: int


class Tally(NamedTuple):
    """The first two count logs, and the others are means."""

    covered: int
    worse: int
    half_width: float
    behaviour: float
    learned: float

    @property
    def meets_targets(self):
        return self.covered >= 88 and self.worse <= 5


def near_optimal(problem, epsilon, discount, episodes, steps):
    model = rl.model_of(problem)
    behaviour = softened(model, rl.solve(model, discount).policy, epsilon)
    return Case(model, behaviour, discount, episodes, steps)


CASES = {
    "Cliff, ε 0.1": lambda: near_optimal(gym.make("CliffWalking-v1"), 0.1, 0.99, 100, 200),
    "Slippery cliff, ε 0.2": lambda: near_optimal(
        gym.make("CliffWalkingSlippery-v1"), 0.2, 0.99, 200, 200
    ),
    "Inventory, ε 0.3": lambda: near_optimal(inventory(), 0.3, 0.95, 100, 50),
    "Inventory, optimal": lambda: near_optimal(inventory(), 0, 0.95, 100, 50),
    "Inventory, one random run": lambda: near_optimal(inventory(), 1, 0.95, 1, 5_000),
}


def sepsis_cases():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sepsis.npz"
        ends = in_peer("icu-sepsis", "sepsis_arrays.py", path, with_us=True)
        with np.load(path) as saved:
            model = rl.MDP.from_matrices(saved["P"], saved["R"], start=saved["d"], terminal=ends)
            clinicians = saved["clinicians"]
    clinicians[ends] = 1 / model.n_actions
    for episodes in 1_000, 5_000, 10_000, 100_000:
        yield "icu-sepsis, the clinicians", Case(model, clinicians, 1, episodes, 500)


def tally(case):
    model, behaviour, discount, episodes, steps = case
    logged, rows = rl.evaluate_policy(model, behaviour, discount).start_value, []
    for seed in range(LOGS):
        log = drawn_log(model, behaviour, episodes, np.random.default_rng([17, seed]), steps)
        policy = rl.learn_from_log(log, discount, seed=seed)
        value = rl.evaluate_policy(model, policy, discount).start_value
        half = (policy.high - policy.low) / 2
        assert np.isfinite(half), policy
        rows.append((policy.low <= value <= policy.high, value < logged - half, half, value))
    covered, worse, halves, values = np.transpose(rows)
    return Tally(int(covered.sum()), int(worse.sum()), halves.mean(), logged, values.mean())


def main():
    print("| Log | Episodes | Covered | Worse | Half-width | Behaviour | Learned | Optimum |")
    results = []
    for name, case in *((name, build()) for name, build in CASES.items()), *sepsis_cases():
        results.append(found := tally(case))
        values = *found[2:], rl.solve(case.model, case.discount).start_value
        figures = " | ".join(f"{value:.3f}" for value in values)
        print(f"| {name} | {case.episodes:,} | {found.covered} | {found.worse} | {figures} |")
    assert all(found.meets_targets for found in results)


if __name__ == "__main__":
    main()
