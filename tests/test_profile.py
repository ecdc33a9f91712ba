import numpy as np
import openpyxl
import pandas as pd
import pytest
from benchmarks import planted
from scipy.stats import fisher_exact

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named
from graphclust.errors import InputError, LimitError
from graphclust.result import profile as profiling

RANDOM = np.random.default_rng(0)
FRAME, CLASSES = planted.nominal(RANDOM, 900, 3, noise=0.4)
FRAME = FRAME.mask(RANDOM.random(FRAME.shape) < 0.05).assign(
    id=[f"K{row}" for row in range(900)],
    region=RANDOM.choice(["north", "=south", None], 900),
    visits=RANDOM.poisson(1 + CLASSES),
    spend=np.where(RANDOM.random(900) < 0.1, np.nan, RANDOM.lognormal(3 + CLASSES / 2).round(2)),
    sports=[
        ";".join(each for each in ("golf", "judo", "polo") if RANDOM.random() < 0.4)
        for _ in CLASSES
    ],
    w=RANDOM.lognormal(0, 0.5, 900),
    n=RANDOM.integers(1, 4, 900),
)


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        store.load(FRAME, "t", id="id", ignore=["w", "n"])
        yield store


def holds(rows, line):
    """Which of some rows answered, and which gave the answer of a profile's line."""
    if line.column == "sports":
        return rows.index.notna(), rows["sports"].str.contains(line.value)
    return rows[line.column].notna(), rows[line.column].astype(str) == line.value


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    "estimator", [gc.Segments(), gc.CLICK(1.5)], ids=["partition", "overlapping"]
)
def test_a_profile_agrees_with_pandas(store, estimator, weight):
    weight = weight if isinstance(estimator, gc.Segments) else None
    run = store.cluster("t", estimator, use="c*", where="region!=north", weight=weight)
    frame = FRAME.assign(w=FRAME["w"] if weight else 1.0)
    everyone, found = frame[frame["region"] != "north"], store.profile(run)
    assert list(found) == profiling.FIELDS
    assert set(found["column"]) == set(FRAME) - {"id", "w", "n"}
    assert run.overlaps == isinstance(estimator, gc.CLICK)
    for line in found[found["cluster"] < 4].itertuples():
        rows = frame.iloc[run.clusters[line.cluster].tids]
        if line.column in ("spend", "visits"):
            known = rows.dropna(subset=line.column)
            assert line.mean == pytest.approx(np.average(known[line.column], weights=known["w"]))
            median = np.quantile(known[line.column], 0.5, weights=known["w"], method="inverted_cdf")
            assert line.median == pytest.approx(median if weight else known[line.column].median())
        if line.column != "spend":
            (answered, gave), (all_answered, all_gave) = holds(rows, line), holds(everyone, line)
            assert (line.rows, line.base) == (gave.sum(), answered.sum())
            assert line.share == pytest.approx(rows["w"][gave].sum() / rows["w"][answered].sum())
            assert line.overall == pytest.approx(
                everyone["w"][all_gave].sum() / everyone["w"][all_answered].sum()
            )
            assert line[8] == pytest.approx(100 * line.share / line.overall)


def test_significance_agrees_with_fishers_test_corrected_for_all(store):
    run = store.cluster("t", use="c*")
    found = store.profile(run)
    level = 0.05 / len(found)
    for line in found[found["column"] != "spend"].itertuples():
        answered, gave = holds(FRAME, line)
        crossed = pd.crosstab((run.labels == line.cluster)[answered], gave[answered].to_numpy())
        chance = fisher_exact(crossed).pvalue
        if not level / 10 < chance < level * 10:
            assert line.significant == (chance < level) * np.sign(line.share - line.overall)
    assert set(found.loc[found["column"].isin(["region", "sports"]), "significant"]) == {0}
    alone = store.profile(run, "visits")
    assert alone.equals(found[found["column"] == "visits"].reset_index(drop=True))
    assert alone["significant"].any()


