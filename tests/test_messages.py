"""A message names what its reader types: a flag on the command line, an argument in Python."""

import ast
import inspect
import pickle
import re
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust import errors, messages
from graphclust.messages import in_python
from graphclust.wording import option_name
from graphclust.workspace import SourceKeywords, Workspace

PACKAGE = Path(gc.__file__).parent
FLAG_OR_COMMAND = re.compile(r"(?<![\w^-])--[a-z]|`graphclust ")


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        ("--keep-case keeps them.", "keep_case= keeps them."),
        ("Say --header or --no-header.", "Say header=True or header=False."),
        ("Give --date-order dmy or mdy.", 'Give date_order="dmy" or "mdy".'),
        ("--decimal . or --decimal , settles it.", 'decimal="." or decimal="," settles it.'),
        ("Give --decimal. Or --id, then.", "Give decimal=. Or id=, then."),
        ("--skip-rows 0 keeps it", "skip_rows=0 keeps it"),
        ("Give --group-by 'a --id b', or", "Give group_by='a --id b', or"),
        ("Add --param a=… --param b=…", "Add a=… b=…"),
        ("with --store neo4j://HOST, or", 'with gc.open_store("neo4j://HOST"), or'),
        ("use --algorithm patterns.", "use gc.Patterns()."),
        ("with `graphclust drop`.", "with `store.drop`."),
        ("`graphclust load my pets --records`", "`store.add_records('my pets')`"),
        ("The run's rows need --id, as the set's do.", "The run's rows need id=, as the set's do."),
    ],
)
def test_spellings(written, spelled):
    assert in_python(written) == spelled
    assert in_python(spelled) == spelled


@pytest.mark.parametrize(
    "text",
    [
        "No column '--header', nor \"it's --id here\", nor 'a `graphclust drop` b'.",
        "Cannot read --x. Nor --id.csv, --name/a.csv, in/--name, a=--id or a--id.",
        "MATCH (a)--(b)--id RETURN `cluster size`, `name`",
    ],
)
def test_a_users_text_stays(text):
    assert in_python(text) == text


def test_a_file_or_column_named_as_a_flag_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(errors.InputError, match="There is no file '--sheet'"):
        gc.read_table("--sheet")
    Path("--sheet").write_text("a,b\n")
    with pytest.raises(errors.InputError, match=r"^--sheet has a header but no rows"):
        gc.read_table("--sheet")
    with pytest.raises(errors.InputError, match="no column '--label' for id="):
        gc.read_table(pd.DataFrame({"a": ["x"]}), gc.ReadOptions(id="--label"))


def texts_in(path):
    """Each string of a module but its docstrings, with a word in place of what is filled in."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    skipped = {each.value for each in nodes if isinstance(each, ast.Expr)}
    skipped |= {part for each in nodes if isinstance(each, ast.JoinedStr) for part in each.values}
    for node in set(nodes) - skipped:
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "x" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_every_flag_in_the_source_has_a_true_spelling():
    methods = dict(inspect.getmembers(Workspace, inspect.isfunction))
    arguments = {each.name for each in fields(gc.ReadOptions)} | {
        "x",
        "accept",
        *SourceKeywords.__annotations__,
    }
    estimators = gc.Blocks, gc.Segments, gc.Subgroups
    for function in (gc.open_store, gc.Run.listed, *estimators, *methods.values()):
        arguments |= set(inspect.signature(function).parameters)
    paths = set(PACKAGE.rglob("*.py")) - {*PACKAGE.glob("cli/*.py"), Path(messages.__file__)}
    texts = {text for path in paths for text in texts_in(path) if FLAG_OR_COMMAND.search(text)}
    texts |= {option_name(each.name) for each in fields(gc.ReadOptions)}
    assert len(texts) > 50
    for text in texts - {"--x"}:
        spelled = in_python(text)
        assert not FLAG_OR_COMMAND.search(spelled), f"Add a word to messages.py for: {text}"
        assert set(re.findall(r"\b([a-z_]+)=", spelled)) <= arguments, spelled
        assert not re.search(r"= (dmy|mdy|\d|[A-Z]{2})", spelled), spelled
        assert set(re.findall(r"`store\.(\w+)", spelled)) <= methods.keys(), spelled
        assert all(hasattr(gc, name) for name in re.findall(r"\bgc\.(\w+)", spelled)), spelled


def test_an_error_is_spelled_by_the_process_that_unpickles_it():
    with pytest.raises(errors.InputError) as caught:
        try:
            raise errors.RowsOnDaskError("'t'")
        except errors.StoreError as error:
            raise errors.InputError(f"Cannot go on. {error}") from error
    for error in (caught.value, caught.value.__cause__):
        assert "with scheduler=," in str(error)
        assert repr(pickle.loads(pickle.dumps(error))) == repr(error)
        pickled = pickle.dumps(error)
        with messages.on_command_line():
            assert "with --scheduler," in str(pickle.loads(pickled))


def test_one_stored_run_speaks_to_both_kinds_of_user(graphclust, customers, caplog):
    with gc.open_store() as store:
        store.load(customers, "c", categorical="household")
        run = store.cluster("skewed", gc.CLICK(2), source=[["a", "x"]] * 50 + [["b", "y"]])
        whys = " ".join(store.columns("c")["why"])
        assert "gc.Patterns()" in run.remark
        assert store.run().remark == run.remark
    assert "Set by categorical=" in whys
    assert "categorical= or numeric=" in caplog.text
    assert "--" not in caplog.text + whys + run.remark
    assert "--algorithm patterns" in graphclust("show").out
    assert "Set by --categorical" in graphclust("columns", "c").out
    assert "--categorical or --numeric" in graphclust("load", customers).err


def test_fit_says_where_its_options_go(caplog):
    frame = pd.DataFrame({"x": range(0, 300, 3), "y": [0.5, 1.5, 4.5, 7.25] * 25, "z": "a"})
    frame["y"] *= frame.index
    gc.CLICK().fit(frame)
    assert re.search(r"categorical=.* gc\.read_table\(X, gc\.ReadOptions", caplog.text)
    caplog.clear()
    gc.CLICK().fit(gc.read_table(frame, gc.ReadOptions(categorical=["x", "y"])))
    assert "categorical=" not in caplog.text
    with pytest.raises(gc.InputError, match=r"categorical=\. For that, pass gc\.read_table"):
        gc.CLICK().fit(pd.DataFrame({"x": [f"a long name {n}" for n in range(100)]}))
    with pytest.raises(gc.ParameterError, match=r"with sample_weight=\.$"):
        gc.KModes().fit(frame, weight_kind="counts")
