"""Recovers the volatilities of five assets from the prices of worst-of puts, with an operator trained beforehand."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.stats import norm, qmc

import heap

Array = NDArray[np.float64]

correlation = np.full((5, 5), 0.3) + 0.7 * np.eye(5)
rate, strike, maturity = 0.03, 100, 0.5
lower = np.array([0.12, 0.16, 0.20, 0.24, 0.28])
upper = lower + 0.12
market = heap.Market(spots=[100] * 5, volatilities=(lower + upper) / 2, rate=rate, correlation=correlation)
problem = heap.pricing_problem(market, heap.Option(heap.min_put(strike), maturity=maturity))

file = Path("worst_of_model.safetensors")
if not file.exists():
    heap.train(problem, {"market.volatilities": (lower, upper)}, steps=3000).save(file)
model = heap.Model.load(file)

# Notes that were struck on different days: each row is the assets' prices in percent of one note's fixings. One solve
# prices them all. Their quotes come from simulation, at volatilities that the fit is not told.
rng = np.random.default_rng(0)
notes = rng.uniform(103, 116, (40, 5))
notes[np.arange(40), np.arange(40) % 5] = rng.uniform(88, 102, 40)  # a note says most about its worst asset
hidden = np.array([0.21, 0.18, 0.29, 0.27, 0.37])
shocks = norm.ppf(qmc.Sobol(5, seed=0).random(2**16)) @ np.linalg.cholesky(correlation).T
growth = np.exp((rate - hidden**2 / 2) * maturity + hidden * np.sqrt(maturity) * shocks)
quotes = np.exp(-rate * maturity) * np.array([np.maximum(strike - (own * growth).min(1), 0).mean() for own in notes])


def prices(volatilities: Array) -> Array:
    """A row of prices for each row of volatilities."""
    members = [problem.member({"market.volatilities": row}) for row in volatilities]
    return np.array([solution.values(notes) for solution in heap.solve(members, model=model)])


def slopes(volatilities: Array) -> Array:
    steps = np.where(volatilities < (lower + upper) / 2, 0.005, -0.005)
    found = prices(np.vstack([volatilities, volatilities + np.diag(steps)]))
    return np.transpose((found[1:] - found[0]) / steps[:, None])


start = time.perf_counter()
fit = least_squares(lambda own: prices(own[None])[0] - quotes, (lower + upper) / 2, slopes, (lower, upper), xtol=1e-4)
print(f"found {fit.x.round(4)} in {time.perf_counter() - start:.2f} s and {fit.nfev + 6 * fit.njev} solves")
print(f"true  {hidden}")
assert np.abs(fit.x - hidden).max() < 0.01  # one point of volatility
