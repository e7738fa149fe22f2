"""A stock under average cost: solved, written as a table, and learned again from a log.

python examples/inventory.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import poisson

import wia_rl as rl

ROOM, ORDERING, HOLDING, LOST_SALE = 20, 20, 1, 10
DEMAND = poisson.pmf(np.arange(30), 4)


def outcomes(stock, order):
    """A day. An order comes at once, and demand that cannot be met is lost."""
    if stock + order <= ROOM:
        for demand, chance in enumerate(DEMAND):
            left, lost = max(stock + order - demand, 0), max(demand - stock - order, 0)
            yield chance, left, ORDERING * (order > 0) + HOLDING * left + LOST_SALE * lost


def cost_of_rule(s, S):
    """The average cost of ordering up to S at s or below, as a check on the library."""
    moves, costs = np.zeros((ROOM + 1, ROOM + 1)), np.zeros(ROOM + 1)
    for stock in range(ROOM + 1):
        for chance, left, cost in outcomes(stock, S - stock if stock <= s else 0):
            moves[stock, left] += chance
            costs[stock] += chance * cost
    return np.linalg.matrix_power(moves, 1_000)[0] @ costs


def log_of_a_clerk(model, days):
    """The clerk fills up to 8 each day, and on one day in five orders at random."""
    env, rng, rows = rl.TabularEnv(model, max_episode_steps=-1), np.random.default_rng(0), []
    stock, _ = env.reset(seed=0)
    for _ in range(days):
        order = rng.integers(ROOM - stock + 1) if rng.random() < 0.2 else max(8 - stock, 0)
        left, reward, terminated, _, _ = env.step(order)
        rows.append((stock, order, -reward, left, terminated))
        stock = left
    return pd.DataFrame(rows, columns=["state", "action", "cost", "next_state", "terminated"])


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    model = rl.MDP.from_function(outcomes, start=0, actions=ROOM + 1, in_costs=True)
    best = rl.solve_average(model)
    table = pd.DataFrame(best.table())
    table.to_csv(folder / "inventory.csv", index=False)
    rule = int(table.state[table.action > 0].max()), best.action(0)
    print(f"Solved: (s, S) = {rule}, at {best.cost(0):.4f} a day")

    cost, found = min((cost_of_rule(s, S), (s, S)) for S in range(ROOM + 1) for s in range(S))
    print(f"A search over all rules: {found}, at {cost:.4f}")
    assert found == rule
    assert np.isclose(cost, best.cost(0))

    # A log is judged under a discount. One near 1 stands in for the average.
    log = log_of_a_clerk(model, days=50_000)
    learned = rl.learn_from_log(log, discount_factor=0.99, seed=0)
    pd.DataFrame(learned.table()).to_csv(folder / "inventory_learned.csv", index=False)
    print(learned)
    print(f"Its true discounted cost: {rl.evaluate_policy(model, learned, 0.99).cost(0):.0f}")
    print(f"A day costs it {rl.evaluate_average(model, learned).cost(0):.2f}", end=", ")
    print(f"and the clerk {log.cost.mean():.2f}")

    ax = rl.plot.values(model, best)
    ax.set(xlabel="Stock")
    ax.figure.savefig(folder / "inventory_costs.png")
    for name, policy in {"best": best, "learned": learned}.items():
        ax = rl.plot.policy(model, policy, title=f"The {name} policy")
        ax.set(xlabel="Stock", ylabel="Order")
        ax.figure.savefig(folder / f"inventory_{name}.png")
