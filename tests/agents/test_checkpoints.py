import io
import json
import os
import tracemalloc
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import wia_rl as rl
from tests.agents.released_cases import Mine, grid
from tests.support import ALL_AGENTS, Blank, Opaque, run_python, taken_by
from wia_rl.agents.saving.entries import entries_of

VERSION_1 = Path(__file__).parent / "version_1"
RICH = {"seed": 0, "exploration": rl.UCB(0.5), "learning_rate": rl.VisitDecay(0.7)}
MAZE = "S 0 0\n0 1 T\n0 0 G"


def maze():
    return rl.Maze.from_text(MAZE, max_episode_steps=20)


def trained(kind=rl.QLearning, episodes=20, **settings):
    agent = kind(maze(), **taken_by(kind, RICH) | settings)
    rl.train(maze(), agent, episodes, compiled=False)
    return agent


@pytest.fixture
def path(tmp_path):
    trained().save(tmp_path / "agent")
    return tmp_path / "agent"


def rewrite(path, header_changes=(), **array_changes):
    with np.load(path) as archive:
        arrays = dict(archive) | array_changes
    arrays["header"] = json.dumps(json.loads(str(arrays["header"])) | dict(header_changes))
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_every_agent_resumes_exactly_in_a_new_process(tmp_path):
    for kind in ALL_AGENTS:
        trained(kind).save(tmp_path / kind.__name__)
    code = """if True:
        import pathlib, sys, wia_rl as rl
        for path in list(pathlib.Path(sys.argv[1]).iterdir()):
            agent = rl.load(path)
            rl.train(rl.Maze.from_text(sys.argv[2], max_episode_steps=20), agent, 20)
            agent.save(path)
    """
    run_python(code, tmp_path, MAZE)
    for kind in ALL_AGENTS:
        assert rl.load(tmp_path / kind.__name__).state_dict() == trained(kind, 40).state_dict()


@pytest.mark.parametrize("kind", ALL_AGENTS)
def test_an_unfinished_episode_is_saved(kind, tmp_path):
    agent = kind(Blank(), seed=0, epsilon=1)
    agent.update(0, 1, 2, 1, False)
    agent.save(tmp_path / "a")
    twin = rl.load(tmp_path / "a")
    for each in agent, twin:
        each.update(1, each.select_action(1), 3, 2, True)
    assert twin.state_dict() == agent.state_dict()
    assert twin.history.rewards.tolist() == [5]


@pytest.mark.parametrize(
    "kind", [getattr(rl, path.stem) for path in sorted(VERSION_1.glob("*.npz"))]
)
def test_version_1_files_open_whole(kind):
    saved = rl.load(VERSION_1 / f"{kind.__name__}.npz")
    with np.load(VERSION_1 / f"{kind.__name__}.npz", allow_pickle=False) as archive:
        assert np.array_equal(saved.q_table, archive["q_table"])
    assert (type(saved), saved.exploration.c, saved.learning_rate.power) == (kind, 0.5, 0.7)
    assert not saved._value_store.allowed[0, 0]
    rl.train(maze(), saved, 5, compiled=False)
    assert len(saved.history) == 25


def test_the_discretizer_and_the_stream_of_a_python_environment_are_saved(tmp_path):
    env = Opaque(gym.make("MountainCar-v0", max_episode_steps=30))
    settings = {"seed": 0, "discretizer": rl.Discretizer((7, 9))}
    whole, split, resumed = rl.SARSA(env, **settings), rl.SARSA(env, **settings), rl.SARSA(env)
    rl.train(env, whole, 8)
    rl.train(env, split, 4, callback=lambda agent, _: agent.save(tmp_path / "a"), callback_every=4)
    resumed.load(tmp_path / "a")
    rl.train(Opaque(gym.make("MountainCar-v0", max_episode_steps=30)), resumed, 4)
    assert resumed.discretizer.bins == (7, 9)
    assert resumed.state_dict() == whole.state_dict()


def test_the_file_is_exactly_the_path_given(path):
    assert os.listdir(path.parent) == ["agent"]


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(OSError, match="No space"):
        trained(episodes=1).save(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["agent"])


def test_a_kill_leaves_the_old_file_whole(path):
    before = path.read_bytes()
    code = "import os, sys, wia_rl as rl; os.fsync = lambda _: os._exit(0)\n"
    run_python(code + "rl.SARSA(rl.GridWorld()).save(sys.argv[1]); sys.exit(1)", path)
    assert path.read_bytes() == before


def flip_a_bit_of_the_table(path):
    content = bytearray(path.read_bytes())
    content[content.index(trained().q_table.tobytes()) + 9] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-99]), "damaged"),
        (flip_a_bit_of_the_table, "checksum"),
        (lambda path: rewrite(path, q_table=np.array([print], dtype=object)), "damaged"),
        (lambda path: rewrite(path, {"format": "other"}), "not a wia_rl checkpoint"),
        (lambda path: rewrite(path, {"python literals": 3}), "cannot load .*agent"),
        (lambda path: rewrite(path, {"python literals": {"notes": "(1,"}}), "cannot load .*agent"),
        (lambda path: rewrite(path, {"version": 99}), "version 99"),
        (lambda path: rewrite(path, {"discount_factor": "high"}), "discount_factor"),
        (lambda path: rewrite(path, **{"history.lengths": np.ones(3, int)}), "Log.lengths"),
        (lambda path: rewrite(path, {"exploration": "Mine"}), "is a Mine"),
        (lambda path: rewrite(path, q_table=np.zeros((2, 2))), "q_table"),
        (lambda path: trained(rl.SARSA).save(path), "SARSA, not a QLearning"),
        (lambda path: rl.QLearning(Blank()).save(path), r"Discrete\(3\).*Discrete\(8\)"),
    ],
)
def test_a_bad_file_is_explained_and_changes_nothing(path, spoil, message):
    spoil(path)
    agent = trained(episodes=3, exploration=None)
    before = agent.state_dict()
    with pytest.raises(rl.CheckpointError, match=message):
        agent.load(path)
    assert agent.state_dict() == before


