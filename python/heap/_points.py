"""Arrays of points, of any layout and type, handed to the library in pieces."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from heap._checks import Array, doubles, real_array
from heap.errors import InputError


class Points:
    """The last axis holds the coordinates. In one dimension it may be left out."""

    def __init__(self, given: ArrayLike, dim: int, are_prices: bool) -> None:
        array = real_array(given, "points")
        if dim == 1 and (array.ndim < 2 or array.shape[-1] != 1):
            array = array[..., np.newaxis]
        if array.shape[-1:] != (dim,):
            advice = "; transpose it" if array.ndim == 2 and array.shape[0] == dim else ""
            raise InputError(f"points must have the shape (n, {dim}) or ({dim},), got {array.shape}{advice}")
        self.shape: tuple[int, ...] = array.shape[:-1]
        self.count = math.prod(self.shape)
        self._array = array
        self._are_prices = are_prices

    def piece(self, first: int, end: int) -> Array:
        """A view, if the points are rows of doubles."""
        array = self._array
        if array.ndim <= 2 or array.flags.c_contiguous:
            rows = doubles(array.reshape(self.count, array.shape[-1])[first:end])
        else:
            rows = doubles(array[np.unravel_index(np.arange(first, min(end, self.count)), self.shape)])
        lowest = 0 if self._are_prices else -math.inf
        if rows.size > 0 and not lowest < rows.min() <= rows.max() < math.inf:
            row, axis = np.argwhere(~((lowest < rows) & (rows < math.inf)))[0]
            kind = "positive prices" if self._are_prices else "finite"
            raise InputError(
                f"points must be {kind}, but {self.name(first + row)} has {rows[row, axis]} on axis {axis}"
            )
        return rows

    def pieces(self, length: int) -> Iterator[tuple[int, Array]]:
        """Each with the number of its first point."""
        for first in range(0, self.count, length):
            yield first, self.piece(first, first + length)

    def name(self, point: int) -> str:
        indices = ", ".join(map(str, np.unravel_index(point, self.shape))) if self.shape else ""
        return f"points[{indices}]" if indices else "the point"

    def warning(self, far: list[int], cause: str) -> list[str]:
        """One for all the points that are too far out."""
        more = f" (and {len(far) - 1} more)" if len(far) > 1 else ""
        return [f"{self.name(far[0])}: {cause}{more}"] if far else []
