"""From a job's values to its figures of merit. None stands for a job that has not run, and infinity for a failure."""

import math
from statistics import fmean

from plan import Json, name_of
from store import Store


def member_errors(members: list[Json], truth: Json) -> list[float]:
    return [
        math.dist(found["values"], wanted["values"]) / math.hypot(*wanted["values"]) if "values" in found else math.inf
        for found, wanted in zip(members, truth["members"], strict=True)
    ]


def truth_of(store: Store, form: str, dim: int) -> Json | None:
    truth = store.get(name_of(form, dim, "reference"))
    return truth if truth and "members" in truth else None


def error(store: Store, form: str, dim: int, method: str, power: int = 1) -> float | None:
    """The mean over the held-out members of the relative L2 error, or of its square."""
    result, truth = store.get(name_of(form, dim, method)), truth_of(store, form, dim)
    if result is None or truth is None:
        return None
    if "failure" in result:
        return math.inf
    return fmean(
        min(each, 1e100) ** power if each < math.inf else each for each in member_errors(result["members"], truth)
    )


def error_beyond_fit(store: Store, form: str, dim: int, method: str) -> float | None:
    """Where the solution is a multiple of g: the mean error against that multiple of the method's own start."""
    result, truth, frozen = (store.get(name_of(form, dim, each)) for each in (method, "reference", "frozen"))
    if not result or not truth or not frozen:
        return None
    if any("start" not in member for member in result.get("members", [{}])):
        return math.inf
    growth = truth["members"][0]["values"][0] / frozen["members"][0]["values"][0]
    grown = [{"values": [growth * value for value in member["start"]]} for member in result["members"]]
    return fmean(member_errors(result["members"], {"members": grown}))


def measure(result: Json | None, key: str) -> float | None:
    """The mean of a measure that the worker took. JSON holds a number that is not finite as null."""
    if result is None:
        return None
    values = [member.get(key) for member in result.get("members", [{}])]
    return math.inf if None in values else fmean(values)


def uncertainties(truth: Json) -> list[float]:
    """A reference's own relative error on each member."""
    return [math.hypot(*member["errors"]) / math.hypot(*member["values"]) for member in truth["members"]]
