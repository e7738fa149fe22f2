"""Each peer's form of a model is read, or answered with a line that works."""

import re
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import wia_rl as rl
from wia_rl import MDP

# pymdptoolbox's forest, and the values that its manual prints for a discount of 0.9.
MOVES = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
PAY = np.array([[0, 0], [0, 1], [4, 2]])
FOREST = pytest.approx([26.244, 29.484, 33.484])
LISTS = [
    [[(p, n, PAY[s, a], False) for n, p in enumerate(MOVES[a, s])] for a in range(2)]
    for s in range(3)
]
DICTS = {s: dict(enumerate(LISTS[s])) for s in (2, 0, 1)}
ROWS = pd.DataFrame(MDP.from_matrices(MOVES, PAY).table())


def offered(attempt, **names):
    """The model that the line in the error makes."""
    with pytest.raises((TypeError, rl.NoModelError)) as error:
        attempt()
    line = re.findall(r"(?:MDP\.from_\w+|model_of)\((?:[^()]|\([^()]*\))*\)", str(error.value))[-1]
    return eval(line, {"MDP": MDP, "model_of": rl.model_of, **names})


def values(model):
    return rl.solve(model, 0.9).values


class Noisy(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

    def __init__(self, noise=1, **attributes):
        vars(self).update(attributes, noise=noise)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 0
        return 0, {}

    def step(self, action):
        reward = PAY[self.s, action] + (self.np_random.normal() if self.noise else 0)
        self.s = int(self.np_random.choice(3, p=MOVES[action, self.s]))
        return self.s, reward, False, False, {}


class Listing(gym.Wrapper):
    P = DICTS


@pytest.mark.parametrize("table", [LISTS, DICTS])
def test_a_bare_p(table):
    assert values(table) == FOREST
    assert rl.evaluate_policy(table, [0, 0, 0], 0.9).values == FOREST
    assert values(offered(lambda: rl.TabularEnv(table), P=table)) == FOREST
    assert values(offered(lambda: MDP.from_matrices(table), P=table)) == FOREST
    assert values(offered(lambda: MDP.from_function(table, 0, 2), P=table)) == FOREST


def test_a_p_of_another_form_is_told_the_right_one():
    with pytest.raises(TypeError, match="must be a list of"):
        values({0: {0: (1, 0, 1, False)}})


def test_a_bare_p_keeps_its_states_in_their_places():
    table = {0: {0: [(1, 2, 1)]}, 1: {0: []}, 2: {0: [(1, -1, 5, True)]}}
    assert values(table) == pytest.approx([5.5, 0, 5])


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(1, 0)], r"P\[0\]\['a'\] lists \(1, 0\)"),
        ([(1, 0, None)], r"P\[0\]\['a'\]: the value is missing"),
        ([(1, 7, 0)], r"P\[0\]\['a'\] has 7.*terminal=\[7\]"),
        ([(0.3333, 0, 0)] * 3, r"from_table\(P\).*normalize=True"),
    ],
)
def test_faults_in_a_bare_p_are_named(outcomes, message):
    with pytest.raises(rl.NoModelError, match=message):
        values({0: {"a": outcomes}})


@pytest.mark.parametrize(
    "make",
    [
        lambda noise: Listing(Noisy(noise)),
        lambda noise: gym.wrappers.TimeLimit(Listing(Noisy(noise)), 50),
        lambda noise: gym.wrappers.TimeLimit(Noisy(noise, P=MOVES, R=PAY), 50),
        lambda noise: Noisy(noise, P=MOVES.swapaxes(0, 1), R=PAY),
        lambda noise: Noisy(noise, P=MOVES.transpose(1, 2, 0), R=PAY),
        lambda noise: Noisy(noise, P=list(map(sparse.csr_matrix, MOVES)), R=PAY),
    ],
)
def test_an_environment_with_a_table_of_its_own_kind(make):
    assert values(make(0)) == FOREST
    env = make(1)
    assert values(offered(lambda: values(env), env=env)) == FOREST
    assert values(offered(lambda: rl.evaluate_policy(env, [0] * 3, 0.9), env=env)) == FOREST


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ((MOVES, PAY), {"P": MOVES, "R": PAY}),
        (MOVES, {"transitions": MOVES, "rewards": PAY}),
        (ROWS, {"table": ROWS}),
        (ROWS.to_dict("list"), {"table": ROWS}),
        (SimpleNamespace(P=MOVES, R=PAY), {}),
    ],
)
@pytest.mark.parametrize("use", [values, rl.TabularEnv, rl.QLearning])
def test_what_is_no_environment_is_answered(given, names, use):
    assert values(offered(lambda: use(given), env=given, **names)) == FOREST


def test_the_layout_of_r_and_matlab():
    moves = MOVES.transpose(1, 2, 0)
    with pytest.raises(ValueError, match='layout="ssa"'):
        MDP.from_matrices(moves, PAY)
    assert values(MDP.from_matrices(moves, PAY, layout="ssa")) == FOREST
    by_transition = np.repeat(PAY[:, None], 3, axis=1)
    assert values(MDP.from_matrices(moves, by_transition, layout="ssa")) == FOREST


