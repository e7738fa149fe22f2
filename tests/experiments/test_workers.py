import _thread
import os
import signal
import subprocess
import sys
import threading

import gymnasium as gym
import joblib
import numpy as np
import pytest

import wia_rl as rl


def run_script(script):
    command = [sys.executable, "-c", "import os, sys, gymnasium as gym, wia_rl as rl\n" + script]
    return subprocess.check_output(command, text=True, timeout=120).split()


def unlucky(env, seed):
    if seed == 0:
        raise RuntimeError("not today")
    return rl.QLearning(env, seed=seed)


def test_only_long_work_loads_numba_or_starts_processes():
    """The second script's classes exist only in its __main__, and its id only in its registry."""
    assert run_script("""
small = rl.sweep(rl.GridWorld(4), [rl.QLearning, rl.SARSA], episodes=100, seeds=5)
rl.sweep("Blackjack-v1", rl.QLearning, episodes=100, seeds=5)
print(sorted({"joblib", "numba", "scipy"} & sys.modules.keys()) or "none")
long = rl.sweep(rl.GridWorld(4), rl.QLearning, episodes=100_000, seeds=3)["QLearning"]
print(set(long.paths), (long.lengths[:, :100] == small["QLearning"].lengths[:3]).all())
""") == ["none", "{'compiled'}", "True"]
    assert run_script("""
import joblib
class Where(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)
    def reset(self, seed=None, options=None):
        return 0, {}
    def step(self, action):
        return 0, os.getpid() != PARENT, False, False, {}
class Mine(rl.QLearning):
    pass
PARENT = os.getpid()
gym.register("Where-v0", Where, max_episode_steps=100, disable_env_checker=True)
with joblib.parallel_config(n_jobs=2):
    for episodes in 10, 1300:
        runs = rl.sweep("Where-v0", Mine, episodes=episodes, seeds=2, evaluation_episodes=1)
        print(*runs["Mine"].scores)
""") == ["0.0", "0.0", "100.0", "100.0"]


def test_the_same_call_runs_on_a_dask_cluster():
    from distributed import Client, LocalCluster

    parent = os.getpid()

    def remote(env, seed):
        if seed == 2 and os.getpid() != parent:
            raise RuntimeError("on a worker")
        return rl.QLearning(env, seed=seed)

    options = {"episodes": 50, "seeds": 3}
    here = rl.sweep("FrozenLake-v1", remote, **options)["remote"]
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        pytest.warns(RuntimeWarning, match="seed 2: RuntimeError: on a worker"),
    ):
        there = rl.sweep("FrozenLake-v1", remote, **options)["remote"]
    assert there.paths == ("compiled", "compiled")
    np.testing.assert_array_equal(there.lengths, here.lengths[:2])


@pytest.mark.parametrize("options", [{}, {"compiled": True, "n_jobs": 2}])
def test_a_failed_run_is_named_and_the_others_are_kept(options):
    with pytest.warns(RuntimeWarning, match="1 of 3 runs failed.*Q with seed 0.*not today"):
        result = rl.sweep(rl.FrozenLake(), {"Q": unlucky}, episodes=10, seeds=3, **options)
    alone = rl.sweep(rl.FrozenLake(), {"Q": unlucky}, episodes=10, seeds=[1, 2])
    assert result["Q"].seeds == (1, 2)
    np.testing.assert_array_equal(result["Q"].lengths, alone["Q"].lengths)
    assert "in unlucky" in result.failures[0].traceback
    assert "1 failed" in str(result)


def test_a_sweep_in_which_every_run_fails_raises():
    env = gym.wrappers.TransformReward(rl.FrozenLake(), lambda reward: 1 / 0)
    with pytest.raises(rl.SweepError, match="ZeroDivisionError") as caught:
        rl.sweep(env, rl.SARSA, episodes=5, seeds=2, n_jobs=2)
    assert [failure[:2] for failure in caught.value.result.failures] == [("SARSA", 0), ("SARSA", 1)]


def test_a_dead_worker_does_not_lose_the_finished_runs():
    parent = os.getpid()

    class Fatal(rl.QLearning):
        def update(self, *transition, **keywords):
            assert os.getpid() != parent
            os._exit(1)

    with pytest.raises(rl.SweepError, match="2 of 4 runs finished") as caught:
        rl.sweep(rl.FrozenLake(), [rl.QLearning, Fatal], episodes=5, seeds=2, n_jobs=2)
    assert list(caught.value.result) == ["QLearning"]


@pytest.fixture
def hearing_ctrl_c():
    """A shell starts a job in the background with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("hearing_ctrl_c")
@pytest.mark.parametrize(
    "options", [{"n_jobs": 1}, {"n_jobs": 2}, {"n_jobs": 2, "gap_every": 10**6}]
)
def test_ctrl_c_stops_long_runs_and_keeps_the_finished_ones(options):
    """From seed 2 on, a run would idle for 10**11 steps."""

    def factory(env, seed):
        if seed == 3 - (options["n_jobs"] == 1):
            threading.Timer(0.1, _thread.interrupt_main).start()
        agent = rl.QLearning(env, seed=seed, epsilon=0, discount_factor=1, initial_value=-1)
        agent.q_table[0, 4 if seed >= 2 else 3] = 0
        return agent

    env = rl.Maze.from_text("S G", cost=lambda here, there: 0.0, max_episode_steps=10**5)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt, match="2 of 4 runs finished") as caught:
        rl.sweep(env, {"Q": factory}, episodes=10**6, seeds=4, bins=1, compiled=True, **options)
    assert caught.value.result["Q"].seeds == (0, 1)
    assert all(
        isinstance(thread, threading.Timer) for thread in set(threading.enumerate()) - before
    )


@pytest.mark.parametrize(
    "lifetime",
    ["", "import joblib", "main_may_end.wait()"],
    ids=["ended at once", "ended with joblib loaded", "ends among the processes"],
)
def test_work_goes_on_in_a_thread_that_outlives_the_main_one(lifetime):
    assert run_script(f"""
import threading
from wia_rl.experiments.ledger import Ledger
main_may_end, record = threading.Event(), Ledger.record
Ledger.record = lambda *arguments: (main_may_end.set(), record(*arguments))
def work():
    if {"wait" not in lifetime}:
        threading.main_thread().join()
    env = rl.GridWorld(4)
    for compiled in False, True:
        runs = rl.sweep(env, rl.SARSA, episodes=500, seeds=12, n_jobs=2, compiled=compiled)
        print(len(runs["SARSA"].seeds), *set(runs["SARSA"].paths))
    print(rl.train(env, rl.QLearning(env), 10, compiled=True).path)
threading.Thread(target=work).start()
{lifetime}
""") == ["12", "interpreted", "12", "compiled", "compiled"]


def test_an_exit_inside_a_worker_thread_reaches_the_caller():
    def factory(env, seed):
        return sys.exit(3) if seed == 2 else rl.QLearning(env, seed=seed)

    with pytest.raises(SystemExit):
        rl.sweep(rl.FrozenLake(), factory, episodes=5, seeds=4, compiled=True, n_jobs=2)
