"""From what a command is told to read, to the data set that it works on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as replace_fields
from functools import partial
from typing import TYPE_CHECKING, Any

from graphclust.errors import InputError, ParameterError, StoreError
from graphclust.reading.source import Source
from graphclust.reading.tables import read_whole
from graphclust.sources import source_of
from graphclust.sources.codebooks import with_codebook_read
from graphclust.sources.files import Files
from graphclust.sources.graphs import Graph
from graphclust.sources.stored import Stored
from graphclust.sources.tables import ReadTable
from graphclust.stores import address_of
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_options, stored_outline
from graphclust.stores.subject import Subject, subject_for
from graphclust.table.basis import Basis, Where
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin
from graphclust.table.schema import Outline
from graphclust.wording import suggest
from graphclust.workspace.deliveries import Delivery

if TYPE_CHECKING:
    from graphclust.algorithms import Clusterer

# What a data set holds only as a default for its runs.
_DEFAULTS = ("weight", "weight_kind", "where")
_SCHEMES = ("neo4j", "bolt")


class Input:
    """A command's source, its reading options, and the name of its data set.

    ``target`` is a property that the command will write, and so must not read.
    """

    def __init__(
        self,
        store: Store,
        given: Any,
        name: str | None,
        keywords: Mapping[str, Any],
        target: str | None = None,
    ) -> None:
        options = dict(keywords)
        via = options.pop("via", None) or ()
        via = tuple(sorted(set(map(str, [via] if isinstance(via, str) else via))))
        part = Origin(options.pop("nodes", None), options.pop("cypher", None), via=via)
        self._store, self._options = store, with_codebook_read(ReadOptions.of(**options))
        if part != Origin(None, None) or _is_address(given):
            self.source: Source = _graph(store, given, part, target)
        else:
            self.source = _source(store, given, name)
        self._name = self.source.name if name is None else name

    def distribute(self, estimator: "Clusterer", *, needs_rows: bool) -> None:
        """Have Dask's workers read the source, and keep its rows."""
        estimator._check_distributes()
        if needs_rows:
            raise ParameterError(
                "--records, --use, --where, --outcome and --like need the rows, which Dask keeps."
            )
        self.source.is_distributed = True

    def table(self) -> Outline:
        """Read the source, unless it has been read and no codebook changes that."""
        source, options = self.source, self._options
        if source.is_distributed:
            from graphclust.reading.on_dask import read_partitioned  # Dask is an extra.

            held = Index(self._store.roots()).datasets.get(self._name or "")
            return read_partitioned(
                source, options, stored_outline(self._store, held.dataset) if held else None
            )
        if isinstance(source, ReadTable) and not options.has_codebook:
            source.options_for(options)
            return source.table
        return read_whole(source, options)

    def subject(self, *, replace: bool, deliveries: Sequence[Delivery] = ()) -> Subject:
        """The data set, checked against the store and the deliveries. Nothing is stored yet."""
        source, name = self.source, self._name
        if not (isinstance(name, str) and name.strip()):
            raise ParameterError('The data set needs a name, such as --name "survey".')
        table = self.table()
        if isinstance(source, Stored) and table is source.table:
            if name != source.name or (replace and not any(d.may_replace for d in deliveries)):
                raise ParameterError(
                    f"--replace and --name go with a file or --codebook; {source} is stored."
                )
            return _checked(source.subject, deliveries)
        in_store = partial(subject_for, self._store, name, table, source.origin(table.options))
        try:
            subject = in_store(replace=replace)
        except StoreError as refusal:
            # It advises --replace, so it must also name all else that this would overwrite.
            try:
                _checked(in_store(replace=True), deliveries)
            except StoreError as other:
                raise StoreError(f"{other}\n{refusal}") from None
            raise
        return _checked(subject, deliveries)

    def subject_and_basis(
        self,
        use: str | Iterable[str] | None,
        where: Where | None,
        *,
        replace: bool,
        deliveries: Sequence[Delivery] = (),
    ) -> tuple[Subject, Basis]:
        """`subject` for a run, whose weights and conditions are its own or else the data set's."""
        weight, kind, stored = self._options.weight, self._options.weight_kind, ReadOptions()
        held = Index(self._store.roots()).datasets.get(self._name or "")
        if held and not (replace or isinstance(self.source, ReadTable)):
            stored = stored_options(held.dataset)
        self._options = replace_fields(self._options, **{n: getattr(stored, n) for n in _DEFAULTS})
        subject = self.subject(replace=replace, deliveries=deliveries)
        defaults = subject.table.options
        if weight is None:
            weight, kind = defaults.weight, kind or defaults.weight_kind
        basis = Basis.of(use, defaults.where if where is None else where)
        return subject, Basis(basis.use, basis.where, weight or "", kind or "")


def check_defaults(subject: Subject) -> None:
    """Refuse a table without rows, or whose default conditions or weights no run could use."""
    options, rows = subject.table.options, subject.require_rows()
    if options.where or options.weight or options.weight_kind:
        from graphclust.algorithms.base import weighed

        table = Basis.of(None, options.where).applied_to(rows)
        weighed(table, options.weight or None, options.weight_kind)


def _source(store: Store, given: Any, name: str | None) -> Source:
    """A text names a file if there is one, and else a stored data set."""
    if given is None:
        if name is None:
            raise ParameterError("Give a file, a stored data set, --nodes or --cypher.")
        return Stored(store, name)
    source = source_of(given)
    if isinstance(given, str) and isinstance(source, Files) and not source.exists():
        if given not in (names := Index(store.roots()).datasets):
            advice = suggest(given, names) if names else "Check its name and the working folder."
            raise InputError(f"There is no file or data set {given!r}. {advice}")
        return Stored(store, given)
    return source


def _graph(store: Store, given: Any, part: Origin, target: str | None) -> Graph:
    """These messages never repeat the source, which may hold a password."""
    if part.via and part.nodes is None:
        raise ParameterError("--via reads the relationships of some nodes. Name them with --nodes.")
    if (part.nodes is None) == (part.cypher is None):
        raise ParameterError(
            "Say what to read of the graph, with only one of --nodes and --cypher."
        )
    if given is not None and not _is_address(given):
        raise ParameterError(
            "--nodes and --cypher read a graph. Give its address as the source, in the form "
            "'neo4j://HOST', or give no source to read the store's own."
        )
    return Graph(store, replace_fields(part, address=given and address_of(given)), target)


def _is_address(given: Any) -> bool:
    return isinstance(given, str) and given.lower().startswith(_SCHEMES) and "://" in given


def _checked(subject: Subject, deliveries: Sequence[Delivery]) -> Subject:
    for each in deliveries:
        each.check_subject(subject)
    return subject
