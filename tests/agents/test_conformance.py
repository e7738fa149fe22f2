"""What every agent promises."""

import copy
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wia_rl as rl
from tests.support import ALL_AGENTS, CONTROL_AGENTS, Blank, Opaque, hand_loop, random_model

every_agent = pytest.mark.parametrize("kind", ALL_AGENTS)
every_controller = pytest.mark.parametrize("kind", CONTROL_AGENTS)


def maze():
    return rl.Maze.from_text("S 0 0\n0 1 T\n0 0 G", max_episode_steps=20)


def trained(kind, episodes=20, **options):
    agent = kind(maze(), **{"seed": 0} | options)
    rl.train(maze(), agent, episodes, compiled=False)
    return agent


@every_agent
def test_the_interface(kind):
    agent = trained(kind)
    assert isinstance(agent, rl.RLAgent)
    assert agent.q_table.dtype == np.float64
    assert agent.get_policy().shape == agent.get_value_function().shape == (8,)
    assert type(agent.select_action(np.int64(1))) is int
    assert repr(agent) == f"{kind.__name__}(8 states, 5 actions, 20 episodes)"


def models_for(kind):
    """Code is compiled anew for each longest list of outcomes, and each size of a small policy.

    Drawing outcomes is the same for all rules, so one of them is enough to try every length.
    """
    sizes = st.integers(2, 6) if kind in CONTROL_AGENTS else st.sampled_from([2, 9, 10, 11])
    models = st.builds(random_model, st.integers(0, 10**6), sizes)
    return models.filter(lambda model: kind is rl.QLearning or np.diff(model.offsets).max() == 3)


@every_agent
@settings(max_examples=12)
@given(data=st.data(), seed=st.integers(0, 2**70), discount=st.sampled_from([0, 0.5, 0.99, 1]))
def test_compiled_equals_interpreted_equals_stepping_equals_a_hand_loop(kind, data, seed, discount):
    env = rl.TabularEnv(data.draw(models_for(kind)), max_episode_steps=12)
    discount = 1 if kind is rl.DifferentialQLearning else discount
    agents = [kind(env, seed=seed, discount_factor=discount, epsilon=0.3) for _ in range(4)]
    paths = [
        rl.train(env, agents[0], 25, compiled=True).path,
        rl.train(env, agents[1], 25, compiled=False).path,
        rl.train(Opaque(env), agents[2], 25).path,
    ]
    hand_loop(env, agents[3], 25)
    assert paths == ["compiled", "interpreted", "python"]
    for other in agents[1:]:
        assert np.array_equal(other.q_table, agents[0].q_table)
        assert np.array_equal(other.history.rewards, agents[0].history.rewards)


@every_agent
def test_one_seed_fixes_a_run_and_leaves_global_state_alone(kind):
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, reseeded = trained(kind), kind(maze(), seed=99)
    rl.train(maze(), reseeded, 20, seed=0, compiled=False)
    assert first.state_dict() == trained(kind).state_dict() == reseeded.state_dict()
    assert first.history.lengths.tolist() != trained(kind, seed=1).history.lengths.tolist()
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@every_agent
@pytest.mark.parametrize("wrap", [lambda env: env, Opaque])
def test_runs_split_freely(kind, wrap):
    env = wrap(maze())
    whole, split = kind(env, seed=0), kind(env, seed=0)
    rl.train(env, whole, 30, compiled=False)
    rl.train(env, split, 10, compiled=False)
    rl.evaluate(env, split, 3, compiled=False)
    env.reset()
    assert len(rl.train(env, split, 20, compiled=False)) == 20
    assert split.state_dict() == whole.state_dict()


@every_agent
def test_greedy_choices_agree_with_the_policy_and_change_nothing(kind):
    agent = trained(kind, 2)
    before = agent.state_dict()
    assert [agent.select_action(s, greedy=True) for s in range(8)] == agent.get_policy().tolist()
    agent.select_action(0, True, action_mask=[0, 0, 0, 0, 1])
    assert agent.state_dict() == before


