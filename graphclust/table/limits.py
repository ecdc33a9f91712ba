"""How large a table may be."""

import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import LimitError
from graphclust.wording import quoted

# Row positions are 32-bit in the bitmaps and kernels.
MAX_ROWS = 2_000_000_000
MAX_COLUMNS = 20_000
# In a clustered or label column. Ids, free text and numeric columns may have any number.
MAX_VALUES = 1_000_000
# Each option of a set is a variable, as a column is.
MAX_OPTIONS = MAX_COLUMNS
MAX_CELL_BYTES = 1_000_000
MAX_LINE_CHARACTERS = 16_000_000
# The Excel reader's own limit, which counts the blanks between cells.
MAX_SHEET_CELLS = 100_000_000


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise LimitError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, or check that rows and columns are not swapped."
        )
    if n_rows > MAX_ROWS:
        raise LimitError(f"The table has more than {MAX_ROWS:,} rows, the limit. Use a sample.")


def check_options(name: str, spellings: pa.Array) -> None:
    if (count := len(pc.utf8_lower(spellings).unique())) > MAX_OPTIONS:
        raise LimitError(
            f"Column {quoted(name)} has {count:,} options, and the limit for a set is "
            f"{MAX_OPTIONS:,}. Leave it out with --ignore, or keep only the commoner items."
        )
