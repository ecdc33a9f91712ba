"""Reruns the papers' experiments: prints their tables, and saves them with plots in a folder."""

import argparse
import logging
from pathlib import Path

from experiments import merging, quality, real_data, scaling, subspace
from experiments.output import Output

EXPERIMENTS = {
    "rock": scaling.against_rock,
    "rows": scaling.over_rows,
    "values": scaling.over_values,
    "attributes": scaling.over_attributes,
    "quality": quality.scenarios,
    "merging": merging.over_min_support,
    "mushroom": real_data.mushroom,
    "votes": real_data.votes,
    "reuters": real_data.reuters,
    "numeric-rows": subspace.over_rows,
    "numeric-attributes": subspace.over_attributes,
    "numeric-findings": subspace.findings,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:20}{run.__doc__}" for name, run in EXPERIMENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("experiments", nargs="*", help="any of those below; default: all")
    parser.add_argument("--quick", action="store_true", help="use small tables")
    parser.add_argument("--output", type=Path, default=Path("reproduction"), metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.experiments) - set(EXPERIMENTS):
        parser.error(f"no experiment {min(unknown)!r}; choose from {', '.join(EXPERIMENTS)}")
    try:
        arguments.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {arguments.output}: {error.strerror}")
    logging.getLogger("graphclust").setLevel(logging.ERROR)
    for name in arguments.experiments or EXPERIMENTS:
        EXPERIMENTS[name](Output(arguments.output, arguments.quick))


if __name__ == "__main__":
    main()
