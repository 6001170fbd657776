import html
import re
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import WAVE, exact_wave

import heap


def test_answers_hold_the_exact_solution(wave, points):
    answer = wave.at(points, gradient=True, hessian=True, rate=True)
    swing = exact_wave(points, 0.5) - 2
    assert np.all(np.abs(answer.values - 2 - swing) <= 2 * answer.errors + 1e-9)
    assert answer.errors.max() < 2e-3
    assert answer.is_refined and answer.lower is None and answer.vegas is None
    np.testing.assert_allclose(answer.rates, -0.5 * WAVE @ WAVE * swing, atol=1e-2)
    np.testing.assert_allclose(answer.hessians, -swing[:, None, None] * np.outer(WAVE, WAVE), atol=1e-2)
    assert answer.gradients.shape == answer.gradient_errors.shape == (12, 3)


def test_the_field_and_its_derivatives(wave, points):
    swing = exact_wave(points, 0.2) - 2
    slope = np.exp(-0.1 * WAVE @ WAVE) * np.cos(points @ WAVE)
    np.testing.assert_allclose(wave.values(points, 0.2), 2 + swing, atol=2e-3)
    np.testing.assert_allclose(wave.gradients(points, 0.2), np.outer(slope, WAVE), atol=1e-2)
    np.testing.assert_allclose(wave.hessian_diagonals(points, 0.2), -np.outer(swing, WAVE**2), atol=1e-2)
    np.testing.assert_allclose(wave.hessians(points, 0.2)[:, 0, 1], -swing * WAVE[0] * WAVE[1], atol=1e-2)
    np.testing.assert_allclose(wave.rates(points, 0.2), -0.5 * WAVE @ WAVE * swing, atol=1e-2)


def test_any_layout_and_type_gives_the_same_values(wave):
    points = np.random.default_rng(0).integers(-8, 8, (6, 3)) / 8
    expected = wave.values(points)
    frozen = points.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + points.tobytes(), offset=1).reshape(6, 3)
    typed = [points.astype(kind) for kind in (np.float16, np.float32, np.longdouble, ">f8", object)]
    for given in [
        *typed,
        np.asfortranarray(points),
        np.repeat(points, 2, 1)[:, ::2],
        frozen,
        unaligned,
        points.tolist(),
    ]:
        np.testing.assert_array_equal(wave.values(given), expected)
    np.testing.assert_array_equal(wave.values(points[::-1]), expected[::-1])
    np.testing.assert_array_equal(wave.values(points.reshape(2, 3, 3).swapaxes(0, 1)), expected.reshape(2, 3).T)
    assert wave.values([0, 1, 0]) == wave.values([[0.0, 1.0, 0.0]])[0]
    assert isinstance(wave.at().values, float)
    assert wave.hessians(np.empty((0, 3))).shape == (0, 3, 3)
    assert wave.at(np.empty((0, 3))).values.shape == (0,)


@pytest.mark.parametrize("order", "CF")
def test_many_points_are_not_copied(wave, order):
    points = np.asarray(np.random.default_rng(0).uniform(-1, 1, (1_000_000, 3)), order=order)
    tracemalloc.start()
    values = wave.values(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes + points.nbytes / 4
    np.testing.assert_allclose(values, exact_wave(points, 0.5), atol=3e-3)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda own: own.values(np.zeros((3, 7))), "(n, 3) or (3,), got (3, 7); transpose it"),
        (lambda own: own.at(np.zeros(6)), "got (6,)"),
        (lambda own: own.values([[0, 0, 0], [0, np.nan, 0]]), "points[1] has nan on axis 1"),
        (lambda own: own.values([[0, 0, 0], [0, 0]]), "points must be an array"),
        (lambda own: own.values(np.zeros(3, complex)), "points must hold real numbers"),
        (lambda own: own.values(["0", "0", "0"]), "points must hold real numbers"),
        (lambda own: own.values(np.ma.masked_equal([0, 1, 0], 1)), "points has masked"),
        (lambda own: own.values([0, 0, 0], 0.6), "t must be between 0 and 0.5"),
        (lambda own: own.values([0, 0, 0], [0.1, 0.2]), "t must be a finite number"),
        (lambda own: own.at(tolerance=-1), "tolerance"),
        (lambda own: own.at(seed=-1), "seed"),
        (lambda own: own.at(vega=True), "vega"),
        (lambda own: own.at(device="gpu"), "device"),
        (lambda own: own.plot([0, 3]), "axes"),
        (lambda own: own.plot(through=[0, 0]), "through"),
        (lambda own: own.save(None), "path"),
        (lambda own: heap.solve(own), "problem must be a heap.Problem"),
        (lambda own: heap.solve(own.problem, acuracy="high"), "acuracy"),
        (lambda own: heap.solve(own.problem, accuracy="best"), "accuracy must be one of draft, standard, high"),
        (lambda own: heap.solve(own.problem, widths=[0]), "widths"),
        (lambda own: heap.solve(own.problem, model="file"), "model must be a heap.Model"),
    ],
)
def test_bad_input_is_named(wave, call, named):
    with pytest.raises(heap.InputError, match=re.escape(named)):
        call(wave)


