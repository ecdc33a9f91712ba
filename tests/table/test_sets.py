import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import graphclust as gc
from graphclust.errors import InputError
from graphclust.output.tables import to_frame
from tests.table.exports import GROUPS, HOBBIES, answers, as_csv, hobbies, tastes

TICKED = [set(each) for each in hobbies()]
WITH_COMMAS = [*HOBBIES[:5], "books, comics", "Yes, at home", "Yes, at work", "web (news, video)"]
LONG = [[number, item] for number, items in enumerate(hobbies(), 1) for item in items]


@pytest.fixture
def store(store_location):
    with gc.open_store(store_location) as opened:
        yield opened


def one_column(cells, **options):
    return gc.read_table(pd.DataFrame({"x": cells}), gc.ReadOptions(**options))


def boxes(header, tick, blank=""):
    columns = {
        header.format(option=option, n=n): [
            tick.format(option=option) if option in each else blank for each in TICKED
        ]
        for n, option in enumerate(HOBBIES, 1)
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize("options", [HOBBIES, WITH_COMMAS, list("123456789")])
@pytest.mark.parametrize("mark", [";", "; ", ", ", ",", "|"])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_options_in_a_cell(options, mark, is_shuffled):
    order = np.random.default_rng(0).permutation if is_shuffled else list
    cells = [mark.join(order(each)) + mark * (mark == ";") for each in hobbies(options)]
    assert answers(one_column(cells)) == {"x": [set(each) for each in hobbies(options)]}


def test_pairs_of_codes_are_no_decimals():
    assert one_column(["1", "2", "3", "1,2", "1,3", "2,3"]).schema[0].values == ("1", "2", "3")


def test_lists_that_pandas_saved_as_text():
    assert answers(one_column(list(map(str, hobbies())))) == {"x": TICKED}


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes, very rude", "Yes, somewhat rude", "No, not at all", "No"],
        ["Yes", "Yes, often", "No", "No, never"],
        ["Portland, OR", "Portland, ME", "Salem, OR", "Washington, DC", "Salem, Washington"],
        ["Europe", "Europe, France", "Europe, France, Paris", "Europe, Spain", "Asia, Japan"],
        ["a;b;c;", "b;a;c;", "c;b;a;"],
        ["1,5", "2", "5,1", "2,5", "1", "5"],
        ["Jan 5, 2024", "Jan 6, 2024", "Jan 5, 2025"],
    ],
)
def test_a_mark_alone_makes_no_set(cells):
    assert not one_column(cells * 9).schema[0].is_set


def test_categorical_keeps_each_cell_whole():
    assert not one_column(list(map(";".join, hobbies())), categorical="x").schema[0].is_set


@pytest.mark.parametrize(
    ("header", "tick", "blank"),
    [
        ("Hobbies? - {option}", "{option}", ""),
        ("Hobbies?: {option}", "1", ""),
        ("Hobbies? [{option}]", "Yes", "No"),
        ("Hobbies? (choice={option})", "Checked", "Unchecked"),
        ("Hobbies?_{n}", "{option}", "-"),
    ],
)
def test_tick_boxes_are_one_set_and_keep_their_cells(read, header, tick, blank):
    frame = pd.concat([boxes(header, tick, blank), tastes()], axis=1)
    table = read(frame.to_csv(index=False))
    assert answers(table) == {"Hobbies?": TICKED, **tastes().to_dict("list")}
    assert to_frame(table).fillna("").values.tolist() == frame.values.tolist()
    assert list(answers(read(frame.to_csv(index=False), ignore="Hobbies?"))) == list(tastes())


def test_a_box_that_nobody_ticked_does_not_split_its_question():
    frame = boxes("Q: {option}", "x").assign(**{"Q: baking": ""})
    assert answers(gc.read_table(frame)) == {"Q": [each - {"baking"} for each in TICKED]}


def test_yes_no_columns_stay_apart():
    assert len(gc.read_table(boxes("has_{option}", "yes", "no")).schema) == 9


@pytest.mark.parametrize("width", [0, 9])
@pytest.mark.parametrize("header", [[], [[f"Item {n}" for n in range(1, 10)]]])
def test_a_basket_a_line(read, width, header):
    text = as_csv(*header, *([*each, *[""] * (width - len(each))] for each in hobbies()))
    with pytest.raises(InputError, match="baskets=True"):
        read(text)
    assert answers(read(text, baskets=True)) == {"items": TICKED}


