"""Joins a run's clusters to the nodes that its rows were read from, and to what those share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from graphclust.errors import InputError, LimitError, ParameterError
from graphclust.progress import phase
from graphclust.reading.source import Source
from graphclust.result import Run
from graphclust.sources.graphs import Graph
from graphclust.stores.base import DamagedError, Store
from graphclust.stores.index import Index
from graphclust.stores.neo4j.links import Links, keeping_ids, write_links
from graphclust.stores.neo4j.write_lock import write_locked
from graphclust.stores.schema.origin import Linked, origin_of
from graphclust.stores.schema.records import MAX_MEMBERSHIPS
from graphclust.stores.subject import Subject
from graphclust.table.origin import Origin
from graphclust.table.rows import EncodedTable
from graphclust.wording import quoted
from graphclust.workspace.deliveries import Delivery
from graphclust.workspace.fitting import model_of
from graphclust.workspace.labelling import confidence
from graphclust.workspace.todays_nodes import TodaysNodes, marks
from graphclust.workspace.write_back import keys_of


class NodeLinks(Delivery):
    """IN_CLUSTER and SHARES. A relationship lies in one database, so that must be the store."""

    outcome: Linked

    def __init__(self, store: Store) -> None:
        self._store, self._opened = store, ExitStack()
        self._source: Graph | None = None

    def check(self, source: Source | None) -> None:
        if source and source.is_distributed:
            raise ParameterError("Dask's workers read files, not the graph. Leave out Dask.")
        if not isinstance(source, Graph):
            return
        if self._store.users_graph is None:
            raise ParameterError(
                f"Links need the clusters in the same database as your nodes, and the store "
                f"{self._store.location} is a file. Give that server as --store neo4j://HOST."
            )
        # The nodes that are about to be read then need not be read again.
        self._ids_hold = self._opened.enter_context(keeping_ids(self._store.users_graph.connection))
        self._source = source

    def check_subject(self, subject: Subject) -> None:
        origin, rows = origin_of(subject.root), subject.require_rows()
        if origin is None:
            raise ParameterError(
                f"{subject.name!r} was not read from the graph, so it has no nodes to link to. "
                "Read it with --nodes or --cypher, or store its rows as nodes with --records."
            )
        self._check_database(subject, origin)
        if origin.key:
            keys_of(rows)
        elif origin.cypher:
            raise ParameterError(
                "The query does not show which of your nodes its rows are. Give --id a property "
                "of theirs, and return the node itself, as in MATCH (c:Customer) RETURN c."
            )
        self._origin = origin

    @contextmanager
    def writing(self, subject: Subject, run: Run) -> Iterator[None]:
        if (n_members := sum(each.support for each in run.clusters)) > MAX_MEMBERSHIPS:
            raise LimitError(
                f"The clusters would need {n_members:,} links to their nodes, and the limit is "
                f"{MAX_MEMBERSHIPS:,}. Find fewer, as with a higher min_share or min_support."
            )
        yield
        assert self._store.users_graph  # as checked
        connection, table = self._store.users_graph.connection, subject.require_rows()
        # The lock is an open transaction too, so the ids that are read under it hold.
        with write_locked(connection) as lock:
            if (root := Index(self._store.roots()).run(run.id)).is_damaged:
                raise DamagedError(root)
            source = self._source if self._source and self._ids_hold() else None
            nodes = TodaysNodes(self._store, self._origin, table, source)
            if (nodes.places < 0).all():
                raise InputError(
                    f"No link was written: none of the nodes of {subject.name!r} was found in "
                    f"{self._store.location}. Cluster today's nodes, with --replace."
                )
            members = _Members(run, table, nodes)
            shares, n_unshared = members.shares()
            with phase("Writing the links"):
                wanted = [members.memberships(), shares]
                ins, outs = write_links(
                    connection, lock, run.id, wanted, nodes.labels, len(nodes.ids)
                )
        n_gone, n_unshared = members.n_gone + len(ins.gone), n_unshared + len(outs.gone)
        self.outcome = Linked(run.id, ins.n_links, outs.n_links, n_gone, n_unshared)

    def close(self) -> None:
        self._opened.close()

    def _check_database(self, subject: Subject, origin: Origin) -> None:
        """One server has many addresses, so a database is known by its id too."""
        graph, address = self._store.users_graph, origin.address
        if graph and (
            address in (None, graph.connection.address) or origin.database_id == graph.database_id()
        ):
            return
        server = quoted(address.location) if address else "neo4j://HOST"
        advice = f"Give {server} as --store"
        if subject.is_stored:
            advice = f"Copy it to {server} with `graphclust copy`, and use that store"
        raise ParameterError(
            f"Links need the clusters in the same database as your nodes, and those of "
            f"{subject.name!r} are not in {self._store.location}. {advice}."
        )


class _Members:
    """Each pair of a cluster and a row of it whose node is still there."""

    def __init__(self, run: Run, table: EncodedTable, nodes: TodaysNodes) -> None:
        self._run, self._table, self._nodes = run, table, nodes
        rows = np.concatenate([np.zeros(0, np.int64), *(each.tids for each in run.clusters)])
        clusters = np.repeat(np.arange(len(run.clusters)), [len(c.tids) for c in run.clusters])
        is_found = nodes.places[rows] >= 0
        self._rows, self._clusters = rows[is_found], clusters[is_found]
        self.n_gone = len(set(rows[~is_found].tolist()))

    def memberships(self) -> Links:
        run, properties = self._run, {}
        for name, figures in confidence(model_of(run), run.basis.applied_to(self._table)).items():
            own = figures[np.searchsorted(run.basis.rows_of(self._table), self._rows)]
            # It is that of a row's first cluster.
            properties[name] = np.ma.array(
                own, mask=run.labels[self._rows] != self._clusters
            ).tolist()
        ids = self._nodes.ids.take(self._nodes.places[self._rows]).to_pylist()
        return Links("IN_CLUSTER", self._clusters.tolist(), ids, properties)

    def shares(self) -> tuple[Links, int]:
        """Each neighbour that describes a cluster, and how many such its members no longer share.

        A neighbour is found by its name among the members' own, so no stored id is trusted.
        """
        clusters, n_lost = self._run.clusters, 0
        sizes = np.array([each.support for each in clusters])
        members = marks(self._clusters, self._rows, (len(clusters), self._table.n_rows))
        found: dict[str, list[Any]] = {n: [] for n in ("cluster", "node", "via", "rows", "share")}
        for column in self._table.columns:
            type_ = column.attribute.name
            traits = [(c.number, v) for c in clusters for v in c.values.get(type_, ())]
            if not (traits and type_ in self._nodes.neighbours):
                continue
            numbers, values = zip(*traits, strict=True)
            codes = np.array(column.attribute.codes_of(values, -1))
            shape = len(clusters), len(column.attribute.values)
            describing = marks(np.array(numbers), codes, shape)
            linked, named = self._nodes.links(column, self._nodes.places)
            held = (members @ linked).multiply(describing @ named).tocoo()
            # A namesake that one member has met since is not what they share.
            is_shared = held.data >= np.minimum(sizes[held.row], 2)
            owners, targets, counts = (each[is_shared] for each in (held.row, held.col, held.data))
            kept = marks(owners, targets, held.shape) @ named.T
            n_lost += describing.nnz - kept.nnz
            found["cluster"] += owners.tolist()
            found["node"] += self._nodes.neighbours[type_].ids.take(targets).to_pylist()
            found["via"] += [type_] * len(owners)
            found["rows"] += counts.tolist()
            found["share"] += (counts / sizes[owners]).tolist()
        return Links("SHARES", found.pop("cluster"), found.pop("node"), found), n_lost
