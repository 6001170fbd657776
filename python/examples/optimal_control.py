"""Steers a noisy system in 10 dimensions to either of two targets, and checks the optimal feedback by simulation.

The state follows dX = (A X + a) dt + σ dW under the control a, at the cost E[∫ ½|a|² dt + g(X_T)]. The least cost u,
with the time t still to go, solves ∂t u = ½σ²Δu + A x·∇u − ½|∇u|², and the best control is a = −∇u.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import heap

dim, sigma, horizon = 10, 0.4, 1.0
random = np.random.default_rng(0)
coupling = 0.3 * (np.eye(dim, k=1) - np.eye(dim, k=-1)) - 0.2 * np.eye(dim)
targets = random.uniform(-0.5, 0.5, (2, dim))
targets[:, 0] = [1, -1]


def final_cost(x: Any) -> Any:
    """It takes one point when heap records it, and many in the simulation."""
    distances = ((x[..., np.newaxis, :] - targets) ** 2).sum(axis=-1)
    return -np.log(np.exp(-distances).mean(axis=-1))


problem = heap.Problem(
    dim=dim,
    sigma=sigma,
    drift=lambda x: coupling @ x,
    rhs=lambda diffusion, drift, du: diffusion + drift - 0.5 * du @ du,
    initial=final_cost,
    horizon=horizon,
    region=(-1, 1),
)
solution = heap.solve(problem)
least = solution.at(np.zeros(dim))
print(f"least cost     {least.values:.4f} +- {least.errors:.4f}")

figure, panels = plt.subplots(1, 2, sharey=True, figsize=(9, 3.5), layout="constrained")
paths, steps = 4000, 200
step = horizon / steps
for panel, name in zip(panels, ["no control", "with feedback"], strict=True):
    x, cost, history = np.zeros((paths, dim)), np.zeros(paths), [np.zeros(40)]
    for k in range(steps):
        control = -solution.gradients(x, horizon - k * step) if name == "with feedback" else np.zeros_like(x)
        cost += 0.5 * (control**2).sum(axis=1) * step
        x = x + (x @ coupling.T + control) * step + sigma * np.sqrt(step) * random.normal(size=x.shape)
        history.append(x[:40, 0])
    cost += final_cost(x)
    print(f"{name:14} {cost.mean():.4f} +- {2 * cost.std() / np.sqrt(paths):.4f}")
    panel.plot(np.linspace(0, horizon, steps + 1), history, color="C0", linewidth=0.6, alpha=0.6)
    panel.plot([horizon] * 2, targets[:, 0], "C1*", markersize=12)
    panel.set(xlabel="time", ylabel="first coordinate", title=f"{name}: mean cost {cost.mean():.2f}")
figure.savefig("optimal_control.png")
assert abs(cost.mean() - least.values) < 0.03 * least.values, "the feedback should reach the least cost"
