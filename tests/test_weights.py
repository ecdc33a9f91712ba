import numpy as np
import pandas as pd
import pytest
from benchmarks import planted
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.errors import InputError, ParameterError
from tests.mixture.tables import InParts

RANDOM = np.random.default_rng(0)
FRAME, CLASSES = planted.nominal(RANDOM, 500, 3, noise=0.4)
COUNTS = RANDOM.integers(1, 4, 500) * (1 + (CLASSES == 2))
FRACTIONS = RANDOM.lognormal(0, 0.4, 500) * (1 + 2 * (CLASSES == 2))


@pytest.mark.parametrize("estimator", [gc.Segments(), gc.Segments(3), gc.KModes(3)])
def test_counts_equal_repeated_rows(estimator):
    repeated = estimator.fit(FRAME.loc[FRAME.index.repeat(COUNTS)]).result_
    labels = estimator.predict(FRAME)
    weighted = estimator.fit(FRAME, sample_weight=COUNTS).result_
    assert np.array_equal(weighted.labels, labels)
    assert (weighted.evidence, weighted.statistics.get("cost")) == (
        repeated.evidence,
        repeated.statistics.get("cost"),
    )
    assert (
        weighted.summary()
        .drop(columns="support")
        .equals(repeated.summary().drop(columns="support"))
    )
    assert sum(cluster.support for cluster in weighted.clusters) == len(FRAME)


@pytest.mark.parametrize("estimator", [gc.Segments(), gc.KModes(3)])
def test_sampling_weights_change_the_shares_however_they_are_scaled(estimator):
    result = estimator.fit(FRAME, sample_weight=FRACTIONS).result_
    weights = pd.Series(FRACTIONS / FRACTIONS.sum())
    assert result.summary()["share"].tolist() == pytest.approx(
        weights.groupby(result.labels).sum().tolist()
    )
    assert result.labels[CLASSES == 2].mean() < 0.2
    trait = result.clusters[0].traits[0]
    assert trait.overall == pytest.approx(weights[FRAME[trait.attribute].isin(trait.values)].sum())
    for scaled in FRACTIONS / 1000, (FRACTIONS * 100_000).round():
        assert np.array_equal(estimator.fit_predict(FRAME, sample_weight=scaled), result.labels)


def test_population_totals_add_no_evidence_unless_they_are_called_counts(caplog):
    noise, totals = planted.nominal(np.random.default_rng(1), 500, 1)[0], (FRACTIONS * 5000).round()
    assert gc.Segments().fit(noise, sample_weight=totals).clusters_ == []
    assert "for sampling weights" in caplog.text
    assert 'weight_kind="counts"' in caplog.text
    assert gc.Segments().fit(noise, sample_weight=totals, weight_kind="counts").clusters_ != []


def test_a_cross_table_in_long_form_holds_counts(caplog):
    frame = planted.nominal(np.random.default_rng(0), 20_000, 2, columns=4, levels=3)[0]
    crossed = frame.value_counts().reset_index(name="people")
    model = gc.Segments().fit(crossed, sample_weight="people")
    assert "'people' for counts, so the table stands for 20,000 rows" in caplog.text
    assert np.array_equal(model.predict(frame), gc.Segments().fit_predict(frame))


@pytest.mark.parametrize("estimator", [gc.Segments(2), gc.KModes(2)])
def test_rows_of_no_weight_are_labelled_but_not_fitted(estimator):
    labels = estimator.fit_predict(FRAME, sample_weight=(CLASSES < 2).astype(int))
    assert labels.min() == 0
    assert adjusted_rand_score(CLASSES[CLASSES < 2], labels[CLASSES < 2]) > 0.8


def test_a_table_in_parts_is_weighted_alike():
    table = gc.read_table(FRAME.assign(w=FRACTIONS))
    whole = gc.Segments(3).fit(table, sample_weight="w")
    in_parts = gc.Segments(3).fit(InParts(table, [0, 77]), sample_weight="w")
    assert np.array_equal(in_parts.predict(table), whole.labels_)


@pytest.mark.parametrize(
    "weights",
    [np.r_[-1, COUNTS[1:]], np.r_[np.nan, COUNTS[1:]], COUNTS[1:], 0 * COUNTS, ["x"] * 500],
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        gc.Segments().fit(FRAME, sample_weight=weights)


def test_an_algorithm_that_cannot_use_weights_says_so():
    with pytest.raises(ParameterError, match="CLICK cannot use row weights"):
        gc.CLICK().fit(FRAME, sample_weight=COUNTS)


def test_weights_belong_to_the_run_and_a_data_set_has_a_default(graphclust):
    FRAME.assign(n=np.r_[999, COUNTS[1:]], w=FRACTIONS).to_csv(
        "t.csv", sep=";", decimal=",", index=False
    )

    def run(*arguments):
        return graphclust("cluster", *arguments, "-k", "3", "--json")

    assert run("t.csv", "--name", "u", "--weight", "w")["weight"] == "w"
    assert run("u")["weight"] is None
    graphclust("load", "t.csv", "--weight", "w", "--ignore", "n")
    first = run("t.csv", "--ignore", "n")
    assert (first["weight"], first["weight_kind"]) == ("w", "sampling")
    assert run("t")["clusters"] == first["clusters"]
    assert graphclust("show", first["run"], "--json") == first
    assert "weighted)" in graphclust("show", first["run"]).out
    assert run("t", "--weight", "")["weight"] is None
    assert "sampling weights" not in graphclust("stability", "--repeats", 1).err
    counted = graphclust("cluster", "t", "--weight", "n", "--algorithm", "kmodes")
    assert f"stands for {COUNTS[1:].sum() + 999:,} rows" in counted.err
    assert "cannot use row weights" in graphclust("cluster", "t", "--alpha", "2", status=1).err


@pytest.mark.parametrize(
    ("cell", "words"), [("", "is blank in row 3"), ("-2", "has '-2' in row 3")]
)
def test_a_bad_weight_in_a_file_stores_nothing(graphclust, cell, words):
    FRAME.assign(w=["1", "2", cell, *COUNTS[3:]]).to_csv("t.csv", index=False)
    for command in ("cluster", "load"):
        assert words in graphclust(command, "t.csv", "--weight", "w", status=1).err
    with gc.open_store("graphclust.db") as store:
        assert store.datasets().empty
