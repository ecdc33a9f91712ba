"""What a store does: it keeps layers of a graph, and answers read-only Cypher.

A layer is what appears and disappears as one: a data set, a run, or a data set's records. It has
a root node, further nodes and relationships, and blobs. Only `schema` knows what they mean.
"""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from zipfile import BadZipFile

from graphclust.errors import QueryError, StoreError
from graphclust.stores import memory

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.stores.neo4j.users_graph import UsersGraph

Outcome = TypeVar("Outcome")

FORMAT = 3
# How long a writer waits for another, and when it says so.
BUSY_SECONDS = 60
NOTICE_SECONDS = 2
WAITING = "Waiting for another command to finish with the store."
BUSY = "The store {} is busy with another command. Try again when that has ended."
SHARED_LABEL = "GraphClust"
LABELS = ("Dataset", "Attribute", "Value", "Run", "Cluster", "Part", "RecordSet", "Record")
PIECE_BYTES = 4 * 2**20
# A property with a list of this many fractions is an embedding, and no set of options.
VECTOR_LENGTH = 16
# The types that a query's result holds as they are. Their subclasses, such as `Moment`, say more.
PLAIN_TYPES = frozenset([str, int, float, bool, type(None)])
WRITE_REFUSED = (
    "This query would change the store, and queries only read. "
    "Use load, cluster or drop to change it."
)


class Typed(str):
    """A query parameter as a person typed it: ``1`` may be a number or text."""


class Moment(str):
    """A date, with or without its time, in a query's result: ISO 8601 text."""


class Node(dict[str, Any]):
    """A node of the user's in a query's result: its properties."""

    labels: frozenset[str]


class ConflictError(StoreError):
    """Another command removed what this one was reading."""

    def __init__(self) -> None:
        super().__init__("The store is busy: another command changed this data set. Try again.")


class DamagedError(StoreError):
    """What a layer holds is not what was written."""

    def __init__(self, root: "Root") -> None:
        self.root = root
        name = root.dataset_name
        what = f"The run {root.id} of {name!r}" if root.label == "Run" else f"The data set {name!r}"
        super().__init__(
            f"{what} is damaged: some of its nodes were deleted or changed. "
            "Mend it with `graphclust restore`, or remove it with `graphclust drop`."
            if root.is_damaged
            else f"{what} is damaged. Restore a backup, or remove it with `graphclust drop`."
        )


@dataclass(frozen=True)
class Root:
    """The node that stands for a layer. Its id, then a dot, starts each other node's id.

    A layer ``is_damaged`` if its root fails its checksum, or another client has deleted some of its
    nodes. Its properties are then those that were stored or, if lost, only its data set's name.
    """

    label: str
    id: str
    properties: Mapping[str, Any]
    is_damaged: bool = False

    @classmethod
    def lost(cls, label: str, id_: str, dataset: str) -> "Root":
        """The root of a layer of which nothing is known but its data set's name."""
        properties = {"name" if label == "Dataset" else "dataset": dataset, "created": ""}
        return cls(label, id_, properties, is_damaged=True)

    @property
    def dataset_name(self) -> str:
        return self.properties["name" if self.label == "Dataset" else "dataset"]


@dataclass(frozen=True)
class Nodes:
    """Some nodes of one label, with a list for each property.

    A list holds one of str, int, float, bool and bytes, with None where a node lacks the property.
    """

    label: str
    ids: Sequence[str]
    properties: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Relationships:
    """Some relationships of one type, between nodes that came earlier in any layer.

    All the sources have one label and are in one layer, and so have the targets. Those with neither
    end in their own layer have its id as the property ``run``.
    """

    type: str
    labels: tuple[str, str]
    sources: Sequence[str]
    targets: Sequence[str]
    properties: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Blob:
    """Bytes that a layer keeps under a short, generated name, outside the graph."""

    name: str
    data: bytes

    def pieces(self) -> list[memoryview]:
        """The data in one or more pieces, each small enough for any store."""
        starts = range(0, max(len(self.data), 1), PIECE_BYTES)
        return [memoryview(self.data)[start : start + PIECE_BYTES] for start in starts]


Content = Nodes | Relationships | Blob


@dataclass(frozen=True)
class Layer:
    """A root and its contents, which are made as they are read, and can be read only once."""

    root: Root
    contents: Iterable[Content]


