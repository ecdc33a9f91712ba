import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named


def test_the_main_job(graphclust, data_folder):
    arguments = ("--label", "class", "--algorithm", "click", "--alpha", 0.4)
    printed = graphclust("cluster", data_folder / "mushroom.csv", *arguments).out
    assert "328 clusters in 8,124 rows" in printed
    assert "… and 318 more" in printed
    assert "cover 99.9% of the rows" in printed
    assert "purity 0.98" in printed

    cypher = (
        "MATCH (c:Cluster)-[:INCLUDES]->(:Value {attribute: 'odor', value: 'foul'}) "
        "RETURN c.number, c.support"
    )
    rows = graphclust("query", cypher, "--json")
    clusters = graphclust("show", "--json")["clusters"]
    foul = [c for c in clusters if "foul" in c["values"].get("odor", ())]
    assert len(foul) == 100
    assert sorted((r["c.number"], r["c.support"]) for r in rows) == [
        (c["number"], c["support"]) for c in foul
    ]


def test_the_default_is_segments_and_output_is_the_users_table(graphclust, customers):
    result = graphclust("cluster", customers, "--label", "persona", "--output", "o.csv", "--json")
    assert (result["dataset"], result["algorithm"], result["rows"]) == (
        "customers",
        "segments",
        1200,
    )
    assert result["scores"]["adjusted_rand"] > 0.9
    given, written = (
        pd.read_csv(p, dtype=str, keep_default_na=False) for p in (customers, "o.csv")
    )
    pd.testing.assert_frame_equal(written.drop(columns="cluster"), given)
    sizes = written["cluster"].astype(int).value_counts().sort_index()
    assert sizes.tolist() == [cluster["support"] for cluster in result["clusters"]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--alpha", "2"], {"alpha": 2}),
        (["--full-space", "--vertical"], {"subspace": False, "vertical": True}),
        (["--min-support", "0.05"], {"min_support": 0.05}),
        (["--param", "expectation=marginal"], {"expectation": "marginal"}),
        (["--param", "recover=True", "--param", "min-support=None"], {"recover": True}),
    ],
)
def test_clicks_options_imply_click(graphclust, customers, arguments, expected):
    result = graphclust("cluster", customers, *arguments, "--json")
    assert (result["algorithm"], result["params"]) == ("click", gc.CLICK(**expected).get_params())


def test_finding_nothing_is_no_error_and_says_why(graphclust, customers):
    printed = graphclust("cluster", customers, "--alpha", 1000).out
    assert "no clusters" in printed
    assert "or less gives edges" in printed


def test_loading_again(graphclust):
    Path("t.csv").write_text("a,b\nx,y\nx,y\nu,v\n")
    run = graphclust("cluster", "t.csv", "--alpha", 1, "--json")["run"]
    assert "Reusing" in graphclust("load", "t.csv").err
    assert graphclust("cluster", "t", "--alpha", 1, "--json")["rows"] == 3
    assert "other options" in graphclust("cluster", "t", "--label", "a", status=1).err

    Path("t.csv").write_text("a,b\nx,y\nu,v\n")
    refusal = graphclust("cluster", "t.csv", status=1).err
    assert "--replace" in refusal
    assert "--name" in refusal
    assert graphclust("show", run, "--json")["rows"] == 3
    assert graphclust("load", "t.csv", "--replace", "--json")["rows"] == 2
    assert graphclust("list", "--json")["runs"] == []


