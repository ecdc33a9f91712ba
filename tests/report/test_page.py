"""What the report's file holds, and what it must not."""

import re

import pandas as pd
import pytest

import graphclust as gc
from graphclust.algorithms import ALGORITHMS
from graphclust.errors import InputError
from graphclust.output.report import excerpts, write_comparison_report
from graphclust.result.comparison import Comparison


def own_text(path):
    """The page without Plotly's code."""
    return path.read_text("utf-8").partition("</main>")[0]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_has_a_report(reported, customers, name):
    run, path = reported(pd.read_csv(customers, nrows=300), ALGORITHMS[name](), label="persona")
    described = [each.number for each in run.clusters if each.support > 1]
    assert list(map(int, re.findall(r'data-cluster="(\d+)"', own_text(path)))) == described
    assert ("No clusters" in own_text(path)) == (not run.clusters)


@pytest.mark.parametrize(
    "estimator", [gc.CLICK(alpha=0.01), gc.KModes(3), gc.Segments(2)], ids=repr
)
def test_nothing_of_a_single_row_is_shown(reported, tmp_path, estimator):
    frame = pd.DataFrame(
        {
            "id": [f"secret-{row}" for row in range(101)],
            "comment": [f"secret remark number {row}" for row in range(101)],
            "drink": ["tea"] * 50 + ["coffee"] * 50 + ["secret drink"],
            "with": ["milk"] * 49 + ["secret syrup"] + ["sugar"] * 50 + ["secret spice"],
            "kind": ["a"] * 50 + ["b"] * 50 + ["secret kind"],
        }
    )
    _, path = reported(frame, estimator, id="id", label="kind")
    assert "coffee" in own_text(path)
    assert "secret" not in own_text(path)
    assert str(tmp_path) not in path.read_text("utf-8")


def test_clusters_past_the_limit_are_owned_up_to(reported, customers, monkeypatch):
    monkeypatch.setattr(excerpts, "MAX_CLUSTERS", 2)
    _, path = reported(customers, gc.KModes(4))
    assert own_text(path).count("data-cluster=") == 2
    assert "Only the first 2 clusters are listed" in own_text(path)


def test_a_comparison_in_which_all_failed_quotes_no_unexpected_error(tmp_path):
    failure = ("rock", repr(OSError("cannot open /home/ada/private")))
    write_comparison_report(Comparison("votes", (), (failure,)), None, tmp_path / "report.html")
    assert "unexpected OSError" in own_text(tmp_path / "report.html")
    assert "private" not in own_text(tmp_path / "report.html")


@pytest.mark.parametrize(("name", "cause"), [("a.csv", r"\.html"), ("no/a.html", "no folder")])
def test_a_bad_path_is_refused(store, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        store.report("latest", tmp_path / name)
