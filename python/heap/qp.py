"""Convex quadratic programs, by A-PDHG."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from heap import _checks, _core, _work
from heap._checks import Array
from heap.errors import InputError, RunError, warn


@dataclass(frozen=True, eq=False)
class QpSolution:
    """What `solve_qp` found.

    Attributes:
        status: Anything but "solved" comes with a warning, and then x is no minimiser.
        x: The variables.
        y: The multipliers of the rows: those of the equalities, and then the others.
        objective: At x.
        violation: Of the worst row.
        kkt_error: The relative error in the conditions of optimality.
        iterations: That it took.
        certificate: Weights that prove the rows infeasible, or a ray along which the objective falls; otherwise empty.
    """

    status: Literal["solved", "infeasible", "unbounded", "iteration_limit"]
    x: Array
    y: Array
    objective: float
    violation: float
    kkt_error: float
    iterations: int
    certificate: Array


def solve_qp(
    Q: Any,
    c: ArrayLike,
    A: Any = None,
    b: ArrayLike | None = None,
    *,
    A_eq: Any = None,
    b_eq: ArrayLike | None = None,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    constant: float = 0,
    tolerance: float | None = None,
    max_iterations: int = 2_000_000,
    start: QpSolution | None = None,
    progress: bool | None = None,
) -> QpSolution:
    """Minimises ½ xᵀQx + cᵀx + constant subject to A x ≥ b, A_eq x = b_eq and lower ≤ x ≤ upper.

    Each matrix is dense or one of SciPy's sparse ones. Q has both of its triangles, and is None for a linear program.
    `tolerance` is on the relative KKT error, and 1e-9 by default. `start` may be the solution of a similar program.
    """
    costs = _vector(c, "c")
    size = len(costs)
    equalities, equal_to = _rows(A_eq, b_eq, "A_eq", "b_eq", size)
    inequalities, at_least = _rows(A, b, "A", "b", size)
    inequalities[:, 0] += len(equal_to)
    levels = np.concatenate([equal_to, at_least])
    if start is not None:
        _checks.instance(start, "start", QpSolution)
    given = {
        "q": np.empty((0, 3)) if Q is None else _triplets(Q, "Q", (size, size)),
        "c": costs,
        "constant": _checks.number(constant, "constant"),
        "a": np.concatenate([equalities, inequalities]),
        "b": levels,
        "equalities": len(equal_to),
        "lower": _vector(lower, "lower", size),
        "upper": _vector(upper, "upper", size),
        "x": np.empty(0) if start is None else _vector(start.x, "start.x", size),
        "y": np.empty(0) if start is None else _vector(start.y, "start.y", len(levels)),
    }
    aim = _checks.positive_or_zero(tolerance, "tolerance") or None
    most = _checks.whole(max_iterations, "max_iterations", 1, 2**62)
    found = _work.run(
        lambda job: _core.solve_qp(job, given, aim, most), "solving", progress, lambda job: f"KKT error {job.loss:.1e}"
    )
    if found["status"] == "diverged":
        raise RunError("the numbers overflowed; rescale the program")
    if found["status"] != "solved":
        warn([f"the program was not solved: its status is {found['status']}"])
    return QpSolution(**found)


def _vector(given: Any, name: str, size: int | None = None) -> Array:
    array = _checks.real_array(given, name)
    if array.ndim == 0 and size is not None:
        array = np.full(size, array)
    if array.ndim != 1 or size not in (None, len(array)):
        raise InputError(f"{name} must have the shape ({'n' if size is None else size},), got {array.shape}")
    return _checks.doubles(array)


def _triplets(matrix: Any, name: str, shape: tuple[int, int]) -> Array:
    """A row (i, j, value) for each entry."""
    is_sparse = hasattr(matrix, "tocoo")
    held: Any = matrix.tocoo() if is_sparse else _checks.real_array(matrix, name)
    if held.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, got {held.shape}")
    rows, columns = (held.row, held.col) if is_sparse else np.nonzero(held)
    values = _checks.real_array(held.data if is_sparse else held[rows, columns], name)
    return np.stack([rows, columns, values], axis=1, dtype=np.float64)


def _rows(matrix: Any, levels: Any, name: str, levels_name: str, size: int) -> tuple[Array, Array]:
    if (matrix is None) != (levels is None):
        raise InputError(f"{name} and {levels_name} go together; give both or neither")
    if matrix is None:
        return np.empty((0, 3)), np.empty(0)
    vector = _vector(np.atleast_1d(_checks.real_array(levels, levels_name)), levels_name)
    return _triplets(matrix, name, (len(vector), size)), vector
