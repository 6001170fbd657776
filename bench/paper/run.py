"""Runs the paper's experiments, and writes their tables and figures into the manual.

Each finished job is kept, so the same command goes on after an interruption. Several commands may share a folder.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from figures import write_figures
from plan import BUDGETS, jobs_of
from store import Store
from tables import write_tables

ROOT = Path(__file__).resolve().parents[2]


def current_commit() -> str:
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or "unknown"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("budget", choices=BUDGETS)
    parser.add_argument("--seconds", type=float, help="CPU time for each training, in place of the budget's")
    parser.add_argument("--workers", type=int, default=1, help="jobs at a time, each on one core; 0 only writes")
    parser.add_argument("--only", nargs="+", help="patterns for the jobs to run, such as 'rd-d5-*'")
    parser.add_argument("--results", type=Path, help="where jobs are kept (build/paper/BUDGET)")
    parser.add_argument("--docs", type=Path, help="for paper.md and figures/ (docs, once all jobs are done)")
    parser.add_argument("--worker", type=Path, default=ROOT / "build/bin/heap_bench_paper", help="the worker program")
    parser.add_argument("--commit", help="that the worker was built from (the current one)")
    options = parser.parse_args()
    if options.workers < 0 or (options.seconds is not None and not 0 < options.seconds < 1e8):
        parser.error("--workers must not be negative, and --seconds must be positive")
    if options.workers > 0 and not options.worker.is_file():
        parser.error(f"{options.worker} is missing: cmake --build build --target heap_bench_paper")

    budget = BUDGETS[options.budget]
    budget = replace(budget, seconds=options.seconds or budget.seconds)
    store = Store(options.results or ROOT / "build/paper" / budget.name, jobs_of(budget))
    names = [name for name in store.jobs if any(fnmatch(name, pattern) for pattern in options.only or budget.only)]
    if not names:
        parser.error(f"no job matches {' '.join(options.only)}")
    commit = options.commit or current_commit()
    limit = round(60 + 3 * budget.seconds)

    def complete(name: str) -> bool:
        try:
            store.complete(name, options.worker.resolve(), commit, limit)
        except RuntimeError as error:
            print(f"{name}: {error}", file=sys.stderr)
            return False
        return True

    faultless = True
    if options.workers > 0:
        with ThreadPoolExecutor(options.workers) as pool:
            faultless = all(list(pool.map(complete, names)))

    done = sum(store.get(name) is not None for name in store.jobs)
    docs = options.docs or (ROOT / "docs" if done == len(store.jobs) and budget.name != "smoke" else store.folder)
    write_figures(store, budget, docs / "figures")
    write_tables(store, budget, ROOT / "docs/paper.md", docs / "paper.md")
    print(f"{done} of {len(store.jobs)} jobs are done; see {docs}")
    return int(not faultless)


if __name__ == "__main__":
    sys.exit(main())
