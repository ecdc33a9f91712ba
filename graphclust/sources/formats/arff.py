"""Reads Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator

import numpy as np

from graphclust.errors import InputError
from graphclust.reading.raw import Distinct, Hints, RawColumn, gather_rows
from graphclust.sources.formats.text import Text
from graphclust.table.columns import recode
from graphclust.table.limits import check_blanks, check_shape
from graphclust.wording import counted

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")


def is_arff(head: str) -> bool:
    return re.match(r"(?:\s|%.*)*+@relation\s", head, re.IGNORECASE) is not None


def read_arff(text: Text) -> list[RawColumn]:
    lines = (each for line in text.lines() if (each := line.strip()) and each[0] != "%")
    names, listed = [], []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if (found := _ATTRIBUTE.match(line)) and (found[3] or "").lower() != "relational":
            names.append(_unquoted(found[1]))
            listed.append(list(map(_unquoted, _CELL.findall(found[2]))) if found[2] else [])
        elif not line.lower().startswith("@relation"):
            raise InputError(
                f"Line {text.lines_read:,} of {text.path} declares no plain attribute."
            )
    check_shape(0, len(names))
    # A sparse row leaves out zeros, and each attribute's first value.
    defaults = [values[0] if values else "0" for values in listed]
    rows = text.checked(_rows(lines, defaults, text))
    raws = gather_rows(names, rows) if names else []
    return [_in_order(raw, values) for raw, values in zip(raws, listed, strict=True)]


def _rows(lines: Iterator[str], defaults: list[str], text: Text) -> Iterator[list[str]]:
    n_bytes = 0
    for n_rows, line in enumerate(lines, 1):
        check_blanks(n_rows, len(defaults), n_bytes := n_bytes + len(line))
        yield _row(line, defaults, text)


def _row(line: str, defaults: list[str], text: Text) -> list[str]:
    if sparse := re.fullmatch(r"\{(.*)\}", line):
        pairs = (re.fullmatch(r"(\d+)\s+(.*)", cell.strip()) for cell in _CELL.findall(sparse[1]))
        cells = dict(enumerate(defaults)) | {int(p[1]): _unquoted(p[2]) for p in pairs if p}
        row = list(cells.values())
    else:
        row = list(map(_unquoted, _CELL.findall(line.rstrip(","))))
    if len(row) != len(defaults):
        raise InputError(
            f"Line {text.lines_read:,} of {text.path} has {counted(len(row), 'cell')}, but the "
            f"file declares {counted(len(defaults), 'attribute')}. Mend or remove it."
        )
    return row


def _in_order(raw: RawColumn, values: list[str]) -> RawColumn:
    places = {value: at for at, value in enumerate(values)}
    order = np.argsort([places.get(each, len(values)) for each in raw.distinct.words], stable=True)
    codes = recode(raw.codes, np.argsort(order).astype(raw.codes.dtype))
    hints = Hints(scale="nominal" if values else None, is_in_order=bool(values), missing=("?",))
    return RawColumn(raw.name, Distinct(raw.distinct.cells.take(order)), codes, hints)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell
