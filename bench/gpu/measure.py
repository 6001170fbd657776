"""Runs the device tests, compute-sanitizer, the benchmarks and the PyTorch yardstick, and prints one table.

usage: measure.py BUNDLE      (run.sh builds the bundle)
The exit status is 1 if a check fails, and 77 without a card. A missed speed target shows in the table only.
Each stage has a time limit, and they add up to under 7 minutes.
"""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

SKIPPED, TIMED_OUT = 77, 124
DIMS = (5, 10, 15, 20, 50, 100)
ROOT = Path(__file__).resolve().parents[2]

Row = tuple[str, str, str, str]  # what, result, target, verdict


class Runner:
    def __init__(self, bundle: Path) -> None:
        self.bundle = bundle
        # A bundle from elsewhere finds cuBLAS and cuSOLVER beside nvcc, or in the wheels that PyTorch brings.
        toolkits = [Path(nvcc).resolve().parents[1] for nvcc in [shutil.which("nvcc")] if nvcc]
        folders = [bundle, *(toolkit / "lib64" for toolkit in toolkits)]
        folders += Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib")
        paths = [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]
        self.environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, paths))}

    def __call__(self, seconds: int, *command: str | Path, own: bool = True) -> tuple[int, str]:
        print("running", *command, file=sys.stderr, flush=True)
        done = subprocess.run(
            ["timeout", str(seconds), *command],
            env=self.environment if own else None,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            print(done.stdout[-4000:], file=sys.stderr)
        return done.returncode, done.stdout


def outcome(what: str, status: int) -> Row:
    result = {0: "passed", TIMED_OUT: "timed out"}.get(status, f"exit status {status}")
    return what, result, "", "" if status == 0 else "FAILED"


def bounded(what: str, value: float, unit: str, target: str, met: bool) -> Row:
    return what, f"{value:.3g} {unit}", target, "met" if met else "missed"


def sanitize(run: Runner) -> list[Row]:
    if not shutil.which("compute-sanitizer"):
        return [("compute-sanitizer", "not installed", "", "skipped")]
    rows = []
    for tool, tests in [("memcheck", "*"), ("racecheck", "*products in float"), ("synccheck", "[kernels]")]:
        command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        status, output = run(50, *command, run.bundle / "test_device", tests)
        what = f"compute-sanitizer {tool}"
        unsupported = "Device not supported" in output
        rows.append((what, "device not supported", "", "skipped") if unsupported else outcome(what, status))
    return rows


def yardstick(run: Runner) -> tuple[Row, dict[int, float]]:
    """PyTorch's milliseconds per sample, by dimension."""
    if importlib.util.find_spec("torch") is None:
        return ("PyTorch", "not installed", "", "skipped"), {}
    status, output = run(70, sys.executable, ROOT / "bench/torch_peer.py", "5", "20", "100", own=False)
    lines = [json.loads(line) for line in output.splitlines()]
    if lines and lines[0]["device"] != "cuda":
        return ("PyTorch", "sees no card", "", "skipped"), {}
    return outcome("PyTorch", status), {line["dim"]: line["by_hand"] for line in lines[1:]}


def benchmark(run: Runner, seconds: int, cases: list[str], peer: dict[int, float]) -> list[Row]:
    flags = ["--benchmark_format=json", "--benchmark_min_time=0.1"]
    status, output = run(seconds, run.bundle / "heap_bench_gpu", *flags, *cases)
    if status not in (0, 1):  # 1 comes with a report that says which case failed
        return [outcome(f"{cases[0]} to {cases[-1]}", status)]
    rows = []
    for entry in json.loads(output)["benchmarks"]:
        name = entry["name"]
        kind, dim = name.split("/")[0], int(name.split("/")[1])
        if entry.get("error_occurred"):
            rows.append((name, entry["error_message"], "", "FAILED"))
            continue
        gigabytes, duration = entry["peak_bytes"] / 1e9, entry["real_time"] / 1e3
        if kind == "TrainingRun":
            rows.append(bounded(name, gigabytes, "GB", "under 8", gigabytes < 8))
        elif kind == "BatchSolve" and "steps" in name:
            limit = 0.1 if dim == 5 else 1
            rows.append(bounded(name, duration, "s", f"under {limit}", duration < limit))
        else:
            rate = f", {entry['flop_per_s'] / 1e9:.0f} GFLOP/s" if "flop_per_s" in entry else ""
            rows.append((name, f"{1e3 * duration:.3g} ms{rate}, {gigabytes:.3g} GB", "", ""))
        if name == f"HeapOperator/{dim}" and dim in peer:
            ratio = peer[dim] / entry["ms_per_sample"]
            rows.append(
                bounded(
                    f"  against PyTorch's {peer[dim]} ms a sample", ratio, "times as fast", "at least 3", ratio >= 3
                )
            )
    return rows


def benchmarks(run: Runner, peer: dict[int, float]) -> list[Row]:
    operators = ["HeapOperator/{}", "Tf32Operator/{}", "HeapOperator/{}/batch:1"]
    solves = [f"BatchSolve/{dim}/steps:{steps}" for dim in (5, 100) for steps in (10, 20)]
    kernels = ["Laplacian", "Assembly", "Product", "TransposedProduct", "Unroll", "UnrollGradient", "PlainUnroll"]
    kernels += ["PlainUnrollGradient", "TrainingStep", "GramStep", "Solve"]
    table_5 = [f"{case}/cso:{cso}" for case in ("BatchSolve/{}", "TrainingPath/{}/steps:1") for cso in (1, 0)]
    return [
        *benchmark(run, 15, [case.format(dim) for case in operators for dim in DIMS] + solves, peer),
        *benchmark(run, 30, ["Sgemm/8192", *(f"{family}/{dim}" for family in kernels for dim in DIMS)], peer),
        *benchmark(run, 25, [case.format(dim) for case in table_5 for dim in DIMS], peer),
        *benchmark(run, 45, ["TrainingRun/100"], peer),
    ]


def main() -> int:
    run = Runner(Path(sys.argv[1]).resolve())
    status, _ = run(60, run.bundle / "test_device")
    if status == SKIPPED:
        print(f"Skipped: there is no card. To run on another machine, copy {sys.argv[1]} into its checkout.")
        return SKIPPED
    rows = [outcome("device tests against the CPU", status)]
    status, _ = run(
        20, run.bundle / "heap", "solve", ROOT / "examples/problems/burgers_capped.json", "--device", "cuda"
    )
    rows += [outcome("heap solve --device cuda", status), *sanitize(run)]
    row, peer = yardstick(run)
    rows += [row, *benchmarks(run, peer)]

    if shutil.which("nvidia-smi"):
        print(run(5, "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")[1])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return int(any(row[3] == "FAILED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
