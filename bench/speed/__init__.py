"""heap against QuantLib, NumPy, PyTorch, JAX and OSQP; see docs/speed.md."""
