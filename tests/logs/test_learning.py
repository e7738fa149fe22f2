"""What `learn_from_log` learns and claims, against exact values of known models."""

import math

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from tests.logs.drawing import drawn_log, inventory, softened
from tests.support import run_python

NAMES = "episode", "state", "action", "reward", "next_state", "terminated"


def table_of(rows):
    return dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True))


def bandit(**arms):
    """One episode for each reward of each arm."""
    pulls = [(arm, reward) for arm, rewards in arms.items() for reward in rewards]
    return table_of((n, "here", *pull, None, True) for n, pull in enumerate(pulls))


def log_of(problem, discount, epsilon, episodes, seed=0, **options):
    model = rl.model_of(problem)
    behaviour = softened(model, rl.solve(model, discount).policy, epsilon)
    return drawn_log(model, behaviour, episodes, np.random.default_rng(seed), **options), behaviour


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.3])
@pytest.mark.parametrize("discount", [0.99, 1])
def test_a_log_of_the_cliff_gives_its_optimum(epsilon, discount):
    env = gym.make("CliffWalking-v1")
    policy = rl.learn_from_log(log_of(env, discount, epsilon, 200)[0], discount, seed=0)
    best = -sum(discount**step for step in range(13))
    assert policy.low <= best <= policy.high
    assert policy.estimate == pytest.approx(best)
    assert policy.is_behaviour == (epsilon == 0)
    assert rl.evaluate(env, policy, exact=True).mean_reward == pytest.approx(-13)
    assert rl.evaluate(env, policy, episodes=3, seed=0).mean_reward == -13


def test_the_behaviour_of_finished_episodes_is_worth_their_mean_return():
    log = log_of(gym.make("CliffWalkingSlippery-v1"), 1, 0.1, 50, max_steps=10**6)[0]
    policy = rl.learn_from_log(log, 1, seed=0)
    assert policy.behaviour_value == pytest.approx(log["reward"].sum() / 50)


def test_one_arm_gets_students_interval_and_a_tail():
    from scipy import stats

    rewards = np.random.default_rng(0).normal(5, 2, 400)
    policy = rl.learn_from_log(bandit(only=rewards), 0.9, seed=0)
    interval = stats.ttest_1samp(rewards, 0).confidence_interval()
    tail = 2 * stats.moment(rewards, 3) / rewards.var(ddof=1) / 400
    ends = interval.low + min(tail, 0), interval.high + max(tail, 0)
    assert (policy.low, policy.high) == pytest.approx(ends, rel=1e-5)
    assert policy.estimate == policy.behaviour_value == pytest.approx(rewards.mean())


@pytest.mark.parametrize(("failures", "pulls"), [(0, 10), (0, 200), (1, 30), (2, 500), (5, 300)])
def test_few_events_get_about_the_exact_binomial_bound(failures, pulls):
    from scipy import stats

    policy = rl.learn_from_log(bandit(only=[0] * failures + [1] * (pulls - failures)), 1, seed=0)
    bound = stats.binomtest(failures, pulls).proportion_ci(method="exact").high
    assert 1 - policy.low == pytest.approx(bound, rel=0.2)


def test_actions_that_never_recur_still_have_noise():
    rewards = np.random.default_rng(0).normal(size=400)
    policy = rl.learn_from_log(bandit(**{f"dose {n}": [r] for n, r in enumerate(rewards)}), 1, 0)
    assert policy.high - policy.low > 3.9 * rewards.std() / 20


def test_the_interval_allows_for_the_luck_in_the_logged_frequencies():
    """Each arm is certain, but the behaviour may well play the bad one half as often."""
    policy = rl.learn_from_log(bandit(good=[1] * 9, bad=[-9] * 6), 1, seed=0)
    assert policy.is_behaviour
    assert policy.high > 0.8 * 1 + 0.2 * -9


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_action_never_gains_however_lucky(seed):
    policy = rl.learn_from_log(bandit(usual=[0] * 97, rare=[100] * 3), 1, seed=seed)
    assert policy.probabilities("here").get("rare", 0) <= 0.03 + 1e-12


def test_low_counts_keep_the_logged_behaviour():
    log = bandit(good=[1] * 4, bad=[-1] * 8)
    kept = rl.learn_from_log(log, 1, seed=0)
    assert kept.probabilities("here") == pytest.approx({"good": 1 / 3, "bad": 2 / 3})
    assert "no better than the logged behaviour" in repr(kept)
    bold = rl.learn_from_log(bandit(good=[1] * 9, bad=[-1] * 9), 1, seed=0, min_count=1)
    assert bold.probabilities("here") == {"good": 1}


def test_the_luckiest_of_many_equal_arms_is_not_believed():
    errors = []
    for seed in range(30):
        rewards = np.random.default_rng(seed).normal(size=(50, 40))
        arms = {f"arm {n}": row for n, row in enumerate(rewards)}
        errors.append(rl.learn_from_log(bandit(**arms), 1, seed=seed).estimate)
    # The best of 50 means of 20 is 0.5. Keeping the behaviour when it wins leaves 0.4 / sqrt(20).
    assert abs(np.mean(errors)) < 0.2


def test_pairs_that_the_held_out_part_lacks_widen_the_interval():
    """A side state has one step each of its actions, so half of them are not held out."""

    def width(arms):
        rows = [(n, "main", n % 2, n % 2, None, True) for n in range(400)]
        rows += [(400 + n, "side", n % arms, 0.5, None, True) for n in range(8)]
        policy = rl.learn_from_log(table_of(rows), 1, seed=0)
        return policy.high - policy.low, policy.coverage

    (narrow, whole), (wide, partial) = width(1), width(8)
    assert whole == pytest.approx(1)
    assert partial < 0.999
    assert wide > narrow


