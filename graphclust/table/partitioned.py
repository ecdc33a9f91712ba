"""A table whose rows stay on Dask's workers.

Each part takes the same steps as a table in memory: read, tally, encode. Only the tallies of
distinct cells are combined, so that every part gets the same attributes.
"""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from graphclust.errors import InputError, LimitError
from graphclust.progress import phase
from graphclust.table.decisions import Decisions, quoted
from graphclust.table.encoded import Attribute, EncodedTable, Table, Total
from graphclust.table.files import check_same_columns, read_part
from graphclust.table.frames import read_frame
from graphclust.table.options import ReadOptions
from graphclust.table.parts import require_parts
from graphclust.table.raw import Distinct, RawColumn, Tally
from graphclust.table.reading import encode_like
from graphclust.table.roles import decide
from graphclust.table.writing import write_labelled

MAX_DISTINCT_CELLS = 20_000_000
# A column with more distinct cells than this is first judged by one in so many of them.
_MANY_CELLS = 1_000_000
_SAMPLED_ONE_IN = 100


@dataclass(eq=False)
class PartitionedTable(Table):
    """Each of ``parts`` is an `EncodedTable` that a worker keeps, and can remake if it is lost."""

    parts: Sequence[Delayed]
    columns: tuple[Attribute, ...]
    n_rows: int
    options: ReadOptions

    @property
    def schema(self) -> tuple[Attribute, ...]:
        return self.columns

    def total(
        self,
        measure: Callable[[EncodedTable], Total],
        combine: Callable[[Total, Total], Total] = operator.add,
    ) -> Total:
        return _fold(combine, _on_each(measure, self.parts)).compute()

    def write_labelled(
        self, label: Callable[[EncodedTable], NDArray[np.integer]], folder: Path
    ) -> None:
        """Have the workers write each part with its labels. The folder appears when it is whole."""
        with TemporaryDirectory(prefix=".graphclust-", dir=folder.parent) as scratch:
            draft = Path(scratch, folder.name).resolve()
            draft.mkdir()
            paths = (draft / f"part-{number:05}.parquet" for number in range(len(self.parts)))
            dask.compute(
                *map(delayed(write_labelled), self.parts, _on_each(label, self.parts), paths)
            )
            draft.replace(folder)


def read_partitioned(source: Any, options: ReadOptions = ReadOptions()) -> PartitionedTable:  # noqa: B008
    """Encode a Dask DataFrame, or the files of a folder or pattern, where the workers are."""
    with phase("Reading the parts"):
        parts = dask.persist(*_read_parts(source, options))
        outlines = dask.compute(*_on_each(_Part.outline, parts))
        check_same_columns({each.origin: list(each.sizes) for each in outlines if each.sizes})
        filled = [part for part, outline in zip(parts, outlines, strict=True) if outline.n_rows]
        if not filled:
            raise InputError("The table has no rows. Give it at least one.")
        sizes: Counter[str] = Counter()
        decisions = Decisions()
        for outline in outlines:
            sizes.update(outline.sizes)
            decisions.update(outline.decisions)
        options.check_columns(sizes)

        large = [name for name in sizes if sizes[name] > _MANY_CELLS]
        decided = _decide(filled, large, options, decisions, sample=True)
        decided |= _decide(filled, [n for n in sizes if n not in decided], options, decisions)
        decisions.report()
        schema = tuple(decided[name] for name in sizes)
        encoded = _on_each(partial(_Part.encode, schema=schema, options=options), filled)
        n_rows = sum(outline.n_rows for outline in outlines)
        return PartitionedTable(dask.persist(*encoded), schema, n_rows, options)


@dataclass(frozen=True)
class _Outline:
    origin: Path | str
    n_rows: int
    sizes: dict[str, int]  # each column's distinct cells
    decisions: Decisions


