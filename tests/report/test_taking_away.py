"""Copying, saving and printing."""

import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import graphclust as gc
from graphclust.output.report import write_comparison_report
from graphclust.wording import percent

FORMULA, MARKUP = '=HYPERLINK("x","y")', "<b>&amp;\x1b</b>"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def named(store, tmp_path):
    """Two named clusters, a share under 0.1%, a base over 1,000, and awkward answers."""
    frame = pd.DataFrame(
        {"a": [FORMULA] * 1500 + ["1-2"] * 900, "b": [MARKUP] * 1500 + ["é"] * 900}
    )
    frame["@c"] = ["rare"] * 2 + ["tea, hot"] * 1598 + ["coffee"] * 800
    run = store.cluster("t", gc.KModes(2), source=frame)
    store.name(run, {0: "Big, old", 1: "Small"})
    store.report(run.id, tmp_path / "r.html")
    return tmp_path / "r.html"


def pasted(page):
    """What Ctrl-V gives in another tab: the text, and the cells of the table."""
    other = page.context.new_page()
    other.set_content("<textarea></textarea><div contenteditable></div>")
    for field in ("textarea", "div"):
        other.press(field, "ControlOrMeta+V")
    text = other.input_value("textarea")
    cells = [row.locator("td").all_text_contents() for row in other.locator("tr").all()]
    other.close()
    assert list(csv.reader(io.StringIO(text), delimiter="\t")) == cells
    return cells


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_a_pasted_table_has_its_heads_over_their_numbers(named, visit):
    page = visit(named)
    page.click(".answers [data-action=copy]")
    heads, *rows = cells = pasted(page)
    assert heads == ["Question", "Answer", "All", "Cluster 0: Big, old", "Cluster 1: Small"]
    assert ["a", f"'{FORMULA}", "62%", "100%", "0%"] in rows
    assert ["'@c", "base", "2400", "1500", "900"] in rows
    assert ["'@c", "rare", "0.0833%", "0.1%", "0%"] in rows
    assert all(re.fullmatch(r"[\d.]+%?", cell) for row in rows for cell in row[2:])

    text = saved(page, page.locator(".answers [data-action=csv]")).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == cells


def test_rows_that_are_selected_by_hand_bring_their_heads(named, visit):
    page = visit(named)
    row = page.locator(".answer", has_text="coffee")
    row.scroll_into_view_if_needed()
    box = row.bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 20, box["y"] + 10, steps=3)
    page.mouse.up()
    page.keyboard.press("ControlOrMeta+C")
    heads, answer = pasted(page)
    assert dict(zip(heads, answer, strict=True))["Cluster 1: Small"] == percent(8 / 9)


def test_a_chart_is_saved_as_it_is_drawn(named, visit):
    page = visit(named)
    page.emulate_media(color_scheme="dark")
    buttons = page.locator("[data-action=svg]").all()
    assert len(buttons) == page.locator(".chart").count() == 3
    for button in buttons:
        picture = ElementTree.fromstring(saved(page, button))
        texts = {each.text: each for each in picture.iter(f"{SVG}text")}
        assert texts.keys() & {FORMULA, "1-2"} and texts.keys() & {"é", MARKUP.replace("\x1b", "␛")}
        assert "rgb(31, 41, 51)" in {each.get("fill") for each in texts.values()}
        assert all(0 < float(t.get("y")) < float(picture.get("height")) for t in texts.values())
    assert any(path.get("d") for path in picture.iter(f"{SVG}path"))
    png = saved(page, page.locator(".drawn [data-action=png]"))
    assert png[1:4] == b"PNG" and int.from_bytes(png[16:20]) == 2 * int(picture.get("width"))


@pytest.fixture
def compared(store, tmp_path):
    """20 clusters of 8 traits, and a run of 2."""
    kinds = np.arange(400) % 20
    frame = pd.DataFrame({f"q{at}": [f"v{at}x{n}" for n in kinds] for at in range(8)})
    store.load(frame.assign(kind=frame["q0"]), "t", label="kind")
    comparison = store.compare("t", [gc.KModes(2), gc.CLICK()])
    write_comparison_report(comparison, store.table("t"), tmp_path / "r.html")
    return tmp_path / "r.html"


def test_every_table_can_be_taken(compared, visit):
    page = visit(compared)
    lacking = """(tables) => tables.filter((table) => {
        const part = table.closest("figure, section");
        return part.querySelector("table") !== table || !part.querySelector("[data-action=csv]");
    }).length"""
    assert page.locator("table").count() > 6 and page.locator("table").evaluate_all(lacking) == 0
    page.click(".agreement >> xpath=ancestor::section >> [data-action=copy]")
    assert pasted(page)[0] == ["Algorithm", "kmodes", "click"]


def test_paper_gets_all_of_the_chosen_run_in_legible_type(compared, visit):
    page = visit(compared)
    page.click(".runs button:text('click')")
    page.wait_for_selector(".run[data-ready]:visible")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, within its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")

    assert page.locator(".on-paper:visible").all_inner_texts() == ["click"]
    expect(page.locator(".card:visible")).to_have_count(20)
    expect(page.locator(".card .words b:visible")).to_have_count(20 * 8)
    pixels = """(elements) => Math.min(...elements
        .filter((each) => each.checkVisibility() && each.textContent.trim())
        .map((each) => parseFloat(getComputedStyle(each).fontSize) * each.currentCSSZoom))"""
    assert page.locator("main *").evaluate_all(pixels) * 72 / 96 >= 7
    # The browser would shrink a page that is too wide, and cut off what scrolls.
    clipped = """(all) => all.filter((each) => getComputedStyle(each).overflowY !== "visible"
        && each.scrollHeight > each.clientHeight + 1 && !each.matches("svg")).length"""
    assert page.locator("main *").evaluate_all(clipped) == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("details[open]")).to_have_count(0)
