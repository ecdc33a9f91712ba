"""A data set that a store holds."""

from graphclust.sources.tables import ReadTable
from graphclust.stores.base import Store
from graphclust.stores.schema.origin import origin_of
from graphclust.stores.subject import stored_subject
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin


class Stored(ReadTable):
    """Read again by a codebook, it is still known to come from the same files or nodes."""

    def __init__(self, store: Store, name: str) -> None:
        self.name, self.subject = name, stored_subject(store, name)
        super().__init__(self.subject.table)

    def __str__(self) -> str:
        return repr(self.name)

    def digests(self) -> list[str]:
        return self.subject.root.properties.get("sources", "").split()

    def origin(self, options: ReadOptions) -> Origin | None:
        origin = origin_of(self.subject.root)
        if origin and options.key != self.table.options.key:
            return origin.keyed_by(options.key)
        return origin
