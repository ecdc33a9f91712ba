"""Patterns against its definition, against mlxtend, and on planted baskets and logs."""

import re
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy.stats import chi2_contingency, false_discovery_control

import graphclust as gc
from graphclust.algorithms.patterns import search
from graphclust.datasets import make_baskets, make_log
from graphclust.errors import LimitError

TEA = [{"tea", "scone"}] * 180 + [{"tea", "jam"}] * 40 + [{"scone", "jam"}] * 40 + [{"soap"}] * 740


def mixed_table(seed, n_rows=300):
    """Overlapping groups in letters and a set, with blanks, a copy and a constant."""
    random = np.random.default_rng(seed)
    groups = random.integers(4, size=n_rows)
    codes = random.integers(3, size=(4, 5))[groups]
    codes = np.where(random.random(codes.shape) < random.random(5) / 2, 3, codes)
    frame = pd.DataFrame(np.array(list("wxyz"))[codes], columns=list("ABCDE"))
    frame["C"] = frame["C"].mask(random.random(n_rows) < 0.1)
    ticked = random.random((n_rows, 4)) < random.choice([0.1, 0.6, 1], (4, 4))[groups]
    sets = [[option for option, on in zip("pqrs", row, strict=True) if on] for row in ticked]
    return frame.assign(copy=frame["A"], same="k", S=sets)


def rows_by_value(frame):
    held = {}
    for name in frame:
        for row, cell in frame[name].explode().dropna().items():
            held.setdefault((name, cell), set()).add(row)
    return held


def links_by_scipy(held, n_rows, alpha):
    pairs = [(a, b) for a, b in combinations(held, 2) if a[0] != b[0] or a[0] == "S"]

    def p_value(a, b):
        both, one, other = len(held[a] & held[b]), len(held[a]), len(held[b])
        if both < 2 or both * n_rows <= Fraction(str(alpha)) * one * other:
            return 1
        cells = [[both, one - both], [other - both, n_rows - one - other + both]]
        return chi2_contingency(cells, lambda_="log-likelihood").pvalue / 2

    adjusted = false_discovery_control([p_value(*pair) for pair in pairs])
    return {frozenset(pair) for pair, p in zip(pairs, adjusted, strict=True) if p <= 0.05}


def closed_among(itemsets, held, links):
    cliques = {
        each: frozenset(set.intersection(*map(held.get, each)))
        for each in itemsets
        if len(each) > 1 and links.issuperset(map(frozenset, combinations(each, 2)))
    }
    return {
        each: rows
        for each, rows in cliques.items()
        if all(cliques.get(each | {value}) != rows for value in held.keys() - each)
    }


def found_by(model):
    return {
        frozenset((t.attribute, *t.values) for t in each.traits): frozenset(each.rows)
        for each in model.clusters_
    }


def as_sets(patterns):
    return {frozenset((name, v) for name, values in p.items() for v in values) for p in patterns}


@pytest.mark.parametrize("seed", range(12))
def test_brute_force_agrees(seed):
    frame, alpha = mixed_table(seed), [1.2, 1.5][seed % 2]
    share, floor = [(None, 5), (0.1, 30), (0.001, 1)][seed % 3]
    held = rows_by_value(frame)
    of_rows = {tuple(value for value in held if row in held[value]) for row in frame.index}
    subsets = {frozenset(s) for row in of_rows for n in range(13) for s in combinations(row, n)}
    closed = closed_among(subsets, held, links_by_scipy(held, len(frame), alpha))
    expected = {each: rows for each, rows in closed.items() if len(rows) >= floor}
    assert found_by(gc.Patterns(alpha, share).fit(frame)) == expected != {}


