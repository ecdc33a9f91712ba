"""A table that has been read already. A codebook has its cells read again."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from graphclust.errors import ParameterError, RowsOnDaskError
from graphclust.reading.codebook.listing import codebook_of
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decisions
from graphclust.reading.names import known_names
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import Distinct, Hints, RawColumn, raw_column
from graphclust.reading.source import Source
from graphclust.table.cells import TEXT
from graphclust.table.codebook import AS_MISSING, SINGLE_ROLES, Codebook, Entry, ValueRow
from graphclust.table.columns import MISSING, Column, Form, code_type
from graphclust.table.options import FileFormat, ReadOptions
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Outline
from graphclust.wording import option_name

# The options that found the cells in a file. Only the file can be read with others.
LAYOUT = {each.name for each in fields(FileFormat)} - {"decimal", "date_order", "as_of"}
LAYOUT |= {"baskets"}
# So did those that made its rows.
_FIXED = (*LAYOUT, "group_by", "spend", "as_of", "roll_up")
# The options that still hold beside a codebook. What the others said is in the schema.
_LASTING = (*_FIXED, "decimal", "date_order", "missing", "keep", "weight_kind", "where")


class ReadTable(Source):
    """What `read_table` returned. Whatever a codebook leaves out stays as it was decided."""

    is_rolled_up = True

    def __init__(self, table: Outline) -> None:
        self.table = table

    @staticmethod
    def accepts(given: Any) -> bool:
        return isinstance(given, Table)

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        if not isinstance(self.table, EncodedTable):
            raise RowsOnDaskError(str(self))
        return [raw for column in self.table.columns for raw in _raws(column)]

    def options_for(self, given: ReadOptions) -> ReadOptions:
        if isinstance(self.table, Table) and self.table.weight_kind:
            raise ParameterError("A store keeps weights as a column. Name it with --weight.")
        own, given = self.table.options, given.with_columns(known_names(self.table.schema))
        said = {name: x for name, x in vars(given).items() if x != getattr(ReadOptions, name)}
        for name in replace(own, codebook=None).differences(replace(given, codebook=None)):
            if name in said and (name in _FIXED or not given.has_codebook):
                raise ParameterError(
                    f"{self} has been read, with other options than this {option_name(name)}. "
                    "Read its source again, or change its columns with --codebook."
                )
        codebook = self._completed(cast(Codebook, given.codebook or ()))
        lasting = {name: getattr(own, name) for name in _LASTING}
        if not any(each.role == "weight" for each in codebook):
            del lasting["weight_kind"]
        # A cell that was missing everywhere may now be a value in some columns.
        kept = Distinct(pa.array([value for each in codebook for value in each.kept], TEXT))
        freed = {each for each in own.missing if kept.named([each]).any()}
        lasting["missing"] = set(own.missing) - freed
        codebook = tuple(_with_missing(each, freed) for each in codebook)
        return replace(ReadOptions(**lasting | said), codebook=codebook)

    def digests(self) -> list[str]:
        return list(self.table.sources if isinstance(self.table, Table) else ())

    def _completed(self, codebook: Codebook) -> Codebook:
        """The codebook, with the earlier decisions for all that it leaves out."""
        schema = self.table.schema
        known = known_names(schema) | {each.name: [each.name] for each in schema}
        names = matched((each.column for each in codebook), known)
        taken = {each.role for each in codebook}.intersection(SINGLE_ROLES)
        earlier = {
            each.column: replace(each, role=None) if each.role in taken else each
            for each in codebook_of(schema)
        }
        questions = {box.name: each.name for each in schema for box in each.boxes}
        entries = []
        for entry in codebook:
            columns = known.get(names.get(entry.column, ""), [])
            before = [earlier.pop(questions.get(each, each), None) for each in columns]
            is_one_column = len(columns) == 1 and columns[0] not in questions
            entries.append(_over(entry, before[0]) if is_one_column and before[0] else entry)
        return (*entries, *earlier.values())


def _over(entry: Entry, earlier: Entry) -> Entry:
    """An entry with no scale amends the earlier one. One that has a scale says everything."""
    if entry.scale == earlier.scale == "text" and entry.role in ("feature", "profile"):
        return replace(entry, scale=None)  # Only its role was edited, to bring the column back.
    if entry.scale or earlier.scale == "text":
        return entry
    gives_order = any(not row.read_as for row in entry.values)
    rows = {row.value: row for row in (*(() if gives_order else earlier.values), *entry.values)}
    said = {name: value for name, value in vars(entry).items() if value is not None}
    return replace(replace(earlier, **said), values=tuple(rows.values()))


def _with_missing(entry: Entry, cells: set[str]) -> Entry:
    listed = Distinct(pa.array([row.value for row in entry.values], TEXT))
    rows = (ValueRow(each, AS_MISSING) for each in sorted(cells) if not listed.named([each]).any())
    return replace(entry, values=(*entry.values, *rows))


def _raws(column: Column) -> Iterator[RawColumn]:
    """The file's columns, with as much of what it declared as the attribute still shows."""
    attribute = column.attribute
    mark = attribute.notation if attribute.notation in MARKS else "."
    forms = column.forms or (dict[Form, pa.Array](),) * len(attribute.in_file)
    for own, cells, form in zip(attribute.in_file, column.file_cells(), forms, strict=True):
        if pa.types.is_dictionary(cells.type):
            codes = np.asarray(cells.indices.fill_null(MISSING), code_type(len(cells.dictionary)))
            raw = RawColumn(own.name, Distinct(cells.dictionary), codes)
        else:
            raw = raw_column(own.name, cells)
        hints = Hints(own.header, mark=mark, are_dates=attribute.scale == "date")
        yield replace(raw, hints=hints, forms=form)
