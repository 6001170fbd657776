"""Kills, interrupts, resumes and shares out `heap train`. Usage: training.py PROGRAM [MPIRUN]"""

import array
import csv
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM, MPIRUN = sys.argv[1], sys.argv[2:]
PROBLEM = {
    "equation": {"name": "burgers", "dim": 3},
    "initial": {"name": "logistic", "k": 1},
    "horizon": 0.2,
    "region": [-1, 1],
    "constraints": [{"name": "rate_max", "limit": -0.2}],
    "family": {"initial.k": [0.8, 1.3]},
    "training": {"points": 32, "batch": 4, "width": 8, "widths": [8], "dropout": 0.1},
}
STEPS = 600


def weights_of(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    begin, end = json.loads(data[8:start])["weights"]["data_offsets"]
    return array.array("f", data[start + begin : start + end])


class Training(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "problem.json").write_text(json.dumps(PROBLEM))

    def start(self, arguments, launcher=()):
        command = [*launcher, PROGRAM, "train", "problem.json", "--device", "cpu", "--json", *arguments.split()]
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        environment = os.environ | as_root | {"OMP_NUM_THREADS": "1"}
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def train(self, arguments, status=0, launcher=()):
        run = self.start(arguments, launcher)
        output, errors = run.communicate()
        self.assertEqual(run.returncode, status, errors)
        return json.loads(output)

    def await_checkpoint(self, run):
        while run.poll() is None and not (self.folder / "model.checkpoint").exists():
            time.sleep(0.002)

    def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(self):
        seconds = self.train(f"-o unbroken --steps {STEPS} --seed 3")["seconds"]
        moments = random.Random(1)
        for _ in range(4):
            run = self.start(f"-o model --steps {STEPS} --seed 3 --resume --checkpoint-seconds {seconds / 50}")
            self.await_checkpoint(run)
            time.sleep(moments.uniform(0, seconds / 4))
            run.kill()
            run.communicate()
        self.assertEqual(self.train("-o model --resume")["steps"], STEPS)
        self.assertEqual(weights_of(self.folder / "model"), weights_of(self.folder / "unbroken"))
        self.assertFalse((self.folder / "model.checkpoint").exists())

        logs = [(self.folder / name).read_text().splitlines() for name in ("model.csv", "unbroken.csv")]
        resumed, unbroken = ([(row["step"], row["loss"]) for row in csv.DictReader(log)] for log in logs)
        self.assertGreater(len(unbroken), 5)
        self.assertEqual(resumed, unbroken)

    def test_ctrl_c_leaves_a_checkpoint_and_a_model(self):
        run = self.start("-o model --minutes 60 --method cso --checkpoint-seconds 3600")
        self.await_checkpoint(run)
        run.send_signal(signal.SIGINT)
        result = json.loads(run.communicate()[0])
        steps = result["steps"]
        self.assertEqual((run.returncode, result["status"]), (130, "interrupted"))
        self.assertGreater(steps, 0)
        self.assertEqual(weights_of(self.folder / "model"), weights_of(self.folder / "model.checkpoint"))

        self.assertIn("seed 0, not seed 1", self.train("-o model --resume --seed 1", status=2)["error"])
        self.assertIn("--method", self.train("-o model --resume --method heap", status=2)["error"])
        self.assertIn("already taken", self.train("-o model --resume --minutes 1e-9", status=2)["error"])
        self.assertEqual(self.train(f"-o model --resume --steps {steps + 5}")["steps"], steps + 5)
        self.assertEqual(self.train(f"-o model --resume --steps {steps + 9}")["steps"], steps + 9)

    def test_an_older_model_survives_ctrl_c_and_is_not_taken_for_a_killed_run(self):
        self.train("-o model --steps 30")
        older = (self.folder / "model").read_bytes()
        for stop in (signal.SIGINT, signal.SIGKILL):
            (self.folder / "model.checkpoint").unlink(missing_ok=True)
            run = self.start("-o model --minutes 60")
            self.await_checkpoint(run)
            run.send_signal(stop)
            run.communicate()
            self.assertEqual((self.folder / "model").read_bytes(), older)
        (self.folder / "model.checkpoint").write_text("")  # as a kill before the first checkpoint leaves it
        self.assertEqual(self.train("-o model --resume --steps 20")["steps"], 20)

    def test_a_fresh_run_sets_an_unfinished_one_aside(self):
        (self.folder / "model.checkpoint").write_text("hours of work")
        self.train("-o model --steps 1")
        self.assertEqual((self.folder / "model.checkpoint.old").read_text(), "hours of work")

    @unittest.skipUnless(MPIRUN, "the program was built without MPI")
    def test_two_ranks_match_one(self):
        self.train("-o start --steps 1")
        alone = self.train("-o alone --steps 20")
        shared = self.train("-o shared --steps 20", launcher=[*MPIRUN, "-n", "2"])
        self.assertAlmostEqual(shared["loss"] / alone["loss"], 1, places=3)
        start, one, two = (weights_of(self.folder / name) for name in ("start", "alone", "shared"))
        self.assertLess(math.dist(one, two), 1e-3 * math.dist(one, start))
        self.assertNotEqual(one, two, "rounding differs if the batch was really shared")


unittest.main(argv=sys.argv[:1])
