"""Results on disk, one file for each job, and the workers that make them."""

import fcntl
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

from plan import Json


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


class Store:
    def __init__(self, folder: Path, jobs: dict[str, Json]) -> None:
        self.folder = folder
        self.jobs = jobs
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, name: str) -> Json | None:
        """A result that was made for other settings does not count."""
        path = self.folder / f"{name}.json"
        if name not in self.jobs or not path.exists():
            return None
        result: Json = json.loads(path.read_text(encoding="utf-8"))
        return result if result["job"] == self.jobs[name] else None

    def complete(self, name: str, worker: Path, commit: str, limit: int) -> None:
        """Runs a job, unless another process has it or it is done. One stopped at a lower limit is not done."""
        with (self.folder / f"{name}.lock").open("w") as lock:  # it ends with its process
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            earlier = self.get(name)
            if earlier is not None and not (earlier.get("stopped") and earlier["cpu_seconds"] < limit):
                return
            result = run_worker(worker, self.jobs[name], limit) | {"job": self.jobs[name], "commit": commit}
            write_atomically(self.folder / f"{name}.json", json.dumps(result))
            print(f"{name}: {result['cpu_seconds']:.1f} s {result.get('failure', '')}", file=sys.stderr)


def run_worker(worker: Path, job: Json, limit: int) -> Json:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        [worker], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread
    ) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit + 5))
        output, _ = process.communicate(json.dumps(job))
    if process.returncode == -signal.SIGXCPU:
        return {"failure": f"stopped after {limit} s", "stopped": True, "cpu_seconds": limit}
    if process.returncode != 0:  # a fault or a kill is no result, so the job stays to be done
        raise RuntimeError(f"{worker} ended with the status {process.returncode}")
    result: Json = json.loads(output)
    return result
