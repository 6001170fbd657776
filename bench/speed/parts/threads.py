"""Two threads against one."""

from functools import partial

from ..harness import Harness
from ..page import Section, Target, by_dim, labels, table

CASES = {
    "Operator": "HeapOperator/{}",
    "Training step": "TrainingStep/{}",
    "Gram step": "GramStep/{}",
    "Solve": "SolveTrial/{}",
}


def run(harness: Harness) -> Section:
    if harness.threads < 2:
        return Section("This needs two threads.")

    def measure(case: str, threads: int) -> float:
        return harness.heap(case, threads).seconds

    rows, targets = [], []
    for what, case in CASES.items():
        times = [
            harness.in_turns({n: partial(measure, case.format(dim), n) for n in (1, 2)}, 12) for dim in harness.dims
        ]
        rows.append([f"`{case.format('d')}`", *(f"{t[1].cell(1e-3)} → {t[2].cell(1e-3)}" for t in times)])
        ratios = by_dim(harness.dims, (t[1].best / t[2].best for t in times))
        targets.append(Target(f"{what}: two threads over one", ratios, 1.7, plotted=True))
    return Section(table(["ms on one thread → on two", *labels(harness.dims)], rows), targets)
