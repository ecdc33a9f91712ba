"""Columns as an Arrow IPC stream, which any Arrow library reads."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa


def to_stream(columns: Mapping[str, Any], *, compress: bool = True) -> bytes:
    table, sink = pa.table(dict(columns)), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd" if compress else None, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_stream(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
