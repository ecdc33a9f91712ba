"""The report as a reader meets it, in Chromium."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import graphclust as gc
from graphclust.datasets import make_grid_clusters
from graphclust.output.report import write_comparison_report, write_report
from graphclust.wording import percent

SCRIPT = "<script>alert(1)</script>"
MARKUP = [SCRIPT, "<img src=x onerror=alert(1)>", "<b>&amp;</b> $1 %{x} $2"]
IS_ON_TOP = """(cell) => {
    const { left, right, top, height } = cell.getBoundingClientRect();
    const isCell = (x) => cell.contains(document.elementFromPoint(x, top + height / 2));
    return isCell(left + 2) && isCell(right - 2);
}"""


def cells(page, part, label):
    """The figures in the first row with this label, without their marks."""
    row = page.locator(
        f"{part} tr:visible", has=page.locator(f'th:text-is("{label}"), bdi:text-is("{label}")')
    )
    return [text.rstrip("▲▼") for text in row.first.locator("td").all_inner_texts()]


def bold_values(page):
    return sorted(page.locator(".dot.chosen").all_text_contents())


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_numbers_are_the_tables_own(store, visit, customers, tmp_path):
    frame = pd.read_csv(customers).assign(w=np.arange(1200) % 5 / 3 + 0.5)
    run = store.cluster(
        "t", source=frame, label="persona", weight="w", use=["h*", "sh*", "ch*", "b*"]
    )
    store.name(run, {1: "Hurried"})
    store.stability(run, repeats=2)
    store.report(run, tmp_path / "r.html")
    page, frame["cluster"] = visit(tmp_path / "r.html"), run.labels

    assert f"{len(run.clusters)} clusters hold all 1,200 rows" in page.inner_text(".lead")
    guess = frame.groupby("persona")["w"].sum().max() / frame["w"].sum()
    assert f"guessing its commonest value gives {percent(guess)}" in page.inner_text(".findings")
    cards = page.locator(".card").all_inner_texts()
    assert "Cluster 1: Hurried" in cards[1] and "stable (0." in cards[1]
    for cluster, card in zip(run.clusters, cards, strict=True):
        assert f"{(frame['cluster'] == cluster.number).sum()} rows" in card
        for trait in cluster.traits:
            base = frame[frame["cluster"] == cluster.number][trait.attribute].count()
            asked = f" of {base} asked," if base < cluster.support else ""
            assert f"{percent(trait.share)}{asked} vs {percent(trait.overall)}" in card

    def shares(column, value):
        known = frame.dropna(subset=column)
        groups = [known, *(each for _, each in known.groupby("cluster"))]
        return [percent(np.average(each[column] == value, weights=each["w"])) for each in groups]

    assert cells(page, ".answers", "weekly") == shares("shops", "weekly")
    assert cells(page, ".answers", "cash") == shares("pays by", "cash")
    assert cells(page, ".by-label", "Cluster 0")[1] == shares("persona", "family")[1]


def test_one_cluster_is_chosen_everywhere_and_after_going_back(reported, visit, customers):
    run, path = reported(customers, gc.CLICK(alpha=2.5), label="persona")
    page = visit(path)

    def shows(number):
        expect(page.locator(".card.chosen")).to_have_attribute("data-cluster", str(number))
        for each in page.locator(".chooser select").all():
            expect(each).to_have_value(str(number))
        expect(page.locator("thead .chosen")).to_have_text(str(number))
        expect(page.locator("pre").first).to_contain_text(f"{{number: {number}}}")
        sides = run.clusters[number].values.values()
        assert bold_values(page) == sorted(value for side in sides for value in side)
        # A CLICK cluster is a clique: all its values are linked, but for those of one column.
        sizes = np.array([len(side) for side in sides])
        paths = "".join(each.get_attribute("d") for each in page.locator("path.chosen").all())
        assert len(set(paths.split("M")[1:])) == (sizes.sum() ** 2 - (sizes**2).sum()) // 2

    shows(run.listed()[0].number)
    page.click(".card[data-cluster='2']")
    shows(2)
    page.select_option(".chooser select", "1")
    shows(1)
    page.click("thead [data-of='3'] button")
    shows(3)
    page.goto("about:blank")
    page.go_back()
    shows(3)


def test_the_keyboard_reaches_and_copies_the_cypher(reported, visit, customers):
    page = visit(reported(customers, gc.KModes(3))[1])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.copy')"):
            break
    page.keyboard.press("Enter")
    expect(page.locator(".copy").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("pre").strip()
    page.keyboard.press("Tab")
    expect(page.locator("pre").first).to_be_focused()


def test_markup_shows_as_text(store, visit, tmp_path):
    frame = pd.DataFrame({f"{text} {at}": MARKUP * 20 for at, text in enumerate(MARKUP)})
    store.load(frame.assign(**{SCRIPT: MARKUP * 20}), SCRIPT, label=SCRIPT)
    comparison = store.compare(SCRIPT, [gc.CLICK(alpha=2)])
    named = store.name(comparison.runs[0], dict(enumerate(MARKUP)))
    path = tmp_path / "report.html"
    write_comparison_report(
        replace(comparison, runs=(named,), failures=((SCRIPT, SCRIPT),)), store.table(SCRIPT), path
    )
    page = visit(path)

    assert page.title().endswith(SCRIPT)
    assert page.inner_text("h1").endswith(SCRIPT)
    assert page.inner_text(".remark").count(SCRIPT) == 2
    for part in (".cards", ".chooser", ".answers thead", ".answers table", ".graph", ".by-label"):
        assert all(text in page.text_content(part) for text in MARKUP), part
    assert page.locator("main img, main script:not([type])").count() == 0


def test_right_to_left_text_keeps_its_order(reported, visit):
    first, latin, last = "אני", "iPhone", "אוהב מאוד"
    frame = pd.DataFrame(
        {"a": [f"{first} {latin} {last}", f"{latin} {last}"] * 20, "b": ["x", "y"] * 20}
    )
    page = visit(reported(frame, gc.KModes(2))[1])
    lefts = """(element) => element.textContent.split(" ").map((word) => {
        const range = new Range(), at = element.textContent.indexOf(word);
        range.setStart(element.firstChild, at);
        range.setEnd(element.firstChild, at + word.length);
        return range.getBoundingClientRect().left;
    })"""
    shown = page.locator(":is(.words, .answer) bdi", has_text=latin).all()
    assert len(shown) == 4
    for each in shown:
        assert each.evaluate(lefts) == sorted(each.evaluate(lefts), reverse=True)


@pytest.fixture
def crowded(reported):
    """300 clusters, and three long questions that differ only in the middle."""
    padding = "really " * 30
    questions = [
        f"Would you {padding}{word} {padding}say so?" for word in ("now", "later", "never")
    ]
    frame = pd.DataFrame(dict.fromkeys(questions, pd.Categorical(np.repeat(np.arange(300), 10))))
    return questions, reported(frame, gc.CLICK())[1]


def test_whole_labels_stay_in_view_on_a_phone(crowded, visit):
    questions, path = crowded
    page = visit(path, width=390)
    assert fits_the_screen(page)
    assert page.locator(".question bdi").all_text_contents() == questions
    assert "the 250 commonest of 300 answers" in page.inner_text(".answers")

    table, chosen = page.locator(".answers .scrolls"), page.input_value(".chooser select")
    table.scroll_into_view_if_needed()
    table.evaluate("(box) => box.scrollTo(400, 30)")
    assert table.evaluate("(box) => box.scrollLeft") == 400
    for label in (".question span", ".answer th"):
        box = page.locator(label).first.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    assert page.locator(".answers thead").bounding_box()["y"] == pytest.approx(
        table.bounding_box()["y"], abs=1
    )
    assert page.input_value(".chooser select") == chosen

    for number in (page.locator("thead [data-of]").last.get_attribute("data-of"), "50", chosen):
        page.select_option(".answers select", number)
        table.evaluate("(box) => box.scrollIntoView()")
        for part in ("thead .chosen", ".answer th >> nth=1"):
            assert page.locator(f".answers {part}").evaluate(IS_ON_TOP), (number, part)
        assert page.locator(".dot.chosen").count() == 3


def test_the_graph_has_long_labels_whole_and_all_of_a_cluster(reported, visit):
    """More columns and values than the graph's background has room for."""
    long = [f"{'very ' * 20}{word}{' long' * 20}" for word in ("red", "blue")]
    frame = pd.DataFrame({f"q{at}": ["x", "y"] * 120 for at in range(18)})
    frame = frame.assign(many=[f"v{n % 24}" for n in range(240)], long=long * 120)
    run, path = reported(frame, gc.CLICK(alpha=1.5))
    page = visit(path, width=390)
    for cluster in run.clusters:
        page.select_option(".drawn select", str(cluster.number))
        assert bold_values(page) == sorted(v for side in cluster.values.values() for v in side)
        assert len(bold_values(page)) == 31
        label = page.locator(".dot.chosen", has_text="very")
        assert label.evaluate("(dot) => dot.scrollHeight <= dot.clientHeight")
    assert fits_the_screen(page)


