"""Reads JSON lines, or an array of objects. Nested keys become ``a.b``.

Arrow's reader refuses a key whose type changes from line to line, as keys in logs do.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.table.cells import TEXT, from_series
from graphclust.table.columns import MISSING
from graphclust.table.limits import check_shape
from graphclust.table.reading.formats.text import Text
from graphclust.table.reading.raw import Distinct, RawColumn, concatenate, raw_column

_RECORDS_AT_ONCE = 20_000
_START = re.compile(r'\s*(\[\s*)?\{\s*"(\\.|[^"\\])*"\s*:')


def is_json(head: str) -> bool:
    return _START.match(head) is not None


def read_json(text: Text) -> list[RawColumn]:
    records, chunks, names = _records(text), [], dict[str, None]()
    while rows := [dict(_flat(record)) for record in islice(records, _RECORDS_AT_ONCE)]:
        keys = dict.fromkeys(key for row in rows for key in row)
        check_shape(0, len(names := names | keys))
        chunks.append((len(rows), {key: _column(key, rows) for key in keys}))

    def blank(name: str, n_rows: int) -> RawColumn:
        return RawColumn(name, Distinct(pa.array([], TEXT)), np.full(n_rows, MISSING, np.int8))

    columns = [
        concatenate([raws.get(name) or blank(name, n) for n, raws in chunks]) for name in names
    ]
    # An object that is null in some records is no column of its own.
    parents = {name.rpartition(".")[0] for name in names}
    return [each for each in columns if each.name not in parents or len(each.distinct.cells)]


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


def _column(key: str, rows: list[dict[str, Any]]) -> RawColumn:
    cells = [row.get(key) for row in rows]
    if any(isinstance(cell, list) for cell in cells):
        cells = [cell if isinstance(cell, list | None) else [cell] for cell in cells]
    return raw_column(key, from_series(pd.Series(cells, dtype=object)))
