"""Random problems whose answer at one point has a closed form, over ranges far wider than the usual."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

HOUR = 1 / (365 * 24)


@dataclass
class Case:
    problem: dict[str, Any]
    point: list[float]
    truth: float
    size: float  # of the problem's own numbers; an answer below a thousandth of it is judged against that


def spread(random: Random, least: float, most: float) -> float:
    """Uniform in the logarithm."""
    return least * math.pow(most / least, random.random())


def normal(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def black(forward: float, strike: float, deviation: float, sign: float) -> float:
    if deviation < 1e-12:
        return max(sign * (forward - strike), 0)
    d = math.log(forward / strike) / deviation + deviation / 2
    return sign * (forward * normal(sign * d) - strike * normal(sign * (d - deviation)))


class Market:
    def __init__(self, random: Random, assets: int) -> None:
        scale = spread(random, 1e-6, 1e6)
        self.spots = [scale * random.uniform(0.8, 1.25) for _ in range(assets)]
        self.volatilities = [0 if random.random() < 0.04 else random.uniform(0, 1) for _ in range(assets)]
        self.dividends = [random.uniform(0, 0.06) for _ in range(assets)]
        self.rate = random.uniform(-0.01, 0.1)
        self.correlation = random.choice([1, 0.999, random.random(), random.random(), random.random()])
        self.maturity = spread(random, HOUR, 30)
        self.discount = math.exp(-self.rate * self.maturity)

    def geometric_mean(self) -> tuple[float, float]:
        """Its forward, and the deviation of its logarithm."""
        n, squares = len(self.spots), sum(v * v for v in self.volatilities)
        variance = (self.correlation * sum(self.volatilities) ** 2 + (1 - self.correlation) * squares) / n**2
        growth = self.rate - (sum(self.dividends) + squares / 2) / n + variance / 2
        forward = math.exp(sum(map(math.log, self.spots)) / n + growth * self.maturity)
        return forward, math.sqrt(variance * self.maturity)

    def strike(self, random: Random) -> float:
        """Up to six deviations from the forward, and no more than a hundredfold."""
        forward, deviation = self.geometric_mean()
        distance = random.uniform(-1, 1) * random.choice([1, 6]) * (deviation or 0.05)
        return forward * math.exp(max(min(distance, 4.6), -4.6))

    def case(self, payoff: Any, truth: float, size: float, exercise: str = "european") -> Case:
        market = {key: getattr(self, key) for key in ("spots", "volatilities", "dividends", "rate", "correlation")}
        option = {"payoff": payoff, "maturity": self.maturity, "exercise": exercise}
        return Case({"market": market, "option": option}, self.spots, truth, size)


def geometric(random: Random, assets: int = 0) -> Case:
    market = Market(random, assets or random.choice([2, 3, 5, 10]))
    strike, sign = market.strike(random), random.choice([1, -1])
    forward, deviation = market.geometric_mean()
    payoff = {"name": "geometric_call" if sign > 0 else "geometric_put", "strike": strike}
    return market.case(payoff, market.discount * black(forward, strike, deviation, sign), market.spots[0])


def vanilla(random: Random) -> Case:
    return geometric(random, 1)


def digital(random: Random) -> Case:
    market = Market(random, random.choice([1, 1, 3]))
    strike = market.strike(random)
    forward, deviation = market.geometric_mean()
    chance = normal(math.log(forward / strike) / deviation - deviation / 2) if deviation else forward > strike
    payoff = f"1 if mean(log(x[i]) for i in range(d)) > {math.log(strike)} else 0"
    return market.case(payoff, market.discount * chance, 1)


def exchange(random: Random) -> Case:
    market = Market(random, 2)
    a, b = market.volatilities
    deviation = math.sqrt(max(a * a + b * b - 2 * market.correlation * a * b, 0) * market.maturity)
    received, given = (s * math.exp(-q * market.maturity) for s, q in zip(market.spots, market.dividends, strict=True))
    return market.case({"name": "spread_call", "strike": 0}, black(received, given, deviation, 1), market.spots[0])


def american(random: Random) -> Case:
    """A call without dividends, which is never exercised early."""
    market = Market(random, 1)
    market.dividends, market.rate = [0], abs(market.rate)
    strike = market.strike(random)
    forward, deviation = market.geometric_mean()
    truth = market.spots[0] / forward * black(forward, strike, deviation, 1)
    return market.case({"name": "basket_call", "strike": strike}, truth, market.spots[0], "american")


def knock_out(random: Random) -> Case:
    """A down-and-out call, by the method of images."""
    spot, volatility, rate = spread(random, 1e-6, 1e6), random.uniform(0.05, 0.6), random.uniform(0, 0.08)
    maturity = spread(random, 0.01, 5)
    deviation, growth = volatility * math.sqrt(maturity), math.exp(rate * maturity)
    barrier = spot * math.exp(-random.uniform(0.2, 1.5) * deviation)
    strike = barrier * math.exp(random.uniform(0, 2) * deviation)
    image = math.pow(barrier / spot, 2 * rate / volatility**2 - 1) * black(
        barrier**2 / spot * growth, strike, deviation, 1
    )
    problem = {
        "equation": {"name": "black_scholes", "dim": 1, "rate": rate, "volatility": volatility},
        "initial": {"name": "basket_call", "strike": strike},
        "horizon": maturity,
        "region": [barrier, spot * 1.2],
        "constraints": [{"name": "dirichlet", "value": 0, "faces": [{"axis": 0, "side": "lower"}]}],
    }
    return Case(problem, [spot], (black(spot * growth, strike, deviation, 1) - image) / growth, spot)


def hot_spot(random: Random, pull: float = 0) -> Case:
    """A narrow Gaussian on a background, which a drift of −pull · x may carry."""
    dim, length, height = random.choice([1, 2, 4, 10]), spread(random, 1e-3, 1e3), spread(random, 1e-6, 1e6)
    width, background = length * spread(random, 0.003, 0.3), height * random.choice([0, 0.25])
    sigma = width * spread(random, 0.1, 10)
    centre = [length * random.uniform(-0.8, 0.8) for _ in range(dim)]
    decay = math.exp(-pull)
    variance = width**2 + sigma**2 * ((1 - decay**2) / (2 * pull) if pull else 1)
    point = [(m + random.gauss(0, math.sqrt(variance / dim))) / decay for m in centre]
    distance = math.dist([decay * x for x in point], centre)
    truth = background + height * math.pow(width**2 / variance, dim / 2) * math.exp(-(distance**2) / (2 * variance))
    problem = {
        "equation": {"dim": dim, "sigma": sigma, "drift": f"-{pull} * x[i]", "rhs": "diffusion + drift"},
        "initial": f"{background} + {height} * exp(-sum((x[i] - m[i])**2 for i in range(d)) / {2 * width**2})",
        "constants": {"m": centre},
        "horizon": 1,
        "region": [-length, length],
    }
    return Case(problem, point, truth, truth)


def carried_spot(random: Random) -> Case:
    return hot_spot(random, random.uniform(0.1, 1))


def regulator(random: Random) -> Case:
    """A control problem whose value a(t) |x|² / 2 + c(t) follows a Riccati equation."""
    dim, scale, horizon = random.choice([1, 3, 8]), spread(random, 1e-6, 1e6), spread(random, 0.01, 3)
    sigma, start = random.uniform(0, 1.5), random.uniform(0.1, 3)
    point = [random.uniform(-1, 1) for _ in range(dim)]
    stretch = math.cosh(horizon) + start * math.sinh(horizon)
    curvature = (math.sinh(horizon) + start * math.cosh(horizon)) / stretch
    truth = scale * (curvature * sum(x * x for x in point) + dim * sigma**2 * math.log(stretch)) / 2
    rhs = f"diffusion - {0.5 / scale} * dot(du, du) + {scale / 2} * dot(x, x)"
    problem = {"equation": {"dim": dim, "sigma": sigma, "rhs": rhs}, "initial": f"{scale * start / 2} * dot(x, x)"}
    return Case({**problem, "horizon": horizon, "region": [-1, 1]}, point, truth, scale)


def fronts(random: Random) -> Case:
    """Two shocks of Burgers' equation that merge, by Cole and Hopf's transform."""
    viscosity, horizon = spread(random, 0.02, 1), spread(random, 0.01, 3)
    speeds = sorted(random.uniform(-1, 2) for _ in range(3))
    places = [random.uniform(-1, 1) for _ in speeds]
    point = [speeds[1] * horizon + random.uniform(-1, 1)]
    exponents = [
        (c * (m - point[0]) + c * c * horizon / 2) / (2 * viscosity) for c, m in zip(speeds, places, strict=True)
    ]
    weights = [math.exp(e - max(exponents)) for e in exponents]
    term = f"exp(c[k] * (m[k] - x[0]) / {2 * viscosity})"
    problem = {
        "equation": {"dim": 1, "sigma": math.sqrt(2 * viscosity), "rhs": "diffusion - u * du[0]"},
        "initial": f"sum(c[k] * {term} for k in range(3)) / sum({term} for k in range(3))",
        "constants": {"c": speeds, "m": places},
        "horizon": horizon,
        "region": [point[0] - 1, point[0] + 1],
    }
    return Case(problem, point, sum(c * w for c, w in zip(speeds, weights, strict=True)) / sum(weights), 1)


KINDS: list[Callable[[Random], Case]] = [
    *(vanilla, geometric, digital, exchange, hot_spot),
    *(american, knock_out, carried_spot, regulator, fronts),
]
