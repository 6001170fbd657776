"""Error against time, with a panel for each question."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from ..plot import save, set_style
from . import ladders
from .climb import GOAL, default_among, error_of
from .questions import QUESTIONS
from .store import Rung, Store

COLUMNS = 4
STYLES = {
    ladders.HEAP: ("o", "#0072b2"),
    ladders.GRID: ("s", "#e69f00"),
    ladders.REGRESSION: ("^", "#d55e00"),
    ladders.SOBOL: ("D", "#009e73"),
    ladders.NESTED: ("v", "#cc79a7"),
    ladders.BSDE: ("P", "#444444"),
}
TIMES = {1e-3: "1 ms", 1e-2: "", 0.1: "0.1 s", 1: "", 10: "10 s", 100: ""}
ERRORS = {1e-5: "1e-5", 1e-4: "1e-4", 1e-3: "1e-3", 1e-2: "1e-2", 1e-1: "1e-1"}


def panel(axes: Axes, rungs: list[Rung]) -> None:
    axes.axhline(GOAL, color="0.6", linewidth=0.8, linestyle="--", zorder=1)
    for program, (marker, colour) in reversed(STYLES.items()):  # heap on top
        ladder = [rung for rung in rungs if rung.program == program and rung.errors]
        times, errors = [rung.seconds for rung in ladder], [error_of(rung) for rung in ladder]
        axes.loglog(times, errors, marker=marker, color=colour, markersize=3.5, linewidth=1)
        if default := default_among(ladder):
            axes.plot(default.seconds, error_of(default), "o", color=colour, markersize=9, fillstyle="none")
    for axis, ticks in ((axes.xaxis, TIMES), (axes.yaxis, ERRORS)):
        axis.set_major_locator(FixedLocator(list(ticks)))
        axis.set_major_formatter(FixedFormatter(list(ticks.values())))
        axis.set_minor_locator(NullLocator())
    axes.grid(color="0.93")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def draw(stores: list[Store], path: Path) -> None:
    set_style()
    rows = math.ceil(len(QUESTIONS) / COLUMNS)
    picture = Figure(figsize=(10, 0.9 + 1.9 * rows), layout="constrained")
    grid = picture.subplots(rows, COLUMNS, sharex=True, sharey=True)
    for axes, (name, question) in zip(grid.flat, QUESTIONS.items(), strict=False):
        panel(axes, [rung for store in stores for rung in store.rungs if rung.question == name])
        axes.set_title(question.title, fontsize=9)
    picture.supxlabel("CPU time on one core; lower and further left is better", fontsize=9)
    picture.supylabel("relative error", fontsize=9)
    marks = [
        Line2D([], [], marker=m, color=c, markersize=4, linewidth=1, label=name) for name, (m, c) in STYLES.items()
    ]
    ring = Line2D([], [], marker="o", color=STYLES[ladders.HEAP][1], markersize=9, fillstyle="none", linestyle="")
    ring.set_label("heap's default")
    picture.legend(handles=[marks[0], ring, *marks[1:]], loc="outside upper center", ncols=4, frameon=False)
    save(picture, path)
