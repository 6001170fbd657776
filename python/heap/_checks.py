"""Arguments as the compiled library takes them, or an error that names the argument."""

import math
import numbers
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from heap.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]


def real_array(given: object, name: str) -> NDArray[Any]:
    """An array of real numbers stays as it is, whatever its type and layout."""
    if np.ma.is_masked(given):
        raise InputError(f"{name} has masked entries")
    try:
        array = np.asarray(given)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, got the type {array.dtype}")
    return array


def doubles(array: NDArray[Any]) -> Array:
    """It is copied only if it must be."""
    return np.require(array, np.float64, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def number(given: Any, name: str) -> float:
    given = given[()] if isinstance(given, np.ndarray) else given
    if isinstance(given, bool) or not isinstance(given, numbers.Real) or not math.isfinite(given):
        raise InputError(f"{name} must be a finite number, got {given!r:.60}")
    return float(given)


def positive_or_zero(given: float | None, name: str) -> float:
    """The library takes 0 for a default."""
    if given is not None and number(given, name) <= 0:
        raise InputError(f"{name} must be above 0, got {given}")
    return float(given or 0)


def whole(given: Any, name: str, lowest: int, highest: int) -> int:
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or not lowest <= int(given) <= highest:
        raise InputError(f"{name} must be a whole number from {lowest} to {highest}, got {given!r:.60}")
    return int(given)


def seed(given: object) -> int:
    return whole(given, "seed", 0, 2**64 - 1)


def choice(given: object, name: str, *choices: str) -> str:
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {given!r:.60}")
    return given


def device(given: object) -> str:
    return choice(given, "device", "cpu", "cuda", "auto")


def path(given: object, name: str = "path") -> str:
    if not isinstance(given, str | os.PathLike) or "\0" in os.fsdecode(given):
        raise InputError(f"{name} must be a file's name, got {given!r:.60}")
    return os.path.expanduser(os.fsdecode(given))


def instance(given: object, name: str, kind: type) -> None:
    if not isinstance(given, kind):
        raise InputError(f"{name} must be a heap.{kind.__name__}, got {type(given).__name__}")
