"""Runs heap and its peers in turn, and writes the tables and plots of docs/speed.md and bench/speed/README.md."""

import argparse
import ctypes
import importlib
import os
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE, APPENDIX = ROOT / "docs/speed.md", ROOT / "bench/speed/README.md"
PARTS = ["ceiling", "operator", "training", "solve", "qp", "kernels", "table5", "scaling", "threads"]
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["answers", *PARTS], help="the others keep their tables")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores")
    parser.add_argument("--dims", type=int, nargs="+", help="other dimensions; only prints, unless given --page")
    parser.add_argument(
        "--rough", action="store_true", help="one turn on one thread by CPU time; only prints, unless given --page"
    )
    parser.add_argument("--page", type=Path, help="default: docs/speed.md")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/heap_bench")
    answers = parser.add_argument_group("the part `answers`, which measures only what it has not kept")
    answers.add_argument("--questions", nargs="+", default=["*"], metavar="PATTERN", help="such as 'american_*'")
    answers.add_argument("--limit", type=float, default=60, help="seconds after which a run of heap's is stopped")
    answers.add_argument("--afresh", nargs="+", choices=["heap", "peers"], default=[], help="measure these again")
    options = parser.parse_args()
    options.only = options.only or (PARTS if options.rough or options.dims else ["answers", *PARTS])
    if not options.limit > 0:
        parser.error("--limit must be positive")
    if not 1 <= options.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}")
    if options.dims and min(options.dims) < 2:
        parser.error("--dims must be at least 2")
    if set(options.only) & set(PARTS) and not options.program.is_file():
        parser.error(f"--program: there is no {options.program}")
    if options.rough:
        options.threads = 1
    elif not options.dims:
        options.page = options.page or PAGE
    return options


def prepare_process(threads: int) -> str:
    """The libraries read all this when they load. Returns the processor's name."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])  # XLA sizes its pool by this
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "JAX_NUM_CPU_DEVICES"):
        os.environ[name] = str(threads)
    os.environ.pop("OPENBLAS_NUM_THREADS", None)
    os.environ.update(JAX_PLATFORMS="cpu", KINETO_LOG_LEVEL="6")  # the second silences PyTorch's profiler
    processor = Path("/proc/cpuinfo").read_text()
    wide = "avx512f" in processor
    if wide:  # an OpenBLAS that is older than the processor takes narrower kernels
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    # Keep freed memory in the process, or page faults would nearly double the peers' time.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    names = re.findall(r"model name\s*: (.*)", processor) or [os.uname().machine]
    return f"{names[0]}{' with AVX-512' if wide else ''}"


def main() -> None:
    options = parse()
    processor = prepare_process(options.threads)
    from .harness import ALL_DIMS, Harness
    from .page import Page, summary
    from .parts import answers
    from .plot import draw
    from .race.climb import Climber

    dims = tuple(options.dims or ())
    harness = Harness(options.program, options.threads, dims or (5, 20, 100), dims or ALL_DIMS, options.rough)
    commit = subprocess.getoutput(f"git -C '{ROOT}' log -1 --format=%h 2>/dev/null") or "unknown"
    origin = f"{processor}; threads: {options.threads}; commit {commit}."
    page = options.page and Page(options.page, APPENDIX if options.page.resolve() == PAGE else None, PARTS)
    if "answers" in options.only:
        print("== answers", file=sys.stderr, flush=True)
        climber = Climber(processor, commit, options.limit, options.afresh)
        section = answers.run(climber, options.questions, (options.page or PAGE).parent / "figures", bool(page))
        print(section.text, flush=True)
        if page:
            page.put("answers", section.text)
    for name in (part for part in PARTS if part in options.only):
        print(f"== {name}", file=sys.stderr, flush=True)
        start = time.perf_counter()
        section = importlib.import_module(f".parts.{name}", __package__).run(harness)
        print(section.text, summary(section.targets) if section.targets else "", sep="\n\n", flush=True)
        print(f"== {name} took {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)
        if page is None:
            continue
        targets = page.merge(name, section._replace(text=f"{section.text}\n\n*{origin}*"))
        peers = f"PyTorch {version('torch')}, JAX {version('jax')} and OSQP {version('osqp')}"
        text = f"{summary(targets)}\n\nThe peers are {peers}."
        if plotted := [target for target in targets if target.plotted]:
            draw(plotted, page.plot)
            text += "\n\n![The ratios of the table, against their targets](figures/speed.svg)"
        page.put("summary", text)


if __name__ == "__main__":
    main()
