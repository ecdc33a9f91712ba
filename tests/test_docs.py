"""Runs the manual's examples, each page in a fresh folder, and checks the output that it shows."""

import doctest
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphclust as gc

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SOURCES = sorted(ROOT.glob("graphclust/**/*.py"))


def examples(page):
    return re.findall(r"^```(python|console|cypher)\n(.*?)^```", page.read_text(), re.M | re.S)


def steady(text):
    """Text without what differs from run to run: ids, times and spacing."""
    text = re.sub(r"run-[0-9a-f]{6}", "run-id", text)
    text = re.sub(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S*", "time", text)
    return " ".join(re.sub("─+", "", text).split())


def run_command(command, graphclust):
    if command.startswith("graphclust ") and not re.search(r" [|>] ", command):
        printed = graphclust(*shlex.split(command, comments=True)[1:])
        return printed.err + printed.out
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(
        command, shell=True, text=True, stderr=subprocess.STDOUT, env=os.environ | {"PATH": path}
    )


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, graphclust):
    shutil.copytree(ROOT / "examples", "examples")
    Path("scripts").symlink_to(ROOT / "scripts")
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, str(page), "exec"), names)
        elif language == "cypher":
            with gc.open_store() as store:
                assert len(store.query(text)), text
        else:
            for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
                command, _, shown = step.partition("\n")
                printed = steady(run_command(command, graphclust))
                # "…" stands for output that the page leaves out.
                for piece in shown.split("…"):
                    assert steady(piece) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "source", [path for path in SOURCES if ">>>" in path.read_text()], ids=lambda path: path.name
)
def test_docstrings(source):
    module = importlib.import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)
