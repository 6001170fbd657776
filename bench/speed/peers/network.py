"""The tanh network of two hidden layers on Burgers' equation, with every derivative in closed form.

Points run along the last axis, and any leading axes are a batch.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = Any
Namespace: TypeAlias = Any

WIDTH, HORIZON = 40, 0.2


class Ansatz(NamedTuple):
    """u = offset + scale · network(matrix x − centre), the matrix being a number or one row."""

    matrix: Array
    centre: Array
    offset: Array
    scale: Array


class Block(NamedTuple):
    """One layer's share of the Jacobian: at each point, the outer product of its inputs and its deltas."""

    inputs: Array
    deltas: Array


def with_ones(xp: Namespace, rows: Array) -> Array:
    return xp.concatenate([rows, xp.ones_like(rows[..., :1, :])], -2)


def encode(xp: Namespace, ansatz: Ansatz, x: Array) -> Array:
    return with_ones(xp, (x * ansatz.matrix if ansatz.matrix.ndim == 0 else ansatz.matrix @ x) - ansatz.centre)


def layers(theta: Array) -> tuple[Array, Array, Array]:
    """Each is [inputs + 1, outputs], with the biases last."""
    batch, first, last = theta.shape[:-1], -((WIDTH + 1) ** 2), -(WIDTH + 1)
    return (
        theta[..., :first].reshape(*batch, -1, WIDTH),
        theta[..., first:last].reshape(*batch, -1, WIDTH),
        theta[..., last:, None],
    )


def forward(xp: Namespace, theta: Array, features: Array) -> tuple[Array, Array, Array]:
    """The inputs of the second and the last layer, and the output."""
    w0, w1, w2 = layers(theta)
    a1 = with_ones(xp, xp.tanh(w0.mT @ features))
    a2 = with_ones(xp, xp.tanh(w1.mT @ a1))
    return a1, a2, w2.mT @ a2


def value(xp: Namespace, ansatz: Ansatz, theta: Array, features: Array) -> Array:
    return ansatz.offset + ansatz.scale * forward(xp, theta, features)[2]


def factors(xp: Namespace, ansatz: Ansatz, theta: Array, features: Array) -> tuple[list[Block], Array, Array]:
    """The blocks of weight · ∂u/∂θ, then u and that weight."""
    _, w1, w2 = layers(theta)
    a1, a2, output = forward(xp, theta, features)
    emphasis = (1 + output * output / 4) ** -0.5
    d2 = emphasis * w2[..., :-1, :] * (1 - a2[..., :-1, :] ** 2)
    d1 = (w1[..., :-1, :] @ d2) * (1 - a1[..., :-1, :] ** 2)
    blocks = [Block(features, d1), Block(a1, d2), Block(a2, emphasis)]
    return blocks, ansatz.offset + ansatz.scale * output, emphasis / ansatz.scale


def squared_tangents(w0: Array, w1: Array, slopes: Array) -> Array:
    """For each unit of the second layer, the squared gradient of its argument by the features."""
    batch, count = w0.shape[:-2], w0.shape[-2]
    if count <= WIDTH // 2:
        tangents = (w0[..., :, None, :] * w1.mT[..., None, :, :]).reshape(*batch, -1, WIDTH) @ slopes
        return (tangents.reshape(*batch, count, WIDTH, -1) ** 2).sum(-3)
    # A quadratic form in the first layer's slopes, whose cost does not grow with the features.
    a, b = np.triu_indices(WIDTH)
    overlaps = w0.mT @ w0
    form = (2 * overlaps[..., a, b])[..., None] * w1[..., a, :] * w1[..., b, :]
    diagonal = (w0 * w0).sum(-2)[..., None] * w1 * w1
    return form.mT @ (slopes[..., a, :] * slopes[..., b, :]) - diagonal.mT @ (slopes * slopes)


def assemble(
    xp: Namespace, ansatz: Ansatz, theta: Array, features: Array, dim: int
) -> tuple[list[Block], Array, Array]:
    """The blocks of the Jacobian, the right-hand side and the rows' weight, which the first two include."""
    blocks, u, weight = factors(xp, ansatz, theta, features)
    w0, w1, _ = (w[..., :-1, :] for w in layers(theta))
    h1, h2 = (block.inputs[..., :-1, :] for block in blocks[1:])
    d1, d2 = blocks[0].deltas, blocks[1].deltas
    first = (w0 * w0).sum(-2)[..., None, :] @ (h1 * d1)
    second = (h2 * d2 * squared_tangents(w0, w1, 1 - h1 * h1)).sum(-2)[..., None, :]
    diffusion = -dim * dim * (ansatz.matrix**2).sum() * (first + second)
    slope = ansatz.matrix.sum() * (w0.sum(-2)[..., None, :] @ d1)
    return blocks, diffusion + dim * (u - (2 + dim) / (2 * dim)) * slope, weight


def spread_points(xp: Namespace, uniform: Array, normal: Array, time: Array) -> Array:
    """[−1, 1]^d, spread by the diffusion still to come. `uniform` has three rows more than `normal`."""
    dim = normal.shape[-2]
    own, (age, alignment, diagonal) = uniform[..., :dim, :], (uniform[..., dim + i, None, :] for i in range(3))
    start = own + xp.clip(2 - 8 * alignment, 0, 1) * (diagonal - own)
    return 2 * start - 1 + dim * xp.sqrt(2 * (1.05 * HORIZON - time) * age) * normal
