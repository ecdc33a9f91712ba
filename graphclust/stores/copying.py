"""Copies data sets, with their runs and records, from one store to another."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from graphclust.errors import StoreError
from graphclust.progress import notice, phase
from graphclust.stores.base import DamagedError, Root, Store
from graphclust.stores.changes import Added, Wanted, put_all
from graphclust.stores.index import DatasetRoots, Index
from graphclust.stores.revisions import Revisions
from graphclust.stores.schema.datasets import stored_table
from graphclust.stores.schema.records import check_memberships, stored_memberships
from graphclust.stores.schema.runs import stored_run
from graphclust.stores.subject import Subject
from graphclust.wording import listing

Read = TypeVar("Read")


def copy(source: Store, target: Store, names: Iterable[str], *, replace: bool) -> list[Added]:
    """Copy data sets, as one change. What is damaged is left out, and then named in an error."""
    index, copied_runs = Index(source.roots()), Index(target.roots()).runs
    chosen = [index.dataset(name) for name in names] or index.datasets.values()
    damage: dict[str, DamagedError] = {}

    def undamaged(read: Callable[[Root], Read], roots: Iterable[Root]) -> Iterator[Read]:
        for root in roots:
            try:
                yield read(root)
            except DamagedError as error:
                damage[root.id] = error

    def fetch(stored: DatasetRoots) -> Wanted | None:
        with phase(f"Copying {stored.name}"):
            for table in undamaged(partial(stored_table, source), [stored.dataset]):
                runs = list(undamaged(partial(stored_run, source, table), stored.runs))
                revisions = {run.id: Revisions(source, index.runs[run.id]) for run in runs}
                subject = Subject(stored.dataset, table, may_replace=replace, can_be_renamed=False)
                return Wanted(subject, runs, bool(stored.records), revisions)
        return None

    # Refuse too many memberships now, not after the data sets before them have been written.
    for stored in (each for each in chosen if each.records):
        lacking = (run for run in stored.runs if run.id not in copied_runs)
        sizes = undamaged(lambda run: (run.id, stored_memberships(source, run)), lacking)
        check_memberships(stored.name, dict(sizes))
    added = put_all(target, {each.name: partial(fetch, each) for each in chosen})
    linked = source.users_graph.linked_runs() if source.users_graph else {}
    if left := [run.id for each in chosen for run in each.runs if run.id in linked]:
        notice(
            f"The links of {listing(left, 3)} to your nodes stay in {source.location}. In a store "
            "that has those nodes too, `graphclust write-links` writes them."
        )
    if damage:
        copied = [f"Copied {each} to {target.location}." for each in added]
        raise StoreError("\n".join([*copied, *(f"Not copied: {e}" for e in damage.values())]))
    return added
