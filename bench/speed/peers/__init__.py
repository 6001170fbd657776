"""heap's algorithms in Python. The mathematics is written once, over `xp`, which is `torch` or `jax.numpy`."""
