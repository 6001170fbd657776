"""Runs clang-tidy on every C++ source. Its arguments go to the compiler.

Most of the time for a small source goes to the library's headers, so many sources are read as one unit.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FLAGS = ["-std=c++20", "-fopenmp", "-I.", "-Iinclude", "-DHEAP_COMPILED", "-DHEAP_PROGRAM_MPI"]
DEFINED_BY_THE_BUILD = ['-DHEAP_PROGRAM="heap"', "-DHEAP_MODULE=_native"]
# They set up a header in their own way, or replace what others use.
APART = re.compile(r"bench/speed/|tests/(emulation|support|fuzz|compile_errors|toolchain)/")
PROGRAM = re.compile(r"examples/\w+\.cpp|bench/|tests/expr/against_python/")
SUITE = re.compile(r"tests/(?!device|package|program)")
INCLUDE = re.compile(r'^#include (?:(<.*>)|"(.*)")', re.MULTILINE)


def joined(sources: list[Path]) -> str:
    return "".join(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)


def in_namespaces(programs: list[Path]) -> str:
    """Each has a `main`, so it gets a namespace, before which its headers must have been read."""
    text = ""
    for program in programs:
        for library, own in INCLUDE.findall(program.read_text()):
            text += f"#include {library}\n" if library else f'#include "{program.parent / own}"\n'
    text = "".join(dict.fromkeys(text.splitlines(keepends=True)))
    return text + "".join(f"namespace {program.stem}_program {{\n{joined([program])}}}\n" for program in programs)


def units() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.cpp"]
    groups = defaultdict(list)
    apart = []
    for source in subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split():
        if APART.match(source):
            apart.append(source)
        else:
            folder = "suites" if SUITE.match(source) else Path(source).parent.name
            groups["programs" if PROGRAM.match(source) else folder].append(Path(source))
    Path("build/tidy").mkdir(parents=True, exist_ok=True)
    for name, sources in groups.items():
        Path(f"build/tidy/{name}.cpp").write_text(in_namespaces(sources) if name == "programs" else joined(sources))
    return [f"build/tidy/{name}.cpp" for name in groups] + apart


def is_tidy(unit: str) -> bool:
    command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", unit, "--", *FLAGS, *DEFINED_BY_THE_BUILD]
    status = subprocess.run([*command, *sys.argv[1:]], check=False).returncode
    if status != 0:
        print(f"{unit}: clang-tidy ended with status {status}", flush=True)
    return status == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(0 if all(list(pool.map(is_tidy, units()))) else 1)
