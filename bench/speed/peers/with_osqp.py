"""OSQP on a sampled QP with a cap on the rate."""

from collections.abc import Callable

import numpy as np
import osqp
from scipy import sparse

from .network import Array


def prepare(jacobian: Array, target: Array, cap: Array, ridge: float) -> Callable[[], Array]:
    """Minimises ‖z − target‖² + ridge ‖v‖² with z = J v ≤ cap. The call sets up, factorises and solves.

    With z as unknowns, J enters the KKT matrix once and JᵀJ not at all.
    """
    points, parameters = jacobian.shape
    identity = sparse.identity(points)
    objective = sparse.diags(np.concatenate([np.full(parameters, ridge), np.ones(points)]), format="csc")
    linear = np.concatenate([np.zeros(parameters), -target])
    rows = sparse.bmat([[sparse.csc_matrix(jacobian), -identity], [None, identity]], format="csc")
    lower, upper = np.concatenate([np.zeros(points), np.full(points, -np.inf)]), np.concatenate([np.zeros(points), cap])

    def solve() -> Array:
        solver = osqp.OSQP()
        solver.setup(objective, linear, rows, lower, upper, verbose=False)
        return solver.solve(raise_error=True).x[:parameters]

    return solve
