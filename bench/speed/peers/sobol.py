"""A European price and its pathwise deltas at the spots, from scrambled Sobol points."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from .contract import Contract, Numbers

PIECE = 2**16  # numbers at a time, which stay in the cache
LEAST_BITS = 16


class Normals:
    """Scrambled Sobol points, mapped to the normal distribution."""

    def __init__(self, dim: int, count: int, seed: int | np.random.Generator) -> None:
        # Scrambling costs the cube of the bits, and at SciPy's 30 it takes longer than a thousand points do.
        self.bits = max(LEAST_BITS, count.bit_length() + 2)
        self.engine = qmc.Sobol(dim, bits=self.bits, rng=seed)

    def draw(self, count: int) -> Numbers:
        normals: Numbers = ndtri(self.engine.random(count) + 0.5 ** (self.bits + 1))
        return normals


def price_and_deltas(contract: Contract, count: int, seed: int) -> Numbers:
    """From `count` points, a power of two."""
    dim = len(contract.spots)
    normals = Normals(dim, count, seed)
    factors = contract.factors().T * np.sqrt(contract.maturity)
    centre = np.log(contract.spots) + contract.drift * contract.maturity
    piece = min(count, 2 ** ((PIECE // dim).bit_length() - 1))
    paid, exposed = 0.0, np.zeros(dim)  # the second is the sum of each price times the payoff's slope in it
    for _ in range(count // piece):
        logs = normals.draw(piece) @ factors + centre
        if contract.underlying == "basket":
            prices = np.exp(logs, out=logs)
            gains = contract.sign * (prices @ contract.weights - contract.strike)
            exposed += (gains > 0) @ prices * contract.weights
        else:
            chosen = logs.argmin(axis=1) if contract.underlying == "min" else logs.argmax(axis=1)
            levels = np.exp(logs[np.arange(piece), chosen])
            gains = contract.sign * (levels - contract.strike)
            exposed += np.bincount(chosen, levels * (gains > 0), dim)
        paid += np.maximum(gains, 0).sum()
    means: Numbers = np.append(paid, contract.sign * exposed / contract.spots) / count
    return means * float(np.exp(-contract.rate * contract.maturity))
