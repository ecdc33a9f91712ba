import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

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
