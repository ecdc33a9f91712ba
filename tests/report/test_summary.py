"""The charts that the page opens on."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from tests.report.test_browser import fits_the_screen

GAPS = {"Price": 1, "Speed": 3, "Colour": 0, "Safety": 2}


@pytest.fixture(scope="module")
def survey():
    random, kinds = np.random.default_rng(0), np.arange(600) % 3
    frame = pd.DataFrame({"Duration (in seconds)": random.integers(60, 900, 600)})
    for item, gap in GAPS.items():
        ratings = np.where(
            random.random(600) < 0.3, random.integers(5, size=600), gap * (kinds == 0)
        )
        frame[f"How much does it matter? - {item}"] = 1 + ratings
    return frame.assign(
        town=np.array(["Bath", "Hull", "York"])[kinds], job=np.array(list("abc"))[kinds]
    )


@pytest.mark.parametrize("width", [1000, 390])
def test_a_battery_has_a_row_an_item_and_a_mark_a_segment(reported, visit, survey, width):
    run, path = reported(survey, gc.Segments(3, dependence="none"), use=["How*", "town", "job"])
    page = visit(path, width)
    assert page.locator("h2").first.inner_text() == "How they differ" and fits_the_screen(page)
    battery, others = page.locator(".summary .chart").all()
    assert battery.locator("h3").inner_text().startswith("How much does it matter?")
    rows = battery.locator("> .item").all()
    items = [row.locator("bdi").inner_text() for row in rows]
    assert items == sorted(GAPS, key=GAPS.get, reverse=True)

    for item, row in zip(items, rows, strict=True):
        means = survey[f"How much does it matter? - {item}"].groupby(run.labels).mean()
        track, centres = row.locator(".track").bounding_box(), []
        for mark in row.locator(".mark").all():
            box = mark.bounding_box()
            centres.append((box["x"] + box["width"] / 2, box["y"]))
            drawn = 1 + 4 * (centres[-1][0] - track["x"]) / track["width"]
            assert drawn == pytest.approx(means[int(mark.inner_text())], abs=0.02)
        assert len(centres) == 3
        assert all(np.hypot(*np.subtract(*pair)) > 11 for pair in combinations(centres, 2))
        ends = list(map(float, row.locator("small").all_inner_texts()))
        assert ends == pytest.approx([means.min(), means.max()], abs=0.006)
    assert "town" in others.inner_text() and "Duration" not in page.inner_text(".summary")
    assert page.locator(".question bdi").last.inner_text().startswith("Duration")
