"""What a solution says about itself and about points."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from heap._checks import Array


@dataclass(frozen=True, eq=False)
class Answers:
    """The best answer at each point. A bar is in the units of its number, and holds 19 times in 20.

    Each array has the shape of the points without their last axis, and then an axis of the dimension for each
    derivative. What was not asked for is None.

    Attributes:
        values: u.
        errors: The bars of the values.
        is_refined: Whether paths were run from each point. With too many points, the values are the field's.
        warnings: Reasons not to trust the numbers.
        lower: With early exercise or another bound on u, the lower end of a bracket.
        upper: Its upper end.
        rates: ∂t u.
        correlations: The sensitivity to each correlation, with its mirror image moved too.
    """

    values: Array
    errors: Array
    is_refined: bool
    warnings: tuple[str, ...]
    lower: Array | None = None
    upper: Array | None = None
    gradients: Array | None = None
    gradient_errors: Array | None = None
    hessians: Array | None = None
    hessian_errors: Array | None = None
    hessian_diagonals: Array | None = None
    hessian_diagonal_errors: Array | None = None
    rates: Array | None = None
    rate_errors: Array | None = None
    vegas: Array | None = None
    vega_errors: Array | None = None
    rhos: Array | None = None
    rho_errors: Array | None = None
    correlations: Array | None = None
    correlation_errors: Array | None = None

    @classmethod
    def _of(cls, found: dict[str, Any], shape: tuple[int, ...], dim: int) -> "Answers":
        ranks = {"gradient": 1, "hessian_diagonal": 1, "vega": 1, "hessian": 2, "correlation": 2}
        arrays = {
            name: array.reshape(shape + (dim,) * ranks.get(name.removesuffix("_errors").removesuffix("s"), 0))[()]
            for name, array in found.items()
            if name in ("values", "errors") or getattr(array, "size", 0) > 0
        }
        return cls(is_refined=found["is_refined"], warnings=tuple(found["warnings"]), **arrays)

    def __repr__(self) -> str:
        held = [(own.name, getattr(self, own.name)) for own in fields(self)]
        return f"Answers({', '.join(f'{name}={value}' for name, value in held if hasattr(value, 'shape'))})"


class Violation(NamedTuple):
    """By how much a constraint fails on fresh points, in the units of its own inequality."""

    name: str
    rms: float
    largest: float


@dataclass(frozen=True)
class Report:
    """How far to trust the field. All of it is measured on points that the solver never saw.

    Attributes:
        error_estimate: Of the relative L2 error over the region, at the horizon.
        fit_error: The relative L2 error of the initial condition's fit.
        is_from_model: Whether a trained operator gave it, and not the solver without training.
        residual: By how much ∂t u misses the rate that the problem asks for, relative to that rate.
        violations: One for each constraint.
        steps: In time.
        parameters: Of the ansatz.
        ansatz: In words.
        warnings: Reasons not to trust the field.
    """

    error_estimate: float
    fit_error: float
    is_from_model: bool
    residual: float
    violations: tuple[Violation, ...]
    steps: int
    parameters: int
    ansatz: str
    warnings: tuple[str, ...]
