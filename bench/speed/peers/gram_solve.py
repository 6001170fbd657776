"""heap's solve of Burgers' front: the choice of the ansatz, the Gauss-Newton fit, and RK4 on the Gram solver."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from .jacobians import Factored
from .network import HORIZON, WIDTH, Ansatz, Array, Block, Namespace, assemble, encode, factors, spread_points, value

SHIFT, PANEL = 0.22, 128
State = TypeVar("State")


class Effort(NamedTuple):
    """What an accuracy means in heap, and the number of time steps."""

    iterations: float
    tolerance: float
    first_regularisation: float
    least_regularisation: float
    softness: float
    step_regularisation: float
    steps: int


class Library(Protocol):
    """What PyTorch and JAX spell differently, in one precision."""

    xp: Namespace

    def array(self, numbers: Array) -> Array: ...
    def loop(self, going: Callable[[State], Array], body: Callable[[State], State], state: State) -> State: ...
    def branch(self, condition: Array, then: Callable[[], State], otherwise: Callable[[], State]) -> State: ...
    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array: ...
    def uniform(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array: ...
    def normal(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array: ...

    def solve_damped(self, panels: list[Array], regularisation: Array, right: Array) -> Array:
        """By Cholesky. The panels hold the matrix's rows from the diagonal on; the damping is relative to its trace."""


class Inputs(NamedTuple):
    """All that is random in a solve."""

    ansatz: Ansatz
    start: Array
    fit_points: Callable[[Array], Array]  # of an iteration
    step_points: Callable[[Array], Array]


def front(xp: Namespace, x: Array, time: float = 0) -> Array:
    return 1 / (1 + xp.exp(time - SHIFT - x.mean(-2)[..., None, :]))


def design(library: Library, x: Array, symmetry: bool) -> Ansatz:
    """The scales, and the direction along which the front varies. heap also probes the equation, and for jumps."""
    xp = library.xp

    def deviation(numbers: Array) -> Array:
        return xp.sqrt(((numbers - numbers.mean()) ** 2).mean())

    values, matrix = front(xp, x), library.array(1)
    if symmetry:
        slopes = library.gradient(lambda y: front(xp, y).sum(), x[:, :256])
        matrix = slopes[:, (slopes * slopes).sum(0).argmax()][None]
    features = matrix @ x if symmetry else x
    unit = 1 / deviation(features)
    return Ansatz(matrix * unit, features.mean() * unit, values.mean(), deviation(values))


def fresh_inputs(library: Library, key: Array, dim: int, points: int, steps: Array, symmetry: bool) -> Inputs:
    def draw(stream: Array, count: int, time: Array) -> Array:
        uniform, normal = library.uniform(key, stream, (dim + 3, count)), library.normal(key, stream, (dim, count))
        return spread_points(library.xp, uniform, normal, library.array(time))

    features = 1 if symmetry else dim
    spreads = [(features**-0.5, features * WIDTH), (1, WIDTH), (WIDTH**-0.5, WIDTH**2), (0.2, WIDTH)]
    spreads += [(WIDTH**-0.5, WIDTH), (0.2, 1)]
    noise = library.normal(key, 1, (sum(count for _, count in spreads),))
    start = noise * library.xp.concatenate([spread * library.xp.ones_like(noise[:count]) for spread, count in spreads])
    return Inputs(
        design(library, draw(0, 1024, 0), symmetry),
        start,
        lambda iteration: draw(2 + 2 * iteration, points, 0),
        lambda step: draw(3 + 2 * step, points, HORIZON * step / steps),
    )


def least_squares(library: Library, blocks: list[Block], target: Array, regularisation: Array) -> Array:
    """From half of J Jᵀ = Σ (inputsᵀ inputs) ∘ (deltasᵀ deltas), in panels that stay in the cache."""
    panels = []
    for top in range(0, target.shape[-1], PANEL):
        first, *others = (math.prod(f[:, top : top + PANEL].mT @ f[:, top:] for f in block) for block in blocks)
        panels.append(sum(others, first))
    rounding = float(library.xp.finfo(target.dtype).eps) / math.sqrt(target.shape[-1])
    regularisation = regularisation.clip(min=10 * rounding)
    return Factored(library.xp, blocks).transposed_times(library.solve_damped(panels, regularisation, target))[0]


def search_line(
    library: Library, loss_at: Callable[[Array], Array], longest: Array, loss: Array
) -> tuple[Array, Array]:
    """The longest of six halved lengths that lowers the loss, or 0, and the loss there."""
    length, reached = library.loop(
        lambda state: ~(state[1] < loss) & (state[0] > longest / 24),
        lambda state: (state[0] / 2, loss_at(state[0] / 2)),
        (2 * longest, loss),
    )
    return library.xp.where(reached < loss, length, 0), library.xp.where(reached < loss, reached, loss)


class Fit(NamedTuple):
    iteration: Array
    theta: Array
    regularisation: Array
    reached: Array


def fit(library: Library, inputs: Inputs, effort: Effort) -> Array:
    xp, ansatz = library.xp, inputs.ansatz

    def iterate(state: Fit) -> Fit:
        x = inputs.fit_points(state.iteration)
        features, wanted = encode(xp, ansatz, x), front(xp, x)
        blocks, u, weight = factors(xp, ansatz, state.theta, features)

        def loss_of(values: Array) -> Array:
            return xp.sqrt((((wanted - values) * weight) ** 2).mean())

        def descend() -> Fit:
            step = least_squares(library, blocks, (wanted - u) * weight, state.regularisation)
            left = (effort.iterations - state.iteration) / (0.2 * effort.iterations + 1)
            longest = library.array(left + 0.1).clip(max=1)
            length, reached = search_line(
                library, lambda trial: loss_of(value(xp, ansatz, state.theta + trial * step, features)), longest, loss
            )
            old = state.regularisation
            changed = xp.where(length < longest, 3 * old, xp.where(loss > 2 * state.reached, old, 0.4 * old))
            least = (library.array(effort.softness) * loss).clip(min=library.array(effort.least_regularisation))
            theta = xp.where(length > 0, state.theta + length * step, state.theta)
            return Fit(state.iteration + 1, theta, xp.maximum(changed, least).clip(max=1), reached)

        loss = loss_of(u)
        return library.branch(
            loss <= effort.tolerance, lambda: state._replace(iteration=state.iteration + 10**6), descend
        )

    first = Fit(0, inputs.start, library.array(effort.first_regularisation), library.array(math.inf))
    return library.loop(lambda state: state.iteration < effort.iterations, iterate, first).theta


def solve(library: Library, inputs: Inputs, effort: Effort) -> Array:
    """θ at the horizon."""
    xp, ansatz = library.xp, inputs.ansatz
    length, regularisation = library.array(HORIZON / effort.steps), library.array(effort.step_regularisation)
    shares, weights = length * library.array([0, 0.5, 0.5, 1]), length / 6 * library.array([1, 2, 2, 1])

    def advance(state: tuple[Array, Array]) -> tuple[Array, Array]:
        step, theta = state
        x = inputs.step_points(step)
        features = encode(xp, ansatz, x)

        def stage(sums: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            index, slope, end = sums
            blocks, target, _ = assemble(xp, ansatz, theta + shares[index] * slope, features, x.shape[0])
            slope = least_squares(library, blocks, target, regularisation)
            return index + 1, slope, end + weights[index] * slope

        return step + 1, library.loop(lambda sums: sums[0] < 4, stage, (0, xp.zeros_like(theta), theta))[2]

    return library.loop(lambda state: state[0] < effort.steps, advance, (0, fit(library, inputs, effort)))[1]
