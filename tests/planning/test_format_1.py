"""Models and results in format 1 open whole. Never regenerate them."""

from http import HTTPStatus
from pathlib import Path

import numpy as np
import pytest

import wia_rl as rl

FOLDER = Path(__file__).parent / "version_1"
LABELS = (("a", 1), ("a", 2.5), ("a", None), frozenset({b"x"}), 2**70, HTTPStatus.OK, np.float32(3))


def test_a_model_with_labels_of_many_types():
    """Its states are in a row. A step costs 1 and succeeds half of the time; a rest costs 2."""
    model = rl.MDP.load(FOLDER / "row.model.npz")
    assert model.state_labels == LABELS
    assert list(map(type, model.state_labels)) == list(map(type, LABELS))
    assert (model.action_labels, model.actions_as_met) == ((0, 1), (1, 0))
    assert rl.solve(model, 1.0).cost(("a", 1)) == pytest.approx(12)


@pytest.mark.parametrize(
    ("name", "kind", "cost"),
    [
        ("solution", rl.Solution, 2),
        ("values", rl.Values, 2),
        ("horizon", rl.FiniteHorizonSolution, 1.5),
        ("average", rl.AverageSolution, 1),
        ("average_values", rl.AverageValues, 1),
    ],
)
def test_each_kind_of_result(name, kind, cost):
    for model in None, rl.MDP.load(FOLDER / "row.model.npz"):
        result = kind.load(FOLDER / f"row.{name}.npz", model)
        assert type(result) is kind
        assert result.cost(HTTPStatus.OK) == pytest.approx(cost)
        assert "values" in name or result.action(2**70) == 1
        assert name != "solution" or result.distances[-1] == pytest.approx(0, abs=1e-9)


def test_an_explored_model_and_its_solution():
    """A step from the end of `Shapes`, lit = -1 + dark / 4 and dark = -9/8 + lit / 2."""
    model, state = rl.MDP.load(FOLDER / "shapes.model.npz"), {"at": np.array([2, 0]), "lit": 1}
    for solution in rl.solve(model, 1.0), rl.Solution.load(FOLDER / "shapes.solution.npz"):
        assert solution.value(state) == pytest.approx(-41 / 28)
        assert solution.action(state)[0] == 1


def test_an_estimate_and_its_solution():
    """MountainCar in 3 x 2 cells, solved for a discount of 0."""
    model = rl.MDP.load(FOLDER / "car.model.npz")
    assert model.is_estimate
    assert model.spaces.observations.discretizer.edges[0].tolist() == [-0.5, 0.3]
    for solution in rl.solve(model, 0.0), rl.Solution.load(FOLDER / "car.solution.npz"):
        assert "an estimate" in repr(solution)
        assert solution.value([-1.0, 0.01]) == -1
        assert solution.model.state_index([0.0, 0.01]) == 3
