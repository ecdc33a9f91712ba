"""Invented files as real tools write them. planted.json has each row's true group."""

import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from tests.table.exports import hobbies, tastes

FOLDER = Path(__file__).with_name("cases")
PLANTED = json.loads((FOLDER / "planted.json").read_text())
FIVE = "nominal " * 5
# Each file's features by scale (a set with its size), the least adjusted Rand index, and a notice.
RIGHT = {
    "qualtrics-three-headers.csv": (FIVE, 0.98, "(3 rows). --header-rows"),
    "surveymonkey-two-headers.csv": (
        f"{FIVE}set3 ordinal ordinal",
        1,
        "'Rate each service: Parks'",
    ),
    "survey-timing-columns.csv": (FIVE, 1, "survey tool's own"),
    "multiselect-semicolon.csv": ("ordinal set15 set12", 1, "(15 options)"),
    "google-forms-checkboxes.csv": ("ordinal set15 set12", 1, "(12 options)"),
    "no-header.data": (FIVE, 0.98, "for data. --header"),
    "space-separated.txt": (FIVE, 0.98, ""),
    "baskets-ragged.csv": ("set15", 0.88, ""),
    "baskets-padded.csv": ("set15", 0.88, ""),
    "baskets-long.csv": ("set15", 0.88, ""),
    "encoding-cp1251.csv": ("nominal " * 4, 0.98, "Windows-1251"),
    "encoding-shift-jis.csv": ("nominal " * 4, 0.96, "CP932"),
    "spss.sav": (FIVE, 0.96, ""),
    "weka.arff": (FIVE, 0.96, ""),
    "log-lines.jsonl": ("nominal " * 4, 0.98, "'time'"),
    "orange-three-headers.tab": (FIVE, 0.96, "(3 rows)"),
    "postcodes-as-numbers.csv": ("nominal " * 4, 1, "codes in 'postcode', 'store_id'"),
    "sentinel-codes.csv": (f"{FIVE}numeric numeric", 1, "'-99' (in 'income'), '999' (in 'age')"),
    "na-as-written-by-r.csv": ("nominal " * 11, 0.98, "'NA' as missing. --keep"),
    "amount-taken-for-id.csv": (f"{FIVE}numeric", 1, "ranges: 'loan_amount'"),
    "row-weights.csv": (FIVE, 0.5, "'weight' for counts"),
    "blanks-not-counted.csv": (FIVE, 0.91, "113 of 750 cells are blank"),
    "notes-across-cells.xlsx": (FIVE, 0.96, "title above"),
    "serial-dates.csv": (f"{FIVE}date", 1, "'order date' (by month)"),
}
NEEDED = {
    "baskets-ragged.csv": ["--baskets"],
    "baskets-padded.csv": ["--baskets"],
    "baskets-long.csv": ["--group-by", "order"],
    "row-weights.csv": ["--weight", "weight"],
}


@pytest.mark.parametrize("name", PLANTED)
def test_the_whole_command_finds_the_planted_groups(graphclust, name):
    (scales, least, words), options = RIGHT[name], NEEDED.get(name, [])
    if options:
        hinted = graphclust("cluster", FOLDER / name, status=int("--weight" not in options))
        assert options[0] in hinted.err
    assert words in graphclust("cluster", FOLDER / name, *options, "--output", "out.csv").err
    labels = pd.read_csv("out.csv")["cluster"]
    assert len(labels) == len(PLANTED[name])
    assert round(adjusted_rand_score(list(PLANTED[name]), labels), 2) >= least
    with gc.open_store("graphclust.db") as store:
        run = store.run()
        assert store.predict(run.id, FOLDER / name).tolist() == labels.tolist()
    found = [f"set{len(each.values)}" if each.is_set else each.scale for each in run.attributes]
    assert found == scales.split()


def test_a_table_saved_again_gives_the_same_clusters(graphclust):
    days = pd.date_range("2024-01-01", periods=150)
    export = (
        tastes()
        .replace("tea", "thé glacé")
        .assign(
            hobbies=list(map(", ".join, hobbies())),
            joined_date=days.strftime("%F"),
            mood=["Poor", "NA", "Good", "Very good", "Fair"] * 30,
            spend=[n * 1.25 for n in range(149)] + [-99],
        )
    )
    savings = [
        export.to_csv(index=False).encode(),
        export.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        export.to_csv(index=False, sep="\t").encode("utf-16"),
        export.to_csv(index=False).upper().encode(),
        export.to_csv(index=False).lower().encode(),
        export.assign(joined_date=days.strftime("%m/%d/%Y")).to_csv(index=False).encode(),
        export.assign(joined_date=range(45_292, 45_442)).to_csv(index=False).encode(),
        export.to_json(orient="records", lines=True).encode(),
    ]
    results = set()
    for number, content in enumerate(savings):
        Path(f"{number}.csv").write_bytes(content)
        printed = graphclust("cluster", f"{number}.csv", "--output", f"out{number}.csv").out
        labels = tuple(pd.read_csv(f"out{number}.csv")["cluster"])
        results.add((labels, " ".join(printed.lower().partition("\n")[2].split()[:-1])))
    assert len(results) == 1
    assert len(set(labels)) > 2
