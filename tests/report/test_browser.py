"""The report as a reader meets it, in Chromium."""

from dataclasses import replace

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import graphclust as gc
from graphclust.datasets import make_boxes, make_grid_clusters
from graphclust.output.report import write_comparison_report, write_report
from graphclust.wording import percent

SCRIPT = "<script>alert(1)</script>"
MARKUP = [SCRIPT, "<img src=x onerror=alert(1)>", "<b>&amp;</b> $1 %{x} $2"]


def trace(page, chart, field, at=0):
    return page.locator(f"{chart} > div").evaluate(f"(plot) => plot.data[{at}].{field}")


def bold_values(page):
    return page.locator(".graph .textpoint text").evaluate_all(
        "(texts) => texts.filter((t) => t.style.fontWeight == 700).map((t) => t.textContent).sort()"
    )


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_numbers_are_the_tables_own(reported, visit, customers):
    run, path = reported(customers, label="persona")
    frame = pd.read_csv(customers).assign(cluster=run.labels)
    page = visit(path)

    assert f"{len(run.clusters)} clusters hold all 1,200 rows" in page.inner_text(".lead")
    for cluster, card in zip(run.clusters, page.locator(".card").all_inner_texts(), strict=True):
        assert f"{(frame['cluster'] == cluster.number).sum()} rows" in card
        for trait in cluster.traits:
            assert f"{percent(trait.share)} vs {percent(trait.overall)}" in card

    axis = page.locator(".heat > div").evaluate("(plot) => plot.layout.yaxis")
    place = axis["tickvals"][axis["ticktext"].index("weekly")]
    weekly = frame["shops"] == "weekly"
    shares = [weekly.mean(), *weekly.groupby(frame["cluster"]).mean()]
    assert trace(page, ".heat", "text")[place] == list(map(percent, shares))

    crossed = pd.crosstab(frame["persona"], frame["cluster"])
    assert trace(page, ".confusion", "text") == crossed.astype(str).to_numpy().tolist()
    assert trace(page, ".evidence", "y") == [row["bits_gained"] for row in run.evidence]


def test_a_cluster_is_chosen_by_card_list_or_column(reported, visit, customers):
    run, path = reported(customers, gc.CLICK(alpha=2.5), label="persona")
    page = visit(path)

    def shows(number):
        expect(page.locator(".card.chosen")).to_have_attribute("data-cluster", str(number))
        expect(page.locator("select")).to_have_value(str(number))
        expect(page.locator("pre").first).to_contain_text(f"{{number: {number}}}")
        expect(page.locator(".highlighted")).to_have_text(f"Cluster {number} is in colour.")
        sides = run.clusters[number].values.values()
        assert bold_values(page) == sorted(value for side in sides for value in side)
        # A CLICK cluster is a clique: all its values are linked, but for those of one column.
        sizes = np.array([len(side) for side in sides])
        n_edges = (sizes.sum() ** 2 - (sizes**2).sum()) // 2
        assert trace(page, ".graph", "x", at=1).count(None) == n_edges

    shows(0)
    page.click(".card[data-cluster='2']")
    shows(2)
    page.select_option("select", "1")
    shows(1)
    page.locator(".heat .ytick").first.scroll_into_view_if_needed()
    column = page.locator(".heat .xtick", has_text="3").bounding_box()
    row = page.locator(".heat .ytick").first.bounding_box()
    page.mouse.click(column["x"] + 3, row["y"] + 5)
    shows(3)


def test_markup_shows_as_text(store, visit, tmp_path):
    frame = pd.DataFrame({f"{text} {at}": MARKUP * 20 for at, text in enumerate(MARKUP)})
    store.load(frame.assign(**{SCRIPT: MARKUP * 20}), SCRIPT, label=SCRIPT)
    comparison = store.compare(SCRIPT, [gc.CLICK(alpha=2)])
    path = tmp_path / "report.html"
    write_comparison_report(
        replace(comparison, failures=((SCRIPT, SCRIPT),)), store.table(SCRIPT), path
    )
    page = visit(path)

    assert page.title().endswith(SCRIPT)
    assert page.inner_text("h1").endswith(SCRIPT)
    assert page.inner_text(".remark").count(SCRIPT) == 2
    for part in (".cards", "select", ".heat", ".graph", ".confusion"):
        shown = " ".join(page.locator(f"{part} :is(b, option, text)").all_text_contents())
        assert all(text in shown for text in MARKUP), part
    assert page.locator("main img, main script:not([type])").count() == 0

    page.locator(".graph .point").first.hover(force=True)
    assert any(text in page.text_content(".graph .hovertext") for text in MARKUP)


