"""Compares one-asset options and their Greeks with QuantLib's finite differences. It needs `pip install QuantLib`."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import QuantLib as ql  # noqa: N813

TOLERANCES = {"value": 1e-3, "delta": 5e-3, "gamma": 2e-2, "vega": 5e-3, "theta": 1e-2, "rho": 5e-3}
TODAY = ql.Date(2, 1, 2023)
YEAR = 360  # days


@dataclass(frozen=True)
class Contract:
    """Dates are in days. Without dates of exercise it is American."""

    name: str
    kind: str
    strike: float
    days: int
    volatility: float
    rate: float
    exercise: tuple[int, ...] = ()
    dividends: tuple[tuple[int, float], ...] = ()
    spot: float = 100


CONTRACTS = [
    Contract("American put, two cash dividends", "put", 100, 360, 0.25, 0.05, dividends=((90, 2), (270, 2))),
    Contract("American call, one cash dividend", "call", 95, 270, 0.3, 0.04, dividends=((180, 4),)),
    Contract("Bermudan put, quarterly", "put", 105, 360, 0.3, 0.06, exercise=(90, 180, 270, 360)),
    Contract("Bermudan put, monthly", "put", 100, 720, 0.2, 0.05, exercise=tuple(range(30, 721, 30))),
]


def finite_differences(contract: Contract) -> Any:
    ql.Settings.instance().evaluationDate = TODAY
    count = ql.Actual360()
    process = ql.BlackScholesProcess(
        ql.QuoteHandle(ql.SimpleQuote(contract.spot)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, contract.rate, count)),
        ql.BlackVolTermStructureHandle(ql.BlackConstantVol(TODAY, ql.NullCalendar(), contract.volatility, count)),
    )
    dates = [TODAY + day for day in contract.exercise]
    option = ql.VanillaOption(
        ql.PlainVanillaPayoff(ql.Option.Put if contract.kind == "put" else ql.Option.Call, contract.strike),
        ql.BermudanExercise(dates) if dates else ql.AmericanExercise(TODAY, TODAY + contract.days),
    )
    dividends = [ql.FixedDividend(amount, TODAY + day) for day, amount in contract.dividends]
    option.setPricingEngine(ql.FdBlackScholesVanillaEngine(process, dividends, 4000, 2000, 2))
    return option


def reference(contract: Contract) -> dict[str, float]:
    def slope(field: str, step: float) -> float:
        ends = [replace(contract, **{field: getattr(contract, field) + sign * step}) for sign in (1, -1)]
        return float(finite_differences(ends[0]).NPV() - finite_differences(ends[1]).NPV()) / (2 * step)

    option = finite_differences(contract)
    return {
        "value": option.NPV(),
        "delta": option.delta(),
        "gamma": option.gamma(),
        "vega": slope("volatility", 2e-3),
        "theta": option.theta(),
        "rho": slope("rate", 5e-4),
    }


def problem_of(contract: Contract) -> dict[str, Any]:
    return {
        "market": {"spots": [contract.spot], "volatilities": contract.volatility, "rate": contract.rate},
        "option": {
            "payoff": {"name": f"basket_{contract.kind}", "strike": contract.strike},
            "maturity": contract.days / YEAR,
            "exercise": [day / YEAR for day in contract.exercise] or "american",
            "events": [
                {"name": "cash_dividend", "dates": [day / YEAR], "amounts": amount}
                for day, amount in contract.dividends
            ],
        },
    }


def first(numbers: Any) -> float:
    return first(numbers[0]) if isinstance(numbers, list) else float(numbers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/heap")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Option | Time | " + " | ".join(TOLERANCES) + " |\n" + "| --- " * (2 + len(TOLERANCES)) + "|")
    misses = 0
    for contract in CONTRACTS:
        truth = reference(contract)
        worst = dict.fromkeys(TOLERANCES, (0.0, 0.0))
        begun = time.perf_counter()
        for seed in range(arguments.seeds):
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "problem.json")
                file.write_text(json.dumps(problem_of(contract)))
                command = [arguments.program, "solve", str(file), "--greeks", "--json", "--seed", str(seed)]
                answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            for name, right in truth.items():
                bar = first(answer["errors" if name == "value" else f"{name}_errors"])
                worst[name] = max(worst[name], (abs(first(answer[f"{name}s"]) / right - 1), bar / abs(right)))
        seconds = (time.perf_counter() - begun) / arguments.seeds
        cells = " | ".join(f"{error:.1e} ({bar:.0e})" for error, bar in worst.values())
        print(f"| {contract.name} | {seconds:.0f} s | {cells} |", flush=True)
        misses += sum(worst[name][0] > tolerance for name, tolerance in TOLERANCES.items())
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
