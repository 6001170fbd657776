"""The experiments: the problem forms, the methods, the budgets, and the jobs that they make."""

import copy
import json
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FAMILIES = Path(__file__).parent.parent / "families"
GENERAL_FAMILIES = FAMILIES.with_name("general_families")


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
WITH_TRUTH = [form for form in UNCONSTRAINED + CONSTRAINED if FORMS[form].reference]
# Families with many free numbers, by their dimensions. The first takes its own formula as the shared ansatz.
GENERAL = {"chain": 20, "mixture": 10, "basket_call": 10, "worst_put": 5, "american_worst": 3}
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
PROTOCOLS = {"steps": "Equal steps", "time": "Equal time"}
ABLATED = ["bs_t1", "rd_c"]
ON_TWO_AXES = [*LEARNED, "gram"]

# Each held-out member's place in the family's first and second range.
MEMBERS = [(0.125, 0.625), (0.5, 0.125), (0.7, 0.875), (0.9, 0.375)]


@dataclass(frozen=True)
class Budget:
    name: str
    seconds: float  # of CPU time, for each training
    steps: int  # of Adam, where the methods get as many in place of as much time
    options: Json  # over the paper's preset
    most_iterations: int  # of converged A-PDHG, on one program
    paths: int  # of Monte Carlo, at one point
    dims: tuple[int, ...] = (5, 10, 15, 20)
    figure_dim: int = 10
    ablation_dim: int = 15
    iterations: tuple[int, ...] = (1, 2, 3, 4)
    columns: tuple[int, ...] = (5, 10, 20)
    members: int = len(MEMBERS)
    seeds: int = 3
    only: tuple[str, ...] = ("*",)  # the jobs that run unless others are asked for


