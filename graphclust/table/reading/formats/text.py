"""Opens a text file, compressed or not, in one of the encodings that we promise."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from charset_normalizer import from_bytes

from graphclust.errors import InputError, ParameterError

# In order of preference: any UTF-8 is also Windows-1252, but hardly ever meant as such.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 16


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """The file's text, in which every kind of line end reads as a line feed."""
    encoding = encoding or _encoding(path)
    try:
        return io.TextIOWrapper(_open_bytes(path), encoding)
    except LookupError:
        raise ParameterError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None


def not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not a Parquet or Excel file, nor text in UTF-8, UTF-16 or Windows-1252. "
        "If it is text, name its encoding with --encoding."
    )


def _encoding(path: Path) -> str:
    with _open_bytes(path) as file:
        # ASCII says nothing about the encoding, and a sample must not end inside a character.
        while (sample := file.read(_SAMPLE_BYTES)) and sample.isascii() and b"\0" not in sample:
            pass
        for _ in range(_SAMPLE_BYTES):
            if sample[-1:].isascii() or not (more := file.read(2)):
                break
            sample += more
    found = from_bytes(sample, cp_isolation=ENCODINGS, threshold=99, preemptive_behaviour=False)
    possible = {name for match in found for name in match.could_be_from_charset}
    for encoding in filter(possible.__contains__, ENCODINGS):
        return encoding
    raise not_text(path)


def _open_bytes(path: Path) -> Any:
    with path.open("rb") as file:
        start = file.read(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if start.startswith(b"BZh") and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return pa.input_stream(str(path), compression="zstd")
    return _only_member(path) if start.startswith(b"PK\x03\x04") else path.open("rb")


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise InputError(f"{path} must hold one file and have no password. Unpack it first.")
        return archive.open(names[0])
