"""A saved model comes back whole, and a file that is not sound is refused."""

import dataclasses
import enum
import io
import json
from collections import OrderedDict, namedtuple
from fractions import Fraction
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wia_rl as rl
from tests.planning.random_models import models
from tests.saved_files import Shapes, assert_same, assert_same_model, damaged_copies, edited
from tests.support import run_python
from wia_rl.mdp.saving.packing import Packer, Unpacker


class Cell(NamedTuple):
    row: int
    tag: object


class Colour(enum.Enum):
    RED = object()
    BLUE = object()


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Keys(enum.Flag):
    IRON = 1
    GOLD = 2


@dataclasses.dataclass(frozen=True)
class Box:
    size: int


def ring(labels, actions=("go",)):
    n_states = len(labels)
    return rl.MDP(
        n_states=n_states,
        n_actions=len(actions),
        offsets=np.arange(n_states * len(actions) + 1),
        probabilities=np.ones(n_states * len(actions)),
        next_states=np.roll(np.arange(n_states), 1).repeat(len(actions)),
        rewards=np.arange(n_states * len(actions)),
        terminated=np.zeros(n_states * len(actions)),
        start=np.full(n_states, 1 / n_states),
        state_labels=labels,
        action_labels=actions,
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def reloaded(model, path):
    model.save(path)
    return rl.MDP.load(path)


LABELS = {
    "text": ["", "a\0", "\0", "é\U0001f600", "\ud800", "1", "None", "(1, 2)"],
    "repeated text": [("north" * (n % 2), n) for n in range(9)],
    "mixed": [None, True, 0, 2.5, "x", b"x\0", (), (None,), -np.inf, frozenset()],
    "whole numbers": [-129, 127, 128, 2**63 - 1, -(2**63)],
    "long numbers": [2**63, -1, 10**5000],
    "nested": [((0, 1), ("a", (2.0,))), ((0, 1), ("a", ())), (1, 2, 3), tuple(range(99))],
    "sets": [frozenset({1, "a"}), frozenset({(1, 2), frozenset({3})}), (frozenset({1}), 0)],
    "named tuples": [Cell(0, "a"), Cell(1, Cell(2, None)), (5, "a")],
    "enums": [Colour.RED, (Colour.BLUE, Level.LOW), Level.HIGH, Keys.IRON | Keys.GOLD, Keys(0)],
    "numpy": [np.float32(0.1), np.float64(0.1), (np.int8(3), np.uint64(2**64 - 1)), np.True_],
    "dates": [np.datetime64("2020-01-01"), np.datetime64("2020-01-01T10:30")],
}


@pytest.mark.parametrize("name", LABELS)
def test_labels_come_back_with_their_types(name, path):
    labels = LABELS[name]
    loaded = reloaded(ring(labels, labels), path)
    assert_same(loaded.state_labels, tuple(labels))
    assert_same(loaded.action_labels, tuple(labels))
    assert list(map(loaded.state_index, labels)) == list(range(len(labels)))


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    ATOMS | st.binary() | st.sampled_from([np.eye(2), np.array(3, "i1"), np.zeros((0, 2))]),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.lists(inner).map(tuple)
        | st.sets(ATOMS)
        | st.dictionaries(ATOMS, inner)
        | st.dictionaries(st.text(), inner).map(OrderedDict)
    ),
    max_leaves=8,
)


@settings(max_examples=80)
@given(st.lists(VALUES, max_size=5))
def test_any_observations_come_back(values):
    arrays = {}
    layout = json.loads(json.dumps(Packer(arrays).pack(values)))
    assert_same(Unpacker(arrays).unpack(layout), values)


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (Box(1), r"Box\(size=1\) is of the type Box"),
        ((1, Fraction(1, 2)), "of the type Fraction"),
        ((0, float("nan")), "NaN"),
        (enum.Enum("Local", "A").A, "enum that is not defined at the top of a module"),
    ],
)
def test_a_label_that_would_not_come_back_is_refused_before_writing(label, message, path):
    path.write_text("old")
    model = ring(["a", label])
    for saved in model, rl.solve(model, 0.5):
        with pytest.raises(TypeError, match=f"state_labels cannot be saved.*{message}"):
            saved.save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_named_tuple_needs_no_class(path):
    point = namedtuple("Point", "x y")
    (label,) = reloaded(ring([point(1, 2)]), path).state_labels
    assert (label, label.y, repr(label)) == (point(1, 2), 2, "Point(x=1, y=2)")


