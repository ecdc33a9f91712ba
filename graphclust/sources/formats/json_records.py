"""Reads JSON lines, or an array of objects. Nested keys become ``a.b``.

Arrow's reader refuses a key whose type changes from line to line, as keys in logs do.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from graphclust.errors import InputError, LimitError
from graphclust.reading.raw import RawColumn
from graphclust.sources.formats.text import Text
from graphclust.sources.records import gather_records
from graphclust.table.limits import MAX_CELL_BYTES, MAX_LINE_CHARACTERS

# Below a comment or a Markdown fence it is refused as JSON, rather than misread as CSV.
_START = re.compile(r'(?:\s*(?://|```).*\n)*\s*(\[\s*)?\{\s*"(\\.|[^"\\])*"\s*:')
_SPACE = re.compile(r"\s*")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*\{")
_DECODER = json.JSONDecoder()
_NESTED = {dict, list}
# Their records stay in the processor's cache.
_CHARACTERS_AT_ONCE = 1 << 16


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(text: Text) -> list[RawColumn]:
    is_lines = re.match(r"\s*\{.*\}\s*\n\s*\{", text.head)
    values = _Values(text)
    return gather_records(_records(values.in_lines() if is_lines else values.in_document(), values))


def _records(found: Iterator[Any], values: "_Values") -> Iterator[dict[str, Any]]:
    for number, value in enumerate(found, 1):
        if not isinstance(value, dict):
            raise InputError(f"Record {number:,} of {values.path} is no JSON object. Remove it.")
        record = _flat(value, "", {})
        if values.last_size > MAX_CELL_BYTES:
            gather_records(iter([record]))  # Refuses a long cell before more of them pile up.
        yield record


class _Values:
    """Decodes a record at a time, so that one past the limit is refused unread."""

    def __init__(self, text: Text) -> None:
        self._text, self.path, self.last_size = text, text.path, 0
        self._window, self._at, self._has_more = "", 0, True

    def in_lines(self) -> Iterator[Any]:
        while block := self._text.read(_CHARACTERS_AT_ONCE):
            lines = block.split("\n")
            self.last_size = max(map(len, lines))
            if (values := _decoded(lines)) is None:
                at = next(at for at, line in enumerate(lines, 1) if _decoded([line]) is None)
                raise self._not_json(self._text.lines_read + at)
            self._text.lines_read += len(lines) - 1
            for found in values:
                yield from found if isinstance(found, list) else [found]

    def in_document(self) -> Iterator[Any]:
        yield from (
            (self._value() for _ in self._items("]")) if self._takes("[") else self._wrapped()
        )
        if self._next():
            raise self._not_json()

    def _wrapped(self) -> Iterator[Any]:
        """A service's answer has its records under one key."""
        document, n_tables = {}, 0
        self._takes("{")
        for _ in self._items("}"):
            key = self._value()
            if not self._takes(":"):
                raise self._not_json()
            if self._next() == "[" and _ARRAY_OF_OBJECTS.match(self._window, self._at):
                if (n_tables := n_tables + 1) > 1:
                    break
                self._takes("[")
                yield from (self._value() for _ in self._items("]"))
            else:
                document[key] = self._value()
        if n_tables == 1:
            return
        if n_tables or all(isinstance(each, dict | list) for each in document.values()):
            raise InputError(
                f"{self.path} is one JSON object, and not one array of records. Save it with an "
                'object a row, as to_json(orient="records") does in pandas.'
            )
        yield document

    def _items(self, end: str) -> Iterator[None]:
        """Stops before each item of an array or object that has some."""
        yield
        while self._takes(","):
            yield
        if not self._takes(end):
            raise self._not_json()

    def _value(self) -> Any:
        self._next()
        try:
            value, end = _DECODER.raw_decode(self._window, self._at)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._window) - 20
            if is_cut and self._has_more:
                raise LimitError(
                    f"A record in line {self._line():,} of {self.path} has more than "
                    f"{MAX_LINE_CHARACTERS:,} characters, the limit. Shorten it."
                ) from None
            self._at = error.pos
            raise self._not_json() from None
        self.last_size, self._at = end - self._at, end
        return value

    def _takes(self, mark: str) -> bool:
        is_next = self._next() == mark
        self._at += is_next
        return is_next

    def _next(self) -> str:
        """The next character that is no space. The window then has room for a whole record."""
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if not self._has_more or len(self._window) - self._at > MAX_LINE_CHARACTERS:
                return self._window[self._at : self._at + 1]
            self._text.lines_read = self._line() - 1
            more = self._text.characters(MAX_LINE_CHARACTERS)
            self._window, self._at, self._has_more = self._window[self._at :] + more, 0, bool(more)

    def _line(self) -> int:
        return self._text.lines_read + self._window.count("\n", 0, self._at) + 1

    def _not_json(self, line: int = 0) -> InputError:
        return InputError(
            f"Line {line or self._line():,} of {self.path} is not JSON. Mend or remove it."
        )


def _decoded(lines: list[str]) -> list[Any] | None:
    """The value in each line that is not blank. As one array, they share the strings of keys."""
    filled = list(filter(str.strip, lines))
    try:
        values: list[Any] = json.loads(f"[{','.join(filled)}]")
    except (ValueError, RecursionError):
        return None
    return values if len(values) == len(filled) else None


def _flat(record: dict[str, Any], prefix: str, cells: dict[str, Any]) -> dict[str, Any]:
    for key, value in record.items():
        if type(value) not in _NESTED:
            cells[prefix + key] = value
        elif type(value) is dict:
            _flat(value, f"{prefix}{key}.", cells)
        else:
            cells[prefix + key] = [json.dumps(x) if type(x) in _NESTED else x for x in value]
    return cells