def test_cards_come_a_few_at_a_time_but_all_print(crowded, visit):
    page = visit(crowded[1])
    expect(page.locator(".card:visible")).to_have_count(12)
    page.click(".more")
    expect(page.locator(".card:visible")).to_have_count(36)
    page.emulate_media(media="print")
    expect(page.locator(".card:visible")).to_have_count(300)
    assert (
        page.locator(".answers .scrolls").evaluate("(box) => box.scrollHeight - box.clientHeight")
        <= 1
    )


def test_mushroom_with_click(reported, visit, data_folder):
    run, path = reported(data_folder / "mushroom.csv", gc.CLICK(alpha=0.4), label="class")
    frame, page = pd.read_csv(data_folder / "mushroom.csv"), visit(path, width=390)
    assert "They overlap" in page.inner_text(".lead")
    assert fits_the_screen(page)

    def first_card():
        return run.clusters[int(page.locator(".card:visible").first.get_attribute("data-cluster"))]

    assert first_card().support == max(each.support for each in run.clusters)
    page.select_option(".clusters select", "lift")
    assert first_card().lift == max(each.lift for each in run.clusters)
    for query, count in ("cap-color red", 34), ("odor: none", 195), ("red", 67):
        page.fill(".clusters input", query)
        expect(page.locator(".clusters .found")).to_contain_text(f"{count} of 328 clusters match")
    cluster, trait = next((c, t) for c in run.clusters for t in c.traits if t.unheld)
    page.fill(".clusters input", f"cluster {cluster.number}")
    words = page.locator(".trait", has=page.locator(f".column :text-is('{trait.attribute}')"))
    held = set(frame[trait.attribute].iloc[cluster.tids])
    assert set(words.locator(".words b").all_text_contents()) == held
    assert set(words.locator(".unheld bdi").all_text_contents()) == set(trait.values) - held

    edible = (frame["class"].iloc[run.clusters[312].tids] == "edible").mean()
    assert cells(page, ".by-label", "Cluster 312")[0] == percent(edible) == "65%"
    small = run.listed()[200]
    page.select_option(".chooser select", str(small.number))
    assert cells(page, ".answers", "convex")[1] == percent(
        (frame["cap-shape"].iloc[small.tids] == "convex").mean()
    )


