"""Each part has `run(…) -> Section`, and a pair of markers in docs/speed.md or bench/speed/README.md."""
