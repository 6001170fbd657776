"""Measures the rungs of a ladder that the store lacks, each on one core."""

import hashlib
import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from .ladders import DEFAULT, HEAP, PACKAGES
from .questions import QUESTIONS, Document
from .store import Rung, Store

GOAL, MINUTE = 1e-3, 60.0
HIGH_COST = 6  # the least that `high` is taken to cost over the default, whose budget is a tenth of its own


@cache
def build_of(program: str) -> str:
    if program != HEAP:
        return f"{PACKAGES[program]} {version(PACKAGES[program])}"
    package = importlib.util.find_spec("heap")
    if package is None or package.origin is None:
        sys.exit("the Python package heap is not on PYTHONPATH; `./run speed` builds it")
    files = sorted(file for file in Path(package.origin).parent.iterdir() if file.suffix in (".py", ".so"))
    return "build " + hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def error_of(rung: Rung) -> float:
    return QUESTIONS[rung.question].overall(rung.errors) if rung.errors else float("inf")


def default_among(ladder: list[Rung]) -> Rung | None:
    return next((rung for rung in ladder if rung.settings == {"accuracy": DEFAULT}), None)


@dataclass(frozen=True)
class Climber:
    processor: str
    commit: str
    heap_limit: float  # in seconds for one run; a peer has a minute
    afresh: Collection[str]  # "heap", "peers"

    def climb(self, store: Store, question: str, program: str, ladder: list[Document]) -> None:
        origin, limit = f"{self.processor}; {build_of(program)}", self.heap_limit if program == HEAP else MINUTE
        rungs = [
            rung
            for rung in store.ladder(question, program)
            if (HEAP if program == HEAP else "peers") not in self.afresh
            and rung.origin == origin
            and rung.settings in ladder
            and (rung.errors or rung.seconds >= limit)
        ]
        for settings in ladder:
            if any(rung.settings == settings for rung in rungs) or self.is_pointless(settings, rungs):
                continue
            reading = measured(question, program, settings, limit) or {"seconds": limit, "errors": [], "seeds": 0}
            seconds, *errors = (float(f"{x:.4g}") for x in (reading["seconds"], *reading["errors"]))
            rungs.append(Rung(question, program, settings, origin, seconds, errors, reading["seeds"], self.commit))
            outcome = ", ".join(f"{error:.1e}" for error in errors) or "stopped"
            print(f"{question}, {program}, {settings}: {seconds:.3g} s, {outcome}", file=sys.stderr, flush=True)
            store.replace(question, program, rungs)
        store.replace(question, program, sorted(rungs, key=lambda rung: ladder.index(rung.settings)))

    def is_pointless(self, settings: Document, rungs: list[Rung]) -> bool:
        """Of heap's rungs beyond its default."""
        default = default_among(rungs)
        if default is None or settings["accuracy"] == "draft":
            return False
        if settings["accuracy"] == "high":
            return HIGH_COST * default.seconds > self.heap_limit
        return not default.errors or error_of(default) <= GOAL


def measured(question: str, program: str, settings: Document, limit: float) -> Document | None:
    """A process of its own, as the libraries size their pools of threads when they load."""
    single = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "JAX_NUM_CPU_DEVICES"), "1")
    core = str(max(os.sched_getaffinity(0)))
    command = ["taskset", "--cpu-list", core, sys.executable, "-m", f"{__package__}.worker"]
    command += [question, program, json.dumps(settings), str(limit)]
    done = subprocess.run(command, env=os.environ | single, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"FAILED: {program} on {question} with {settings}: exit status {done.returncode}")
    reading: Document | None = json.loads(done.stdout)
    return reading
