"""The paper's operator as heap runs it, and its loss, for Burgers with ∂t u ≤ 0.1. The constraint's rows are A = −J."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from .jacobians import Factored
from .network import HORIZON, Ansatz, Array, Namespace, assemble, encode

STEPS, COLUMNS, HIDDEN, BLOCKS, CAP = 3, 20, 1000, 5, 0.1
SCALARS = 4 * STEPS + 2
CONTROLS = SCALARS + 2 * COLUMNS + 3 * STEPS * COLUMNS**2  # x⁰ comes after these

# Calls the second if the first holds, and otherwise the third.
Branch = Callable[[Array, Callable[[], Array], Callable[[], Array]], Array]


class Layer(NamedTuple):
    weights: Array
    bias: Array

    def inputs(self) -> int:
        return int(self.weights.shape[0])

    def apply(self, x: Array) -> Array:
        return x @ self.weights + self.bias


class Constants(NamedTuple):
    ansatz: Ansatz
    probe: Array  # where the power iteration starts
    box: float
    layers: list[Layer]


class Qp(NamedTuple):
    jacobian: Factored
    target: Array
    bounds: Array
    box: float


def layers_of(flat: Array, inputs: int, parameters: int) -> list[Layer]:
    """From heap's flat weights."""
    sizes = [inputs] + [HIDDEN] * (BLOCKS + 1) + [CONTROLS + parameters]
    layers = []
    for rows, columns in pairwise(sizes):
        matrix, flat = flat[: (rows + 1) * columns].reshape(rows + 1, columns), flat[(rows + 1) * columns :]
        layers.append(Layer(matrix[:-1], matrix[-1]))
    return layers


def hypernetwork(xp: Namespace, layers: list[Layer], theta: Array, masks: Array = None) -> Array:
    """At t = 0 and for a family of one, so that of the inputs after θ only the time is not zero."""
    parameters = theta.shape[-1]
    context = xp.zeros_like(theta[:, : layers[0].inputs() - parameters])
    inputs = xp.concatenate([0.1 * xp.tanh(theta), context[:, :1] - 0.05 * math.sqrt(parameters), context[:, 1:]], -1)
    hidden = layers[0].apply(inputs).clip(min=0)
    for index, layer in enumerate(layers[1:-1]):
        branch = layer.apply(hidden).clip(min=0)
        hidden = hidden + (branch if masks is None else branch * masks[index])
    return layers[-1].apply(hidden)


def qp_of(xp: Namespace, form: type[Factored], constants: Constants, theta: Array, x: Array) -> Qp:
    ansatz = constants.ansatz
    blocks, target, weight = assemble(xp, ansatz, theta, encode(xp, ansatz, x), x.shape[-2])
    return Qp(form(xp, blocks), target, -CAP * weight, constants.box)


def squares(x: Array) -> Array:
    return (x * x).sum(-1)[..., None]


def norm_estimate(xp: Namespace, qp: Qp, probe: Array) -> Array:
    """‖Q‖, which is also ‖A‖², by three power iterations from `probe`."""
    points = probe.shape[-1]
    image, size = xp.broadcast_to(probe, qp.target.shape), math.sqrt(points)
    for _ in range(3):
        image = qp.jacobian.times(qp.jacobian.transposed_times(image) / (points * size + 1e-30))
        size = xp.sqrt(squares(image))
    return 1.1 * size + 1e-20


def last_step(xp: Namespace, branch: Branch, qp: Qp, x: Array, pull: Array) -> Array:
    """The mean of clip(X − Jᵀ R), from the mean of R alone if a bound on the rest shows that the box cannot bind."""
    jacobian, _, _, box = qp
    mean = pull.mean(-2)[..., None, :]
    moved = x - jacobian.transposed_times(mean)
    row_sizes = reduce(xp.maximum, (xp.amax(abs(a), -2) * xp.amax(abs(d), -2) for a, d in jacobian.blocks))
    reach = xp.amax(abs(moved), -1) + (abs(pull - mean) * row_sizes[..., None, :]).sum(-1)
    return branch(
        reach.max() < box,
        lambda: moved.mean(-2),
        lambda: (x - jacobian.transposed_times(pull)).clip(-box, box).mean(-2),
    )


