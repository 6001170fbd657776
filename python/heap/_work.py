"""Long calls run on a thread of their own, while the caller's shows their progress and waits for Ctrl-C."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from tqdm import tqdm

from heap import _checks, _core

Result = TypeVar("Result")

_threads: int | None = None


def set_threads(count: int | None) -> None:
    """Has each call use up to this many threads. None restores the default."""
    global _threads
    _threads = None if count is None else _checks.whole(count, "count", 1, 4096)


def get_threads() -> int:
    """The most threads that a call uses: by default `OMP_NUM_THREADS`, which Dask and joblib set, or else the cores."""
    if _threads is not None:
        return _threads
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return min(int(asked), 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_job() -> _core.Job:
    return _core.Job(get_threads())


class ProgressBar:
    """By default it appears after a second, and only for the main thread of the main process."""

    def __init__(self, title: str, wanted: bool | None) -> None:
        is_main = threading.current_thread() is threading.main_thread() and multiprocessing.parent_process() is None
        self._title, self._wanted = title, wanted
        self._is_shown = sys.stderr is not None and (is_main if wanted is None else wanted)
        self._bar: Any = self._new_bar() if self._is_shown and wanted else None  # most work ends before it needs one

    def _new_bar(self) -> Any:
        is_watched = self._wanted or sys.stderr.isatty() or "ipykernel" in sys.modules
        return tqdm(
            desc=self._title,
            total=1,
            leave=False,
            miniters=0,
            delay=0 if self._wanted else 1 if is_watched else 5,
            mininterval=0.1 if is_watched else 5,
            bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}",
        )

    def show(self, share: float, note: str = "") -> None:
        if self._is_shown:
            self._bar = self._new_bar() if self._bar is None else self._bar
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(min(share, 1) - self._bar.n)

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def run(
    work: Callable[[_core.Job], Result],
    title: str = "",
    progress: bool | None = False,
    note: Callable[[_core.Job], str] = lambda job: "",
    *,
    job: _core.Job | None = None,
    grace: float = 0,
) -> Result:
    """An exception in the caller's thread stops the work, after `grace` seconds for it to wind up by itself."""
    job = job or new_job()
    outcome: Future[Result] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work(job))
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=attempt, name="heap")
    try:
        with ProgressBar(title, progress) as bar:
            worker.start()
            while not wait([outcome], 0.1).done:
                bar.show(job.share, note(job))
    except BaseException:
        try:
            job.wind_up()
            wait([outcome], grace)
        finally:
            job.stop()
        raise
    finally:
        if worker.is_alive():
            worker.join()
    return outcome.result()


def run_passes(solve: Callable[[_core.Job], Result], progress: bool | None) -> Result:
    return run(solve, "solving", progress, lambda job: f"pass {job.step}")
