"""How time and memory grow when one size grows tenfold."""

from functools import partial

from ..harness import Harness, Reading
from ..page import Section, Target, figure, table

# A case with a place for the size, and the usual size.
LADDERS = {
    "d": [("HeapOperator/{}", 100), ("TrainingStep/{}/batch:16", 100), ("GramStep/{}", 100), ("SolveTrial/{}", 100)],
    "batch": [("HeapOperator/20/batch:{}", 8), ("TrainingStep/20/batch:{}", 64)],
    "points": [("HeapOperator/20/points:{}", 1000), ("TrainingStep/20/batch:16/points:{}", 1000)],
}


def grow(harness: Harness, case: str, usual: int) -> tuple[list[float], list[float]]:
    """The seconds and the bytes at the usual size and at ten times that."""
    readings: dict[int, Reading] = {}

    def measure(size: int) -> float:
        readings[size] = harness.heap(case.format(size))
        return readings[size].seconds

    seconds = harness.in_turns({size: partial(measure, size) for size in (usual, 10 * usual)}, 10)
    return [timing.best for timing in seconds.values()], [reading.peak_bytes for reading in readings.values()]


def run(harness: Harness) -> Section:
    rows: list[list[str | float]] = []
    slower, larger = dict.fromkeys(LADDERS, 0.0), dict.fromkeys(LADDERS, 0.0)
    for axis, ladders in LADDERS.items():
        for case, usual in ladders:
            seconds, memory = grow(harness, case, usual)
            row: list[str | float] = [f"`{case.format('n')}`", f"{usual} → {10 * usual}"]
            for (before, after), unit, worst in [(seconds, 1e-3, slower), (memory, 1e6, larger)]:
                row += [f"{figure(before / unit)} → {figure(after / unit)}", after / before]
                worst[axis] = max(worst[axis], after / before)
            rows.append(row)
    targets = [
        Target(f"Tenfold size: the largest factor in {what}", worst, most=10)
        for what, worst in [("time", slower), ("memory", larger)]
    ]
    return Section(table(["", "n", "ms", "Factor", "Peak MB", "Factor"], rows), targets)
