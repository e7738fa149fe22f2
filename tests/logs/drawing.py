"""Logs drawn from known models, with numpy alone."""

import numpy as np

import wia_rl as rl


def drawn_log(model, behaviour, episodes, rng, max_steps=200):
    """All episodes at once, so their rows are interleaved. States and actions are numbers."""
    lengths = np.diff(model.offsets)
    pairs = np.repeat(np.arange(len(lengths)), lengths)
    running = np.cumsum(model.probabilities)
    ceilings = pairs + running - np.append(0, running)[model.offsets[:-1]][pairs]
    thresholds = behaviour.cumsum(axis=1)
    thresholds /= thresholds[:, -1:]
    live, states = np.arange(episodes), rng.choice(model.n_states, episodes, p=model.start)
    steps = []
    while len(live) and len(steps) < max_steps:
        actions = (thresholds[states] <= rng.random((len(live), 1))).sum(axis=1)
        pairs = states * model.n_actions + actions
        outcomes = np.searchsorted(ceilings, pairs + rng.random(len(live)))
        outcomes = outcomes.clip(model.offsets[pairs], model.offsets[pairs + 1] - 1)
        after, ends = model.next_states[outcomes], model.terminated[outcomes]
        steps.append((live, states, actions, model.rewards[outcomes], after, ends))
        live, states = live[~ends], after[~ends].astype(int)
    names = "episode", "state", "action", "reward", "next_state", "terminated"
    return dict(zip(names, map(np.concatenate, zip(*steps, strict=True)), strict=True))


def softened(model, policy, epsilon):
    """The probabilities of a policy that takes any allowed action with the chance epsilon."""
    anything = model.allowed / model.allowed.sum(axis=1, keepdims=True)
    return (1 - epsilon) * np.eye(model.n_actions)[policy] + epsilon * anything


def inventory(capacity=12):
    """An order costs 4 and 1 a unit, a sale earns 3, and a unit kept overnight costs 0.3."""
    from scipy.stats import poisson

    def outcomes(stock, order):
        if (level := stock + order) <= capacity:
            for sold in range(level + 1):
                chance = poisson.pmf(sold, 3) if sold < level else poisson.sf(sold - 1, 3)
                yield (
                    chance,
                    level - sold,
                    3 * sold - 4 * (order > 0) - order - 0.3 * (level - sold),
                )

    return rl.MDP.from_function(outcomes, start=0, actions=capacity + 1)