def unroll(xp: Namespace, branch: Branch, qp: Qp, probe: Array, controls: Array) -> Array:
    """The velocity. Like heap it keeps J X̄ rather than X̄, and uses the low rank of the first step and the last."""
    jacobian, target, bounds, box = qp
    scalars = controls[..., :SCALARS, None, None]
    spreads = 1 + controls[..., SCALARS : SCALARS + 2 * COLUMNS, None]
    spread_x, spread_y = spreads[..., :COLUMNS, :], spreads[..., COLUMNS:, :]
    mixes = controls[..., SCALARS + 2 * COLUMNS : CONTROLS].reshape(*controls.shape[:-1], -1, COLUMNS, COLUMNS)
    mixes = mixes.mT + xp.eye(COLUMNS, dtype=controls.dtype)
    start = controls[..., None, CONTROLS:]

    unit = 1 / (norm_estimate(xp, qp, probe) * probe.shape[-1])
    etas = [0.99 * (k + 2) / (1 + math.hypot(1, k + 2)) for k in range(STEPS)]
    taus = [eta * xp.exp(scalars[..., k, :, :]) * unit for k, eta in enumerate(etas)]
    betas = [2 / (k + 2) + scalars[..., 2 * STEPS + k, :, :] for k in range(STEPS)]

    seed = jacobian.times(start)
    dual = scalars[..., -2, :, :] * (bounds + seed).clip(min=0) + scalars[..., -1, :, :] * (bounds + target).clip(min=0)
    pulled = jacobian.transposed_times(xp.concatenate([seed, dual, -target], -2))
    shares = [mixes[..., 0, :, :] @ spread_x, mixes[..., 1, :, :] @ spread_y, xp.ones_like(spread_x)]
    weights = xp.concatenate([spread_x, -taus[0] * xp.concatenate(shares, -1)], -1)
    free = weights @ xp.concatenate([start, pulled], -2)
    x, y = free.clip(-box, box), spread_y * dual
    before = average = spread_x * seed
    image = branch(
        abs(free).max() < box,
        lambda: weights @ xp.concatenate([seed, jacobian.times(pulled)], -2),
        lambda: jacobian.times(x),
    )
    for k in range(1, STEPS):
        on_primal, on_middle, on_dual = (mixes[..., 3 * k + i, :, :] for i in (-1, 0, 1))
        sigma = etas[k - 1] * xp.exp(scalars[..., STEPS + k - 1, :, :])
        gamma = (k - 1) / k + scalars[..., 3 * STEPS + k - 1, :, :]
        y = (y + sigma * bounds + (sigma * on_primal) @ (image + gamma * (image - before))).clip(min=0)
        average = average + betas[k - 1] * (image - average)
        pull = taus[k] * (on_middle @ (average + betas[k] * (image - average)) + on_dual @ y - target)
        if k < STEPS - 1:
            x = (x - jacobian.transposed_times(pull)).clip(-box, box)
            before, image = image, jacobian.times(x)
    return last_step(xp, branch, qp, x, pull) + start[..., 0, :] * (1 - spread_x.mean(-2))


def loss(qp: Qp, velocity: Array) -> Array:
    """The sum over the members, with the paper's weights."""
    image = qp.jacobian.times(velocity[..., None, :])
    size = squares(qp.target) + (1e-3 / HORIZON) ** 2 * image.shape[-1]
    residual = squares(image - qp.target) / size
    violation = squares((image + qp.bounds).clip(min=0)) / (squares(image) + 1e-2 * size)
    excess = squares((abs(velocity) - qp.box).clip(min=0)) / (squares(velocity) + 1e-6 * qp.box**2)
    return (0.01 * residual + violation).sum() + 10 * excess.sum()
