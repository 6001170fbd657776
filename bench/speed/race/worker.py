"""Measures one rung in a process of its own: `python -m speed.race.worker QUESTION PROGRAM SETTINGS LIMIT`.

It prints the time and the errors as JSON, or null if a run takes more than LIMIT seconds of CPU time.
"""

import json
import math
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable

import numpy as np

from ..peers.contract import Contract
from . import exposure, ladders
from .questions import QUESTIONS, Answer, Document, Question
from .references import reference

MOST_SEEDS, SEED_SECONDS = 32, 2.0
TELLING_SEEDS = 4  # with fewer, one price may be right by luck


def runner(question: Question, program: str, settings: Document) -> Callable[[int], Answer]:
    """Takes a seed. Importing and compiling happen here, and are not timed."""
    if program == ladders.HEAP:
        from . import with_heap

        return lambda seed: with_heap.answer(question, settings, seed)
    if program == ladders.BSDE:
        from ..peers import deep_bsde

        assert question.points is not None
        equation = (deep_bsde.wells if "R" in question.problem["constants"] else deep_bsde.control)(question.problem)
        solver = deep_bsde.Solver(equation, question.points, deep_bsde.Effort(**settings))
        return lambda seed: Answer(solver(seed))
    contract = Contract.of(question.problem)
    if program == ladders.SOBOL:
        from ..peers import sobol

        return lambda seed: Answer(sobol.price_and_deltas(contract, settings["count"], seed))
    if program == ladders.NESTED:
        from ..peers import nested

        effort = nested.Effort(**settings)
        return lambda seed: Answer(exposure.profile(nested.values(contract, exposure.scenarios(), effort, seed)))
    from ..peers import with_quantlib

    if program == ladders.GRID:
        return lambda _: Answer(np.array([with_quantlib.finite_differences(contract, **settings)]))

    def regress(seed: int) -> Answer:
        price, noise = with_quantlib.longstaff_schwartz(contract, with_quantlib.Regression(**settings), seed)
        return Answer(np.array([price]), noise)

    return regress


def stop_after(limit: float) -> None:
    """A CPU timer of the kernel's would do, but while one is set the process's clock moves in steps of milliseconds."""
    start = time.process_time()

    def watch() -> None:
        while time.process_time() - start < limit:
            time.sleep(1)
        print("null", flush=True)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def measure(name: str, program: str, settings: Document, limit: float) -> Document | None:
    question, right = QUESTIONS[name], reference(name)
    run = runner(question, program, settings)
    exposure.scenarios()  # they are given, so drawing them is not timed
    stop_after(limit + SEED_SECONDS)
    times: list[float] = []
    answers: list[Answer] = []
    while len(times) < MOST_SEEDS and sum(times) < SEED_SECONDS:
        start = time.process_time()
        answers.append(run(len(times)))
        times.append(time.process_time() - start)
    if max(times) > limit:
        return None
    misses = np.array([question.errors(answer.numbers, np.array(right.numbers)) for answer in answers])
    errors: list[float] = np.sqrt(np.mean(misses**2, axis=0)).tolist()
    if not all(map(math.isfinite, errors)):
        sys.exit("the answer is not finite")
    noise = max(answer.noise for answer in answers) / abs(right.numbers[0]) if len(times) < TELLING_SEEDS else 0
    errors[0] = max(errors[0], noise, right.doubt)
    return {"seconds": statistics.median(times), "errors": errors, "seeds": len(times)}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), float(sys.argv[4]))))
