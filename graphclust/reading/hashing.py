"""Counts the different texts among many, in eight bytes each however long they are."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.compiled import kernel
from graphclust.table.cells import TEXT

# The constants of the FNV-1a hash.
_OFFSET_BASIS = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)


def count_texts(texts: pa.Array) -> int:
    """``texts`` has no nulls. Two of them count as one if their 64-bit hashes are the same."""
    texts = texts.cast(TEXT)
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(memoryview(offsets).toreadonly(), np.int64)[texts.offset :]
    hashes = np.empty(len(texts), np.uint64)
    _hash(np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8), ends, hashes)
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + 1


@kernel
def _hash(data: NDArray[np.uint8], ends: NDArray[np.int64], hashes: NDArray[np.uint64]) -> None:
    for text in range(len(hashes)):
        value = _OFFSET_BASIS
        for place in range(ends[text], ends[text + 1]):
            value = (value ^ np.uint64(data[place])) * _PRIME
        hashes[text] = value
