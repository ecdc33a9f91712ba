"""Kernels are cached, but never past a change to what they call, and never at all costs."""

import os
import shutil
import subprocess
import sys

import pytest

KERNEL = """
from graphclust.compiled import kernel
from graphclust.step import step

@kernel
def answer(x):
    return step(x)
"""
STEP = """
from graphclust.compiled import subkernel

@subkernel
def step(x):
    return x + {}
"""
CALL = "from graphclust.answer import answer; print(answer(1), len(answer.stats.cache_hits))"


@pytest.fixture
def package(tmp_path, pytestconfig):
    """The modules that declare kernels, with one that calls a step in another file."""
    package = tmp_path / "graphclust"
    package.mkdir()
    for name in ("compiled.py", "messages.py", "progress.py"):
        shutil.copy(pytestconfig.rootpath / "graphclust" / name, package)
    (package / "__init__.py").touch()
    (package / "answer.py").write_text(KERNEL)
    (package / "step.py").write_text(STEP.format(1))
    return package


def answer_and_hits(package, first="", **environment):
    own = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    command = [sys.executable, "-B", "-c", first + CALL]
    return subprocess.check_output(command, cwd=package.parent, env=own | environment).split()


def test_a_kernel_is_compiled_again_when_what_it_calls_has_changed(package):
    assert [answer_and_hits(package) for _ in range(2)] == [[b"2", b"0"], [b"2", b"1"]]
    (package / "step.py").write_text(STEP.format(2))
    assert answer_and_hits(package) == [b"3", b"0"]


def test_a_kernel_runs_with_no_folder_to_cache_it_in(package):
    # A file in a folder's place stops root too, which permissions do not.
    (blocked := package / "__pycache__").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert answer_and_hits(package, **places) == [b"2", b"0"]


def test_a_kernel_runs_when_its_cache_can_be_neither_read_nor_written(package):
    answer_and_hits(package)
    for cached in package.glob("__pycache__/*.nb?"):
        cached.unlink()
        cached.mkdir()
    assert answer_and_hits(package) == [b"2", b"0"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:],
    ],
    ids=["emptied", "cut short", "a flipped bit"],
)
def test_a_damaged_cache_costs_one_compilation(package, damage):
    answer_and_hits(package)
    [cached] = package.glob("__pycache__/*")
    cached.write_bytes(damage(cached.read_bytes()))
    assert [answer_and_hits(package) for _ in range(2)] == [[b"2", b"0"], [b"2", b"1"]]


def test_a_numba_that_was_not_tried_is_left_as_it_is(package):
    later = "import numba; numba.version_info = numba.version_info._replace(short=(9, 0)); "
    assert answer_and_hits(package, later) == [b"2", b"0"]
    assert not list(package.glob("__pycache__/*"))
