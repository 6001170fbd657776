"""The `heap` command."""

import os
import signal
import sys

from heap import _core
from heap._work import get_threads


def main() -> int:
    # Python's handlers would only take note while the program runs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_program([b"heap", *map(os.fsencode, sys.argv[1:])], get_threads())


if __name__ == "__main__":
    sys.exit(main())
