"""The tables that vary the seed, the protocol, the unroll's sizes or the ansatz."""

from itertools import product
from statistics import median

import printed
from cells import markdown, number
from plan import (
    FORMS,
    LEARNED,
    METHODS,
    ON_TWO_AXES,
    PROTOCOLS,
    Budget,
    ablated,
    ablation_seeds,
    duels,
    name_of,
    variant,
)
from scores import error, error_beyond_fit, measure
from store import Store


def spread(errors: list[float]) -> str:
    """The median, and the worst in brackets."""
    return f"{number(median(errors))} ({number(max(errors))})" if errors else ""


class Repeats:
    def __init__(self, store: Store, budget: Budget) -> None:
        self.store = store
        self.budget = budget

    def errors(self, form: str, dim: int, methods: list[str]) -> list[float]:
        return [each for method in methods if (each := error(self.store, form, dim, method)) is not None]

    def by_seed(self, form: str, dim: int, method: str, protocol: str) -> list[float]:
        return self.errors(form, dim, [variant(method, protocol, seed) for seed in range(self.budget.seeds)])

    def duel(self, protocol: str) -> str:
        rows = []
        for form, dim in duels(self.budget):
            errors = [self.by_seed(form, dim, method, protocol) for method in LEARNED]
            least = min((median(each) for each in errors if each), default=None)
            cells = [f"**{spread(each)}**" if each and median(each) == least else spread(each) for each in errors]
            frozen, converged = (number(error(self.store, form, dim, method)) for method in ("frozen", "apdhg"))
            rows.append([FORMS[form].title if form in FORMS else f"`{form}`", str(dim), frozen, *cells, converged])
        return markdown(["Family", "d", *(METHODS[method] for method in ["frozen", *LEARNED, "apdhg"])], rows)

    def ablation(self) -> str:
        dim = self.budget.ablation_dim
        rows = []
        for columns, iterations in product(self.budget.columns, self.budget.iterations):
            capped = [ablated(iterations, columns, seed) for seed in ablation_seeds(self.budget, "rd_c")]
            method = ablated(iterations, columns, 0)
            result = self.store.get(name_of("bs_t1", dim, method))
            ours = [error_beyond_fit(self.store, "bs_t1", dim, method), measure(result, "violation")]
            theirs = [row[iterations - 1] for row in printed.TABLE_6[columns]]
            rows.append([str(columns), str(iterations), spread(self.errors("rd_c", dim, capped)), *map(number, ours)])
            rows[-1] += ["" if each is None else f"{each:g}" for each in theirs]
        for method in ("apdhg3", "apdhg"):
            result = self.store.get(name_of("bs_t1", dim, method))
            ours = [error(self.store, "rd_c", dim, method), error_beyond_fit(self.store, "bs_t1", dim, method)]
            rows.append([METHODS[method], "", *map(number, [*ours, measure(result, "violation")]), "", ""])
        header = ["E", "K", "RD-C: error", "BS-C-T1: error beyond the fit", "BS-C-T1: violation"]
        return markdown([*header, "Paper: residual", "Paper: violation"], rows)

    def capped_heat(self) -> str:
        def row(title: str, suffix: str) -> list[str]:
            errors = (error(self.store, "heat_c", self.budget.figure_dim, method + suffix) for method in ON_TWO_AXES)
            return [title, *map(number, errors)]

        rows = [row("A sum of products over all axes", ""), row("A network on the two axes that matter", "-two-axes")]
        return markdown(["Ansatz", *(METHODS[method] for method in ON_TWO_AXES)], rows)

    def blocks(self) -> dict[str, str]:
        duel = {title.lower(): self.duel(protocol) for protocol, title in PROTOCOLS.items()}
        return duel | {"table 6": self.ablation(), "capped heat": self.capped_heat()}
