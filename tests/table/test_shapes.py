"""Columns are judged by their shape, and those that are alike are read alike."""

import itertools

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.reading.codebook.listing import codebook_frame
from graphclust.reading.on_dask import read_partitioned
from graphclust.sources import source_of

N = 300
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
WORDS = "the parcel was late and staff were kind but too slow at door".split()  # noqa: SIM905
OPTIONS = ["radio", "bicycle", "table", "solar_panel", "cow_cart", "lorry"]


def draw(choices, seed=0, size=N):
    return np.random.default_rng(seed).choice(np.array(choices, object), size).tolist()


def numbers(kind, *arguments):
    return getattr(np.random.default_rng(0), kind)(*arguments, size=N).round().astype(int)


def sentences():
    written = [" ".join(draw(WORDS, seed, 6)).capitalize() + "." for seed in range(N)]
    return [text if at % 3 else "No" for at, text in enumerate(written)]


def ticked(mark, options=OPTIONS):
    rows = np.random.default_rng(0).random((N, len(options))) < 0.4
    return [mark.join(itertools.compress(options, row)) for row in rows]


def papers():
    random = np.random.default_rng(0)
    teams = (random.choice(600, random.integers(1, 5), replace=False) for _ in range(N))
    return ["; ".join(f"Author {n}" for n in team) for team in teams]


def planted(n_rows=N):
    """Two groups in six columns, in no order."""
    random = np.random.default_rng(0)
    groups = random.integers(0, 2, n_rows)
    codes = np.where(random.random((6, n_rows)) < 0.85, groups, random.integers(0, 3, (6, n_rows)))
    colours = np.array(["red", "green", "blue"])
    return pd.DataFrame({f"pick{at}": colours[each] for at, each in enumerate(codes)}), groups


def schema_of(columns, **options):
    frame = pd.DataFrame({"other": draw(["a", "b"])} | columns)
    return {each.name: each for each in gc.read_table(frame, gc.ReadOptions(**options)).schema}


