#!/usr/bin/env python3
"""Times a solve with its default threads beside the same on one thread: on idle cores, on busy ones, and three at once.

Run it on a quiet machine. It fails if the default takes more than 1.5 times as long as one thread anywhere.
"""

import argparse
import contextlib
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MOST_SLOWDOWN = 1.5
PROBLEM = Path(__file__).parent.parent / "examples/problems/american_put.json"


@contextlib.contextmanager
def running(command: list[str], copies: int, environment: dict[str, str]) -> Iterator[list["subprocess.Popen[bytes]"]]:
    quiet = subprocess.DEVNULL
    processes = [subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) for _ in range(copies)]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def seconds_for(command: list[str], copies: int, busy: int, threads: dict[str, str], limit: float) -> float:
    """Until the last of the copies ends, beside `busy` spinning processes; infinite if that takes over `limit`."""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | threads
    spin = [sys.executable, "-c", f"import time\nend = time.time() + {limit}\nwhile time.time() < end: pass"]
    with running(spin, busy, environment):
        start = time.perf_counter()
        with running(command, copies, environment) as solves:
            while any(solve.poll() is None for solve in solves):
                if time.perf_counter() - start > limit:
                    return math.inf
                time.sleep(0.002)
            if any(solve.returncode != 0 for solve in solves):
                sys.exit(f"{' '.join(command)} failed")
        return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("program", help="the heap program")
    parser.add_argument("--problem", type=Path, default=PROBLEM, help="the problem file to solve")
    parser.add_argument("--runs", type=int, default=3, help="runs of each kind, taken in turns; the median counts")
    parser.add_argument("--limit", type=float, default=25, help="seconds after which a run is given up")
    options = parser.parse_args()
    command = [options.program, "solve", str(options.problem), "--device", "cpu", "--field"]
    cores = len(os.sched_getaffinity(0))
    loads = {
        "idle": (1, 0),
        "half the cores busy": (1, max(cores // 2, 1)),
        "all cores busy": (1, cores),
        "three at once": (3, 0),
    }

    print(f"| {cores} cores | One thread | Default | Ratio |\n| --- | --- | --- | --- |")
    missed = False
    for name, (copies, busy) in loads.items():
        turns = [
            [seconds_for(command, copies, busy, threads, options.limit) for threads in ({"OMP_NUM_THREADS": "1"}, {})]
            for _ in range(options.runs)
        ]
        alone, default = (statistics.median(turn[side] for turn in turns) for side in (0, 1))
        missed |= not default / alone <= MOST_SLOWDOWN
        print(f"| {name} | {alone:.2f} s | {default:.2f} s | {default / alone:.2f} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
