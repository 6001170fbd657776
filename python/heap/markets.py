"""Markets and the contracts on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from heap import _checks
from heap._document import given
from heap.problem import Function, Problem, as_function, listed


@dataclass(frozen=True, eq=False)
class Curve:
    """Each value holds up to its date, and from the date before: forward rates or volatilities, not implied ones."""

    until: ArrayLike
    values: ArrayLike | Sequence[ArrayLike]


@dataclass(frozen=True, eq=False)
class Market:
    """Lognormal assets. Rates, yields and volatilities are fractions, continuously compounded, per unit of time.

    Attributes:
        spots: Today's prices.
        volatilities: One for all assets, one for each, or a curve of either.
        rate: Of interest.
        dividends: Yields, given like the volatilities.
        correlation: One number for all pairs, or a matrix.
    """

    spots: ArrayLike
    volatilities: ArrayLike | Curve
    rate: float | Curve
    dividends: ArrayLike | Curve = 0
    correlation: ArrayLike = 0


@dataclass(frozen=True, eq=False)
class Barrier:
    """The option ends, and pays the rebate, as soon as a price touches one of its levels. A level of 0 is none."""

    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    rebate: float = 0


@dataclass(frozen=True, eq=False)
class Option:
    """A contract. In its functions, x holds the prices and t is the calendar date.

    Attributes:
        payoff: Such as `heap.basket_put(100)`, a formula, or a Python function.
        maturity: The time from today.
        exercise: "european", "american", or the dates of a Bermudan option.
        events: Such as `heap.autocall(…)` or `heap.cash_dividend(…)`.
        barrier: One that is watched all the time.
        range: Today's answers are wanted within this share of each spot.
        constants: Numbers, vectors and matrices by name. A family can vary them.
        define: Formulas by name, for other formulas to use.
    """

    payoff: Function
    maturity: float
    exercise: Literal["european", "american"] | ArrayLike = "european"
    events: Iterable[Mapping[str, Any]] = ()
    barrier: Barrier | None = None
    range: float = 0.2
    constants: Mapping[str, ArrayLike] | None = None
    define: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "events", tuple(listed(self.events, "events") or ()))


def pricing_problem(market: Market, option: Option) -> Problem:
    """The option's equation, in the time to maturity: to add constraints to, to train on or to save."""
    _checks.instance(market, "market", Market)
    _checks.instance(option, "option", Option)
    if option.barrier is not None:
        _checks.instance(option.barrier, "barrier", Barrier)
    quotes = {name: vars(value) if isinstance(value, Curve) else value for name, value in vars(market).items()}
    quotes["spots"] = np.atleast_1d(_checks.real_array(market.spots, "spots"))
    terms = given(
        payoff=as_function(option.payoff),
        maturity=option.maturity,
        exercise=option.exercise,
        range=option.range,
        events=[_dated(event) for event in option.events] or None,
        barrier=option.barrier and given(**vars(option.barrier)),
    )
    return Problem.from_dict(given(market=quotes, option=terms, constants=option.constants, define=option.define))


def _dated(event: Any) -> Any:
    return (
        {"dates" if key == "times" else key: part for key, part in event.items()}
        if isinstance(event, Mapping)
        else event
    )