@dataclass(frozen=True)
class Amendment:
    """Properties to set on a layer's root, and on some of its nodes. None removes one from a node.

    The root must get a new ``revised``, by which readers know that the layer has changed.
    """

    root: Root
    nodes: Nodes


@dataclass(frozen=True)
class Change:
    """Layers to add or amend, and the ids of layers to remove with all their relationships.

    The layers to add may be made as they are read. Those to ``restore`` are stored already, and get
    back the nodes and relationships that they lack.
    """

    add: Iterable[Layer] = ()
    remove: Sequence[str] = ()
    amend: Sequence[Amendment] = ()
    restore: Sequence[Layer] = ()


class Answer(NamedTuple):
    """A query's columns, and its rows as they arrive.

    A node or relationship is a dict of its properties, bytes left out.
    """

    names: Sequence[str]
    rows: Iterable[Sequence[Any]]


class Store(ABC):
    """A back end, which threads may share. It fails with `StoreError`, or `QueryError`."""

    # Where it is, for messages. Never holds a password.
    location: str
    # The file that holds it, if it is one.
    path: Path | None = None
    # The nodes that are not ours, if it can hold any.
    users_graph: "UsersGraph | None" = None

    @abstractmethod
    def change(self, plan: Callable[[list[Root]], Change]) -> None:
        """Wait for other writers, give ``plan`` the roots, and make its change: all or nothing.

        The plan, and its layers' contents, may read from the store.
        """

    @abstractmethod
    def roots(self) -> list[Root]:
        """The root of every whole layer, in any order."""

    @abstractmethod
    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        """A bytes property, by node id, of each of the layer's nodes that has it."""

    @abstractmethod
    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        """Any other property, by node id, of each of the layer's nodes of one label that has it."""

    @abstractmethod
    def blob(self, layer: str, name: str) -> bytes:
        """A whole blob. Raise `ConflictError` when any of it is gone."""

    @abstractmethod
    def answer(
        self, cypher: str, parameters: Mapping[str, Any], layers: Collection[str] | None = None
    ) -> AbstractContextManager[Answer]:
        """Run Cypher that only reads. ``layers`` promises that no others bear on the answer."""

    def query(
        self, cypher: str, parameters: Mapping[str, Any], layers: Collection[str] | None = None
    ) -> "pd.DataFrame":
        """A whole `answer`. Nulls stay None, so whole numbers beside them stay whole."""
        import pandas as pd  # Which listing a store never needs.

        def read() -> pd.DataFrame:
            with self.answer(cypher, parameters, layers) as (names, rows):
                return pd.DataFrame(memory.gathered(rows), columns=list(names), dtype=object)

        try:
            frame = self.retried(read)
        except MemoryError:
            raise QueryError(memory.EXHAUSTED) from None
        for name in frame.columns:
            if len({type(value) for value in frame[name]}) == 1:
                frame[name] = frame[name].infer_objects()
        return frame

    def retried(self, work: Callable[[], Outcome]) -> Outcome:
        """Do some reading, and again if an outage of the store broke it off."""
        return work()

    @abstractmethod
    def close(self) -> None:
        """Let go of the file or the connection."""


@contextmanager
def intact(store: Store, root: Root) -> Iterator[None]:
    """Name a layer whose bytes cannot be decoded, or are gone though it was not dropped."""
    if root.is_damaged:
        raise DamagedError(root)
    try:
        yield
    except ConflictError:
        if root.id in (each.id for each in store.roots()):
            raise DamagedError(root) from None
        raise
    except (zlib.error, BadZipFile, EOFError, OSError, LookupError, TypeError, ValueError) as error:
        raise DamagedError(root) from error


def layer_of(node_id: str) -> str:
    return node_id.partition(".")[0]


def check_format(found: int, location: str) -> None:
    """Refuse a store whose format this version does not know."""
    if found > FORMAT:
        raise StoreError(
            f"{location} was written by a newer graphclust (format {found}; this one reads "
            f"{FORMAT}). Upgrade graphclust, or choose another --store."
        )


def iso_moment(text: str) -> str:
    """A time as Cypher spells it: without zero seconds or trailing zeros, and with Z for UTC."""
    return re.sub(r"(:00)?\.0+(?!\d)|(\.\d*[1-9])0*", r"\2", text).replace("+00:00", "Z")