def test_any_question_is_found_with_all_its_answers(reported, visit, data_folder):
    path = data_folder / "surveys" / "thanksgiving-2015.csv"
    page = visit(reported(path)[1])
    page.fill(".answers input", "us region")
    regions = pd.read_csv(path)["US Region"].dropna().unique()
    assert page.locator(".answer:visible th").all_inner_texts() == sorted(regions)


def test_numeric_clusters_show_their_ranges_and_formula(reported, visit):
    frame, _ = make_grid_clusters(1500, 5, n_dimensions=(2, 3))
    run, path = reported(frame, gc.CLIQUE())
    page, clusters = visit(path), run.listed()

    assert page.locator(".formula").all_text_contents() == [c.formula for c in clusters] != []
    assert bold_values(page) == sorted(
        [str(clusters[0].number), *(t.words for t in clusters[0].traits)]
    )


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
    assert page.locator(".by-label, [data-query=cluster-records]").count() == 0
    known = filter(None, page.locator(".answers td[data-of]").all_inner_texts())
    assert sorted(known) == sorted(percent(share) for share in run.traits()["share"])


def test_a_comparison_shows_one_run_at_a_time(store, visit, customers, tmp_path):
    store.load(customers, label="persona")
    comparison = store.compare(
        "customers", [gc.KModes(2), gc.KModes(4), gc.CLICK(2, max_cliques=1)]
    )
    write_comparison_report(comparison, store.table("customers"), tmp_path / "report.html")
    page = visit(tmp_path / "report.html", width=390)

    assert "Closest to their label: kmodes 2." in page.inner_text(".lead")
    assert page.locator(".scores tr:last-child .best").count() > 1
    assert comparison.failures[0][1] in page.inner_text(".remark")
    assert page.locator(".scores tbody th").all_inner_texts() == ["kmodes 1", "kmodes 2"]
    expect(page.locator(".card:visible")).to_have_count(2)
    page.click(".runs button:text('kmodes 2')")
    expect(page.locator(".card:visible")).to_have_count(4)
    assert fits_the_screen(page)


def test_a_comparison_on_noise_says_so_and_praises_no_one(store, visit, tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).choice(list("abcd"), (400, 6))).add_prefix("q")
    store.load(noise, "noise", label="q0")
    store.compare("noise", ["segments", "kmodes", "coolcat"], report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert page.inner_text(".lead").startswith("Nothing was found.")
    assert "Closest" not in page.inner_text(".lead") and not page.locator(".scores .best").count()
