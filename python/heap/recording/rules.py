"""NumPy's functions on single numbers and on lists of them, in the words of a formula."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from heap.recording.terms import Operand, Rank, Term, call, vector

_LONGEST_LIST = 1000  # whose numbers fit into one formula


def is_condition(a: Operand) -> bool:
    return a.is_condition if isinstance(a, Term) else isinstance(a, bool)


def _is(a: Operand, number: float) -> bool:
    return not isinstance(a, Term) and a == number


def _infix(a: Operand, sign: str, b: Operand, rank: Rank) -> Term:
    return Term(f"{{}} {sign} {{}}", (a, b), rank, (rank, rank + 1))


def counted(a: Operand) -> Operand:
    """A condition as the number 1 or 0."""
    if not isinstance(a, Term):
        return float(a)
    return Term("{}", (a,), a.rank) if a.is_condition else a


def add(a: Operand, b: Operand) -> Operand:
    return counted(b) if _is(a, 0) else counted(a) if _is(b, 0) else _infix(a, "+", b, Rank.SUM)


def subtract(a: Operand, b: Operand) -> Operand:
    return counted(a) if _is(b, 0) else _infix(a, "-", b, Rank.SUM)


def multiply(a: Operand, b: Operand) -> Operand:
    return counted(b) if _is(a, 1) else counted(a) if _is(b, 1) else _infix(a, "*", b, Rank.PRODUCT)


def divide(a: Operand, b: Operand) -> Operand:
    return _infix(a, "/", b, Rank.PRODUCT)


def negative(a: Operand) -> Operand:
    return Term("-{}", (a,), Rank.SIGN, (Rank.SIGN,))


def power(a: Operand, b: Operand) -> Operand:
    return Term("{}**{}", (a, b), Rank.POWER, (Rank.ATOM, Rank.SIGN))


def compare(sign: str, a: Operand, b: Operand) -> Operand:
    return Term(f"{{}} {sign} {{}}", (a, b), Rank.COMPARISON, (Rank.SUM, Rank.SUM), is_condition=True)


def _truth(a: Operand) -> Operand:
    return a if is_condition(a) else compare("!=", a, 0)


def logic(word: str, a: Operand, b: Operand) -> Operand:
    return Term(f"{{}} {word} {{}}", (_truth(a), _truth(b)), Rank.LOGIC, (Rank.COMPARISON,) * 2, is_condition=True)


def logical_not(a: Operand) -> Operand:
    return Term("not {}", (a,), Rank.LOGIC, (Rank.COMPARISON,), is_condition=True)


def where(condition: Operand, a: Operand, b: Operand) -> Operand:
    if not isinstance(condition, Term):
        return a if condition else b
    both = is_condition(a) and is_condition(b)
    return Term("{} if {} else {}", (a, condition, b), Rank.CHOICE, (Rank.LOGIC, Rank.LOGIC, Rank.CHOICE), both)


def extreme(name: str, a: Operand, b: Operand) -> Operand:
    idle = -math.inf if name == "max" else math.inf
    return b if _is(a, idle) else a if _is(b, idle) else call(name, a, b)


def _on_conditions(sign: str, rule: Callable[..., Operand]) -> Callable[..., Operand]:
    def checked(*operands: Operand) -> Operand:
        if not all(map(is_condition, operands)):
            raise TypeError(f"`{sign}` is for conditions, each in brackets, as in `(x[0] > 0) & (x[1] > 0)`")
        return rule(*operands)

    return checked


def _or_else(word: str, rule: Callable[..., Operand]) -> Callable[..., Operand]:
    """In NumPy, the sum and the product of two conditions are conditions."""
    return lambda a, b: logic(word, a, b) if is_condition(a) and is_condition(b) else rule(a, b)


def _exp(a: Operand) -> Operand:
    return call("exp", a)


def _log(a: Operand) -> Operand:
    return call("log", a)


def _exclusive_or(a: Operand, b: Operand) -> Operand:
    return compare("!=", _truth(a), _truth(b))


_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}

# By the names of NumPy's and SciPy's ufuncs.
ELEMENTWISE: dict[str, Callable[..., Operand]] = {
    **{name: functools.partial(call, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf")},
    **dict.fromkeys(("absolute", "fabs"), functools.partial(call, "abs")),
    **dict.fromkeys(("maximum", "fmax"), functools.partial(extreme, "max")),
    **dict.fromkeys(("minimum", "fmin"), functools.partial(extreme, "min")),
    **dict.fromkeys(("power", "float_power"), power),
    **dict.fromkeys(("positive", "conjugate"), lambda a: a),
    **{name: functools.partial(compare, sign) for name, sign in _COMPARISONS.items()},
    "add": _or_else("or", add),
    "multiply": _or_else("and", multiply),
    "subtract": subtract,
    "divide": divide,
    "negative": negative,
    "square": lambda a: power(a, 2),
    "reciprocal": lambda a: divide(1, a),
    "clip": lambda a, lowest, highest: extreme("min", extreme("max", a, lowest), highest),
    "sign": lambda a: subtract(compare(">", a, 0), compare("<", a, 0)),
    "heaviside": lambda a, at_zero: where(compare(">", a, 0), 1, where(compare("<", a, 0), 0, at_zero)),
    "hypot": lambda a, b: call("sqrt", add(power(a, 2), power(b, 2))),
    "exp2": lambda a: power(2, a),
    "expm1": lambda a: subtract(_exp(a), 1),
    "log1p": lambda a: _log(add(1, a)),
    "log2": lambda a: divide(_log(a), math.log(2)),
    "log10": lambda a: divide(_log(a), math.log(10)),
    "logaddexp": lambda a, b: _log(add(_exp(a), _exp(b))),
    "tan": lambda a: divide(call("sin", a), call("cos", a)),
    "sinh": lambda a: divide(subtract(_exp(a), _exp(negative(a))), 2),
    "cosh": lambda a: divide(add(_exp(a), _exp(negative(a))), 2),
    "erfc": lambda a: subtract(1, call("erf", a)),
    "ndtr": lambda a: divide(add(1, call("erf", divide(a, math.sqrt(2)))), 2),
    "expit": lambda a: divide(1, add(1, _exp(negative(a)))),
    "logical_and": functools.partial(logic, "and"),
    "logical_or": functools.partial(logic, "or"),
    "logical_xor": _exclusive_or,
    "logical_not": logical_not,
    "bitwise_and": _on_conditions("&", functools.partial(logic, "and")),
    "bitwise_or": _on_conditions("|", functools.partial(logic, "or")),
    "bitwise_xor": _on_conditions("^", _exclusive_or),
    "invert": _on_conditions("~", logical_not),
}


def apply(ufunc: np.ufunc, *operands: Operand) -> Operand:
    if any(isinstance(operand, Term) for operand in operands):
        return ELEMENTWISE[ufunc.__name__](*operands)
    number: Any = ufunc(*operands)
    return bool(number) if isinstance(number, np.bool_) else float(number)


def _over(function: str, items: Sequence[Operand]) -> Operand:
    if len(items) == 1:
        return counted(items[0])
    if len(items) <= _LONGEST_LIST:
        return call(function, vector(items))
    return _over(function, [_over(function, items[k : k + _LONGEST_LIST]) for k in range(0, len(items), _LONGEST_LIST)])


def reduce(ufunc: np.ufunc, items: Sequence[Operand]) -> Operand:
    name = ufunc.__name__
    if not any(isinstance(item, Term) for item in items):
        return ufunc.reduce(np.array(items)).item()  # type: ignore[no-any-return]
    if function := {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}.get(name):
        return _over(function, items)
    if name in ("logical_and", "logical_or"):
        return compare(">", _over("min" if name == "logical_and" else "max", [_truth(item) for item in items]), 0)
    if name == "logaddexp":
        return _log(_over("sum", [_exp(item) for item in items]))
    return functools.reduce(functools.partial(apply, ufunc), items)


def _factored(items: Sequence[Operand]) -> tuple[Operand, Sequence[Operand]]:
    """Python reads 0.5 * x @ x as (0.5 * x) @ x, which would hide the sum of squares from the solver."""
    products = [item.operands for item in items if isinstance(item, Term) and item.form == "{} * {}"]
    if len(products) == len(items) > 1 and all(own[0] == products[0][0] for own in products):
        return products[0][0], [own[1] for own in products]
    return 1.0, items


def dot(a: Sequence[Operand], b: Sequence[Operand]) -> Operand:
    factor, a = _factored(a)
    return apply(np.multiply, factor, _sum_of_products(a, b))


def _sum_of_products(a: Sequence[Operand], b: Sequence[Operand]) -> Operand:
    pairs = [(left, right) for left, right in zip(a, b, strict=True) if not _is(left, 0) and not _is(right, 0)]
    if len(pairs) <= 1:
        return counted(apply(np.multiply, *pairs[0])) if pairs else 0.0
    parts = [zip(*pairs[k : k + _LONGEST_LIST], strict=True) for k in range(0, len(pairs), _LONGEST_LIST)]
    return _over("sum", [call("dot", *map(vector, part)) for part in parts])


def sort(items: Sequence[Operand]) -> list[Operand]:
    """By a network of minima and maxima, as no order is known yet."""
    row = list(items)
    for sweep in range(len(row)):
        for k in range(sweep % 2, len(row) - 1, 2):
            row[k : k + 2] = apply(np.minimum, *row[k : k + 2]), apply(np.maximum, *row[k : k + 2])
    return row
