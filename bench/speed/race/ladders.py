"""Who meets heap on which question, with which target, and the settings that each climbs through."""

from typing import NamedTuple

from .questions import Document

HEAP, DEFAULT = "heap", "standard"
GRID, REGRESSION = "QuantLib, finite differences", "QuantLib, Longstaff–Schwartz"
SOBOL, NESTED, BSDE = "NumPy, Sobol points", "NumPy, nested simulation", "JAX, deep BSDE"
PACKAGES = {GRID: "QuantLib", REGRESSION: "QuantLib", SOBOL: "scipy", NESTED: "scipy", BSDE: "jax"}

HEAP_LADDER: list[Document] = [
    {"accuracy": "draft"},
    {"accuracy": "draft", "tolerance": 6e-3},
    {"accuracy": "draft", "tolerance": 3e-3},
    {"accuracy": DEFAULT},
    {"accuracy": DEFAULT, "tolerance": 3e-4},  # only where the default misses
    {"accuracy": "high"},
]


class Contest(NamedTuple):
    question: str
    peer: str
    target: float  # the peer's time over heap's
    ladder: list[Document]


def rungs(names: str, *rows: tuple[int, ...]) -> list[Document]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def grids(nodes_a_step: int, *sizes: int) -> list[Document]:
    return rungs("nodes steps", *((nodes, nodes // nodes_a_step) for nodes in sizes))


def regressions(*rows: tuple[int, int, int, int]) -> list[Document]:
    return rungs("dates degree fitting_paths paths", *rows)


def networks(*rows: tuple[int, int, int]) -> list[Document]:
    return rungs("width iterations paths", *rows)


def counts(last_power: int) -> list[Document]:
    return rungs("count", *((2**power,) for power in range(7, last_power + 1)))


# A slow peer's ladder ends where it has reached 1e-3, or with a rung that fills most of a minute.
CONTESTS = [
    Contest("american_basket_d2", GRID, 0.1, grids(2, 16, 24, 32, 40, 44, 48, 56, 64, 96, 128, 192)),
    Contest("american_worst_d3", GRID, 1, grids(3, 15, 21, 27, 33, 36, 39, 42, 48, 66)),
    Contest(
        "american_worst_d3",
        REGRESSION,
        10,
        regressions((8, 2, 1024, 2048), (12, 3, 4096, 32768), (16, 3, 8192, 160_000), (16, 5, 24576, 450_000)),
    ),
    Contest(
        "american_basket_d10",
        REGRESSION,
        10,
        regressions((8, 1, 4096, 4096), (12, 1, 16384, 65536), (16, 1, 65536, 400_000)),
    ),
    Contest(
        "american_basket_d30",
        REGRESSION,
        10,
        regressions((4, 1, 2048, 4096), (6, 1, 16384, 32768), (12, 1, 49152, 120_000)),
    ),
    Contest("worst_put_d10", SOBOL, 1, counts(18)),
    Contest("basket_call_d10", SOBOL, 1, counts(15)),
    Contest("basket_put_d30", SOBOL, 1, counts(15)),
    Contest("best_call_d50", SOBOL, 1, counts(20)),
    Contest("basket_call_d100", SOBOL, 1, counts(15)),
    Contest("exposure_d3", NESTED, 100, rungs("paths fitting_paths", *((2**n, 2 ** (n + 10)) for n in range(4, 10)))),
    Contest("control_d10", BSDE, 10, networks((32, 300, 512), (48, 1500, 3072), (64, 6000, 18432))),
    Contest("wells_d6", BSDE, 10, networks((32, 300, 256), (48, 800, 1024), (64, 1800, 1536), (64, 3500, 3072))),
]
