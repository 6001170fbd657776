"""Runs clang-tidy on every C++ source. Its arguments go to the compiler.

Most of the time for a small source goes to the library's headers, so the sources of one folder are read as one unit.
"""

import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FLAGS = ["-std=c++20", "-fopenmp", "-I.", "-Iinclude", "-DHEAP_COMPILED", "-DHEAP_PROGRAM_MPI"]
DEFINED_BY_THE_BUILD = ['-DHEAP_PROGRAM="heap"']
# Their names clash, or they set up a header in their own way.
APART = ("bench/", "tests/emulation/", "tests/support/", "tests/fuzz/", "tests/compile_errors/", "tests/toolchain/")


def unit_text(folder: str, sources: list[str]) -> str:
    if folder != "examples":
        return "".join(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)
    # Each is a program, so it gets a namespace, before which its headers must have been read.
    lines = [line for source in sources for line in Path(source).read_text().splitlines()]
    text = "".join(f"{line}\n" for line in sorted({line for line in lines if line.startswith("#include")}))
    for source in sources:
        text += f"namespace {Path(source).stem}_example {{\n{unit_text('', [source])}}}\n"
    return text


def units() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.cpp"]
    folders = defaultdict(list)
    paths = []
    for source in subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split():
        if source.startswith(APART):
            paths.append(source)
        else:
            folders[str(Path(source).parent)].append(source)
    for folder, sources in folders.items():
        unit = Path("build/tidy") / f"{folder.replace('/', '_')}.cpp"
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text(unit_text(folder, sources))
        paths.append(str(unit))
    return paths


def is_tidy(unit: str) -> bool:
    command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", unit, "--", *FLAGS, *DEFINED_BY_THE_BUILD]
    status = subprocess.run([*command, *sys.argv[1:]], check=False).returncode
    if status != 0:
        print(f"{unit}: clang-tidy ended with status {status}", flush=True)
    return status == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(0 if all(list(pool.map(is_tidy, units()))) else 1)
