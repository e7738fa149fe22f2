"""BiCGSTAB, beside numpy's direct solution."""

import numpy as np

from wia_rl.planning.krylov import bicgstab, norm


def product_with(matrix):
    return lambda vector, out: np.matmul(matrix, vector, out=out)


def test_it_solves_a_chain():
    rng = np.random.default_rng(0)
    matrix, right = np.eye(50) - 0.99 * rng.dirichlet(np.ones(50), 50), rng.normal(size=50)
    solved, products = bicgstab(product_with(matrix), right, 100, 1e-12)
    assert np.allclose(solved, np.linalg.solve(matrix, right), atol=1e-9)
    assert products < 100


def test_a_breakdown_ends_it_with_finite_numbers():
    turn = np.array([[0.0, 1], [-1, 0]])
    solved, products = bicgstab(product_with(turn), np.array([1.0, 0]), 100, 1e-12)
    assert (solved.tolist(), products) == ([0, 0], 0)


def test_a_long_vector_is_summed_whole():
    assert norm(np.full(160_000, 3.0)) == 1200
