"""What a user can say about how a table is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the decisions that reading makes. Each is also a command-line option."""

    label: str | None = None
    id: str | None = None
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    keep_case: tuple[str, ...] = ()
    ignore_case: tuple[str, ...] = ()
    header: bool = True
    skip_rows: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