SHAPES = {
    # Counters, under names that say nothing.
    "restarted": ([*range(1, 241), *range(1, 61)], "nominal", "key"),
    "with gaps": (100_000 + numbers("integers", 0, 3).cumsum(), "nominal", "key"),
    "newest first": (np.arange(5150, 5000, -1).repeat(2), "nominal", "key"),
    "count": (range(1, N + 1), "text", "ignored"),
    "rooms": (draw([100 * a + b for a in (1, 2, 4) for b in range(1, 15)]), "nominal", "feature"),
    # A file that is sorted by a real variable.
    "sorted, even": (np.sort(numbers("integers", 18, 81)), "numeric", "feature"),
    "sorted, wide": (np.sort(numbers("integers", 300, 850)), "numeric", "feature"),
    "sorted, normal": (np.sort(numbers("normal", 10_000, 80)), "numeric", "feature"),
    "sorted, skewed": (np.sort(numbers("lognormal", 10, 1)), "numeric", "feature"),
    "two humps": (numbers("normal", 130, 9) + np.arange(N) % 2 * 200, "numeric", "feature"),
    # Names of things, and categories that only look so.
    "device": (draw([f"collect:{n}xQ7ab{n}Kd0Pw3" for n in range(8)]), "nominal", "key"),
    "arm": (draw([f"experiment_group_{n}" for n in range(8)]), "nominal", "feature"),
    "where": (draw([f"{n} rue de la paix" for n in range(N)]), "nominal", "key"),
    "land": (draw([f"Land {n}" for n in range(40)]), "nominal", "feature"),
    "seat": ([f"{n // 2 % 150}{'AB'[n % 2]}" for n in range(N)], "text", "ignored"),
    "ward": (draw([*range(1, 40), *(f"{n}B" for n in range(1, 20))]), "nominal", "feature"),
    "mixed": (draw([1, 2.5, "cat", "dog"]), "nominal", "feature"),
    "tel": (draw((690_000_000 + numbers("integers", 0, 10**7))[:200]), "nominal", "key"),
    "patient no": (draw(range(12)), "nominal", "key"),
    "write-ins": (["m", "f"] * 135 + [f"own word {n}" for n in range(30)], "nominal", "feature"),
    "by": (papers(), "set", "key"),
    "said": (sentences(), "text", "ignored"),
    "说": (
        [f"希望能增加更多的公交线路{n}" if n % 2 else "无" for n in range(N)],
        "text",
        "ignored",
    ),
    "few wrote": ([*"abcdefgh", *[None] * (N - 8)], "text", "ignored"),
    "logged": (pd.date_range("2024-01-01", periods=100, freq="7h").repeat(3), "date", "profile"),
    "born": (pd.date_range("1990-01-01", periods=100, freq="70D").repeat(3), "date", "feature"),
    # Words that a space or a slash joins, and that are no options.
    "steak": (draw(["Rare", "Medium rare", "Medium", "Medium well", "Well"]), "nominal", "feature"),
    "wind": (draw(["N", "N/E", "E", "S/E", "S", "S/W", "W", "N/W"]), "nominal", "feature"),
    "job": (
        draw(
            [
                " ".join(filter(None, each))
                for each in itertools.product(
                    ["", "Lead"], ["Data", "ML"], ["Cook", "Chef", "Aide"]
                )
            ]
        ),
        "nominal",
        "feature",
    ),
    "raised": (
        [f"${n * 50_000:,}" if n % 40 else f"Round {n}" for n in range(N)],
        "numeric",
        "feature",
    ),
    "embedding": (np.random.default_rng(0).random((N, 64)).tolist(), "text", "ignored"),
    "top three": (np.random.default_rng(0).integers(0, 9, (N, 3)).tolist(), "set", "feature"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_column_is_judged_by_its_shape(name):
    cells, scale, role = SHAPES[name]
    found = schema_of({name: cells})[name]
    assert (found.scale, found.role) == (scale, role)


def test_keys_do_not_lead_the_segments():
    frame, groups = planted()
    for name in ("restarted", "with gaps", "rooms", "device", "said"):
        frame[name] = SHAPES[name][0]
    labels = gc.Segments().fit_predict(frame)
    assert len(set(labels)) == 2
    assert adjusted_rand_score(groups, labels) > 0.9


@pytest.mark.parametrize("n_hosts", [200, 100_000])
@pytest.mark.parametrize("estimator", [gc.CLICK(), gc.Patterns()], ids=repr)
def test_a_shared_key_is_still_found(estimator, n_hosts):
    hosts = [f"host{n}" for n in numbers("integers", 0, n_hosts)]
    frame = pd.DataFrame({"host": hosts, "path": draw([*"abcdefgh"]), "code": draw([*"stuvw"], 1)})
    frame.iloc[::15] = ["ring", "login", "denied"]
    assert gc.read_table(frame).schema[0].role == "key"
    assert any(each.values.get("host") == ("ring",) for each in estimator.fit(frame).clusters_)
    assert "host" not in [each.name for each in gc.KModes(2).fit(frame).result_.attributes]


def test_a_key_can_be_used_and_overruled(tmp_path):
    frame = planted()[0].assign(device=SHAPES["device"][0])
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("t", gc.KModes(2), source=frame, use=["device", "pick0"])
    assert [each.name for each in run.attributes] == ["pick0", "device"]
    roles = pd.DataFrame({"column": ["device", "age"], "role": ["feature", "key"]})
    found = schema_of({"device": frame["device"], "age": SHAPES["two humps"][0]}, codebook=roles)
    assert (found["device"].role, found["age"].role, found["age"].scale) == (
        "feature",
        "key",
        "nominal",
    )


def test_the_shared_cells_of_ids_stay_out_of_a_report(tmp_path):
    frame = planted()[0].assign(who=[f"Zz{n}" if n % 15 else "Zzshared" for n in range(N)])
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("t", gc.KModes(2), source=frame, use=["pick0", "who"])
        store.report(run, tmp_path / "report.html")
    assert "Zzshared" not in (tmp_path / "report.html").read_text()


ALIKE = {
    "words": draw([*AGREEMENT, "-99"]),
    "steps": draw([1, 2, 3, 4, -1], 1),
    "from zero": draw([*range(11), -1], 2),
    "box": draw([1, -1], 3),
    "bands": draw(["18-29", "30-44", "45+", "-1"]),
    "unasked": draw([-99, None]),
    "signs": draw([-1, 0, 1], 4),
    "change": draw([-99, -5, -1, 0, 4], 5),
    "five": draw([1, 2, 3, 4, 5, 9], 6),
    "ends": draw([0, 1, 8, 9]),
    "recommend": draw(range(11), 7),
    "children": [0] * 200 + [1] * 70 + [2] * 25 + [3, 3, 3, 9, 9],
    "two steps": draw(["Agree", "Strongly agree"], 8),
    "odd": draw(["Disagree", "Neutral", "Agree", "Ask my cat"], 9),
    "trade": draw(["Farming", "Mining", "-- Please select --", "(skipped)"]),
    "has": ticked(", "),
    "wants": draw(["radio, table", "bicycle, lorry", "radio", "a boat"]),
    "statement": draw(["SELECT", "INSERT"]),
    "contact": draw(["phone", "phone.", "mail", "etc."]),
}


def test_a_code_for_no_answer_holds_for_its_like():
    found = schema_of(ALIKE)
    assert {name: each.missing for name, each in found.items() if each.missing} == {
        "words": ("-99",),
        "steps": ("-1",),
        "from zero": ("-1",),
        "box": ("-1",),
        "bands": ("-1",),
        "change": ("-99",),
        "trade": ("(skipped)", "-- Please select --"),
    }
    assert found["unasked"].role == "ignored"
    assert not schema_of({"box": ALIKE["box"]})["box"].missing
    assert "-1" in schema_of(ALIKE, keep="-1")["from zero"].values


def test_a_nine_is_off_a_scale_of_five():
    found = schema_of(ALIKE)
    assert found["five"].off_scale == ("9",)
    assert not any(found[name].off_scale for name in ("recommend", "children", "ends"))


def test_columns_that_share_their_answers_share_a_scale():
    found = schema_of(ALIKE)
    assert (found["two steps"].scale, found["two steps"].values) == ("ordinal", (*AGREEMENT[3:],))
    assert found["odd"].values == (*AGREEMENT[1:4], "Ask my cat")
    assert found["odd"].off_scale == ("Ask my cat",)


def test_columns_that_share_their_options_are_sets_alike():
    assert schema_of(ALIKE)["wants"].values == ("a boat", "bicycle", "lorry", "radio", "table")
    assert not schema_of({"wants": ALIKE["wants"]})["wants"].is_set


def test_one_order_in_a_codebook_serves_a_battery():
    steps = ["ember", "flame", "blaze"]
    book = pd.DataFrame({"column": "a", "scale": "ordinal", "value": steps})
    assert schema_of({"a": draw(steps), "b": draw(steps, 1)}, codebook=book)["b"].values == (
        *steps,
    )


def test_a_final_stop_makes_no_other_value():
    cells = ALIKE["contact"]
    assert schema_of(ALIKE)["contact"].supports_by_value == {
        "etc.": cells.count("etc."),
        "mail": cells.count("mail"),
        "phone": cells.count("phone") + cells.count("phone."),
    }
    apart = pd.DataFrame({"column": ["contact"], "value": ["phone."]})
    assert "phone." in schema_of(ALIKE, codebook=apart)["contact"].values
    renamed = pd.DataFrame({"column": ["contact"], "value": ["phone"], "read_as": ["call"]})
    table = gc.read_table(pd.DataFrame({"contact": cells}), gc.ReadOptions(codebook=renamed))
    assert (table.columns[0].codes >= 0).all()


@pytest.mark.parametrize("mark", ["┋", "\n", "\r\n", " ", "、", " / ", "+", "||", "\t"])
def test_any_mark_may_separate_options(mark):
    found, plain = (schema_of({"owns": ticked(each)})["owns"] for each in (mark, ";"))
    assert found.is_set
    assert found.supports_by_value == plain.supports_by_value


def test_two_picks_of_long_options():
    options = ["by bus", "on foot", "by train", "own car", "by bike"]
    cells = [*options, *map("/".join, itertools.combinations(options, 2))]
    assert set(schema_of({"x": draw(cells)})["x"].values) == set(options)


def test_a_list_as_r_writes_it():
    cells = [f'c("{each}")' if "," in each else each for each in ticked('", "')]
    assert set(schema_of({"owns": cells})["owns"].values) == set(OPTIONS)


def test_an_option_may_hold_a_likelier_mark():
    options = ["公交、地铁", "步行", "自行车、电动车", "出租车"]
    assert set(schema_of({"x": ticked("┋", options)})["x"].values) == set(options)


@pytest.mark.parametrize("write", [list, str, lambda row: str(np.array(row))])
def test_a_short_vector_is_its_numbers(write):
    groups = np.arange(N) % 3
    points = (6 * np.eye(3)[groups] + np.random.default_rng(0).normal(size=(N, 3))).round(3)
    frame = pd.DataFrame({"at": [*map(write, points.tolist()), None]})
    table = gc.read_table(frame)
    assert table.names == ("at.1", "at.2", "at.3")
    np.testing.assert_array_equal(table.columns[1].numbers, [*points[:, 1], np.nan])
    model = gc.Segments().fit(frame)
    assert adjusted_rand_score(groups, model.labels_[:N]) == 1
    assert model.predict(frame[:1]).tolist() == model.labels_[:1].tolist()


def test_a_query_may_return_a_vector(tmp_path):
    points = np.random.default_rng(0).random((30, 2)).round(3).tolist()
    with gc.open_store(tmp_path / "store.db") as store:
        found = store.columns(cypher=f"UNWIND {points} AS embedding RETURN embedding")
    assert found[["column", "scale"]].to_numpy().tolist() == [
        ["embedding.1", "numeric"],
        ["embedding.2", "numeric"],
    ]


@pytest.mark.parametrize(
    "write", ["{} kg".format, "{}kg".format, lambda n: f"{n / 1000}K" if n > 999 else f"{n}"]
)
def test_an_amount_may_have_a_unit(write):
    amounts = numbers("integers", 1, 60) * 100
    frame = pd.DataFrame({"load": map(write, amounts.tolist())})
    assert gc.read_table(frame).columns[0].numbers.tolist() == amounts.tolist()
    model = gc.KModes(3).fit(frame)
    assert model.predict(frame[:2]).tolist() == model.labels_[:2].tolist()


@pytest.fixture(scope="module")
def everything():
    columns = {name: cells for name, (cells, *_) in SHAPES.items() if name != "top three"}
    columns |= {"owns": ticked(" "), "load": [f"{n} kg" for n in numbers("integers", 1, 60)]}
    columns["at"] = np.random.default_rng(0).random((N, 2)).tolist()
    columns["who"] = [f"Zz{n}" if n % 100 else "shared" for n in range(N)]
    frame = pd.DataFrame(columns | ALIKE).astype({"at": str, "mixed": str, "embedding": str})
    return frame, gc.read_table(frame)


def test_an_unedited_codebook_gives_the_same_table(everything):
    frame, table = everything
    options = gc.ReadOptions(codebook=codebook_frame(table.schema))
    for again in (gc.read_table(frame, options), gc.read_table(table, options)):
        assert again.schema == table.schema
        np.testing.assert_array_equal(again.block(), table.block())


def test_a_codebook_keeps_ids_that_were_made_categories(everything):
    table = gc.read_table(everything[0][["who"]], gc.ReadOptions(categorical="who"))
    again = gc.read_table(table, gc.ReadOptions(codebook=codebook_frame(table.schema)))
    assert again.schema[0].values == table.schema[0].values
    assert len(table.schema[0].values) == N - 2


def test_a_stored_run_reads_new_rows_alike(everything, tmp_path):
    frame, _ = everything
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster(
            "t", gc.KModes(4), source=frame, use=["owns", "load", "contact", "at.1"]
        )
    with gc.open_store(tmp_path / "store.db") as store:
        assert store.predict(run.id, frame[:9]).tolist() == run.labels[:9].tolist()


def test_dask_decides_alike(everything):
    frame, table = everything
    assert read_partitioned(source_of(dd.from_pandas(frame, npartitions=3))).schema == table.schema


def test_clusters_that_restate_a_column_are_remarked_on():
    items = numbers("integers", 0, 12)
    aisles = np.array(["toys", "garden", "office", "kitchen"])[items % 4]
    frame = pd.DataFrame({"item": items.astype(str), "aisle": aisles})
    frame = frame.assign(item="i" + frame["item"], price=items % 4 * 50 + numbers("normal", 40, 5))
    frame = frame.assign(town=draw([*"abc"], 1), paid=draw([*"xy"], 2))
    assert "merely restate 'aisle'" in gc.Segments().fit(frame).result_.remark


def test_clusters_that_follow_the_file_are_remarked_on():
    is_late = np.arange(N) >= N / 2
    frame = pd.DataFrame({f"q{at}": draw([*"abc"], at) for at in range(8)})
    for at in range(4):
        frame[f"late{at}"] = np.where(
            is_late, draw([*"xxxxxxxxy"], at), draw([*"yzzzzzzzz"], at + 9)
        )
    assert "order of the file" in gc.Segments(2).fit(frame).result_.remark
    assert "restate" not in gc.Segments(2).fit(frame.sample(frac=1, random_state=0)).result_.remark


def test_clusters_that_many_columns_bear_out_get_no_such_remark():
    frame, groups = planted()
    frame = frame.assign(group=groups).sort_values("group")
    assert "restate" not in gc.Segments().fit(frame).result_.remark
