import matplotlib
import numpy as np
import pytest

import heap

matplotlib.use("agg")

WAVE = np.array([1.0, -0.5, 0.75])


def exact_wave(points, t):
    """Of ∂t u = ½ Δu."""
    return 2 + np.exp(-0.5 * WAVE @ WAVE * t) * np.sin(np.asarray(points, float) @ WAVE)


@pytest.fixture(scope="session")
def wave():
    problem = heap.Problem(dim=3, sigma=1, rhs="diffusion", initial=lambda x: 2 + np.sin(WAVE @ x), horizon=0.5)
    return heap.solve(problem)


@pytest.fixture(scope="session")
def american_put():
    """Longstaff and Schwartz's first example, which finite differences price at 4.4867."""
    return heap.price(heap.Market(36, 0.2, 0.06), heap.Option(lambda s: np.maximum(40 - s[0], 0), 1, "american"))


@pytest.fixture(scope="session")
def decay():
    """u = exp(−(k + ½) t) sin x₀"""
    return heap.Problem(
        dim=2,
        sigma=1,
        rhs=lambda diffusion, u, k: diffusion - k * u,
        initial=lambda x: np.sin(x[0]),
        horizon=0.5,
        constants={"k": 1},
    )


@pytest.fixture(scope="session")
def model(decay):
    return heap.train(decay, {"constants.k": (0.5, 1.5)}, steps=60, time_steps=8)


@pytest.fixture
def points():
    return np.random.default_rng(1).uniform(-1, 1, (12, 3))
