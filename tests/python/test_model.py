import numpy as np
import pytest

import heap

POINTS = np.array([[0.5, 0], [-0.9, 0.3]])


def test_a_model_solves_members_of_its_family(decay, model):
    rates = [0.6, 1.4]
    solutions = heap.solve([decay.member({"constants.k": k}) for k in rates], model=model)
    for k, solution in zip(rates, solutions, strict=True):
        np.testing.assert_allclose(solution.values(POINTS), np.exp(-(k + 0.5) / 2) * np.sin(POINTS[:, 0]), rtol=2e-2)
    assert model.training.steps == 60 and model.training.loss <= model.training.untrained_loss
    assert model.ranges["equation.constants.k"] == (0.5, 1.5)


def test_a_model_knows_its_family(decay, model, wave):
    with pytest.warns(heap.AccuracyWarning, match="constants.k is 3, outside"):
        outside = heap.solve(decay.member({"constants.k": 3}), model=model)
    np.testing.assert_allclose(outside.values(POINTS), np.exp(-3.5 / 2) * np.sin(POINTS[:, 0]), rtol=2e-3)
    assert not outside.report.is_from_model and heap.solve(decay, model=model).report.is_from_model
    with pytest.raises(heap.InputError, match="the model is for the equation"):
        heap.solve(wave.problem, model=model)
    with pytest.raises(heap.InputError, match="accuracy"):
        heap.solve(decay, model=model, accuracy="high")


def test_a_model_is_saved_and_trained_further(decay, model, tmp_path):
    model.save(tmp_path / "model")
    loaded = heap.Model.load(tmp_path / "model")
    assert loaded.problem == model.problem and loaded.training == model.training
    np.testing.assert_array_equal(*(heap.solve(decay, model=own).values(POINTS) for own in (model, loaded)))
    further = heap.train(loaded.problem, steps=5, resume=loaded, checkpoint=tmp_path / "run")
    assert further.training.steps == heap.Model.load(tmp_path / "run").training.steps == 65


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (dict(family={"constants.j": (0, 1)}), "constants.j"),
        (dict(minutes=-1), "minutes"),
        (dict(minutes=1, steps=1), "minutes and steps"),
        (dict(method="adam"), "method"),
        (dict(batchsize=3), "batchsize"),
        (dict(checkpoint="no/such/folder/run"), "cannot be written"),
    ],
)
def test_bad_input_is_named_before_any_training(decay, options, named):
    with pytest.raises(heap.InputError, match=named):
        heap.train(decay, **options)
