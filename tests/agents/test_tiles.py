"""Tile coding, against linear methods written out on explicit features."""

import gymnasium as gym
import numpy as np
import pytest

import wia_rl as rl
from tests.support import Opaque

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])
RULES = [
    *(rl.QLearning, rl.SARSA, rl.ExpectedSARSA, rl.DoubleQLearning, rl.NStepSARSA),
    *(rl.SARSALambda, rl.QLambda, rl.TrueOnlineSARSA, rl.TDPrediction),
]


def car(limit=60):
    return gym.make("MountainCar-v0", max_episode_steps=limit)


def features(observation, action, bins=3, tilings=4):
    scaled = np.clip((observation - LOW) / (HIGH - LOW), 0, 1 - 1e-9) * bins
    x = np.zeros((tilings, bins + 1, bins + 1, 3))
    for tiling in range(tilings):
        tile = (scaled + tiling * np.array([1, 3]) % tilings / tilings).astype(int)
        x[tiling, tile[0], tile[1], action] = 1
    return x.ravel()


@pytest.mark.parametrize("rule", ["one step", "replacing", "accumulating", "dutch"])
def test_the_sarsas_of_the_book(rule):
    kind, more = {
        "one step": (rl.SARSA, {}),
        "replacing": (rl.SARSALambda, {"trace_decay": 0.8}),
        "accumulating": (rl.SARSALambda, {"trace_decay": 0.8, "replacing_traces": False}),
        "dutch": (rl.TrueOnlineSARSA, {"trace_decay": 0.8}),
    }[rule]
    settings = {"learning_rate": 0.4, "discount_factor": 0.9, "initial_value": 2, **more}
    agent, rng = kind(car(), discretizer=rl.Tiles(3, 4), **settings), np.random.default_rng(0)
    w, alpha, fade = np.full(4 * 4 * 4 * 3, 0.5), 0.1, 0.9 * more.get("trace_decay", 0)
    for _ in range(3):
        states, actions = rng.uniform(LOW, HIGH, (31, 2)), rng.integers(3, size=31)
        z, old = np.zeros_like(w), 0
        for step in range(30):
            reward, ends = rng.normal(), step == 29
            transition = states[step], actions[step], reward, states[step + 1], ends
            agent.update(*transition, next_action=actions[step + 1])
            x = features(states[step], actions[step])
            value, onward = w @ x, w @ features(states[step + 1], actions[step + 1]) * (not ends)
            error = reward + 0.9 * onward - value
            if rule == "dutch":
                z = fade * z + (1 - alpha * fade * z @ x) * x
                w, old = w + alpha * ((error + value - old) * z - (value - old) * x), onward
            else:
                z = fade * z + x if rule == "accumulating" else np.maximum(fade * z, x)
                w = w + alpha * error * z
    for state in rng.uniform(LOW, HIGH, (50, 2)):
        expected = [w @ features(state, action) for action in range(3)]
        assert agent.action_values(state) == pytest.approx(expected)
        assert agent.q_table[agent.discretizer(state)] == pytest.approx(expected)


@pytest.mark.parametrize("kind", RULES)
def test_each_rule_takes_tiles_and_resumes_from_a_file(kind, tmp_path):
    settings = {"learning_rate": rl.VisitDecay(0.5), "exploration": rl.UCB(), "seed": 0}
    whole, part = (kind(car(), discretizer=rl.Tiles(4, 4), **settings) for _ in range(2))
    rl.train(car(), whole, 4, compiled=kind in (rl.DoubleQLearning, rl.TrueOnlineSARSA))
    rl.train(car(), part, 2, compiled=False)
    part.save(tmp_path / "part")
    in_place = kind(car())
    in_place.load(tmp_path / "part")
    for resumed in rl.load(tmp_path / "part"), in_place:
        rl.train(car(), resumed, 2, compiled=False)
        assert resumed.state_dict() == whole.state_dict()
    assert whole.get_value_function().min() < -1
    assert whole.visits.sum() == 4 * 60 * 4
    assert rl.evaluate(car(), whole, 2, compiled=False) == rl.evaluate(Opaque(car()), whole, 2)


def test_one_tiling_is_the_plain_table():
    agents = [
        rl.SARSALambda(car(), discretizer=d, seed=0) for d in (rl.Tiles(5, 1), rl.Discretizer(5))
    ]
    for agent in agents:
        rl.train(car(), agent, 3)
    assert agents[0].state_dict() == agents[1].state_dict()


def test_counts_belong_to_tiles():
    agent = rl.QLearning(car(), discretizer=rl.Tiles((2, 1), 2), learning_rate=rl.VisitDecay())
    agent.update([-1.1, 0], 0, 4, [0, 0], True)
    # The neighbour shares one tile of two: it starts at 2, and its step is the mean of 1/2 and 1.
    agent.update([-0.6, 0], 0, 10, [0, 0], True)
    assert agent.action_values([-0.6, 0])[0] == 2 + 0.75 * 8


def test_a_users_rule_and_a_grid_too_fine_to_list():
    class Hedged(rl.OneStepAgent):
        def target(self, reward, next_state):
            return reward + 0.5 * self.best_value(next_state) + 0.5 * self.values(next_state).min()

    env = gym.make("Acrobot-v1", max_episode_steps=50)
    agents = [Hedged(env, discretizer=rl.Tiles(4, 16), seed=0) for _ in range(2)]
    for agent, compiled in zip(agents, (True, False), strict=True):
        rl.train(env, agent, 2, compiled=compiled)
    assert agents[0].n_states == 64**6
    assert np.array_equal(*(agent.action_values([1, 0, 1, 0, 0.1, 0.1]) for agent in agents))
    assert rl.evaluate(env, agents[0], 2).mean_length == 50
    with pytest.raises(ValueError, match="too many to list"):
        agents[0].get_policy()


class Indexing(rl.Agent):
    def learn(self, state, action, reward, next_state, terminated):
        self.q[state, action] = reward


class Keeping(rl.QLearning):
    def __init__(self, env, **settings):
        super().__init__(env, **settings)
        self.v = np.zeros(self.n_states)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "kind", [Indexing, Keeping, rl.MonteCarlo, rl.DynaQ, rl.PrioritizedSweeping]
)
def test_what_goes_by_state_is_refused(kind):
    with pytest.raises(TypeError, match="cannot be used with Tiles"):
        rl.train(car(), kind(car(), discretizer=rl.Tiles()), 1)


def test_masks_and_other_spaces_are_refused():
    agent = rl.SARSA(car(), discretizer=rl.Tiles())
    with pytest.raises(TypeError, match="action mask"):
        agent.select_action([0, 0], action_mask=[1, 0, 1])
    with pytest.raises(ValueError, match="nothing to bin"):
        rl.SARSA(rl.GridWorld(), discretizer=rl.Tiles())


def test_a_tabulated_environment_keeps_cells_past_32_bits():
    box = gym.spaces.Box(0, 1, (6,))
    env = gym.wrappers.TransformObservation(rl.GridWorld(2), lambda s: np.full(6, s / 3, "f4"), box)
    fast = rl.tabulate(env)
    agents = [rl.SARSA(fast, discretizer=rl.Tiles(4, 16), seed=0) for _ in range(2)]
    rl.train(fast, agents[0], 5, compiled=False)
    rl.train(Opaque(fast), agents[1], 5)
    assert np.array_equal(agents[0].visits, agents[1].visits)
