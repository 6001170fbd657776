"""Times options on 20 unlike assets with and without `--greeks`: all first-order ones, and each asset's gamma."""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ASSETS = 20
MARKET = {
    "spots": [90 + i for i in range(ASSETS)],
    "volatilities": [0.4 - 0.01 * i for i in range(ASSETS)],
    "correlation": [[0.2 + 0.8 * 0.6 ** abs(i - j) for j in range(ASSETS)] for i in range(ASSETS)],
    "rate": 0.05,
}
EXERCISES: dict[str, Any] = {"European": "european", "Bermudan": [0.25, 0.5, 0.75, 1], "American": "american"}


def solve(program: str, exercise: Any, *flags: str) -> Any:
    option = {"payoff": {"name": "basket_put", "strike": 100}, "maturity": 1, "exercise": exercise}
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder, "problem.json")
        problem.write_text(json.dumps({"market": MARKET, "option": option}))
        command = [program, "solve", str(problem), "--json", *flags]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/heap")
    program = parser.parse_args().program
    print("| Basket put | Price | With Greeks | Ratio | Bar of the deltas | of the vegas |\n" + "| --- " * 6 + "|")
    for name, exercise in EXERCISES.items():
        price, answer = solve(program, exercise)["seconds"], solve(program, exercise, "--greeks")
        bars = [
            math.hypot(*answer[f"{key}_errors"][0]) / math.hypot(*answer[f"{key}s"][0]) for key in ("delta", "vega")
        ]
        times = f"{price:.1f} s | {answer['seconds']:.1f} s | {answer['seconds'] / price:.1f}"
        print(f"| {name} | {times} | {bars[0]:.0e} | {bars[1]:.0e} |", flush=True)


if __name__ == "__main__":
    main()
