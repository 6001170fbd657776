"""Compiles every C++ block of the README and the manual.

A block with `int main` is a program. A page's other blocks are, in order, the statements of one function, but for
`#include` lines and for blocks that start with a declaration, which go before it.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCK = re.compile(r"^ *```cpp\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include.*$", re.MULTILINE)
DECLARATION = re.compile(r"(\s|//.*)*(struct|template|namespace)\b")


def units_of(page: Path) -> list[str]:
    text = page.read_text()
    programs, outside, inside = [], [], []
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1)) + 1
        place = f'#line {line} "{page}"\n'
        if "int main" in block[1]:
            programs.append(place + block[1])
            continue
        outside += INCLUDE.findall(block[1])
        code = INCLUDE.sub("", block[1])
        if DECLARATION.match(code):
            outside.append(place + code)
        else:
            inside.append("{\n" + place + code)  # nested, so that a later block may reuse a name
    if not outside and not inside:
        return programs
    return [
        *programs,
        "\n".join(["#include <heap/heap.hpp>", *outside, "void page() {", *inside, "}" * len(inside), "}"]),
    ]


def compiles(unit: str) -> bool:
    command = ["g++", "-std=c++20", "-fsyntax-only", "-Iinclude", "-DHEAP_COMPILED", *sys.argv[1:], "-xc++", "-"]
    return subprocess.run(command, input=unit, text=True, check=False).returncode == 0


def main() -> int:
    units = [unit for page in [Path("README.md"), *sorted(Path("docs").glob("*.md"))] for unit in units_of(page)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(compiles, units))
    print(f"{sum(results)} of {len(results)} programs from the manual compile")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
