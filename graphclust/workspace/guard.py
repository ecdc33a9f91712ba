"""Where a command may write: never over the store, and over a user's file only when told to."""

from collections.abc import Collection
from pathlib import Path

from graphclust.errors import InputError
from graphclust.output.files import FilePath, checked_path, is_as_we_wrote_it
from graphclust.reading.source import Source
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.table.fingerprint import is_among


def check_file(
    store: Store,
    path: FilePath,
    suffixes: Collection[str],
    overwrite: bool,
    source: Source | None = None,
) -> None:
    """Refuse a file that cannot or must not be written."""
    target = checked_path(path, suffixes)
    if store.path and _is_same_file(target, store.path):
        raise InputError(f"{path} is the store, which is never overwritten. Choose another name.")
    if overwrite or not target.exists() or not target.stat().st_size:
        return
    if source and source.includes(target):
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


def _is_same_file(one: Path, other: Path) -> bool:
    """Neither need exist yet. Letter case may then make no difference."""
    if one.exists() and other.exists():
        return one.samefile(other)
    return str(one.resolve()).casefold() == str(other.resolve()).casefold()


def _refusal(path: FilePath, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}, so it is never overwritten unasked. "
        "Choose another name, or give --overwrite."
    )
