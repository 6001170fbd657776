"""The references at full accuracy, and the runner of the paper's experiments. Usage: experiments.py WORKER"""

import json
import math
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

WORKER = sys.argv[1]
BENCH = Path(__file__).resolve().parents[2] / "bench"


def reference(name, problem, points):
    flat = [coordinate for point in points for coordinate in point]
    job = {"method": "reference", "reference": name, "family": problem, "members": [problem], "points": flat}
    text = json.dumps(job | {"samples": 1000})
    output = subprocess.run([WORKER], input=text, capture_output=True, text=True, check=True).stdout
    return json.loads(output)["members"][0]["values"]


def case(name):
    return json.loads((BENCH / "cases" / f"{name}.json").read_text())


class References(unittest.TestCase):
    def test_agree_with_the_stored_cases(self):
        for name, method, tolerance in [
            ("heat_d20", "heat_mode", 1e-7),
            ("burgers_d20", "burgers_front", 1e-7),
            ("rd_d20", "line", 3e-5),
            ("rd_reacting_d10", "line", 3e-5),
            ("rd_c_d5", "line", 3e-5),
            ("burgers_c_d20", "line", 3e-5),
            ("heat_c_d5", "plane", 1e-3),
            ("bs_d5", "least_asset", 1e-3),
            ("bs_d20", "least_asset", 1e-3),
            ("bs_c_d5", "floor", 1e-7),
            ("bs_floor_put_d10", "line", 3e-4),
            ("american_put_d5", "line", 3e-4),
        ]:
            with self.subTest(name):
                stored = case(name)
                found = reference(method, stored["problem"], stored["points"])
                self.assertLess(math.dist(found, stored["values"]) / math.hypot(*found), tolerance)

    def test_deep_bsde_gives_the_published_price_of_a_hundred_assets(self):
        (price,) = reference("deep_bsde", case("bs_d100")["problem"], [[100] * 100])
        self.assertAlmostEqual(price, 57.3, delta=0.573)


class Runner(unittest.TestCase):
    def test_writes_tables_and_figures_and_goes_on_where_it_stopped(self):
        with tempfile.TemporaryDirectory() as folder:

            def jobs_run(*arguments):
                command = [sys.executable, BENCH / "paper/run.py", "smoke", "--worker", WORKER, "--results", folder]
                log = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stderr
                return {line.split(":")[0] for line in log.splitlines()}

            self.assertIn("rd_c-d5-heap", jobs_run("--workers", "2"))
            lines = Path(folder, "paper.md").read_text(encoding="utf-8").split("<!-- table 2 -->")[1].splitlines()
            heat = next(line for line in lines if line.startswith("| Heat | 5 |")).replace("*", "").split(" | ")
            self.assertAlmostEqual(float(heat[2]), math.expm1(math.pi**2 / 10), delta=0.05)  # frozen
            self.assertLess(float(heat[9]), 1e-4)  # Gram
            figures = {path.name: ElementTree.parse(path) for path in Path(folder, "figures").iterdir()}
            self.assertEqual(len(figures), 5)
            self.assertGreater(len(figures["figure2.svg"].findall("{*}image")), 2)

            Path(folder, "heat-d5-cso.json").unlink()
            self.assertEqual(jobs_run(), {"heat-d5-cso"})
            self.assertEqual(jobs_run("--seconds", "2", "--only", "heat-d5-gram", "heat-d5-cso"), {"heat-d5-cso"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
