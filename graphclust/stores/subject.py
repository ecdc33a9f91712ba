"""The data set that a command works on, and whether it reuses or replaces a stored one."""

from dataclasses import dataclass

from graphclust.errors import RowsOnDaskError, StoreError
from graphclust.progress import notice
from graphclust.stores import migrations
from graphclust.stores.base import DamagedError, Root, Store
from graphclust.stores.index import DatasetRoots, Index
from graphclust.stores.schema import datasets
from graphclust.stores.schema.origin import origin_of
from graphclust.table.fingerprint import fingerprint
from graphclust.table.origin import Origin
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Outline
from graphclust.wording import counted, listing, option_name, quoted


@dataclass(frozen=True)
class Subject:
    """The data set that a command works on, whether or not the store has it yet.

    ``may_replace`` lets it take the place of another that has its name.
    """

    root: Root
    table: Outline
    is_stored: bool = False
    may_replace: bool = False
    can_be_renamed: bool = True

    @property
    def name(self) -> str:
        return self.root.dataset_name

    @property
    def rows(self) -> EncodedTable | None:
        return self.table if isinstance(self.table, EncodedTable) else None

    @property
    def sources(self) -> tuple[str, ...]:
        """The digests of the files that were just read."""
        return self.table.sources if isinstance(self.table, Table) else ()

    def require_rows(self) -> EncodedTable:
        if self.rows is None:
            raise RowsOnDaskError(repr(self.name))
        return self.rows


def stored_subject(store: Store, name: str) -> Subject:
    root = Index(store.roots()).dataset(name).dataset
    return Subject(root, datasets.stored_table(store, root), is_stored=True)


def subject_for(
    store: Store, name: str, table: Outline, origin: Origin | None, *, replace: bool
) -> Subject:
    """What a table that was just read stands for: the same data set in the store, or a new one.

    A stored one keeps the reading that it was stored with, as its runs depend on that.
    """
    new = Subject(datasets.dataset_root(name, table, origin), table, may_replace=replace)
    stored = Index(store.roots()).datasets.get(name)
    if stored is None or replaces(store, new, stored, any_reading=True):
        return new
    schema = datasets.stored_outline(store, stored.dataset).schema
    notice(f"Reusing the stored data set {name!r}: its content and options are the same.")
    if schema == table.schema:
        return Subject(stored.dataset, table, is_stored=True)
    fresh = {(each.name, each.role, each.values) for each in table.schema}
    if changed := [quoted(a.name) for a in schema if (a.name, a.role, a.values) not in fresh]:
        notice(
            f"It keeps its stored reading of {listing(changed, 3)}. "
            "To read the file afresh, give it another --name."
        )
    return Subject(stored.dataset, datasets.stored_table(store, stored.dataset), is_stored=True)


def replaces(
    store: Store, subject: Subject, stored: DatasetRoots, *, any_reading: bool = False
) -> bool:
    """Whether a subject differs from its stored namesake. An error if it may not replace it.

    A run fits only the reading that it was made on. Before there is a run, ``any_reading`` of the
    same cells with the same options will do.
    """
    difference = _difference(store, stored.dataset, subject, any_reading)
    if not difference or subject.may_replace:
        return bool(difference)
    if stored.dataset.is_damaged:
        raise DamagedError(stored.dataset)
    advice = "Use --replace to overwrite it"
    if stored.runs:
        advice += f" and delete its {counted(len(stored.runs), 'run')}"
    if subject.can_be_renamed:
        advice += ", or --name to keep both"
    if stored.runs and origin_of(stored.dataset) and origin_of(subject.root):
        advice += (
            ". To place today's nodes in its clusters, use `graphclust write-property --refresh`"
        )
    raise StoreError(f"{store.location} already has {stored.name!r}, with {difference}. {advice}.")


def _difference(store: Store, stored: Root, subject: Subject, any_reading: bool) -> str:
    """How a stored data set differs from a subject, in words. Empty if it does not."""
    if stored.is_damaged:
        return "damage"
    if (origin := origin_of(subject.root)) and origin != origin_of(stored):
        return "another source"
    options = datasets.stored_options(stored)
    if changed := options.differences(subject.table.options):
        return f"other options ({listing(list(map(option_name, changed)), 5)})"
    if (theirs := subject.root.properties["fingerprint"]) != stored.properties["fingerprint"]:
        theirs = theirs if migrations.is_comparable(theirs) else fingerprint(subject.table)
        if theirs != datasets.stored_fingerprint(store, stored):
            return "other content"
    has_codebook = options.has_codebook or subject.table.options.has_codebook
    if any_reading and not has_codebook:
        return ""
    if datasets.stored_outline(store, stored).schema == subject.table.schema:
        return ""
    return "another codebook" if has_codebook else "another reading of the same cells"
