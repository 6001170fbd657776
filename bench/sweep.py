"""Tests the error bars of `heap solve` on random problems with exact answers, and prints a Markdown table.

The exit status is 1 unless at least 93% of the truths lie inside their bars, none lies beyond 5 bars, and the median
bar is under the tolerance. A run that fails counts as outside. Arguments after `--` go to `heap solve`.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

from exact_problems import KINDS

TOLERANCE = 1e-3


def attempt(number: int, options: argparse.Namespace) -> dict[str, Any]:
    kind = KINDS[number % len(KINDS)]
    case = kind(Random(number))
    with tempfile.TemporaryDirectory() as scratch:
        problem, points = Path(scratch, "problem.json"), Path(scratch, "points.csv")
        problem.write_text(json.dumps(case.problem))
        points.write_text(",".join(map(repr, case.point)) + "\n")
        command = [options.program, "solve", problem, "--at", points, "--seed", str(number), "--json", *options.extra]
        start = time.perf_counter()
        answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
    result = {"number": number, "kind": kind.__name__, "seconds": time.perf_counter() - start, "truth": case.truth}
    if "values" not in answer:
        return {**result, "failure": answer["error"], "bar": math.inf}
    value, bar = answer["values"][0], answer["errors"][0]
    rounding = 1e-13 * case.size  # of the closed form
    relative = bar / max(abs(case.truth), 1e-3 * case.size)
    return {**result, "value": value, "bars_off": abs(value - case.truth) / (bar + rounding), "bar": relative}


def summarise(name: str, results: list[dict[str, Any]]) -> bool:
    misses = [result["bars_off"] for result in results if "failure" not in result]
    inside, worst = sum(miss <= 1 for miss in misses) / len(results), max(misses, default=0)
    bar = statistics.median(result["bar"] for result in results)
    seconds = [result["seconds"] for result in results]
    print(
        f"| {name} | {len(results)} | {len(results) - len(misses)} | {inside:.1%} | {worst:.1f} | {bar:.0e} "
        f"| {statistics.median(seconds):.1f} s | {max(seconds):.0f} s |"
    )
    return bool(inside >= 0.93 and worst <= 5 and bar < TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--program", type=Path, default="build/bin/heap", help="the heap program")
    parser.add_argument("--first", type=int, default=0, help="the number of the first problem, which seeds it")
    parser.add_argument("--count", type=int, default=500, help="problems")
    parser.add_argument("--log", type=Path, help="a line of JSON for each problem; a later run goes on from it")
    parser.add_argument("extra", nargs="*", help="for heap solve")
    options = parser.parse_args()
    logged = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    known = {result["number"]: result for result in map(json.loads, logged)}
    results = []
    for number in range(options.first, options.first + options.count):
        results.append(known.get(number) or attempt(number, options))
        if options.log and number not in known:
            with options.log.open("a") as log:
                print(json.dumps(results[-1]), file=log)

    print("| Kind | Problems | Failed | Inside the bar | Most bars off | Median bar | Median time | Longest |")
    print("| --- " * 8 + "|")
    for kind in KINDS:
        if own := [result for result in results if result["kind"] == kind.__name__]:
            summarise(kind.__name__, own)
    return int(not summarise("all", results))


if __name__ == "__main__":
    sys.exit(main())
