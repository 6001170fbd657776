"""Events, each as the entry of a problem file. In an `Option`, their times are calendar dates."""

import numpy as np
from numpy.typing import ArrayLike

from heap._checks import real_array
from heap._document import Document, given
from heap.problem import Function, PerAxis


def _times(times: ArrayLike, name: str) -> list[float]:
    return np.atleast_1d(real_array(times, name)).astype(float).tolist()  # type: ignore[no-any-return]


def event(times: ArrayLike, value: Function | None = None, *, read_at: PerAxis | None = None) -> Document:
    """At each of the times u becomes `value`, a function of u, x and t, in which u is read at the point `read_at`."""
    return given(times=_times(times, "times"), value=value, read_at=read_at)


def autocall(dates: ArrayLike, when: Function, amount: Function) -> Document:
    """On a date when the condition holds, the contract ends and pays the amount."""
    return given(name="autocall", times=_times(dates, "dates"), when=when, amount=amount)


def knock_out(dates: ArrayLike, when: Function, rebate: Function = 0) -> Document:
    """A barrier that is watched on those dates alone."""
    return given(name="knock_out", times=_times(dates, "dates"), when=when, rebate=rebate)


def coupon(dates: ArrayLike, amount: Function) -> Document:
    """On each date the holder is paid the amount."""
    return given(name="coupon", times=_times(dates, "dates"), amount=amount)


def cash_dividend(dates: ArrayLike, amounts: ArrayLike) -> Document:
    """On each date the prices fall by the amounts: one for all assets, or one for each."""
    return given(name="cash_dividend", times=_times(dates, "dates"), amounts=amounts)
