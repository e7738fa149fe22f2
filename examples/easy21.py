"""David Silver's Easy21: Monte Carlo control, then the error of SARSA(λ) against λ.

python examples/easy21.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete, Tuple

import wia_rl as rl

STICK, HIT = 0, 1


class Easy21(gym.Env):
    """Cards run from 1 to 10, and a third of them subtract. A sum outside 1 to 21 is bust."""

    observation_space = Tuple([Discrete(10, start=1), Discrete(21, start=1)])
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dealer, self.player = self.np_random.integers(1, 11, size=2)
        return (self.dealer, self.player), {}

    def step(self, action):
        if action == HIT:
            self.player += self.card()
            is_bust = not 1 <= self.player <= 21
            return (self.dealer, self.player), -1 if is_bust else 0, is_bust, False, {}
        total = self.dealer
        while 1 <= total < 17:
            total += self.card()
        reward = np.sign(self.player - total) if 1 <= total <= 21 else 1
        return (self.dealer, self.player), reward, True, False, {}

    def card(self):
        value = self.np_random.integers(1, 11)
        return -value if self.np_random.random() < 1 / 3 else value


def exact_q():
    """Dealer's card × player's sum × action, from the rules alone, as a check on the library."""
    sums = np.arange(1, 22)
    card = sums - sums[:, None]
    draws = np.where(card > 0, 2 / 30, 1 / 30) * (abs(card) <= 10) * (card != 0)
    busts = 1 - draws.sum(axis=1, keepdims=True)
    stick, hit = np.sign(card).astype(float), np.zeros((21, 21))
    for _ in range(500):
        stick[:16] = (draws @ stick + busts)[:16]
        hit = (draws @ np.maximum(stick, hit).T - busts).T
    return np.stack([stick, hit], axis=2)[:10]


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    env, exact = Easy21(), exact_q()
    print(f"The best play earns {exact[:, :10].max(axis=2).mean():.4f} a game")

    def error(q_table):
        return np.mean((q_table - exact.reshape(-1, 2)) ** 2)

    # The assignment's schedules: α = 1 / N(s, a), and ε = 100 / (100 + N(s)).
    settings = {"learning_rate": rl.VisitDecay(), "epsilon": rl.VisitDecay(offset=100)}
    agent = rl.MonteCarlo(env, discount_factor=1, seed=0, **settings)
    rl.train(env, agent, 100_000)
    print(f"Monte Carlo control: mean squared error {error(agent.q_table):.4f}")
    ax = rl.plot.values(env, agent, title="Monte Carlo control, 100,000 games")
    ax.set(xlabel="Dealer's card", ylabel="Player's sum")
    ax.figure.savefig(folder / "easy21_values.png")

    # rl.solve(env, 1) is exact, but takes far longer, since it follows all the dealer's draws.
    plan = rl.solve(rl.estimate_model(env, seed=0), 1)
    print(f"An estimated model: mean squared error {error(plan.q_values):.4f}")
    assert error(plan.q_values) < 1 / 100  # A pair has 100 samples, of a variance below 1.

    result = rl.sweep(
        env,
        {"SARSA(λ)": rl.SARSALambda},
        episodes=1_000,
        seeds=5,
        settings=settings | {"discount_factor": 1, "replacing_traces": False},
        grid={"trace_decay": np.linspace(0, 1, 11)},
        measure=lambda agent: error(agent.q_table),
    )
    ends = {f"lambda = {decay}": result.at(trace_decay=decay) for decay in (0, 1)}
    for name, runs in ends.items():
        print(f"SARSA, {name}: mean squared error {runs.measures[:, -1].mean():.3f}")
    ax = rl.plot.scores(result, measure="measure")
    ax.set(xlabel="λ", ylabel="Mean squared error", title="After 1,000 games, with 95% intervals")
    ax.figure.savefig(folder / "easy21_lambda.png")
    ax = rl.plot.learning_curves(ends, "measures")
    ax.set(ylabel="Mean squared error")
    ax.figure.savefig(folder / "easy21_learning.png")
