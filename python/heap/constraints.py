"""Constraints, each as the entry of a problem file. `Problem(constraints=…)` and `subject_to` take them.

A level is a number, a formula, or a Python function of x and t. `on` confines a constraint to intervals of some axes,
as in `on={0: (0, np.inf)}`. `form` puts a combination of derivatives in the place of u, by their axes and weights:
`{(): 1, (0, 1): -2}` is u − 2 ∂0∂1 u.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from heap._document import Document, given
from heap.errors import InputError
from heap.problem import Function

Subdomain: TypeAlias = Mapping[int, tuple[float | None, float | None]] | None
Form: TypeAlias = Mapping[tuple[int, ...] | int, float] | None
Faces: TypeAlias = Iterable[int | tuple[int, Literal["lower", "upper"]]] | None


def _constraint(name: str, on: Subdomain, form: Form = None, **fields: Any) -> Document:
    entry = given(name=name, **fields)
    try:
        if on:
            entry["on"] = [
                given(
                    axis=axis, lower=None if lower == -math.inf else lower, upper=None if upper == math.inf else upper
                )
                for axis, (lower, upper) in on.items()
            ]
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"on must be like {{axis: (lower, upper)}}, got {on!r:.60}") from None
    if form is not None:
        if not isinstance(form, Mapping):
            raise InputError(f"form must be like {{(0, 1): weight}}, got {form!r:.60}")
        entry["form"] = [{"axes": axes if isinstance(axes, tuple) else [axes], "weight": w} for axes, w in form.items()]
    return entry


def _boundary(name: str, value: Function, faces: Faces) -> Document:
    if faces is None:
        return given(name=name, value=value)
    try:
        sides = [dict(zip(("axis", "side"), f, strict=True)) if isinstance(f, tuple) else {"axis": f} for f in faces]
    except (TypeError, ValueError):
        raise InputError(f'faces must be a list like [0, (1, "lower")], got {faces!r:.60}') from None
    return given(name=name, value=value, faces=sides)


def at_least(level: Function, *, form: Form = None, on: Subdomain = None) -> Document:
    """u ≥ level."""
    return _constraint("at_least", on, form, limit=level)


def at_most(level: Function, *, form: Form = None, on: Subdomain = None) -> Document:
    """u ≤ level."""
    return _constraint("at_most", on, form, limit=level)


def equal_to(level: Function, *, form: Form = None, on: Subdomain = None) -> Document:
    """u = level."""
    return _constraint("equal_to", on, form, limit=level)


def obstacle(*, on: Subdomain = None) -> Document:
    """u stays at or above the initial condition, as an American option does."""
    return _constraint("obstacle", on)


def rate_at_least(level: Function, *, on: Subdomain = None) -> Document:
    """∂t u ≥ level."""
    return _constraint("rate_min", on, limit=level)


def rate_at_most(level: Function, *, on: Subdomain = None) -> Document:
    """∂t u ≤ level."""
    return _constraint("rate_max", on, limit=level)


def rate_equal_to(level: Function, *, on: Subdomain = None) -> Document:
    """∂t u = level."""
    return _constraint("rate_equal", on, limit=level)


def theta_floor(rate: float | None = None, curvature: float = 0, *, on: Subdomain = None) -> Document:
    """∂t u ≥ rate u − curvature Δu. The rate is by default the market's."""
    return _constraint("theta_floor", on, rate=rate, curvature=curvature)


def increasing(axis: int, *, on: Subdomain = None) -> Document:
    """u does not fall along the axis."""
    return _constraint("increasing", on, axis=axis)


def decreasing(axis: int, *, on: Subdomain = None) -> Document:
    """u does not rise along the axis."""
    return _constraint("decreasing", on, axis=axis)


def integral_at_least(limit: float, *, weight: Function | None = None, on: Subdomain = None) -> Document:
    """∫ weight u dx ≥ limit."""
    return _constraint("integral_min", on, limit=limit, weight=weight)


def integral_at_most(limit: float, *, weight: Function | None = None, on: Subdomain = None) -> Document:
    """∫ weight u dx ≤ limit."""
    return _constraint("integral_max", on, limit=limit, weight=weight)


def integral_equal_to(limit: float, *, weight: Function | None = None, on: Subdomain = None) -> Document:
    """∫ weight u dx = limit."""
    return _constraint("integral_equal", on, limit=limit, weight=weight)


def conserved(*, weight: Function | None = None, on: Subdomain = None) -> Document:
    """∫ weight u dx keeps its initial value."""
    return _constraint("conserved", on, weight=weight)


def dirichlet(value: Function, *, faces: Faces = None) -> Document:
    """u = value on faces of the region: `[0, (1, "lower")]` is both across axis 0 and one across axis 1.

    By default it holds on all that no other condition has.
    """
    return _boundary("dirichlet", value, faces)


def neumann(value: Function, *, faces: Faces = None) -> Document:
    """The outward derivative of u is the value, on faces as for `dirichlet`."""
    return _boundary("neumann", value, faces)
