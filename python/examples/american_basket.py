"""An American put on a basket of three assets: its price, its Greeks, and where it is exercised."""

import matplotlib.pyplot as plt
import numpy as np

import heap

weights = np.array([0.5, 0.3, 0.2])
market = heap.Market(
    spots=[100, 95, 105],
    volatilities=[0.2, 0.35, 0.25],
    rate=0.06,
    correlation=[[1, 0.5, 0.2], [0.5, 1, 0.3], [0.2, 0.3, 1]],
)
option = heap.Option(lambda s: np.maximum(100 - weights @ s, 0), maturity=1, exercise="american", range=0.3)
put = heap.price(market, option)

greeks = put.greeks()
print(f"price {put.price:.4f}, between {put.bracket[0]:.4f} and {put.bracket[1]:.4f}")
print("deltas", greeks.delta.value.round(4), "+-", greeks.delta.error.round(4))

# The first two prices vary over a grid, and the third stays at its spot.
first, second = np.meshgrid(np.linspace(70, 115, 150), np.linspace(67, 115, 150))
grid = np.stack([first, second, np.full_like(first, 105)], axis=-1)

figure, panel = plt.subplots(layout="constrained")
for date, colour in [(0.9, "#fbd9c4"), (0.5, "#f09c68"), (0, "#c9501c")]:
    panel.contourf(first, second, put.is_exercised(grid, date), [0.5, 1.5], colors=colour)
    panel.fill([], [], colour, label=f"exercised at t = {date}")
panel.contour(first, second, grid @ weights, [100], colors="0.3", linestyles="dashed")
panel.plot([], [], "--", color="0.3", label="at the money")
panel.plot(100, 95, "ko", label="today")
panel.set(xlabel="first asset", ylabel="second asset", title="The exercise region grows towards the maturity")
panel.legend()
figure.savefig("american_basket.png")
