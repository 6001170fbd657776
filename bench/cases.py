"""Solves each reference case with the `heap` program, and prints a Markdown table of errors, estimates and times.

Arguments after `--` go to `heap solve`. The exit status is 1 if a run misses its case's tolerance. With `--held`, only
the cases of `held.json` run, each against the error given there, and the estimate must be within a factor of 3 too.
The numbers are the field's, or with `--answers` the refined ones, for which the error bars stand as the estimate.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


@dataclass
class Outcome:
    error: float
    estimate: float
    seconds: float
    deltas: float = math.nan  # their error at the first point, where the case has them

    def is_well_estimated(self) -> bool:
        """References have nine digits, so near those an estimate is not held from above."""
        return self.error / 3 <= self.estimate <= max(3 * self.error, 1e-7)


def solve(case: dict[str, Any], seed: int, options: argparse.Namespace) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        problem, points = Path(scratch, "problem.json"), Path(scratch, "points.csv")
        problem.write_text(json.dumps({**case["problem"], "solver": options.solver}))
        points.write_text("".join(",".join(map(repr, point)) + "\n" for point in case["points"]))
        command = [options.program, "solve", problem, "--at", points, "--seed", str(seed), "--json", *options.extra]
        command += ["--field"] * (not options.answers) + ["--gradient"] * ("deltas" in case)
        start = time.perf_counter()
        answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
        seconds = time.perf_counter() - start
    if "values" not in answer:
        print(answer["error"], file=sys.stderr)
        return Outcome(math.inf, math.inf, seconds)
    size = max(math.hypot(*case["values"]), case.get("floor", 0))
    estimate = math.hypot(*answer["errors"]) / size if options.answers else answer["error_estimate"]
    outcome = Outcome(math.dist(answer["values"], case["values"]) / size, estimate, seconds)
    if "deltas" in case:
        outcome.deltas = math.dist(answer["gradients"][0], case["deltas"]) / math.hypot(*case["deltas"])
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--cases", type=Path, default=HERE / "cases", help="the folder of cases")
    parser.add_argument("--held", action="store_true", help="a fast selection of all folders, near its measured errors")
    parser.add_argument("--answers", action="store_true", help="refined at the points, as by default")
    parser.add_argument("--program", type=Path, default="build/bin/heap", help="the heap program")
    parser.add_argument("--seeds", type=int, default=3, help="runs of each case")
    parser.add_argument("--only", default="*", help="a pattern for the cases' names")
    parser.add_argument("--solver", type=json.loads, default={}, help="the problem file's solver settings, as JSON")
    parser.add_argument("extra", nargs="*", help="for heap solve")
    options = parser.parse_args()
    held = {HERE / f"{name}.json": error for name, error in json.loads((HERE / "held.json").read_text()).items()}
    files = list(held) if options.held else sorted(options.cases.glob(f"{options.only}.json"))
    if not files:
        parser.error(f"no case in {options.cases} matches {options.only}")

    print("| Case | Tolerance | Worst error | Estimate / error | Longest time | Deltas |\n" + "| --- " * 6 + "|")
    missed = 0
    for file in files:
        case = json.loads(file.read_text())
        runs = [solve(case, seed, options) for seed in range(options.seeds)]
        worst = max(run.error for run in runs)
        ratios = [run.estimate / run.error if run.error else math.inf for run in runs]
        own = case["tolerance"] if options.answers else case.get("field_tolerance", case["tolerance"])
        tolerance = held[file] if options.held else own
        missed += not worst <= tolerance or (options.held and not all(run.is_well_estimated() for run in runs))
        deltas = f"{max(run.deltas for run in runs):.0e}" if "deltas" in case else ""
        print(
            f"| {file.stem} | {tolerance:.0e} | {worst:.1e} | {min(ratios):.1f} to {max(ratios):.1f} "
            f"| {max(run.seconds for run in runs):.1f} s | {deltas} |",
            flush=True,
        )
    print(f"\n{len(files) - missed} of {len(files)} cases are within tolerance for every seed")
    print(f"the largest run took {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
