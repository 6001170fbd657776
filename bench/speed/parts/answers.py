"""Time to a right answer. Unlike the other parts it keeps what it measures, and measures only what is not kept."""

from fnmatch import fnmatch
from pathlib import Path

from ..page import Section
from ..race import plot
from ..race.climb import Climber
from ..race.ladders import CONTESTS, HEAP, HEAP_LADDER
from ..race.questions import QUESTIONS
from ..race.references import reference
from ..race.store import Store
from ..race.verdicts import scientific, tabulated, verdicts


def origins(peers: Store, heap: Store) -> str:
    processors, builds = zip(*(rung.origin.split("; ") for rung in peers.rungs), strict=True)
    processors += tuple(rung.origin.split("; ")[0] for rung in heap.rungs)
    lists = [", ".join(sorted(set(own))) for own in (processors, builds, [rung.commit for rung in heap.rungs])]
    return "{}; one thread; {}; heap at commit {}.".format(*lists)


def brackets() -> str:
    made = [name for name, question in QUESTIONS.items() if question.kind == "american" and not question.reference]
    widths = " and ".join(scientific(2 * reference(name).doubt) for name in made)
    return f"On 10 and 30 assets the American references are heap's own brackets, of relative width {widths}."


def run(climber: Climber, patterns: list[str], figures: Path, is_saved: bool) -> Section:
    peers, heap = (Store(figures / f"answers_{side}.json", is_saved) for side in ("peers", "heap"))
    chosen = [contest for contest in CONTESTS if any(fnmatch(contest.question, own) for own in patterns)]
    if not chosen:
        raise SystemExit(f"--questions: none matches; they are {', '.join(QUESTIONS)}")
    for question in dict.fromkeys(contest.question for contest in chosen):
        for contest in (own for own in chosen if own.question == question):
            climber.climb(peers, question, contest.peer, contest.ladder)
        climber.climb(heap, question, HEAP, HEAP_LADDER)
    if not is_saved:
        return Section(tabulated(verdicts(chosen, peers, heap)))
    plot.draw([peers, heap], figures / "answers.svg")
    picture = "![Error against time for heap and its peers, on each question](figures/answers.svg)"
    table = tabulated(verdicts(CONTESTS, peers, heap))
    return Section("\n\n".join([picture, table, brackets(), f"*{origins(peers, heap)}*"]))
