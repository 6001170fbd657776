"""A problem is kept as the JSON of its file. This makes that of arrays, tuples and Python functions."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from heap import _checks
from heap.errors import InputError
from heap.recording.functions import Recorder

Document: TypeAlias = dict[str, Any]


def given(**fields: Any) -> Document:
    """Those that are not None."""
    return {key: value for key, value in fields.items() if value is not None}


def plain(value: Any, key: str = "", record: Callable[[Any, str], str] | None = None) -> Any:
    """A copy that has only JSON's types."""
    if isinstance(value, np.generic):
        value = value.item() if value.dtype.kind != "f" else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{key} must be finite, got {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(name): plain(part, f"{key}.{name}" if key else str(name), record) for name, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(part, f"{key}[{index}]", record) for index, part in enumerate(value)]
    if hasattr(value, "__array__"):
        array = _checks.real_array(value, key)
        numbers = (array.astype(float) if array.dtype.kind == "f" else array).tolist()
        return numbers if np.isfinite(array).all() else plain(numbers, key)
    if callable(value) and record is not None:
        return record(value, key)
    raise InputError(f"{key} cannot be a {type(value).__name__}")


def to_json(value: Any) -> str:
    return json.dumps(plain(value))


def recorded(stated: Mapping[str, Any]) -> Document:
    """With formulas in the place of its functions."""
    constants, define = (_names(stated, key) for key in ("constants", "define"))
    document: Document = plain(
        stated, "", lambda function, key: Recorder(_dim(stated), constants, define)(function, key)
    )
    return document | ({"define": define} if define else {})


def _names(stated: Mapping[str, Any], key: str) -> Document:
    if not isinstance(stated.get(key, {}), Mapping):
        raise InputError(f"{key} must be a dictionary, got {type(stated[key]).__name__}")
    return plain(stated.get(key, {}), key)  # type: ignore[no-any-return]


def _dim(stated: Mapping[str, Any]) -> int:
    market, equation = stated.get("market"), stated.get("equation")
    if isinstance(market, Mapping):
        spots = _checks.real_array(market.get("spots", ()), "market.spots")
        return _checks.whole(spots.size, "the length of market.spots", 1, 4096)
    return _checks.whole(equation.get("dim") if isinstance(equation, Mapping) else None, "equation.dim", 1, 4096)


def _lines(value: Any, indent: str) -> str:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= 100 or not any(isinstance(part, dict | list | str) for part in parts):
        return line
    heads = (
        [json.dumps(key, ensure_ascii=False) + ": " for key in value] if isinstance(value, dict) else [""] * len(value)
    )
    rows = [f"{indent}  {head}{_lines(part, indent + '  ')}" for head, part in zip(heads, parts, strict=True)]
    return line[0] + "\n" + ",\n".join(rows) + "\n" + indent + line[-1]


def file_text(document: Document) -> str:
    """For people to read: a row of numbers stays on one line."""
    return _lines(document, "") + "\n"
