"""The slides, read back by python-pptx and openpyxl, and laid out by LibreOffice."""

import io
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pypdfium2
import pytest
from pptx import Presentation

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named
from graphclust.output.slides import write_slides
from graphclust.wording import percent
from tests.report.test_privacy import visits
from tests.servers import unavailable
from tests.test_figures import AGREE, survey

LONG = "When WOMEN AND MEN who commute weigh up the many ways of getting to work, " * 4


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        yield store


def whole_text(path):
    """All that is in the file, down to the charts' workbooks."""
    with zipfile.ZipFile(path) as file:
        return "\n".join(
            whole_text(io.BytesIO(file.read(name)))
            if name.endswith(".xlsx")
            else file.read(name).decode(errors="replace")
            for name in file.namelist()
        )


def boards(path):
    """By each slide's title, its table's cells and its chart."""
    found = {}
    for slide in Presentation(path).slides:
        tables = [each.table for each in slide.shapes if each.has_table]
        for table, chart in zip(
            tables, (x.chart for x in slide.shapes if x.has_chart), strict=True
        ):
            cells = [[cell.text for cell in row.cells] for row in table.rows]
            found[slide.shapes.title.text] = cells[1:], chart
    return found


def workbook_of(chart):
    return openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active


def test_a_deck_of_segments_has_the_runs_numbers(store, tmp_path):
    frame, path = survey()[0].drop(columns="n"), tmp_path / "deck.pptx"
    run = store.cluster("t", gc.Segments(3), source=frame, use=["c*", "fan"], weight="w")
    store.report(run := store.name(run, {0: "Fans"}), path)
    found, weights = boards(path), frame["w"].groupby(run.labels).sum()
    assert list(found)[-3:] == ["Cluster 0: Fans", "Cluster 1", "Cluster 2"]
    sizes = found["The clusters and their sizes"][1].plots[0].series[0].values
    assert sizes == pytest.approx((weights / weights.sum()).tolist())
    for cluster in run.clusters:
        cells, chart = found[cluster.title]
        assert chart.plots[0].series[0].values == tuple(each.share for each in cluster.traits)
        assert [row[2:] for row in cells] == [
            [percent(each.share), percent(each.overall), str(each.base)] for each in cluster.traits
        ]
    cells, chart = found["How far do you agree?"]
    is_top = frame[[f"How far do you agree? - {row[0]}" for row in cells]].isin(AGREE[3:])
    shares = is_top.mul(frame["w"], axis=0).groupby(run.labels).sum().div(weights, axis=0)
    for series, own in zip(chart.plots[0].series, shares.to_numpy(), strict=True):
        (reference,) = series._element.xpath("c:xVal//c:f/text()")
        in_workbook = [cell.value for (cell,) in workbook_of(chart)[reference.split("!")[1]]]
        drawn = list(map(float, series._element.xpath("c:xVal//c:v/text()")))
        assert drawn == pytest.approx(own.tolist()) == in_workbook
        assert list(series.values) == sorted(series.values, reverse=True)
    assert "Figures are weighted" in whole_text(path)


def test_rules_have_their_rates_and_patterns_their_rules(graphclust, pytestconfig):
    path = pytestconfig.rootpath / "examples" / "subscribers.csv"
    run = graphclust("cluster", path, "--outcome", "churn", "--report", "a.pptx", "--json")
    cells, chart = boards("a.pptx")["churn, by rule"]
    assert chart.plots[0].series[0].values == tuple(each["outcome"] for each in run["clusters"])
    assert "complaints: 3 or more" in cells[0][0]
    assert "keep_restating" in run["remark"]
    assert "keep_restating" not in whole_text("a.pptx")
    first = graphclust("cluster", path, "--algorithm", "patterns", "--json")["clusters"][0]
    graphclust("report", "--output", "b.PPTX")
    cells, chart = next(iter(boards("b.PPTX").values()))
    assert cells[0][0] == f"Pattern 0: {first['rule']['words']}"
    assert chart.plots[0].series[0].values[0] == first["rule"]["confidence"]
    assert ".html" in graphclust("compare", path, "--report", "c.pptx", status=1).err


