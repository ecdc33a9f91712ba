"""A mistake gets a short message that names its cause, and stores nothing."""

import re
import shlex
from pathlib import Path

import pytest

TABLE = "colour,size\nred,S\nred,S\nblue,L\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cluster absent.csv", "no file or data set 'absent.csv'"),
        ("cluster kep", "Did you mean 'kept'?"),
        ("cluster empty.csv", "empty.csv is empty"),
        ("cluster t.csv --label color", "Did you mean 'colour'?"),
        ("cluster t.csv --alpha 0", "alpha must be a number above 0"),
        ("cluster t.csv --alpha nan", "alpha must be a number above 0"),
        ("cluster t.csv --clusters 0", "n_clusters must be"),
        ("cluster t.csv --clusters 2 --algorithm click", "CLICK has no parameter 'n_clusters'"),
        ("cluster t.csv --algorithm clik", "Did you mean 'click'?"),
        ("cluster t.csv --algorithm click --param alpa=1", "Did you mean 'alpha'?"),
        ("cluster t.csv --param alpha=1 --param alpha=2", "given twice"),
        ("cluster t.csv --alpha 1 --param alpha=2", "given twice"),
        ("query clusters --param run=a --param run=b", "given twice"),
        ("cluster t.csv --param alpha", "NAME=VALUE"),
        ("cluster t.csv --param recover=maybe", "True or False"),
        ("cluster t.csv --output t.csv", "never overwritten"),
        ("cluster kept --output t.csv", "never overwritten"),
        ("export kept --output t.csv", "never overwritten"),
        ("export kept --what clusters --output t.csv", "never overwritten"),
        ("generate t.csv", "exists"),
        ("cluster t.csv --output nowhere/o.csv", "no folder"),
        ("cluster labelled.csv --output o.csv", "already has a column 'cluster'"),
        ("cluster t.csv --report t.csv", ".html"),
        ("cluster t.csv --store t.csv", "not a graphclust store"),
        ("cluster kept --replace", "go with a file"),
        ("cluster kept --name other", "go with a file"),
        ("compare t.csv --param alpha=1", "click.alpha"),
        ("compare t.csv --param rock.theta=7", "theta must be"),
        ("query 'MATCH (n RETURN n'", "query"),
        ("query 'CREATE (n:Mine)'", "only read"),
        ("query clusterz", "Did you mean 'clusters'?"),
        ("show run-none", "no run or data set"),
        ("show --cluster 9", "no cluster 9"),
        ("drop absent", "no run or data set"),
        ("list --store absent.db", "absent.db"),
        ("predict latest labelled.csv", "'size'"),
        ("generate g.csv --values 5", "at least 20 values"),
        ("generate g.csv --kind grid --values 5", "no 'n_values'"),
    ],
)
def test_mistakes(graphclust, command, cause):
    Path("t.csv").write_text(TABLE)
    Path("empty.csv").touch()
    Path("labelled.csv").write_text("colour,cluster\nred,1\n")
    graphclust("cluster", "t.csv", "--name", "kept", "--alpha", 1)
    before = graphclust("list", "--json"), sorted(Path().iterdir())

    printed = graphclust(*shlex.split(command), status=1)
    assert cause in printed.err
    assert (printed.out, len(printed.err.splitlines()) <= 2) == ("", True)
    assert (graphclust("list", "--json"), sorted(Path().iterdir())) == before
    assert Path("t.csv").read_text() == TABLE


def test_a_misspelt_option(graphclust):
    assert "--alpha" in graphclust("cluster", "t.csv", "--alpah", 1, status=2).err


@pytest.mark.parametrize(
    "command",
    [
        "cluster t.csv --label colour --label size",
        "cluster t.csv -k 2 --clusters=3",
        "load t.csv --store a.db --store b.db",
        "export --output a.csv --output b.csv",
    ],
)
def test_an_option_that_takes_one_value_is_not_given_twice(graphclust, command):
    Path("t.csv").write_text(TABLE)
    assert "takes one value" in graphclust(*command.split(), status=2).err
    assert list(Path().iterdir()) == [Path("t.csv")]


def test_a_password_in_the_wrong_place_is_not_echoed(graphclust):
    printed = graphclust("list", "neo4j://ada:s3cret@127.0.0.1", status=2)
    assert "127.0.0.1" in printed.err
    assert "s3cret" not in printed.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--clusters 2 --alpha 1", "No algorithm takes --clusters together with --alpha."),
        ("--param theta=0.4", "For --param theta, add --algorithm rock."),
        ("--param alpah=2", "Did you mean 'alpha'"),
    ],
)
def test_an_error_is_not_about_an_algorithm_that_nobody_named(
    graphclust, customers, options, words
):
    said = graphclust("cluster", customers, *options.split(), status=1).err
    assert words in " ".join(said.split())
    assert not re.search("click|segments", said, re.IGNORECASE)


def test_the_help_has_the_most_used_options_first_and_each_once(graphclust):
    text = graphclust("cluster", "--help").out
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert options[:4] == ["--clusters", "--outcome", "--output", "--report"]
    assert len(options) == len(set(options)) > 40
    assert re.findall(r"--[\w-]+", text.partition("Other:")[2]) == ["--help"]
