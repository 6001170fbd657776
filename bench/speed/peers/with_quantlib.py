"""American options on several assets by QuantLib: finite differences, and Longstaff–Schwartz."""

from typing import Any, NamedTuple

import QuantLib as ql  # noqa: N813

from .contract import Contract

TODAY = ql.Date(2, 1, 2023)
YEAR = 360  # days


class Regression(NamedTuple):
    dates: int
    degree: int
    fitting_paths: int
    paths: int  # antithetic pairs


def processes(contract: Contract) -> list[Any]:
    ql.Settings.instance().evaluationDate = TODAY
    count = ql.Actual360()

    def flat(rate: float) -> Any:
        return ql.YieldTermStructureHandle(ql.FlatForward(TODAY, rate, count))

    return [
        ql.BlackScholesMertonProcess(
            ql.QuoteHandle(ql.SimpleQuote(spot)),
            flat(dividend),
            flat(contract.rate),
            ql.BlackVolTermStructureHandle(ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, count)),
        )
        for spot, dividend, volatility in zip(contract.spots, contract.dividends, contract.volatilities, strict=True)
    ]


def american(contract: Contract, engine: Any) -> Any:
    plain = ql.PlainVanillaPayoff(ql.Option.Call if contract.sign > 0 else ql.Option.Put, contract.strike)
    if contract.underlying == "basket":
        payoff = ql.AverageBasketPayoff(plain, ql.Array(contract.weights.tolist()))
    else:
        payoff = {"min": ql.MinBasketPayoff, "max": ql.MaxBasketPayoff}[contract.underlying](plain)
    option = ql.BasketOption(payoff, ql.AmericanExercise(TODAY, TODAY + round(YEAR * contract.maturity)))
    option.setPricingEngine(engine)
    return option


def finite_differences(contract: Contract, nodes: int, steps: int) -> float:
    """Douglas's scheme reaches 1e-3 on these options in less time than the default, Hundsdorfer's."""
    assets, scheme = processes(contract), ql.FdmSchemeDesc.Douglas()
    if len(assets) == 2:
        engine = ql.Fd2dBlackScholesVanillaEngine(*assets, contract.correlation[0, 1], nodes, nodes, steps, 0, scheme)
    else:
        correlation = ql.Matrix(contract.correlation.tolist())
        engine = ql.FdndimBlackScholesVanillaEngine(assets, correlation, nodes, steps, 0, scheme)
    return float(american(contract, engine).NPV())


def longstaff_schwartz(contract: Contract, regression: Regression, seed: int) -> tuple[float, float]:
    """The price and its standard error. QuantLib has no Brownian bridge for Sobol points on several assets."""
    engine = ql.MCAmericanBasketEngine(
        ql.StochasticProcessArray(processes(contract), ql.Matrix(contract.correlation.tolist())),
        "pseudorandom",
        timeSteps=regression.dates,
        antitheticVariate=True,
        requiredSamples=regression.paths,
        seed=seed + 1,  # 0 would ask for the clock
        nCalibrationSamples=regression.fitting_paths,
        polynomOrder=regression.degree,
    )
    option = american(contract, engine)
    return float(option.NPV()), float(option.errorEstimate())
