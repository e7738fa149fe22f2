"""A policy from a log is matched with environments and models by its labels."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from tests.logs.drawing import inventory


def random_log(env, episodes, label=lambda observation: observation):
    rng, rows = np.random.default_rng(0), []
    for episode in range(episodes):
        (state, info), done = env.reset(seed=episode), False
        while not done:
            allowed = np.flatnonzero(info.get("action_mask", np.ones(env.action_space.n)))
            action = rng.choice(allowed)
            after, reward, terminated, truncated, info = env.step(action)
            step = {"state": label(state), "action": action, "next_state": label(after)}
            rows.append(step | {"episode": episode, "reward": reward, "terminated": terminated})
            state, done = after, terminated or truncated
    return rows


def agrees(played, exact):
    return abs(played.mean_reward - exact.mean_reward) < 4 * played.std_error


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_blackjack_with_hands_that_the_log_lacks(wrap):
    env = wrap(gym.make("Blackjack-v1"))
    policy = rl.learn_from_log(random_log(env, 1000), 1, seed=0)
    assert len(set(policy.table()["state"])) < 280
    exact = rl.evaluate(env, policy, exact=True)
    assert policy.low < exact.mean_reward < policy.high
    assert agrees(rl.evaluate(env, policy, 3000, seed=0), exact)


def test_the_fallback_heeds_masks():
    shop = rl.TabularEnv(inventory(), max_episode_steps=5)
    rows = [row for row in random_log(shop, 400) if row["episode"] < 12]
    with pytest.warns(UserWarning, match="too little data"):
        policy = rl.learn_from_log(rows[:20], 0.9, seed=0)
    exact = rl.evaluate(shop, policy, exact=True)
    copies = gym.vector.SyncVectorEnv([lambda: rl.TabularEnv(inventory(), max_episode_steps=5)] * 4)
    for env in shop, gym.wrappers.RecordEpisodeStatistics(shop), copies:
        assert agrees(rl.evaluate(env, policy, 500, seed=0), exact)


def test_labels_or_the_numbers_that_an_environment_shows():
    def outcomes(side, action):
        return [(1, "right" if side == "left" else "left", action == (side == "left"))]

    model = rl.MDP.from_function(outcomes, "left", 2)
    env = rl.TabularEnv(model, max_episode_steps=10)
    for label in int, model.state_labels.__getitem__:
        policy = rl.learn_from_log(random_log(env, 30, label), 0.9, seed=0)
        assert rl.evaluate(env, policy, exact=True).mean_reward == pytest.approx(10)
        assert rl.evaluate(env, policy, 2, seed=0).mean_reward == 10
    assert rl.evaluate_average(model, policy).start_gain == pytest.approx(1)


class Counter(gym.Env):
    """Too many observations for a table."""

    observation_space = gym.spaces.Box(0, 10**9, (3,), np.int64)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = int(self.np_random.geometric(0.5))
        return np.full(3, self.count), {}

    def step(self, action):
        return np.zeros(3, np.int64), float(action == self.count % 2), True, False, {}


def test_a_vast_space_with_states_that_the_log_lacks():
    policy = rl.learn_from_log(random_log(Counter(), 400), 1, seed=0)
    played = rl.evaluate(Counter(), policy, 3000, seed=1000)
    assert policy.low - 0.02 < played.mean_reward < policy.high + 0.02
    assert played.mean_reward > 0.8


@pytest.mark.parametrize(
    "env",
    [
        gym.make("Blackjack-v1"),
        gym.wrappers.RecordEpisodeStatistics(gym.make("Blackjack-v1")),
        Counter(),
    ],
)
def test_states_that_a_file_turned_into_text_are_not_all_taken_for_unknown(env):
    policy = rl.learn_from_log(random_log(env, 2000, str), 1, seed=0)
    with pytest.raises(ValueError, match="cannot be matched"):
        rl.evaluate(env, policy, 10, seed=0)


def test_the_table_is_a_policy_also_after_a_file(tmp_path):
    model = rl.MDP.from_function(lambda state, pay: [(1, state, pay, True)], "here", [4, 8])
    log = {"state": "here", "action": [8, 8, 4, 8], "next_state": None, "terminated": True}
    with pytest.warns(UserWarning, match="too little data"):
        policy = rl.learn_from_log(pd.DataFrame(log).assign(reward=1), 1)
    pd.DataFrame(policy.table()).to_csv(tmp_path / "policy.csv")
    table = pd.read_csv(tmp_path / "policy.csv")
    for form in policy.table(), table, table.set_index("state"):
        assert rl.evaluate_policy(model, form, 1).start_value == pytest.approx(7)
    for broken, message in [
        (pd.concat([table, table]), "several rows for the action 4 in the state 'here'"),
        (table.assign(probability=[0.25, None]), "probabilit"),
        (table.assign(probability=[0.25, 0.25]), "probabilit"),
    ]:
        with pytest.raises(ValueError, match=message):
            rl.evaluate_policy(model, broken, 1)
