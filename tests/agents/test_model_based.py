"""The counts that model-based agents share, and the agents that explore by a hopeful plan."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import wia_rl as rl
from tests.agents.test_growing import shown
from tests.agents.test_released_files import FOLDER
from tests.support import Blank
from wia_rl.agents.memory.drawn_model import DrawnModel

hopeful = pytest.mark.parametrize("kind", [rl.PosteriorSampling, rl.RMax])
counting = pytest.mark.parametrize(
    "kind", [rl.DynaQ, rl.PrioritizedSweeping, rl.PosteriorSampling, rl.RMax]
)


def taught(kind, **settings):
    """From 0, action 0 led to 1 for 1 and 3, and once ended for 5. From 1, action 1 paid -2."""
    agent = kind(Blank(), seed=0, discount_factor=0.5, **settings)
    for reward in 1, 3:
        agent.update(0, 0, reward, 1, False)
        agent.update(1, 1, -2, 2, True)
    agent.update(0, 0, 5, 2, True)
    return agent


def assert_is_what_was_taught(model):
    assert model.allowed.tolist() == [[True, False], [False, True], [True, False]]
    assert model.probabilities == pytest.approx([2 / 3, 1 / 3, 1, 1])
    assert model.next_states.tolist() == [1, 2, 2, 2]
    assert model.rewards == pytest.approx([2, 5, -2, 0])
    assert model.terminated.tolist() == [False, True, True, True]
    assert model.start.tolist() == [1, 0, 0]


@counting
def test_the_model_holds_frequencies_mean_rewards_and_starts(kind):
    assert_is_what_was_taught(taught(kind).model())
    with pytest.raises(ValueError, match="seen nothing"):
        kind(Blank()).model()


def test_the_model_leaves_out_what_dyna_q_plus_imagines():
    assert_is_what_was_taught(taught(rl.DynaQ, exploration_bonus=0.1).model())


def test_a_state_that_was_never_left_is_no_free_way_out():
    agent = rl.DynaQ(Blank(), seed=0)
    agent.update(0, 0, -1, 1, False, truncated=True)
    agent.update(0, 1, -3, 2, True)
    assert rl.solve(agent.model(), 0.5).q_values[0] == pytest.approx([-1 - 3, -3])


def test_a_released_file_has_a_model():
    agent = rl.load(FOLDER / "default-DynaQ.npz")
    assert rl.solve(agent.model(), 0.9).values.shape == (9,)


def named_corridor():
    def outcomes(place, move):
        following = {"on": {"b": "a", "a": "c"}.get(place, "c"), "back": "b"}[move]
        return [(1.0, following, -1.0, following == "c")]

    return rl.TabularEnv(rl.MDP.from_function(outcomes, "b", ["back", "on"]), 20)


@pytest.mark.parametrize(
    ("build", "start"),
    [
        (named_corridor, "b"),
        (lambda: shown("text", rl.GridWorld(3)), "cell 0"),
        (lambda: rl.textbook.deep_sea(3), (0, 0)),
    ],
)
def test_the_model_is_labelled_so_that_its_solution_plays(build, start):
    env = build()
    agent = rl.RMax(env, seed=0, known_after=1)
    rl.train(env, agent, 20, compiled=False)
    model = agent.model()
    assert model.start[model.state_index(start)] == 1
    ours, best = (rl.evaluate(env, rl.solve(each, 0.99), 1, seed=0) for each in (model, env))
    assert ours.mean_reward == best.mean_reward


def test_the_model_of_tuples_and_of_bins():
    cards, pole = gym.make("Blackjack-v1"), rl.CartPole()
    player, balancer = (rl.DynaQ(env, seed=0, planning_steps=0) for env in (cards, pole))
    for env, agent in (cards, player), (pole, balancer):
        rl.train(env, agent, 20, compiled=False)
    model, row = player.model(), player.spaces.observations.index((20, 10, 0))
    assert model.state_index((20, 10, 0)) == row
    assert -1 < rl.evaluate(cards, rl.solve(model, 0.9), exact=True).mean_reward < 0
    model = balancer.model()
    assert (model.state_labels, model.n_states) == (None, balancer.discretizer.n_states)
    plan, observation = rl.solve(model, 0.9), pole.reset(seed=0)[0]
    assert plan.action(observation) == plan.policy[balancer.discretizer(observation)]


@hopeful
def test_the_table_is_the_plan_on_what_was_seen(kind):
    # Q(0, 0) = 2/3 (2 + 0.5 · −2) + 1/3 · 5, and an untried action pays −2 for ever.
    assert taught(kind).q_table[:2] == pytest.approx(np.array([[7 / 3, -4], [-4, -2]]))


@hopeful
def test_the_table_follows_a_new_discount(kind):
    env = rl.GridWorld(3, step_reward=-1, goal_reward=-1)
    agent = kind(env, seed=0)
    rl.train(env, agent, 30, compiled=False)
    agent.discount_factor = 0.5
    rl.train(env, agent, 1, compiled=False)
    assert agent.q_table[:8] == pytest.approx(rl.solve(env, 0.5).q_values[:8])


def test_draws_have_the_posteriors_moments():
    model, rng, draws = DrawnModel((3, 1), 2**62), np.random.default_rng(0), []
    for reward, next_state in (1, 1), (3, 1), (5, 1), (7, 2):
        model.record(0, 0, reward, next_state, False)
    model.pool_noise()
    assert model.variances[:2] == pytest.approx([8 / 3, 0])
    assert model.noise == pytest.approx(4)
    for hope in 0, 100:
        for _ in range(4000):
            model.draw(rng, 0, 0, 1.0, hope)
            draws.append([*model.drawn_chances[:2], *model.drawn_rewards[:2]])
    plain, hoping = np.split(np.array(draws), 2)
    assert plain.mean(axis=0) == pytest.approx([3 / 5, 1 / 5, 3, 7], rel=0.03)
    assert plain.var(axis=0) == pytest.approx([6 / 150, 4 / 150, (8 + 4) / 9, 4], rel=0.1)
    paid = (hoping[:, :2] * hoping[:, 2:]).sum(axis=1)
    assert paid.mean() == pytest.approx((3 * 3 + 7 + 100) / 5, rel=0.04)


def test_r_max_tries_each_arm_until_it_is_known_and_no_more():
    env = rl.TabularEnv(rl.MDP.from_function(lambda s, a: [(1.0, 0, a, True)], 0, 3))
    agent = rl.RMax(env, seed=0, known_after=4)
    rl.train(env, agent, 30, compiled=False)
    assert (agent.known_after, agent.visits.tolist()) == (4, [[4, 4, 22]])


@hopeful
def test_it_explores_deeply(kind):
    env = rl.textbook.deep_sea(10)
    agent = kind(env, seed=0, **{"known_after": 1} if kind is rl.RMax else {})
    # Chance finds the treasure once in 1,024 episodes.
    rl.train(env, agent, 60, compiled=False)
    assert rl.evaluate(env, agent, exact=True).mean_reward == pytest.approx(0.99)


@hopeful
def test_it_learns_within_one_endless_episode(kind):
    env = rl.textbook.river_swim(max_episode_steps=-1)
    agent, state = kind(env, seed=0), env.reset(seed=0)[0]
    for _ in range(1500):
        action = agent.select_action(state)
        following, reward, *_ = env.step(action)
        agent.update(state, action, reward, following, False)
        state = following
    assert agent.get_policy().tolist() == [1] * 6


def test_noise_in_rewards_does_not_mislead_it():
    env = rl.textbook.TenArmedBandit()
    agent = rl.PosteriorSampling(env, seed=0)
    rl.train(env, agent, 1000, compiled=False)
    assert agent.get_policy()[0] == agent.visits[0].argmax() == env.means.argmax()


@hopeful
@pytest.mark.parametrize("env", [rl.FrozenLake(), rl.textbook.river_swim(max_episode_steps=20)])
def test_the_scale_of_rewards_changes_no_choice(kind, env):
    visits = []
    for scale in 1, 2.0**-20, 2.0**20:
        scaled = rl.TabularEnv(replace(env.model, rewards=env.model.rewards * scale), 30)
        agent = kind(scaled, seed=0)
        assert rl.train(scaled, agent, 150, compiled=True).saw_reward
        visits.append(agent.visits.tolist())
    assert visits[0] == visits[1] == visits[2]


@hopeful
def test_it_resumes_exactly_after_its_buffers_have_grown(kind, tmp_path):
    env = rl.GridWorld(9, slip=0.2)
    agent = kind(env, seed=0)
    rl.train(env, agent, 10, compiled=True)
    assert len(agent.model().rewards) > 512
    agent.save(tmp_path / "agent")
    twin = rl.load(tmp_path / "agent")
    rl.train(env, agent, 2, compiled=True)
    rl.train(env, twin, 2, compiled=False)
    assert twin.state_dict() == agent.state_dict()


@hopeful
def test_it_follows_an_environment_that_numbers_its_states_otherwise(kind):
    def corridor(start):
        def outcomes(place, move):
            following = "abcd"[max("abcd".index(place) + move, 0) % 4]
            return [(1.0, following, -1.0, following == "d")]

        return rl.TabularEnv(rl.MDP.from_function(outcomes, start, [-1, 1]), 20)

    first, second = corridor("a"), corridor("c")
    assert first.model.state_labels != second.model.state_labels
    agent = kind(first, seed=0)
    rl.train(first, agent, 30, compiled=False)
    rl.train(second, agent, 1, compiled=False)
    model = agent.model()
    assert model.start[model.state_index("a")] == pytest.approx(30 / 31)
    assert agent.get_value_function()[model.state_index("a")] == pytest.approx(-2.9701)


def test_the_cost_that_it_reports_follows_its_planning():
    small, large = rl.GridWorld(3), rl.GridWorld(30, slip=0.2)
    costs = []
    for env in small, large:
        agent = rl.PosteriorSampling(env, seed=0)
        rl.train(env, agent, 1, max_steps=1000, compiled=env is large)
        costs.append(agent._updates_per_step())
    assert costs[1] > 3 * costs[0]


@hopeful
@pytest.mark.parametrize(
    "setting",
    [
        {"reward_range": 1},
        {"reward_range": (1, 0)},
        {"reward_range": (0, np.inf)},
        {"learning_rate": 0.5},
        {"initial_value": 1},
        {"known_after": 0},
    ],
)
def test_a_bad_or_useless_setting_is_named(kind, setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        kind(Blank(), **setting)
