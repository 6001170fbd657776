"""A recorded function must equal the function itself. A formula means what it means in Python, so Python judges it."""

import math
import random

import numpy as np
import pytest
import scipy.special

import heap

DIM = 5
RANDOM = np.random.default_rng(0)
A = RANDOM.normal(size=(DIM, DIM))
W = RANDOM.uniform(0.5, 1, DIM)

WORDS = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf", "prod")}
WORDS["dot"] = lambda a, b: sum(p * q for p, q in zip(a, b, strict=True))


def evaluate(document, formula, **names):
    scope = WORDS | document.get("constants", {}) | names
    for name, text in document.get("define", {}).items():
        try:
            scope[name] = eval(text, scope)
        except NameError:
            continue  # it belongs to another formula
    return eval(formula, scope)


def stated(**parts):
    return heap.Problem(**dict(dim=DIM, sigma=1, rhs="diffusion", initial="x[0]", horizon=0) | parts)


def filled(x):
    out = np.zeros_like(x)
    out[1:] += x[:-1] ** 2
    out[0] = 3
    out *= W
    return out.sum()


def looped(x):
    total = 0
    for i in range(len(x)):
        total += (i + 1) * x[i] - x[i - 1] / 3
    return total


def doubled(x):
    y = x[0]
    for _ in range(60):
        y = np.sin(y) * np.cos(y) + 0.5
    return y


