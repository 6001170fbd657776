"""Trains an operator once for a family of reaction-diffusion problems, saves it, and reuses it for a sweep."""

import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import heap

dim = 20
problem = heap.Problem(
    dim=dim,
    sigma=1,
    rhs=lambda diffusion, u, growth: diffusion + growth * u * (1 - u),
    initial=lambda x: 1 / (1 + np.exp(x.sum() / np.sqrt(dim))),
    horizon=1,
    constants={"growth": 1},
)

file = Path("front_model.safetensors")
if not file.exists():
    heap.train(problem, {"constants.growth": (0.5, 2)}, steps=1500).save(file)
model = heap.Model.load(file)

rates = np.linspace(0.5, 2, 64)
members = [problem.member({"constants.growth": rate}) for rate in rates]
start = time.perf_counter()
solutions = heap.solve(members, model=model)
print(f"{len(members)} members in {time.perf_counter() - start:.2f} s with the model")

origin = np.zeros(dim)
checked = [0, 32, 63]
start = time.perf_counter()
untrained = heap.solve([members[k] for k in checked])
print(f"{len(checked)} members in {time.perf_counter() - start:.2f} s without")

values = np.array([solution.values(origin) for solution in solutions])
answers = [solution.at(origin) for solution in untrained]
miss = max(abs(values[k] / answer.values - 1) for k, answer in zip(checked, answers, strict=True))
print(f"they differ by at most {miss:.1e}")

figure, panel = plt.subplots(layout="constrained")
panel.plot(rates, values, label="the trained operator")
panel.errorbar(
    rates[checked], [own.values for own in answers], [own.errors for own in answers], fmt="o", label="refined"
)
panel.set(xlabel="growth rate", ylabel="u at the origin")
panel.legend()
figure.savefig("trained_operator.png")
assert miss < 0.01
