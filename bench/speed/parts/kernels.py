"""Each of heap_bench's families at each dimension."""

from collections.abc import Callable

from ..harness import Harness, Reading
from ..page import Section, figure, labels, table
from .ceiling import ceiling

SINGLE = ["Laplacian/{}", "Assembly/{}", "Product/{}", "Product/{}/columns:1", "TransposedProduct/{}"]
SINGLE += ["TransposedProduct/{}/columns:1", "Hypernetwork/{}", "Unroll/{}", "PlainUnroll/{}", "UnrollGradient/{}"]
SINGLE += ["PlainUnrollGradient/{}", "HeapOperator/{}", "HeapOperator/{}/tight:1", "TrainingStep/{}"]
DOUBLE = ["GramStep/{}", "Solve/{}"]


def run(harness: Harness) -> Section:
    names = [case.format(dim) for case in SINGLE + DOUBLE for dim in harness.all_dims]
    turns = [{name: harness.heap(name, None, 0.05) for name in names} for _ in range(1 if harness.rough else 3)]
    best = {name: min((turn[name] for turn in turns), key=lambda reading: reading.seconds) for name in names}
    readings = {case: [best[case.format(dim)] for dim in harness.all_dims] for case in SINGLE + DOUBLE}

    def rate(case: str, reading: Reading) -> str:
        limit = ceiling(harness) / (2 if case in DOUBLE else 1)
        return f"{figure(reading.flop_per_s / 1e9)} ({reading.flop_per_s / limit:.0%})"

    cells: dict[str, Callable[[str, Reading], str | float]] = {
        "ms a call": lambda _, reading: 1e3 * reading.seconds,
        "GFLOP/s (share of the ceiling)": rate,
        "Peak MB": lambda _, reading: reading.peak_bytes / 1e6,
    }
    tables = [
        table(
            [title, *labels(harness.all_dims)],
            ([f"`{case.format('d')}`", *(cell(case, reading) for reading in row)] for case, row in readings.items()),
        )
        for title, cell in cells.items()
    ]
    return Section("\n\n".join(tables))
