"""Reads JSON lines, or an array of objects. Nested keys become ``a.b``.

Arrow's reader refuses a key whose type changes from line to line, as keys in logs do.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from graphclust.errors import InputError
from graphclust.table.reading.formats.records import gather_records
from graphclust.table.reading.formats.text import Text
from graphclust.table.reading.raw import RawColumn

_START = re.compile(r'\s*(\[\s*)?\{\s*"(\\.|[^"\\])*"\s*:')


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(text: Text) -> list[RawColumn]:
    return gather_records(dict(_flat(record)) for record in _records(text))


def _records(text: Text) -> Iterator[dict[str, Any]]:
    is_lines = re.match(r"\s*\{.*\}\s*\n\s*\{", text.head)
    for document in filter(str.strip, text.lines()) if is_lines else [text.rest()]:
        try:
            found = json.loads(document)
        except (ValueError, RecursionError) as error:
            line = text.lines_read if is_lines else getattr(error, "lineno", 1)
            raise InputError(
                f"Line {line:,} of {text.path} is not JSON. Mend or remove it."
            ) from error
        if isinstance(found, dict) and not is_lines:
            found = _wrapped_records(found, text)
        for record in found if isinstance(found, list) else [found]:
            if not isinstance(record, dict):
                raise InputError(
                    f"{text.path} holds {str(record)[:40]!r} among its objects. Remove it."
                )
            yield record


def _wrapped_records(document: dict[str, Any], text: Text) -> list[Any]:
    """A service's answer has its records under one key."""
    lists = [each for each in document.values() if isinstance(each, list) and each]
    tables = [each for each in lists if isinstance(each[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if tables or all(isinstance(each, dict | list) for each in document.values()):
        raise InputError(
            f"{text.path} is one JSON object, and not one array of records. Save it with an "
            'object a row, as to_json(orient="records") does in pandas.'
        )
    return [document]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, [json.dumps(x) if isinstance(x, dict | list) else x for x in value]
        else:
            yield prefix + key, value
