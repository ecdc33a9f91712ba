import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "reproduce.py"


def reproduce(folder, *arguments, **environment):
    command = [sys.executable, SCRIPT, "--quick", "--output", folder, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduction")
    finished = reproduce(folder)
    assert finished.returncode == 0, finished.stderr
    return folder


def test_every_figure_is_drawn(folder):
    names = [f"click-figure-{number}" for number in range(9, 20)]
    names += ["comparison-figure-7", "comparison-figure-8"]
    assert {path.stem for path in folder.glob("*.png")} == set(names)


def test_the_papers_findings_hold(folder):
    quality = pd.read_csv(folder / "click-figure-17.csv")
    assert quality["CLICK"].tolist() == quality["CACTUS"].tolist()
    assert quality["CLICK"][2] == "0–19 × 10–19 × 10–19; 0–9 × 0–9 × 0–9"
    assert quality.iloc[1, -1] == "0–6: 0.15; 7–9: 0.21; 10–16: 0.15; 17–99: 0.08"
    assert pd.read_csv(folder / "click-merging.csv")["after merging"][0] == 10
    found = pd.read_csv(folder / "comparison-figure-9.csv")["subspaces found"]
    assert found.tolist() == ["5-d"] * 3 + ["5-d and 7-d"] * 2


def test_full_space_mushroom_clusters_are_pure(folder, data_folder):
    shares = pd.read_csv(folder / "click-table-2.csv", index_col="cluster")
    assert shares.sum().sum() == pytest.approx(100, abs=0.5)
    assert (shares.drop("none").min(axis=1) == 0).all()
    assert all((folder / f"click-table-{number}.csv").exists() for number in (3, 4, 5, 7))


def test_a_data_set_is_passed_over_without_its_folder(tmp_path):
    finished = reproduce(tmp_path, "votes", GRAPHCLUST_DATA="")
    assert (finished.returncode, list(tmp_path.iterdir())) == (0, [])
    assert "set GRAPHCLUST_DATA" in finished.stdout
