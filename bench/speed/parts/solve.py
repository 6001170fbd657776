"""A whole solve of Burgers' front to an error of 2e-3, with the choice of the ansatz and the fit."""

import math
import statistics
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..harness import CaseFailed, Harness, ansatz_in, distance, require_same
from ..page import Section, Target, by_dim, table
from ..peers import with_jax, with_torch
from ..peers.gram_solve import Effort, front
from ..peers.network import HORIZON, Ansatz, Array, encode, value

ERROR = 2e-3
ACCURACIES = ("draft", "standard", "high")
POINTS, STEPS = (32, 64, 128, 256, 512, 1024, 1536, 2048), (2, 4, 8, 16)
SLOW = 0.05  # seconds; such a solve gets three seeds rather than seven, and all its time is arithmetic
PEERS: dict[str, Callable[[str], with_torch.Solver | with_jax.Solver]] = {
    "PyTorch": with_torch.Solver,
    "JAX": with_jax.Solver,
}


class Settings(NamedTuple):
    accuracy: int
    points: int
    steps: int


class Entry(NamedTuple):
    program: str
    settings: Settings
    precision: str


class Result(NamedTuple):
    entry: Entry
    seconds: float
    error: float


class Contest:
    """One dimension and one kind of ansatz."""

    checked = Settings(0, 192, 2)

    def __init__(self, harness: Harness, dim: int, symmetry: bool) -> None:
        self.harness, self.dim, self.symmetry = harness, dim, symmetry
        self.arrays = harness.exported(self.case("Solve", self.checked, 0))
        self.test_points = self.arrays["test_points"].reshape(-1, dim).T
        self.solvers = {(name, bits): peer(bits) for name, peer in PEERS.items() for bits in ("float32", "float64")}

    def case(self, family: str, settings: Settings, seed: int) -> str:
        sizes = {"symmetry": int(self.symmetry), **settings._asdict(), "seed": seed}
        return "/".join([family, str(self.dim), *(f"{name}:{size}" for name, size in sizes.items())])

    def effort(self, settings: Settings) -> Effort:
        return Effort._make([*self.arrays["efforts"].reshape(3, -1)[settings.accuracy].tolist(), settings.steps])

    def values(self, ansatz: Ansatz, theta: Array) -> Array:
        ansatz = Ansatz(*(np.asarray(part, np.float64) for part in ansatz))
        return value(np, ansatz, np.asarray(theta, np.float64), encode(np, ansatz, self.test_points))

    def check(self, name: str) -> float:
        """From heap's random numbers, a peer must come to heap's solution."""
        ansatz = ansatz_in(self.arrays, "float64")
        points = (self.arrays[key].reshape(-1, self.dim, self.checked.points) for key in ("fit_points", "step_points"))
        theta = self.solvers[name, "float64"].replay(
            ansatz, self.arrays["start"], next(points), next(points), self.effort(self.checked)
        )
        return require_same(
            f"{name}'s solution at d = {self.dim}", self.values(ansatz, theta), self.arrays["values"], 1e-5
        )

    def warm_up(self, entry: Entry) -> None:
        """It compiles, and must choose heap's ansatz but for the noise of its own sample."""
        brief = self.effort(entry.settings)._replace(iterations=1.0, steps=1)
        ansatz, _ = self.solvers[entry.program, entry.precision](
            0, self.dim, entry.settings.points, self.symmetry, brief
        )
        for part in ("matrix", "scale"):
            require_same(f"{entry.program}'s ansatz {part}", abs(getattr(ansatz, part)), abs(self.arrays[part]), 0.15)

    def trial(self, entry: Entry, seed: int, least_seconds: float) -> Result:
        if entry.program == "heap":
            family = "FloatSolveTrial" if entry.precision == "float32" else "SolveTrial"
            try:
                reading = self.harness.heap(self.case(family, entry.settings, seed), None, least_seconds)
            except CaseFailed:
                return Result(entry, 0, math.inf)
            return Result(entry, reading.seconds, reading.counters["error"])
        solver, answers = self.solvers[entry.program, entry.precision], []
        solve = partial(solver, seed, self.dim, entry.settings.points, self.symmetry, self.effort(entry.settings))
        seconds = self.harness.seconds(lambda: answers.append(solve()), least_seconds)
        error = distance(self.values(*answers[0]), front(np, self.test_points, HORIZON))
        return Result(entry, seconds, error if math.isfinite(error) else math.inf)

    def seeds(self, seconds: float) -> range:
        return range(3 if seconds > SLOW else 7)

    def search(self) -> list[Result]:
        """The least settings with which heap reaches the error on every seed, and those that trade points for steps."""

        @cache
        def attempt(settings: Settings, seed: int) -> Result:
            return self.trial(Entry("heap", settings, "float32"), seed, 1e-6)

        def reaches(settings: Settings) -> bool:
            return all(attempt(settings, seed).error <= ERROR for seed in self.seeds(attempt(settings, 0).seconds))

        found: list[Settings] = []
        for points in POINTS:
            if found and (points > 2 * found[0].points or attempt(found[0], 0).seconds > SLOW):
                break
            for accuracy in range(len(ACCURACIES)):
                ladder = [Settings(accuracy, points, steps) for steps in STEPS]
                ladder = [s for s in ladder if not any(f.accuracy <= s.accuracy and f.steps <= s.steps for f in found)]
                if ladder and attempt(ladder[-1], 0).error <= ERROR:
                    found += islice(filter(reaches, ladder), 1)
        if not found:
            raise RuntimeError(f"no settings reach an error of {ERROR} at d = {self.dim}")
        results = sorted((attempt(settings, 0) for settings in found), key=lambda result: result.seconds)
        return results[: 1 if results[0].seconds > SLOW else 2]

    def race(self, entries: list[Entry], heap_seconds: float) -> list[Result]:
        """Medians over the seeds, each at its best of three turns."""
        for entry in entries:
            if entry.program != "heap":
                self.warm_up(entry)

        def best(seed: int) -> list[Result]:
            turns = [[self.trial(entry, seed, max(0.03, 1.5 * heap_seconds)) for entry in entries] for _ in range(3)]
            return [min(own, key=lambda result: result.seconds) for own in zip(*turns, strict=True)]

        return [
            Result(own[0].entry, statistics.median(r.seconds for r in own), statistics.median(r.error for r in own))
            for own in zip(*map(best, self.seeds(heap_seconds)), strict=True)
        ]

    def winners(self) -> list[Result]:
        """The fastest entry that reaches the error, or else the most accurate, of each peer and of each of ours."""
        found = self.search()
        ours = [("heap", "float32"), ("heap", "default")]

        def raced(runners: list[tuple[str, str]]) -> list[Result]:
            entries = [Entry(program, r.entry.settings, precision) for r in found for program, precision in runners]
            return self.race(entries, found[0].seconds)

        def winner(among: Iterable[Result]) -> Result:
            return min(among, key=lambda r: (max(r.error, ERROR), r.seconds))

        results = raced([*ours, *((peer, "float32") for peer in PEERS)])
        failed = [peer for peer in PEERS if winner(r for r in results if r.entry.program == peer).error > ERROR]
        results += raced([(peer, "float64") for peer in failed])
        return [
            *(winner(r for r in results if (r.entry.program, r.entry.precision) == runner) for runner in ours),
            *(winner(r for r in results if r.entry.program == peer) for peer in PEERS),
        ]


