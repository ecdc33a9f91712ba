"""What a user's tools see of the package: its names, their types and their help."""

import inspect
import pydoc
import re
import subprocess
import sys
from dataclasses import fields

import pytest

import graphclust as gc
from graphclust import errors
from graphclust.algorithms import ALGORITHMS
from graphclust.table.options import FileFormat, FormatKeywords, ReadKeywords


@pytest.mark.parametrize(
    ("options", "keywords"), [(FileFormat, FormatKeywords), (gc.ReadOptions, ReadKeywords)]
)
def test_the_typed_keywords_are_the_options(options, keywords):
    types = {each.name: each.type for each in fields(options) if each.name != "where"}
    typed = {
        name: getattr(kind, "__forward_arg__", kind)
        for name, kind in keywords.__annotations__.items()
    }
    assert typed == types


def test_each_reading_option_is_documented():
    documented = re.findall(r"^ *(\w+) : ", gc.ReadOptions.__doc__, re.MULTILINE)
    assert sorted(documented) == sorted(each.name for each in fields(gc.ReadOptions))


def test_help_and_the_manual_show_every_name(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/python.md").read_text(encoding="utf-8")
    text = pydoc.render_doc(gc, renderer=pydoc.plaintext)
    kinds = {name for name in vars(errors) if name.endswith("Error")}
    assert {*ALGORITHMS.values(), *kinds, "Workspace"} <= set(gc.__all__) <= set(dir(gc))
    for name in gc.__all__:
        assert re.search(rf"^    (class {name}\b|{name}\()", text, re.MULTILINE)
        assert f"`{name}" in manual
        assert inspect.getdoc(getattr(gc, name))


@pytest.mark.parametrize("name", ALGORITHMS.values())
def test_an_estimator_shows_only_what_the_manual_does(name, pytestconfig):
    pages = ("python", "segments", "click", "categorical-baselines", "numeric-baselines")
    manual = "".join((pytestconfig.rootpath / f"docs/{p}.md").read_text("utf-8") for p in pages)
    estimator = getattr(gc, name)()
    shown = {each for each in dir(estimator) if each[0] != "_"} - set(estimator.get_params())
    assert {each for each in shown if not re.search(rf"[`.]{each}\b", manual)} == set()


RIGHT = """
import graphclust as gc
from graphclust import *
model: gc.Segments = Segments(n_clusters=3).fit([["a"]], sample_weight=[1])
clusters: list[gc.Cluster] = model.clusters_
store: gc.Workspace = gc.open_store("t.db")
store.load("t.csv", header=False, keep_case=["a"], codebook="c.csv", where="a=1")
run: gc.Run = store.cluster("t", gc.CLICK(alpha=2.5), label="a")
gc.read_table("t.csv", gc.ReadOptions(date_order="dmy"))
"""
WRONG = """
gc.Segmnts()
gc.Segments(n_clustrs=3)
gc.Segments(n_clusters="x")
gc.CLICK().fit([["a"]], sample_weight=[1])
model.summry()
model.predict("t.csv", headr=False)
gc.ReadOptions(header="no")
store.load("t.csv", keep_cse="a")
store.cluster("t", header="no")
store.predict(run, "t.csv", label="a")
name: str = run.n_rows
"""


def test_mypy_accepts_a_right_program_and_finds_each_mistake(tmp_path, pytestconfig):
    pytest.importorskip("mypy")
    right = RIGHT + "".join(f"reveal_type(gc.{name})\n" for name in gc.__all__)
    (program := tmp_path / "program.py").write_text(right + WRONG.lstrip())
    # In the project's folder, it reuses the cache that linting leaves.
    command = [sys.executable, "-m", "mypy", program]
    said = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True).stdout
    first = right.count("\n") + 1
    lines = set(map(int, re.findall(r"program\.py:(\d+): error", said)))
    assert lines == set(range(first, first + WRONG.count("\n") - 1)), said
    assert 'Revealed type is "Any"' not in said
