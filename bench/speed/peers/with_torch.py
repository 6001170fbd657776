"""The PyTorch peers: the operator, a training step and the Gram solve."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import torch

from . import gram_solve
from .gram_solve import Effort, Inputs, State
from .heap_operator import BLOCKS, HIDDEN, Constants, Layer, Qp, hypernetwork, loss, qp_of, unroll
from .jacobians import Dense, Factored
from .network import Ansatz, Array, spread_points

DROPOUT, LEARNING_RATE = 0.3, 5e-5


def branch(condition: Array, then: Callable[[], State], otherwise: Callable[[], State]) -> State:
    return then() if condition else otherwise()


def linear(x: Array, weights: Array, bias: Array = None) -> Array:
    """x weightsᵀ + bias by oneDNN, which unlike `@` uses AVX-512 on every maker's processor. It has no gradient."""
    return torch.ops.mkldnn._linear_pointwise(x, weights, bias, "none", [], "")


class PackedLayer(Layer):
    """Its weights are transposed, and in oneDNN's own order."""

    def inputs(self) -> int:
        return int(self.weights.shape[1])

    def apply(self, x: Array) -> Array:
        return linear(x, self.weights, self.bias)


class Adjoints(torch.autograd.Function):  # type: ignore[misc]
    """A linear map whose transpose is at hand, so that nothing is kept for the backward pass."""

    @staticmethod
    def forward(context: Any, x: Array, forth: Callable[[Array], Array], back: Callable[[Array], Array]) -> Array:
        context.back = back
        return forth(x)

    @staticmethod
    def backward(context: Any, seed: Array) -> tuple[Array, None, None]:
        return context.back(seed), None, None


class Tuned(Factored):
    """For one member."""

    @staticmethod
    def product(a: Array, b: Array) -> Array:
        return linear(a, b.mT) if len(a) > 100 else a @ b  # oneDNN takes longer to start

    @staticmethod
    def contract(partial: Array, short: Array) -> Array:
        return partial.mul_(short).sum(-2)

    def times(self, x: Array) -> Array:
        return Adjoints.apply(x, super().times, super().transposed_times) if x.requires_grad else super().times(x)

    def transposed_times(self, r: Array) -> Array:
        forth = super().transposed_times
        return Adjoints.apply(r, forth, super().times) if r.requires_grad else forth(r)


class Style(NamedTuple):
    """Tuned, it takes one member at a time, whose arrays stay in the cache. Otherwise it is the yardstick's `by_hand`:
    a dense Jacobian, and the whole batch in each operation."""

    tuned: bool
    workers: int = 1  # with one, PyTorch's threads share each operation; with more, they share the members


class Operator:
    def __init__(self, style: Style, constants: Constants) -> None:
        self.style, self.constants = style, constants
        torch.get_num_threads()  # settles this thread's count before the workers change the default
        self.pool = ThreadPoolExecutor(style.workers, initializer=torch.set_num_threads, initargs=(1,))

    def over_members(self, function: Callable[..., Array], *batches: Array) -> Array:
        if not self.style.tuned:
            return function(*batches)
        return torch.stack(
            list(self.pool.map(function, *batches) if self.style.workers > 1 else map(function, *batches))
        )

    def qp(self, theta: Array, x: Array) -> Qp:
        return qp_of(torch, Tuned if self.style.tuned else Dense, self.constants, theta, x)

    def velocity(self, theta: Array, x: Array, controls: Array) -> Array:
        return unroll(torch, branch, self.qp(theta, x), self.constants.probe, controls)


class Evaluator(Operator):
    def __init__(self, style: Style, constants: Constants) -> None:
        pack = torch.ops.mkldnn._reorder_linear_weight
        packed: list[Layer] = [
            PackedLayer(pack(w.mT.contiguous(), 8), bias) for w, bias in constants.layers if style.tuned
        ]
        super().__init__(style, constants._replace(layers=packed or constants.layers))

    def __call__(self, theta: Array, x: Array) -> Array:
        return self.over_members(
            torch.inference_mode()(self.velocity), theta, x, hypernetwork(torch, self.constants.layers, theta)
        )


