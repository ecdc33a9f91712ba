"""The experiments of `scripts/reproduce.py`. Each is a function that takes an `Output`."""