class Diarist(rl.QLearning):
    transient = ("window",)

    def __init__(self, env):
        super().__init__(env)
        self.notes, self.best, self.extra, self.window = {}, -np.inf, np.zeros(2, int), object()


def test_a_subclass_keeps_its_own_attributes(tmp_path):
    agent, other = Diarist(Blank()), Diarist(Blank())
    agent.notes = {(0, 1): np.float64(2.5), "worst": -np.inf}
    agent.extra, agent.label = agent.extra + 0.5, "set later"
    agent.save(tmp_path / "a")
    other.load(tmp_path / "a")
    assert (other.notes, other.best, other.label) == (agent.notes, -np.inf, "set later")
    assert other.extra.tolist() == [0.5, 0.5]
    with pytest.raises(rl.CheckpointError, match="Build one"):
        rl.load(tmp_path / "a")
    agent.notes = print
    with pytest.raises(TypeError, match=r"Diarist\.notes.*transient"):
        agent.save(tmp_path / "a")


def test_state_dicts_survive_torch():
    torch = pytest.importorskip("torch")
    for kind in ALL_AGENTS:
        agent, twin, file = trained(kind), kind(maze()), io.BytesIO()
        torch.save(agent.state_dict(), file)
        file.seek(0)
        twin.load_state_dict(torch.load(file))
        for each in agent, twin:
            rl.train(maze(), each, 5, compiled=False)
        assert twin.state_dict() == agent.state_dict()


class Sharer(rl.QLearning):
    transient = ("column",)

    def __init__(self, env):
        super().__init__(env, seed=0)
        self.flat, self.column, self.same, self.dice = (
            self.q.ravel(),
            self.q[:, 1],
            self.q,
            self.rng,
        )
        self.both = np.zeros((2, 3))
        self.half = self.both[1, ::-1]


def test_views_and_generators_work_after_loading(tmp_path):
    agent, loaded = Sharer(Blank()), Sharer(Blank())
    agent.late_view, agent.late_dice = agent.q[2], np.random.Generator(np.random.MT19937(1))
    agent.q_table = np.arange(6.0).reshape(3, 2)
    agent.select_action(0)
    agent.save(tmp_path / "a")
    loaded.load(tmp_path / "a")
    loaded.q_table[2, 1], loaded.both[1, 2] = 50, 7
    seen = loaded.flat[5], loaded.column[2], loaded.same[2, 1], loaded.late_view[1], loaded.half[0]
    assert seen == (50, 50, 50, 50, 7)
    assert loaded.dice is loaded.rng
    assert (loaded.dice.random(), loaded.late_dice.random()) == (
        agent.rng.random(),
        agent.late_dice.random(),
    )


def test_the_views_of_a_version_1_subclass_are_attached_again():
    agent = Mine(grid())
    agent.load(VERSION_1 / "continued" / "subclass.npz")
    assert np.shares_memory(agent.flat, agent.q_table)
    assert (agent.side, agent.version, agent.memory) == (0.5, (1, 2), {(0, 1): -np.inf})
    assert agent.visits.sum() == agent.time == agent.history.lengths.sum()


@pytest.mark.parametrize("name", ["observations", "actions"])
def test_a_small_file_that_declares_a_huge_table_allocates_nothing(path, name):
    rewrite(path, {name: {"kind": "range", "size": 20_000_000, "start": 0}})
    tracemalloc.start()
    with pytest.raises(rl.CheckpointError, match="q_table"):
        rl.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_file_holds_no_scratch_and_nothing_that_can_be_derived():
    """Adding a key needs a new format version, and an upgrade that supplies it."""
    common = trained(exploration=None, learning_rate=0.1).state_dict().keys()
    assert sorted(common) == sorted(
        [
            *(
                f"{part}.schedule.{key}"
                for part in ("exploration", "step_sizes")
                for key in ("kind", "start", "end", "pace", "episodes")
            ),
            "history.td_errors",
            "history.errors_so_far",
            "history.updates_so_far",
            "format",
            "version",
            "agent",
            "views",
            "observations",
            "actions",
            "state_labels",
            "action_labels",
            "shows_numbers",
            "from_format_1",
            "q_table",
            "initial_value",
            "visits",
            "visits_known",
            "ended",
            "allowed",
            "use_action_mask",
            "discount_factor",
            "state",
            "next_action",
            "just_ended",
            "exploration",
            "exploration.epsilon",
            "exploration.decay",
            "exploration.minimum",
            "step_sizes",
            "step_sizes.rate",
            "step_sizes.decay",
            "step_sizes.minimum",
            "history.rewards",
            "history.lengths",
            "history.truncated",
            "history.successes",
            "history.reward_so_far",
            "history.steps_so_far",
            "history.knows_success",
            "history.last_paid",
            "streams.agent",
            "streams.environment",
            "streams.environment_seed",
            "streams.evaluation_seed",
            "streams.untouched",
            "streams.seeded",
        ]
    )
    for kind in ALL_AGENTS:
        assert not [entry for entry in entries_of(trained(kind, 1), "") if entry.is_users]
