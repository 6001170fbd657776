"""PDEs with inequality constraints in 5 to 100 dimensions, with an error bar on each answer.

problem = heap.Problem(dim=50, sigma=1, rhs="diffusion - 0.5 * dot(du, du)",
                       initial=lambda x: np.log(0.5 + 0.5 * x @ x), horizon=1)
solution = heap.solve(problem)
solution.at(points)      # the best answers, with their bars
solution.values(points)  # the field, in microseconds a point
solution.plot()

`price` values options, `train` makes an operator for a family of problems, and `solve_qp` solves quadratic programs.
"""

from heap._core import instruction_set
from heap._core import version as __version__
from heap._work import get_threads, set_threads
from heap.answers import Answers, Report, Violation
from heap.constraints import (
    at_least,
    at_most,
    conserved,
    decreasing,
    dirichlet,
    equal_to,
    increasing,
    integral_at_least,
    integral_at_most,
    integral_equal_to,
    neumann,
    obstacle,
    rate_at_least,
    rate_at_most,
    rate_equal_to,
    theta_floor,
)
from heap.errors import AccuracyWarning, Error, InputError, RunError
from heap.events import autocall, cash_dividend, coupon, event, knock_out
from heap.markets import Barrier, Curve, Market, Option, pricing_problem
from heap.model import Model, TrainingInterrupted, TrainingRecord, train
from heap.payoffs import (
    basket_call,
    basket_put,
    digital,
    geometric_call,
    geometric_put,
    max_call,
    max_put,
    min_call,
    min_put,
    product_put,
    spread_call,
)
from heap.problem import Problem
from heap.qp import QpSolution, solve_qp
from heap.solution import Solution
from heap.solving import SolveOptions, solve
from heap.valuation import Estimate, Greeks, Valuation, price

__all__ = [
    "AccuracyWarning",
    "Answers",
    "Barrier",
    "Curve",
    "Error",
    "Estimate",
    "Greeks",
    "InputError",
    "Market",
    "Model",
    "Option",
    "Problem",
    "QpSolution",
    "Report",
    "RunError",
    "Solution",
    "SolveOptions",
    "TrainingInterrupted",
    "TrainingRecord",
    "Valuation",
    "Violation",
    "__version__",
    "at_least",
    "at_most",
    "autocall",
    "basket_call",
    "basket_put",
    "cash_dividend",
    "conserved",
    "coupon",
    "decreasing",
    "digital",
    "dirichlet",
    "equal_to",
    "event",
    "geometric_call",
    "geometric_put",
    "get_threads",
    "increasing",
    "instruction_set",
    "integral_at_least",
    "integral_at_most",
    "integral_equal_to",
    "knock_out",
    "max_call",
    "max_put",
    "min_call",
    "min_put",
    "neumann",
    "obstacle",
    "price",
    "pricing_problem",
    "product_put",
    "rate_at_least",
    "rate_at_most",
    "rate_equal_to",
    "set_threads",
    "solve",
    "solve_qp",
    "spread_call",
    "theta_floor",
    "train",
]