def test_many_clusters_and_long_headers_fit_a_phone(reported, visit):
    question = "Which of these would you say " + "really " * 14
    groups = np.repeat(np.arange(300), 3)
    frame = pd.DataFrame({f"{question}{at}?": pd.Categorical(groups) for at in range(3)})
    run, path = reported(frame, gc.CLICK())
    page = visit(path, width=380)

    assert len(run.clusters) == 300
    assert fits_the_screen(page)
    assert "first 16 of 300 clusters" in page.inner_text("main")
    assert "30 of 900 values and 30 of 900 links" in page.inner_text("main")
    for heading in page.locator(".annotation-text").all():
        box = heading.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 380

    expect(page.locator(".card:visible")).to_have_count(12)
    page.click(".more")
    expect(page.locator(".search output")).to_have_text("Showing 36 of 300")
    page.fill(".search input", "cluster 299")
    page.click(".card:visible")
    expect(page.locator("pre").first).to_contain_text("{number: 299}")
    expect(page.locator(".highlighted")).to_have_text("None of cluster 299’s values is drawn.")


def test_mushroom_with_click(reported, visit, data_folder):
    run, path = reported(data_folder / "mushroom.csv", gc.CLICK(alpha=0.4), label="class")
    page = visit(path, width=380)

    assert page.locator(".card").count() == len(run.clusters) > 300
    assert "They overlap" in page.inner_text(".lead")
    assert fits_the_screen(page)
    counts = trace(page, ".confusion", "text")
    assert sum(int(count.replace(",", "")) for row in counts for count in row) == 8124


def test_a_large_domain_is_mapped_by_its_traits(reported, visit):
    frame, _ = make_boxes(4000, 3, 50, share=0.5)
    _, path = reported(frame, gc.CLICK(alpha=3))
    page = visit(path)

    rows = page.locator(".heat .ytick").all_text_contents()
    assert sorted(rows) == sorted(["0–9", "10–19"] * 3)
    overall = (frame["A1"].astype(int) < 10).mean()
    assert trace(page, ".heat", "text")[1 + rows.index("0–9")][0] == percent(overall)


def test_numeric_clusters_show_their_ranges_and_formula(reported, visit):
    frame, _ = make_grid_clusters(1500, 5, n_dimensions=(2, 3))
    run, path = reported(frame, gc.CLIQUE())
    page = visit(path)

    assert page.locator(".formula").all_text_contents() == [c.formula for c in run.clusters] != []
    assert bold_values(page) == sorted(["0", *(t.words for t in run.clusters[0].traits)])


def test_no_clusters_gives_the_reason(reported, visit, customers):
    run, path = reported(customers, gc.CLICK(alpha=50), label="persona")
    page = visit(path)

    assert "No clusters" in page.inner_text(".lead")
    assert page.inner_text(".remark") == run.remark != ""
    assert page.locator(".card, select, pre").count() == 0


def test_rows_that_stayed_on_dask(reported, visit, customers):
    run, path = reported(customers, gc.KModes(4), label="persona")
    write_report(
        replace(run, clusters=tuple(replace(c, rows=None) for c in run.clusters)), None, path
    )
    page = visit(path)

    assert "stayed on a Dask cluster" in page.inner_text(".remark")
    assert page.locator(".confusion, [data-query=cluster-records]").count() == 0
    known = [cell for row in trace(page, ".heat", "text") for cell in row[1:] if cell]
    assert sorted(known) == sorted(percent(share) for share in run.traits()["share"])


def test_a_comparison_shows_one_run_at_a_time(store, visit, customers, tmp_path):
    store.load(customers, label="persona")
    comparison = store.compare(
        "customers", [gc.KModes(2), gc.KModes(4), gc.CLICK(2, max_cliques=1)]
    )
    write_comparison_report(comparison, store.table("customers"), tmp_path / "report.html")
    page = visit(tmp_path / "report.html", width=380)

    assert "Closest to their label: kmodes 2." in page.inner_text(".lead")
    assert comparison.failures[0][1] in page.inner_text(".remark")
    assert page.locator("tbody th").all_inner_texts() == ["kmodes 1", "kmodes 2"]
    expect(page.locator(".card:visible")).to_have_count(2)
    page.click(".runs button:text('kmodes 2')")
    expect(page.locator(".card:visible")).to_have_count(4)
    expect(page.locator(".graph:visible .point").first).to_be_visible()
    assert fits_the_screen(page)