@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"subgroups"}))
def test_every_algorithm_has_slides_even_without_its_rows(store, tmp_path, customers, name):
    frame, path = pd.read_csv(customers, nrows=300).drop(columns="customer"), tmp_path / "d.pptx"
    run = store.cluster("t", algorithm_named(name)(), source=frame, outcome="basket", report=path)
    assert bool(boards(path)) == bool(run.clusters)
    write_slides(run, None, path)
    assert bool(boards(path)) == bool(run.clusters)


def test_users_text_stays_text(store, tmp_path):
    path = tmp_path / "deck.pptx"
    names = ["=1+1", "<a:t>&amp;", "bell\x07", "{=SUM(A1)}", "http://a.b", "<r>x</r>", "你好", "7"]
    frame = pd.DataFrame(dict.fromkeys(names, list("abc") * 50))
    run = store.cluster("<&>", gc.KModes(3), source=frame)
    store.report(store.name(run, {0: "=A1 <b>"}), path)
    found = boards(path)
    labels = {row[0].rpartition(": ")[0] for cells, _ in found.values() for row in cells}
    assert {name.replace("\x07", "␇") for name in names} <= labels
    assert "Cluster 0: =A1 <b>" in found
    cells = [cell for _, chart in found.values() for row in workbook_of(chart) for cell in row]
    assert any(str(cell.value).startswith("=1+1") for cell in cells)
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


@pytest.mark.parametrize(
    "estimator", [gc.Segments(), gc.CLICK(alpha=2), gc.Patterns(), gc.KModes(6)], ids=repr
)
def test_they_withhold_what_the_page_does(store, tmp_path, estimator):
    people, frame = visits(6, 60)
    frame["email"] = frame["also"] = [f"zz{at}@example.com" for at in people]
    frame.loc[0, "q1"] = "of one row"
    where, path = "email!=zz5@example.com", tmp_path / "deck.pptx"
    run = store.cluster("t", estimator, source=frame, where=where, report=path)
    assert "mid" in whole_text(path)
    assert not [each for each in ("@example", "of one row") if each in whole_text(path)]
    assert isinstance(estimator, gc.Segments) or "@example" in str(run.to_dict()["clusters"])


def test_they_have_no_mean_of_a_few_rows(store, tmp_path):
    frame = pd.DataFrame({"kind": ["a"] * 60 + ["b"] * 6, "also": ["x"] * 60 + ["y"] * 6})
    frame["income"] = [*range(1000, 7000, 100), *[987_000] * 6]
    path = tmp_path / "deck.pptx"
    store.cluster("t", gc.KModes(2), source=frame, outcome="income", report=path)
    cells, chart = boards(path)["income, by cluster"]
    assert [row[2] for row in cells] == ["3,950", "–"]
    assert chart.plots[0].series[0].values == (3950, None)


def test_long_questions_are_whole_and_stay_in_their_rows(store, tmp_path):
    if not shutil.which("loimpress"):
        unavailable("needs LibreOffice Impress")
    frame, path = survey()[0].drop(columns=["w", "n"]), tmp_path / "deck.pptx"
    frame.columns = [name.replace("c", f"{LONG}c").replace("How", LONG) for name in frame]
    store.cluster("t", gc.Segments(3), source=frame, report=path)
    own = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    command = ["soffice", own, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, path]
    subprocess.run(command, check=True, capture_output=True)
    n_long = 0
    pages = pypdfium2.PdfDocument(tmp_path / "deck.pdf")
    for slide, page in zip(Presentation(path).slides, pages, strict=True):
        text, height = page.get_textpage(), page.get_height()
        places = [
            (x.text, x.left, x.top, x.width, x.height) for x in slide.shapes if x.has_text_frame
        ]
        for shape in (each for each in slide.shapes if each.has_table):
            tops = shape.top + np.cumsum([0, *(row.height for row in shape.table.rows)])
            width = shape.table.columns[0].width
            rows = zip(shape.table.rows, tops, strict=False)
            places += [(row.cells[0].text, shape.left, y, width, row.height) for row, y in rows]
        for words, *place in places:
            left, top, width, tall = np.array(place) / 12_700
            drawn = text.get_text_bounded(left, height - top - tall, left + width, height - top)
            assert "".join(drawn.split()) == "".join(words.split())
            assert top + tall <= height
            n_long += LONG in words
    assert n_long > 20


def test_no_other_command_imports_the_library():
    code = "import sys, graphclust.cli, graphclust.workspace, graphclust.output.report; "
    code += "sys.exit('pptx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
