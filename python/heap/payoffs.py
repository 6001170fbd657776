"""The usual payoffs, each as the entry of a problem file. Any other is a formula or a Python function."""

from numpy.typing import ArrayLike

from heap._document import Document, given
from heap.problem import Function


def basket_call(strike: float, weights: ArrayLike | None = None) -> Document:
    """A call on Σ weights x; by default on the mean."""
    return given(name="basket_call", strike=strike, weights=weights)


def basket_put(strike: float, weights: ArrayLike | None = None) -> Document:
    """A put on Σ weights x; by default on the mean."""
    return given(name="basket_put", strike=strike, weights=weights)


def max_call(strike: float, weights: ArrayLike | None = None) -> Document:
    """A call on the largest of weights x; the weights are 1 by default."""
    return given(name="max_call", strike=strike, weights=weights)


def max_put(strike: float, weights: ArrayLike | None = None) -> Document:
    """A put on the largest of weights x; the weights are 1 by default."""
    return given(name="max_put", strike=strike, weights=weights)


def min_call(strike: float, weights: ArrayLike | None = None) -> Document:
    """A call on the smallest of weights x; the weights are 1 by default."""
    return given(name="min_call", strike=strike, weights=weights)


def min_put(strike: float, weights: ArrayLike | None = None) -> Document:
    """A put on the smallest of weights x; the weights are 1 by default."""
    return given(name="min_put", strike=strike, weights=weights)


def geometric_call(strike: float) -> Document:
    """A call on the geometric mean."""
    return given(name="geometric_call", strike=strike)


def geometric_put(strike: float) -> Document:
    """A put on the geometric mean."""
    return given(name="geometric_put", strike=strike)


def product_put(strike: float) -> Document:
    """A put on the product of the prices."""
    return given(name="product_put", strike=strike)


def spread_call(strike: float) -> Document:
    """A call on x[0] − x[1], for two assets."""
    return given(name="spread_call", strike=strike)


def digital(when: Function, cash: float = 1) -> Document:
    """Pays the cash where the condition holds."""
    return given(name="digital", when=when, cash=cash)
