"""Times options on 20 unlike assets with and without their Greeks, from the problem to the answer. It imports heap."""

import time
from typing import Any

import numpy as np

import heap

ASSETS = 20
MARKET = heap.Market(
    spots=[90 + i for i in range(ASSETS)],
    volatilities=[0.4 - 0.01 * i for i in range(ASSETS)],
    correlation=[[0.2 + 0.8 * 0.6 ** abs(i - j) for j in range(ASSETS)] for i in range(ASSETS)],
    rate=0.05,
)
EXERCISES: dict[str, Any] = {"European": "european", "Bermudan": [0.25, 0.5, 0.75, 1], "American": "american"}
FIRST_ORDER: dict[str, Any] = {"gradient": True, "rate": True, "vega": True, "rho": True}


def timed(exercise: Any, **wanted: Any) -> tuple[float, heap.Answers]:
    """The best of as many turns as start within a second."""
    option = heap.Option(heap.basket_put(100), maturity=1, exercise=exercise)
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        solution = heap.solve(heap.pricing_problem(MARKET, option), on_demand=True, progress=False)
        answers = solution.at(progress=False, **wanted)
        times.append(time.perf_counter() - start)
    return min(times), answers


def relative(bars: Any, values: Any) -> str:
    return f"{np.linalg.norm(bars) / np.linalg.norm(values):.0e}"


def main() -> None:
    print("| Basket put | Price | With first-order Greeks | Ratio | Bar of the deltas | of the vegas | With gammas |")
    print("| --- " * 7 + "|")
    for name, exercise in EXERCISES.items():
        price, _ = timed(exercise)
        greeks, found = timed(exercise, **FIRST_ORDER)
        gammas, _ = timed(exercise, **FIRST_ORDER, hessian_diagonal=True)
        bars = f"{relative(found.gradient_errors, found.gradients)} | {relative(found.vega_errors, found.vegas)}"
        print(
            f"| {name} | {price:.2g} s | {greeks:.2g} s | {greeks / price:.1f} | {bars} | {gammas:.2g} s |", flush=True
        )


if __name__ == "__main__":
    main()
