"""What the report's file holds, and what it must not."""

import base64
import re
import zlib
from dataclasses import replace

import pandas as pd
import pytest

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named
from graphclust.errors import InputError
from graphclust.output.report import excerpts, write_comparison_report, write_report
from graphclust.result.comparison import Comparison


def own_text(path):
    """The page, unpacked, without its script, and with zeros for its nonce and id."""
    text = re.sub(
        r'(?<=application/zlib">)[^<]+',
        lambda packed: zlib.decompress(base64.b64decode(packed[0])).decode(),
        path.read_text("utf-8").partition("</main>")[0],
    )
    return re.sub(r"(nonce-|run-)[0-9a-f]+", r"\g<1>0", text)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_has_a_report(reported, customers, name):
    options = {"outcome": "pays by=cash"} if name == "subgroups" else {}
    frame = pd.read_csv(customers, nrows=300)
    run, path = reported(frame, algorithm_named(name)(), label="persona", **options)
    described = [each.number for each in run.listed() if each.support > 1][:500]
    assert list(map(int, re.findall(r'data-cluster="(\d+)"', own_text(path)))) == described
    assert (f"No {run.presentation.noun}s" in own_text(path)) == (not run.clusters)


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


def test_a_small_clusters_numbers_give_no_row_away(reported):
    frame = pd.DataFrame({"kind": ["a"] * 60 + ["b"] * 6, "also": ["x"] * 60 + ["y"] * 6})
    frame["income"] = [*range(1000, 7000, 100), *[987_000] * 6]
    _, path = reported(frame, gc.KModes(2), use=["kind", "also"])
    means = re.search(r"(?s)>mean</bdi></th>(.*?)</tr>", own_text(path))[1]
    assert re.findall(r"<td[^>]*>([^<>]+)", means) == ["–", "3,950", "–"]
    assert "987" not in own_text(path)


def test_a_small_clusters_own_range_is_withheld(reported):
    frame = pd.DataFrame({"x": range(300), "y": range(300)}) / 7
    run, path = reported(frame, gc.PROCLUS(2, n_dimensions=2))
    few = replace(run, clusters=tuple(replace(each, support=8) for each in run.clusters))
    assert run.clusters[0].traits[0].words in own_text(path)
    write_report(few, None, path)
    assert run.clusters[0].traits[0].words not in own_text(path)


def test_a_count_that_was_given_is_not_called_chosen(reported, customers):
    run, path = reported(customers, gc.Segments(6))
    assert not any(each["chosen"] for each in run.evidence)
    assert "6 (given)" in own_text(path)


def test_the_account_of_the_count_does_not_appeal_to_bic(reported, customers):
    path = reported(customers)[1]
    assert "BIC played no part" in own_text(path) and "lower BIC" not in own_text(path)


def test_an_option_to_try_stands_among_the_technical_details(reported, customers):
    run, path = reported(customers, gc.KModes(2))
    write_report(replace(run, remark="Set aside. To use it, give --param keep=true."), None, path)
    top, technical = own_text(path).split('<h2 class="part"')
    assert "Set aside." in top and "keep=true" not in top and "keep=true" in technical


def test_a_reader_without_scripts_is_told_of_further_clusters(reported, customers, monkeypatch):
    monkeypatch.setattr(excerpts, "MAX_CLUSTERS", 2)
    _, path = reported(customers, gc.KModes(4))
    assert path.read_text().count("<article") == 2
    assert "The first 2 are listed" in own_text(path)


def test_a_comparison_in_which_all_failed_quotes_no_unexpected_error(tmp_path):
    failure = ("rock", repr(OSError("cannot open /home/ada/private")))
    write_comparison_report(Comparison("votes", (), (failure,)), None, tmp_path / "report.html")
    assert "unexpected OSError" in own_text(tmp_path / "report.html")
    assert "private" not in own_text(tmp_path / "report.html")


@pytest.mark.parametrize(("name", "cause"), [("a.csv", r"\.html"), ("no/a.html", "no folder")])
def test_a_bad_path_is_refused(store, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        store.report("latest", tmp_path / name)


def test_a_label_that_is_blank_throughout_is_left_out(reported, customers):
    frame = pd.read_csv(customers, nrows=300).assign(persona=None)
    run, path = reported(frame, gc.KModes(2), label="persona")
    assert own_text(path).count("data-cluster=") == len(run.clusters) == 2
    assert "The clusters against" not in own_text(path)
