"""Encodes the columns of new rows as a run's features, or refuses them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from graphclust.arrays import Flags, Floats
from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.codes import (
    distinct_numbers,
    encode,
    encode_all,
    nearest_values,
    unseen_cells,
    with_unseen_numbers,
)
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.tick_boxes import encode_boxes
from graphclust.reading.new_rows import checks
from graphclust.reading.new_rows.matching import found_in, likely_meant, namesake
from graphclust.reading.new_rows.remedies import Remedies
from graphclust.reading.new_rows.respelling import as_mapped, as_written
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.table.cells import TEXT, coded
from graphclust.table.columns import Column
from graphclust.table.conditions import Conditions, bound_to, by_name
from graphclust.table.options import NewRowOptions, ReadOptions
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, Outline
from graphclust.wording import counted, listing, quoted


@dataclass(frozen=True)
class Expectations:
    """What a model knows of its rows, and can make of others.

    Attributes
    ----------
    counted : the features that bear on a row's label. None is all of them.
    may_lack : whether it can do without some of those.
    places_unseen : whether it takes a new number or date for the nearest that it has seen.
    tails : for each numeric feature, its quantiles at `TAILS`.
    where, schema : the conditions that its rows met, and the columns that those were chosen from.
    is_part : whether the rows are a part of a table, in which a column may well be blank.
    """

    counted: Collection[str] | None = None
    may_lack: bool = False
    places_unseen: bool = False
    tails: Mapping[str, Floats] = field(default_factory=dict)
    where: Conditions = field(default_factory=dict)
    schema: Sequence[Attribute] = ()
    is_part: bool = False


class NewRows(EncodedTable):
    """``chosen`` marks the rows that meet the run's conditions. It is None if they cannot tell."""

    chosen: Flags | None = None


