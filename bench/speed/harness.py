"""Runs heap_bench and the peers in turn, and holds them to the same numbers."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from safetensors.numpy import load_file

from .page import figure
from .peers.network import Ansatz, Array

Name = TypeVar("Name")
ALL_DIMS = (5, 10, 15, 20, 50, 100)
TURNS = 15


class Timing(NamedTuple):
    """In seconds. Whatever else the machine does can only add time, so ratios are taken of the best."""

    best: float
    median: float

    def cell(self, unit: float) -> str:
        return f"{figure(self.best / unit)} ({figure(self.median / unit)})"


class Reading(NamedTuple):
    """Of one call of one of heap_bench's cases."""

    seconds: float
    flop_per_s: float
    peak_bytes: float
    counters: dict[str, float]


@dataclass(frozen=True)
class Harness:
    program: Path
    threads: int
    dims: tuple[int, ...]  # of the comparisons
    all_dims: tuple[int, ...]  # of the tables that have heap alone
    rough: bool  # one turn, by CPU time

    def heap(self, case: str, threads: int | None = None, least_seconds: float = 0.1) -> Reading:
        command = [str(self.program), case, "--benchmark_format=json", f"--benchmark_min_time={least_seconds}"]
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads or self.threads)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{case}: exit status {done.returncode}. {done.stderr}")
        entry = json.loads(done.stdout)["benchmarks"][0]
        if entry.get("error_occurred"):
            raise CaseFailed(f"{case}: {entry['error_message']}")
        milliseconds = entry["cpu_ms_per_sample" if self.rough else "ms_per_sample"]
        rate = entry.get("flop_per_s", 0) * entry["ms_per_sample"] / milliseconds
        return Reading(milliseconds * entry["samples"] / 1e3, rate, entry["peak_bytes"], entry)

    def exported(self, case: str) -> dict[str, Array]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "case.safetensors"
            subprocess.run([self.program, "export", case, path], check=True)
            return dict(load_file(path))

    def seconds(self, call: Callable[[], object], least_seconds: float = 0.1) -> float:
        """The mean of as many calls as fill `least_seconds`, which is how heap_bench measures too."""
        clock = time.process_time if self.rough else time.perf_counter
        calls, start = 0, clock()
        while calls == 0 or clock() - start < least_seconds:
            call()
            calls += 1
        return (clock() - start) / calls

    def in_turns(self, contenders: Mapping[Name, Callable[[], float]], budget: float) -> dict[Name, Timing]:
        """Over up to `TURNS` turns, as many as start within `budget` seconds."""
        start = time.perf_counter()
        turns: list[list[float]] = []
        while not turns or (not self.rough and len(turns) < TURNS and time.perf_counter() - start < budget):
            turns.append([measure() for measure in contenders.values()])
        timings = (Timing(min(own), statistics.median(own)) for own in zip(*turns, strict=True))
        return dict(zip(contenders, timings, strict=True))

    def workers(self, batch: int) -> list[int]:
        """The ways to try for a peer: one worker that has all the threads, and one for each thread."""
        return sorted({1, math.gcd(batch, self.threads)})


def fastest(seconds: dict[tuple[str, int], Timing]) -> dict[str, Timing]:
    """Of each program's ways."""
    return {name: min(taken for (other, _), taken in seconds.items() if other == name) for name, _ in seconds}


class CaseFailed(RuntimeError):
    """heap ran, and reported an error such as a diverged solve."""


def distance(found: Array, expected: Array) -> float:
    found, expected = (np.asarray(array, np.float64).ravel() for array in (found, expected))
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def require_same(what: str, found: Array, expected: Array, tolerance: float) -> float:
    """Returns their relative L2 distance."""
    gap = distance(found, expected)
    if not gap <= tolerance:
        sys.exit(f"FAILED: {what} differs from heap's by {gap:.2g}, and may by {tolerance:g}")
    return gap


def ansatz_in(arrays: dict[str, Array], precision: str) -> Ansatz:
    matrix = arrays["matrix"][0] if len(arrays["matrix"]) == 1 else arrays["matrix"][None]
    return Ansatz(*(np.array(x, precision) for x in (matrix, *(arrays[name][0] for name in Ansatz._fields[1:]))))
