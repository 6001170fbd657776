"""The figure of `Solution.plot`."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from heap import _checks
from heap._checks import Array
from heap.errors import AccuracyWarning, InputError, RunError
from heap.solution import Solution

_BINDS, _SLACK = "#d9602b", "#cfe0ee"
_BARS = 7
_SECONDS_FOR_BARS = 5


class _Panels:
    """Each method draws one. The solution is seen along its axes, through one point."""

    def __init__(self, solution: Solution, axes: Sequence[int] | None, through: ArrayLike | None, t: float) -> None:
        given = [] if through is None else _checks.real_array(through, "through").astype(float).ravel().tolist()
        point, liveliest, self._ends = solution._core.view(given)
        chosen = liveliest if axes is None else np.atleast_1d(axes).tolist()
        self.axes = [_checks.whole(axis, "each of axes", 0, solution.dim - 1) for axis in chosen]
        if len(self.axes) not in (1, 2) or len(set(self.axes)) < len(self.axes):
            raise InputError(f"axes must name one axis or two, got {axes}")
        self.through = np.array(point)
        self._solution = solution
        self._t = t
        self._time = "time to maturity" if solution._core.spots else "t"

    def _line(self, axis: int, count: int) -> Array:
        points = np.tile(self.through, (count, 1))
        points[:, axis] = np.linspace(*self._ends[axis], count)
        return points

    def slice(self, panel: Axes, axis: int) -> None:
        points = self._line(axis, 161)
        for share in (0, 0.25, 0.5, 1) if self._t > 0 else (0,):
            values = self._solution.values(points, share * self._t)
            colour = plt.colormaps["Blues"](0.3 + 0.7 * share) if share > 0 else "0.5"
            panel.plot(
                points[:, axis], values, "-" if share > 0 else "--", color=colour, label=f"{share * self._t:.3g}"
            )
        panel.set(xlabel=f"x[{axis}]", ylabel="u", title=f"Along x[{axis}]")
        panel.legend(title=self._time, fontsize="small", title_fontsize="small")

    def map(self, panel: Axes) -> None:
        across, up = self.axes
        grid = np.tile(self._line(across, 81), (81, 1, 1))
        grid[:, :, up] = self._line(up, 81)[:, np.newaxis, up]
        places = grid[:, :, across], grid[:, :, up]
        bands = panel.contourf(*places, self._solution.values(grid, self._t), 16)
        panel.figure.colorbar(bands, ax=panel, label="u")
        if (binds := self._solution.binds(grid, self._t)).any():
            panel.contourf(*places, binds, [0.5, 1.5], colors="none", hatches=["//"]).set_edgecolor(_BINDS)
            panel.legend(handles=[Patch(fill=False, hatch="//", color=_BINDS, label="binds")], fontsize="small")
        panel.set(xlabel=f"x[{across}]", ylabel=f"x[{up}]", title=f"At {self._time} = {self._t:.3g}")

    def binding(self, panel: Axes) -> None:
        """Along the first axis, or along the diagonal if there is much more to see there."""
        axis = self.axes[0]
        lowest, highest = np.transpose(self._ends)
        along, diagonal = self._line(axis, 81), np.linspace(lowest, highest, 81)
        times = (np.arange(40) + 0.5) / 40 * self._t
        binds = np.array([self._solution.binds([along, diagonal], t) for t in times])
        on_diagonal = binds[:, 1].sum() > 2 * binds[:, 0].sum()
        panel.pcolormesh(
            along[:, axis], times, binds[:, int(on_diagonal)], cmap=ListedColormap([_SLACK, _BINDS]), vmin=0, vmax=1
        )
        panel.legend(handles=[Patch(color=_BINDS, label="binds"), Patch(color=_SLACK, label="slack")], fontsize="small")
        label = f"x[{axis}]" + (", with every coordinate moving" if on_diagonal else "")
        panel.set(
            xlabel=label, ylabel=self._time, title="Where " + " or ".join(self._solution._core.inequalities) + " binds"
        )

    def bars(self, panel: Axes) -> None:
        axis = self.axes[0]
        points = self._line(axis, _BARS)
        panel.set(xlabel=f"x[{axis}]", ylabel="refined answer − field", title="The field's error, with 95% bars")
        try:
            answers = self._solution.at(points, self._t, seconds=_SECONDS_FOR_BARS)
        except RunError:
            panel.text(0.5, 0.5, "no reliable answers\nat these points", ha="center", transform=panel.transAxes)
            return
        panel.axhline(0, color="0.5", linewidth=1)
        misses = answers.values - self._solution.values(points, self._t)
        panel.errorbar(points[:, axis], misses, answers.errors, fmt="o", capsize=3)
        panel.ticklabel_format(axis="y", scilimits=(-2, 3))


def draw(solution: Solution, axes: Sequence[int] | None, through: ArrayLike | None, t: float, bars: bool) -> Figure:
    panels = _Panels(solution, axes, through, t)
    drawings: list[Callable[[Axes], None]] = [partial(panels.slice, axis=axis) for axis in panels.axes]
    drawings += [panels.map] if len(panels.axes) == 2 else []
    drawings += [panels.binding] if solution._core.inequalities and t > 0 else []
    drawings += [panels.bars] if bars else []
    columns = 2 if len(drawings) == 4 else min(len(drawings), 3)
    rows = math.ceil(len(drawings) / columns)
    figure = plt.figure(figsize=(4.4 * columns, 3.5 * rows), layout="constrained")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AccuracyWarning)  # the figure shows the error itself
            grid = figure.add_gridspec(rows, columns)
            for place, drawing in enumerate(drawings):
                drawing(figure.add_subplot(grid[place]))
    except BaseException:
        plt.close(figure)
        raise
    point = ", ".join(f"{x:.4g}" for x in panels.through[:6]) + (", …" if solution.dim > 6 else "")
    where = f"Through ({point}). " if solution.dim > len(panels.axes) else ""
    figure.suptitle(
        f"{where}The field's relative error is about {solution.report.error_estimate:.0e}.", fontsize="medium"
    )
    return figure