class Encoding:
    """One table's. ``raws`` are its columns, and ``options`` the run's with its file's format."""

    def __init__(
        self,
        raws: list[RawColumn],
        fitted: Outline,
        given: NewRowOptions,
        options: ReadOptions,
        expected: Expectations,
        decisions: Decisions,
    ) -> None:
        self._raws, self._fitted, self._options = raws, fitted, options
        self._expected, self._decisions = expected, decisions
        self._remedies = Remedies(given, raws, fitted)
        self._found = found_in(raws, fitted, self._remedies.renamed, decisions)
        self._chosen = self._rows_chosen()
        self._judged = np.ones(len(raws[0].codes), bool) if self._chosen is None else self._chosen
        names = {each.name for each in fitted.attributes}
        self._counted = names if expected.counted is None else set(expected.counted)

    def table(self) -> NewRows:
        raws, absent, wanted = list(self._raws), self._absent(), {}
        blank = raw_column("", pa.nulls(len(self._judged), TEXT))
        for attribute in self._fitted.attributes:
            if attribute.name in absent:
                places = tuple(range(len(raws), len(raws) + len(attribute.in_file)))
                raws += [replace(blank, name=each.name) for each in attribute.in_file]
                wanted[places] = attribute
            else:
                places = tuple(self._found[each.name] for each in attribute.in_file)
                raws[places[0]], wanted[places] = self._as_written(attribute)
        table = encode_all(raws, wanted, self._options)
        columns, objections = list(table.columns), []
        for at, (places, attribute) in enumerate(zip(wanted, self._fitted.attributes, strict=True)):
            own = [raws[place] for place in places]
            if attribute.name not in absent:
                column = self._completed(own[0], self._raws[places[0]], columns[at])
                objections += self._objections(own, column)
                columns[at] = replace(column, attribute=attribute)
        if objections:
            raise InputError(
                f"The rows differ from the run's: {listing(objections, 5, '; ')}. Map such a "
                "column in a --codebook (a value to read_as, or a unit with times), go on "
                "without it by --ignore, or take it as it is by --accept."
            )
        layout = table.layout[: len(self._raws)]
        rows = NewRows(columns, table.n_rows, self._options, layout=layout, absent=absent)
        rows.chosen = self._chosen
        return rows

    def _own(self, attribute: Attribute) -> list[RawColumn]:
        """Its file's columns, if the rows have them all."""
        places = [self._found.get(each.name) for each in attribute.in_file]
        return [] if None in places else [self._raws[at] for at in places if at is not None]

    def _as_written(self, attribute: Attribute) -> tuple[RawColumn, Attribute]:
        entries, raw = self._remedies.entries(attribute, self._found), self._own(attribute)[0]
        times = entries[0].times if entries[0] else None
        tails = self._expected.tails.get(attribute.name)
        tails = None if tails is None else tails / (times or 1)
        mapped = as_mapped(attribute, entries)
        written = as_written(raw, mapped, tails, self._options, self._decisions)
        if not (entries[0] and times):
            return raw, written
        if written.notation not in MARKS:
            raise entries[0].refusal(f"The run's {quoted(attribute.name)} is no number.")
        numbers = (distinct_numbers(raw, written, self._options) * times).round(9)
        scaled = replace(raw, distinct=Distinct(pa.array(numbers, from_pandas=True)))
        return scaled, replace(attribute, notation=".", missing=())

    def _completed(self, raw: RawColumn, as_given: RawColumn, column: Column) -> Column:
        """Say which cells the fit has no value for, and make of them what the model can."""
        if raw is not as_given:
            cells = coded(as_given.codes, as_given.distinct.cells)
            column = replace(column, cells=pa.chunked_array([cells]))
        options = self._options
        if column.attribute.boxes or not (is_unseen := unseen_cells(raw, column, options)).any():
            return column
        placed, distances = nearest_values(raw, column, options)
        is_placed = is_unseen & np.isfinite(distances) & self._expected.places_unseen
        column = replace(column, novelty=np.where(is_unseen, distances, 0))
        for decision, rows in (
            (Decision.PLACED, is_placed),
            (Decision.UNSEEN, is_unseen & ~is_placed),
        ):
            if rows.any() and column.attribute.name in self._counted:
                self._decisions.add(decision, raw.name, counted(int(rows.sum()), "cell"))
        if is_placed.any():
            codes = np.where(is_placed, placed, column.codes)
            column = replace(column, codes=codes, cells=pa.chunked_array([column.own_cells()]))
        return with_unseen_numbers(raw, column, is_unseen, options)

    def _objections(self, raws: Sequence[RawColumn], column: Column) -> list[str]:
        attribute = column.attribute
        if attribute.name not in self._counted or self._remedies.accepts(attribute, self._found):
            return []
        tails = self._expected.tails.get(attribute.name)
        why = checks.why_other(raws, column, self._fitted.n_rows, tails, self._judged)
        return [f"{quoted(attribute.name)} {why}"] if why else []

    def _rows_chosen(self) -> Flags | None:
        empty = (Column(a, np.zeros(0, np.int8)) for a in self._expected.schema if a.values)
        chosen = np.ones(len(self._raws[0].codes), bool)
        for condition in bound_to(self._expected.where, by_name(empty), "to choose rows by"):
            if not (raws := self._own(attribute := condition.column.attribute)):
                return None
            mapped = as_mapped(attribute, self._remedies.entries(attribute, self._found))
            written = as_written(raws[0], mapped, None, self._options, Decisions())
            if attribute.boxes:
                column = encode_boxes(raws, written)
            else:
                column = encode(raws[0], written, self._options)
            chosen &= condition._replace(column=column).meets()
        return chosen

    def _absent(self) -> list[str]:
        """The features to do without. One that is wholly blank was not asked."""
        features, found = self._fitted.attributes, self._found
        ignored = [a.name for a in features if self._remedies.ignores(a, found)]
        wanted = [a for a in features if a.name in self._counted and a.name not in ignored]
        lacking = [a for a in wanted if not self._own(a)]
        blank = list(filter(self._is_blank, wanted))
        blank = [] if len(blank) == len(wanted) else blank
        for attribute in lacking:
            self._check_not_mistaken(attribute)
        if lacking or blank:
            self._report(lacking, blank, has_others=len(lacking + blank) < len(wanted))
        absent = {*ignored, *(each.name for each in blank)}
        return [each.name for each in features if each.name in absent or not self._own(each)]

    def _report(self, lacking: list[Attribute], blank: list[Attribute], has_others: bool) -> None:
        """A model that cannot do without these columns refuses the rows."""
        what = "lack" if not blank else "lack, or are blank in," if lacking else "are blank in"
        names = listing([quoted(each.name) for each in lacking + blank], 20)
        columns = (each for whole in lacking[:3] for each in whole.in_file)
        meant = ((each.name, likely_meant(self._raws, each, self._found)) for each in columns)
        hints = next(
            (f" Is {quoted(new)} meant for {quoted(old)}?" for old, new in meant if new), ""
        )
        hints += " --accept takes blanks for answers." if blank else ""
        if not (self._expected.may_lack and has_others):
            raise InputError(
                f"The rows {what} {names}, which the run used.{hints} Match a column to the run's "
                "in a --codebook, or go on without it by --ignore."
            )
        notice(
            f"The rows {what} {len(lacking + blank):,} of the run's {len(self._counted):,} "
            f"columns, so they are placed by the rest, and less surely: {names}.{hints}"
        )

    def _is_blank(self, attribute: Attribute) -> bool:
        if self._expected.is_part or self._remedies.accepts(attribute, self._found):
            return False
        raws = self._own(attribute)
        return bool(raws) and checks.is_blank(raws, attribute, self._fitted.n_rows, self._judged)

    def _check_not_mistaken(self, attribute: Attribute) -> None:
        """Refuse to go on in silence where the column may well be there."""
        for each in attribute.in_file:
            if (at := namesake(self._raws, each, self._found)) is not None:
                raise InputError(
                    f"{quoted(each.header)} was {quoted(each.name)} for the run, and is now "
                    f"{quoted(self._raws[at].name)}. Match the question in a --codebook, with "
                    "read_as, or go on without it by --ignore."
                )
        lacking = [each.name for each in attribute.in_file if each.name not in self._found]
        if len(lacking) < len(attribute.in_file):
            raise InputError(
                f"The rows lack {listing(list(map(quoted, lacking)), 5)}, of the tick boxes "
                f"of {quoted(attribute.name)}. Add each as a column, which may be blank, or "
                "go on without the question by --ignore."
            )
