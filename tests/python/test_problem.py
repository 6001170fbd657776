import json
import re

import numpy as np
import pytest

import heap

PARTS = dict(dim=2, sigma=1, rhs="diffusion", initial="x[0]", horizon=1)


def test_a_problem_goes_to_a_file_and_back(tmp_path):
    problem = heap.Problem(
        **PARTS
        | dict(drift=lambda x: -x, constants={"κ": np.eye(2, dtype=np.float32)}, region=np.array([[0, 1], [2, 3]])),
        constraints=[heap.at_least(-5, on={0: (0, np.inf)}), heap.at_most(9, form={(): 1, 0: 2, (0, 1): -1})],
        events=heap.event(0.5, lambda u, x: u + x[1], read_at=lambda x: x / 2),
    )
    problem.save(tmp_path / "problem.json")
    assert heap.Problem.load(tmp_path / "problem.json") == problem
    assert heap.Problem.from_dict(json.loads((tmp_path / "problem.json").read_text("utf-8"))) == problem
    assert problem.region.tolist() == [[0, 1], [2, 3]]
    assert problem.to_dict()["constraints"][0]["on"] == [{"axis": 0, "lower": 0}]


def test_a_file_reads_as_people_save_it(tmp_path):
    text = (
        '\ufeff// heat\r\n{"equation": {"name": "heat", "dim": 3}, "initial": "x[0]", "horizon": 2, "region": [0, 1]}'
    )
    (tmp_path / "é.json").write_text(text, "utf-8")
    assert heap.Problem.load(tmp_path / "é.json").dim == 3
    with pytest.raises(heap.InputError, match="absent.json: cannot be read"):
        heap.Problem.load(tmp_path / "absent.json")


def test_a_problem_keeps_nothing_of_its_arguments():
    weights = np.ones(2)
    problem = heap.Problem(**PARTS, constants={"w": weights})
    weights[0] = 5
    problem.to_dict()["constants"]["w"][1] = 5
    assert problem.to_dict()["constants"] == {"w": [1, 1]}
    assert problem.member({"constants.w": [2, 3], "horizon": 4}).horizon == 4
    assert problem.horizon == 1


def test_a_whole_sigma_keeps_its_covariance():
    sigma = np.array([[1, 2, 0], [0, -1, 3]])
    equation = heap.Problem(**PARTS | dict(sigma=sigma)).to_dict()["equation"]
    np.testing.assert_allclose(
        np.outer(equation["sigma"], equation["sigma"]) * equation["correlation"], sigma @ sigma.T
    )


@pytest.mark.parametrize(
    "constraint",
    [
        heap.obstacle(),
        heap.equal_to(0, form={1: 1}),
        heap.rate_at_least(-1),
        heap.rate_at_most("1 + t"),
        heap.rate_equal_to(0, on={1: (None, 0)}),
        heap.theta_floor(0.1),
        heap.increasing(0),
        heap.decreasing(np.int64(1)),
        heap.integral_at_least(-9, weight=lambda x: x[0], on={0: (0, 1), 1: (0, 1)}),
        heap.integral_at_most(9, on={0: (0, 1), 1: (0, 1)}),
        heap.integral_equal_to(0.5, on={0: (0, 1), 1: (0, 1)}),
        heap.conserved(on={0: (0, 1), 1: (0, 1)}),
        heap.dirichlet(lambda x: x[0], faces=[0, (1, "lower")]),
        heap.neumann(0),
    ],
)
def test_the_library_takes_every_constraint(constraint):
    assert [own["name"] for own in heap.Problem(**PARTS).subject_to(constraint).to_dict()["constraints"]] == [
        constraint["name"]
    ]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (dict(sigma=[1, 2, 3]), "equation.sigma must be a list of 2"),
        (dict(sigma=None), "lacks sigma"),
        (dict(sigma=[1, np.nan]), "equation.sigma[1] must be finite"),
        (dict(sigma=1j), "sigma must hold real numbers"),
        (dict(dim=0, initial=np.sum), "equation.dim"),
        (dict(dim=10**9, initial=np.sum), "equation.dim"),
        (dict(rhs="diffusion + v"), "equation.rhs, at character 13"),
        (dict(horizon=-1), "horizon"),
        (dict(horizon=object()), "horizon cannot be"),
        (dict(horizon=lambda x: 1), "horizon"),
        (dict(region=(1, 0)), "region"),
        (dict(correlation=[[1, 2], [2, 1]]), "correlation"),
        (dict(constants=[1]), "constants"),
        (dict(constraints="u > 0"), "constraints"),
        (dict(constraints=[heap.increasing(2)]), "constraints[0].axis"),
        (dict(events=[heap.event([2], "u")]), "2"),
        (dict(equation={"name": "heat", "dim": 2}), "equation takes the place of"),
    ],
)
def test_bad_input_is_a_value_error_that_names_it(change, named):
    with pytest.raises(ValueError, match=re.escape(named)) as caught:
        heap.Problem(**PARTS | change)
    assert isinstance(caught.value, heap.InputError)


def test_a_member_needs_a_key_of_the_problem():
    problem = heap.Problem(**PARTS, constants={"k": 1})
    for key in ("constants.j", "market.rate", "horizn", "initial.strike"):
        with pytest.raises(heap.InputError, match=key):
            problem.member({key: 1})
