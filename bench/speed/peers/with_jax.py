"""The JAX peers: the operator and the Gram solve, each compiled as one program."""

from collections.abc import Callable
from functools import cache
from typing import cast

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from . import gram_solve
from .gram_solve import Effort, Inputs, State
from .heap_operator import Constants, hypernetwork, qp_of, unroll
from .jacobians import Factored
from .network import Ansatz, Array

jax.config.update("jax_enable_x64", True)


def velocities(constants: Constants, theta: Array, x: Array) -> Array:
    """One member at a time, so that its arrays stay in the cache: `vmap` takes more than twice as long."""

    def member(inputs: tuple[Array, Array, Array]) -> Array:
        return unroll(jnp, lax.cond, qp_of(jnp, Factored, constants, *inputs[:2]), constants.probe, inputs[2])

    return lax.map(member, (theta, x, hypernetwork(jnp, constants.layers, theta)))


@cache
def shared_among(workers: int) -> tuple[Callable[..., Array], tuple[Array, ...]]:
    """`velocities`, compiled, and the places of its arguments."""
    mesh = Mesh(jax.devices()[:workers], "members")
    specs = PartitionSpec(), PartitionSpec("members"), PartitionSpec("members")
    compiled = jax.jit(jax.shard_map(velocities, mesh=mesh, in_specs=specs, out_specs=specs[1]))
    return compiled, tuple(NamedSharding(mesh, spec) for spec in specs)


def operator(workers: int, constants: Constants, theta: Array, x: Array) -> Callable[[], Array]:
    """With one worker, XLA's threads share each operation. With more, they share the members."""
    compiled, places = shared_among(workers)
    placed = jax.device_put((constants._replace(box=jnp.float32(constants.box)), theta, x), places)
    return lambda: compiled(*placed).block_until_ready()


class Solver:
    """The Gram solve; it is its own `gram_solve.Library`."""

    xp = jnp

    def __init__(self, precision: str) -> None:
        self.dtype = jnp.dtype(precision)

        def fresh(seed: int, dim: int, points: int, symmetry: bool, effort: Effort) -> tuple[Ansatz, Array]:
            inputs = gram_solve.fresh_inputs(self, jax.random.key(seed), dim, points, effort.steps, symmetry)
            return inputs.ansatz, gram_solve.solve(self, inputs, effort)

        self.compiled = jax.jit(fresh, static_argnums=(1, 2, 3))

    def replay(self, ansatz: Ansatz, start: Array, fit_points: Array, step_points: Array, effort: Effort) -> Array:
        def recorded(ansatz: Ansatz, start: Array, fit_points: Array, step_points: Array) -> Array:
            return gram_solve.solve(
                self, Inputs(ansatz, start, fit_points.__getitem__, step_points.__getitem__), effort
            )

        return jax.jit(recorded)(*jax.tree.map(self.array, (ansatz, start, fit_points, step_points)))

    def __call__(self, seed: int, dim: int, points: int, symmetry: bool, effort: Effort) -> tuple[Ansatz, Array]:
        return cast(tuple[Ansatz, Array], jax.block_until_ready(self.compiled(seed, dim, points, symmetry, effort)))

    def array(self, numbers: Array) -> Array:
        return jnp.asarray(numbers, self.dtype)

    def loop(self, going: Callable[[State], Array], body: Callable[[State], State], state: State) -> State:
        return cast(State, lax.while_loop(going, body, state))

    def branch(self, condition: Array, then: Callable[[], State], otherwise: Callable[[], State]) -> State:
        return cast(State, lax.cond(condition, then, otherwise))

    def gradient(self, function: Callable[[Array], Array], x: Array) -> Array:
        return jax.grad(function)(x)

    def uniform(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array:
        return self.array(jax.random.uniform(jax.random.fold_in(key, 2 * stream), shape, jnp.float32))

    def normal(self, key: Array, stream: Array, shape: tuple[int, ...]) -> Array:
        return self.array(jax.random.normal(jax.random.fold_in(key, 2 * stream + 1), shape, jnp.float32))

    def solve_damped(self, panels: list[Array], regularisation: Array, right: Array) -> Array:
        size = right.shape[-1]
        damping = regularisation * sum(jnp.trace(panel) for panel in panels)
        damped = [panel + damping * jnp.eye(*panel.shape, dtype=self.dtype) for panel in panels]
        matrix = jnp.concatenate([jnp.pad(panel, ((0, 0), (size - panel.shape[1], 0))) for panel in damped])
        factor = lax.linalg.cholesky(matrix.T, symmetrize_input=False)
        return jax.scipy.linalg.cho_solve((factor, True), right.T).T
