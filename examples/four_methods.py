"""Blackjack and a binned CartPole, each by two planners and two learners.

python examples/four_methods.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt

import wia_rl as rl

PLANNERS = {"Value iteration": rl.value_iteration, "Policy iteration": rl.policy_iteration}
LEARNERS = {"SARSA": rl.SARSA, "Q-learning": rl.QLearning}


def blackjack(folder):
    env = gym.make("Blackjack-v1")
    plans = {name: plan(env, 1.0, record=True) for name, plan in PLANNERS.items()}
    settings = {"learning_rate": rl.VisitDecay(0.8), "epsilon": rl.VisitDecay(offset=100)}
    agents = {
        name: kind(env, discount_factor=1.0, seed=0, **settings) for name, kind in LEARNERS.items()
    }
    runs = {name: rl.train(env, agent, 500_000, gap_every=25_000) for name, agent in agents.items()}
    for name, policy in (plans | agents).items():
        print(f"Blackjack, {name}: {rl.evaluate(env, policy, exact=True).mean_reward:.4f} a hand")
    draw(env, plans, agents, rl.plot.gaps, runs).savefig(folder / "blackjack.png")


def cart_pole(folder):
    env = gym.make("CartPole-v1")
    # Its states are real numbers, so the planners get a model that is sampled over bins.
    model = rl.estimate_model(env, seed=0)
    plans = {name: plan(model, 0.99, record=True) for name, plan in PLANNERS.items()}
    agents = {
        name: kind(env, learning_rate=rl.VisitDecay(0.5), seed=0) for name, kind in LEARNERS.items()
    }
    runs = {name: rl.train(env, agent, 300) for name, agent in agents.items()}
    for name, policy in (plans | agents).items():
        print(f"CartPole, {name}: {rl.evaluate(env, policy, 20, seed=0).mean_reward:.0f} steps")
    at_rest = {"position": 0, "velocity": 0}
    figure = draw(env, plans, agents, rl.plot.learning_curves, runs, at=at_rest)
    figure.savefig(folder / "cart_pole.png")


def draw(env, plans, agents, plot_runs, runs, at=None):
    """How the methods converge, and below that their policies."""
    figure, axes = plt.subplots(3, 2, figsize=(13, 13), layout="constrained")
    rl.plot.convergence(plans, ax=axes[0, 0])
    plot_runs(runs, ax=axes[0, 1])
    for ax, (name, policy) in zip(axes[1:].T.flat, (plans | agents).items(), strict=True):
        rl.plot.policy(env, policy, at=at, title=name, ax=ax)
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    blackjack(folder)
    cart_pole(folder)
