"""A problem: an equation, an initial condition, and any constraints and events."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from heap import _checks, _core, _document, _work
from heap._checks import Array, Path
from heap._document import Document, given
from heap.errors import InputError

Function: TypeAlias = str | float | Callable[..., Any] | Mapping[str, Any]
"""A formula, a number, a Python function that uses NumPy, or one of heap's own, such as `basket_put(100)`."""

PerAxis: TypeAlias = ArrayLike | str | Callable[..., Any]
"""One number for all axes, one for each, a formula of the axis `i`, or a Python function that returns either."""


def as_function(function: Function | None) -> Any:
    """A file takes a constant function only as a formula."""
    return repr(float(function)) if isinstance(function, int | float | np.integer | np.floating) else function


def listed(parts: Iterable[Mapping[str, Any]] | Mapping[str, Any], name: str) -> list[Mapping[str, Any]] | None:
    if isinstance(parts, str) or not isinstance(parts, Iterable):
        raise InputError(f"{name} must be a list of what heap's functions for {name} return, got {parts!r:.60}")
    return [parts] if isinstance(parts, Mapping) else list(parts) or None


class Problem:
    """∂t u = rhs from u(x, 0) = initial, up to the horizon.

    A Python function is run once, here, and recorded. Its parameters go by name: `x`, `t`, `d` and any of `constants`;
    in `rhs` also `u`, `du` (the gradient), `diffusion` (½ tr σσᵀ∇²u) and `drift` (b·∇u), neither of which is added
    for you.

    Args:
        dim: The dimension.
        sigma: The factor on each row of a square root of the correlation; or the whole matrix σ, if it is constant.
        rhs: ∂t u.
        initial: u at time 0.
        horizon: The last time.
        region: Where answers are wanted: (lower, upper), or such a pair for each axis. It is not a boundary.
        drift: b.
        correlation: One number for all pairs, or a matrix.
        lognormal: Whether `sigma` and `drift` are relative to x, which is then positive.
        period: Of the solution in every coordinate.
        equation: A built-in one in the place of all of its parts, such as `{"name": "burgers", "dim": 20}`.
        constraints: Such as `heap.at_least(0)`.
        events: Such as `heap.event([0.5], lambda u: np.maximum(u, 0))`.
        constants: Numbers, vectors and matrices by name. A family can vary them.
        define: Formulas by name, for other formulas to use.
    """

    def __init__(
        self,
        *,
        dim: int | None = None,
        sigma: PerAxis | None = None,
        rhs: Function | None = None,
        initial: Function,
        horizon: float,
        region: ArrayLike = (-1, 1),
        drift: PerAxis | None = None,
        correlation: ArrayLike | None = None,
        lognormal: bool | None = None,
        period: float | None = None,
        equation: Mapping[str, Any] | None = None,
        constraints: Iterable[Mapping[str, Any]] = (),
        events: Iterable[Mapping[str, Any]] = (),
        constants: Mapping[str, ArrayLike] | None = None,
        define: Mapping[str, str] | None = None,
    ) -> None:
        if sigma is not None and not isinstance(sigma, str) and not callable(sigma):
            sigma, correlation = _split_sigma(sigma, correlation)
        parts = given(dim=dim, sigma=sigma, drift=drift, correlation=correlation, rhs=as_function(rhs))
        parts |= given(lognormal=lognormal, period=period)
        if equation is not None and parts:
            raise InputError(f"equation takes the place of {', '.join(parts)}; give one or the other")
        if equation is None and (missing := [name for name in ("dim", "sigma", "rhs") if name not in parts]):
            raise InputError(f"the problem lacks {' and '.join(missing)}")
        self._state(
            given(equation=equation or parts, initial=as_function(initial), horizon=horizon, region=region)
            | given(constraints=listed(constraints, "constraints"), events=listed(events, "events"))
            | given(constants=constants, define=define)
        )

    def _state(self, stated: Mapping[str, Any]) -> None:
        self._text = json.dumps(_document.recorded(stated))
        self._file = _work.run(lambda job: _core.ProblemFile.parse(job, self._text))

    @classmethod
    def from_dict(cls, stated: Mapping[str, Any]) -> "Problem":
        """From the contents of a problem file, in which arrays and Python functions may stand too."""
        if not isinstance(stated, Mapping):
            raise InputError(f"from_dict needs a dictionary, got {type(stated).__name__}")
        problem = cls.__new__(cls)
        problem._state(stated)
        return problem

    @classmethod
    def load(cls, path: Path) -> "Problem":
        """Reads a problem file."""
        name = _checks.path(path)
        problem = cls.__new__(cls)
        problem._file = _work.run(lambda job: _core.ProblemFile.read(job, name))
        problem._text = problem._file.text
        return problem

    def to_dict(self) -> Document:
        """The contents of its problem file, with formulas for its Python functions."""
        return json.loads(self._text)  # type: ignore[no-any-return]

    def save(self, path: Path) -> None:
        """Writes a problem file, for `load`, the `heap` command or C++."""
        _core.ProblemFile.write(_checks.path(path), _document.file_text(self.to_dict()))

    @property
    def dim(self) -> int:
        """The number of coordinates."""
        return self._file.dim

    @property
    def horizon(self) -> float:
        """The last time; for an option, its maturity."""
        return self._file.horizon

    @property
    def region(self) -> Array:
        """The lower and the upper end of each axis, in the shape (dim, 2)."""
        return np.reshape(self._file.region, (-1, 2))

    def subject_to(self, *constraints: Mapping[str, Any]) -> "Problem":
        """A copy with more constraints."""
        return self._with_more("constraints", constraints)

    def with_event(self, *events: Mapping[str, Any]) -> "Problem":
        """A copy with more events, whose times run forward from the initial condition."""
        return self._with_more("events", events)

    def member(self, values: Mapping[str, ArrayLike]) -> "Problem":
        """A copy with other numbers, under the keys that a family has: `{"constants.k": 2, "horizon": 0.5}`."""
        document = self.to_dict()
        for key, value in values.items():
            *way, last = [int(step) if step.isdecimal() else step for step in re.findall(r"[^.\[\]]+", key)] or [key]
            try:
                holder: Any = functools.reduce(lambda part, step: part[step], way, document)  # type: ignore[index]
                if way == ["constants"] and last not in holder:
                    raise KeyError(last)
                holder[last] = value
            except (LookupError, TypeError):
                raise InputError(f"the problem has no {key}") from None
        return self.from_dict(document)

    def _with_more(self, key: str, parts: Iterable[Mapping[str, Any]]) -> "Problem":
        document = self.to_dict()
        return self.from_dict(document | {key: [*document.get(key, []), *parts]})

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.dim, self.horizon))

    def __repr__(self) -> str:
        return f"<heap.Problem in {self.dim} dimensions, to t = {self.horizon:g}>"


def stored_problem(path: str) -> Problem | None:
    """The problem in a solution's or a model's file. C++ may have left none there, or any other text."""
    try:
        return Problem.from_dict(json.loads(_core.stored_problem(path)))
    except ValueError:
        return None


def text_to_store(problem: Problem | None) -> str:
    """The file's own entries hold the problem anyway, so a text that would crowd them out is left away."""
    return problem._text if problem is not None and len(problem._text) <= 4 << 20 else ""


def _split_sigma(sigma: Any, correlation: ArrayLike | None) -> tuple[Any, ArrayLike | None]:
    """A whole matrix becomes the length of each row, and their correlation."""
    matrix = _checks.real_array(sigma, "sigma")
    if matrix.ndim != 2:
        return sigma, correlation
    if correlation is not None:
        raise InputError("sigma is a whole matrix, which leaves no room for a correlation")
    lengths = np.linalg.norm(matrix.astype(float), axis=1)
    directions = matrix / np.where(lengths > 0, lengths, 1)[:, np.newaxis]
    products = np.clip(directions @ directions.T, -1, 1)
    np.fill_diagonal(products, 1)
    return lengths, products
