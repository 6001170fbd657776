"""Times one evaluation of the HEAP operator in PyTorch at the paper's shape.

usage: torch_peer.py [DIM ...]      (needs torch; uses the GPU when there is one)
Prints one JSON line per dimension: milliseconds per sample per evaluation.
  autograd: how the field writes it (per-point Jacobian and Laplacian by autograd, dense products)
  by_hand:  the best plain PyTorch (closed-form derivatives, dense Jacobian, Q never formed)
"""

import ctypes
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

POINTS, WIDTH, EXTEND, LAYERS, HIDDEN = 1000, 40, 20, 3, 1000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH = 64 if DEVICE == "cuda" else 8
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4

# The Jacobian, u, its gradient and its Laplacian.
Assembly = tuple[Tensor, Tensor, Tensor, Tensor]


def blocks(theta: Tensor, dim: int) -> list[Tensor]:
    shapes = [(dim + 1, WIDTH), (WIDTH + 1, WIDTH), (WIDTH + 1, 1)]
    parts = torch.split(theta, [a * b for a, b in shapes], -1)
    return [torch.unflatten(p, -1, s) for p, s in zip(parts, shapes, strict=True)]


def value(theta: Tensor, x: Tensor) -> Tensor:
    w0, w1, w2 = blocks(theta, x.shape[-1])
    h = torch.tanh(x @ w0[..., :-1, :] + w0[..., -1:, :])
    h = torch.tanh(h @ w1[..., :-1, :] + w1[..., -1:, :])
    return (h @ w2[..., :-1, :] + w2[..., -1:, :])[..., 0]


def assemble_autograd(theta: Tensor, x: Tensor) -> Assembly:
    point = torch.func.grad(lambda th, p: value(th, p[None])[0])
    jac = torch.vmap(torch.vmap(point, (None, 0)))(theta, x)
    with torch.enable_grad():
        x = x.clone().requires_grad_()
        u = value(theta, x)
        grad = torch.autograd.grad(u.sum(), x, create_graph=True)[0]
        lap = torch.zeros_like(u)
        for i in range(x.shape[-1]):
            lap += torch.autograd.grad(grad[..., i].sum(), x, retain_graph=True)[0][..., i]
    return jac, u.detach(), grad.detach(), lap


def pad(a: Tensor) -> Tensor:
    return torch.cat([a, torch.ones_like(a[..., :1])], -1)


def outer(a: Tensor, d: Tensor) -> Tensor:
    return (a[..., None] * d[..., None, :]).flatten(-2)


def assemble_by_hand(theta: Tensor, x: Tensor) -> Assembly:
    w0, w1, w2 = blocks(theta, x.shape[-1])
    a0 = pad(x)
    h1 = torch.tanh(a0 @ w0)
    h2 = torch.tanh(pad(h1) @ w1)
    s1, s2 = 1 - h1 * h1, 1 - h2 * h2
    d2 = w2[:, :-1].mT * s2
    g1 = d2 @ w1[:, :-1].mT
    d1 = g1 * s1
    tangents = (w0[:, None, :-1] * s1[:, :, None]).flatten(1, 2) @ w1[:, :-1]
    norms = torch.unflatten(tangents, 1, (x.shape[1], -1)).square().sum(2)
    lap = -2 * ((h1 * d1 * w0[:, :-1].square().sum(1, keepdim=True)).sum(-1) + (h2 * d2 * norms).sum(-1))
    jac = torch.cat([outer(a0, d1), outer(pad(h1), d2), pad(h2)], -1)
    return jac, (pad(h2) @ w2)[..., 0], d1 @ w0[:, :-1].mT, lap


def evaluate(
    assemble: Callable[[Tensor, Tensor], Assembly], theta: Tensor, x: Tensor, net: list[torch.nn.Linear]
) -> Tensor:
    dim, n = x.shape[-1], theta.shape[-1]
    jac, u, grad, lap = assemble(theta, x)
    force = (0.5 * dim * dim * lap + dim * (u - (2 + dim) / (2 * dim)) * grad.sum(-1))[..., None]
    h = torch.relu(net[0](theta))
    for layer in net[1:-1]:
        h = h + torch.relu(layer(h))
    x0, we, mix = torch.split(net[-1](h), [n, EXTEND, 3 * LAYERS * EXTEND * EXTEND], -1)
    mix = torch.unflatten(mix, -1, (LAYERS, 3, EXTEND, EXTEND))
    state = x0[..., None] * (1 + we[:, None])
    image = mean_image = jac @ state
    dual = torch.zeros_like(image)
    for k in range(LAYERS):
        pull = (0.5 * (mean_image + image)) @ mix[:, k, 0] - force + dual @ mix[:, k, 1]
        state = (state - 1e-5 * (jac.mT @ pull)).clamp(-1, 1)
        if k == LAYERS - 1:
            break
        moved = jac @ state
        dual = torch.relu(dual + 0.1 * ((1.5 * moved - 0.5 * image) @ mix[:, k, 2] - 0.1))
        image, mean_image = moved, 0.5 * (mean_image + moved)
    return (state - x0[..., None] * we[:, None]).mean(-1)


def seconds(call: Callable[[], Tensor]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        call().sum().item()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def measure(dim: int) -> dict[str, float]:
    n = (dim + 1) * WIDTH + (WIDTH + 1) * (WIDTH + 1)
    sizes = [n] + [HIDDEN] * 6 + [n + EXTEND + 3 * LAYERS * EXTEND * EXTEND]
    net = [torch.nn.Linear(a, b) for a, b in pairwise(sizes)]
    theta, x = 0.2 * torch.randn(BATCH, n), torch.randn(BATCH, POINTS, dim)
    for a, b in zip(assemble_autograd(theta, x), assemble_by_hand(theta, x), strict=True):
        if torch.dist(a, b) >= 1e-4 * torch.linalg.vector_norm(a):
            raise RuntimeError("the two assemblies disagree")
    row: dict[str, float] = {"dim": dim, "parameters": n}
    for name, assemble in [("autograd", assemble_autograd), ("by_hand", assemble_by_hand)]:
        row[name] = round(1e3 * seconds(partial(evaluate, assemble, theta, x, net)) / BATCH, 4)
    return row


def main() -> None:
    torch.set_default_device(DEVICE)
    # Keep freed memory in the process (glibc), or page faults would nearly double PyTorch's time.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    with torch.no_grad():
        square = torch.randn(2048, 2048)
        gflops = round(2 * 2048**3 / seconds(lambda: square @ square) / 1e9)
        print(json.dumps({"device": DEVICE, "sgemm_gflops": gflops}))
        for dim in [int(word) for word in sys.argv[1:]] or [5, 20, 100]:
            print(json.dumps(measure(dim)), flush=True)


if __name__ == "__main__":
    main()
