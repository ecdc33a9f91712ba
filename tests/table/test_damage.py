"""Damaged files of every format are read, or refused by name. GRAPHCLUST_TEST_MUTANTS runs more."""

import bz2
import gzip
import io
import lzma
import os
import random
import subprocess
import sys
import zipfile
from collections import Counter
from functools import partial

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from graphclust.errors import GraphClustError, InputError
from graphclust.output.tables import to_frame
from graphclust.sources import read_table
from graphclust.sources.formats import native
from graphclust.table.fingerprint import fingerprint
from tests.table.exports import tastes
from tests.table.test_formats import TEXTS

FRAME = tastes()[:40].astype(object).assign(n=range(40), day=pd.date_range("2024", periods=40))
CSV = FRAME.to_csv(index=False).encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


CONTENTS = {
    "csv": CSV,
    "utf-16": CSV.decode().encode("utf-16"),
    "gz": gzip.compress(CSV, mtime=0),
    "bz2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zst": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped({"table.csv": CSV}),
    **{name: TEXTS[name].encode() for name in ("json lines", "wrapped json", "aligned", "arff")},
    "parquet": FRAME.to_parquet(compression=None),
}
# Each of these is read in a process of its own, which takes longer.
WRITERS = {
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
    "zsav": partial(pyreadstat.write_sav, compress=True),
    **{
        name: getattr(pyreadstat, f"write_{name}")
        for name in ("sav", "dta", "xport", "por", "sas7bdat")
        if hasattr(pyreadstat, f"write_{name}")
    },
}


def damaged(data, chance):
    at, size = chance.randrange(len(data)), chance.choice([1, 1, 4, 16])
    noise = chance.choice([chance.randbytes(size), b"\xff" * size, bytes(size)])
    flipped = bytes([data[at] ^ 1 << chance.randrange(8)])
    ends = [b"", data[at + size :], noise + data[at:]]
    return data[:at] + chance.choice(
        ends + [noise + data[at + size :], flipped + data[at + 1 :]] * 3
    )


def damaged_inside(data, chance):
    """A workbook whose archive is whole, so that the damage reaches its reader."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice([each for each in members if each[:3] == "xl/" and "theme" not in each])
    return zipped(members | {name: damaged(members[name], chance)})


@pytest.mark.parametrize("form", [*CONTENTS, *WRITERS])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, form):
    path, chance, outcomes = tmp_path / f"mutant.{form}", random.Random(form), Counter()
    if form in WRITERS:
        WRITERS[form](FRAME, path)
    whole = CONTENTS.get(form) or path.read_bytes()
    path.write_bytes(whole)
    assert read_table(path).n_rows in (len(FRAME), len(tastes()))
    for number in range(int(os.getenv("GRAPHCLUST_TEST_MUTANTS", 3 if form in WRITERS else 12))):
        damage = damaged_inside if form == "xlsx" and number % 2 else damaged
        path.write_bytes(damage(whole, chance))
        try:
            table = read_table(path)
        except GraphClustError as error:
            assert path.name in str(error)
            assert str(error).isprintable()
            outcomes["refused"] += 1
        else:
            assert fingerprint(table)
            assert len(to_frame(table)) == table.n_rows
            outcomes["read"] += 1
    print(form, dict(outcomes))


@pytest.mark.parametrize("end", ["os.abort()", "os.kill(os.getpid(), signal.SIGSEGV)"])
def test_a_reader_that_crashes_leaves_its_caller_running(save, tmp_path, monkeypatch, end):
    save(f"import os, signal; {end}", "broken/pyreadstat.py")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    with pytest.raises(InputError, match=r"Cannot read .*survey\.sav: its reader"):
        read_table(save("$FL2", "survey.sav"))


def test_a_refusal_does_not_pass_on_a_cell_that_a_library_quotes(save, monkeypatch):
    def fail(*_, **__):
        raise ValueError("Bad value 'ann@example.org' in row: 1,ann@example.org")

    monkeypatch.setattr(native.subprocess, "run", fail)
    with pytest.raises(InputError, match=r"survey\.sav: it seems to be damaged\. Check"):
        read_table(save("$FL2", "survey.sav"))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_daemon_of_a_script_with_no_guard_reads_spss(save, tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "survey.sav")
    script = save(
        "import multiprocessing, sys, graphclust as gc\n"
        "read = lambda: print(gc.read_table(sys.argv[1]).n_rows, flush=True)\n"
        "daemon = multiprocessing.get_context('fork').Process(target=read, daemon=True)\n"
        "daemon.start()\ndaemon.join()\n",
        "script.py",
    )
    assert subprocess.check_output([sys.executable, script, tmp_path / "survey.sav"]) == b"40\n"
