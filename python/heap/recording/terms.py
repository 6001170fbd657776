"""The parts of a formula, and their text."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

from heap.errors import InputError


class Rank(IntEnum):
    """How tightly a term binds, as in Python."""

    CHOICE = 0
    LOGIC = 1
    COMPARISON = 2
    SUM = 3
    PRODUCT = 4
    SIGN = 5
    POWER = 6
    ATOM = 7


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Term:
    """`form` has a `{}` for each operand, which gets brackets if it ranks below what `needs` asks of it."""

    form: str
    operands: Sequence["Operand"] = ()
    rank: Rank = Rank.ATOM
    needs: Sequence[int] = ()
    is_condition: bool = False
    entry_of: tuple[str, int, int] | None = None  # a vector's name, the index, and its length


Operand: TypeAlias = Term | float


def entries(name: str, length: int) -> list[Term]:
    return [Term(f"{name}[{index}]", entry_of=(name, index, length)) for index in range(length)]


def call(function: str, *arguments: Operand) -> Term:
    return Term(f"{function}({', '.join(['{}'] * len(arguments))})", arguments)


def vector(items: Sequence[Operand]) -> Term:
    """A run of a named vector's entries is written as its slice."""
    places = [item.entry_of if isinstance(item, Term) else None for item in items]
    if places and places[0] is not None:
        name, first, length = places[0]
        if places == [(name, first + k, length) for k in range(len(items))]:
            return Term(name if len(items) == length else f"{name}[{first}:{first + len(items)}]")
    return Term(f"[{', '.join(['{}'] * len(items))}]", items)


@dataclass(frozen=True, slots=True)
class _Text:
    text: str
    rank: int
    depth: int = 0


def _literal(number: float) -> _Text:
    if not math.isfinite(number):
        raise InputError(f"it computes with the number {number}, but every number must be finite")
    text = repr(float(number)).removesuffix(".0")
    return _Text(text, Rank.SIGN if text.startswith("-") else Rank.ATOM)


def _in_order(root: Term) -> tuple[list[Term], Counter[Term]]:
    """Each term after its operands, and how often each is used. A loop's sum is too deep for recursion."""
    order: list[Term] = []
    uses: Counter[Term] = Counter()
    stack = [(root, iter(root.operands))]
    while stack:
        operand = next(stack[-1][1], None)
        if operand is None:
            order.append(stack.pop()[0])
        elif isinstance(operand, Term):
            uses[operand] += 1
            if uses[operand] == 1:
                stack.append((operand, iter(operand.operands)))
    return order, uses


class Writer:
    """A part that is used twice, or that would pass a formula's limits, goes into `define` under a name of its own."""

    _SHORT = 30
    _LONG = 30_000
    _DEEP = 50

    def __init__(self, define: dict[str, str], stem: str) -> None:
        self._define = define
        self._stem = stem
        self._count = 0
        self._names: dict[str, str] = {}

    def name(self, text: str) -> str:
        while text not in self._names:
            self._count += 1
            if (name := f"_{self._stem}{self._count}") not in self._define:
                self._define[name], self._names[text] = text, name
        return self._names[text]

    def write(self, root: Operand) -> str:
        if not isinstance(root, Term):
            return _literal(root).text
        order, uses = _in_order(root)
        written: dict[Term, _Text] = {}
        for term in order:
            parts = [written[own] if isinstance(own, Term) else _literal(own) for own in term.operands]
            for own in term.operands:
                if isinstance(own, Term) and uses[own] == 1:
                    del written[own]
            made = self._joined(term, parts)
            is_shared = uses[term] > 1 and len(made.text) > self._SHORT
            written[term] = self._named(made) if is_shared or made.depth > self._DEEP else made
        return written[root].text

    def _named(self, part: _Text) -> _Text:
        return _Text(self.name(part.text), Rank.ATOM)

    def _joined(self, term: Term, parts: list[_Text]) -> _Text:
        if (total := sum(len(part.text) for part in parts)) > self._LONG:
            parts = [self._named(part) if len(part.text) > max(total / len(parts) / 2, 24) else part for part in parts]
        needs = term.needs or [Rank.CHOICE] * len(parts)
        texts = [part.text if part.rank >= need else f"({part.text})" for part, need in zip(parts, needs, strict=True)]
        depths = [part.depth + 1 for part in parts]
        if parts and parts[0].rank == term.rank and term.rank in (Rank.SUM, Rank.PRODUCT):
            depths[0] -= 1  # a + b + c is one level
        return _Text(term.form.format(*texts), term.rank, max(depths, default=0))
