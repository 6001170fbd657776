"""A deep BSDE solver in JAX for `∂t u = ½Δu − ½|∇u|² + V(x)`, at given points.

One network gives `Z = ∇u` at all times (Han, Jentzen and E, 2018, with shared weights). The paths drift by `−Z`, and
the loss is the variance of what each path makes of the starting value (Nüsken and Richter, 2021). The mean of that is
then wrong only by the square of the network's error. It does not use the Cole–Hopf transform.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .contract import Numbers

Function = Callable[[Any], Any]  # of points along the last axis
Layers = list[tuple[Any, Any]]
PIECE = 16  # paths from each point at a time


class Equation(NamedTuple):
    initial: Function
    source: Function
    horizon: float


class Effort(NamedTuple):
    width: int
    iterations: int
    paths: int  # from each point, for the final mean
    steps: int = 16  # in training
    final_steps: int = 32  # and twice as many
    batch: int = 4  # paths from each point in an iteration
    learning_rate: float = 1e-2


def control(problem: dict[str, Any]) -> Equation:
    """The formulas of `bench/general/control_*.json`."""
    B, m, k, c, p = (jnp.array(problem["constants"][name]) for name in "Bmkcp")
    return Equation(
        lambda x: jnp.log(0.1 + jnp.mean((x @ B.T - m) ** 2, -1)) + jnp.tanh(x @ k.T + p) @ c,
        lambda x: jnp.zeros(x.shape[:-1]),
        problem["horizon"],
    )


def wells(problem: dict[str, Any]) -> Equation:
    """The formulas of `bench/general/wells_*.json`."""
    R, a, b, c, p = (jnp.array(problem["constants"][name]) for name in "Rabcp")
    return Equation(
        lambda x: jnp.sqrt(0.25 + ((x @ R.T) ** 2 - 4 * b) ** 2) @ a,
        lambda x: (1 + jnp.cos(2 * x @ R.T + p)) @ c,
        problem["horizon"],
    )


class Solver:
    """Compiles when it is made. A call trains from scratch, and returns the values at the points."""

    def __init__(self, equation: Equation, points: Numbers, effort: Effort) -> None:
        self.equation, self.points, self.effort = equation, jnp.array(points), effort
        self.compiled_iteration, self.compiled_mean = jax.jit(self.iteration), jax.jit(self.mean)
        self.solve(0, 1, PIECE)

    def __call__(self, seed: int) -> Numbers:
        return self.solve(seed, self.effort.iterations, self.effort.paths)

    def solve(self, seed: int, iterations: int, paths: int) -> Numbers:
        # NumPy draws the noise: JAX's generator adds seconds to the compilation.
        random, effort = np.random.default_rng(seed), self.effort

        def noise(steps: int, count: int) -> Numbers:
            return random.standard_normal((steps, count, *self.points.shape), np.float32)

        layers = self.untrained(random)
        state = layers, *2 * [jax.tree.map(np.zeros_like, layers)]
        for count in range(1, iterations + 1):
            rate = effort.learning_rate * min(count / 20, 1) * (1 - count / (iterations + 1))
            rate *= (1 - 0.99**count) ** 0.5 / (1 - 0.9**count)
            state = self.compiled_iteration(*state, noise(effort.steps, effort.batch), rate)
        means = [self.compiled_mean(state[0], noise(2 * effort.final_steps, PIECE)) for _ in range(paths // PIECE)]
        values: Numbers = np.mean(means, axis=0, dtype=float)
        return values

    def untrained(self, random: np.random.Generator) -> Layers:
        dim, width = self.points.shape[1], self.effort.width
        shapes = [(3 * dim + 2, width, 1.0), (width, width, 1.0), (width, 3 * dim, 0.01)]
        return [
            (random.normal(0, scale / inputs**0.5, (inputs, outputs)).astype("f"), np.zeros(outputs, "f"))
            for inputs, outputs, scale in shapes
        ]

    def features(self, x: Any, left: Any) -> Any:
        """The point, the slopes of the data there, and the share of the horizon that is left."""
        slopes = [jax.grad(lambda y, f=f: f(y).sum())(x) for f in (self.equation.initial, self.equation.source)]
        time = jnp.broadcast_to(left, (*x.shape[:-1], 1))
        return jnp.concatenate([x, *slopes, 2 * time - 1, jnp.sqrt(time)], -1)

    def gradient(self, layers: Layers, features: Any) -> Any:
        """`Z`. It is the initial condition's slope where no time is left."""
        hidden, dim = features, self.points.shape[1]
        for weights, biases in layers[:-1]:
            hidden = hidden @ weights + biases
            hidden = hidden * (1 + hidden * jax.lax.rsqrt(1 + hidden**2)) / 2  # like SiLU, with no exponential
        own, of_initial, of_source = jnp.split(hidden @ layers[-1][0] + layers[-1][1], 3, -1)
        initial, source, root = features[..., dim : 2 * dim], features[..., 2 * dim : 3 * dim], features[..., -1:]
        return initial + root * (own + of_initial * initial + of_source * root * source)

    def grid(self, steps: int) -> tuple[Any, Any]:
        """The share of the horizon left at each step's start, and its length. The last are the shortest."""
        left = np.linspace(1, 0, steps + 1) ** 1.5
        return jnp.array(left[:-1]), jnp.array(-np.diff(left) * self.equation.horizon)

    def walk(self, layers: Layers, noise: Any) -> tuple[Any, Any]:
        """For standard normals by step, path, point and axis: each path's value, and its features."""

        def step(state: tuple[Any, Any], inputs: tuple[Any, Any, Any]) -> tuple[tuple[Any, Any], Any]:
            (x, total), (left, dt, normals) = state, inputs
            features = self.features(x, left)
            z, dw = self.gradient(layers, features), jnp.sqrt(dt) * normals
            total += self.equation.source(x) * dt + jnp.sum(z * (z * dt / 2 - dw), -1)
            return (x - z * dt + dw, total), features

        start = jnp.broadcast_to(self.points, noise.shape[1:]), jnp.zeros(noise.shape[1:-1])
        (x, total), features = jax.lax.scan(step, start, (*self.grid(len(noise)), noise))
        return total + self.equation.initial(x), features

    def iteration(self, layers: Layers, first: Layers, second: Layers, noise: Any, rate: Any) -> tuple[Layers, ...]:
        """One step of Adam, whose two moments follow the layers."""
        values, features = self.walk(layers, noise)
        # With the paths held, the slope of a path's value in its Z is just −dW.
        pull = (values.mean(0) - values)[..., None] * jnp.sqrt(self.grid(len(noise))[1])[:, None, None, None] * noise
        (slope,) = jax.vjp(lambda own: self.gradient(own, features), layers)[1](pull)
        first = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, first, slope)
        second = jax.tree.map(lambda old, new: 0.99 * old + 0.01 * new**2, second, slope)
        return jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, first, second), first, second

    def mean(self, layers: Layers, noise: Any) -> Any:
        """Extrapolated to a vanishing step, from the same paths with half the steps."""
        lengths = self.grid(len(noise))[1].reshape(-1, 2, 1, 1, 1)
        coarse = (jnp.sqrt(lengths) * noise.reshape(-1, 2, *noise.shape[1:])).sum(1) / jnp.sqrt(lengths.sum(1))
        return (2 * self.walk(layers, noise)[0] - self.walk(layers, coarse)[0]).mean(0)
