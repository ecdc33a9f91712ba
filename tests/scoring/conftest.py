"""Real engines for the scorers: SQLite, DuckDB, a PostgreSQL server of our own, and LibreOffice."""

import getpass
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import psycopg
import pytest

import graphclust as gc
from tests.servers import unavailable

TYPES = {"i": "BIGINT", "f": "DOUBLE PRECISION", "b": "BOOLEAN", "M": "TIMESTAMP"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def definition(name, frame):
    columns = (f"{quoted(c)} {TYPES.get(frame[c].dtype.kind, 'TEXT')}" for c in frame)
    return f"CREATE TABLE {quoted(name)} ({', '.join(columns)})"


def rows_of(frame):
    cells = frame.astype(object).where(frame.notna(), None)
    return [[str(x) if isinstance(x, pd.Timestamp) else x for x in row] for row in cells.values]


def answer(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])


def in_sqlite(name, frame, select):
    with sqlite3.connect(":memory:") as database:
        database.execute(definition(name, frame))
        marks = ", ".join("?" * frame.shape[1])
        database.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows_of(frame))
        return answer(database.execute(select))


def in_duckdb(name, frame, select):
    with duckdb.connect() as database:
        database.execute(definition(name, frame))
        database.register("given", frame)
        database.execute(f"INSERT INTO {quoted(name)} SELECT * FROM given")
        return answer(database.execute(select))


@pytest.fixture(scope="session")
def postgres():
    """It listens on a socket in a private folder, and on no port."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
    if not programs[-1]:
        unavailable("needs PostgreSQL's pg_ctl")
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or getpass.getuser())

        def control(*arguments):
            command = [programs[-1], "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        control("init", "-o", "--no-sync --username=tests --auth=trust -E UTF8 --locale=C.UTF-8")
        control("start", "--log", f"{folder}/log", "-o", f"-k {folder} -h '' -F -c jit=off")
        try:
            yield folder
        finally:
            control("stop", "--mode", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    """Loads a DataFrame as a table of its own types, and runs a SELECT."""
    if request.param != "postgres":
        return {"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]
    folder = request.getfixturevalue("postgres")

    def in_postgres(name, frame, select):
        with psycopg.connect(host=folder, user="tests", dbname="postgres") as database:
            database.execute(definition(name, frame))
            with database.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
                for row in rows_of(frame):
                    copy.write_row(row)
            found = answer(database.execute(select))
            database.rollback()
            return found

    return in_postgres


@pytest.fixture
def recalculated(tmp_path, tmp_path_factory):
    """Types into a workbook, and gives it back as LibreOffice has worked it out."""
    if not (program := shutil.which("soffice")):
        unavailable("needs LibreOffice's soffice")

    def recalculate(path, fill):
        book = openpyxl.load_workbook(path)
        fill(book)
        book.save(filled := tmp_path / "filled.xlsx")
        profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
        convert = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "done", filled]
        subprocess.run([program, profile, *convert], check=True, capture_output=True)
        return openpyxl.load_workbook(
            tmp_path / "done" / filled.name, read_only=True, data_only=True
        )

    return recalculate


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as workspace:
        yield workspace
