"""One module a section of `scripts/benchmark.py`. Each has a `run()` that prints tables."""