def test_counts_are_repeated_rows_and_uneven_weights_cost_significance():
    model = gc.KModes(3).fit(FRAME.filter(regex="^c"))
    frame, kept = FRAME.drop(columns=["id", "w", "n", "spend"]), ["share", "significant", "median"]
    repeated = model.profile(frame.loc[frame.index.repeat(FRAME["n"])])
    assert np.allclose(model.profile(frame, FRAME["n"])[kept], repeated[kept], equal_nan=True)
    marks = [
        model.profile(frame, w)["significant"].abs().sum()
        for w in (None, FRAME["w"] ** 3, FRAME["w"] ** 3 * 1e6 + 0.5)
    ]
    assert marks[0] > marks[1] == marks[2]


def test_those_who_answered_little_are_profiled_but_not_in_the_base():
    frame, classes = planted.screened_out(np.random.default_rng(0), 800, 3)
    found = gc.Segments().fit(frame).profile(frame).set_index(["column", "value", "cluster"])
    assert found.loc[("region", "a", 3), "base"] == (classes == 3).sum()
    assert found.loc[("region", "a", 0), "overall"] == pytest.approx(
        (frame["region"][classes < 3] == "a").mean()
    )


@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - {"subgroups"}))
def test_every_algorithm_has_a_whole_study(tmp_path, customers, name):
    frame = pd.read_csv(customers, nrows=300).drop(columns="customer")
    # A shortlist takes at most 100 clusters.
    estimator = gc.Patterns(min_share=0.2) if name == "patterns" else algorithm_named(name)()
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("t", estimator, source=frame)
        pd.testing.assert_frame_equal(
            store.profile(run, output=tmp_path / "p.xlsx"), estimator.profile(frame)
        )
        assert store.stability(run, repeats=2)["jaccard"].between(0, 1).sum() == len(run.clusters)
        assert len(run.clusters) < 2 or len(store.shortlist(run, 2)) == 2
        store.name(run, {each.number: f"no. {each.number}" for each in run.clusters})
        again = store.cluster("t", estimator, like=run, scores=True, output=tmp_path / "rows.csv")
    assert [each.name for each in again.clusters] == [f"no. {each.number}" for each in run.clusters]
    assert pd.read_csv(tmp_path / "rows.csv")["typicality"].between(0, 1).all()


def test_the_workbook(store, tmp_path):
    run = store.name(store.cluster("t", use="c*"), {0: "=Big spenders"})
    found = store.profile(run, output=tmp_path / "p.xlsx")
    book = openpyxl.load_workbook(tmp_path / "p.xlsx")
    assert book.sheetnames == ["Clusters", "Summary", "Profile", "Index", "Notes"]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert book["Clusters"]["B2"].value == "=Big spenders"
    assert (book["Profile"]["C1"].value, book["Profile"].freeze_panes) == (
        "Cluster 0: =Big spenders",
        "B2",
    )
    for title, field in ("Profile", "share"), ("Index", "index"):
        (row,) = (row for row in book[title] if row[0].value == "=south")
        assert [cell.value for cell in row[2:]] == pytest.approx(
            found.loc[found["value"] == "=south", field].tolist()
        )
    bold = sum(
        cell.font.b
        for row in book["Profile"]
        for cell in row
        if isinstance(cell.value, int | float)
    )
    means = found.drop_duplicates(["column", "cluster"])["mean_significant"]
    assert bold == (found["significant"] > 0).sum() + (means > 0).sum()


def test_the_commands(graphclust):
    FRAME.drop(columns=["w", "n"]).to_csv("t.csv", index=False)
    graphclust("cluster", "t.csv", "--use", "c*")
    rows = graphclust("profile", "--column", "spend", "--json")
    assert {each["column"] for each in rows} == {"spend"}
    assert f"{rows[0]['mean']:.3g}" in graphclust("profile").out
    whole = graphclust("show", "--cluster", 1, "--json")["profile"]
    assert whole == [each for each in graphclust("profile", "--json") if each["cluster"] == 1]
    assert "=south" in graphclust("show", "--cluster", 1).out
    assert "Did you mean 'spend'?" in graphclust("profile", "--column", "spent", status=1).err


def test_ids_are_not_profiled_and_a_huge_profile_is_refused(store, monkeypatch):
    run = store.cluster("t")
    with pytest.raises(InputError, match="Ids and ignored"):
        store.profile(run, "id")
    monkeypatch.setattr(profiling, "MAX_CELLS", 50)
    with pytest.raises(LimitError, match="column="):
        store.profile(run)
    assert len(store.profile(run, "region"))
