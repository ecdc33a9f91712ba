"""Calls the compiled libraries that read workbooks and statistics packages' files.

A damaged file can crash them, or have them loop or take all memory. So each call runs this file as
a script, in a process of its own. Unlike multiprocessing, that needs no ``__main__`` guard, and
works in a daemonic process. The script imports nothing of graphclust, so it starts quickly.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

# A cover has at most this many rows, and a list of questions at most this many rows and columns.
_COVER_ROWS = 20
_LIST_SHAPE = 1000, 10
# The table that either introduces has this many times its cells.
_TIMES_LARGER = 5


def in_child(read: Callable[..., Outcome], path: Path, *arguments: object) -> Outcome:
    """``read(path, *arguments)``, for a function of this file."""
    child = subprocess.run(
        [sys.executable, "-P", __file__],
        input=pickle.dumps((sys.path, read.__name__, path, arguments)),
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
    )
    if child.returncode:
        is_full = b"memory allocation" in child.stderr or b"MemoryError" in child.stderr
        raise MemoryError if is_full else RuntimeError("its reader could not get through it")
    outcome, failure = pickle.loads(child.stdout)
    if failure:
        raise failure
    return outcome


def workbook_sheet(
    path: Path, name: str | None, most_cells: int
) -> tuple[list[str], tuple[Any, ...] | None]:
    """The sheets' names and, if there is such a sheet, the one with this name or the first table.

    Of that sheet: its name, how many it was chosen from, and its `_cells`.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if name is None else [each for each in book.sheet_names if each == name]
        chosen = None
        for each in names:
            try:
                sheet = book.get_sheet_by_name(each, load_merged_cells=True)
            except CalamineError as error:
                if chosen and _is_table(chosen):
                    break
                raise MemoryError if "limit exceeded" in str(error) else error from None
            if sheet.height and (chosen is None or _introduces(chosen, sheet, most_cells)):
                chosen = sheet
            if chosen and _is_surely_data(chosen):
                break
        if chosen and chosen.width * chosen.height > most_cells:
            raise MemoryError
        return book.sheet_names, chosen and (chosen.name, len(names), *_cells(chosen))


def _is_table(sheet: Any) -> bool:
    return bool(sheet.width > 1 and sheet.height > 2)


def _is_surely_data(sheet: Any) -> bool:
    is_large = sheet.height > _LIST_SHAPE[0] or sheet.width > _LIST_SHAPE[1]
    return bool(is_large and sheet.height > _COVER_ROWS and _is_table(sheet))


def _introduces(first: Any, later: Any, most_cells: int) -> bool:
    """Whether a sheet is a cover, a page of notes, or the list of a later sheet's columns."""
    if not (_is_table(first) and _is_table(later)):
        return _is_table(later)
    if not _TIMES_LARGER * first.width * first.height <= later.width * later.height <= most_cells:
        return False
    rows = first.to_python()
    if sum(any(row) for row in rows) <= _COVER_ROWS:
        return bool(later.height > first.height)
    header = set(later.to_python(skip_empty_area=True, nrows=1)[0]) - {""}
    return 2 * len(header & {cell for row in rows[1:] for cell in row}) > len(header) > 2


def _cells(sheet: Any) -> tuple[int, list[list[Any]], dict[tuple[int, int], str]]:
    """The first filled column, the rows from the sheet's first, and errors such as #N/A by place.

    A cell merged downwards counts in each of its rows.
    """
    from python_calamine import CellError

    top, left = sheet.start
    rows: list[list[Any]] = [
        *[[]] * top,
        *sheet.to_python(preserve_errors=True, empty_as_none=True),
    ]
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if top <= first < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    errors = {}
    for number, row in enumerate(rows):
        for at, cell in enumerate(row) if CellError in map(type, row) else ():
            if isinstance(cell, CellError):
                errors[number, left + at], row[at] = cell.value, None
    return left, rows, errors


def package_file(
    path: Path, package: str, encoding: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns of a file of SPSS, Stata or SAS, and what it says about them."""
    import pyreadstat

    # A portable file has its own table of characters.
    given: dict[str, Any] = {"encoding": encoding} if encoding and package != "por" else {}
    missing = {"user_missing": True} if package == "sav" else {}
    read = getattr(pyreadstat, f"read_{package}")
    columns, about = read(path, output_format="dict", **given, **missing)
    # SAS keeps its labels in a catalog beside the data.
    catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    if package == "sas7bdat" and (catalog := next(filter(Path.exists, catalogs), None)):
        formats = pyreadstat.read_sas7bcat(str(catalog), output_format="dict", **given)[1]
        about.variable_value_labels = {
            name: formats.value_labels.get(each, {})
            for name, each in about.variable_to_label.items()
        }
    wanted = (
        *("variable_value_labels", "missing_ranges", "variable_measure"),
        *("column_names_to_labels", "mr_sets"),
    )
    return columns, {name: getattr(about, name) for name in wanted}


def _bound(size: int) -> None:
    """Allow far more memory and time than a whole file of this size needs, if the system can."""
    if sys.platform == "win32":
        return
    import resource

    for kind, most in (
        (resource.RLIMIT_DATA, 2**30 + 5000 * size),
        (resource.RLIMIT_CPU, 10 + size // 10_000),
        (resource.RLIMIT_CORE, 0),
    ):
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY or most < soft:
            with suppress(ValueError):
                resource.setrlimit(kind, (most, hard))


def _serve() -> None:
    sys.path[:], name, path, arguments = pickle.load(sys.stdin.buffer)
    _bound(path.stat().st_size)
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # What a library prints is no part of the answer.
        try:
            outcome: tuple[Any, Exception | None] = globals()[name](path, *arguments), None
        except MemoryError:
            raise
        except Exception as error:
            kind = UnicodeError if isinstance(error, UnicodeError) else RuntimeError
            outcome = None, kind(str(error))
        pickler = pickle.Pickler(answer)
        pickler.fast = True  # Looking for repeats among the cells would take three times as long.
        pickler.dump(outcome)


if __name__ == "__main__":
    _serve()