@every_controller
@pytest.mark.parametrize("exploration", [None, rl.Boltzmann(), rl.UCB()])
@pytest.mark.parametrize("wrap", [lambda env: env, Opaque])
def test_forbidden_actions_never_count(kind, exploration, wrap):
    env, forbidden = wrap(maze()), ~rl.model_of(maze()).allowed
    plain, tempted = (kind(env, seed=0, exploration=exploration) for _ in range(2))
    tempted.q_table[forbidden] = 1e6
    for agent in plain, tempted:
        rl.train(env, agent, 15, compiled=False)
    assert np.array_equal(tempted.q_table[~forbidden], plain.q_table[~forbidden])
    assert (tempted.q_table[forbidden] == 1e6).all()
    # Only a model can tell the mask of the goal, where no action is ever taken.
    assert not forbidden[range(7), tempted.get_policy()[:7]].any()
    assert np.array_equal(tempted.get_value_function()[:7], plain.get_value_function()[:7])
    # Differential values are relative, so costs do not make them negative.
    assert kind is rl.DifferentialQLearning or tempted.get_value_function()[:7].max() <= 0


@every_agent
def test_masks_may_change_from_one_visit_to_the_next(kind):
    class Moody(Blank):
        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.wanted = 0
            return 0, {"action_mask": [1, 0]}

        def step(self, action):
            assert action == self.wanted
            self.wanted = 1 - action
            return 0, 1.0, False, False, {"action_mask": np.eye(2)[self.wanted]}

    agent = kind(Moody(), seed=0)
    assert rl.train(Moody(), agent, 3, max_steps=5).rewards.tolist() == [5, 5, 5]


@every_controller
def test_it_learns_a_small_grid(kind):
    env = rl.GridWorld(3)
    agent = kind(env, seed=0, epsilon=0.5)
    rl.train(env, agent, 400, compiled=False)
    assert rl.evaluate(env, agent, exact=True).mean_length <= 6


@every_agent
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": 3}, "state must be from 0 to 2, got 3"),
        ({"state": -1}, "state must be from 0 to 2"),
        ({"action": 0.5}, "action must be a whole number"),
        ({"next_state": "1"}, "next_state"),
        ({"reward": float("nan")}, "reward must be finite"),
        ({"reward": None}, "reward must be a number"),
        ({"terminated": {}}, "terminated"),
        ({"next_action_mask": [1, 1, 1]}, "action mask"),
        ({"next_action_mask": [0, 0]}, "at least one action"),
        ({"next_action_mask": [1, 0], "next_action": 1}, "forbidden"),
    ],
)
def test_a_bad_transition_is_named_and_changes_nothing(kind, change, message):
    agent = kind(Blank(), seed=0)
    before = agent.state_dict()
    good = {"state": 0, "action": 0, "reward": 1, "next_state": 1, "terminated": False}
    with pytest.raises((TypeError, ValueError), match=message):
        agent.update(**good | change)
    assert agent.state_dict() == before


@every_agent
@pytest.mark.parametrize(
    "setting",
    [
        {"learning_rate": 0},
        {"learning_rate": "0.1"},
        {"discount_factor": 1.5},
        {"epsilon": float("nan")},
        {"epsilon_decay": -1},
        {"initial_value": float("inf")},
        {"exploration": "ucb"},
        {"seed": -1},
        {"discretizer": rl.Discretizer(3)},
        {"alpha": 0.1},
    ],
)
def test_a_bad_setting_is_named(kind, setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        kind(Blank(), **setting)


@every_agent
def test_only_an_agent_that_holds_a_trajectory_minds_a_jump(kind):
    agent = kind(Blank(), seed=0)
    agent.update(0, 0, 1, 1, False)
    if kind.needs_order:
        with pytest.raises(ValueError, match=r"truncated=.*end_episode\(\)"):
            agent.update(2, 0, 1, 1, False)
        agent.end_episode()
    agent.update(2, 0, 1, 1, True)
    assert agent.q_table[0, 0] > 0
    assert agent.q_table[2, 0] > 0


@every_agent
def test_another_environment_is_refused(kind):
    agent = kind(gym.make("FrozenLake-v1"))
    for run in rl.train, rl.evaluate:
        with pytest.raises(ValueError, match=r"Discrete\(16\).*Discrete\(64\)"):
            run(gym.make("FrozenLake8x8-v1"), agent)


@every_agent
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_a_copy_goes_on_as_the_original_does(kind, clone):
    agent = trained(kind)
    twin = clone(agent)
    for each in agent, twin:
        rl.train(maze(), each, 10, compiled=False)
    assert twin.state_dict() == agent.state_dict()


def test_a_planners_q_values_can_start_an_agent():
    agent, solution = rl.QLearning(maze()), rl.solve(maze(), 0.9)
    agent.q_table = solution.q_values
    assert agent.get_value_function() == pytest.approx(solution.values, abs=1e-6)
    with pytest.raises(ValueError, match="shape"):
        agent.q_table = np.zeros((3, 3))
