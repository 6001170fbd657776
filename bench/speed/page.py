"""Tables, the summary against the targets, and their places between markers in the manual."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


def joined(places: Iterable[str]) -> str:
    return ", ".join(places).replace(", d = ", ", ")


class Target(NamedTuple):
    what: str
    values: dict[str, float]  # by label, such as "d = 5"
    least: float | None = None
    most: float | None = None
    plotted: bool = False  # for a ratio of which more is better

    def verdict(self) -> str:
        if self.least is None and self.most is None:
            return ""
        bounds = self.least or 0, self.most or math.inf
        misses = [label for label, value in self.values.items() if not bounds[0] <= value <= bounds[1]]
        if not misses:
            return "met"
        return "**missed**" if len(misses) == len(self.values) else f"**missed** at {joined(misses)}"


class Section(NamedTuple):
    text: str
    targets: Sequence[Target] = ()


def figure(value: float) -> str:
    """To three digits, without an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def table(head: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    cells = [[cell if isinstance(cell, str) else figure(cell) for cell in row] for row in rows]
    return "\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *cells])


def labels(dims: Iterable[int]) -> list[str]:
    return [f"d = {dim}" for dim in dims]


def by_dim(dims: Iterable[int], values: Iterable[float]) -> dict[str, float]:
    return dict(zip(labels(dims), values, strict=True))


def summary(targets: Iterable[Target]) -> str:
    def row(target: Target) -> list[str]:
        wanted = f"≥ {target.least:g}" if target.least else f"≤ {target.most:g}" if target.most else ""
        measured = ", ".join(map(figure, target.values.values()))
        return [target.what, joined(target.values), measured, wanted, target.verdict()]

    return table(["", "At", "Measured", "Target", ""], map(row, targets))


class Page:
    """Each part owns the text between its markers. The parts' targets are kept beside the plot, to be merged.

    The markers are on the page or in its appendix. A page that has no appendix goes without those tables.
    """

    def __init__(self, path: Path, appendix: Path | None, parts: Sequence[str]) -> None:
        self.path, self.appendix, self.parts = path, appendix, parts
        self.plot = path.parent / "figures/speed.svg"
        self.store = self.plot.with_suffix(".json")

    def put(self, name: str, text: str) -> None:
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        for path in filter(None, (self.path, self.appendix)):
            page, count = re.subn(
                f"(?s){opening}.*{closing}", lambda _: f"{opening}\n\n{text}\n\n{closing}", path.read_text()
            )
            if count:
                path.write_text(page)
                return
        if self.appendix:
            raise RuntimeError(f"{self.path} and {self.appendix} lack the markers {opening} and {closing}")
        print(f"{self.path} lacks the markers {opening} and {closing}, so that part is only printed", file=sys.stderr)

    def merge(self, name: str, section: Section) -> list[Target]:
        """Returns the targets of all parts so far."""
        stored = json.loads(self.store.read_text())["parts"] if self.store.exists() else {}
        stored[name] = [target._asdict() for target in section.targets]
        self.store.parent.mkdir(exist_ok=True)
        self.store.write_text(json.dumps({"version": 1, "parts": stored}, ensure_ascii=False, indent=1) + "\n")
        self.put(name, section.text)
        return [Target(**target) for part in self.parts for target in stored.get(part, [])]
