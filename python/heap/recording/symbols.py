"""The numbers and arrays that a function is run on. NumPy hands every operation on them back to this module."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from heap.recording import rules
from heap.recording.terms import Operand, Term


class Symbol:
    """A number whose value is not known yet."""

    __slots__ = ("term",)
    shape = ()
    ndim = 0

    def __init__(self, term: Term) -> None:
        self.term = term

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "the function is run once, on symbols, so Python cannot branch on a value. "
            "Write np.where(u > 0, a, b) for `if`; np.maximum(a, b) and np.max(x) for `max`; "
            "&, | and ~ for `and`, `or` and `not`; and np.stack([a, b]) to make an array"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a symbol has no value to convert. Write np.exp and its kin for those of `math`; "
            "np.where(condition, 1, 0) for float(condition); and np.zeros_like(x) for an array to fill"
        )

    def __index__(self) -> NoReturn:
        self.__float__()

    def __repr__(self) -> str:
        return "<symbol>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _run_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        def as_array(given: Any) -> Any:
            if isinstance(given, list | tuple):
                return type(given)(map(as_array, given))
            return np.asarray(given).view(Symbols) if isinstance(given, Symbol) else given

        result = function(*as_array(arguments), **{key: as_array(value) for key, value in options.items()})
        return result.item() if isinstance(result, Symbols) and result.ndim == 0 else result

    def astype(self, dtype: Any, **_: Any) -> Any:
        return _converted(self, dtype)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        return np.clip(self, min, max)  # type: ignore[call-overload]


def _add_operators() -> None:
    binary: dict[str, Any] = {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "truediv": np.divide,
        "pow": np.power,
    }
    binary |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    binary |= {"mod": np.remainder, "floordiv": np.floor_divide}
    plain: dict[str, Any] = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
    plain |= {"eq": np.equal, "ne": np.not_equal}
    plain |= {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}

    def method(ufunc: Any, order: int = 1) -> Callable[..., Any]:
        return lambda *operands: _run_ufunc(ufunc, "__call__", operands[::order], {})

    for name, ufunc in (binary | plain).items():
        setattr(Symbol, f"__{name}__", method(ufunc))
    for name, ufunc in binary.items():
        setattr(Symbol, f"__r{name}__", method(ufunc, -1))
    for name in rules.ELEMENTWISE:  # for a plain array of objects, NumPy calls the method of the function's name
        if isinstance(getattr(np, name, None), np.ufunc):
            setattr(Symbol, name, method(getattr(np, name)))


class Symbols(np.ndarray[Any, np.dtype[np.object_]]):
    """An array of symbols and numbers. Whatever only moves entries about is NumPy's own."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _run_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*arguments, **options)
        if any(issubclass(kind, Symbol) for kind in types):
            return NotImplemented  # which passes it to that class
        return _adopted(super().__array_function__(function, types, arguments, options))

    def __getitem__(self, index: Any) -> Any:
        if any(isinstance(part, Symbol | Symbols) for part in (index if isinstance(index, tuple) else (index,))):
            raise TypeError("which entries to take must be known beforehand; write np.where(x > 0, x, 0) for x[x > 0]")
        return super().__getitem__(index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self[index]  # the same check
        super().__setitem__(index, value)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        return _converted(self, dtype)

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return _dot(self, other)


def _operand(given: Any) -> Operand:
    if isinstance(given, Symbol):
        return given.term
    if isinstance(given, np.ndarray) and given.ndim == 0:
        return _operand(given.item())
    if isinstance(given, bool | np.bool_):
        return bool(given)
    if isinstance(given, int | float | np.integer | np.floating):
        return float(given)
    raise TypeError(f"expected a real number, got {given!r:.60}")


def operands_of(given: Any) -> NDArray[np.object_]:
    return np.asarray(np.frompyfunc(_operand, 1, 1)(np.asarray(given)), object)


def symbols_of(operands: Any) -> Any:
    made = np.frompyfunc(lambda own: Symbol(own) if isinstance(own, Term) else own, 1, 1)(np.asarray(operands, object))
    return _adopted(made)


def _adopted(result: Any) -> Any:
    if type(result) in (list, tuple):
        return type(result)(map(_adopted, result))
    if not isinstance(result, np.ndarray) or result.dtype != object:
        return result
    return result.view(Symbols)


def _each(rule: Callable[..., Operand], *inputs: Any) -> Any:
    if all(isinstance(given, Symbol | int | float) for given in inputs):
        made = rule(*map(_operand, inputs))
        return Symbol(made) if isinstance(made, Term) else made
    return symbols_of(np.frompyfunc(rule, len(inputs), 1)(*map(operands_of, inputs)))


def _converted(given: Any, dtype: Any) -> Any:
    if np.dtype(dtype) == bool:
        return given != 0
    if np.dtype(dtype).kind not in "fO" and not all(map(rules.is_condition, operands_of(given).ravel().tolist())):
        raise TypeError("rounding to whole numbers is not available")
    return _each(rules.counted, given)


def _reduce(rule: Callable[[Sequence[Operand]], Operand], given: Any, axis: Any, keepdims: bool) -> Any:
    array = operands_of(given)
    axes = range(array.ndim) if axis is None or array.ndim == 0 else normalize_axis_tuple(axis, array.ndim)
    kept = [k for k in range(array.ndim) if k not in axes]
    rows = array.transpose(*kept, *axes) if array.ndim > 0 else array
    result = np.empty([array.shape[k] for k in kept], object)
    for index in np.ndindex(result.shape):
        result[index] = rule(rows[(*index, ...)].ravel().tolist())
    return symbols_of(np.expand_dims(result, tuple(axes)) if keepdims else result)


def _matmul(a: Any, b: Any) -> Any:
    left, right = operands_of(a), operands_of(b)
    if not (1 <= left.ndim <= 2 and 1 <= right.ndim <= 2):
        return _adopted(np.matmul(np.asarray(a), np.asarray(b)))
    if left.shape[-1] != right.shape[0]:
        raise ValueError(f"the shapes {left.shape} and {right.shape} do not fit in a product")
    rows, columns = np.atleast_2d(left).tolist(), np.atleast_2d(right.T).tolist()
    products = np.array([[rules.dot(row, column) for column in columns] for row in rows], object)
    return symbols_of(products.reshape(left.shape[:-1] + right.shape[1:]))


def _run_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = ufunc.__name__
    if (
        name not in rules.ELEMENTWISE
        and name != "matmul"
        or method not in ("__call__", "reduce", "accumulate", "outer")
    ):
        raise TypeError(
            f"`{name}` is not available; build it from arithmetic, exp, log, sqrt, sin, cos, tanh, "
            "scipy.special.erf, abs, maximum, minimum and where"
        )
    if options.get("where", True) is not True:
        raise TypeError("the argument `where` is not available; write np.where(condition, a, b)")
    rule = functools.partial(rules.apply, ufunc)
    if name == "matmul":
        result = _matmul(*inputs)
    elif method == "reduce":
        first = [] if options.get("initial") is None else [_operand(options["initial"])]
        axis, keepdims = options.get("axis", 0), options.get("keepdims", False)
        result = _reduce(lambda items: rules.reduce(ufunc, [*first, *items]), inputs[0], axis, keepdims)
    elif method == "accumulate":
        numbers = operands_of(_each(rules.counted, inputs[0]))
        result = symbols_of(np.frompyfunc(rule, 2, 1).accumulate(numbers, options.get("axis", 0)))
    elif method == "outer":
        result = symbols_of(np.frompyfunc(rule, 2, 1).outer(*map(operands_of, inputs)))
    else:
        result = _each(rule, *inputs)
    for out in options.get("out") or ():
        if out.dtype != object:
            raise TypeError("an array of floats cannot hold symbols; make it with np.zeros_like(x), or write a = a + b")
        out[...] = result
        return _adopted(out)
    return result


def _dot(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return _each(rules.multiply, a, b)
    return _matmul(a, b) if max(np.ndim(a), np.ndim(b)) <= 2 else _adopted(np.dot(np.asarray(a), np.asarray(b)))


def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise TypeError("which entries to take must be known beforehand; write np.where(condition, a, b)")
    return _each(rules.where, condition, *choices)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, chosen in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, chosen, default)
    return default


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and np.ndim(x) != 1 and not isinstance(axis, int):
        raise TypeError("of the norms of a matrix, only the default is available")
    if ord is None or ord == 2:
        return np.sqrt(_reduce(lambda items: rules.dot(items, items), x, axis, keepdims))
    if np.isinf(ord):
        return (np.max if ord > 0 else np.min)(abs(x), axis=axis, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(abs(x) if ord == 1 else x != 0, axis=axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis=axis, keepdims=keepdims) ** (1 / ord)


def _sort(a: Any, axis: int | None = -1) -> Any:
    array: Any = operands_of(a).ravel() if axis is None else operands_of(a)
    for row in np.ndindex((rows := np.moveaxis(array, axis or 0, -1)).shape[:-1]):
        rows[row] = rules.sort(rows[row])
    return symbols_of(array)


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    places, values = np.asarray(xp, float), np.asarray(fp)
    if places.ndim != 1 or places.shape != values.shape or np.any(np.diff(places) <= 0):
        raise ValueError("np.interp needs places that rise, and a value for each")
    climbed = np.clip(np.asarray(x)[..., np.newaxis].view(Symbols), places[:-1], places[1:]) - places[:-1]
    return values[0] + np.sum(climbed * (np.diff(values) / np.diff(places)), axis=-1)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.dot: _dot,
    np.sort: _sort,
    np.interp: _interp,
    np.linalg.norm: _norm,
    np.linalg.solve: lambda a, b: _matmul(np.linalg.inv(np.asarray(a, float)), b),
}

_add_operators()
