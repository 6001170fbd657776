"""heap against PyTorch, JAX and OSQP; see docs/speed.md."""
