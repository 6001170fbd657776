"""One training step at a batch of 64: the local gradient and Adam."""

from functools import partial

import torch

from ..harness import Harness, Timing, fastest, require_same
from ..page import Section, Target, by_dim, labels, table
from ..peers import with_torch
from ..peers.network import Array, spread_points
from .workload import Workload

HEAP, BATCH = "heap", 64
PEERS = BY_HAND, TUNED = "PyTorch `by_hand`", "PyTorch tuned"


def check_sampler(x: Array) -> None:
    """The peers draw other numbers than heap, so only the spread of the points can be compared."""
    dim, count = x.shape[1], x[:, 0].numel()
    torch.manual_seed(0)
    drawn = spread_points(torch, torch.rand(dim + 3, count), torch.randn(dim, count), 0)
    require_same(f"the sample's spread at d = {dim}", drawn.std(), x.std(), 0.03)


def compare(harness: Harness, dim: int) -> tuple[dict[str, Timing], dict[str, float], float, float]:
    """Each one's seconds and bytes beyond the state, the state's bytes, and the largest distance of a gradient."""
    arrays = harness.exported(f"TrainingStep/{dim}/batch:8")
    load = Workload(arrays, dim, torch.tensor)
    check_sampler(load.points[0])
    theta = 0.2 * torch.randn(BATCH, load.theta.shape[1])
    reading = harness.heap(f"TrainingStep/{dim}")
    state = reading.counters["state_bytes"]
    memory, gaps = {HEAP: reading.peak_bytes - state}, []
    contenders = {(HEAP, 1): lambda: harness.heap(f"TrainingStep/{dim}").seconds}
    for name, workers in [(BY_HAND, 1), *((TUNED, workers) for workers in harness.workers(BATCH))]:
        trainer = with_torch.Trainer(with_torch.Style(name == TUNED, workers), load.constants)
        trainer.add_gradient(load.theta, load.points[0], load.points[1])
        gradient = torch.cat([weights.grad.flatten() for weights in trainer.weights])
        gaps.append(require_same(f"{name}'s gradient at d = {dim}", gradient, arrays["gradient"], 1e-3))
        trainer.descend()  # which makes Adam's moments
        step = partial(trainer.step, theta, dim)
        if workers == 1:  # the profiler sees only its own thread
            memory[name] = with_torch.peak_bytes(step)
        contenders[name, workers] = partial(harness.seconds, step)
    return fastest(harness.in_turns(contenders, 35)), memory, state, max(gaps)


def run(harness: Harness) -> Section:
    times, memories, states, gaps = zip(*(compare(harness, dim) for dim in harness.dims), strict=True)
    rows: list[list[str | float]] = [[f"{name}, seconds", *(t[name].cell(1) for t in times)] for name in times[0]]
    rows += [[f"{name}, MB beyond the state", *(m[name] / 1e6 for m in memories)] for name in memories[0]]
    rows.append(["The state, MB", *(state / 1e6 for state in states)])
    text = table(["", *labels(harness.dims)], rows) + f"\n\nThe peers' gradients agree with heap's to {max(gaps):.0e}."
    best = tuple({name: timing.best for name, timing in t.items()} for t in times)
    targets = [
        Target(
            f"Training step: {what.format(name)}",
            by_dim(harness.dims, (m[name] / m[HEAP] for m in measured)),
            least,
            plotted=True,
        )
        for what, measured, least in [("speed over {}", best, 3), ("memory of {} over heap's", memories, 5)]
        for name in PEERS
    ]
    return Section(text, targets)
