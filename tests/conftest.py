import json
import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from graphclust.cli import main

pytest_plugins = ["tests.servers"]

# Seeded and without deadlines: a first call may compile a kernel.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public data sets."""
    if not os.environ.get("GRAPHCLUST_DATA"):
        pytest.skip("set GRAPHCLUST_DATA to the folder of public data sets")
    return Path(os.environ["GRAPHCLUST_DATA"]).resolve()


@pytest.fixture(scope="session")
def labelled(data_folder):
    """Reads a public data set as text, and gives its attributes and its class column."""

    def read(name):
        frame = pd.read_csv(data_folder / f"{name}.csv", dtype=str, keep_default_na=False)
        return frame.drop(columns="class"), frame["class"]

    return read


@pytest.fixture(scope="session")
def customers(pytestconfig):
    """The path of the example table."""
    return pytestconfig.rootpath / "examples" / "customers.csv"


@pytest.fixture
def graphclust(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, checks its status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRAPHCLUST_STORE", raising=False)

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return json.loads(printed.out) if "--json" in arguments and not status else printed

    return run