@pytest.mark.parametrize("seed", range(3))
def test_mlxtend_agrees_on_baskets(seed):
    frame = make_baskets(6000, 40, n_patterns=8, random_state=seed)[0]
    frame = pd.DataFrame({"S": frame["items"].str.split("; ")})
    frame.loc[:1500, "S"] = frame["S"].map(lambda items: sorted({*items, *frame["S"][0][:3]}))
    held = rows_by_value(frame)
    ticks = pd.DataFrame({at: frame.index.isin(rows) for at, rows in enumerate(held.values())})
    values = list(held)
    frequent = [frozenset(values[at] for at in s) for s in fpgrowth(ticks, 0.01)["itemsets"]]
    expected = closed_among(frequent, held, links_by_scipy(held, len(frame), 1.2))
    assert found_by(gc.Patterns(min_share=0.01).fit(frame)) == expected != {}


def test_a_pair_inside_an_empty_triangle_is_found_where_click_loses_it():
    first = gc.Patterns().fit(TEA).clusters_[0]
    assert (first.values, first.support) == ({"items": ("scone", "tea")}, 180)
    assert first.lift == pytest.approx(180 * 1000 / 220**2)
    click = gc.CLICK(2, expectation="marginal").fit(TEA).result_
    assert not click.clusters
    assert "Patterns" in click.remark


def test_click_says_when_its_clusters_are_only_common_values():
    noise = np.where(np.random.default_rng(0).random((2000, 8)) < 0.9, "a", "b")
    result = gc.CLICK().fit(noise).result_
    assert result.clusters
    assert "own frequencies" in result.remark
    assert "Patterns" in result.remark


@pytest.mark.parametrize("seed", range(5))
def test_noise_has_no_pattern(seed):
    letters = np.random.default_rng(seed).choice(
        list("abcd"), (3000, 30), p=[0.8, 0.15, 0.04, 0.01]
    )
    for table in letters, make_baskets(5000, 500, n_patterns=0, random_state=seed)[0]:
        result = gc.Patterns().fit(table).result_
        assert not result.clusters
        assert "beyond what chance gives" in result.remark


@pytest.mark.parametrize(("kind", "file"), [("baskets", "raw.csv"), ("log", "raw.jsonl")])
@pytest.mark.parametrize("seed", range(2))
def test_planted_patterns_come_first_from_a_raw_file(graphclust, kind, file, seed):
    graphclust("generate", file, "--kind", kind, "--rows", 20_000, "--seed", seed)
    make = {"baskets": make_baskets, "log": make_log}[kind]
    planted = as_sets(make(20_000, random_state=seed)[0].attrs["patterns"])
    run = graphclust("cluster", file, "--algorithm", "patterns", "--json")
    top = [each["values"] for each in run["clusters"][: len(planted)]]
    following = {"level", "service", "region"}
    assert as_sets({k: v for k, v in each.items() if k not in following} for each in top) == planted
    listed = re.findall(r"^ *(\d+) +[\d,]+ +<?[\d.]+%", graphclust("show").out, re.MULTILINE)
    assert len(planted) <= len(listed) <= 10 and listed == list("0123456789")[: len(listed)]


def test_the_order_of_rows_and_columns_changes_nothing():
    frame = mixed_table(1)
    one, other = (
        [(each.values, each.support) for each in gc.Patterns().fit(table).clusters_]
        for table in (frame, frame.iloc[::-1, ::-1])
    )
    assert one == other


def test_the_floor_is_the_lowest_that_fits_and_a_lower_one_is_refused():
    random = np.random.default_rng(0)
    chances = np.where(random.random((2000, 1)) < 0.3, 0.7, 0.05)
    baskets = [set(map(str, np.flatnonzero(row))) for row in random.random((2000, 30)) < chances]
    result = gc.Patterns().fit(baskets).result_
    floor, share = result.statistics["min_rows"], result.statistics["min_share"]
    assert floor == min(each.support for each in result.clusters) > 5
    assert len(result.clusters) < search.BUDGET / 20_000
    assert f"min_share={share}" in result.remark
    assert gc.Patterns(min_share=share).fit(baskets).result_.clusters == result.clusters
    for lower in (floor - 1) / 2000, 1e-9:
        with pytest.raises(LimitError, match=f"fits is min_share={share}, or {floor} rows"):
            gc.Patterns(min_share=lower).fit(baskets)


