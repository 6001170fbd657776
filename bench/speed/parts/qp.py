"""One sampled QP, by heap's two solvers and by OSQP."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..harness import Harness, ansatz_in, require_same
from ..page import Section, Target, by_dim, table
from ..peers import with_osqp
from ..peers.jacobians import Dense
from ..peers.network import Array, assemble, encode

POINTS = 384


def compare(harness: Harness, dim: int) -> tuple[list[list[str | float]], float]:
    """The table's rows, and the Gram solver's speed over OSQP's."""
    arrays = harness.exported(f"Qp/{dim}/points:{POINTS}")
    ansatz = ansatz_in(arrays, "float64")
    blocks, target, _ = assemble(
        np, ansatz, arrays["theta"], encode(np, ansatz, arrays["points"].reshape(dim, -1)), dim
    )
    require_same(f"the QP's target at d = {dim}", target, arrays["target"], 1e-9)
    jacobian, target, cap = np.concatenate(Dense(np, blocks).parts).T, target[0], -arrays["bounds"]
    solve = with_osqp.prepare(jacobian, target, cap, arrays["regularisation"][0] * (jacobian**2).sum())
    answers = {"Gram": arrays["gram"], "A-PDHG": arrays["apdhg"]}

    def heap_seconds(family: str) -> float:
        return harness.heap(f"{family}/{dim}/points:{POINTS}").seconds

    contenders: dict[str, Callable[[], float]] = {
        "Gram": partial(heap_seconds, "QpGram"),
        "A-PDHG": partial(heap_seconds, "QpApdhg"),
        "OSQP": lambda: harness.seconds(lambda: answers.update(OSQP=solve())),
    }
    seconds = {name: timing.best for name, timing in harness.in_turns(contenders, 5).items()}
    require_same(f"OSQP's J v at d = {dim}", jacobian @ answers["OSQP"], jacobian @ answers["Gram"], 1e-2)

    def share(miss: Array) -> str:
        return f"{np.linalg.norm(miss) / np.linalg.norm(target):.1e}"

    rows: list[list[str | float]] = []
    for name, velocity in answers.items():
        rate = jacobian @ velocity
        rows.append(
            [str(dim), name, 1e3 * seconds[name], share(rate - np.minimum(target, cap)), share((rate - cap).clip(0))]
        )
    return rows, seconds["OSQP"] / seconds["Gram"]


def run(harness: Harness) -> Section:
    rows, ratios = zip(*(compare(harness, dim) for dim in harness.dims), strict=True)
    text = table(["d", "", "ms", "Residual", "Violation"], (row for group in rows for row in group))
    return Section(text, [Target("One QP: the Gram solver's speed over OSQP", by_dim(harness.dims, ratios))])
