"""Each part has `run(harness) -> Section`, and a pair of markers in docs/speed.md."""