def test_that_layout_with_as_many_actions_as_states():
    moves, pay = MOVES[[0, 1, 1]], PAY[:, [0, 1, 1]]
    assert values(MDP.from_matrices(moves.transpose(1, 2, 0), pay, layout="ssa")) == FOREST
    with pytest.raises(ValueError, match="one dense array"):
        MDP.from_matrices(list(moves), pay, layout="ssa")


# Puterman's example in QuantEcon's manual, which is worth -60/7 and -20 at a discount of 0.95.
PUTERMAN = pytest.approx([-60 / 7, -20])
Q, R, PAIRS = np.array([(0, 1), (0.5, 0.5), (0, 1)]), [-1, 5, 10], ([1, 0, 0], [0, 0, 1])


@pytest.mark.parametrize("rows", [Q, Q.tolist(), sparse.csr_matrix(Q)])
@pytest.mark.parametrize("rewards", [R, np.c_[R, R]])
def test_rows_of_pairs(rows, rewards):
    with pytest.raises(ValueError, match="pairs="):
        MDP.from_matrices(rows, rewards)
    assert rl.solve(MDP.from_matrices(rows, rewards, pairs=PAIRS), 0.95).values == PUTERMAN


@pytest.mark.parametrize("by_pair", [True, False])
def test_quantecons_own_object(by_pair):
    markov = pytest.importorskip("quantecon.markov")
    ddp = markov.DiscreteDP([[5, 10], [-1, -np.inf]], [[Q[1], Q[2]], [Q[0], Q[1]]], 0.95)
    ddp = ddp.to_sa_pair_form() if by_pair else ddp
    assert rl.solve(offered(lambda: values(ddp), ddp=ddp), 0.95).values == PUTERMAN


@pytest.mark.parametrize(
    ("pairs", "rewards", "message"),
    [
        (([1, 0, 0], [0, 1, 1]), R, "state 0, action 1 is repeated"),
        (([2, 1, 1], [1, 1, 2]), R, "count from 0"),
        ([(1, 0), (0, 0), (0, 1)], R, "two lists of 3"),
        (([1, 0, 0], [0, 0, 10**12]), R, "over the limit"),
        (PAIRS, [1, 2, 3, 4], "each of the 3 pairs"),
    ],
)
def test_faults_in_pairs_are_named(pairs, rewards, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_matrices(Q, rewards, pairs=pairs)


@pytest.mark.parametrize(
    ("allowed", "labels", "expected"),
    [
        ([[0, 1], [1], [0]], None, [[1, 1], [0, 1], [1, 0]]),
        ([[1], [1], [0]], None, [[0, 1], [0, 1], [1, 0]]),
        ([{0, 1}, range(2), np.arange(2)], None, [[1, 1]] * 3),
        ({2: [0], 0: [0, 1], 1: (1,)}, None, [[1, 1], [0, 1], [1, 0]]),
        (pd.Series([[0], [0, 1], [1]], [2, 0, 1]), None, [[1, 1], [0, 1], [1, 0]]),
        ([["a", "b"], ["b"], ["a"]], "ab", [[1, 1], [0, 1], [1, 0]]),
        ([[1, 2], [2, 1], [1, 2]], (1, 2), [[1, 1]] * 3),
        ([[0, 1], [1, 0], [1, 1]], None, [[0, 1], [1, 0], [1, 1]]),
        ([[False, True]] * 3, None, [[0, 1]] * 3),
    ],
)
def test_the_legal_actions_of_each_state(allowed, labels, expected):
    model = MDP.from_matrices(MOVES, PAY, allowed=allowed, action_labels=labels)
    assert model.allowed.tolist() == expected


@pytest.mark.parametrize(
    ("allowed", "message"),
    [
        (np.array([[0, 1]] * 3), "both actions or flags"),
        ([[0, 1]] * 3, "both actions or flags"),
        ([[0, 2], [1], [0]], "2 in allowed, but the actions are 0 to 1"),
        ([[0, 1], [1]], "each of the 3 states"),
        ([[1, 1], [1], [0]], "repeats an action for state 0"),
        ({0: [0], 1: [1]}, "state 2 has no allowed action"),
        ([[1, 1, 0], [1, 0, 1]], r"shape \(3, 2\)"),
    ],
)
def test_faults_in_legal_actions_are_named(allowed, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_matrices(MOVES, PAY, allowed=allowed)


@pytest.mark.parametrize("legal", [[[0, 1], [0], [0]], {0: [0, 1], 1: [0], 2: [0]}])
def test_legal_actions_for_a_function(legal):
    with pytest.raises(TypeError, match=r"actions=lambda state: legal\[state\]"):
        MDP.from_function(lambda s, a: LISTS[s][a], 0, legal)
    assert values(MDP.from_function(lambda s, a: LISTS[s][a], 0, lambda s: legal[s])) == FOREST
