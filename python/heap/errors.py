"""What heap raises and warns of."""

import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of heap's errors."""


class InputError(Error, ValueError):
    """An argument or a file is wrong. The message names it."""


class RunError(Error, RuntimeError):
    """The input was well formed, but the run diverged, was infeasible, or left an error bar too wide."""


class AccuracyWarning(UserWarning):
    """A reason not to trust an answer."""


def warn(messages: Iterable[str]) -> None:
    """Each warning points at the user's line, however deep in the package it arises."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("heap."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, AccuracyWarning, stacklevel=level)
