"""Opens a text file, compressed or not, in any common encoding."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import chardet
from xopen import xopen

from graphclust.errors import InputError, LimitError, ParameterError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.sources.refusals import not_text
from graphclust.table.limits import MAX_CELL_BYTES, MAX_LINE_CHARACTERS

HEAD_CHARACTERS = 1 << 20

# The rarer encodings would often be taken for these, on the few words that a table has.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5"),
]
_BYTE_ORDER_MARKS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE
# Only letters show an encoding. A pound or degree sign alone is taken as Windows-1252.
_HAS_LETTERS = re.compile(rb"[\xc0-\xff\0]|[\x80-\xff]{2}")


class Text:
    """A file's text, in which every kind of line end is a line feed. ``head`` is its next lines."""

    def __init__(self, stream: IO[str], path: Path, has_byte_order_mark: bool) -> None:
        self._stream, self.path, self.has_byte_order_mark = stream, path, has_byte_order_mark
        self.head, self.lines_read = "", 0
        self._rewritten: Callable[[str], str] = str
        self.head = self.read(HEAD_CHARACTERS, may_be_one_line=True).removeprefix("\ufeff")
        if "\0" in self.head.partition("\n")[0]:
            raise not_text(path)

    def read(self, size: int, *, may_be_one_line: bool = False) -> str:
        """The head and some more, up to the end of a line."""
        head, self.head, start = self.head, "", self._stream.read(size)
        rest = self._stream.readline(MAX_LINE_CHARACTERS + 1)
        if len(rest) > MAX_LINE_CHARACTERS and not (may_be_one_line and start.lstrip()[:1] in "[{"):
            raise LimitError(
                f"{self.path} has a line of more than {MAX_LINE_CHARACTERS:,} characters, the "
                "limit. Check that it is a table with one row a line."
            )
        return head + self._rewritten(start + rest)

    def rewrite(self, change: Callable[[str], str]) -> None:
        """Have the head and all further lines changed as they are read."""
        self.head, self._rewritten = change(self.head), change

    def skip(self, n_lines: int) -> None:
        """Leave some lines behind, and fill the head again."""
        while n_lines and self.head:
            *skipped, self.head = self.head.split("\n", n_lines)
            self.head = self.head if len(skipped) == n_lines else ""
            n_lines -= len(skipped)
            self.lines_read += len(skipped)
            if len(self.head) < HEAD_CHARACTERS // 2:
                self.head = self.read(HEAD_CHARACTERS)

    def lines(self) -> Iterator[str]:
        while block := self.read(HEAD_CHARACTERS):
            for line in io.StringIO(block):
                self.lines_read += 1
                yield line

    def characters(self, size: int) -> str:
        """The head and some more, wherever that ends."""
        start, self.head = self.head, ""
        return start + self._stream.read(size)

    def checked(self, rows: Iterable[list[str]]) -> Iterator[list[str]]:
        """Rows of its lines. A cell past the limit is refused before more of them pile up."""
        for row in rows:
            if max(map(len, row), default=0) > MAX_CELL_BYTES:
                raise LimitError(
                    f"A cell in line {self.lines_read:,} of {self.path} has more than "
                    f"{MAX_CELL_BYTES:,} bytes, the limit. Shorten it."
                )
            yield row


@contextmanager
def open_text(path: Path, encoding: str | None, decisions: Decisions) -> Iterator[Text]:
    if not encoding:
        encoding = _encoding(path)
        if not re.match("utf|ascii", encoding, re.IGNORECASE):
            decisions.add(Decision.ENCODING, path.name, encoding)
    with _open_bytes(path) as file:
        has_mark = file.read(4).startswith(_BYTE_ORDER_MARKS)
    with _open_bytes(path) as file:
        try:
            stream = io.TextIOWrapper(file, encoding)
        except LookupError:
            message = f"There is no encoding {encoding!r}. Try utf-8 or cp1252."
            raise ParameterError(message) from None
        yield Text(stream, path, has_mark)


def _encoding(path: Path) -> str:
    with _open_bytes(path) as file:
        unbroken = 0
        while (block := file.read(1 << 18)) and block.isascii() and b"\0" not in block:
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > MAX_LINE_CHARACTERS:
                return "utf-8"  # It is JSON, or past the limit.
        block += file.readline(MAX_LINE_CHARACTERS)
    found = chardet.detect(
        b"".join(filter(_HAS_LETTERS.search, dict.fromkeys(block.splitlines(keepends=True)))),
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        empty_input_encoding="cp1252" if block else "utf-8",
    )
    if not found["encoding"]:
        raise not_text(path)
    return found["encoding"]


@contextmanager
def _open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if not file.peek().startswith(b"PK\x03\x04"):
            # Without its name, so that xopen goes by the content.
            nameless = open(file.fileno(), "rb", closefd=False)  # noqa: SIM115
            nameless.seek(0)
            with nameless, xopen(nameless, "rb", threads=0) as unpacked:
                yield unpacked
            return
        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise InputError(f"{path} must hold one file and have no password. Unpack it first.")
        yield archive.open(names[0])
