"""Solves problems, with no training or with a trained operator."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict, overload

from typing_extensions import Unpack

from heap import _checks, _core, _document, _work
from heap.errors import InputError, warn
from heap.model import Model
from heap.problem import Problem
from heap.solution import Solution


class SolveOptions(TypedDict, total=False):
    """The keywords of `solve` and `price`. Those from `accuracy` on override a problem file's "solver".

    Attributes:
        model: A trained operator, in the place of the solver. Of the solver's settings it takes `time_steps`, and
            `tolerance`: a solution whose estimated error is above that is solved without the model.
        seed: Of the random points; 0 by default.
        device: "auto", the default, takes a GPU for large work, if heap was built with CUDA and finds one.
        precision: Of a fitted network. "auto", the default, is "float" where that costs no accuracy.
        progress: Whether to show a bar; by default for long work.
        on_demand: Leaves an option's field until something needs it. It is the default of `price`.
        accuracy: Aims at a relative error of 1e-2, 1e-3 or 1e-4; "standard" by default.
        tolerance: The relative error to aim for, in the place of that.
        seconds: After which no more is spent on reaching it.
        method: What solves each time step's quadratic program.
        iterations: A fixed count for "apdhg".
        points: That are sampled in each time step.
        time_steps: A fixed count of equal steps.
        slack: Above 0, constraints are soft.
        box: A bound on the rate of each of the ansatz's parameters.
        widths: Of the network's hidden layers.
        use_symmetry: Whether to look for symmetries, and build them into the ansatz.
        use_formula: Whether to build the ansatz from the formula of the initial condition.
    """

    model: Model | None
    seed: int
    device: Literal["auto", "cpu", "cuda"]
    precision: Literal["auto", "double", "float"]
    progress: bool | None
    on_demand: bool
    accuracy: Literal["draft", "standard", "high"]
    tolerance: float | None
    seconds: float | None
    method: Literal["gram", "apdhg"]
    iterations: int
    points: int
    time_steps: int
    slack: float
    box: float
    widths: Sequence[int]
    use_symmetry: bool
    use_formula: bool


@overload
def solve(problem: Problem, **options: Unpack[SolveOptions]) -> Solution: ...
@overload
def solve(problem: Iterable[Problem], **options: Unpack[SolveOptions]) -> list[Solution]: ...
def solve(problem: Problem | Iterable[Problem], **options: Unpack[SolveOptions]) -> Solution | list[Solution]:
    """Solves a problem for all times and points, or each of a list. A model solves a list in lock step.

    `SolveOptions` lists the keywords. Raises `InputError` for bad input, and `RunError` if the run diverges or the
    constraints contradict each other.
    """
    is_list = isinstance(problem, Iterable) and not isinstance(problem, str | dict)
    problems: list[Problem] = list(problem) if is_list else [problem]  # type: ignore[arg-type, list-item]
    for own in problems:
        _checks.instance(own, "problem", Problem)
    if unknown := [key for key in options if key not in SolveOptions.__annotations__]:
        raise InputError(f"unknown keyword {unknown[0]}; the keywords are {', '.join(SolveOptions.__annotations__)}")
    settings = _document.given(**options)
    seed, device = _checks.seed(settings.pop("seed", 0)), _checks.device(settings.pop("device", "auto"))
    progress = settings.pop("progress", None)
    on_demand = bool(settings.pop("on_demand", False))
    if "model" in settings:
        solutions = _solve_with_model(problems, settings, seed, device, progress)
    else:
        solutions = [_solve_untrained(own, dict(settings), seed, device, progress, on_demand) for own in problems]
    return solutions if is_list else solutions[0]


def _solve_untrained(
    problem: Problem, settings: _document.Document, seed: int, device: str, progress: bool | None, on_demand: bool
) -> Solution:
    precision = _checks.choice(settings.pop("precision", "auto"), "precision", "auto", "double", "float")
    if settings.get("method") == "gram" and settings.get("iterations"):
        raise InputError('iterations counts the steps of "apdhg", so it excludes the method "gram"')
    request = (_document.to_json(settings), precision, on_demand, seed)
    core = _work.run_passes(lambda job: problem._file.solve(job, *request, device), progress)
    solution = Solution(core, problem, device, request)
    if core.has_field:
        warn(solution._adopt_report())
    return solution


def _solve_with_model(
    problems: list[Problem], settings: _document.Document, seed: int, device: str, progress: bool | None
) -> list[Solution]:
    model = settings.pop("model")
    _checks.instance(model, "model", Model)
    steps = _checks.whole(settings.pop("time_steps", 0), "time_steps", 0, 100_000)
    tolerance = _checks.number(settings.pop("tolerance", 0), "tolerance")
    if settings:
        raise InputError(f"{', '.join(settings)}: this is for the solver without training, so it excludes model")
    files = [problem._file for problem in problems]
    cores = _work.run(lambda job: model._core.solve(job, files, seed, steps, tolerance, device), "solving", progress)
    for index, core in enumerate(cores):
        subject = f"problem {index}: " if len(cores) > 1 else ""
        warn(subject + text for text in core.run_warnings if not text.startswith(_core.field_warning))
    return [Solution(core, problem, device) for core, problem in zip(cores, problems, strict=True)]