@pytest.mark.parametrize("header", [[], [["bought"]]])
@pytest.mark.parametrize("baskets", [hobbies(), hobbies(list("123456789"))])
def test_items_between_spaces(read, header, baskets):
    table = read(as_csv(*header, *baskets, separator=" "), baskets=True)
    assert answers(table) == {"items": list(map(set, baskets))}


def test_a_survey_that_people_gave_up_on_is_no_baskets(read):
    rows = [row[: 1 + n % 5] for n, row in enumerate(tastes().values.tolist())]
    assert read(as_csv(list(tastes()), *rows)).names == tuple(tastes())


def test_baskets_in_python():
    for source in (hobbies(), TICKED):
        assert answers(gc.read_table(source)) == {"items": TICKED}
    model = gc.Segments().fit(hobbies())
    assert model.predict(hobbies()[:1]) == model.labels_[:1]


def test_a_row_an_item(read):
    with pytest.raises(InputError, match="group_by='order'"):
        read(as_csv(["order", "bought"], *LONG))
    with pytest.raises(InputError, match="group_by='customer'"):
        read(as_csv(["customer", "product name"], *LONG))
    assert read(as_csv(["order", "item"], *LONG), categorical="order").n_rows == len(LONG)
    rows = sorted(([*row, f"shop {row[0] % 2}"] for row in LONG), key=lambda row: row[1])
    table = read(as_csv(["order", "item", "shop"], *rows), group_by="order")
    keys, found = to_frame(table)["order"].astype(int), answers(table)
    assert found["item"] == [TICKED[key - 1] for key in keys]
    assert found["shop"] == [f"shop {key % 2}" for key in keys]
    assert sorted(keys) == list(range(1, 151))


@pytest.mark.parametrize(
    "estimator",
    [gc.Segments(), gc.CLICK(1.5), gc.KModes(3), gc.ROCK(3), gc.COOLCAT(3), gc.STIRR()],
    ids=lambda each: type(each).__name__,
)
def test_a_categorical_algorithm_finds_the_groups_in_a_set(estimator):
    labels = estimator.fit(hobbies()).labels_
    # STIRR makes two clusters of the three groups.
    least = 0.5 if isinstance(estimator, gc.STIRR) else 0.6
    assert homogeneity_score(GROUPS[labels >= 0], labels[labels >= 0]) > least
    assert np.mean(labels >= 0) > 0.5
    np.testing.assert_array_equal(estimator.predict(hobbies()), labels)


def test_cactus_finds_options_that_go_together():
    baskets = [["a", "b", "c"]] * 10 + [[]] * 30
    (cluster,) = gc.CACTUS(min_projection_size=1).fit(baskets).clusters_
    assert (cluster.values, cluster.support) == ({"items": ("a", "b", "c")}, 10)


def test_modes_are_those_of_the_yes_no_table():
    ours, plain = gc.KModes(3).fit(hobbies()), gc.KModes(3).fit(boxes("{option}", "a", "b"))
    assert adjusted_rand_score(ours.labels_, plain.labels_) > 0.95
    assert {"chess", "not ticked: golf"} <= set(ours.modes_.loc[ours.labels_[0]])


@pytest.mark.parametrize(
    "frame",
    [boxes("hobbies: {option}", "x"), pd.DataFrame({"hobbies": map(", ".join, hobbies())})],
    ids=["boxes", "cells"],
)
def test_a_set_goes_through_a_store_and_back_to_its_cells(store, tmp_path, frame):
    (source := tmp_path / "in.csv").write_text(frame.to_csv(index=False))
    store.load(source, "people", records=True)
    run = store.cluster("people", gc.Segments(3), output=tmp_path / "out.csv")
    assert "hobbies: chess" in " ".join(cluster.description for cluster in run.clusters)
    written = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert written.to_dict("list") == frame.assign(cluster=run.labels).to_dict("list")
    np.testing.assert_array_equal(store.predict(run.id, frame.iloc[:, ::-1]), run.labels)
    players = store.query("MATCH (r:Record)-[:HAS]->(:Value {value: 'chess'}) RETURN r.tid AS tid")
    assert sorted(players["tid"]) == [at for at, each in enumerate(TICKED) if "chess" in each]


def test_baskets_may_be_one_cell_each(read):
    quoted = read('"items"\n"tea; milk"\n"tea; jam; milk"\n"jam"\n"jam; tea"\n', baskets=True)
    assert quoted.schema == read("tea,milk\ntea,jam,milk\njam\njam,tea\n", baskets=True).schema
