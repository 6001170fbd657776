"""Runs the Python blocks of the pages that are named, each page's in order as one program."""

import re
import sys
import warnings
from pathlib import Path

import heap

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)

if __name__ == "__main__":
    warnings.simplefilter("error", heap.AccuracyWarning)
    for page in map(Path, sys.argv[1:]):
        text, names = page.read_text("utf-8"), {"__name__": "__main__"}
        blocks = list(BLOCK.finditer(text))
        assert blocks, f"{page} has no Python"
        for block in blocks:
            exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), names)
        print(f"{len(blocks)} blocks of {page.name} ran")