SMALL = {"points": 256, "batch": 16, "width": 256, "blocks": 2, "columns": 5, "local": True}
SHORT = {"learning_rate": 1e-3, "dropout": 0, "box": 0, "time_steps": 10}
LAPTOP = Budget("laptop", 5, 200, SMALL | SHORT, most_iterations=500, paths=16384, dims=(5, 10, 20))
TINY = {"points": 32, "batch": 2, "width": 8, "widths": [4], "local": False, "steps": 2, "time_steps": 2}
BUDGETS = {
    "laptop": LAPTOP,
    "paper": Budget("paper", 8 * 3600, 20000, {}, most_iterations=20000, paths=262144),
    "smoke": replace(
        Budget("smoke", 1, 2, LAPTOP.options | TINY, most_iterations=20, paths=64, dims=(5,), members=2, seeds=1),
        figure_dim=5,
        ablation_dim=5,
        iterations=(1, 3),
        columns=(5,),
        only=("heat-*", "rd_c-d5-reference", "rd_c-d5-heap", "bs_t2-d5-cso", "random-d5-[rc]*", "chain-*-[rc]*"),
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
    if form not in GENERAL and FORMS[form].family.startswith("heat"):
        options["box"] = 0  # its parameters must move faster than the paper's box allows
    if form == "chain":
        options["free_numbers"] = True
    if method == "cso":
        options["cso"] = True
    if method == "preconditioned":
        options |= {"preconditioned": True, "iterations": 4, "columns": 1, "own_loss": True, "box": 0, "time_steps": 0}
    if method == "preconditioned" and (form in GENERAL or FORMS[form].family in ("heat_c", "bs_c")):
        options["use_formula"] = False  # these would get a guide, and leave the shared ansatz
    if method == "preconditioned" and form in RANDOM:
        options["iterations"] = 3
    if method == "deep":
        options = {"random_start_preset": True, "time_steps": 10}
    if method == "default":
        options = {key: value for key, value in options.items() if key in ("steps", "batch")}
    return options


def general_job(budget: Budget, form: str, method: str) -> Json:
    job: Json = {
        "family": json.loads((GENERAL_FAMILIES / f"{form}_d{GENERAL[form]}.json").read_text()),
        "members": list(range(budget.members)),
        "points": 512,
        "options": options_of(budget, form, method),
    }
    if method == "reference":
        return job | {"method": "default"}
    if method == "frozen":
        return job | {"method": "reference", "reference": "frozen"}
    if method == "apdhg":
        return job | {"method": "apdhg", "iterations": 0, "most_iterations": budget.most_iterations}
    return job | {"method": "learned", "seconds": budget.seconds}


def job_of(budget: Budget, form: str, dim: int, method: str) -> Json:
    if form in GENERAL:
        return general_job(budget, form, method)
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
    if family.get("constraints"):
        job["measures"] = True
    if form == "bs_t1":
        job["start"] = True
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


def variant(method: str, protocol: str, seed: int) -> str:
    """The first seed at equal time is the job of the paper's tables."""
    return method + ("-steps" if protocol == "steps" else "") + (f"-seed{seed}" if seed else "")


def varied(budget: Budget, job: Json, protocol: str, seed: int, **options: Any) -> Json:
    options |= ({"steps": budget.steps} if protocol == "steps" else {}) | ({"seed": seed} if seed else {})
    if not options:
        return job
    kept = {key: value for key, value in job.items() if key not in ("curve", "slice")}
    return kept | {"options": job["options"] | options}


def ablated(iterations: int, columns: int, seed: int) -> str:
    return variant(f"heap-k{iterations}-e{columns}", "steps", seed)


def ablation_seeds(budget: Budget, form: str) -> range:
    return range(budget.seeds if form == "rd_c" else 1)


def duels(budget: Budget) -> list[tuple[str, int]]:
    return [(form, budget.figure_dim) for form in WITH_TRUTH] + list(GENERAL.items())


def repeated_jobs(budget: Budget) -> dict[str, Json]:
    """Those that vary the seed, the protocol, the unroll's sizes or the ansatz."""
    jobs = {}
    for (form, dim), method, protocol, seed in product(duels(budget), LEARNED, PROTOCOLS, range(budget.seeds)):
        job = job_of(budget, form, dim, method)
        jobs[name_of(form, dim, variant(method, protocol, seed))] = varied(budget, job, protocol, seed)
    steps = budget.steps // 2
    for form, iterations, columns in product(ABLATED, budget.iterations, budget.columns):
        job = job_of(budget, form, budget.ablation_dim, "heap")
        for seed in ablation_seeds(budget, form):
            name = name_of(form, budget.ablation_dim, ablated(iterations, columns, seed))
            jobs[name] = varied(budget, job, "time", seed, iterations=iterations, columns=columns, steps=steps)
    for method in ON_TWO_AXES:
        job = job_of(budget, "heat_c", budget.figure_dim, method)
        name = name_of("heat_c", budget.figure_dim, f"{method}-two-axes")
        jobs[name] = varied(budget, job, "time", 0, use_symmetry=True)
    return jobs


def jobs_of(budget: Budget) -> dict[str, Json]:
    """Every job by its name, in the order of the tables."""
    jobs = {}

    def add(form: str, dim: int, methods: list[str]) -> None:
        for method in methods:
            if form in GENERAL or FORMS[form].reference or method not in ("reference", "frozen"):
                jobs[name_of(form, dim, method)] = job_of(budget, form, dim, method)

    for form in UNCONSTRAINED + CONSTRAINED:
        for dim in budget.dims:
            add(
                form, dim, ["reference", *(m for m in COMPARED if m != "default" or form in [*UNCONSTRAINED, "heat_c"])]
            )
    for form in ABLATED:
        add(form, budget.ablation_dim, ["reference", "frozen", "apdhg3", "apdhg"])
    for form in SLICES:
        add(form, budget.figure_dim, ["cso", "heap"])
    for form, dim in GENERAL.items():
        add(form, dim, ["reference", "frozen", "apdhg"])
    for form in RANDOM:
        add(form, 5, ["reference", *ON_RANDOM])
    return jobs | repeated_jobs(budget)
