"""Where output may go, how a file appears whole or not at all, and how ours is known again."""

import os
import secrets
import shutil
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from graphclust.errors import InputError

FilePath = str | PathLike[str]

_NANOSECONDS = 10**9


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
    draft = target.parent / f".graphclust-{secrets.token_hex(8)}" / Path(path).name
    try:
        # On Windows, a file from a private folder would stay private once it is moved.
        draft.parent.mkdir(0o777 if os.name == "nt" else 0o700)
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        _stamp(draft)
        draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was changed.") from error
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


def is_as_we_wrote_it(path: Path) -> bool:
    """Whether a file is our output, and nobody has saved it since."""
    status = path.stat()
    return status.st_mtime_ns % _NANOSECONDS == _stamp_for(status.st_size)


def _stamp(path: Path) -> None:
    """Mark a file as ours, by the microseconds of its modification time.

    A CSV file has no room for a mark, and a mark inside a workbook would survive the user's edits.
    This one fits every format, and any save removes it.
    """
    now = time.time_ns()
    stamped = now - (now - _stamp_for(path.stat().st_size)) % _NANOSECONDS
    with suppress(OSError):  # Some network drives keep the times to themselves.
        os.utime(path, ns=(now, stamped))


def _stamp_for(size: int) -> int:
    """The mark, in nanoseconds. Its microseconds are odd, so a rounded time never matches it."""
    return (zlib.crc32(b"graphclust %d" % size) % 1_000_000 | 1) * 1000
