"""A file, a pipe, or the parts in a folder or a pattern."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.decisions import Decisions
from graphclust.reading.names import check_same_columns
from graphclust.reading.raw import RawColumn, concatenate
from graphclust.reading.source import Source
from graphclust.sources.formats import read_part
from graphclust.sources.refusals import refusing
from graphclust.table.fingerprint import file_digest
from graphclust.table.limits import check_shape
from graphclust.table.options import ReadOptions
from graphclust.wording import listing, quoted

_STANDARD_INPUT = "-"
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".lz4")
# Every file in a folder is a part, but for hidden files, Spark's markers, the lock files of Excel,
# documents, pictures, programs, databases and SAS's catalogs.
_HIDDEN = (".", "_", "~$")
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.txt)?|.*\.(md|rst|pdf|docx?|pptx?|html?|graphml|png|jpe?g|gif|svg"
    r"|py|ipynb|r|do|sps|sas|sh|sql|ya?ml|toml|ini|crc|md5|sha256|(db|sqlite)(-\w+)?|sas7bcat)",
    re.IGNORECASE,
)


class Files(Source):
    """The files of one table. They are hashed while they are read."""

    has_layout = True

    def __init__(self, given: str | os.PathLike[str]) -> None:
        self._given, self.name = given, _default_name(given)
        self._is_pipe = given == _STANDARD_INPUT or Path(given).is_fifo()

    def __str__(self) -> str:
        return "standard input" if self._is_pipe else str(self._given)

    @staticmethod
    def accepts(given: Any) -> bool:
        return isinstance(given, str | os.PathLike)

    def exists(self) -> bool:
        return self._is_pipe or bool(_parts_and_others(self._given)[0])

    @contextmanager
    def opened(self) -> Iterator[None]:
        with (
            self._copy_of_pipe() if self._is_pipe else nullcontext(self.parts()) as self._parts,
            ThreadPoolExecutor(1) as pool,
        ):
            self._digests = pool.submit(list, (file_digest(each.path) for each in self._parts))
            yield

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        read = ((each.path, each.columns(options, decisions)) for each in self._parts)
        parts = {path: {each.name: each for each in part} for path, part in read if part}
        if not parts:
            raise InputError(f"{self} is empty. A table needs a header and at least one row.")
        check_same_columns(parts)
        names = list(next(iter(parts.values())))
        check_shape(sum(len(part[names[0]].codes) for part in parts.values()), len(names))
        return [concatenate([part.pop(name) for part in parts.values()]) for name in names]

    def parts(self) -> list["_File"]:
        """There must be one at least. Says which files it leaves out."""
        # Dask's workers may be in another working folder.
        given = Path(self._given).expanduser().absolute() if self.is_distributed else self._given
        folder, (paths, others) = Path(given).expanduser(), _parts_and_others(given)
        for path in paths:
            with refusing(path):
                path.stat()  # It may be a link to nothing.
        if names := [quoted(each.name) for each in others if each.exists() and each.stat().st_size]:
            notice(
                f"Left out as hidden or as no table: {listing(names, 3)}. "
                "A pattern can name any file."
            )
        if paths:
            return [_File(path, folder) for path in paths]
        if given and folder.is_dir():
            raise InputError(f"The folder {self} holds no table.")
        raise InputError(f"There is no file {str(self)!r}. Check its name and the working folder.")

    def digests(self) -> list[str]:
        return self._digests.result()

    def includes(self, path: Path) -> bool:
        if not path.is_file():
            return path.resolve().is_relative_to(Path(self._given).expanduser().resolve())
        if self._given == _STANDARD_INPUT:
            return os.path.samestat(path.stat(), os.fstat(0))
        return any(map(path.samefile, _parts_and_others(self._given)[0]))

    @contextmanager
    def _copy_of_pipe(self) -> Iterator[list["_File"]]:
        """Finding a file's format reads it more than once."""
        with TemporaryDirectory() as folder:
            copy, is_input = Path(folder, str(self)), self._given == _STANDARD_INPUT
            with (
                nullcontext(sys.stdin.buffer) if is_input else Path(self._given).open("rb") as pipe,
                copy.open("wb") as file,
            ):
                shutil.copyfileobj(pipe, file)
            try:
                yield [_File(copy, copy)]
            except InputError as error:
                raise InputError(str(error).replace(str(copy), copy.name)) from error


class _File(Source):
    """One part of the table in ``folder``."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self._folder = path, folder

    def __str__(self) -> str:
        return str(self.path)

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        return read_part(self.path, options, decisions, self._folder)

    def digests(self) -> list[str]:
        return [file_digest(self.path)]


def _default_name(given: str | os.PathLike[str]) -> str:
    """The file's stem. A pattern such as parts/*.csv gives its folder's name."""
    path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its own name)
    if path.suffix.lower() in _COMPRESSED:
        path = path.with_suffix("")
    while not path.exists() and set(path.name) & set("*?["):
        path = path.parent
    return "stdin" if given == _STANDARD_INPUT else path.name if path.is_dir() else path.stem


def _parts_and_others(source: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """The files of the table, ``part-2`` before ``part-10``, and those that are left out."""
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


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split("([0-9]+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
