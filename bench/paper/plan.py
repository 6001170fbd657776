"""The experiments: the problem forms, the methods, the budgets, and the jobs that they make."""

import copy
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FAMILIES = Path(__file__).parent.parent / "families"


@dataclass(frozen=True)
class Form:
    title: str
    family: str  # in bench/families
    reference: str | None
    curvature: float | None = 0  # of a floor on the rate; None drops the constraint


FORMS = {
    "heat": Form("Heat", "heat", "heat_mode"),
    "burgers": Form("Burgers", "burgers", "burgers_front"),
    "rd": Form("RD", "rd", "line"),
    "bs": Form("BS", "bs", "least_asset"),
    "heat_c": Form("Heat-C", "heat_c", "plane"),
    "burgers_c": Form("Burgers-C", "burgers_c", "line"),
    "rd_c": Form("RD-C", "rd_c", "line"),
    "bs_t1": Form("BS-C-T1", "bs_c", "floor"),
    "bs_t2": Form("BS-C-T2", "bs_c", None, curvature=10),
    "bs_free": Form("no constraint", "bs_c", None, curvature=None),
    "bs_t2_weak": Form("T2, λ = 3", "bs_c", None, curvature=3),
    "random": Form("variance 1/fan-in, tested at 1.25/fan-in", "heat", "feynman_kac"),
    "random_paper": Form("N(0, 0.5), tested at N(0, 1)", "heat", "feynman_kac"),
}
UNCONSTRAINED = ["heat", "burgers", "rd", "bs"]
CONSTRAINED = ["heat_c", "burgers_c", "rd_c", "bs_t1", "bs_t2"]
RANDOM = {"random": "fan_in", "random_paper": "paper"}

METHODS = {
    "frozen": "Frozen",
    "cso": "CSO",
    "apdhg3": "A-PDHG, 3 steps",
    "apdhg": "A-PDHG, converged",
    "heap": "HEAP",
    "preconditioned": "Preconditioned HEAP",
    "default": "Default, own ansatz",
    "gram": "Gram",
}
LEARNED = ["cso", "heap", "preconditioned"]
COMPARED = list(METHODS)
METHODS["deep"] = "Preconditioned HEAP, K = 32"
ON_RANDOM = ["frozen", *LEARNED, "deep", "gram"]
CURVES = {"4": "heat_c", "5": "burgers", "6": "rd_c"}  # by figure
SLICES = ["bs_free", "bs_t2_weak", "bs_t2"]
SHOWN_MEMBER = 1

# Each held-out member's place in the family's first and second range.
MEMBERS = [(0.125, 0.625), (0.5, 0.125), (0.7, 0.875), (0.9, 0.375)]


@dataclass(frozen=True)
class Budget:
    name: str
    seconds: float  # of CPU time, for each training
    options: Json  # over the paper's preset
    most_iterations: int  # of converged A-PDHG, on one program
    paths: int  # of Monte Carlo, at one point
    dims: tuple[int, ...] = (5, 10, 15, 20)
    figure_dim: int = 10
    ablation_dim: int = 15
    iterations: tuple[int, ...] = (1, 2, 3, 4)
    columns: tuple[int, ...] = (5, 10, 20)
    members: int = len(MEMBERS)
    only: tuple[str, ...] = ("*",)  # the jobs that run unless others are asked for


SMALL = {"points": 256, "batch": 16, "width": 256, "blocks": 2, "columns": 5, "local": True}
SHORT = {"learning_rate": 1e-3, "dropout": 0, "box": 0, "time_steps": 10}
LAPTOP = Budget("laptop", 18, SMALL | SHORT, most_iterations=500, paths=16384)
TINY = {"points": 32, "batch": 2, "width": 8, "widths": [4], "local": False, "steps": 2, "time_steps": 2}
BUDGETS = {
    "laptop": LAPTOP,
    "paper": Budget("paper", 8 * 3600, {}, most_iterations=20000, paths=262144),
    "smoke": replace(
        Budget("smoke", 1, LAPTOP.options | TINY, most_iterations=20, paths=64, dims=(5,), members=2),
        figure_dim=5,
        ablation_dim=5,
        iterations=(1, 3),
        columns=(5,),
        only=("heat-*", "rd_c-d5-reference", "rd_c-d5-heap", "bs_t2-d5-cso", "random-d5-[rc]*"),
    ),
}


