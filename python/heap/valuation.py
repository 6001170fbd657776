"""Prices and Greeks, in calendar time."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from heap import _checks
from heap._checks import Array
from heap.answers import Answers
from heap.errors import InputError, RunError
from heap.markets import Market, Option, pricing_problem
from heap.solution import Solution
from heap.solving import SolveOptions, solve

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Estimate(NamedTuple):
    """A number or an array, and a bar of the same shape that holds 19 times in 20."""

    value: Array
    error: Array


@dataclass(frozen=True, eq=False)
class Greeks:
    """The price and its first derivatives, each with its bars. Vega and rho are None where paths cannot find them.

    They are per unit: divide vega and rho by 100 for one point, and theta by 365 for a day.
    """

    price: Estimate
    delta: Estimate
    theta: Estimate
    vega: Estimate | None
    rho: Estimate | None
    gamma: Estimate | None
    correlation: Estimate | None


class Valuation:
    """An option's price and Greeks. Its t is calendar time, from 0 today to the maturity.

    The properties are the best answers at today's spots, found on first use and kept. The plural methods read the
    field at any prices and date, fast and without bars.

    Args:
        solution: One whose time is the time to maturity, such as that of a `pricing_problem`.
        spots: Today's prices; by default the market's.
    """

    def __init__(self, solution: Solution, spots: ArrayLike | None = None) -> None:
        _checks.instance(solution, "solution", Solution)
        self.solution = solution
        self.spots = np.array(
            solution._core.spots if spots is None else _checks.real_array(spots, "spots"), float, ndmin=1
        )
        if self.spots.shape != (solution.dim,):
            raise InputError(f"spots must have the shape ({solution.dim},), got {self.spots.shape}")
        self._kept: dict[str, Any] = {}

    @property
    def maturity(self) -> float:
        """The last date."""
        return self.solution.horizon

    @property
    def price(self) -> float:
        """V."""
        return float(self._today().values)

    @property
    def error(self) -> float:
        """The price's bar."""
        return float(self._today().errors)

    @property
    def bracket(self) -> tuple[float, float]:
        """Holds the price 19 times in 20. With early exercise its ends are a lower and an upper bound."""
        found = self._today()
        if found.lower is None or found.upper is None:
            return self.price - self.error, self.price + self.error
        return float(found.lower), float(found.upper)

    @property
    def delta(self) -> Array:
        """∂V/∂x for each asset."""
        if self.solution._core.is_european:  # Sobol points give it far sooner than vega
            return _found(self._today("gradient").gradients)
        return self._greek("delta")

    @property
    def gamma(self) -> Array:
        """The matrix of second derivatives."""
        return _found(self._today("hessian").hessians)

    @property
    def theta(self) -> float:
        """∂V/∂t with the prices held: negative for an option that loses value as time passes."""
        return float(self._greek("theta"))

    @property
    def vega(self) -> Array:
        """∂V/∂σ for each asset, with its whole curve moved."""
        return self._greek("vega")

    @property
    def rho(self) -> float:
        """∂V/∂rate, with its whole curve moved."""
        return float(self._greek("rho"))

    @property
    def correlation_sensitivity(self) -> Array:
        """The matrix of ∂V/∂ρ_ij, with ρ_ji moved too."""
        return _found(self._today("correlation").correlations)

    def greeks(
        self,
        points: ArrayLike | None = None,
        t: float = 0,
        *,
        gamma: bool = False,
        correlation: bool = False,
        **options: Any,
    ) -> Greeks:
        """The Greeks with their bars, by default at the spots. The options are those of `Solution.at`."""
        has_market = self.solution._core.has_volatilities
        asked = dict(gradient=True, rate=True, vega=has_market, rho=has_market, hessian=gamma, correlation=correlation)
        found = self.at(points, t, **asked, **options)

        def estimate(values: Array | None, errors: Array | None) -> Any:
            return None if values is None or errors is None else Estimate(values, errors)

        return Greeks(
            price=estimate(found.values, found.errors),
            delta=estimate(found.gradients, found.gradient_errors),
            theta=estimate(found.rates, found.rate_errors),
            vega=estimate(found.vegas, found.vega_errors),
            rho=estimate(found.rhos, found.rho_errors),
            gamma=estimate(found.hessians, found.hessian_errors),
            correlation=estimate(found.correlations, found.correlation_errors),
        )

    def at(self, points: ArrayLike | None = None, t: float = 0, **options: Any) -> Answers:
        """`Solution.at` in calendar time, so that its rates are thetas."""
        if points is None:
            points = self.spots if len(self.spots) > 1 else self.spots[0]
        found = self.solution.at(points, self._to_go(t), **options)
        return found if found.rates is None else replace(found, rates=0 - found.rates)

    def prices(self, points: ArrayLike, t: float = 0) -> Array:
        """The field's V."""
        return self.solution.values(points, self._to_go(t))

    def deltas(self, points: ArrayLike, t: float = 0) -> Array:
        """The field's deltas."""
        return self.solution.gradients(points, self._to_go(t))

    def gammas(self, points: ArrayLike, t: float = 0) -> Array:
        """The field's matrices of gammas."""
        return self.solution.hessians(points, self._to_go(t))

    def thetas(self, points: ArrayLike, t: float = 0) -> Array:
        """The field's thetas."""
        return 0 - self.solution.rates(points, self._to_go(t))

    def is_exercised(self, points: ArrayLike, t: float = 0) -> NDArray[np.bool_]:
        """Whether the holder of an American option exercises it there, by the field."""
        if not self.solution._core.inequalities:
            raise InputError(
                "is_exercised is for American options; on a Bermudan's dates, compare prices with the payoff"
            )
        return self.solution.binds(points, self._to_go(t))

    def plot(self, axes: Any = None, *, through: ArrayLike | None = None, t: float = 0, bars: bool = True) -> "Figure":
        """`Solution.plot`, through the spots and up to the date t."""
        return self.solution.plot(axes, through=self.spots if through is None else through, t=self._to_go(t), bars=bars)

    def _to_go(self, t: float) -> float:
        return self.maturity - self.solution._time(_checks.number(t, "t"))

    def _today(self, flag: str = "", **options: Any) -> Answers:
        if flag not in self._kept:
            self._kept[flag] = self.at(**options, **({flag: True} if flag else {}))
        return self._kept[flag]  # type: ignore[no-any-return]

    def _greek(self, name: str) -> Array:
        if "greeks" not in self._kept:
            self._kept["greeks"] = self.greeks()
        estimate = getattr(self._kept["greeks"], name)
        return _found(estimate and estimate.value)

    def __repr__(self) -> str:
        price = f": {self.price:.6g} ± {self.error:.2g}" if "" in self._kept else ""
        return f"<heap.Valuation on {len(self.spots)} assets{price}>"

    def _repr_html_(self) -> str:
        return f"<p>Price {self.price:.6g} ± {self.error:.2g}</p>{self.solution._repr_html_()}"


def _found(numbers: Array | None) -> Array:
    if numbers is None:
        raise RunError("no paths can follow this problem to find its sensitivities")
    return numbers.copy()


def price(market: Market, option: Option, **options: Unpack[SolveOptions]) -> Valuation:
    """Values an option for all prices near the spots and all dates, and refines today's price. See `SolveOptions`."""
    options.setdefault("on_demand", True)
    valuation = Valuation(solve(pricing_problem(market, option), **options))
    valuation._today(progress=options.get("progress"))  # here, so that a worker's result arrives finished
    return valuation
