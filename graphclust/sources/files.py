"""From a source to raw columns: a table in memory, a file, a pipe, or the parts in a folder."""

import re
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from glob import glob
from itertools import pairwise
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.decisions import Decisions
from graphclust.reading.layout.baskets import grouped
from graphclust.reading.raw import RawColumn, concatenate
from graphclust.sources.formats import read_part
from graphclust.sources.frames import read_frame
from graphclust.sources.refusals import refusing
from graphclust.table.fingerprint import file_digest
from graphclust.table.limits import check_shape
from graphclust.table.options import ReadOptions
from graphclust.wording import listing, quoted

STANDARD_INPUT = "-"
# Every file in a folder is a part, but for hidden files, Spark's markers, the lock files of Excel,
# documents, pictures, programs, databases and SAS's catalogs.
_HIDDEN = (".", "_", "~$")
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.txt)?|.*\.(md|rst|pdf|docx?|pptx?|html?|graphml|png|jpe?g|gif|svg"
    r"|py|ipynb|r|do|sps|sas|sh|sql|ya?ml|toml|ini|crc|md5|sha256|(db|sqlite)(-\w+)?|sas7bcat)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """What to read, which may be read more than once. Its files are hashed meanwhile."""

    given: Any
    _digests: Future[list[str]]

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        if is_path(self.given):
            return grouped(_read_files(self.given, options, decisions), options)
        return grouped(read_frame(self.given, options, decisions), options)

    def digests(self) -> list[str]:
        return self._digests.result()


@contextmanager
def opened(source: Any) -> Iterator[Source]:
    with _rereadable(source) as given, ThreadPoolExecutor(1) as pool:
        paths = require_parts(given) if is_path(given) else []
        yield Source(given, pool.submit(list, map(file_digest, paths)))


@contextmanager
def _rereadable(source: Any) -> Iterator[Any]:
    """The source, or a copy of a pipe: finding a file's format reads it more than once."""
    if not (is_path(source) and _is_pipe(source)):
        yield source
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "standard input")
        is_input = source == STANDARD_INPUT
        with (
            nullcontext(sys.stdin.buffer) if is_input else Path(source).open("rb") as pipe,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), copy.name)) from error


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def is_dask_frame(source: Any) -> bool:
    return hasattr(type(source), "map_partitions")


def exists(source: str) -> bool:
    """Whether a text names something to read."""
    return _is_pipe(source) or bool(find_parts(source))


def find_parts(source: str | PathLike[str]) -> list[Path]:
    """The files of one table, ``part-2`` before ``part-10``. There may be none."""
    return _parts_and_others(source)[0]


def require_parts(source: str | PathLike[str]) -> list[Path]:
    """The files of one table, of which there must be one at least. Says which it leaves out."""
    parts, others = _parts_and_others(source)
    for path in parts:
        with refusing(path):
            path.stat()  # It may be a link to nothing.
    if names := [quoted(each.name) for each in others if each.exists() and each.stat().st_size]:
        notice(
            f"Left out as hidden or as no table: {listing(names, 3)}. A pattern can name any file."
        )
    if parts:
        return parts
    if source and Path(source).expanduser().is_dir():
        raise InputError(f"The folder {source} holds no table.")
    raise InputError(f"There is no file {str(source)!r}. Check its name and the working folder.")


def _parts_and_others(source: str | PathLike[str]) -> tuple[list[Path], list[Path]]:
    if not source:
        return [], []
    path = Path(source).expanduser()
    matches = [path] if path.exists() else [*map(Path, glob(str(path), recursive=True))]  # noqa: PTH207
    parts, others = {each for each in matches if not each.is_dir()}, set()
    # Real folders come before links, so that one that is reached both ways is read once.
    folders, seen = sorted(set(matches) - parts), set()
    while folders:
        folder = folders.pop(next((at for at, f in enumerate(folders) if not f.is_symlink()), 0))
        if folder.resolve() in seen:
            continue
        seen.add(folder.resolve())
        with refusing(folder):
            for each in folder.iterdir():
                if each.name.startswith(_HIDDEN):
                    others.add(each)
                elif each.is_dir():
                    folders.append(each)
                elif _NO_TABLE.fullmatch(each.name) or (each.exists() and not each.is_file()):
                    others.add(each)
                else:
                    parts.add(each)
    once = {(each.parent.resolve(), each.name): each for each in sorted(parts, reverse=True)}
    return sorted(once.values(), key=_natural_order), sorted(others - parts)


def check_same_columns(names_by_part: Mapping[Any, Collection[str]]) -> None:
    for (one, names), (other, other_names) in pairwise(names_by_part.items()):
        if odd := set(names) ^ set(other_names):
            raise InputError(
                f"Only one of {one} and {other} has the column {quoted(min(odd))}. "
                "The parts of a table need the same columns. A pattern can pick some of them."
            )


def _read_files(
    source: str | PathLike[str], options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    """The columns of a file, or of the files in a folder or a pattern."""
    folder = Path(source).expanduser()
    read = ((path, read_part(path, options, decisions, folder)) for path in find_parts(source))
    parts = {path: {each.name: each for each in part} for path, part in read if part}
    if not parts:
        raise InputError(f"{source} is empty. A table needs a header and at least one row.")
    check_same_columns(parts)
    names = list(next(iter(parts.values())))
    check_shape(sum(len(part[names[0]].codes) for part in parts.values()), len(names))
    return [concatenate([part.pop(name) for part in parts.values()]) for name in names]


def _is_pipe(source: str | PathLike[str]) -> bool:
    return source == STANDARD_INPUT or Path(source).is_fifo()


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split("([0-9]+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
