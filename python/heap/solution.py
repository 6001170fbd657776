"""A solved problem: the field, answers with error bars, and the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heap import _checks, _core, _notebook, _work
from heap._checks import Array, Path
from heap._points import Points
from heap.answers import Answers, Report, Violation
from heap.errors import InputError, warn
from heap.problem import Problem, stored_problem, text_to_store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NUMBERS = 10**8  # in the answers of one call
_PIECE = 1 << 18  # numbers that the field reads at once: little memory, and a short wait for Ctrl-C


class Solution:
    """u(x, t) for t from 0 to the horizon, which is the default. `solve` makes one.

    `at` gives the best answers, with error bars. `values` and its kin read the field, in microseconds a point.
    Points are an array of shape (n, dim), or of any shape that ends in dim; (dim,) gives single numbers.

    Attributes:
        problem: What it solves; None if it was loaded from a file that lacks the problem's text.
    """

    def __init__(
        self, core: _core.Solution, problem: Problem | None, device: str = "auto", request: tuple[Any, ...] = ()
    ) -> None:
        self.problem = problem
        self._core = core
        self._device = device
        self._request = request  # the solver's arguments, which stand for a field that is still to be solved
        self._field_warnings: list[str] | None = None
        if core.has_field:
            self._field_warnings = [text for text in core.run_warnings if text.startswith(_core.field_warning)]

    @property
    def dim(self) -> int:
        """The number of coordinates."""
        return self._core.dim

    @property
    def horizon(self) -> float:
        """The last time."""
        return self._core.horizon

    @property
    def region(self) -> Array:
        """The lower and the upper end of each axis, in the shape (dim, 2)."""
        return np.reshape(self._core.region, (-1, 2))

    @property
    def has_field(self) -> bool:
        """False while a solve that was `on_demand` has not needed its field. Whatever does need it solves it first."""
        return self._core.has_field

    @property
    def report(self) -> Report:
        """How far to trust the field. For a model's solution it is measured on first use."""
        self._solve_field()
        found = _work.run(self._core.report, "estimating the error", None)
        found["violations"] = tuple(Violation(*own) for own in found["violations"])
        found["warnings"] = tuple(found["warnings"])
        return Report(**found)

    def at(
        self,
        points: ArrayLike | None = None,
        t: float | None = None,
        *,
        gradient: bool = False,
        hessian: bool = False,
        hessian_diagonal: bool = False,
        rate: bool = False,
        vega: bool = False,
        rho: bool = False,
        correlation: bool = False,
        tolerance: float | None = None,
        seconds: float | None = None,
        most_points: int = 256,
        seed: int = 0,
        device: str | None = None,
        progress: bool | None = None,
    ) -> Answers:
        """Refines the field at the points by paths. Raises `RunError` if a bar stays above a tenth of the solution.

        Args:
            points: By default the centre of the region, or a market's spots.
            t: The time; for an option, the time to maturity.
            gradient: This and the next six ask for derivatives too, each with its bars. The last three need a market.
            tolerance: On each bar, relative to its value; by default that of the solve.
            seconds: After which no more is spent on reaching it.
            most_points: That are refined one by one. More get the field's values, with a bar for those.
            seed: Of the paths.
            device: "cpu", "cuda" or "auto"; by default that of the solve.
            progress: Whether to show a bar; by default for long work.
        """
        places = self._points((self._core.spots or self.region.mean(axis=1)) if points is None else points)
        width = 1 + self.dim * (bool(gradient) + bool(hessian_diagonal) + self.dim * bool(hessian or correlation))
        if 2 * width * places.count > _MOST_NUMBERS:
            raise InputError(f"the answers would hold more than {_MOST_NUMBERS:.0e} numbers; ask for fewer points")
        flags = dict(gradient=gradient, hessian=hessian, hessian_diagonal=hessian_diagonal, rate=rate)
        flags |= dict(vega=vega, rho=rho, correlation=correlation)
        asked = {name: bool(flag) for name, flag in flags.items()} | {
            "time": self._time(t),
            "tolerance": _checks.positive_or_zero(tolerance, "tolerance"),
            "seconds": _checks.positive_or_zero(seconds, "seconds"),
            "most_points": _checks.whole(most_points, "most_points", 0, 1 << 16),
            "seed": _checks.seed(seed),
        }
        rows, where = places.piece(0, places.count), _checks.device(device or self._device)
        found = _work.run(lambda job: self._core.at(job, rows, asked, where), "running paths", progress)
        found["warnings"] += places.warning(*self._core.far_points(rows, self._time(t), found["is_refined"]))
        warn(found["warnings"])
        return Answers._of(found, places.shape, self.dim)

    def values(self, points: ArrayLike, t: float | None = None) -> Array:
        """The field's u."""
        return self._read("value", 0, points, t)

    def gradients(self, points: ArrayLike, t: float | None = None) -> Array:
        """The field's ∇u, with a last axis of the dimension."""
        return self._read("gradient", 1, points, t)

    def hessians(self, points: ArrayLike, t: float | None = None) -> Array:
        """The field's ∇²u, with two last axes of the dimension. Each costs 2 dim gradients."""
        return self._read("hessian", 2, points, t)

    def hessian_diagonals(self, points: ArrayLike, t: float | None = None) -> Array:
        """The diagonals of `hessians`, in their time but not their memory."""
        return self._read("hessian_diagonal", 1, points, t)

    def rates(self, points: ArrayLike, t: float | None = None) -> Array:
        """The field's ∂t u."""
        return self._read("rate", 0, points, t)

    def binds(self, points: ArrayLike, t: float | None = None) -> NDArray[np.bool_]:
        """Whether some inequality binds. A bound on u or ∂t u does where it overrides the equation."""
        places, time, job = self._points(points), self._time(t), _work.new_job()
        found = np.zeros(places.count, bool)
        for first, rows in places.pieces(_PIECE // self.dim // 8):
            for which in range(len(self._core.inequalities)):
                found[first : first + len(rows)] |= self._core.binds(job, which, rows, time) > 0
        return found.reshape(places.shape)[()]

    def plot(
        self,
        axes: Sequence[int] | None = None,
        *,
        through: ArrayLike | None = None,
        t: float | None = None,
        bars: bool = True,
    ) -> "Figure":
        """Draws slices, a map, where the constraints bind, and the error bars, in a figure of matplotlib's.

        Args:
            axes: One or two to draw along; by default those along which u varies most.
            through: A point that gives the other coordinates; by default the region's centre.
            t: The last time to draw.
            bars: Whether to refine a few points, which can take some seconds.
        """
        try:
            from heap._plot import draw
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("plot needs matplotlib: pip install matplotlib", name=error.name) from error
        self._solve_field()
        return draw(self, axes, through, self._time(t), bars)

    def to_html(self, title: str = "heap report") -> str:
        """The report, with pictures, as one page. A notebook displays it in the place of the solution."""
        file = None if self.problem is None else self.problem._file
        return _work.run(lambda job: self._core.page(job, str(title), file), "drawing", None)

    def save_report(self, path: Path, title: str = "heap report") -> None:
        """Writes the page of `to_html`."""
        _core.write_page(_checks.path(path), self.to_html(title))

    def save(self, path: Path) -> None:
        """Writes a safetensors file, for `load`, `heap eval` or C++. A failed write leaves an older file whole."""
        name = _checks.path(path)
        _work.run(lambda job: self._core.save(job, name, text_to_store(self.problem)))

    @classmethod
    def load(cls, path: Path) -> "Solution":
        """Reads a solution that Python, the `heap` command or C++ has saved."""
        name = _checks.path(path)
        solution = cls(_work.run(lambda job: _core.Solution.load(job, name)), stored_problem(name))
        solution._adopt_report()
        return solution

    def _solve_field(self) -> None:
        if not self._core.has_field:
            _work.run_passes(self._core.solve_field, None)

    def _warnings_on_field(self) -> list[str]:
        if self._field_warnings is None:
            warn(self._adopt_report())
        return self._field_warnings or []

    def _adopt_report(self) -> list[str]:
        """Keeps the warnings about the field for those who read it, and returns the others."""
        warnings = self.report.warnings
        self._field_warnings = [text for text in warnings if text.startswith(_core.field_warning)]
        return [text for text in warnings if text not in self._field_warnings]

    def _points(self, points: ArrayLike) -> Points:
        return Points(points, self.dim, self._core.has_prices)

    def _time(self, t: float | None) -> float:
        time = self.horizon if t is None else _checks.number(t, "t")
        if not -1e-12 * self.horizon <= time <= (1 + 1e-12) * self.horizon:
            raise InputError(f"t must be between 0 and {self.horizon}, got {t}")
        return min(max(time, 0.0), self.horizon)  # a sum of steps may overshoot by rounding

    def _read(self, quantity: str, rank: int, points: ArrayLike, t: float | None) -> Array:
        places, time, job = self._points(points), self._time(t), _work.new_job()
        warnings = self._warnings_on_field()
        out = np.empty((places.count,) + (self.dim,) * rank)
        length = max(_PIECE // self.dim ** (2 if quantity.startswith("hessian") else 1), 1)
        far, cause = [], ""
        with _work.ProgressBar("reading the field", None if places.count > length else False) as bar:
            for first, rows in places.pieces(length):
                self._core.read(job, quantity, rows, time, out[first : first + length])
                more, their_cause = self._core.far_points(rows, time, False)
                far += [first + point for point in more]
                cause = cause or their_cause
                bar.show(first / places.count)
        warn(warnings + places.warning(far, cause))
        return out.reshape(places.shape + out.shape[1:])[()]

    def __getstate__(self) -> dict[str, Any]:
        stored = _work.run(self._core.to_bytes) if self.has_field else None
        return vars(self) | {"_core": stored, "_device": self._device.replace("cuda", "auto")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_core"] is None:
            core = state["problem"]._file.solve(_work.new_job(), *state["_request"], state["_device"])
        else:
            core = _core.Solution.from_bytes(state["_core"])
        vars(self).update(state, _core=core)

    def __repr__(self) -> str:
        return f"<heap.Solution in {self.dim} dimensions, to t = {self.horizon:g}>"

    def _repr_html_(self) -> str:
        return _notebook.framed(self.to_html())
