"""How large a table may be."""

import pyarrow as pa

from graphclust.errors import LimitError
from graphclust.wording import quoted

# Row positions are 32-bit in the bitmaps and kernels.
MAX_ROWS = 2_000_000_000
MAX_COLUMNS = 20_000
# In a clustered or label column. Ids, free text and numeric columns may have any number.
MAX_VALUES = 1_000_000
# In a set. Each is a string in memory.
MAX_OPTIONS = 50_000_000
MAX_CELL_BYTES = 1_000_000
MAX_LINE_CHARACTERS = 16_000_000
# A sheet, a record or a short row leaves blanks out, but each is a cell once it is read. So a small
# file may stand for this many cells, and for so many more with each of its bytes.
MAX_CELLS_OF_SMALL_FILE = 10_000_000
MAX_CELLS_A_BYTE = 100


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise LimitError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or check that rows and columns are not swapped."
        )
    if n_rows > MAX_ROWS:
        raise LimitError(f"The table has more than {MAX_ROWS:,} rows, the limit. Use a sample.")


def most_cells(n_bytes: int) -> int:
    return MAX_CELLS_OF_SMALL_FILE + MAX_CELLS_A_BYTE * n_bytes


def check_blanks(n_rows: int, n_columns: int, n_bytes: int) -> None:
    if n_rows * n_columns > most_cells(n_bytes):
        raise LimitError(
            f"{n_rows:,} rows of {n_columns:,} columns are nearly all blank, past the limit. "
            "Remove empty rows, or list what each row has in one column."
        )


def check_options(name: str, spellings: pa.Array) -> None:
    if (count := len(spellings)) > MAX_OPTIONS:
        raise LimitError(
            f"Column {quoted(name)} has {count:,} options, and the limit for a set is "
            f"{MAX_OPTIONS:,}. Leave it out with --ignore, or keep only the commoner items."
        )
