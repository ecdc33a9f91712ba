"""The page of a run of Blocks, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import graphclust as gc
from tests.report.test_page import own_text

SCRIPT = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def clients():
    """Rows 0 to 5 are one ring, of which row 0 lacks a thing, and rows 6 to 65 another."""
    things = [[f"own {row}", f"pair {row // 2}"] for row in range(600)]
    things[:6] = [["boat", "car", SCRIPT][: 2 + bool(row)] for row in range(6)]
    things[6:66] = [["tent", "van"]] * 60
    names = [SCRIPT, *(f"client {row}" for row in range(1, 600))]
    return pd.DataFrame(
        {"client": names, "uses": things, "note": [f"secret {n}" for n in range(600)]}
    )


def test_the_chosen_block_is_drawn(reported, visit, clients):
    run, path = reported(clients, gc.Blocks(), id="client")
    page = visit(path, width=380)
    assert [each.support for each in run.clusters] == [60, 6]
    assert "names each block’s members" in page.inner_text(".findings")
    assert "names the blocks’ members" in page.inner_text("footer")
    expect(page.locator(".sides .members li")).to_have_count(40)
    assert "Drawn: 40 of its 60 members." in page.inner_text("section.block")

    page.click('.card[data-cluster="1"] h3 button')
    assert sorted(page.locator(".sides .members li").all_inner_texts()) == sorted(
        clients["client"][:6]
    )
    assert page.locator(".sides .things li > bdi").all_inner_texts() == ["boat", "car", SCRIPT]
    assert "5 of 6, no other" in page.inner_text(".sides .things li >> nth=2")
    expect(page.locator(".sides path")).to_have_count(17)
    page.hover(".sides .things li >> nth=2")
    lit = page.locator(".sides .members .lit").all_inner_texts()
    assert sorted(lit) == clients["client"][1:6].tolist()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.fill(".clusters input", "client 60")
    expect(page.locator(".card .match:visible")).to_have_text("client 60")


def test_the_page_names_nothing_but_the_blocks(reported, clients):
    text = own_text(reported(clients, gc.Blocks(), id="client")[1])
    assert "client 65" in text
    assert not any(each in text for each in ("client 66", "own 99", "pair 99", "secret"))


def test_an_ignored_column_does_not_name_the_members(reported, clients):
    text = own_text(reported(clients, gc.Blocks(), ignore=["client", "note"])[1])
    assert "row 65" in text and "client 65" not in text and "secret" not in text
