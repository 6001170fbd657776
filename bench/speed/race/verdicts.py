"""Each contest at equal error, and the table of them."""

from collections.abc import Iterable
from typing import NamedTuple

from ..page import figure, table
from .climb import GOAL, default_among, error_of
from .ladders import HEAP, Contest
from .questions import QUESTIONS
from .store import Rung, Store

LEEWAY = 1.25  # a peer that has stalled at its bias is not charged for a longer run that gained little


class Verdict(NamedTuple):
    contest: Contest
    peer: Rung
    heap: Rung  # if none reaches the peer's error, the one that comes nearest
    default: Rung | None
    is_equal: bool

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.heap.seconds


def fastest_within(ladder: list[Rung], goal: float) -> Rung:
    """Or else the most accurate."""
    return min(ladder, key=lambda rung: (max(error_of(rung), goal), rung.seconds))


def verdicts(contests: Iterable[Contest], peers: Store, heap: Store) -> list[Verdict]:
    """Of the contests that both sides have run."""
    found = []
    for contest in contests:
        theirs, ours = peers.ladder(contest.question, contest.peer), heap.ladder(contest.question, HEAP)
        if any(rung.errors for rung in theirs) and ours:
            goal = max(GOAL, min(map(error_of, theirs)))
            peer = fastest_within(theirs, goal * LEEWAY if goal > GOAL else goal)
            own = fastest_within(ours, goal)
            found.append(Verdict(contest, peer, own, default_among(ours), error_of(own) <= goal))
    return found


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1e3 * seconds)} ms"


def scientific(number: float, digits: int = 1) -> str:
    return f"{number:.{digits}e}".replace("e-0", "e-")


def outcome(rung: Rung | None) -> str:
    if rung is None:
        return ""
    if not rung.errors:
        return f"over {rung.seconds:g} s"
    return f"{duration(rung.seconds)}, {' / '.join(map(scientific, rung.errors))}"


def setting(rung: Rung) -> str:
    tolerance = rung.settings.get("tolerance")
    return f"`{rung.settings['accuracy']}`" + (f" to {scientific(tolerance, 0)}" if tolerance else "")


def tabulated(found: Iterable[Verdict]) -> str:
    def row(verdict: Verdict) -> list[str]:
        contest, ratio = verdict.contest, verdict.ratio
        judged = "met" if verdict.is_equal and ratio >= contest.target else "**missed**"
        return [
            QUESTIONS[contest.question].title,
            contest.peer,
            outcome(verdict.peer),
            f"{outcome(verdict.heap)} ({setting(verdict.heap)})",
            (figure(ratio) if ratio >= 1 else f"{ratio:.2g}") if verdict.is_equal else "error not reached",
            f"≥ {contest.target:g}, {judged}",
            outcome(verdict.default),
        ]

    head = ["Question", "Peer", "Its time, error", "heap's at that error", "Speed over the peer", "Target"]
    return table([*head, "heap's default"], map(row, found))
