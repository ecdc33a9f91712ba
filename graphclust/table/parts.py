"""The files that a path, a folder or a pattern names."""

import re
from glob import glob
from os import PathLike
from pathlib import Path

from graphclust.errors import InputError

STANDARD_INPUT = "-"
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xls", ".xlsm", ".xlsb"}
# Hidden files, Spark's markers and the lock files of Excel.
_NOT_PARTS = (".", "_", "~$")


def find_parts(source: str | PathLike[str]) -> list[Path]:
    """The files of one table, ``part-2`` before ``part-10``. There may be none."""
    path = Path(source).expanduser()
    if not source:
        return []
    if path.is_dir():
        found = [each for each in path.rglob("*") if _is_part(each.relative_to(path))]
    elif path.exists():
        return [path]
    else:
        found = [Path(each) for each in glob(str(path), recursive=True)]  # noqa: PTH207
    return sorted((each for each in found if each.is_file()), key=_natural_order)


def require_parts(source: str | PathLike[str]) -> list[Path]:
    """The files of one table, of which there must be one at least."""
    if parts := find_parts(source):
        return parts
    if source and Path(source).is_dir():
        raise InputError(f"The folder {source} holds no CSV, TSV, Parquet or Excel file.")
    raise InputError(f"There is no file {source}. Check its name and the working folder.")


def _is_part(path: Path) -> bool:
    is_hidden = any(name.startswith(_NOT_PARTS) for name in path.parts)
    return not is_hidden and not _TABLE_SUFFIXES.isdisjoint(map(str.lower, path.suffixes))


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split("([0-9]+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
