"""Compares the Python package with the program on cases, in numbers and in time, and times a million points.

Both get the same problem and points, and take turns. The time is that of the solve and of the answers.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import heap


def by_program(case: dict[str, Any], program: str) -> tuple[Any, float]:
    with tempfile.TemporaryDirectory() as scratch:
        problem, points = Path(scratch, "problem.json"), Path(scratch, "points.csv")
        problem.write_text(json.dumps(case["problem"]))
        np.savetxt(points, case["points"], delimiter=",")
        command = [program, "solve", str(problem), "--at", str(points), "--device", "cpu", "--json"]
        start = time.perf_counter()
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return np.array(json.loads(printed)["values"]), time.perf_counter() - start


def by_python(case: dict[str, Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    solution = heap.solve(heap.Problem.from_dict(case["problem"]), device="cpu", progress=False)
    return solution.at(case["points"], progress=False).values, time.perf_counter() - start


def million_points() -> None:
    problem = heap.Problem(dim=50, sigma=1, rhs="diffusion", initial="log(1 + dot(x, x))", horizon=1)
    solution = heap.solve(problem, progress=False)
    points = np.random.default_rng(0).uniform(-1, 1, (1_000_000, 50))
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    values = solution.values(points)
    seconds, grown = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{points.nbytes >> 20} MiB of points gave {values.nbytes >> 20} MiB of values in {seconds:.2f} s,")
    print(f"and the peak memory grew by {grown >> 10} MiB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/heap")
    parser.add_argument("--cases", type=Path, default=Path(__file__).parent / "general")
    parser.add_argument("--only", default="*", help="a pattern for the cases' names")
    parser.add_argument("--turns", type=int, default=1, help="the least time of so many counts")
    options = parser.parse_args()
    million_points()
    print(f"{'case':22} {'difference':>10} {'program':>8} {'Python':>8} {'ratio':>6}  with {heap.instruction_set}")
    failures = 0
    for file in sorted(options.cases.glob(f"{options.only}.json")):
        case = json.loads(file.read_text())
        turns = [(*by_program(case, options.program), *by_python(case)) for _ in range(options.turns)]
        theirs, _, ours, _ = turns[0]
        program, python = min(turn[1] for turn in turns), min(turn[3] for turn in turns)
        difference = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        failures += bool(difference > 1e-9 or python > 1.1 * program)
        print(f"{file.stem:22} {difference:10.1e} {program:7.2f}s {python:7.2f}s {python / program:6.2f}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
