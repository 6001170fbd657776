"""A market and an option of a problem file, as the arrays that the peers work on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]


@dataclass(frozen=True)
class Contract:
    spots: Numbers
    volatilities: Numbers
    dividends: Numbers
    correlation: Numbers
    rate: float
    maturity: float
    underlying: str  # "basket", "min" or "max"
    weights: Numbers  # of a basket
    sign: int  # 1 for a call, -1 for a put
    strike: float

    @classmethod
    def of(cls, problem: dict[str, Any]) -> Self:
        market, payoff = problem["market"], problem["option"]["payoff"]
        underlying, kind = payoff["name"].split("_")
        dim = len(market["spots"])
        return cls(
            spots=np.array(market["spots"], float),
            volatilities=np.array(market["volatilities"], float),
            dividends=np.array(market["dividends"], float),
            correlation=np.array(market["correlation"], float),
            rate=market["rate"],
            maturity=problem["option"]["maturity"],
            underlying=underlying,
            weights=np.array(payoff.get("weights", [1 / dim] * dim)),
            sign={"call": 1, "put": -1}[kind],
            strike=payoff["strike"],
        )

    @property
    def drift(self) -> Numbers:
        """Of the logarithms of the prices."""
        return np.asarray(self.rate - self.dividends - self.volatilities**2 / 2)

    def factors(self) -> Numbers:
        """A root of the covariance for one unit of time. Its first columns matter most to the payoff."""
        variances, axes = np.linalg.eigh(self.correlation * np.outer(self.volatilities, self.volatilities))
        root: Numbers = (axes * np.sqrt(variances))[:, ::-1]
        if self.underlying != "basket":
            return root
        # A reflection that takes the first axis to the direction in which the basket moves.
        slope = (self.weights * self.spots) @ root
        normal = slope / np.linalg.norm(slope)
        normal[0] += np.copysign(1, normal[0])
        reflected: Numbers = root - np.outer(root @ normal, normal) * (2 / (normal @ normal))
        return reflected