def test_loading_imports_nothing_for_an_enum(path):
    ring([Colour.RED]).save(path)
    edited(path, lambda header, _: header["lists"]["state_labels"].update({"class": ["this", "X"]}))
    code = "import sys, wia_rl\ntry: wia_rl.MDP.load(sys.argv[1])\nexcept ValueError as e: print(e)"
    message = f"{path} has labels of the enum this.X; import or define it first"
    assert run_python(code, path) == message


def backwards(state, action):
    return [(0.25, max(state - action, 0), 0.1 * state), (0.75, state, 1.0, state == 0)]


def by_pair():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(7), (7, 3))
    return rl.MDP.from_matrices(chances, costs=rng.random((7, 3)), terminal=[2])


MODELS = {
    "sorted labels": lambda: rl.MDP.from_function(backwards, 5, [2, 1], in_costs=True),
    "amounts by pair": by_pair,
    "maze": lambda: rl.model_of(rl.Maze.random(7, 7, seed=0)),
    "successes": lambda: rl.model_of(gym.make("FrozenLake-v1")),
    "hidden state": lambda: rl.model_of(gym.make("Blackjack-v1", sab=True)),
    "explored": lambda: rl.model_of(Shapes()),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_and_solves_to_the_same_bits(name, path):
    model = MODELS[name]()
    loaded = reloaded(model, path)
    assert_same_model(loaded, model)
    assert_same(rl.solve(loaded, 0.9).q_values, rl.solve(model, 0.9).q_values)
    with pytest.raises(ValueError, match="WRITEABLE"):
        loaded.next_states.flags.writeable = True


@settings(max_examples=40)
@given(models())
def test_a_random_model_comes_back(tmp_path_factory, model):
    assert_same_model(reloaded(model, tmp_path_factory.getbasetemp() / "random"), model)


def test_labels_take_little_room(path):
    sizes = []
    for labels in None, [(n // 100, n % 100) for n in range(9999)] + [(0, "long" * 1000)]:
        dataclasses.replace(ring(range(10_000)), state_labels=labels).save(path)
        sizes.append(path.stat().st_size)
    assert sizes[0] < 10_000 * 30
    assert sizes[1] - sizes[0] < 10_000 * 4


@pytest.mark.parametrize("name", ["sorted labels", "amounts by pair", "explored"])
def test_damage_to_any_array_is_refused(name, path):
    MODELS[name]().save(path)
    for copy in damaged_copies(path, optional=["successes"]):
        with pytest.raises(ValueError, match="is damaged"):
            rl.MDP.load(copy)


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("next_states", 0, 2**32, "next_states must be from 0 to"),
        ("next_states", 0, -1, "next_states must be from 0 to"),
        ("counts", (0, 0), 0, "add up"),
        ("probabilities", 0, 0.1, "sum to"),
        ("probabilities", 0, np.nan, "probability nan"),
        ("start", 0, -1.0, "start must be"),
        ("shown", 0, 1, "shown must rise"),
    ],
)
def test_an_edited_number_is_refused(name, place, value, message, path):
    def edit(header, arrays):
        arrays[name] = arrays[name].astype(type(value))
        arrays[name][place] = value

    MODELS["explored"]().save(path)
    with pytest.raises(ValueError, match=f"is damaged.*{message}"):
        rl.MDP.load(edited(path, edit))


def test_a_cut_file_and_a_pickle_are_refused(path):
    ring("abc").save(path)
    pickled = io.BytesIO()
    np.savez(pickled, header=np.array(Box(1), object))
    for content in path.read_bytes()[:-50], pickled.getvalue():
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            rl.MDP.load(path)


def test_each_loader_names_the_right_one(tmp_path):
    env = rl.GridWorld(2)
    kinds = {
        "wia_rl.load": (rl.load, rl.QLearning(env)),
        "wia_rl.MDP.load": (rl.MDP.load, env.model),
        "wia_rl.Solution.load": (rl.Solution.load, rl.solve(env, 0.9)),
        "wia_rl.SweepResult.load": (
            rl.SweepResult.load,
            rl.sweep(env, rl.QLearning, episodes=2, seeds=1),
        ),
    }
    for name, (right, saved) in kinds.items():
        saved.save(tmp_path / "file")
        for load, _ in kinds.values():
            if load != right:
                with pytest.raises(ValueError, match=f"which {name} reads"):
                    load(tmp_path / "file")


def test_a_newer_file_asks_for_an_upgrade(path):
    ring("ab").save(path)
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        rl.MDP.load(edited(path, lambda header, arrays: header.update(version=2)))
