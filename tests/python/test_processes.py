"""Threads, signals, other processes and the command."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

import heap


def test_problems_solutions_and_models_pickle(wave, decay, model, american_put, points):
    solution, problem, operator, put = pickle.loads(pickle.dumps((wave, decay, model, american_put)))
    np.testing.assert_array_equal(solution.at(points).values, wave.at(points).values)
    assert problem == decay and put.bracket == american_put.bracket
    assert heap.solve(problem, model=operator).values([0.3, 0]) == heap.solve(decay, model=model).values([0.3, 0])
    error = pickle.loads(pickle.dumps(heap.TrainingInterrupted(model)))
    assert error.model.training == model.training


def test_a_book_on_dask_and_joblib_matches_the_serial_run():
    market = heap.Market([100, 90], [0.2, 0.3], 0.03, correlation=0.4)
    book = [heap.Option(lambda s, k=k: np.maximum(s.mean() - k, 0), 0.5 + k / 200) for k in range(85, 105)]
    cheap = dict(accuracy="draft")
    serial = [heap.price(market, option, **cheap) for option in book]
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        spread = client.gather([client.submit(heap.price, market, option, **cheap) for option in book])
    spread += joblib.Parallel(2)(joblib.delayed(heap.price)(market, option, **cheap) for option in book[:2])
    for theirs, ours in zip(spread, serial + serial[:2], strict=True):
        assert (theirs.price, theirs.error) == pytest.approx((ours.price, ours.error), rel=1e-9)
        assert theirs.prices([95, 95]) == pytest.approx(ours.prices([95, 95]), rel=1e-9)


def interrupted(work, after=0.5):
    """The timer is Python code, so it fires only if the work has released the GIL. The work would take hours."""
    timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt) as caught:
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert "heap" not in [thread.name for thread in threading.enumerate()]
    return caught.value


def test_ctrl_c_stops_a_solve_and_its_paths(wave, american_put, points):
    interrupted(lambda: heap.solve(wave.problem, time_steps=100_000, points=16384))
    interrupted(lambda: american_put.at([36], tolerance=1e-9, seconds=1e4))
    np.testing.assert_array_equal(heap.solve(wave.problem).values(points), wave.values(points))


def test_ctrl_c_keeps_the_training(decay, model):
    error = interrupted(lambda: heap.train(model.problem, steps=10**8, resume=model, time_steps=8), after=2)
    assert isinstance(error, heap.TrainingInterrupted) and error.model.is_checkpoint
    assert np.isfinite(heap.solve(decay, model=error.model).values([0.3, 0]))
    steps = error.model.training.steps - 60 + 2
    assert heap.train(model.problem, steps=steps, resume=error.model, time_steps=8).training.steps == 60 + steps


def test_progress_goes_to_standard_error(wave, capsys):
    heap.solve(wave.problem, progress=True)
    assert "solving:" in capsys.readouterr().err
    heap.solve(wave.problem, progress=False)
    assert capsys.readouterr() == ("", "")


def python(*arguments, check=True, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=check)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads under /proc")
def test_the_library_keeps_its_threads():
    script = """if True:
        import heap, os, time
        def count():
            time.sleep(1)  # a thread that Python has joined stays listed until it has left the kernel
            return len(os.listdir("/proc/self/task"))
        solution = heap.solve(heap.Problem(dim=8, sigma=1, rhs="diffusion", initial="sin(x[0]) * x[1]", horizon=1))
        before = count()
        heap.set_threads(4)
        heap.solve(solution.problem)
        print(count() - before)"""
    assert int(python("-c", script, OMP_NUM_THREADS="1").stdout) >= 3


def test_an_instruction_set_that_is_not_there_is_named():
    assert python("-c", "import heap", HEAP_INSTRUCTION_SET=heap.instruction_set).returncode == 0
    assert (
        "HEAP_INSTRUCTION_SET is 'mmx'" in python("-c", "import heap", check=False, HEAP_INSTRUCTION_SET="mmx").stderr
    )


def test_the_command_gives_the_same_numbers_and_files(wave, points, tmp_path):
    wave.problem.save(tmp_path / "wave.json")
    np.savetxt(tmp_path / "points.csv", points, delimiter=",")
    query = ["--at", tmp_path / "points.csv", "--json"]
    printed = json.loads(
        python("-m", "heap", "solve", tmp_path / "wave.json", "-o", tmp_path / "theirs", *query).stdout
    )
    answer = wave.at(points)
    assert (printed["values"], printed["errors"]) == (answer.values.tolist(), answer.errors.tolist())
    np.testing.assert_array_equal(heap.Solution.load(tmp_path / "theirs").values(points), wave.values(points))
    wave.save(tmp_path / "ours")
    assert json.loads(python("-m", "heap", "eval", tmp_path / "ours", *query).stdout)["values"] == printed["values"]
    assert python("-m", "heap", "solve", tmp_path / "absent.json", check=False).returncode == 2