def run(harness: Harness) -> Section:
    rows: list[list[str | float]] = []
    targets, gaps = [], []
    for kind, symmetry in [("heap's own", True), ("plain", False)]:
        ratios: list[tuple[float, float]] = []
        for dim in harness.dims:
            contest = Contest(harness, dim, symmetry)
            gaps += [contest.check(name) for name in PEERS]
            single, usual, *theirs = winners = contest.winners()
            peer = min(result.seconds for result in theirs)
            ratios.append((peer / single.seconds, peer / usual.seconds))
            for (program, (accuracy, points, steps), precision), seconds, error in winners:
                settings = f"{ACCURACIES[accuracy]}, {points}, {steps}"
                rows.append([kind, str(dim), program, settings, precision, f"{error:.1e}", 1e3 * seconds])
        for numbers, own in zip(("in `float`", "by default"), zip(*ratios, strict=True), strict=True):
            what = f"Solve {numbers}, {kind} ansatz: speed over the faster peer"
            targets.append(Target(what, by_dim(harness.dims, own), 3, plotted=True))
    text = table(["Ansatz", "d", "", "Accuracy, points, steps", "Numbers", "Error", "ms"], rows)
    return Section(
        f"{text}\n\nFrom heap's random numbers, the peers' solutions agree with heap's to {max(gaps):.0e}.", targets
    )
