"""What heap_bench exports of the operator's workload, in the peers' shapes."""

from collections.abc import Callable

import numpy as np

from ..harness import ansatz_in
from ..peers.heap_operator import Constants, Layer, layers_of
from ..peers.network import WIDTH, Ansatz, Array


class Workload:
    def __init__(self, arrays: dict[str, Array], dim: int, convert: Callable[[Array], Array]) -> None:
        parameters = (dim + 1) * WIDTH + (WIDTH + 1) ** 2
        layers = layers_of(arrays["weights"], int(arrays["inputs"][0]), parameters)
        self.theta = convert(arrays["theta"].reshape(-1, parameters))
        self.points = [
            convert(arrays[name].astype(np.float32).reshape(len(self.theta), dim, -1))
            for name in ("points", "judged_points")
            if name in arrays
        ]
        self.constants = Constants(
            Ansatz(*map(convert, ansatz_in(arrays, "float32"))),
            convert(arrays["probe"]),
            float(arrays["box"][0]),
            [Layer(*map(convert, layer)) for layer in layers],
        )
