"""Trained operators."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from heap import _checks, _core, _document, _notebook, _work
from heap._checks import Path
from heap.errors import InputError
from heap.problem import Problem, stored_problem, text_to_store


@dataclass(frozen=True)
class TrainingRecord:
    """What training did. The losses are those of fixed members, and `curve` has (step, seconds, loss) for each look."""

    steps: int
    seconds: float
    untrained_loss: float
    loss: float
    curve: list[tuple[int, float, float]]


class Model:
    """An operator that `train` has made for a family of problems. `solve(problem, model=model)` uses it.

    Attributes:
        problem: The one that it was trained on, with its family; None if a loaded file lacks the problem's text.
    """

    def __init__(self, core: _core.Model, problem: Problem | None) -> None:
        self.problem = problem
        self._core = core

    @property
    def dim(self) -> int:
        """The dimension of its problems."""
        return self._core.dim

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Of each number that it reads, as trained."""
        return self._core.ranges

    @property
    def training(self) -> TrainingRecord:
        """The steps, the time and the losses of all its training."""
        return TrainingRecord(**self._core.training)

    @property
    def is_checkpoint(self) -> bool:
        """Whether its training is unfinished. It solves all the same, with the best weights so far."""
        return self._core.is_checkpoint

    def to_html(self, title: str = "heap model") -> str:
        """What it is for, and its training curves. A notebook displays this in the place of the model."""
        return self._core.page(str(title))

    def save(self, path: Path) -> None:
        """Writes a safetensors file, for `load`, `heap solve --model` or C++."""
        name = _checks.path(path)
        _work.run(lambda job: self._core.save(job, name, text_to_store(self.problem)))

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Reads a model or a checkpoint that Python, the `heap` command or C++ has saved."""
        name = _checks.path(path)
        return cls(_work.run(lambda job: _core.Model.load(job, name)), stored_problem(name))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_core": self._core.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _core=_core.Model.from_bytes(state["_core"]))

    def __repr__(self) -> str:
        return f"<heap.Model in {self.dim} dimensions, after {self.training.steps} steps>"

    def _repr_html_(self) -> str:
        return _notebook.framed(self.to_html())


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C during `train`. `model` is the last checkpoint, to solve with or to resume."""

    def __init__(self, model: Model) -> None:
        super().__init__("training was interrupted; this exception's `model` is a checkpoint")
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)


def train(
    problem: Problem,
    family: Mapping[str, ArrayLike] | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    method: Literal["heap", "cso"] | None = None,
    gradient: Literal["local", "through-time", "continuous"] | None = None,
    random_start: Literal["fan-in", "paper"] | None = None,
    paper: bool = False,
    resume: Model | None = None,
    checkpoint: Path | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    progress: bool | None = None,
    **settings: Any,
) -> Model:
    """Trains an operator for a family of problems. Ctrl-C raises `TrainingInterrupted`, which holds the work so far.

    Args:
        problem: Any member of the family.
        family: (lower, upper) for each number that varies, under keys such as "constants.k", "market.rate" or
            "horizon". By default that of the problem's file.
        minutes: The budget in wall time; 1 by default.
        steps: The budget in steps, which makes a run repeatable.
        seed: Of all random numbers; 0 by default.
        method: HEAP, the default, or the paper's baseline.
        gradient: How the loss is differentiated; "local" by default.
        random_start: Trains on random networks as initial conditions.
        paper: Starts from the paper's operator, sizes, loss and gradient.
        resume: A checkpoint, which goes on within its whole run's budget, or a finished model, to train further.
        checkpoint: A file to keep the run in, every 30 seconds and at its end.
        device: "auto" takes a GPU if heap was built with CUDA and finds one.
        progress: Whether to show a bar; by default for long work.
        settings: Any key of a problem file's "training", such as `batch` or `iterations`.
    """
    _checks.instance(problem, "problem", Problem)
    if resume is not None:
        _checks.instance(resume, "resume", Model)
    if minutes is not None and steps is not None:
        raise InputError("minutes and steps are both budgets; give one")
    stated = problem if family is None else Problem.from_dict(problem.to_dict() | {"family": family})
    run = _document.given(minutes=minutes, steps=steps, seed=None if seed is None else _checks.seed(seed))
    run |= _document.given(method=method, gradient=gradient, random_start=random_start, paper=bool(paper))
    arguments = (
        stated._file,
        _document.to_json(run),
        _document.to_json(settings),
        None if resume is None else resume._core,
        None if checkpoint is None else _checks.path(checkpoint, "checkpoint"),
        _checks.device(device),
    )
    job = _work.new_job()
    try:
        core = _work.run(lambda job: _core.train(job, *arguments), "training", progress, _note, job=job, grace=0.4)
    except KeyboardInterrupt:
        if job.checkpoint is None:
            raise
        raise TrainingInterrupted(Model(job.checkpoint, stated)) from None
    return Model(core, stated)


def _note(job: _core.Job) -> str:
    return "fitting" if math.isnan(job.loss) else f"step {job.step}, loss {job.loss:.2e}"
