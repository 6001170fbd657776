"""The exposure profile of `examples/exposure_profile.cpp`: its option, its outer paths, and a reference."""

from functools import cache
from typing import Any

import numpy as np
from scipy import ndimage

from ..peers.contract import Contract, Numbers

PROBLEM: dict[str, Any] = {
    "market": {
        "spots": [100, 95, 105],
        "volatilities": [0.2, 0.3, 0.25],
        "dividends": [0, 0, 0],
        "rate": 0.05,
        "correlation": [[1, 0.4, 0.4], [0.4, 1, 0.4], [0.4, 0.4, 1]],
    },
    "option": {"payoff": {"name": "basket_put", "strike": 100}, "maturity": 1, "exercise": "american"},
}
CONTRACT = Contract.of(PROBLEM)
PATHS = 20_000
DATES = np.linspace(0, CONTRACT.maturity, 22)[1:-1]
ROOT = np.linalg.cholesky(CONTRACT.correlation) * CONTRACT.volatilities[:, None]
REACH = 4.8  # of the lattice, in standard deviations at the maturity


def brownian_paths() -> Numbers:
    return np.cumsum(np.sqrt(DATES[0]) * np.random.default_rng(0).standard_normal((len(DATES), PATHS, 3)), axis=0)


@cache
def scenarios() -> Numbers:
    """Prices by date, path and asset."""
    prices: Numbers = CONTRACT.spots * np.exp(CONTRACT.drift * DATES[:, None, None] + brownian_paths() @ ROOT.T)
    return prices


def profile(values: Numbers) -> Numbers:
    """The mean at each date, and then the 95% quantile."""
    return np.concatenate([values.mean(axis=1), np.quantile(values, 0.95, axis=1)])


def lattice_profile(steps_a_date: int) -> Numbers:
    """By a trinomial lattice in the three Brownian motions. Its error falls with the step."""
    steps = steps_a_date * (len(DATES) + 1)
    step = CONTRACT.maturity / steps
    spacing = np.sqrt(3 * step)
    half = round(REACH * np.sqrt(CONTRACT.maturity) / spacing)
    axis = spacing * np.arange(-half, half + 1)
    shares = CONTRACT.weights * CONTRACT.spots
    growth = np.exp(np.tensordot(ROOT, np.stack(np.meshgrid(axis, axis, axis, indexing="ij")), 1))

    def payoff(time: float) -> Numbers:
        baskets: Numbers = np.tensordot(shares * np.exp(CONTRACT.drift * time), growth, 1)
        return (CONTRACT.strike - baskets).clip(0)

    weights = np.array([1, 4, 1]) / 6 * np.exp(-CONTRACT.rate * step / 3)
    places, values, found = brownian_paths() / spacing + half, payoff(CONTRACT.maturity), []
    for index in reversed(range(steps_a_date, steps)):
        for along in range(3):
            values = ndimage.correlate1d(values, weights, along, mode="nearest")
        if index % steps_a_date == 0:  # before exercise, as the value of going on has no kink to interpolate across
            found.append(ndimage.map_coordinates(values, places[index // steps_a_date - 1].T, mode="nearest"))
        values = np.maximum(values, payoff(index * step))
    return profile(np.maximum(found[::-1], CONTRACT.strike - scenarios() @ CONTRACT.weights))
