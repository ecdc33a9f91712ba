"""An output replaces only an empty file, or our own output that nobody has changed or read."""

import os
import time
from pathlib import Path

import openpyxl
import pytest

from tests.stores.samples import pets

WRITERS = [
    ("cluster pets --alpha 1.2 --output", "out.csv"),
    ("cluster pets --alpha 1.2 --output", "out.xlsx"),
    ("cluster pets --alpha 1.2 --report", "index.html"),
    ("compare pets --algorithm click --report", "index.html"),
    ("predict pets pets.csv --output", "out.parquet"),
    ("query runs --output", "out.jsonl"),
    ("profile --output", "budget.xlsx"),
    ("profile --output", "out.tsv"),
    ("report --output", "index.html"),
    ("export --output", "out.json"),
    ("export --output", "out.graphml"),
    ("export --what clusters --output", "out.csv"),
]


@pytest.fixture
def command(graphclust):
    pets().to_csv("pets.csv", index=False)
    graphclust("cluster", "pets.csv", "--alpha", 1.2)
    return lambda line, **status: graphclust(*line.split(), **status)


@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_a_users_file_is_replaced_only_when_asked(command, line, name):
    Path(name).write_text("name,cluster\nmine,1\n")
    stored = command("list --json")
    assert "--overwrite" in command(f"{line} {name}", status=1).err
    assert Path(name).read_text() == "name,cluster\nmine,1\n"
    assert command("list --json") == stored
    command(f"{line} {name} --overwrite")
    assert b"mine,1" not in Path(name).read_bytes()


@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_an_empty_file_and_our_own_are_replaced(command, line, name):
    Path(name).touch()
    command(f"{line} {name}")
    first = Path(name).stat()
    command(f"{line} {name}")
    assert first.st_size > 0
    assert Path(name).stat().st_ino != first.st_ino
    assert Path(name).stat().st_mtime <= time.time()
    assert sorted(os.listdir()) == sorted(["graphclust.db", "pets.csv", name])  # noqa: PTH208


def test_an_input_that_has_grown_since_it_was_loaded_is_kept(command):
    with Path("pets.csv").open("a") as file:
        file.write("a,new,row\n")
    assert "--overwrite" in command("cluster pets --alpha 1.2 --output pets.csv", status=1).err
    assert Path("pets.csv").read_text().endswith("a,new,row\n")


def test_our_output_is_the_users_once_they_have_saved_it(command):
    command("profile --output segments.xlsx")
    book = openpyxl.load_workbook("segments.xlsx")
    book.active["H1"] = "my notes"
    book.save("segments.xlsx")
    assert "--overwrite" in command("profile --output segments.xlsx", status=1).err


def test_our_output_is_kept_while_a_data_set_comes_from_it(command):
    command("export --output out.csv")
    command("load out.csv")
    assert "the data set 'out'" in command("export pets --output out.csv", status=1).err
    command("drop out")
    command("export pets --output out.csv")


def test_our_output_is_known_to_any_store(command):
    for store in ("one.db", "other.db"):
        command(f"cluster pets.csv --alpha 1.2 --output out.csv --store {store}")


def test_nothing_overwrites_the_store(command):
    command("cluster pets.csv --alpha 1.2 --store s.csv")
    assert (
        "is the store" in command("export --output s.csv --store s.csv --overwrite", status=1).err
    )


def test_a_query_is_not_run_for_an_output_that_is_refused(command):
    Path("mine.csv").write_text("x")
    assert "--overwrite" in command("query no-such-query --output mine.csv", status=1).err


def test_generate_replaces_a_table_only_when_asked(command):
    assert "--overwrite" in command("generate pets.csv --rows 50", status=1).err
    command("generate pets.csv --rows 50 --overwrite")
    assert len(Path("pets.csv").read_text().splitlines()) > 50


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("columns pets.csv", 0),
        ("load pets.csv --label absent", 1),
        ("cluster absent.csv", 1),
        ("cluster pets.csv --use absent", 1),
        ("cluster pets.csv --alpha 1.2 --store s.csv --output s.csv --overwrite", 1),
        ("cluster pets.csv --alpha 1.2 --store nowhere/s.db", 1),
    ],
)
def test_no_store_is_created_until_there_is_something_to_keep(graphclust, line, status):
    pets().to_csv("pets.csv", index=False)
    graphclust(*line.split(), status=status)
    assert os.listdir() == ["pets.csv"]  # noqa: PTH208
