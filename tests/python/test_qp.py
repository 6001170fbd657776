import re

import numpy as np
import pytest
import scipy.sparse

import heap


@pytest.mark.parametrize(
    "matrix", [np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.lil_array]
)
def test_the_solution_meets_the_conditions_of_optimality(matrix):
    random = np.random.default_rng(0)
    root, a, equal = (random.normal(size=(rows, 12)) * (random.random((rows, 12)) < 0.5) for rows in (15, 8, 2))
    q, c, inside = root.T @ root, random.normal(size=12) * 5, random.uniform(-0.5, 0.5, 12)
    b = a @ inside - 0.1
    found = heap.solve_qp(matrix(q), c, matrix(a), b, A_eq=matrix(equal), b_eq=equal @ inside, lower=-1, constant=2)
    assert found.status == "solved"
    assert found.objective == pytest.approx(0.5 * found.x @ q @ found.x + c @ found.x + 2)
    np.testing.assert_allclose(equal @ found.x, equal @ inside, atol=1e-7)
    slope = q @ found.x + c - np.vstack([equal, a]).T @ found.y
    np.testing.assert_allclose(np.minimum(slope, found.x + 1), 0, atol=1e-6)
    np.testing.assert_allclose(np.minimum(found.y[2:], a @ found.x - b), 0, atol=1e-6)
    again = heap.solve_qp(q, c, a, b, A_eq=equal, b_eq=equal @ inside, lower=-1, start=found)
    assert again.iterations < found.iterations


def test_an_infeasible_program_warns():
    with pytest.warns(heap.AccuracyWarning, match="infeasible"):
        found = heap.solve_qp(None, [1], [[1]], 2, upper=1)
    assert found.status == "infeasible" and found.certificate[0] > 0


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (dict(Q=np.eye(3)), "Q must have the shape (2, 2), got (3, 3)"),
        (dict(Q=-np.eye(2)), "not convex"),
        (dict(c=[1, np.nan]), "c"),
        (dict(A=np.eye(2)), "A and b go together"),
        (dict(A=np.eye(2), b=[1]), "A must have the shape (1, 2)"),
        (dict(lower=[0, 0, 0]), "lower must have the shape (2,)"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(heap.InputError, match=re.escape(named)):
        heap.solve_qp(**dict(Q=np.eye(2), c=[1, 1]) | arguments)
