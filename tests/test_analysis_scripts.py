"""The example scripts, run as a user would on the example table."""

import runpy

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gc


@pytest.fixture
def script(pytestconfig, tmp_path, monkeypatch, capsys):
    """Runs a script in an empty folder, and gives the words of each line that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRAPHCLUST_STORE", raising=False)

    def run(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(pytestconfig.rootpath / "scripts" / name), run_name="__main__")
        return [line.split() for line in capsys.readouterr().out.splitlines()]

    return run


def test_segment_survey(script, customers, tmp_path):
    lines = script("segment_survey.py", customers)
    sizes = pd.read_csv("customers-segments.csv")["cluster"].value_counts().sort_index()
    assert [int(words[2]) for words in lines if words[:1] == ["Segment"]] == sizes.tolist()
    assert "Clusters in customers" in (tmp_path / "customers-segments.html").read_text("utf-8")


def test_sweep_alpha(script, customers):
    header, *rows = script("sweep_alpha.py", customers, 50, 3, 2)
    sweep = pd.DataFrame(rows, columns=header).astype(float)
    assert 0 == sweep["edges"][0] < sweep["edges"][1] < sweep["edges"][2]
    assert sweep["clusters"][1] == len(gc.CLICK(alpha=3).fit(gc.read_table(customers)).clusters_)


def test_compare_runs(script, customers):
    with gc.open_store() as store:
        store.load(customers)
        two, three = (store.cluster("customers", gc.KModes(count)) for count in (2, 3))
    *_, first, second, agreement = script("compare_runs.py", two.id, three.id)
    assert [sum(map(int, row[1:])) for row in (first, second)] == [c.support for c in two.clusters]
    assert agreement[-1] == f"{adjusted_rand_score(two.labels, three.labels):.2f}"


def test_query_neo4j(script, customers, neo4j_location):
    _, _, *rows = script("query_neo4j.py", neo4j_location, customers, "region")
    totals = {region: sum(map(int, counts)) for region, *counts in rows}
    assert totals == pd.read_csv(customers)["region"].value_counts().to_dict()