def test_standard_input(graphclust, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a;b\nx;y\n")))
    assert graphclust("load", "-", "--json") == {"dataset": "stdin", "rows": 1, "reused": False}


def test_records_copy_and_drop(graphclust, customers):
    run = graphclust("cluster", customers, "--id", "customer", "--json")
    assert "--records" in graphclust("query", "cluster-records", status=1).err
    graphclust("load", "customers", "--records")
    graphclust("copy", "other.db")
    graphclust("drop", "customers")
    assert "no data set" in graphclust("list").out
    members = graphclust(
        "query", "cluster-records", "--param", "cluster=1", "--store", "other.db", "--json"
    )
    assert len(members) == run["clusters"][1]["support"]
    assert run["run"] in graphclust("list", "--store", "other.db").out


def test_predict_matches_by_name_and_counts_unseen_values(graphclust, customers):
    graphclust("cluster", customers, "--label", "persona", "--output", "fitted.csv")
    fitted = pd.read_csv("fitted.csv", dtype=str)
    new = fitted.drop(columns=["cluster", "persona"]).iloc[:50, ::-1].copy()
    new.iloc[0, :-1] = [None, *["never seen"] * 8]
    new.to_csv("new.csv", sep=";", index=False)
    printed = graphclust("predict", "latest", "new.csv", "--output", "labelled.csv")
    assert "not seen" in printed.err
    labelled = pd.read_csv("labelled.csv", dtype=str)
    assert list(labelled) == [*new, "cluster"]
    assert labelled["cluster"].tolist() == ["-1", *fitted["cluster"][1:50]]
    first, second, *_ = graphclust("predict", "customers", "new.csv", "--json")
    assert (first["confidence"], second["confidence"] > 0.5) == (0, True)


def test_predict_keeps_the_first_row_of_a_file_without_a_header(graphclust):
    Path("t.csv").write_text("x,y\nx,y\nu,v\n")
    graphclust("cluster", "t.csv", "--no-header", "--alpha", 1.5)
    assert [row["cluster"] for row in graphclust("predict", "t", "t.csv", "--json")] == [0, 0, -1]


def test_the_confusion_matrix_equals_a_cross_tabulation(graphclust, customers):
    graphclust("cluster", customers, "--label", "persona", "--alpha", 3, "--output", "o.csv")
    rows = pd.read_csv("o.csv")
    expected = pd.crosstab(rows["persona"], rows["cluster"].astype(str))
    assert graphclust("show", "--json")["confusion"] == expected.to_dict("index")
    family = next(line for line in graphclust("show").out.splitlines() if line.startswith("family"))
    assert family.split()[1] == f"{expected.loc['family', '-1'] / 1200:.1%}"


def test_compare_keeps_the_others_when_one_fails(graphclust, customers):
    chosen = ("--algorithm", "kmodes,click", "--algorithm", "segments")
    rows = graphclust(
        "compare",
        customers,
        "--label",
        "persona",
        *chosen,
        "--param",
        "click.max_cliques=1",
        "--json",
    )
    assert [(row["algorithm"], row.get("clusters")) for row in rows] == [
        ("segments", 4),
        ("kmodes", 4),
        ("click", None),
    ]
    assert "max_cliques" in rows[2]["error"]
    assert {"coverage", "seconds", "bits_saved", "purity", "adjusted_rand", "nmi"} < set(rows[0])
    assert len(graphclust("list", "--json")["runs"]) == 2


def test_compare_adds_the_numeric_algorithms_for_numbers(graphclust, customers):
    graphclust("generate", "n.csv", "--kind", "projected", "--rows", 600, "--attributes", 8)
    numeric = {"clique", "mafia", "proclus", "orclus", "findit", "ris"}
    assert numeric < {row["algorithm"] for row in graphclust("compare", "n.csv", "--json")}
    printed = graphclust("compare", customers, "--report", "all.html").out
    left_out = numeric | {"blocks", "subgroups"}
    assert all((name in printed) != (name in left_out) for name in ALGORITHMS)
    assert "kmodes" in Path("all.html").read_text().lower()


def test_every_parameter_is_explained(graphclust):
    listed = graphclust("algorithms", "--json")
    assert sorted(each["name"] for each in listed) == sorted(ALGORITHMS)
    for each in listed:
        assert {p["name"] for p in each["parameters"] if p["meaning"]} == set(
            algorithm_named(each["name"])().get_params()
        )


def test_the_four_questions_lead_and_the_baselines_follow(graphclust):
    questions = ["kinds of row", "goes together", "outcome common", "share too much", "baselines"]
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    for text in (graphclust("--help").out, graphclust("algorithms").out, readme):
        places = [text.index(each) for each in questions]
        assert places == sorted(places)
    names = [each["name"] for each in graphclust("algorithms", "--json")]
    assert names[:6] == ["segments", "patterns", "click", "subgroups", "blocks", "cactus"]


def test_generate_plants_what_click_finds(graphclust):
    graphclust("generate", "g.parquet", "--rows", 200_000, "--attributes", 3, "--label", "planted")
    result = graphclust("cluster", "g.parquet", "--label", "planted", "--full-space", "--json")
    sides = sorted(list(map(int, c["values"]["A3"])) for c in result["clusters"])
    assert (result["rows"], sides) == (220_000, np.arange(20).reshape(2, 10).tolist())


def test_users_text_cannot_drive_the_terminal(graphclust):
    hostile = "\x1b[2J[bold]x\x07\x9b"
    pd.DataFrame({hostile: [hostile, "y"] * 3, "b": ["p", "q"] * 3}).to_csv("t.csv", index=False)
    for command in (
        ["cluster", "t.csv", "--alpha", 1],
        ["show", "--cluster", 0],
        ["query", "values"],
    ):
        printed = graphclust(*command)
        assert r"\x1b[2J[bold]x\x07\x9b" in printed.out
        assert not set("\x1b\x07\x9b") & set(printed.out + printed.err)


def test_a_long_result_says_what_it_leaves_out(graphclust, customers):
    graphclust("load", customers)
    assert (
        "and 7 more rows"
        in graphclust("query", "MATCH (a:Attribute) RETURN a.name", "--limit", 4).out
    )


@pytest.mark.parametrize("command", [["--help"], ["list"], ["query", "datasets"]])
def test_light_commands_import_no_compiler(graphclust, customers, command):
    graphclust("load", customers)
    arguments = [sys.executable, "-X", "importtime", "-m", "graphclust", *command]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "llvmlite", "sklearn", "scipy", "igraph", "neo4j", "plotly"}


def test_a_tick_box_reads_as_its_question_and_answer(graphclust):
    rows = [["Apple", "north", "tea"]] * 30 + [["", "south", "coffee"]] * 20
    columns = ["Which pies? Select all that apply. - Apple", "region", "drink"]
    pd.DataFrame(rows, columns=columns).to_csv("t.csv", index=False)
    printed = graphclust("cluster", "t.csv").out
    assert "100% vs 60%   Which pies? Apple\n" in printed
    assert "100% vs 40%   Which pies? not ticked: Apple\n" in printed


@pytest.mark.parametrize(
    ("command", "unused"),
    [("cluster", ["sklearn", "matplotlib", "kglite", "xlsxwriter"]), ("list", ["pandas", "numba"])],
)
def test_a_command_leaves_slow_libraries_alone(graphclust, customers, command, unused):
    graphclust("load", customers)
    arguments = [command, *["customers"] * (command == "cluster")]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphclust", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "customers" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "apsw" in imported
    assert not [each for each in imported if each.partition(".")[0] in unused and "." in each]