@dataclass(frozen=True)
class _Part:
    origin: Path | str
    raws: list[RawColumn]
    decisions: Decisions

    def outline(self) -> _Outline:
        sizes = {raw.name: len(raw.distinct.cells) for raw in self.raws}
        n_rows = len(self.raws[0].codes) if self.raws else 0
        return _Outline(self.origin, n_rows, sizes, self.decisions)

    def tallies(self, names: set[str], sample: bool) -> dict[str, Tally]:
        tallies = {raw.name: raw.tally() for raw in self.raws if raw.name in names}
        return {name: _sampled(each) for name, each in tallies.items()} if sample else tallies

    def encode(self, schema: tuple[Attribute, ...], options: ReadOptions) -> EncodedTable:
        return encode_like(self.raws, schema, options)


def _on_each(work: Callable[[Any], object], parts: Sequence[Delayed]) -> list[Delayed]:
    # Its own task, so that a model or vocabulary in `work` is sent once and not with every part.
    shared = delayed([work], traverse=False)[0]
    return [delayed(operator.call)(shared, part) for part in parts]


def _fold(combine: Callable[[Any, Any], object], items: Sequence[Delayed]) -> Delayed:
    """Combine as a tree, so that no worker gathers everything."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return delayed(combine)(_fold(combine, items[:half]), _fold(combine, items[half:]))


def _read_parts(source: Any, options: ReadOptions) -> list[Delayed]:
    if isinstance(source, str | PathLike):
        folder = Path(source).resolve() if Path(source).is_dir() else None
        read = delayed(partial(_read_file, folder=folder, options=options))
        return [read(path.resolve()) for path in require_parts(source)]
    return [delayed(_read_partition)(*each) for each in enumerate(source.to_delayed())]


def _read_file(path: Path, folder: Path | None, options: ReadOptions) -> _Part:
    decisions = Decisions()
    return _Part(path, read_part(path, options, decisions, folder), decisions)


def _read_partition(number: int, frame: pd.DataFrame) -> _Part:
    decisions = Decisions()
    return _Part(f"partition {number}", read_frame(frame, decisions), decisions)


def _decide(
    parts: Sequence[Delayed],
    names: list[str],
    options: ReadOptions,
    decisions: Decisions,
    *,
    sample: bool = False,
) -> dict[str, Attribute]:
    """Decide on a worker. A sample settles only the columns whose values are not needed."""
    if not names:
        return {}
    tallies = _on_each(partial(_Part.tallies, names=set(names), sample=sample), parts)
    work = partial(_decide_all, options=options, sample=sample)
    attributes, made = delayed(work)(_fold(_add_tallies, tallies)).compute()
    decisions.update(made)
    return attributes


def _decide_all(
    tallies: dict[str, Tally], options: ReadOptions, sample: bool
) -> tuple[dict[str, Attribute], Decisions]:
    attributes, decisions = {}, Decisions()
    for name, tally in tallies.items():
        own = Decisions()
        attribute = decide(tally, options, own)
        is_told = name == options.id or name in options.ignore
        is_plain_id = attribute.kind == "aside" and set(tally.counts) == {1}
        if not sample or is_told or is_plain_id:
            attributes[name] = attribute
            decisions.update(own)
    return attributes, decisions


def _sampled(tally: Tally) -> Tally:
    """The same share of the distinct cells in every part, so that a repeated one still repeats."""
    hashes = pd.util.hash_array(tally.distinct.texts.to_numpy(zero_copy_only=False))
    kept = hashes % _SAMPLED_ONE_IN == 0
    # A cell that fills many rows may be missed by the hash, and shows that this is no id.
    kept[np.argsort(tally.counts)[-1:]] = True
    counts = tally.counts[kept]
    n_rows = tally.n_rows - tally.counts.sum() + counts.sum()
    return replace(
        tally, distinct=Distinct(tally.distinct.cells.filter(kept)), counts=counts, n_rows=n_rows
    )


def _add_tallies(left: dict[str, Tally], right: dict[str, Tally]) -> dict[str, Tally]:
    tallies = {name: left[name] + right[name] for name in left}
    for name, tally in tallies.items():
        if len(tally.counts) > MAX_DISTINCT_CELLS:
            raise LimitError(
                f"Column {quoted(name)} has over {MAX_DISTINCT_CELLS:,} distinct cells, the limit "
                "on Dask. Round it, or leave it out with --ignore."
            )
    return tallies
