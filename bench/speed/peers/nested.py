"""The value of an American basket put on each outer path and date, by inner paths from there.

The holder exercises below a level of the basket, fitted once for each date (Andersen, 2000). The inner paths are Sobol
points. Prices are lognormal, so a block of outer paths can share its inner ones, and its baskets are one product of
matrices. Exercise at any time is extrapolated from two grids of dates. The assets pay no dividends.
"""

from typing import NamedTuple

import numpy as np

from .contract import Contract, Numbers
from .sobol import Normals

BLOCK = 128  # outer paths
SCATTER = 0.1  # of the fitting paths' starts, so that early dates see the level too


class Effort(NamedTuple):
    paths: int  # inner ones, a power of two
    fitting_paths: int  # likewise
    stops: int = 2  # dates of exercise from one date of the profile to the next; even


class Walk:
    """The factors by which the prices grow over so many equal steps."""

    def __init__(self, contract: Contract, steps: int, step: float, count: int, random: np.random.Generator) -> None:
        times = step * np.arange(1, steps + 1)
        variances, waves = np.linalg.eigh(np.minimum.outer(times, times))
        self.waves = (waves * np.sqrt(variances))[:, ::-1].T.astype(np.float32)  # the slowest first
        self.factors = contract.factors().astype(np.float32)
        self.trend = np.outer(contract.drift, times)[:, None].astype(np.float32)
        self.normals = Normals(steps * len(self.factors), count, random)

    def draw(self, count: int) -> Numbers:
        """By asset, path and step."""
        dim, steps = len(self.factors), len(self.waves)
        moves = self.factors @ self.normals.draw(count).astype(np.float32).reshape(-1, dim).T
        growth: Numbers = np.exp(moves.reshape(dim, count, steps) @ self.waves + self.trend)
        return growth


def exercise_levels(contract: Contract, baskets: Numbers) -> Numbers:
    """For baskets by path and step: at each step, the level that gains most over going on."""
    steps = baskets.shape[1]
    discount = np.exp(-contract.rate * contract.maturity / steps)
    levels = np.full(steps, contract.strike, np.float32)
    # The discounted basket is a martingale, so holding it with the put leaves the choice and removes most noise.
    hedged = np.maximum(baskets[:, -1], contract.strike)
    for step in reversed(range(steps - 1)):
        hedged *= discount
        order = np.argsort(baskets[:, step])
        levels[step] = baskets[order[np.argmax(np.cumsum(contract.strike - hedged[order]))], step]
        hedged[baskets[:, step] <= levels[step]] = contract.strike
    return levels


def held_value(contract: Contract, now: Numbers, later: Numbers, levels: Numbers, step: float) -> Numbers:
    """`later` has the baskets by outer path, inner path and step. `levels` starts with that of now."""
    stopped = later <= levels[1:]
    stopped[..., -1] = True
    stops = stopped.argmax(-1)
    paid = np.maximum(contract.strike - np.take_along_axis(later, stops[..., None], -1)[..., 0], 0)
    discounts = np.exp(-contract.rate * step * np.arange(1, len(levels)), dtype=np.float32)
    values: Numbers = np.where(now <= levels[0], contract.strike - now, (paid * discounts[stops]).mean(-1))
    return values


def values(contract: Contract, scenarios: Numbers, effort: Effort, seed: int) -> Numbers:
    """For prices by date, path and asset. The dates cut the maturity into equal parts, and leave out its ends."""
    random = np.random.default_rng(seed)
    steps = effort.stops * (len(scenarios) + 1)
    step = contract.maturity / steps
    growth = Walk(contract, steps, step, effort.fitting_paths, random).draw(effort.fitting_paths)
    fitting = np.tensordot(contract.weights * contract.spots, growth, 1)
    fitting *= np.exp(SCATTER * random.standard_normal((effort.fitting_paths, 1)))
    fine, coarse = exercise_levels(contract, fitting), exercise_levels(contract, fitting[:, 1::2])

    found: Numbers = contract.strike - scenarios @ contract.weights
    for date, prices in enumerate(scenarios):
        done = effort.stops * (date + 1)
        held = np.flatnonzero(contract.strike - found[date] > fine[done - 1])
        walk = Walk(contract, steps - done, step, effort.paths * len(held) // BLOCK, random)
        for start in range(0, len(held), BLOCK):
            block = held[start : start + BLOCK]
            shares = (prices[block] * contract.weights).astype(np.float32)
            now, later = shares.sum(-1), np.tensordot(shares, walk.draw(effort.paths), 1)
            often = held_value(contract, now, later, fine[done - 1 :], step)
            seldom = held_value(contract, now, later[..., 1::2], coarse[done // 2 - 1 :], 2 * step)
            found[date, block] = 2 * often - seldom
    return found
