"""Order lines rolled up into customers. pandas is the oracle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from make_orders import order_lines
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.errors import InputError, ParameterError
from graphclust.output.tables import to_frame
from graphclust.reading.new_rows import read_like
from graphclust.sources import source_of
from graphclust.table.options import NewRowOptions
from graphclust.table.schema import Outline

CASES = Path(__file__).parent / "cases"
SPEND = {"group_by": "customer", "spend": "quantity*price"}


@pytest.fixture(scope="module")
def lines():
    return order_lines(150)[0]


def rolled(source, **options):
    table = gc.read_table(source, gc.ReadOptions(**{"group_by": "customer"} | options))
    return rows_of(table)


def rows_of(table):
    return to_frame(table).set_index(table.options.group_by).sort_index()


def again(table, source, **file_format):
    return read_like(source_of(source), table, NewRowOptions(**file_format))


def assert_same(found, expected):
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found.to_numpy(float), expected.to_numpy(float), atol=1e-9)


def test_the_figures_are_those_of_pandas(lines, caplog):
    rows = rolled(lines, **SPEND)
    ages = (lines["date"].max().normalize() - lines["date"].dt.normalize()).dt.days
    by = lines.assign(spend=lines["quantity"] * lines["price"], age=ages).groupby("customer")
    expected = {
        "lines": by.size(),
        "spend": by["spend"].sum(),
        "order (distinct)": by["order"].nunique(),
        "date (days since last)": by["age"].min(),
        "date (days since first)": by["age"].max(),
        "product (distinct)": by["product"].nunique(),
        "quantity (total)": by["quantity"].sum(),
        "price (mean)": by["price"].mean(),
    }
    assert_same(rows.drop(columns="product")[list(expected)], pd.DataFrame(expected))
    assert set(rows) == {*expected, "product"}
    assert list(map(list, rows["product"])) == [sorted(set(each)) for _, each in by["product"]]
    assert (lines["quantity"] < 0).any()
    assert f"Left out {lines['customer'].isna().sum()} lines with no 'customer'" in caplog.text


def test_a_file_as_people_save_it_gives_the_same_rows(lines, save):
    expected = rolled(lines, **SPEND).astype(str)
    money = lines["price"].map("${:,.2f}".format)
    padded = lines["customer"].where(lines.index % 2 > 0, lines["customer"] + " ")
    savings = [
        lines.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
        lines.assign(price=money).to_csv(index=False, date_format="%m/%d/%Y %I:%M %p"),
        lines.assign(customer=padded).to_csv(index=False, na_rep="NULL", date_format="%Y%m%d"),
        lines.sample(frac=1, random_state=0).to_csv(index=False, date_format="%d %b %Y"),
    ]
    for text in savings:
        assert rolled(save(text), **SPEND).astype(str).equals(expected)


@pytest.mark.parametrize("has_names", [True, False])
def test_only_amounts_are_summed(lines, has_names):
    lines = lines.dropna()
    random, n = np.random.default_rng(0), len(lines)
    amounts = (lines["quantity"] * lines["price"] * random.uniform(0.9, 1, n)).round(2)
    numbers = {
        "amount": (amounts, "{} (total)"),
        "qty": (lines["quantity"], "{} (total)"),
        "unit_price": (lines["price"], "{} (mean)"),
        "discount": (random.choice([0, 0.1, 0.25], n), "{} (mean)"),
        "year": (random.integers(2021, 2025, n), "{}"),
        "store": (random.integers(1, 9, n), "{}"),
        "sku": (random.integers(1000, 1060, n), "{}"),
        "income": (lines["customer"].str[1:].astype(int) * 310.5, "{}"),
        "order_total": (amounts.groupby(lines["order"]).transform("sum"), "{} (total)"),
    }
    names = {name: name if has_names else f"x{chr(97 + at)}" for at, name in enumerate(numbers)}
    frame = lines[["customer", "order", "product"]].assign(
        **{names[name]: cells for name, (cells, _) in numbers.items()}
    )
    rows = rolled(frame)
    expected = {form.format(names[name]) for name, (_, form) in numbers.items()}
    assert {name for name in rows if "distinct" not in name} == {*expected, "lines", "product"}
    assert_same(rows[f"{names['order_total']} (total)"], amounts.groupby(lines["customer"]).sum())


@pytest.mark.parametrize("told_by", ["order", "date"])
def test_a_total_that_each_line_repeats_counts_once(lines, told_by, caplog):
    totals = lines.groupby("order")["price"].transform("sum")
    frame = lines[["customer", told_by]].assign(total=totals)
    once = rolled(frame, spend="total")["spend"]
    assert_same(once, lines.groupby("customer")["price"].sum())
    assert "Counted once for each" in caplog.text
    every = rolled(frame, spend="total (total of lines)")["spend"]
    assert_same(every, frame.groupby("customer")["total"].sum())


def test_a_total_is_never_a_code_or_an_id():
    amounts = [*([1, 2] * 30), 500, 499, -50, -49]
    frame = pd.DataFrame({"customer": np.arange(64) // 2, "amount": amounts})
    column = gc.read_table(frame, gc.ReadOptions(group_by="customer")).columns[-1]
    assert column.numbers.tolist() == [3] * 30 + [999, -99]


def test_one_column_each_is_clustered_for_recency_frequency_and_money(lines):
    random = np.random.default_rng(0)
    frame = lines.assign(
        shipped=lines["date"] + pd.Timedelta(days=2),
        aisle=lines["product"].str[0],
        courier=lines["order"].map(lambda order: "abc"[order % 3]),
        variant=random.integers(0, 400, len(lines)).astype(str).astype(object) + "x",
    )
    table = gc.read_table(frame.drop(columns="price"), gc.ReadOptions(group_by="customer"))
    assert {each.name for each in table.attributes} == {
        *("order (distinct)", "date (days since last)", "quantity (total)", "product")
    }
    assert [each.name for each in table.schema if each.role == "key"] == ["variant"]


def test_each_choice_can_be_overruled(lines):
    asked = pd.DataFrame({"column": ["price (total)", "quantity (max)"], "role": "feature"})
    rows = rolled(lines, codebook=asked, multi="order", ignore="date")
    assert_same(rows["price (total)"], lines.groupby("customer")["price"].sum())
    assert_same(rows["quantity (max)"], lines.groupby("customer")["quantity"].max())
    assert list(map(len, rows["order"])) == lines.groupby("customer")["order"].nunique().tolist()
    assert not [name for name in rows if "days" in name]
    codes = lines[["customer"]].assign(x=np.arange(len(lines)) % 7)
    assert "x" in rolled(codes)
    assert "x (total)" in rolled(codes, numeric="x")


def test_the_codebook_reads_the_lines_as_they_were_read(lines, tmp_path):
    with gc.open_store(tmp_path / "orders.db") as store:
        store.load(lines, "first", **SPEND)
        codebook = store.columns("first", values=True)
        assert "do not add up" in store.columns("first").set_index("column")["why"]["price (mean)"]
        assert store.load("first", codebook=codebook).reused
        store.load(lines, "second", codebook=codebook, **SPEND)
        assert store.table("second").schema == store.table("first").schema


def test_as_of(lines, caplog):
    day = pd.Timestamp("2025-06-30")
    earlier = lines[lines["date"].dt.normalize() <= day].groupby("customer")
    rows = rolled(lines, as_of=day.date())
    assert_same(
        rows["date (days since last)"], (day - earlier["date"].max().dt.normalize()).dt.days
    )
    assert_same(rows["lines"], earlier.size())
    assert "lines after 2025-06-30" in caplog.text


def test_new_lines_are_rolled_up_without_a_guess(lines, save):
    table = gc.read_table(lines, gc.ReadOptions(**SPEND))
    rows = rows_of(table).astype(str)
    # One line would show nothing of what its columns are, nor of the date.
    key = lines["customer"].value_counts().index[-1]
    alone = lines[lines["customer"] == key]
    for source in (alone.rename(columns=str.upper), save(alone.to_csv(index=False, header=False))):
        found = again(table, source, header=False if isinstance(source, Path) else None)
        assert rows_of(found).astype(str)[rows.columns].equals(rows.loc[[key]])
    later = lines.assign(date=lines["date"] + pd.Timedelta(days=400))
    assert rows_of(again(table, later)).astype(str)[rows.columns].equals(rows)
    ages = rows_of(again(table, lines, as_of="2026-01-10"))["date (days since last)"]
    assert_same(ages, rolled(lines, as_of="2026-01-10")["date (days since last)"])


def test_a_fact_that_has_changed_is_that_of_the_latest_line(lines):
    table = gc.read_table(lines.assign(tier="basic"), gc.ReadOptions(group_by="customer"))
    tiers = np.where(lines["date"] > "2025-07-01", "gold", "basic")
    found = rows_of(again(table, lines.assign(tier=tiers)[::-1], accept="tier"))["tier"]
    assert list(found) == list(lines.assign(tier=tiers).groupby("customer")["tier"].last())


def test_a_run_of_format_2_keeps_its_sets(lines):
    """It has a key and no plan, and every column that varied was a set."""
    frame = lines.dropna()[["customer", "product", "quantity"]]
    sets = frame.astype(str).groupby("customer", sort=False).agg(list).reset_index()
    then = gc.read_table(sets, gc.ReadOptions(id="customer"))
    stored = Outline(then.schema, then.n_rows, replace(then.options, id=None, group_by="customer"))
    assert (again(stored, frame).matrix() == then.matrix()).all()
    way_back = gc.ReadOptions(group_by="customer", multi="quantity")
    assert (gc.read_table(frame, way_back).matrix() == then.matrix()).all()


def test_links_and_baskets_stay_sets():
    random = np.random.default_rng(0)
    links = pd.DataFrame({"client": np.arange(600) // 3, "kind": ["card", "phone", "ip"] * 200})
    for things in (random.integers(0, 5000, 600), random.integers(0, 5000, 600).astype(str)):
        table = gc.read_table(links.assign(thing=things), gc.ReadOptions(group_by="client"))
        assert {a.name: a.scale for a in table.schema if a.role in ("feature", "key")} == {
            "kind": "set",
            "thing": "set",
        }


def test_untidy_cells(read, caplog):
    text = "k,item,size,paid\na,Tea cup,7.5,2\na,tea\xa0cup,8,\na,jam,XL,1.5\na,jam,9,-1\n"
    row = rows_of(read(text, group_by="k", spend="paid")).loc["a"]
    assert (row["item (distinct)"], row["spend"], len(row["size"])) == (2, 2.5, 4)
    assert "nothing from 1 line" in caplog.text


def test_keys_that_are_spelled_in_two_ways(read):
    assert read("k,x\n17,a\n17.0,b\n 17,c\n", group_by="k").n_rows == 1
    assert read("k,x\nAnn@a.org,a\nann@a.org,b\n", group_by="k").n_rows == 1
    assert read("k,x\naB1,a\nAb1,b\n", group_by="k").n_rows == 2
    assert read("k,x\naB1,a\nAb1,b\n", group_by="k", ignore_case="k").n_rows == 1


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("k,amount\na,1.5\na,2\na,tbd\n", {}, "1 cell with no number .* 'tbd'"),
        ("k,amount\na,1\n", {"spend": "amount*prize"}, "no column 'prize' for spend="),
        ("k,x\na,tea\n", {"spend": "x"}, "no number for 'spend'"),
        ("k,day\na,01/02/2024\na,03/02/2024\n", {}, "date_order="),
        ("k,day\na,2024-01-31\n", {"as_of": "soon"}, "must be a date"),
        ("k,day\na,2024-01-31\n", {"as_of": "2023-01-01"}, "only 1 line after"),
        ("k,x\na,1\n", {"as_of": "2024-01-31"}, "needs a column of dates"),
        ("k,x\n,1\n,2\n", {}, "only 2 lines with no 'k'"),
        ("k,x\n", {}, "no rows"),
        ("k,x\na,1\n", {"group_by": None, "spend": "x"}, "needs group_by="),
    ],
)
def test_refusals(read, text, options, words):
    with pytest.raises((InputError, ParameterError), match=words):
        read(text, **{"group_by": "k"} | options)


@pytest.mark.parametrize(
    ("name", "key", "n_rows"),
    [
        ("order-lines-repeated-keys", "Name", 200),
        ("order-lines-with-guests", "customer", None),
        ("long-panel", "person", 120),
    ],
)
def test_lines_are_recognised_with_or_without_a_header(read, name, key, n_rows):
    text, frame = (CASES / f"{name}.csv").read_text(), pd.read_csv(CASES / f"{name}.csv")
    with pytest.raises(InputError, match=f"group_by='{key}'"):
        read(text)
    with pytest.raises(InputError, match="group_by='column_1'"):
        read(text.partition("\n")[2], header=False)
    assert read(text, group_by=key).n_rows == (n_rows or frame[key].nunique())
    assert read(text, ignore=key).n_rows == len(frame)


def test_guests_are_left_out_and_counted(caplog):
    path = CASES / "order-lines-with-guests.csv"
    totals = pd.read_csv(path).groupby("customer")["amount"].sum()
    assert_same(rolled(path)["amount (total)"], totals)
    assert "152 lines with no 'customer'" in caplog.text


@pytest.mark.parametrize("name", ["age", "x", "year", "zip", "joined", "town", "class"])
def test_a_sorted_table_is_no_file_of_lines(read, name):
    random = np.random.default_rng(0)
    steps = random.integers(0, 60, 600)
    cells = {
        "age": steps + 18,
        "x": random.normal(170, 9, 600).astype(int),
        "year": steps + 1950,
        "zip": steps * 13 + 10_000,
        "joined": np.datetime64("2024-01-01") + steps,
        "town": [chr(65 + each // 8) + chr(97 + each % 8) + "ton" for each in steps],
        "class": steps,
    }[name]
    frame = pd.DataFrame({name: np.sort(cells)} | {c: random.choice([*"abc"], 600) for c in "pqr"})
    frame = frame.assign(pupil=random.permutation(600)) if name == "class" else frame
    assert read(frame.to_csv(index=False)).n_rows == 600


def test_rows_that_are_whole_get_a_notice(read, caplog):
    answers = np.random.default_rng(0).choice([*"abc"], (300, 4))
    frame = pd.DataFrame(answers, columns=[*"pqrs"]).assign(patient=np.arange(300) // 3)
    assert read(frame.to_csv(index=False)).n_rows == 300
    assert "group_by='patient' rolls them up" in caplog.text


def test_from_order_lines_to_labelled_customers(graphclust):
    lines, personas = order_lines(400, seed=1)
    lines.to_csv("lines.csv", index=False)
    spend = ("--group-by", "customer", "--spend", "quantity*price")
    graphclust("cluster", "lines.csv", *spend, "--output", "out.csv")
    rows = pd.read_csv("out.csv", index_col="customer")
    assert len(rows) == lines["customer"].nunique()
    assert adjusted_rand_score(personas[rows.index], rows["cluster"]) > 0.85
    graphclust("predict", "lines", "lines.csv", "--output", "again.csv")
    assert pd.read_csv("again.csv", index_col="customer").equals(rows)
    rows.drop(columns="cluster").to_csv("rolled.csv")
    with gc.open_store() as store:
        assert store.predict("lines", "rolled.csv").tolist() == rows["cluster"].tolist()


def test_parts_on_dask_share_one_plan_and_one_date(lines):
    dd = pytest.importorskip("dask.dataframe")
    from graphclust.reading.on_dask import read_partitioned

    known = lines.dropna()
    # The first part has no history, and each of its keys has one product.
    first = known.drop_duplicates("customer")[:20]
    parts = [first, known[~known["customer"].isin(first["customer"])]]
    options = gc.ReadOptions(**SPEND)
    spread = read_partitioned(source_of(dd.from_map(lambda at: parts[at], [0, 1])), options)
    assert spread.schema == gc.read_table(pd.concat(parts), options).schema
