"""A table's rows as a layer: a Record node for each, joined to its values and its clusters."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from graphclust.errors import LimitError
from graphclust.result import Run
from graphclust.stores.base import Content, Layer, Root, Store, intact
from graphclust.stores.schema.elements import BATCH, Vocabulary, nodes, relationships, with_ids
from graphclust.table.cells import plain, trimmed_text
from graphclust.table.rows import EncodedTable
from graphclust.threads import spans

MAX_RECORD_CELLS = 100_000_000
MAX_MEMBERSHIPS = 100_000_000


def records_layer(
    root: Root, table: EncodedTable, vocabulary: Vocabulary, runs: Iterable[Run]
) -> Layer:
    """The records, as members of the clusters of ``runs``."""
    cells = sum(sum(attribute.supports) for attribute in table.schema)
    if cells > MAX_RECORD_CELLS:
        raise LimitError(
            f"Records need a relationship for each of {cells:,} cells, and the limit is "
            f"{MAX_RECORD_CELLS:,}. Leave out --records, or --ignore some columns."
        )
    return Layer(root, _contents(root, table, vocabulary, runs))


def stored_memberships(store: Store, run: Root) -> int:
    """How many MEMBER_OF relationships a stored run has, or would have with records."""
    with intact(store, run):
        return sum(store.node_values(run.id, "Cluster", "support").values())


def check_memberships(name: str, stored: Mapping[str, int], n_new: int = 0) -> None:
    """Refuse too many for one data set. ``stored`` has each stored run's, by its id."""
    if (total := sum(stored.values()) + n_new) <= MAX_MEMBERSHIPS:
        return
    if n_new >= max(stored.values(), default=0):
        advice = (
            "Find fewer clusters, as with a higher min_share or min_support, or leave out "
            "--records. If the data set has records already, load its file under another --name"
        )
    else:
        largest = max(stored, key=stored.__getitem__)
        advice = f"Do without --records, or drop {largest}, which has {stored[largest]:,} of them"
    raise LimitError(
        f"The records of {name!r} would need {total:,} relationships to their clusters, and the "
        f"limit is {MAX_MEMBERSHIPS:,}. {advice}."
    )


def memberships(records_id: str, run: Run) -> Iterator[Content]:
    """A run's MEMBER_OF. They are in the layer of the run or of the records, whichever is later."""
    members = (
        (_record_id(records_id, tid), id_)
        for id_, cluster in with_ids(run.id, run.clusters)
        for tid in cluster.rows or ()
    )
    return relationships("Record", "MEMBER_OF", "Cluster", members)


def _record_id(records_id: str, tid: int) -> str:
    return f"{records_id}.{tid}"


def _keys(cells: pa.Array) -> list[str | None]:
    return [text or None for text in trimmed_text(plain(cells)).to_pylist()]


def _contents(
    root: Root, table: EncodedTable, vocabulary: Vocabulary, runs: Iterable[Run]
) -> Iterator[Content]:
    yield from relationships(
        "Dataset", "HAS_RECORDS", "RecordSet", [(vocabulary.dataset_id, root.id)]
    )
    keys = next((each.own_cells() for each in table.columns if each.attribute.role == "id"), None)
    value_ids = [vocabulary.value_ids(position) for position in range(len(table.columns))]
    for rows in spans(table.n_rows, BATCH):
        tids = range(rows.start, rows.stop)
        ids = [_record_id(root.id, tid) for tid in tids]
        texts = [None] * len(ids) if keys is None else _keys(keys[rows])
        records = zip(ids, [root.properties["dataset"]] * len(ids), tids, texts, strict=True)
        yield from nodes("Record", records, "dataset", "tid", "key")
        held = (
            (ids[row], values[code])
            for values, column in zip(value_ids, table.columns, strict=True)
            for row, code in zip(*(each.tolist() for each in column.held_values(rows)), strict=True)
            if code in values
        )
        yield from relationships("Record", "HAS", "Value", held)
    for run in runs:
        yield from memberships(root.id, run)
