"""Where a command may write: never over its input, a stored data set's file, or the store."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphclust.errors import GraphClustError, InputError
from graphclust.output.files import FilePath, checked_path
from graphclust.stores.base import Root, Store
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_outline
from graphclust.table.fingerprint import is_among
from graphclust.table.reading.decisions import Decisions
from graphclust.table.reading.formats import read_part
from graphclust.table.reading.sources import STANDARD_INPUT, find_parts, is_path


def check_file(store: Store, path: FilePath, suffixes: Collection[str], source: Any = None) -> None:
    """Refuse a file that cannot or must not be written."""
    target = checked_path(path, suffixes)
    if not target.exists():
        return
    if store.path and target.samefile(store.path):
        raise _refusal(path, "the store")
    if _is_source(target, source):
        raise _refusal(path, "the input")
    for name, entry in Index(store.roots()).datasets.items():
        if _was_read_from(target, store, entry.dataset):
            raise _refusal(path, f"the input of the data set {name!r}")


def check_not_read(path: FilePath, digests: Collection[str]) -> None:
    """Refuse a file whose content has just been read, as through a pipe."""
    target = Path(path).expanduser()
    if target.is_file() and is_among(target, digests):
        raise _refusal(path, "the input")


def check_folder(path: FilePath, source: Any) -> None:
    """Refuse a place where Dask's workers cannot write their parts."""
    folder = Path(path).expanduser()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{path} exists. With --scheduler, --output names a new folder.")
    if not folder.parent.is_dir():
        raise InputError(f"There is no folder {folder.parent} to write in. Create it first.")
    if is_path(source) and folder.resolve().is_relative_to(Path(source).resolve()):
        raise InputError(f"{path} is inside the input. Choose a folder beside it.")


def _is_source(target: Path, source: Any) -> bool:
    if not is_path(source):
        return False
    if source == STANDARD_INPUT:
        return os.path.samestat(target.stat(), os.fstat(0))
    return any(map(target.samefile, find_parts(source)))


def _was_read_from(target: Path, store: Store, dataset: Root) -> bool:
    if "sources" in dataset.properties:
        return is_among(target, dataset.properties["sources"].split())
    # Format 1 kept no hash, so its file is known by having just its columns when read as it was.
    with suppress(GraphClustError):
        stored = stored_outline(store, dataset)
        options = replace(stored.options, header_rows=int(stored.options.header is not False))
        for encoding in (options.encoding, "cp1252"):  # it took all but Unicode for the latter
            columns = read_part(target, replace(options, encoding=encoding), Decisions())
            if {column.name for column in columns} == set(stored.names):
                return True
    return False


def _refusal(path: FilePath, what: str) -> InputError:
    return InputError(f"{path} is {what}, which is never overwritten. Choose another name.")
