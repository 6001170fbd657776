"""Loads the build of the compiled library that suits this processor best."""

import importlib
import importlib.util
import os

from heap._processor import x86_64_level

# The level of x86-64 that each needs. "native" is built for the tests, on the machine that runs them.
_LEVELS = {"native": 0, "avx512": 4, "avx2": 3, "portable": 0}


def _chosen_set() -> str:
    usable = [
        name for name, level in _LEVELS.items() if level <= x86_64_level() and importlib.util.find_spec(f"heap._{name}")
    ]
    if not usable:
        raise ImportError("this heap was built only for newer processors; build it with the instruction set `portable`")
    wanted = os.environ.get("HEAP_INSTRUCTION_SET") or usable[0]
    if wanted not in usable:
        raise ImportError(f"HEAP_INSTRUCTION_SET is {wanted!r}, but here it can be only {', '.join(usable)}")
    return wanted


instruction_set = _chosen_set()
_module = importlib.import_module(f"heap._{instruction_set}")
globals().update({name: value for name, value in vars(_module).items() if not name.startswith("_")})