def family_of(form: str, dim: int) -> Json:
    """The family of this dimension if there is one, and else that of d = 20 or d = 5 with the dimension changed."""
    files = (FAMILIES / f"{FORMS[form].family}_d{known}.json" for known in (dim, 20, 5))
    family: Json = json.loads(next(file for file in files if file.exists()).read_text())
    family["equation"]["dim"] = dim
    if form == "heat":  # as in both files, the solution decays by e^(-π²/10)
        family["initial"]["axes"], family["horizon"] = dim, 0.1 / dim
    if form in RANDOM:
        family["horizon"], family["family"] = 0.1, {}
    if FORMS[form].curvature is None:
        family["constraints"] = []
    elif FORMS[form].curvature:
        family["constraints"][0]["curvature"] = FORMS[form].curvature
    return family


def member_of(family: Json, shares: tuple[float, float]) -> Json:
    member = copy.deepcopy(family)
    for (key, (lower, upper)), share in zip(member.pop("family").items(), shares, strict=False):
        part, field = key.split(".")
        member[part][field] = lower + share * (upper - lower)
    return member


def options_of(budget: Budget, form: str, method: str) -> Json:
    options: Json = {"preset": True, **budget.options}
    if FORMS[form].family.startswith("heat"):  # its parameters must move faster than the paper's box allows
        options["box"] = 0
    if method == "cso":
        options["cso"] = True
    if method == "preconditioned":
        options |= {"preconditioned": True, "iterations": 4, "columns": 1, "own_loss": True, "box": 0, "time_steps": 0}
    if method == "preconditioned" and form in RANDOM:
        options["iterations"] = 3
    if method == "deep":
        options = {"random_start_preset": True, "time_steps": 10}
    if method == "default":
        options = {key: value for key, value in options.items() if key in ("steps", "batch")}
    return options


def job_of(budget: Budget, form: str, dim: int, method: str) -> Json:
    family = family_of(form, dim)
    reference = FORMS[form].reference
    job: Json = {
        "family": family,
        "members": [member_of(family, shares) for shares in MEMBERS[: budget.members]],
        "points": 32 if reference in ("least_asset", "feynman_kac") else 512,
        "options": options_of(budget, form, method),
    }
    if form in RANDOM:
        job["random_start"] = RANDOM[form]
        job["members"] *= 2  # each draws a network of its own
    if method in ("reference", "frozen"):
        samples = budget.paths // (8 if reference == "least_asset" else 1)
        return job | {
            "method": "reference",
            "reference": method if method == "frozen" else reference,
            "samples": samples,
        }
    if form in SLICES and dim == budget.figure_dim:
        job["slice"] = SHOWN_MEMBER
    if method == "gram":
        return job | {"method": "gram"}
    if method.startswith("apdhg"):
        iterations = 3 if method == "apdhg3" else 0
        return job | {"method": "apdhg", "iterations": iterations, "most_iterations": budget.most_iterations}
    if form in CURVES.values() and dim == budget.figure_dim and method in LEARNED:
        job["curve"] = True
    return job | {"method": "learned", "seconds": budget.seconds}


def name_of(form: str, dim: int, method: str) -> str:
    return f"{form}-d{dim}-{method}"


def ablation_name(budget: Budget, iterations: int, columns: int) -> str:
    method = (
        "heap" if (iterations, columns) == (3, budget.options.get("columns", 20)) else f"heap-k{iterations}-e{columns}"
    )
    return name_of("bs_t1", budget.ablation_dim, method)


def jobs_of(budget: Budget) -> dict[str, Json]:
    """Every job by its name, in the order of the tables."""
    jobs = {}

    def add(form: str, dim: int, methods: list[str]) -> None:
        for method in methods:
            if FORMS[form].reference or method not in ("reference", "frozen"):
                jobs[name_of(form, dim, method)] = job_of(budget, form, dim, method)

    for form in UNCONSTRAINED + CONSTRAINED:
        for dim in budget.dims:
            add(
                form, dim, ["reference", *(m for m in COMPARED if m != "default" or form in [*UNCONSTRAINED, "heat_c"])]
            )
    for form in SLICES:
        add(form, budget.figure_dim, ["cso", "heap"])
    for iterations in budget.iterations:
        for columns in budget.columns:
            job = job_of(budget, "bs_t1", budget.ablation_dim, "heap")
            job["options"] |= {"iterations": iterations, "columns": columns}
            jobs.setdefault(ablation_name(budget, iterations, columns), job)
    for form in RANDOM:
        add(form, 5, ["reference", *ON_RANDOM])
    return jobs
