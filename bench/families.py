"""Trains a model for each family with the `heap` program, and prints a Markdown table of relative L2 errors.

Each family is tried on the case of the same name. Models and rows are kept in the work folder, so an interrupted run
goes on where it stopped; give another folder to start afresh.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

HEADINGS = ["Family", "HEAP", "A-PDHG, 3 steps", "Frozen", "Unconstrained"]


def run(program: Path, *arguments: str | Path) -> dict[str, Any] | None:
    """The program's answer, or None for a run that failed, whose cause goes to standard error."""
    done = subprocess.run([program, *arguments, "--json"], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer
    if done.returncode != 1:
        sys.exit(done.stderr)
    print(done.stderr.strip().rpartition("\n")[2], file=sys.stderr)
    return None


def measure(family: Path, options: argparse.Namespace) -> str:
    case = json.loads((options.cases / family.name).read_text())
    problem, points, model = (options.work / f"{family.stem}.{ending}" for ending in ("json", "csv", "safetensors"))
    problem.write_text(json.dumps(case["problem"]))
    points.write_text("".join(",".join(map(repr, point)) + "\n" for point in case["points"]))

    def error(*arguments: str | Path) -> str:
        answer = run(options.program, "solve", problem, "--at", points, "--field", *arguments)
        if answer is None:
            return "failed"
        if answer["method"] == "gram":
            return "outside the family"
        return f"{math.dist(answer['values'], case['values']) / math.hypot(*case['values']):.1e}"

    if not model.exists():
        run(options.program, "train", family, "-o", model, "--minutes", str(options.minutes))
    cells = [
        family.stem,
        error("--model", model, "--tolerance", "0.9") if model.exists() else "failed",
        error("--method", "apdhg", "--iterations", "3"),
        *(f"{case[key]:.1e}" if key in case else "" for key in ("frozen_error", "unconstrained_error")),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("families", type=Path, help="the folder of family files")
    parser.add_argument("cases", type=Path, help="the folder of reference cases")
    parser.add_argument("--program", type=Path, default="build/bin/heap", help="the heap program")
    parser.add_argument("--work", type=Path, default="build/families", help="where models and rows are kept")
    parser.add_argument("--minutes", type=float, default=3, help="of training for each family")
    parser.add_argument("--only", default="*", help="a pattern for the families' names")
    options = parser.parse_args()
    families = sorted(options.families.glob(f"{options.only}.json"))
    if not families:
        parser.error(f"no family in {options.families} matches {options.only}")
    options.work /= f"{options.minutes:g}-minutes"
    options.work.mkdir(parents=True, exist_ok=True)

    print(f"| {' | '.join(HEADINGS)} |\n{'| --- ' * len(HEADINGS)}|")
    for family in families:
        row = options.work / f"{family.stem}.row"
        if not row.exists():
            row.write_text(measure(family, options))
        print(row.read_text(), flush=True)


if __name__ == "__main__":
    main()
