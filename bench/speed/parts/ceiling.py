"""The best rate that any library here reaches on a product of two large matrices."""

from collections.abc import Callable
from functools import cache

import jax
import numpy as np
import torch

from ..harness import Harness
from ..page import Section, table


@cache
def products(harness: Harness) -> tuple[dict[str, Callable[[], float]], int]:
    """Each library's way to time one, and its operations."""
    size = 2048 if harness.rough else 3072
    array = np.random.default_rng(0).standard_normal((size, size), np.float32)
    tensor, on_jax = torch.from_numpy(array), jax.device_put(array)

    def timed(call: Callable[[], object]) -> Callable[[], float]:
        call()
        return lambda: harness.seconds(call)

    contenders = {
        "heap's `matmul`": lambda: harness.heap(f"Sgemm/{size}").seconds,
        "NumPy's OpenBLAS": timed(lambda: array @ array),
        "PyTorch": timed(lambda: tensor @ tensor),
        "JAX": timed(lambda: (on_jax @ on_jax).block_until_ready()),
    }
    return contenders, 2 * size**3


@cache
def rates(harness: Harness) -> dict[str, float]:
    """In FLOP/s."""
    contenders, operations = products(harness)
    return {name: operations / timing.best for name, timing in harness.in_turns(contenders, 30).items()}


def fastest_product(harness: Harness) -> tuple[Callable[[], float], int]:
    """To take turns with something else, as the machine's rate drifts."""
    contenders, operations = products(harness)
    return contenders[max(contenders, key=rates(harness).__getitem__)], operations


def ceiling(harness: Harness) -> float:
    return max(rates(harness).values())


def run(harness: Harness) -> Section:
    found = rates(harness)
    return Section(table(["", *found], [["SGEMM, GFLOP/s", *(rate / 1e9 for rate in found.values())]]))
