"""Measures graphclust beside its peers, in one run. Use a machine with nothing else running."""

import argparse
import logging
import os
import platform
from importlib import import_module
from pkgutil import iter_modules

import benchmarks

SHARED = {"harness", "peers", "planted", "tables"}
SECTIONS = [each.name for each in iter_modules(benchmarks.__path__) if each.name not in SHARED]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"default: all of {', '.join(SECTIONS)}. For some rows only: targets:adult,json",
    )
    chosen = [each.partition(":") for each in parser.parse_args().sections or SECTIONS]
    if unknown := {section for section, _, _ in chosen} - set(SECTIONS):
        parser.error(f"no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    logging.getLogger("graphclust").setLevel(logging.ERROR)
    for section, _, rows in chosen:
        import_module(f"benchmarks.{section}").run(*filter(None, rows.split(",")))


if __name__ == "__main__":
    main()
