"""Calls a user's function with the symbols that its parameters name, and writes down what it returns."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from heap.errors import InputError
from heap.recording.symbols import operands_of, symbols_of
from heap.recording.terms import Operand, Term, Writer, entries, vector

_PER_AXIS = ("sigma", "drift", "read_at")


def _symbols(name: str, shape: tuple[int, ...]) -> Any:
    if len(shape) == 2:
        return symbols_of([entries(f"{name}[{row}]", shape[1]) for row in range(shape[0])])
    return symbols_of(entries(name, shape[0]) if shape else Term(name))


class Recorder:
    """For the functions of one problem. `define` gains the parts that their formulas refer to."""

    def __init__(self, dim: int, constants: Mapping[str, Any], define: dict[str, str]) -> None:
        self._dim = dim
        self._constants = constants
        self._define = define

    def __call__(self, function: Callable[..., Any], key: str) -> str:
        """`key` is the function's place in a problem file, such as "equation.rhs"."""
        role = key.rpartition(".")[2].partition("[")[0]
        shapes: dict[str, tuple[int, ...]] = {"x": (self._dim,), "t": ()}
        if role == "rhs":
            shapes |= {"u": (), "du": (self._dim,), "diffusion": (), "drift": ()}
        elif role == "value" and "events[" in key:
            shapes |= {"u": ()}
        writer = Writer(self._define, role)
        try:
            if role in _PER_AXIS:
                return self._on_each_axis(function, shapes, writer)
            return writer.write(self._number(self._call(function, shapes, {})))
        except Exception as error:
            shape = f"; it gets one point, of shape ({self._dim},)" if isinstance(error, IndexError) else ""
            raise InputError(f"{key} cannot be recorded{_place_of(error)}: {error}{shape}") from error

    def _on_each_axis(self, function: Callable[..., Any], shapes: dict[str, tuple[int, ...]], writer: Writer) -> str:
        if any(parameter.name == "i" for parameter in _parameters(function)):
            items = [self._number(self._call(function, shapes, {"i": axis})) for axis in range(self._dim)]
        else:
            result = operands_of(self._call(function, shapes, {}))
            if result.ndim == 0:
                return writer.write(result.item())
            if result.shape != (self._dim,):
                raise ValueError(f"it must return one number or the shape ({self._dim},), but gave {result.shape}")
            items = result.tolist()
        return f"{writer.name(writer.write(vector(items)))}[i]"

    def _call(self, function: Callable[..., Any], shapes: dict[str, tuple[int, ...]], known: dict[str, int]) -> Any:
        known = {"d": self._dim, **known}
        parameters = _parameters(function)
        # With nothing to mistake it for, the point may have any name.
        may_rename = "u" not in shapes and all(parameter.name != "x" for parameter in parameters)
        by_place, by_name = [], {}
        for parameter in parameters:
            name = parameter.name
            if name in known:
                value = known[name]
            elif name in shapes or name in self._constants:
                value = _symbols(name, shapes[name] if name in shapes else np.shape(self._constants[name]))
            elif parameter.default is not parameter.empty or parameter.kind is parameter.VAR_KEYWORD:
                continue
            elif may_rename and parameter is parameters[0] and name not in ("u", "du"):
                value = _symbols("x", shapes["x"])
            else:
                names = ", ".join([*shapes, *known, *self._constants])
                raise TypeError(f"its parameter `{name}` is unknown; the parameters go by name, and may be {names}")
            if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
                by_place.append(value)
            else:
                by_name[name] = value
        return function(*by_place, **by_name)

    def _number(self, result: Any) -> Operand:
        operands = operands_of(result)
        if operands.size != 1:
            raise ValueError(
                f"it gets one point, of shape ({self._dim},), and must return one number, not {operands.shape}"
            )
        return operands.item()  # type: ignore[no-any-return]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _place_of(error: Exception) -> str:
    """The last line on the way to the error that is the user's own."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("heap", "numpy", "scipy"):
            place = f", at line {line} of {frame.f_code.co_filename}"
    return place