FUNCTIONS = [
    lambda x: np.log(0.5 + 0.5 * x @ x),
    lambda x: x @ A @ x + (A @ x) @ W + np.dot(W, x) + x.dot(x) + W.dot(x),
    lambda s: np.maximum(np.max(s) - 0.2, 0) + s.min() - np.minimum(s[0], s[1]),
    lambda x: np.where(x > 0, x, 0.1 * x).sum() + np.where((x[0] > 0) & ~(x[1] > 0) | (x[2] < -0.5), 1, 2),
    lambda x: sum(x[1:] * x[:-1]) + np.sum(x[::2]) + np.prod(x[[0, 3]]) + x[-1],
    lambda x: np.mean(x) + x.std() + np.var(x) + np.average(x, weights=W) + np.cumsum(x)[3] + np.diff(x)[1],
    lambda x: np.linalg.norm(x) + np.linalg.norm(x - 2, 1) + np.linalg.norm(x, np.inf) + np.linalg.norm(x, 3),
    lambda x: np.linalg.solve(A, x)[1] + np.trace(np.outer(x, W)) + np.einsum("i,ij,j", x, A, x),
    lambda x: np.clip(x, -0.5, 0.25).sum() + x.clip(0, None)[1] + np.clip(x[0], -np.inf, 0) + abs(x[2]),
    lambda x: np.sort(x)[1] - np.sort(x)[-1] + np.roll(x, 2)[0] + np.concatenate([x, W])[3:7].sum(),
    lambda x: np.max(np.stack([x[0], 2 * x[1]])) + np.exp(np.array([x[0], x[1]])).sum(),
    lambda x: np.sum(x > 0) + (x > 0).astype(float) @ W + (x > 0) @ W + np.mean(x < 0.5) + np.cumsum(x > 0)[-1],
    lambda x: 2.0 * np.all(x > -0.8) + 3.0 * np.any(x > 0.8) + 5 * ((x[0] > 0) + (x[1] > 0)),
    lambda x: -(x[0] ** 2) + (-x[1]) ** 2 + 2 ** -x[2] + (x[3] ** 2) ** 1.5 - (x[4] - (x[0] - 1)) / (2 / (3 + x[1])),
    lambda x: np.sinh(x[0]) + np.cosh(x[1]) + np.tan(x[2]) + np.expm1(x[3]) + np.log1p(x[4] ** 2) + np.hypot(*x[:2]),
    lambda x: np.logaddexp.reduce(x) + np.logaddexp(x[0], 1) + np.sign(x[1]) + np.heaviside(x[2], 0.5),
    lambda x: scipy.special.erf(x[0]) + scipy.special.ndtr(x[1]) + scipy.special.expit(x).sum(),
    lambda x: (
        np.interp(x[0], [-0.5, 0, 0.7], [1, 3, 2]) + np.polyval([1, 2, 3], x[1]) + np.interp(x, [0, 1], [2, 5])[2]
    ),
    lambda x: np.exp(-0.5 * ((x - A) ** 2 / W).sum(axis=1)) @ W + (A * x).max(axis=0, keepdims=True).sum(),
    lambda x: np.select([x[0] > 0.3, x[1] > 0], [x[2], 2], -1) + np.float32(2) * x[0] + np.subtract.outer(x, x)[1, 2],
    lambda x: 3,
    np.sum,
    filled,
    looped,
    doubled,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_formula_equals_its_function(function):
    document = stated(initial=function).to_dict()
    for x in np.random.default_rng(2).uniform(-1, 1, (20, DIM)):
        assert evaluate(document, document["initial"], x=x.tolist()) == pytest.approx(function(x), rel=1e-11, abs=1e-12)


def random_function(draw, depth):
    if depth == 0:
        index, number = draw.randrange(DIM), draw.choice([0, 1, -1, 2.5, -0.3, 1e-7])
        return (lambda x: x[index]) if draw.random() < 0.7 else lambda x: number
    a, b, c = (random_function(draw, draw.randrange(depth)) for _ in range(3))
    return draw.choice(
        [
            lambda x: a(x) + b(x),
            lambda x: a(x) - b(x),
            lambda x: a(x) * b(x),
            lambda x: a(x) / (3 + np.sin(b(x))),
            lambda x: -a(x),
            lambda x: a(x) ** 2,
            lambda x: 1.5 ** np.tanh(a(x)),
            lambda x: np.minimum(a(x), b(x)),
            lambda x: np.where(a(x) < b(x), c(x), a(x)),
            lambda x: 1.0 * np.logical_or(np.logical_not(a(x) > 0.1), np.logical_and(b(x), c(x) <= 0.2)),
        ]
    )


def test_random_functions_keep_their_brackets():
    for seed in range(150):
        function = random_function(random.Random(seed), 6)
        document = stated(initial=function).to_dict()
        for x in np.random.default_rng(seed).uniform(-1, 1, (4, DIM)):
            assert evaluate(document, document["initial"], x=x.tolist()) == pytest.approx(function(x)), seed


def test_the_library_reads_the_formula_as_python_does():
    def function(x):
        return sum(own(x) for own in FUNCTIONS[:6])

    points = np.random.default_rng(3).uniform(-1, 1, (20, DIM))
    solution = heap.solve(stated(initial=function), accuracy="draft", use_formula=False, widths=[4])
    np.testing.assert_allclose(solution.values(points), [function(x) for x in points], rtol=1e-12)


def test_large_functions_stay_within_a_formulas_limits():
    dim = 2500
    weights = np.random.default_rng(4).normal(size=dim)

    def function(x):
        return weights @ np.tanh(x / np.exp(x).sum()) + looped(x)

    document = stated(dim=dim, initial=function).to_dict()
    x = np.random.default_rng(5).uniform(-1, 1, dim)
    assert evaluate(document, document["initial"], x=x.tolist()) == pytest.approx(function(x))


def test_a_formula_reads_like_its_function():
    assert stated(initial=FUNCTIONS[0]).to_dict()["initial"] == "log(0.5 + 0.5 * dot(x, x))"


def test_parameters_go_by_name():
    calls = []

    def rhs(du, k, u, diffusion, t, d, scale=2):
        calls.append(1)
        return diffusion + scale * k[1, 0] * u * t - du @ du / d

    problem = stated(rhs=rhs, drift=lambda x: A @ x, sigma=lambda x, i: 1 + i * x[i] ** 2, constants={"k": [[1], [7]]})
    document = problem.subject_to(heap.at_most(lambda t, x: 9 + t + x[0])).to_dict()
    equation, x = document["equation"], W.tolist()
    assert evaluate(document, equation["rhs"], x=x, du=x, u=3, t=0.5, diffusion=4) == pytest.approx(25 - W @ W / DIM)
    assert evaluate(document, equation["drift"], x=x, i=2) == pytest.approx(A[2] @ W)
    assert evaluate(document, equation["sigma"], x=x, i=3) == pytest.approx(1 + 3 * W[3] ** 2)
    assert evaluate(document, document["constraints"][0]["limit"], x=x, t=1) == pytest.approx(10 + W[0])
    assert calls == [1]


def filled_floats(x):
    out = np.zeros(DIM)
    out += x
    return out[0]


@pytest.mark.parametrize(
    ("part", "function", "advice"),
    [
        ("rhs", lambda u, diffusion: diffusion if u > 0 else 0, r"np\.where\(u > 0, a, b\)"),
        ("initial", lambda x: max(x[0], 0), r"np\.maximum"),
        ("initial", lambda x: np.max([x[0], x[1]]), r"np\.stack"),
        ("initial", lambda x: 0 < x[0] < 1, "&"),
        ("initial", lambda x: 1 if np.all(x > 0) else 0, r"np\.where"),
        ("initial", lambda x: math.exp(x[0]), r"np\.exp"),
        ("initial", lambda x: x[x > 0].sum(), r"np\.where\(x > 0, x, 0\)"),
        ("initial", lambda x: np.floor(x[0]), "`floor` is not available"),
        ("initial", lambda x: x.astype(int)[0], "rounding"),
        ("initial", lambda x: x**2, r"one number, not \(5,\)"),
        ("initial", lambda x: x[:, 0], r"one point, of shape \(5,\)"),
        ("initial", lambda x: x @ np.ones(3), r"\(5,\) and \(3,\)"),
        ("initial", lambda x: x[0] + np.nan, "finite"),
        ("initial", lambda x: None, "real number"),
        ("initial", filled_floats, r"np\.zeros_like"),
        ("initial", lambda x, y: x[0], "`y` is unknown"),
        ("rhs", lambda v: v, "may be x, t, u, du, diffusion, drift"),
        ("drift", lambda x: x[1:], r"\(5,\), but gave \(4,\)"),
    ],
)
def test_what_cannot_be_recorded_says_what_to_write(part, function, advice):
    with pytest.raises(heap.InputError, match=f"{part} cannot be recorded.*{advice}"):
        stated(**{part: function})


def test_the_error_names_the_users_line():
    with pytest.raises(heap.InputError, match=rf"line {filled_floats.__code__.co_firstlineno + 2} of .*test_recording"):
        stated(initial=filled_floats)
