"""Numbers and rows as Markdown."""

import math
import re
from collections.abc import Iterable


def number(value: float | None) -> str:
    if value is None:
        return ""
    if value == math.inf:
        return "failed"
    if value == 0:
        return "0"
    return f"{value:#.2g}".rstrip(".") if 0.01 <= value < 99.5 else re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.1e}")


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
