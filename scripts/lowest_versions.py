"""Prints pip constraints that hold each of the product's dependencies at its lowest version."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["distributed"]:
    floor = re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement)
    if not floor:
        raise SystemExit(f"{requirement} has no lowest version in pyproject.toml.")
    print("==".join(floor.groups()))
