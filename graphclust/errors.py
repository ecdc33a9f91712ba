"""Errors that a user can act on. Each message names the cause and the remedy in a line or two."""

import sys
from typing import Any

from graphclust.messages import Message


class GraphClustError(Exception):
    """The base of every error that the command line prints without a traceback."""

    def __init__(self, message: str = "") -> None:
        # One that quotes the error being handled keeps that one's flags.
        if isinstance(quoted := sys.exception(), GraphClustError):
            message = message.replace(str(quoted), Message(quoted.args[0]).written)
        super().__init__(Message(message))

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickled, it skips the constructor, to which a subclass passes part of a message."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class InputError(GraphClustError, ValueError):
    """A file or table cannot be read, or written, as asked."""


class ParameterError(GraphClustError, ValueError):
    """A parameter or option has a value that makes no sense."""


class LimitError(GraphClustError, ValueError):
    """The job is past a documented limit."""


class StoreError(GraphClustError):
    """The store cannot be opened, read or changed as asked."""


class QueryError(StoreError):
    """A Cypher query failed or was refused."""


class RowsOnDaskError(StoreError, InputError):
    """Something needs rows that only Dask's workers had."""

    def __init__(self, whose: str) -> None:
        super().__init__(
            f"The rows of {whose} stayed on a Dask cluster. Label them with predict, name their "
            "files again with --scheduler, or load them under another --name."
        )
