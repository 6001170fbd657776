"""The references that `bench/general` lacks. They are kept in references.json, and made again if they are not there."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..peers import sobol
from ..peers.contract import Contract
from . import exposure
from .questions import QUESTIONS, Question

FILE = Path(__file__).with_suffix(".json")


class Reference(NamedTuple):
    numbers: list[float]
    doubt: float = 0  # relative; no error counts as less
    source: str = "the case's"


def made(question: Question) -> Reference:
    if question.kind == "american":
        from .with_heap import bracket

        lower, upper = bracket(question, 2e-4, 45)
        return Reference([(lower + upper) / 2], (upper - lower) / (upper + lower), "the middle of heap's bracket")
    if question.kind == "european":
        contract = Contract.of(question.problem)
        runs = np.array([sobol.price_and_deltas(contract, 2**20, 1000 + seed) for seed in range(8)])
        doubt = runs[:, 0].std(ddof=1) / np.sqrt(len(runs)) / runs[:, 0].mean()
        return Reference(runs.mean(axis=0).tolist(), doubt, "8 times 2^20 scrambled Sobol points")
    rough, coarse, fine = (exposure.lattice_profile(steps) for steps in (3, 6, 12))
    change = max(question.errors(2 * coarse - rough, 2 * fine - coarse))
    return Reference((2 * fine - coarse).tolist(), change, "a lattice of 126 and 252 steps, extrapolated")


def reference(name: str) -> Reference:
    question = QUESTIONS[name]
    if question.reference:
        return Reference(question.reference)
    kept = json.loads(FILE.read_text()) if FILE.exists() else {}
    if name not in kept:
        numbers, doubt, source = made(question)
        kept[name] = Reference([float(f"{x:.8g}") for x in numbers], float(f"{doubt:.3g}"), source)._asdict()
        FILE.write_text("{\n" + ",\n".join(f' "{key}": {json.dumps(own)}' for key, own in kept.items()) + "\n}\n")
    return Reference(**kept[name])
