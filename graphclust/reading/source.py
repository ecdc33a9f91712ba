"""All that reading knows of where a table comes from. `graphclust.sources` has the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from graphclust.errors import ParameterError
from graphclust.reading.decisions import Decisions
from graphclust.reading.raw import RawColumn
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin


class Source(ABC):
    """Gives a table's columns as they are, before any decision. Only `columns` is required."""

    # What its data set is called by default.
    name: str | None = None
    # Whether it has a layout to guess, such as whether its first row is a header.
    has_layout = False
    # Whether its rows are plain lists, which may be baskets.
    has_list_rows = False
    # Whether its rows are one for each key already, if its options have ``group_by``.
    is_rolled_up = False
    # Whether Dask's workers read its `parts`.
    is_distributed = False

    def __str__(self) -> str:
        return "The table"

    @staticmethod
    def accepts(given: Any) -> bool:
        """Whether something that a user passes is of this kind, and so the constructor takes it."""
        return False

    @abstractmethod
    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        """Read it. This may be asked more than once while it is `opened`."""

    def opened(self) -> AbstractContextManager[object]:
        """Hold whatever `columns` and `digests` need."""
        return nullcontext()

    def options_for(self, given: ReadOptions) -> ReadOptions:
        """The options to read it with. Refuses those that cannot apply to it."""
        return given

    def parts(self) -> Sequence[Any]:
        """A source for each part, or a Dask task that gives one."""
        raise ParameterError("Dask's workers read only files and Dask DataFrames. Leave out Dask.")

    def digests(self) -> list[str]:
        """The `file_digest` of each file that it was read from."""
        return []

    def includes(self, path: Path) -> bool:
        """Whether writing there would change it."""
        return False

    def origin(self, options: ReadOptions) -> Origin | None:
        """Where in a graph its rows are, once they have been read with these options."""
        return None
