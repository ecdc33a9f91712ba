"""Where a command may write: never over the store, and over a user's file only when told to."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from graphclust.errors import InputError
from graphclust.output.files import FilePath, checked_path, is_as_we_wrote_it
from graphclust.sources.files import STANDARD_INPUT, find_parts, is_path
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.table.fingerprint import is_among


def check_file(
    store: Store, path: FilePath, suffixes: Collection[str], overwrite: bool, source: Any = None
) -> None:
    """Refuse a file that cannot or must not be written."""
    target = checked_path(path, suffixes)
    if not target.exists():
        return
    if store.path and target.samefile(store.path):
        raise InputError(f"{path} is the store, which is never overwritten. Choose another name.")
    if overwrite or not target.stat().st_size:
        return
    if _is_source(target, source):
        raise _refusal(path, "is the input")
    for name, entry in Index(store.roots()).datasets.items():
        if is_among(target, entry.dataset.properties.get("sources", "").split()):
            raise _refusal(path, f"is the input of the data set {name!r}")
    if not is_as_we_wrote_it(target):
        raise _refusal(path, "exists, and is not as graphclust wrote it")


def check_not_read(path: FilePath, digests: Collection[str], overwrite: bool) -> None:
    """Refuse a file whose content has just been read, as through a pipe."""
    target = Path(path).expanduser()
    if not overwrite and target.is_file() and is_among(target, digests):
        raise _refusal(path, "is the input")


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


def _refusal(path: FilePath, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}, so it is never overwritten unasked. "
        "Choose another name, or give --overwrite."
    )