def test_a_far_point_warns_at_the_users_line(wave):
    with pytest.warns(heap.AccuracyWarning, match=r"points\[1\]: x\[2\] = 9 lies far outside") as caught:
        wave.values([[0, 0, 0], [0, 0, 9]])
    assert caught[0].filename == __file__


def test_contradicting_constraints_are_a_run_error(wave):
    with pytest.raises(heap.RunError):
        heap.solve(wave.problem.subject_to(heap.at_least(2), heap.at_most(1)))


def test_events_act_on_the_solution(wave, points):
    problem = wave.problem.with_event(heap.event(0.25, lambda u: 2 * u + 1, read_at=lambda x: x + 0.1))
    np.testing.assert_allclose(heap.solve(problem).at(points).values, 2 * exact_wave(points + 0.1, 0.5) + 1, rtol=1e-3)


def test_a_saved_solution_gives_the_same_answers(wave, points, tmp_path):
    solution = heap.solve(wave.problem, accuracy="draft", seed=3)
    solution.save(tmp_path / "wave.safetensors")
    loaded = heap.Solution.load(tmp_path / "wave.safetensors")
    assert loaded.problem == wave.problem and loaded.report == solution.report
    np.testing.assert_array_equal(loaded.values(points), solution.values(points))
    np.testing.assert_array_equal(loaded.at(points).errors, solution.at(points).errors)
    for overwrite in (solution.save_report, wave.problem.save):
        with pytest.raises(heap.InputError, match="holds a solution"):
            overwrite(tmp_path / "wave.safetensors")
    with pytest.raises(heap.InputError, match="not a heap model"):
        heap.Model.load(tmp_path / "wave.safetensors")


@pytest.mark.filterwarnings("ignore::heap.AccuracyWarning")
def test_every_stored_file_opens():
    files = sorted((Path(__file__).parents[1] / "io/stored").glob("*.safetensors"))
    assert len(files) >= 16
    for file in files:
        if file.name.startswith("solution"):
            solution = heap.Solution.load(file)
            assert np.isfinite([solution.at().values, solution.values(solution.region.mean(axis=1)).item()]).all()
        else:
            assert heap.Model.load(file).is_checkpoint == file.name.startswith("checkpoint")


def test_the_plot_draws_the_solution(wave):
    figure = wave.plot([2, 0])
    along = figure.axes[0].lines[-1]
    np.testing.assert_allclose(along.get_ydata(), exact_wave(np.outer(along.get_xdata(), [0, 0, 1]), 0.5), atol=3e-3)
    assert [panel.get_title().split()[0] for panel in figure.axes if panel.get_title()] == [
        "Along",
        "Along",
        "At",
        "The",
    ]
    plt.close(figure)


def test_a_notebook_shows_the_report_with_text_as_text(wave):
    frame = wave._repr_html_()
    assert frame.count("<") == 2
    assert html.unescape(re.search('srcdoc="(.*?)"', frame, re.DOTALL)[1]) == wave.to_html()
    assert "<svg" in wave.to_html() and "<b>" not in wave.to_html("<b>")
