"""Whatever goes wrong while a source is read becomes a plain refusal that names it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphclust.errors import GraphClustError, InputError, LimitError, ParameterError


@contextmanager
def refusing(source: Path | str) -> Iterator[None]:
    """``source`` is a file, or words for a column in memory."""
    try:
        yield
    except GraphClustError as error:
        name = source.name if isinstance(source, Path) else source
        if name in str(error) or isinstance(error, ParameterError):
            raise
        raise type(error)(f"Cannot read {source}. {error}") from error
    except UnicodeError as error:
        raise not_text(source) from error
    except MemoryError as error:
        raise LimitError(f"Cannot read {source}: it needs more memory than there is.") from error
    except Exception as error:
        # A library's message may quote a cell, so it is passed on only if it is plain words.
        said = str(getattr(error, "strerror", None) or error).rstrip(".")
        cause = said if re.fullmatch(r"[A-Za-z ,.()/-]{9,120}", said) else "it seems to be damaged"
        remedy = "that the file is whole" if isinstance(source, Path) else "its cells"
        raise InputError(f"Cannot read {source}: {cause}. Check {remedy}.") from error


def not_text(source: Path | str) -> InputError:
    return InputError(
        f"{source} is in no format that graphclust reads, nor text in a common encoding. "
        "If it is text, name its encoding with --encoding."
    )
