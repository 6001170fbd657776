"""heap's answers, by the calls that a user of the Python package would write."""

import warnings
from typing import Any

import numpy as np

import heap

from . import exposure
from .questions import Answer, Document, Question

# The error is measured, so a warning that a tolerance was missed adds nothing.
warnings.simplefilter("ignore", heap.AccuracyWarning)


def market_and_option(problem: Document) -> tuple[heap.Market, heap.Option]:
    terms = dict(problem["option"])
    payoff = dict(terms.pop("payoff"))
    return heap.Market(**problem["market"]), heap.Option(getattr(heap, payoff.pop("name"))(**payoff), **terms)


def answer(question: Question, settings: Document, seed: int) -> Answer:
    options: Any = {**settings, "seed": seed, "device": "cpu", "progress": False}
    if question.kind == "equation":
        solution = heap.solve(heap.Problem.from_dict(question.problem), **options)
        return Answer(solution.at(question.points, seed=seed, progress=False).values)
    market, option = market_and_option(question.problem)
    if question.kind == "exposure":
        field = heap.Valuation(heap.solve(heap.pricing_problem(market, option), **options))
        dated = zip(exposure.scenarios(), exposure.DATES, strict=True)
        return Answer(exposure.profile(np.array([field.prices(prices, date) for prices, date in dated])))
    valuation = heap.price(market, option, **options)
    deltas = valuation.delta if question.kind == "european" else np.empty(0)
    return Answer(np.append(valuation.price, deltas), valuation.error / 2)


def bracket(question: Question, tolerance: float, seconds: float) -> tuple[float, float]:
    solution = heap.solve(heap.pricing_problem(*market_and_option(question.problem)), progress=False)
    found = solution.at(tolerance=tolerance, seconds=seconds, seed=1000, progress=False)
    assert found.lower is not None and found.upper is not None
    return found.lower.item(), found.upper.item()
