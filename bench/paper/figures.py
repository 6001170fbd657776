"""Figures 2 to 6. A figure is drawn with whatever of its jobs have run."""

import math
from pathlib import Path
from statistics import fmean

from plan import CURVES, FORMS, LEARNED, METHODS, SHOWN_MEMBER, SLICES, Budget, Json, name_of
from scores import error, member_errors, truth_of
from store import Store, write_atomically
from svg import COLOURS, Curve, Drawing

SIDE = 120
PITCH = SIDE + 12


def slices(columns: list[tuple[str, str, Json | None]]) -> Drawing:
    """A column of two maps for each job, under its two lines of title. Each row has one scale of colour."""
    drawing = Drawing(len(columns) * PITCH + 150, 2 * PITCH + 76)
    found = [
        (result or {}).get("members", [{}] * (SHOWN_MEMBER + 1))[SHOWN_MEMBER].get("slice") for *_, result in columns
    ]
    for column, (first, second, _) in enumerate(columns):
        middle = 56 + column * PITCH + SIDE / 2
        drawing.text(middle, 16, first)
        drawing.text(middle, 32, second)
        drawing.text(middle, 2 * PITCH + 46, "50 … x₁ … 150")
        if not found[column]:
            drawing.text(middle, 40 + PITCH, "no solution")
    for row, (key, label) in enumerate([("values", "u at the horizon"), ("residuals", "rms of ∂u/∂t − F")]):
        top = 40 + row * PITCH
        every = [value for each in found if each for value in each[key]] or [0, 1]
        low, high = (min(every) if key == "values" else 0), max(every)
        for column, each in enumerate(found):
            if each:
                shares = [(value - low) / (high - low) for value in each[key]]
                drawing.image(56 + column * PITCH, top, (SIDE, SIDE), shares, math.isqrt(len(shares)))
        drawing.text(46, top + SIDE / 2, "50 … x₂ … 150", upright=True)
        drawing.text(22, top + SIDE / 2, label, upright=True)
        right = 60 + len(columns) * PITCH
        drawing.image(right, top, (12, SIDE), [level / 63 for level in range(64)], 1)
        for share in (0, 0.5, 1):
            drawing.text(right + 18, top + SIDE - share * (SIDE - 10), f"{low + share * (high - low):.3g}", "start")
    return drawing


def training_curves(store: Store, form: str, dim: int) -> Drawing:
    truth = truth_of(store, form, dim)
    curves = []
    for method, colour in zip(LEARNED, COLOURS, strict=False):
        result = store.get(name_of(form, dim, method))
        if truth and result and "curve" in result:
            points = [(at["seconds"], fmean(member_errors(at["members"], truth))) for at in result["curve"]]
            curves.append(Curve(METHODS[method], points, colour))
    last = max((curve.points[-1][0] for curve in curves), default=1)
    for method, colour in (("frozen", "#999"), ("gram", "#222")):
        if (level := error(store, form, dim, method)) is not None:
            curves.append(Curve(METHODS[method], [(0, level), (last, level)], colour, dashed=True))
    drawing = Drawing(640, 280)
    labels = [f"{FORMS[form].title}, d = {dim}", "CPU seconds of training", "error on the held-out members"]
    drawing.plot(70, 32, (380, 200), curves, labels)
    drawing.legend(466, 44, curves)
    return drawing


def step_sizes(store: Store, form: str, dim: int) -> Drawing:
    drawing = Drawing(800, 280)
    legend: dict[str, Curve] = {}
    for panel, method in enumerate(LEARNED[1:]):
        history = (store.get(name_of(form, dim, method)) or {}).get("curve", [])
        steps = len(history[0]["tau"]) if history else 0
        curves = [
            Curve(f"{symbol}, step {k + 1}", [(at["step"], at[key][k]) for at in history], COLOURS[k], key == "sigma")
            for key, symbol, count in (("tau", "τ", steps), ("sigma", "σ", steps - 1))  # the last σ is never used
            for k in range(count)
        ]
        labels = [f"{METHODS[method]}: {FORMS[form].title}, d = {dim}", "Adam steps", "step size"]
        drawing.plot(70 + 340 * panel, 32, (260, 200), curves, labels)
        legend |= {curve.label: curve for curve in curves}
    drawing.legend(690, 44, sorted(legend.values(), key=lambda curve: (curve.dashed, curve.label)))
    return drawing


def write_figures(store: Store, budget: Budget, folder: Path) -> None:
    dim = budget.figure_dim

    def columns(forms: list[str], methods: list[str]) -> list[tuple[str, str, Json | None]]:
        titles = {form: FORMS[form].title for form in forms} | {"bs_t2": "T2, λ = 10"}
        return [(titles[f], METHODS[m], store.get(name_of(f, dim, m))) for f in forms for m in methods]

    drawings = {
        "2": slices(columns(["bs_t2"], [*LEARNED, "gram"])),
        "3": slices(columns(SLICES, ["cso", "heap"])),
        "4": training_curves(store, CURVES["4"], dim),
        "5": training_curves(store, CURVES["5"], dim),
        "6": step_sizes(store, CURVES["6"], dim),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for figure, drawing in drawings.items():
        write_atomically(folder / f"figure{figure}.svg", str(drawing))
