"""What is asked of heap and its peers, and how far an answer is from the reference."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..peers.contract import Numbers
from . import exposure

GENERAL = Path(__file__).resolve().parents[2] / "general"
POINTS = 32
DELTA_ROOM = 5  # heap's checks allow a price 1e-3, and deltas 5e-3

Document = dict[str, Any]
Kind = Literal["american", "european", "exposure", "equation"]


class Answer(NamedTuple):
    numbers: Numbers  # a price; a price and its deltas; a profile; or the values at the points
    noise: float = 0  # the price's standard error, by the program's own account


@dataclass(frozen=True)
class Question:
    title: str
    kind: Kind
    problem: Document
    points: Numbers | None = None
    reference: list[float] | None = None  # where the case has none, `references.py` makes it

    def errors(self, found: Numbers, reference: Numbers) -> list[float]:
        """Relative L2 errors: of the price and the deltas, of the means and the quantiles, or of all numbers."""
        cuts = {"european": [1], "exposure": [len(exposure.DATES)]}.get(self.kind, [])
        pairs = zip(np.split(found - reference, cuts), np.split(reference, cuts), strict=True)
        return [float(np.linalg.norm(miss) / np.linalg.norm(right)) for miss, right in pairs]

    def overall(self, errors: list[float]) -> float:
        return max(errors[0], errors[1] / DELTA_ROOM) if self.kind == "european" else max(errors)


def case(name: str) -> Document:
    document: Document = json.loads((GENERAL / f"{name}.json").read_text())
    return document


def option(title: str, name: str) -> Question:
    """At the spots, which are a case's first point."""
    own = case(name)
    if own["problem"]["option"].get("exercise") == "american":
        return Question(title, "american", own["problem"], reference=own["values"][:1])
    return Question(title, "european", own["problem"], reference=[own["values"][0], *own["deltas"]])


def on_market(title: str, name: str, kind: Kind, changes: Document) -> Question:
    """Another option on a case's market, with these changes to its payoff."""
    problem = case(name)["problem"]
    terms = {**problem["option"], "payoff": problem["option"]["payoff"] | changes, "exercise": kind}
    return Question(title, kind, {**problem, "option": terms})


def equation(title: str, name: str) -> Question:
    own = case(name)
    return Question(title, "equation", own["problem"], np.array(own["points"][:POINTS]), own["values"][:POINTS])


QUESTIONS = {
    "american_basket_d2": option("American basket put, 2 assets", "american_basket_d2"),
    "american_worst_d3": option("American worst-of put, 3 assets", "american_worst_d3"),
    "american_basket_d10": on_market(
        "American basket put, 10 assets", "basket_call_d10", "american", {"name": "basket_put"}
    ),
    "american_basket_d30": on_market("American basket put, 30 assets", "basket_put_d30", "american", {}),
    "worst_put_d10": on_market(
        "European worst-of put, 10 assets", "best_call_d10", "european", {"name": "min_put", "strike": 80}
    ),
    "basket_call_d10": option("European basket call, 10 assets", "basket_call_d10"),
    "basket_put_d30": option("European basket put, 30 assets", "basket_put_d30"),
    "best_call_d50": option("European best-of call, 50 assets", "best_call_d50"),
    "basket_call_d100": option("European basket call, 100 assets", "basket_call_d100"),
    "exposure_d3": Question("Exposure profile, 3 assets", "exposure", exposure.PROBLEM),
    "control_d10": equation("Control, 32 points, d = 10", "control_d10"),
    "wells_d6": equation("Wells, 32 points, d = 6", "wells_d6"),
}
