"""Turns a Python function that uses NumPy into a formula, by running it once on symbols."""
