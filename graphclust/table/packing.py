"""A column as bytes, and a table's content as a hash.

A packed column is an Arrow IPC stream, compressed with Zstandard. It has the field ``codes`` and,
where the column has them, ``numbers`` and ``cells``. Any Arrow library reads it.
"""

import hashlib
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.table.cells import as_text, cell_type, cells_of, plain, run_together
from graphclust.table.encoded import Attribute, Column, EncodedTable, code_type
from graphclust.threads import in_threads, spans

_ROWS_AT_ONCE = 1 << 20


def pack_column(column: Column) -> bytes:
    fields = {"codes": column.codes, "numbers": column.numbers, "cells": column.cells}
    packed = pa.table({name: field for name, field in fields.items() if field is not None})
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, packed.schema, options=options) as writer:
        writer.write_table(packed)
    return bytes(sink.getvalue())


def unpack_column(attribute: Attribute, data: bytes) -> Column:
    packed = pa.ipc.open_stream(data).read_all()
    fields = dict(zip(packed.column_names, packed.columns, strict=True))
    # Copies, because kernels would be compiled again for Arrow's read-only arrays.
    numbers = fields["numbers"].to_numpy().copy() if "numbers" in fields else None
    return Column(attribute, fields["codes"].to_numpy().copy(), numbers, fields.get("cells"))


def fingerprint(table: EncodedTable) -> str:
    """A hash of the cells, roles and vocabulary, whatever their layout in memory."""
    return hashlib.sha256(b"".join(in_threads(_column_digest, table.columns))).hexdigest()


def _column_digest(column: Column) -> bytes:
    attribute = column.attribute
    described = [attribute.name, attribute.kind, attribute.values, attribute.cuts]
    digest = hashlib.sha256(json.dumps([*described, attribute.ignores_case]).encode())
    little_endian = code_type(len(attribute.values)).newbyteorder("<")
    digest.update(np.ascontiguousarray(column.codes, little_endian).data)
    if column.cells is not None or column.numbers is not None:
        digest.update(_cells_digest(cells_of(column)))
    return digest.digest()


def _cells_digest(cells: pa.Array) -> bytes:
    if pa.types.is_floating(cell_type(cells)):
        # Their bits, as libraries change how they print fractions.
        cells = plain(cells).cast(pa.float64()).view(pa.int64())
    if pa.types.is_dictionary(cells.type):
        cells = pa.DictionaryArray.from_arrays(cells.indices, as_text(cells.dictionary), safe=False)
    digest = hashlib.sha256()
    for rows in spans(len(cells), _ROWS_AT_ONCE):
        texts = as_text(cells[rows]).fill_null("")
        digest.update(pc.binary_length(texts).to_numpy().astype("<i8").data)
        digest.update(run_together(texts))
    return digest.digest()
