"""One evaluation of the paper's operator at a batch of 8."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import torch
import torch_peer

from ..harness import Harness, Timing, fastest, require_same
from ..page import Section, Target, by_dim, labels, table
from ..peers import with_jax, with_torch
from ..peers.network import Array
from .ceiling import fastest_product
from .workload import Workload

HEAP, YARDSTICK, BY_HAND, TUNED, JAX = "heap", "the yardstick", "PyTorch `by_hand`", "PyTorch tuned", "JAX"
LEAST_RATIOS = {YARDSTICK: 3, BY_HAND: 3, TUNED: None, JAX: 2}
BATCH = 8


def yardstick(theta: Array, x: Array) -> Callable[[], Array]:
    n = theta.shape[-1]
    sizes = [n] + [torch_peer.HIDDEN] * 6 + [n + torch_peer.EXTEND + 3 * torch_peer.LAYERS * torch_peer.EXTEND**2]
    net = [torch.nn.Linear(a, b).requires_grad_(False) for a, b in pairwise(sizes)]
    return partial(torch_peer.evaluate, torch_peer.assemble_by_hand, theta, torch.randn(x.mT.shape), net)


def compare(harness: Harness, dim: int, tight: bool) -> tuple[dict[str, Timing], float, float, float]:
    """Each one's seconds, heap's FLOP/s and SGEMM's, and the largest distance of a peer's velocity from heap's."""
    case = f"HeapOperator/{dim}{'/tight:1' if tight else ''}"
    arrays = harness.exported(case)
    on_torch, on_jax = Workload(arrays, dim, torch.tensor), Workload(arrays, dim, np.asarray)

    def in_torch(style: with_torch.Style) -> Callable[[], Array]:
        return partial(with_torch.Evaluator(style, on_torch.constants), on_torch.theta, on_torch.points[0])

    calls = {(BY_HAND, 1): in_torch(with_torch.Style(tuned=False))}
    for workers in harness.workers(BATCH):
        calls[TUNED, workers] = in_torch(with_torch.Style(True, workers))
        calls[JAX, workers] = with_jax.operator(workers, on_jax.constants, on_jax.theta, on_jax.points[0])
    gaps = [
        require_same(f"{name}'s velocity at d = {dim}", call(), arrays["velocity"], 1e-4)
        for (name, _), call in calls.items()
    ]
    calls = {(YARDSTICK, 1): yardstick(on_torch.theta, on_torch.points[0]), **calls}
    calls[YARDSTICK, 1]()

    reading = harness.heap(case)
    if reading.counters["short_cuts"] != (0 if tight else 2 * BATCH):
        raise RuntimeError(f"{case}: the box does not bind as the page says")
    peers = {way: partial(harness.seconds, call) for way, call in calls.items()}
    product, operations = fastest_product(harness)
    contenders: dict[tuple[str, int], Callable[[], float]] = {(HEAP, 1): lambda: harness.heap(case).seconds, **peers}
    contenders["SGEMM", 1] = product
    seconds = fastest(harness.in_turns(contenders, 8 if tight else 30))
    ceiling = operations / seconds.pop("SGEMM").best
    return seconds, reading.flop_per_s * reading.seconds / seconds[HEAP].best, ceiling, max(gaps)


def run(harness: Harness) -> Section:
    runs = {tight: [compare(harness, dim, tight) for dim in harness.dims] for tight in (False, True)}
    tables, targets = [], []
    for tight, results in runs.items():
        times, rates, ceilings, _ = zip(*results, strict=True)
        rows: list[list[str | float]] = [
            [f"{name}, ms a sample", *(t[name].cell(1e-3 * BATCH) for t in times)] for name in times[0]
        ]
        rows.append(["heap, GFLOP/s", *(rate / 1e9 for rate in rates)])
        rows.append(["SGEMM in the same turns, GFLOP/s", *(ceiling / 1e9 for ceiling in ceilings)])
        tables.append(table(["A box that binds" if tight else "The paper's box", *labels(harness.dims)], rows))
        what = "Operator in a box that binds" if tight else "Operator"
        for name, least in [(BY_HAND, None), (JAX, None)] if tight else LEAST_RATIOS.items():
            ratios = by_dim(harness.dims, (t[name].best / t[HEAP].best for t in times))
            targets.append(Target(f"{what}: speed over {name}", ratios, least, plotted=True))
        shares = by_dim(harness.dims, (100 * rate / ceiling for rate, ceiling in zip(rates, ceilings, strict=True)))
        targets.append(Target(f"{what}: % of the SGEMM rate", shares, None if tight else 60))
    gap = max(gap for results in runs.values() for *_, gap in results)
    return Section("\n\n".join([*tables, f"The peers' velocities agree with heap's to {gap:.0e}."]), targets)
