"""The paper's Table 5: the time and memory of testing and training CSO and HEAP at a batch of 64."""

from ..harness import Harness
from ..page import Section, table

# As printed: seconds to test 1 batch and to train on 3 and on 156, and MB on the card. A dash is a run that it lacks.
PAPER = {
    (5, "CSO"): "0.90 24.12 596 12336",
    (5, "HEAP"): "2.94 67.48 1071 15865",
    (10, "CSO"): "1.21 32.06 699 14157",
    (10, "HEAP"): "3.52 79.63 1136 18696",
    (15, "CSO"): "1.97 42.02 902 16075",
    (15, "HEAP"): "4.31 97.87 1668 21927",
    (20, "CSO"): "2.31 53.44 1119 18085",
    (20, "HEAP"): "4.92 112.83 1896 25405",
    (50, "CSO"): "4.85 109.90 – 32166",
    (50, "HEAP"): "11.19 198.46 – 51654",
    (100, "CSO"): "11.54 – – 71958",
    (100, "HEAP"): "25.46 – – overflow",
}


def run(harness: Harness) -> Section:
    rows: list[list[str | float]] = []
    for (dim, method), printed in PAPER.items():
        if dim not in harness.all_dims:
            continue
        steps = 10 if dim <= 10 else 20
        sizes = f"{dim}/steps:1/cso:{int(method == 'CSO')}"
        test, path = (harness.heap(f"{family}/{sizes}") for family in ("BatchSolve", "TrainingPath"))
        ours = [steps * test.seconds, 3 * steps * path.seconds, 156 * steps * path.seconds, path.peak_bytes / 1e6]
        rows.append([str(dim), method, *(cell for pair in zip(ours, printed.split(), strict=True) for cell in pair)])
    titles = ["Test 1 batch, s", "Train on 3, s", "Train on 156, s", "MB"]
    return Section(table(["d", "", *(cell for title in titles for cell in (title, "*the paper's*"))], rows))
