"""Rules, explorations and simulators that users write."""

import enum
import math
import random
import types

import numpy as np
import pytest

import wia_rl as rl
from wia_rl import jit

pytestmark = pytest.mark.filterwarnings("error")
SCALE = 1.0


def grid():
    return rl.GridWorld(3, slip=0.1)


def halved(value):
    return value * SCALE / 2


class Tuned(rl.Agent):
    WEIGHTS = (1.0, 2.0)

    def __init__(self, env, **settings):
        super().__init__(env, **settings)
        self.total, self.seen = 0.0, np.zeros(self.q.shape, int)

    @property
    def weight(self):
        return self.WEIGHTS[1]

    def learn(self, state, action, reward, next_state, terminated):
        self.total += halved(reward)
        self.seen[state, action] += 1
        future = 0.0 if terminated else np.sort(self.q[next_state])[-1]
        self.move_toward(state, action, target=self.weight * reward + future)


class Rarest(rl.Exploration):
    def weigh(self, values, visits, weights):
        weights[:] = 1 / (1 + visits)


class Noisy(rl.Simulator):
    def __init__(self):
        super().__init__(n_states=3, n_actions=2)
        self.means, self.stride = np.array([1.0, 2.0]), 1

    def start(self, rng):
        return rng.integers(0, 2)

    def transition(self, state, action, rng):
        return state + self.stride, rng.normal(self.means[action], 1.0), state == 1


def test_all_three_kinds_of_part_compile_and_match_python(monkeypatch):
    def run(compiled):
        agent = Tuned(Noisy(), exploration=Rarest(), seed=0)
        return agent, rl.train(Noisy(), agent, 50, compiled=compiled)

    (fast, history), (slow, _) = run(None), run(False)
    assert history.compiled
    assert fast.q_table == pytest.approx(slow.q_table)
    assert fast.total == pytest.approx(history.rewards.sum() / 2)
    assert fast.seen.sum() == history.lengths.sum()
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert run(None)[0].total == pytest.approx(3 * fast.total)


def test_redefining_a_class_never_runs_the_old_code():
    for value in 1, 2:
        cell = {"rl": rl, "__name__": "__main__"}
        exec(f"class Rule(rl.OneStepAgent):\n def target(self, r, s): return {value}.0", cell)
        agent = cell["Rule"](grid(), learning_rate=1, seed=0)
        assert rl.train(grid(), agent, 1, max_steps=1).compiled
        assert agent.q_table.max() == value


def compiled_value(kind):
    """What `run` assigns. A bare part is hashed as a rule is, and compiles far sooner."""
    part = kind()
    part.value = 0.0
    jit.CompiledPart(part).run()
    return part.value


def test_redefining_an_enum_or_a_nested_constant_is_seen():
    package = types.ModuleType("package")
    package.config = types.ModuleType("package.config")
    cell = {"jit": jit, "package": package}
    value = "Pay.WIN.value + package.config.TIP"
    exec(f"class Mine(jit.Part):\n def run(self): self.value = {value}", cell)
    for win, package.config.TIP in (1, 0), (50, 0), (50, 7):
        cell["Pay"] = enum.IntEnum("Pay", {"WIN": win})
        assert compiled_value(cell["Mine"]) == win + package.config.TIP


def test_the_public_pieces_mean_the_same_compiled_under_masks():
    class Advantage(rl.Agent):
        def learn(self, state, action, reward, next_state, terminated):
            here, there = self.values(state), self.values(next_state)
            gap = here[self.best_action(state)] - here[action]
            target = (
                reward
                + 0.45 * (there.max() + self.best_value_in(self.q, next_state))
                - self.epsilon * gap
            )
            self.q[state, action] += self.learning_rate * (target - here[action])

    env = rl.Maze.random(5, 5, seed=0)
    fast, slow = Advantage(env, seed=0), Advantage(env, seed=0)
    rl.train(env, fast, 20, compiled=True)
    rl.train(env, slow, 20, compiled=False)
    assert np.array_equal(fast.q_table, slow.q_table)


def test_an_index_out_of_range_is_an_error_even_inside_our_helpers():
    class Careless(rl.OneStepAgent):
        def target(self, reward, next_state):
            return self.best_value(next_state + 1000)

    for compiled in True, False:
        with pytest.raises(IndexError):
            rl.train(grid(), Careless(grid()), 5, compiled=compiled)


def test_a_simulator_that_leaves_its_states_is_an_error():
    env = Noisy()
    env.stride = -5
    with pytest.raises(ValueError, match="state"):
        rl.train(env, Tuned(env, exploration=Rarest()), 5)


class WithList(rl.QLearning):
    def __init__(self, env, **settings):
        super().__init__(env, **settings)
        self.seen = []

    def target(self, reward, next_state):
        self.seen.append(reward)
        return reward


class WithFraction(rl.QLearning):
    def __init__(self, env, **settings):
        super().__init__(env, **settings)
        self.total = 0

    def target(self, reward, next_state):
        self.total += 0.5
        return reward


class WithGlobalDraws(rl.QLearning):
    def target(self, reward, next_state):
        return reward + 0 * random.random()


class WithSuper(rl.QLearning):
    def target(self, reward, next_state):
        return super().target(reward, next_state)


class WithPythonHook(rl.QLearning):
    def target(self, reward, next_state):
        self.between_episodes()
        return reward


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (WithPythonHook, "between_episodes runs only in Python"),
        (WithSuper, "write the parent's line out"),
        (WithList, "WithList.seen is a list"),
        (WithFraction, "total starts as int"),
        (WithGlobalDraws, "global random state"),
    ],
)
def test_code_that_cannot_be_compiled_runs_with_one_warning(kind, reason):
    agent = kind(grid(), seed=0)
    with pytest.raises(rl.CompileError, match=reason):
        rl.train(grid(), agent, 5, compiled=True)
    with pytest.warns(RuntimeWarning, match=reason) as caught:
        history = rl.train(grid(), agent, 5)
    assert (len(caught), history.path, len(agent.history)) == (1, "interpreted", 5)


def test_a_module_or_a_function_that_a_part_closes_over_is_followed():
    def found(settings, log):
        class Mine(jit.Part):
            def run(self):
                self.value = settings.BONUS + max(log(0.0), 0.0)

        return compiled_value(Mine)

    settings = types.ModuleType("settings")
    settings.BONUS = 5.0
    with pytest.raises(ValueError, match="domain"):
        found(settings, math.log)
    assert found(settings, np.log) == 5
    settings.BONUS = 50.0
    assert found(settings, np.log) == 50