def test_the_report_lists_them_in_their_order(graphclust):
    make_log(5000)[0].to_csv("log.csv", index=False)
    graphclust("cluster", "log.csv", "--algorithm", "patterns", "--report", "page.html")
    cards = re.findall(r'class="card" data-cluster="(\d+)"', Path("page.html").read_text())
    assert cards[:20] == [str(number) for number in range(20)]


def test_variations_and_restatements_give_way_to_a_weaker_fact():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(list("abcdefgh"), (5000, 8)), columns=list("ABCDEFGH"))
    frame.iloc[:1000, :5] = frame.iloc[:1000, :5].mask(random.random((1000, 5)) < 0.9, "z")
    frame.loc[4900:, ["F", "G"]] = "y"
    frame["country"] = frame["H"].map(dict(zip("abcdefgh", "nnnsssww", strict=True)))
    frame["country"] = frame["country"].mask(random.random(5000) < 0.2)
    first, second, *rest = gc.Patterns().fit(frame).clusters_
    assert first.values == dict.fromkeys("ABCDE", ("z",))
    assert second.values == dict.fromkeys("FG", ("y",))
    assert sum(each.values.keys() == {"H", "country"} for each in rest) == 8


@pytest.mark.parametrize("seed", range(4))
def test_each_has_the_rule_that_mlxtend_finds_to_add_the_most(seed):
    ticks = np.random.default_rng(seed).random((2, 400, 8))
    ticks = pd.DataFrame(
        ticks[0] < ticks[1, :, :1] * np.linspace(0.2, 1, 8), columns=list("abcdefgh")
    )
    patterns = gc.Patterns().fit([set(ticks.columns[row]) for row in ticks.to_numpy()]).clusters_
    rules = association_rules(fpgrowth(ticks, 0.005, use_colnames=True), min_threshold=0)
    rules = rules[rules["consequents"].map(len) == 1]
    rules["items"] = list(map(frozenset.union, rules["antecedents"], rules["consequents"]))
    rules["added"] = rules["confidence"] - rules["consequent support"]
    most = rules.groupby("items", sort=False)["added"].max().to_dict()
    assert len(patterns) > 10
    for each in patterns:
        added = each.rule.confidence - each.traits[each.rule.consequent].overall
        assert added == pytest.approx(most[frozenset(each.values["items"])])


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_adds_the_most_among_those_who_were_asked(seed):
    random = np.random.default_rng(seed)
    is_yes = random.random((3000, 7)) < random.random((3000, 1)) * random.uniform(0.5, 1.5, 7)
    frame = pd.DataFrame(np.where(is_yes, "a", "b"), columns=list("ABCDEFG"))
    frame = frame.mask(random.random((3000, 1)) < random.choice([0, 0.4, 0.7], 7))
    for each in gc.Patterns().fit(frame).clusters_:
        holds = frame[list(each.values)] == [values[0] for values in each.values.values()]
        gains = [
            holds[name][holds.drop(columns=name).all(axis=1) & frame[name].notna()].mean()
            - holds[name][frame[name].notna()].mean()
            for name in holds
        ]
        added = each.rule.confidence - each.traits[each.rule.consequent].overall
        assert added == pytest.approx(max(gains))


def test_a_rule_is_told_in_words_and_not_by_a_lift(graphclust):
    Path("t.csv").write_text("".join(",".join(each) + "\n" for each in TEA[:220] + TEA[260:]))
    printed = graphclust(
        "cluster", "t.csv", "--baskets", "--algorithm", "patterns", "--report", "t.html"
    ).out
    assert "2 patterns in 960 baskets" in printed
    assert "100% of baskets with scone also have tea, against 23% of all" in printed
    assert "lift" not in printed.lower() and "cluster" not in printed
    assert "100% of baskets with <bdi" in Path("t.html").read_text()
