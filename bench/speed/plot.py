"""The ratios against their targets, as one small SVG."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .page import Target

MARKS = [("o", "#0072b2"), ("s", "#e69f00"), ("D", "#009e73")]


def set_style() -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heap", "font.size": 9})
    matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans"]


def save(picture: Figure, path: Path) -> None:
    """With no date, so that the same numbers give the same file."""
    picture.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})


def draw(targets: Sequence[Target], path: Path) -> None:
    set_style()
    picture = Figure(figsize=(8.5, 1.1 + 0.32 * len(targets)), layout="constrained")
    axes = picture.subplots()
    for index, label in enumerate(dict.fromkeys(label for target in targets for label in target.values)):
        marker, colour = MARKS[index % len(MARKS)]
        rows = [(row, target.values[label]) for row, target in enumerate(targets) if label in target.values]
        heights = [row + 0.2 * (index - 1) for row, _ in rows]
        axes.plot([value for _, value in rows], heights, marker, color=colour, markersize=5, label=label)
    bounded = [(target.least, row) for row, target in enumerate(targets) if target.least]
    axes.plot(*zip(*bounded, strict=True), "k|", markersize=17, markeredgewidth=1.5, label="target")
    axes.axvline(1, color="0.6", linewidth=1, zorder=0)
    axes.set_xscale("log")
    axes.set_xticks([x for x in (0.01, 0.03, 0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100) if axes.viewLim.containsx(x)])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.set_yticks(range(len(targets)), [target.what.replace("`", "") for target in targets])
    axes.set(xlabel="ratio; further right is better for heap", ylim=(len(targets) - 0.5, -0.5))
    axes.grid(axis="y", color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    picture.legend(loc="outside upper right", ncols=4, frameon=False, markerscale=0.8)
    save(picture, path)