class Trainer(Operator):
    """The local gradient and Adam. The hypernetwork is differentiated once, after the losses of all members."""

    def __init__(self, style: Style, constants: Constants) -> None:
        own = [Layer(*(array.clone().requires_grad_() for array in layer)) for layer in constants.layers]
        super().__init__(style, constants._replace(layers=own))
        self.weights = [array for layer in own for array in layer]
        self.adam = torch.optim.Adam(self.weights, LEARNING_RATE, (0.9, 0.99), 1e-12, fused=True)

    def pull_back(self, theta: Array, x: Array, judged: Array, controls: Array) -> Array:
        leaf = controls.detach().requires_grad_()
        return torch.autograd.grad(loss(self.qp(theta, judged), self.velocity(theta, x, leaf)), leaf)[0]

    def add_gradient(self, theta: Array, x: Array, judged: Array, masks: Array = None) -> None:
        controls = hypernetwork(torch, self.constants.layers, theta, masks)
        controls.backward(self.over_members(self.pull_back, theta, x, judged, controls.detach()) / len(theta))

    def descend(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.weights, 1, foreach=True)
        self.adam.step()
        self.adam.zero_grad()

    def step(self, theta: Array, dim: int) -> None:
        batch, points = len(theta), self.constants.probe.shape[-1]
        x, judged = (
            spread_points(torch, torch.rand(batch, dim + 3, points), torch.randn(batch, dim, points), 0)
            for _ in range(2)
        )
        masks = (torch.rand(BLOCKS, batch, HIDDEN) >= DROPOUT) / (1 - DROPOUT)
        self.add_gradient(theta, x, judged, masks)
        self.descend()


def peak_bytes(call: Callable[[], object]) -> int:
    """The most that the tensors which `call` makes hold at once."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        call()
    events = [event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]"]
    held = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        held += event.nbytes()
        peak = max(peak, held)
    return peak


class Solver:
    """The Gram solve; it is its own `gram_solve.Library`."""

    xp = torch

    def __init__(self, precision: str) -> None:
        self.dtype = getattr(torch, precision)

    def replay(self, ansatz: Ansatz, start: Array, fit_points: Array, step_points: Array, effort: Effort) -> Array:
        points = self.array(fit_points).__getitem__, self.array(step_points).__getitem__
        return gram_solve.solve(self, Inputs(Ansatz(*map(self.array, ansatz)), self.array(start), *points), effort)

    def __call__(self, seed: int, dim: int, points: int, symmetry: bool, effort: Effort) -> tuple[Ansatz, Array]:
        key = torch.Generator().manual_seed(seed)
        inputs = gram_solve.fresh_inputs(self, key, dim, points, effort.steps, symmetry)
        with torch.inference_mode():
            return inputs.ansatz, gram_solve.solve(self, inputs, effort)

    def array(self, numbers: Array) -> Array:
        return torch.as_tensor(numbers, dtype=self.dtype)

    def loop(self, going: Callable[[State], Array], body: Callable[[State], State], state: State) -> State:
        while going(state):
            state = body(state)
        return state

    def branch(self, condition: Array, then: Callable[[], State], otherwise: Callable[[], State]) -> State:
        return branch(condition, then, otherwise)

    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array:
        leaf = x.detach().requires_grad_()
        return torch.autograd.grad(function(leaf), leaf)[0]

    def uniform(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array:
        return self.array(torch.rand(shape, generator=key))

    def normal(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array:
        return self.array(torch.randn(shape, generator=key))

    def solve_damped(self, panels: list[Array], regularisation: Array, right: Array) -> Array:
        size = right.shape[-1]
        matrix = torch.empty(size, size, dtype=self.dtype)
        for panel in panels:
            top = size - panel.shape[1]
            matrix[top : top + len(panel), top:] = panel
        matrix.diagonal().add_(regularisation * matrix.trace())
        # LAPACK reads the upper triangle of these rows as the lower one of its columns, so nothing is transposed.
        factor = torch.linalg.cholesky_ex(matrix.mT).L
        half = torch.linalg.solve_triangular(factor, right.mT, upper=False)
        return torch.linalg.solve_triangular(factor.mT, half, upper=True).mT
