"""Where output may go, and how a file appears whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from graphclust.errors import InputError

FilePath = str | PathLike[str]


def checked_path(path: FilePath, suffixes: Collection[str]) -> Path:
    """Where a file will be written, if it has one of these suffixes and can go there."""
    target = Path(path).expanduser().resolve()
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End it with {', '.join(suffixes)}.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {Path(path).parent} to write in. Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write in the folder {Path(path).parent}. Choose another.")
    return target


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a draft file or folder, which takes the place of ``path`` only once it is whole."""
    target = Path(path).expanduser().resolve()
    try:
        with TemporaryDirectory(prefix=".graphclust-", dir=target.parent) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was changed.") from error
