"""Brackets the Bermudan max calls of Becker, Cheridito and Jentzen, and prints them beside the published intervals."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/heap")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Case | Published | heap, first seed | Widest / published | Longest time |\n" + "| --- " * 5 + "|")
    misses = 0
    for file in sorted(Path(__file__).parent.glob("contracts/bermudan_*.json")):
        case = json.loads(file.read_text())
        least, most = case["interval"]
        with tempfile.TemporaryDirectory() as folder:
            problem = Path(folder, "problem.json")
            problem.write_text(json.dumps(case["problem"]))
            command = [arguments.program, "solve", str(problem), "--json", "--seed"]
            answers = [
                json.loads(subprocess.run([*command, str(seed)], capture_output=True, check=True).stdout)
                for seed in range(arguments.seeds)
            ]
        brackets = [(answer["lower"][0], answer["upper"][0]) for answer in answers]
        widest = max(upper - lower for lower, upper in brackets) / (most - least)
        misses += widest > 1 or any(lower > most or upper < least for lower, upper in brackets)
        print(
            f"| {file.stem} | {least:.3f} to {most:.3f} | {brackets[0][0]:.3f} to {brackets[0][1]:.3f} "
            f"| {widest:.2f} | {max(answer['seconds'] for answer in answers):.0f} s |",
            flush=True,
        )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
