"""Seeded random formulas must have the value that Python itself gives them. The argument is the program of values.cpp.

The formulas are joined without brackets of their own, so precedence decides what they mean.
"""

import math
import random
import subprocess
import sys

NAMES = {"k": 1.5, "v": [2, -1, 0.25], "A": [[1, 2, 3], [-4, 0.5, 6]], "d": 3, "t": 0, "pi": math.pi}
FUNCTIONS = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf", "prod")}


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def mean(values):
    values = list(values)
    return sum(values) / len(values)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def index(self, loops):
        i = self.pick(*loops, "0", "1", "2")
        return self.pick(i, i, f"-1 - {i}", f"({i} + 1) % d", f"{i} // 2", f"d - 1 - {i}", f"(-{i}) % d")

    def vector(self, depth, loops):
        if depth <= 0 or self.random.random() < 0.5:
            return self.pick("x", "v", "A[0]", "A[-1]", "x[:]")
        return f"[{self.number(depth - 1, [*loops, 'j'])} for j in range(d)]"

    def reduction(self, depth, loops):
        name = self.pick("sum", "prod", "mean", "min", "max")
        i = self.pick("i", "j", "k")
        span = self.pick("d", "1, d", "2, -1, -1", "0, d, 2", "len(y)")
        body = self.number(depth, [*loops, i])
        return self.pick(
            f"{name}({body} for {i} in range({span}))",
            f"{name}({body} for {i} in range(d) if {i} != 1)",
            f"{name}({body} for m in range(2) for {i} in range(m, d))",
            f"{name}({self.vector(depth, loops)}[{self.pick(':', '1:', ':-1', '-9:2')}])",
        )

    def number(self, depth, loops):
        if depth <= 0:
            entry = f"{self.pick('x', 'x', 'v', 'A[1]')}[{self.index(loops)}]"
            return self.pick(entry, entry, entry, "k", "r", "y[1]", "pi", "d", "2", "0.37", "1.e1", "3e-1", *loops)

        def part():
            return self.number(depth - self.pick(1, 1, 2), loops)

        forms = [
            *[lambda: f"{part()} {self.pick('+', '-', '*', '/')} {part()}"] * 5,
            lambda: f"({part()})",
            lambda: f"{self.pick('-', '+')}{part()}",
            lambda: f"{part()}**{self.pick('2', '3', '-1', '-2', '0.5', '1.5', '0', 'x[0]')}",
            lambda: f"{part()} {self.pick('<', '<=', '>', '>=', '==', '!=')} {part()}",
            lambda: f"{part()} {self.pick('and', 'or', 'and not')} {part()}",
            lambda: f"{part()} if ({part()}) > 0.1 else {part()}",
            lambda: f"{self.pick('exp', 'log', 'sqrt', 'sin', 'cos', 'tanh', 'erf', 'abs')}({part()})",
            lambda: f"{self.pick('min', 'max')}({part()}, {part()}, {part()})",
            lambda: f"dot({self.vector(depth - 1, loops)}, {self.vector(depth - 1, loops)})",
            lambda: self.reduction(depth - 1, loops),
        ]
        return self.pick(*forms)()


def python_value(formula, x):
    names = {**NAMES, **FUNCTIONS, "dot": dot, "mean": mean, "x": x}
    names |= {"r": math.sqrt(1 + dot(x, x)), "y": [dot(row, x) for row in NAMES["A"]]}
    try:
        value = float(eval(formula, names))
    except (ArithmeticError, ValueError, TypeError):  # outside a function's domain, or complex
        return None
    return value if math.isfinite(value) else None


def main():
    compared = refused = 0
    for seed in range(4):
        writer = Writer(seed)
        x = [writer.random.uniform(0.2, 2), writer.random.uniform(-2, -0.2), writer.random.uniform(0.2, 2)]
        formulas = [writer.number(1 + n % 4, []) for n in range(1000)]
        command = [sys.argv[1], *map(repr, x)]
        answers = subprocess.run(command, input="\n".join(formulas), capture_output=True, text=True, check=True)
        for formula, answer in zip(formulas, answers.stdout.splitlines(), strict=True):
            wanted = python_value(formula, x)
            nearby = python_value(formula, [entry * (1 + 1e-13) for entry in x])
            if wanted is None or nearby is None or abs(nearby - wanted) > 1e-10 * (1 + abs(wanted)):
                continue  # rounding decides it
            if "not a finite number" in answer or "divisor is zero" in answer:
                refused += 1  # in a branch that Python did not take at this point
                continue
            assert "formula" not in answer, f"{formula}: {answer}"
            assert abs(float(answer) - wanted) <= 1e-9 * (1 + abs(wanted)), f"{formula}: {answer}, not {wanted} at {x}"
            compared += 1
    print(f"{compared} formulas agree, and {refused} were refused")
    assert compared > 3000
    assert refused < compared / 50


if __name__ == "__main__":
    main()
