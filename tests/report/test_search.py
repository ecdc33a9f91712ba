"""Finding and sorting the cards, and finding answers."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import graphclust as gc
from tests.report.test_page import own_text

THINGS = ["A+", "A-", "A", "A++", "?", "👍", "👎", "café", "whole milk", "milk tea"]


def found(page, query):
    page.fill(".clusters input", query)
    return listed(page)


def listed(page):
    """The cards on the page, as paper would have them."""
    return page.locator(".card").evaluate_all("(cards) => cards.map((c) => +c.dataset.cluster)")


def baskets():
    """Shoppers of 40 tastes, who give some 16,000 patterns."""
    random = np.random.default_rng(0)
    items = np.array(["yogurt", "whole milk", "newspapers", *(f"item {n}" for n in range(157))])
    tastes = [random.choice(len(items), 12, replace=False) for _ in range(40)]
    tastes[0], tastes[1] = np.arange(12), np.array([0, 1, *range(20, 30)])
    chosen = (tastes[at][random.random(12) < 0.42] for at in random.integers(40, size=10_000))
    return pd.DataFrame({"items": [sorted({*items[each]}) for each in chosen]})


def test_search_and_sort_cover_every_pattern(store, reported, visit, tmp_path):
    run, path = reported(baskets(), gc.Patterns())
    store.export(run, tmp_path / "all.csv", "clusters")
    export, page = pd.read_csv(tmp_path / "all.csv"), visit(path)
    assert len(export) > 15_000 and path.stat().st_size < 3e6

    def having(*items):
        owned = export["description"].str.replace("items: ", "").str.split("; ")
        return export["number"][owned.map(set(items).issubset)].tolist()

    assert found(page, "newspapers") == having("newspapers")[:500]
    assert f"{len(having('newspapers')):,} of {len(export):,}" in page.inner_text(".found")
    both = having("yogurt", "whole milk")
    assert max(both) > 500
    for joint in (" + ", "+", "+ ", ", ", ",", " and ", " & ", " ", "; "):
        assert found(page, f"yogurt{joint}whole milk") == both[:500], joint
    assert found(page, "item 1") == having("item 1")[:500]

    assert found(page, f"pattern {both[-1]}") == [both[-1]]
    assert export["rule"][both[-1]] in page.inner_text(".card")
    page.click(".card")
    assert {"yogurt", "whole milk"} <= set(page.locator(".dot.chosen").all_text_contents())
    assert "has no column here" in page.inner_text(".answers .status")

    found(page, "")
    page.select_option(".clusters select", "size")
    largest = export.sort_values("support", ascending=False, kind="stable")["number"]
    assert listed(page) == largest[:500].tolist()
    page.emulate_media(media="print")
    assert "The first 500 are listed" in page.inner_text(".clusters .status")


def test_signs_symbols_and_names_are_told_apart(reported, visit):
    frame = pd.DataFrame(
        {"kind": THINGS, "Q2_1": list("zbcdefghij"), "milk habit": list("klmnopqrst")}
    )
    frame["Q2_10"] = list("jihgfedcbz")
    run, path = reported(pd.concat([frame] * 10), gc.KModes(10), categorical=list(frame))
    page, number = visit(path), dict(zip(THINGS, run.labels, strict=False))

    for query in THINGS:
        assert found(page, query) == [number[query]], query
        assert page.locator(".card .match").all_inner_texts() == [query]
    for query, things in {
        "CAFE": ["café"],
        "cafe\u0301": ["café"],
        "caf": ["café"],
        "👍\ufe0f": ["👍"],
        "milk": ["whole milk", "milk tea"],
        "Q2_1 b": ["A-"],
        "Q2_10=b": ["whole milk"],
        "kind: A+, Q2_1: z": ["A+"],
        "A+ Q2_1 b": [],
        "kind b": [],
        "B+": [],
        "Q2_1": THINGS,
    }.items():
        assert sorted(found(page, query)) == sorted(number[each] for each in things), query

    page.fill(".answers input", "A+")
    assert page.locator(".answer:visible th").all_inner_texts() == ["A+"]
    page.fill(".answers input", "q2_1")
    assert page.locator(".question:visible bdi").all_inner_texts() == ["Q2_1"]
    expect(page.locator(".answer:visible")).to_have_count(10)


def test_a_match_in_a_fold_is_shown(reported, visit):
    frame = pd.DataFrame({f"q{at}": [f"x{at}", f"y{at}"] * 30 for at in range(8)})
    page = visit(reported(frame, gc.CLICK(alpha=1.5))[1])
    folded = page.locator(".card details .words bdi").first.text_content()
    assert len(found(page, folded)) == 1
    expect(page.locator(".card .match:visible")).to_have_text(folded)
    found(page, "")
    expect(page.locator(".card details[open], .match")).to_have_count(0)


@pytest.mark.parametrize("estimator", [gc.Patterns(), gc.CLICK(alpha=2)], ids=repr)
def test_what_is_packed_is_withheld_too(reported, monkeypatch, estimator):
    monkeypatch.setattr("graphclust.output.report.excerpts.MAX_CLUSTERS", 1)
    kinds = np.arange(360) % 6
    frame = pd.DataFrame({"a": kinds, "b": kinds}).map("kind {}".format)
    frame["contact"] = [f"zz{n}@example.com" if n > 2 else f"desk {n}" for n in kinds]
    path = reported(frame, estimator)[1]
    assert own_text(path).count("<article") > path.read_text().count("<article") == 1
    assert "zz" not in own_text(path)