@pytest.mark.parametrize(
    ("model", "discount", "epsilon", "episodes", "steps"),
    [
        (inventory(), 0.95, 0.3, 100, 50),
        (inventory(), 0.95, 0.5, 1, 2000),
        (gym.make("FrozenLake-v1"), 0.99, 0.5, 500, 20),
    ],
)
def test_the_interval_holds_the_true_value(model, discount, epsilon, episodes, steps):
    covered = gained = 0
    for seed in range(25):
        log, behaviour = log_of(model, discount, epsilon, episodes, seed, max_steps=steps)
        policy = rl.learn_from_log(log, discount, seed=seed)
        value = rl.evaluate_policy(model, policy, discount).start_value
        covered += policy.low <= value <= policy.high
        gained += value > rl.evaluate_policy(model, behaviour, discount).start_value
    assert covered >= 21
    assert gained >= 23


def test_an_unfinished_episode_is_not_an_ending():
    rows = [(n, step % 2, "go", 1, 1 - step % 2, False) for n in range(20) for step in range(3)]
    assert rl.learn_from_log(table_of(rows), 0.9, seed=0).estimate == pytest.approx(10)


def test_a_state_that_the_log_does_not_go_on_from_attracts_nothing_and_widens():
    rows = [(n, "door", "stay", -1, None, True) for n in range(100)]
    rows += [(n, "door", "enter", 0, "dark", False) for n in range(100, 140)]
    rows += [(n, "hall", "stay", -5, None, True) for n in range(140, 160)]
    assert rl.learn_from_log(table_of(rows), 0.9, seed=0).probabilities("door") == {"stay": 1}
    kept = rl.learn_from_log(table_of(rows), 0.9, seed=0, min_count=1000)
    # The dark room may be as bad as the hall.
    assert kept.low < (-100 - 40 * 0.9 * 5 - 100) / 160


def test_a_loop_with_no_way_out_has_no_lower_bound_without_a_discount():
    rows = [(n, "start", "go", 1, None, True) for n in range(50)]
    rows += [(50, "start", "go", 0, "pit", False), *[(50, "pit", "go", -1, "pit", False)] * 5]
    assert rl.learn_from_log(table_of(rows), 1, seed=0).low == -math.inf
    assert rl.learn_from_log(table_of(rows), 0.5, seed=0).estimate == pytest.approx(49 / 51)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (bandit(arm=[1, 2, 3]), "needs 10 episodes"),
        (bandit(arm=[0] * 50), "every reward"),
        (table_of((0, n / 7, 0, 1, (n + 1) / 7, False) for n in range(500)), "bin real numbers"),
    ],
)
def test_too_little_data_says_so(log, reason):
    with pytest.warns(UserWarning, match=f"too little data.*{reason}"):
        policy = rl.learn_from_log(log, 0.9, seed=0)
    assert math.isnan(policy.estimate)
    assert (policy.low, policy.high) == (-math.inf, math.inf)
    assert "too little data" in repr(policy)
    assert policy.action(log["state"][0]) == log["action"][0]


def test_a_run_with_no_ending_needs_a_discount():
    with pytest.raises(ValueError, match="discount_factor below 1"):
        rl.learn_from_log(table_of([(0, 0, 0, 1, 0, False)] * 200), 1)


def test_actions_are_drawn_and_an_unknown_state_takes_the_logs_frequencies():
    log = bandit(a=[1] * 3, b=[1] * 9)
    policy, twin = (rl.learn_from_log(log, 1, seed=4) for _ in range(2))
    assert policy.probabilities("elsewhere") == {"a": 0.25, "b": 0.75}
    for state in "here", "elsewhere":
        draws = [policy.action(state) for _ in range(2000)]
        assert draws.count("a") / 2000 == pytest.approx(0.25, abs=0.04)
        assert draws == [twin.action(state) for _ in range(2000)]
    assert policy.action("elsewhere", allowed=["a", "c"]) == "a"
    with pytest.raises(ValueError, match="none of the actions"):
        policy.action("here", allowed=["c"])
    for mask in np.int8([0, 1]), [False, True], [0, 1, 1]:
        with pytest.raises(ValueError, match="flatnonzero"):
            policy.action("here", allowed=mask)
    assert pd.DataFrame(policy.table()).values.tolist() == [
        ["here", "a", 0.25, 3],
        ["here", "b", 0.75, 9],
    ]


def test_whole_numbers_rise_in_the_table():
    log = {"state": [7, 2, 7, 10, 7], "action": [3, 3, 1, 1, 3], "reward": 0.0, "terminated": True}
    with pytest.warns(UserWarning, match="too little data"):
        policy = rl.learn_from_log(pd.DataFrame(log).assign(next_state=None), 0.9)
    assert pd.DataFrame(policy.table()).values.tolist() == [
        [2, 3, 1, 1],
        [7, 1, 1 / 3, 1],
        [7, 3, 2 / 3, 2],
        [10, 1, 1, 1],
    ]


def test_a_log_never_loads_the_compiler_or_pandas():
    code = f"""
import sys, wia_rl as rl
rl.learn_from_log({bandit(a=[1] * 30, b=[0] * 30)}, 0.9, seed=0)
print({{"numba", "pandas"}} & sys.modules.keys())
"""
    assert run_python(code).strip() == "set()"


def test_a_much_visited_state_needs_a_wider_lead_of_a_scarce_action():
    def chance(pulls, lead):
        log = bandit(usual=[-1, 1] * (pulls // 2), better=[lead - 1, lead + 1] * 20)
        return rl.learn_from_log(log, 1, seed=0).probabilities("here")["better"]

    assert chance(200, 1.8) == chance(40_000, 200) == 1
    assert chance(40_000, 1.8) < 0.01
