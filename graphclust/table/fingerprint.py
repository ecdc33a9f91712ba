"""Hashes by which a store knows a table again, and the files that it was read from."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.table.cells import as_text, cell_type, plain, run_together
from graphclust.table.columns import MISSING, code_type, count_codes, recode
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Outline
from graphclust.threads import in_threads, spans

# Changing any of these changes every stored fingerprint.
_ROWS_AT_ONCE = 1 << 20
_HEAD_ROWS = 4096
_FEW_IN_HEAD = 2048


def fingerprint(table: Outline) -> str:
    """A hash of the headers and cells, whatever scales and values reading made of them.

    Of rows that stay on Dask a store keeps only the count of each value, so those are hashed.
    """
    if isinstance(table, EncodedTable):
        digests = in_threads(_column_digest, zip(table.headers, table.file_cells(), strict=True))
        return "cells-" + hashlib.sha256(b"".join(digests)).hexdigest()
    counts = [table.n_rows, [[each.name, each.values, each.supports] for each in table.schema]]
    return "counts-" + hashlib.sha256(json.dumps(counts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """A file's size, then the hash of its bytes. The size spares hashing most other files."""
    with path.open("rb") as file:
        return f"{path.stat().st_size}:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def is_among(path: Path, digests: Collection[str]) -> bool:
    size = path.stat().st_size
    has_twin = size > 0 and any(each.startswith(f"{size}:") for each in digests)
    return has_twin and file_digest(path) in digests


def _column_digest(column: tuple[str, pa.Array]) -> bytes:
    """Equal cells give equal digests, however they lie in memory."""
    header, cells = column
    digest = hashlib.sha256(json.dumps(header).encode())
    if len(_texts(plain(cells[:_HEAD_ROWS])).unique()) <= _FEW_IN_HEAD:
        # Cells that repeat are far quicker to hash as codes.
        cells, codes = _sorted_dictionary(cells)
        digest.update(codes.astype(codes.dtype.newbyteorder("<"), copy=False).data)
    for rows in spans(len(cells), _ROWS_AT_ONCE):
        texts = _texts(plain(cells[rows]))
        digest.update(pc.binary_length(texts).to_numpy().astype("<i8").data)
        digest.update(run_together(texts))
    return digest.digest()


def _texts(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cell_type(cells)):
        # Their bits, as libraries change how they print fractions.
        cells = cells.cast(pa.float64()).view(pa.int64())
    return as_text(cells).fill_null("")


def _sorted_dictionary(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct texts that occur, in order, and each row's place among them; -1 if blank."""
    if not pa.types.is_dictionary(cells.type):
        cells = pc.dictionary_encode(_texts(cells))
    codes = np.asarray(cells.indices.fill_null(MISSING) if cells.null_count else cells.indices)
    texts = _texts(cells.dictionary)
    occurs = pc.and_(pa.array(count_codes(codes, len(texts)) > 0), pc.not_equal(texts, ""))
    distinct = texts.filter(occurs).unique().sort()
    places = np.asarray(pc.index_in(texts, distinct).fill_null(MISSING))
    return distinct, recode(codes, places.astype(code_type(len(distinct))))
