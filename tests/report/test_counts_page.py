"""The page of several counts, in Chromium."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.test_browser import fits_the_screen
from tests.report.test_taking_away import SVG, pasted, saved

# The ends of a ribbon's top and bottom, on the screen.
ENDS = """(path) => {
    const box = path.ownerSVGElement.getBoundingClientRect();
    const xs = path.getAttribute("d").match(/[\\d.]+(?= \\d+[CLZ])/g);
    return xs.map((x) => box.left + (x * box.width) / 100);
}"""


def test_the_flow_shows_where_each_clusters_rows_go(store, visit, customers, tmp_path):
    path = tmp_path / "counts.html"
    runs = store.compare(
        source=customers, ignore="persona", n_clusters=range(2, 6), report=path
    ).runs
    page = visit(path, width=390)
    assert fits_the_screen(page)

    levels, drawings = page.locator(".level").all(), page.locator(".flow svg").all()
    for step, (coarse, fine) in enumerate(pairwise(runs)):
        crossed = pd.crosstab(coarse.labels, fine.labels).stack()
        above, below = (
            {
                int(b.locator("b").inner_text()): b.bounding_box()
                for b in level.locator("span").all()
            }
            for level in levels[step : step + 2]
        )
        a_row, drawn = above[0]["width"] / coarse.clusters[0].support, {}
        for ribbon in drawings[step].locator("path").all():
            top, bottom, bottom_end, top_end = ribbon.evaluate(ENDS)
            source, target = (
                next(
                    n
                    for n, b in bars.items()
                    if b["x"] - 0.2 <= x <= end <= b["x"] + b["width"] + 0.2
                )
                for bars, x, end in ((above, top, top_end), (below, bottom, bottom_end))
            )
            drawn[source, target] = (top_end - top) / a_row
        assert drawn == pytest.approx(crossed[crossed > 0].to_dict(), abs=1)

    page.click(".counts [data-action=copy]")
    heads, *rows = pasted(page)
    table = pd.DataFrame(rows, columns=heads)
    assert table["Count"].tolist() == list("2345")
    assert table["Stability"].tolist() == [
        f"{min(c.stability for c in r.clusters):.2f}" for r in runs
    ]
    picture = ElementTree.fromstring(saved(page, page.locator(".flow [data-action=svg]")))
    assert len(list(picture.iter(f"{SVG}path"))) == page.locator(".flow path").count()

    expect(page.locator(".card:visible")).to_have_count(2)
    page.click(".level button:text('4')")
    expect(page.locator(".card:visible")).to_have_count(4)
    expect(page.locator(".runs [aria-pressed=true]")).to_be_in_viewport()
    page.click(".runs button:text('5 clusters')")
    page.emulate_media(media="print")
    expect(page.locator(".card:visible")).to_have_count(5)
    expect(page.locator(".flow svg:visible")).to_have_count(3)


@pytest.mark.parametrize("algorithm", ["segments", "kmodes"])
def test_counts_of_noise_say_that_nothing_was_found(store, visit, tmp_path, algorithm):
    noise = pd.DataFrame(np.random.default_rng(0).choice(list("abcd"), (400, 6))).add_prefix("q")
    store.load(noise, "noise")
    store.compare("noise", [algorithm], n_clusters=range(2, 4), report=tmp_path / "counts.html")
    assert visit(tmp_path / "counts.html").inner_text(".lead").startswith("Nothing was found.")
