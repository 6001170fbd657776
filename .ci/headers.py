"""Compiles each header alone. Its arguments go to the compiler.

Most of the time goes to the headers that one includes. So a unit holds a chain of headers, each of which includes the
one before, and starts from the largest precompiled hub that all include. No header then sees anything which it
would not have included anyway. The compiler is Clang, whose precompiled headers also hold their instantiations.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

COMPILER = ["clang++", "-std=c++20", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-Iinclude", *sys.argv[1:]]
HUBS = [
    "core/error.hpp",
    "tensor/tensor.hpp",
    "pde/function_data.hpp",
    "pde/setting.hpp",
    "pde/problem.hpp",
    "solution/local_rate.hpp",
    "solution/solve.hpp",
]
FOLDER = Path("build/hubs")
INCLUDE = re.compile(r"^#include <heap/(.*)>", re.MULTILINE)
BODY = re.compile(r"^(#if|namespace)", re.MULTILINE)


@cache
def included(header: str) -> frozenset[str]:
    """Whatever its opening lines include, directly or not."""
    direct = INCLUDE.findall(BODY.split(Path("include/heap", header).read_text())[0])
    return frozenset(direct).union(*map(included, direct))


def size(header: str) -> tuple[int, str]:
    return len(included(header)), header


@cache
def hub_of(header: str) -> str | None:
    return max(included(header).intersection(HUBS), key=size, default=None)


def chains_of(headers: list[str]) -> list[list[str]]:
    """As few as there can be, by matching each header with one that it includes, and that has its hub."""
    above: dict[str, str] = {}

    def match(header: str, tried: set[str]) -> bool:
        for below in sorted(included(header) - tried, key=lambda own: (own not in above, size(own)), reverse=True):
            if below in tried or hub_of(below) != hub_of(header):
                continue
            tried.add(below)
            if below not in above or match(above[below], tried):
                above[below] = header
                return True
        return False

    chains = [[header] for header in sorted(headers, key=size, reverse=True) if not match(header, set())]
    for chain in chains:
        while chain[-1] in above:
            chain.append(above[chain[-1]])
    return chains


def precompile(hub: str) -> None:
    source = FOLDER / hub
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(f"#include <heap/{hub}>\n")
    options = ["-fpch-instantiate-templates", "-xc++-header", "-o", f"{source}.pch"]
    subprocess.run([*COMPILER, *options, source], check=True)


def compiles(chain: list[str]) -> bool:
    hub = hub_of(chain[0])
    start = ["-include-pch", f"{FOLDER / hub}.pch"] if hub else []
    unit = "".join(f"#include <heap/{header}>\n" for header in chain)
    status = subprocess.run([*COMPILER, "-fsyntax-only", *start, "-xc++", "-"], input=unit, text=True, check=False)
    if status.returncode != 0:
        print(f"one of these does not compile alone: {', '.join(chain)}", flush=True)
    return status.returncode == 0


def main() -> int:
    headers = sorted(str(path.relative_to("include/heap")) for path in Path("include/heap").rglob("*.hpp"))
    headers.remove("nccl.hpp")  # it needs the real CUDA toolkit
    chains = chains_of(headers)
    assert sorted(header for chain in chains for header in chain) == headers
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(precompile, HUBS))
        results = list(pool.map(compiles, chains))
    shutil.rmtree(FOLDER)
    print(f"{sum(results)} of {len(chains)} chains compile, which hold {len(headers)} headers")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
