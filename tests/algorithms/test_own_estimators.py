"""A user's estimator works from its stored run, and a store never makes code run."""

import re
import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from graphclust.algorithms import registry
from graphclust.result.declarations import ClassReference
from graphclust.workspace.fitting import model_of

FRAME = pd.DataFrame([("a", "x", "p")] * 20 + [("b", "y", "q")] * 30 + [("b", "x", "q")] * 5)
BY_SECOND = [1] * 20 + [0] * 30 + [1] * 5


@pytest.fixture
def source(pytestconfig):
    """The example in CONTRIBUTING.md."""
    text = (pytestconfig.rootpath / "CONTRIBUTING.md").read_text(encoding="utf-8")
    return re.search(r"```python\n((?:(?!```).)*class ByColumn.*?)\nmodel =", text, re.DOTALL)[1]


@pytest.fixture
def store(graphclust, monkeypatch):
    monkeypatch.setattr(registry, "defined", [])
    with gc.open_store() as opened:
        opened.load(FRAME, "t")
        yield opened


def define(source, module):
    namespace = vars(ModuleType(module))
    exec(source, namespace)
    return namespace["ByColumn"]


def test_all_that_a_stored_run_can_do(store, source):
    own = define(source, "__main__")
    run = store.name(store.cluster("t", own(1), report="r.html"), {0: "y"})
    assert store.predict(run.id, FRAME).tolist() == BY_SECOND
    assert store.label_rows(run.id, FRAME, scores=True)["typicality"].between(0, 1).all()
    assert store.stability(run.id, 2)["jaccard"].tolist() == [1, 1]
    assert store.shortlist(run.id, 1).iloc[0].tolist().count("1") == 1
    more = pd.concat([FRAME, FRAME[:20]])
    later = store.cluster("u", own(1), source=more, like=run.id)
    assert (later.clusters[0].name, later.clusters[0].support) == ("y", 30)
    assert store.predict(later.id, FRAME).tolist() == BY_SECOND


def test_a_later_process_needs_the_import_and_never_makes_it(store, source, tmp_path):
    (tmp_path / "mine.py").write_text(f"print('imported')\n{source}")
    run = store.cluster("t", define(source, "mine")(1))
    program = f"""
import graphclust as gc
with gc.open_store() as store:
    try:
        store.predict({run.id!r}, [["a", "y", "p"]])
    except gc.ParameterError as error:
        print(error)
    import mine
    print(store.predict({run.id!r}, [["a", "y", "p"], ["b", "x", "q"]]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    refusal, *rest = done.stdout.splitlines()
    assert "'ByColumn'. In Python, import 'mine' first" in refusal
    assert (rest, done.stderr) == (["imported", "[0 1]"], "")


def test_new_defaults_work_from_the_command_line(store, graphclust):
    class Loose(gc.ROCK):
        """Its `_label` needs theta, which is no parameter of its own."""

        def __init__(self, k=2):
            super().__init__(n_clusters=k, theta=0.4)
            self.k = k

    run = store.cluster("t", Loose())
    registry.defined.clear()
    FRAME.to_csv("t.csv", index=False)
    rows = graphclust("predict", run.id, "t.csv", "--header", "--scores", "--json")
    assert [row["cluster"] for row in rows] == run.labels.tolist()
    assert (run.algorithm, model_of(store.run()).theta) == ("loose", 0.4)
    assert len(graphclust("stability", "--repeats", 1, "--json")) == 2


def test_a_subclass_with_code_of_its_own_is_not_taken_for_its_base(store, graphclust):
    class Segments(gc.Segments):
        def _label(self, table):
            return 1 - super()._label(table)

    run = store.cluster("t", Segments(2))
    assert run.algorithm == f"{__name__}.segments"
    assert np.array_equal(store.predict(run.id, FRAME), 1 - run.labels)
    registry.defined.clear()
    assert "Bits gained" in graphclust("show").out
    assert f"import {__name__!r}" in graphclust("stability", status=1).err


def test_two_classes_of_one_name(store, source, caplog):
    other = source.replace("[self.position]", "[self.position - 1]")
    scripts, modules = (store.cluster("t", define(source, m)(1)) for m in ("__main__", "mine"))
    define(other, "__main__")
    assert store.predict(scripts.id, FRAME).tolist() == BY_SECOND

    registry.defined.clear()
    define(other, "__main__"), define(source, "theirs")
    with pytest.raises(gc.ParameterError, match="what has that name here differs"):
        store.predict(modules.id, FRAME)
    # A script's class may have moved into a module, under other words.
    registry.defined.clear()
    define(other, "__main__")
    with pytest.raises(gc.ParameterError, match="what has that name here differs"):
        store.predict(scripts.id, FRAME)
    imports, _, rest = source.replace("Which column.", "").partition("class ")
    cells = vars(ModuleType("moved"))
    exec(imports, cells), exec(f"class {rest}", cells)
    assert store.predict(scripts.id, FRAME).tolist() == BY_SECOND
    assert "may differ" not in caplog.text

    registry.defined.clear()
    define(other, "mine")
    store.predict(modules.id, FRAME)
    assert "'mine.ByColumn', whose code may differ" in caplog.text


def test_an_earlier_format_has_only_the_name(store, source):
    run = store.cluster("t", define(source, "mine")(1))
    old = replace(run, made_by=ClassReference("bycolumn", "", ""))
    assert model_of(old).predict(FRAME).tolist() == BY_SECOND
    define(source, "theirs")
    with pytest.raises(gc.ParameterError, match="'bycolumn'"):
        model_of(old)


def test_what_is_not_data_is_refused(store, source):
    class Odd(define(source, "mine")):
        def __init__(self, extra=None):
            self.position, self.extra = 0, extra

        def _cluster(self, table):
            found = super()._cluster(table)
            return replace(found, model=found.model | {"odd": np.array([{}])})

    for extra, words in ((len, "extra=<built-in"), (None, "model's 'odd'")):
        with pytest.raises(gc.ParameterError, match=f"{words}.* cannot be stored"):
            store.cluster("t", Odd(extra))
    assert store.runs().empty
