"""Compiles each header alone. Its arguments go to the compiler.

Most of the time goes to the headers that one includes, so the largest of those that is a hub is read precompiled. That
shows a header nothing which it would not have included anyway.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

COMPILER = ["g++", "-std=c++20", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-Iinclude", *sys.argv[1:]]
HUBS = [
    "core/error.hpp",
    "tensor/tensor.hpp",
    "pde/function_data.hpp",
    "pde/setting.hpp",
    "pde/problem.hpp",
    "solution/paths/walk.hpp",
    "solution/solution.hpp",
    "solution/solve.hpp",
    "learn/operator/model.hpp",
]
FOLDER = Path("build/hubs")
INCLUDE = re.compile(r"^#include <heap/(.*)>", re.MULTILINE)
BODY = re.compile(r"^(#if|namespace)", re.MULTILINE)


@cache
def included(header: str) -> frozenset[str]:
    """Whatever its opening lines include, directly or not."""
    direct = INCLUDE.findall(BODY.split(Path("include/heap", header).read_text())[0])
    return frozenset(direct).union(*map(included, direct))


def precompile(hub: str) -> None:
    source = FOLDER / hub
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(f"#include <heap/{hub}>\n")
    subprocess.run([*COMPILER, "-xc++-header", source], check=True)


def compiles(header: str) -> bool:
    hub = max(included(header).intersection(HUBS), key=lambda name: len(included(name)), default=None)
    start = ["-Winvalid-pch", "-include", str(FOLDER / hub)] if hub else []
    command = [*COMPILER, "-fsyntax-only", *start, "-include", f"heap/{header}", "-xc++", "/dev/null"]
    status = subprocess.run(command, check=False).returncode
    if status != 0:
        print(f"{header} does not compile alone", flush=True)
    return status == 0


def main() -> int:
    headers = sorted(str(path.relative_to("include/heap")) for path in Path("include/heap").rglob("*.hpp"))
    headers.remove("nccl.hpp")  # it needs the real CUDA toolkit
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(precompile, HUBS))
        results = list(pool.map(compiles, headers))
    shutil.rmtree(FOLDER)
    print(f"{sum(results)} of {len(results)} headers compile alone")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
