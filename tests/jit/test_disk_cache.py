"""Compiled code on disk must never be stale, whatever happens to the files around it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wia_rl
from tests.support import run_python

CODE = """if True:
    import sys, wia_rl as rl
    from numba.core import event
    env = rl.GridWorld(3)
    fast, slow = (getattr(rl, sys.argv[1])(env, seed=0) for _ in range(2))
    with event.install_recorder("numba:compile") as compilations:
        rl.train(env, fast, 30, compiled=True)
    rl.train(env, slow, 30, compiled=False)
    assert fast.state_dict() == slow.state_dict()
    print("compiled" if compilations.buffer else "loaded", fast.q_table.sum())
"""


@pytest.fixture
def install(tmp_path):
    """A private copy of the package, with a cold cache."""
    source = Path(wia_rl.__file__).parent
    return shutil.copytree(
        source, tmp_path / "wia_rl", ignore=shutil.ignore_patterns("__pycache__")
    )


def variables(install, **more):
    inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    return inherited | {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1"} | more


def run(install, agent="QLearning", **more):
    return run_python(CODE, agent, env=variables(install, **more), cwd=install.parent).split()


def test_an_upgrade_or_edit_of_another_file_is_seen(install):
    _, before = run(install)
    assert run(install) == ["loaded", before]
    rule = install / "agents" / "rules" / "q_learning.py"
    times = rule.stat().st_atime_ns, rule.stat().st_mtime_ns
    rule.write_text(rule.read_text().replace("return reward + ", "return reward - "))
    os.utime(rule, ns=times)
    how, after = run(install)
    assert (how, after != before) == ("compiled", True)


def test_processes_on_a_cold_cache_do_not_mix_their_code_and_damage_is_mended(install):
    agents = "QLearning", "SARSA", "QLearning"
    options = {"env": variables(install), "cwd": install.parent, "stdout": subprocess.DEVNULL}
    racers = [subprocess.Popen([sys.executable, "-c", CODE, name], **options) for name in agents]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert [run(install, name)[0] for name in agents[:2]] == ["loaded", "loaded"]
    for pattern in "*.nbi", "*.nbc":
        for path in install.rglob(pattern):
            path.write_bytes(path.read_bytes()[:20])
        assert run(install)[0] == "compiled"
    assert run(install)[0] == "loaded"


def test_an_install_with_nowhere_to_write(install):
    # A file in each folder's place blocks even root.
    blocked = install / "jit" / "__pycache__"
    blocked.touch()
    assert run(install, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[0] == "compiled"
    assert not list(install.rglob("*.nbi"))


OWN_RULE = """if True:
    import wia_rl as rl
    from numba.core import event
    class Mine(rl.OneStepAgent):
        def target(self, reward, next_state):
            return 2.0
    env = rl.GridWorld(3)
    agent = Mine(env, seed=0, learning_rate=1)
    with event.install_recorder("numba:compile") as compilations:
        rl.train(env, agent, 1, max_steps=1)
    print("compiled" if compilations.buffer else "loaded", agent.q_table.sum())
"""
# A bare part is cached as a rule is, and compiles far sooner.
OWN_PART = """if True:
    import math, sys
    from numba.core import event
    from wia_rl import jit
    BONUS = float(sys.argv[1])
    class Mine(jit.Part):
        def run(self):
            self.value = {value}
    part = Mine()
    part.value = 0.0
    try:
        with event.install_recorder("numba:compile") as compilations:
            jit.CompiledPart(part).run()
    except ValueError as error:
        print(str(error).replace(" ", "_"))
    print("compiled" if compilations.buffer else "loaded", part.value)
"""


@pytest.fixture
def run_own(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    return lambda code, *arguments: run_python(code, *arguments, env=env).split()


def test_a_users_rule_is_kept(run_own):
    assert [run_own(OWN_RULE), run_own(OWN_RULE)] == [["compiled", "2.0"], ["loaded", "2.0"]]


def test_users_code_is_kept_until_it_or_a_constant_changes(run_own):
    first, second = (OWN_PART.format(value=f"(BONUS, 0.5)[{index}]") for index in (0, 1))
    assert run_own(first, 2) == ["compiled", "2.0"]
    assert [run_own(first, 3), run_own(second, 2)] == [["compiled", "3.0"], ["compiled", "0.5"]]
    failing, again = (run_own(OWN_PART.format(value="math.log(BONUS)"), -1) for _ in "ab")
    assert (failing[0], failing[1], again[1]) == (again[0], "compiled", "loaded")
    assert "line_" in failing[0]
