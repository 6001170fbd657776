"""The tables, as Markdown, and their places in the manual's page."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median

import printed
from cells import markdown, number
from plan import (
    COMPARED,
    CONSTRAINED,
    FORMS,
    LEARNED,
    METHODS,
    ON_RANDOM,
    RANDOM,
    UNCONSTRAINED,
    WITH_TRUTH,
    Budget,
    name_of,
)
from repeats import Repeats
from scores import error, measure, member_errors, uncertainties
from store import Store, write_atomically

Printed = dict[str, tuple[printed.Row, printed.Row]]
Score = Callable[[str, int, str], float | None]
COMMON = [method for method in COMPARED if method != "default"]


def in_paper(figures: Printed, form: str, dim: int) -> list[float | None]:
    return [row[printed.DIMS.index(dim)] for row in figures[form]] if form in figures else [None, None]


class Tables:
    def __init__(self, store: Store, budget: Budget) -> None:
        self.store = store
        self.budget = budget

    def comparison(
        self, forms: list[str], methods: list[str], score: Score, figures: Printed, ranked: bool = True
    ) -> str:
        """A row for each form and dimension. The least score on the shared ansatz is in bold."""
        rows = []
        for form in forms:
            for dim in self.budget.dims:
                scores = {method: score(form, dim, method) for method in methods}
                rivals = {m: s for m, s in scores.items() if ranked and m != "default" and s is not None}
                least = min(rivals.values(), default=math.inf)
                cells = [
                    self.marked(
                        form, dim, m, f"**{number(s)}**" if m in rivals and s == least < math.inf else number(s)
                    )
                    for m, s in scores.items()
                ]
                theirs = ["" if each is None else f"{each:g}" for each in in_paper(figures, form, dim)]
                rows.append([FORMS[form].title, str(dim), *cells, *theirs])
        return markdown(["Form", "d", *(METHODS[m] for m in methods), "Paper: CSO", "Paper: HEAP"], rows)

    def marked(self, form: str, dim: int, method: str, cell: str) -> str:
        result = self.store.get(name_of(form, dim, method)) or {}
        if result.get("stopped"):
            return "stopped"
        return f"{cell} †" if method == "apdhg" and result.get("solved", 0) < 0.9 * result.get("programs", 0) else cell

    def errors(self, forms: list[str], methods: list[str], power: int, figures: Printed) -> str:
        return self.comparison(forms, methods, partial(error, self.store, power=power), figures)

    def measures(self, key: str, figures: Printed) -> str:
        """Unranked, as either measure alone is least for a method that ignores the other."""

        def score(form: str, dim: int, method: str) -> float | None:
            return measure(self.store.get(name_of(form, dim, method)), key)

        return self.comparison(CONSTRAINED, COMMON[1:], score, figures, ranked=False)

    def targets(self) -> str:
        cells = [(form, dim) for form in UNCONSTRAINED for dim in self.budget.dims]

        def passes(method: str, form: str, dim: int) -> list[bool]:
            plain, squared = error(self.store, form, dim, method), error(self.store, form, dim, method, 2)
            frozen, theirs = error(self.store, form, dim, "frozen"), in_paper(printed.TABLE_2, form, dim)[1]
            if plain is None or squared is None or frozen is None or theirs is None:
                return [False] * 3
            return [squared < theirs, plain < frozen / 4, plain < theirs]

        def row(method: str) -> list[str]:
            return [
                METHODS[method],
                *(str(sum(test)) for test in zip(*(passes(method, *c) for c in cells), strict=True)),
            ]

        header = [
            "Squared error below the paper's HEAP",
            "Plain below a quarter of frozen",
            "Plain below the paper's HEAP",
        ]
        return markdown([f"Of {len(cells)} cells", *header], map(row, [*LEARNED, "default", "gram"]))

    def random_networks(self) -> str:
        def cell(form: str, method: str) -> str:
            result, truth = (self.store.get(name_of(form, 5, each)) for each in (method, "reference"))
            if not result or not truth or "members" not in truth:
                return ""
            if method == "reference":
                errors = uncertainties(truth)
            else:
                errors = member_errors(result["members"], truth) if "members" in result else [math.inf]
            if math.inf in errors:
                return f"{errors.count(math.inf)} of {len(errors)} failed" if len(errors) > 1 else "failed"
            return f"{number(fmean(errors))} ({number(max(errors))})"

        titles = {method: METHODS[method] for method in ON_RANDOM} | {"reference": "The reference's standard error"}
        titles["preconditioned"] += ", K = 3"
        rows = ([title, *(cell(form, method) for form in RANDOM)] for method, title in titles.items())
        return markdown(["Method", *(FORMS[form].title for form in RANDOM)], rows)

    def costs(self) -> str:
        rows = []
        for method in COMPARED[1:]:
            names = (name_of(form, dim, method) for form in UNCONSTRAINED + CONSTRAINED for dim in self.budget.dims)
            results = [result for result in map(self.store.get, names) if result and "members" in result]

            def extent(key: str, results: list[dict[str, float]] = results) -> str:
                found = [round(result[key]) for result in results if key in result]
                return " to ".join(map(str, sorted({min(found), max(found)}))) if found else ""

            times = [member["seconds"] for result in results for member in result["members"] if "seconds" in member]
            solve = "" if not times else f"{1e3 * median(times):.0f} ms" if median(times) > 0.005 else "under 5 ms"
            rows.append([METHODS[method], extent("training_seconds"), extent("steps"), extent("time_steps"), solve])
        return markdown(["Method", "Training, s", "Adam steps", "RK4 steps", "One solve, median"], rows)

    def convergence(self) -> str:
        def cell(form: str, dim: int) -> str:
            result = self.store.get(name_of(form, dim, "apdhg"))
            return f"{result['solved'] / result['programs']:.0%}" if result and result.get("programs") else ""

        forms = UNCONSTRAINED + CONSTRAINED
        rows = ([str(dim), *(cell(form, dim) for form in forms)] for dim in self.budget.dims)
        return markdown(["d", *(FORMS[form].title for form in forms)], rows)

    def provenance(self) -> str:
        results = [result for result in map(self.store.get, self.store.jobs) if result]
        commits = ", ".join(sorted({f"`{result['commit']}`" for result in results}))
        minutes = sum(result["cpu_seconds"] for result in results) / 60
        return (
            f"These are {len(results)} of the {len(self.store.jobs)} jobs of the `{self.budget.name}` budget, with "
            f"{self.budget.seconds:g} s or {self.budget.steps} steps for each training. "
            f"They took {minutes:.0f} minutes of CPU time at {commits}."
        )

    def blocks(self) -> dict[str, str]:
        with_truth = [form for form in CONSTRAINED if form in WITH_TRUTH]
        return {
            "provenance": self.provenance(),
            "targets": self.targets(),
            "table 2": self.errors(UNCONSTRAINED, COMPARED, 1, printed.TABLE_2),
            "table 2 squared": self.errors(UNCONSTRAINED, COMPARED, 2, printed.TABLE_2),
            "table 3": self.errors(with_truth, COMPARED, 1, printed.TABLE_3_ERROR),
            "table 3 squared": self.errors(["heat_c"], COMPARED, 2, printed.TABLE_3_ERROR),
            "table 3 residual": self.measures("residual", printed.TABLE_3_RESIDUAL),
            "table 4": self.measures("violation", printed.TABLE_4),
            "random networks": self.random_networks(),
            "costs": self.costs(),
            "convergence": self.convergence(),
        } | Repeats(self.store, self.budget).blocks()


def write_tables(store: Store, budget: Budget, source: Path, target: Path) -> None:
    """Replaces what lies between <!-- NAME --> and <!-- end --> in the page."""
    page = source.read_text(encoding="utf-8")
    for name, block in Tables(store, budget).blocks().items():
        start = page.index(f"<!-- {name} -->")
        page = f"{page[:start]}<!-- {name} -->\n\n{block}\n\n{page[page.index('<!-- end -->', start) :]}"
    write_atomically(target, page)
