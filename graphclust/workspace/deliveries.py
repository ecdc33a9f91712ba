"""What a run is handed on as, beside the store. Each delivery checks first, and writes last.

The writers are imported where they are used, as most commands need none of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from graphclust.errors import InputError, ParameterError
from graphclust.output.files import FilePath, replacing
from graphclust.progress import notice
from graphclust.reading.source import Source
from graphclust.result import Run
from graphclust.stores.base import Store
from graphclust.stores.subject import Subject
from graphclust.workspace import guard


class Delivery(ABC):
    """Its methods are called in their order here. Only `writing` may change anything."""

    # Whether --replace lets it overwrite something.
    may_replace = False
    # What the user should be told, once it is written.
    outcome: object = None

    def check(self, source: Source | None) -> None:  # noqa: B027
        """Refuse what can be told before the source is read."""

    def check_subject(self, subject: Subject) -> None:  # noqa: B027
        """Refuse what can be told before the fit."""

    @abstractmethod
    def writing(self, subject: Subject, run: Run) -> AbstractContextManager[None]:
        """The run is stored inside this context. Nothing shows unless that ends well."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the checks have opened."""


@contextmanager
def checked(deliveries: Sequence[Delivery], source: Source | None = None) -> Iterator[None]:
    """Check some deliveries, and close them at the end."""
    with ExitStack() as stack:
        for each in deliveries:
            stack.callback(each.close)
            each.check(source)
        yield


@contextmanager
def writing(deliveries: Sequence[Delivery], subject: Subject, run: Run) -> Iterator[None]:
    """`Delivery.writing` for several, which show in their order."""
    with ExitStack() as stack:
        for each in reversed(deliveries):
            stack.enter_context(each.writing(subject, run))
        yield
    for outcome in filter(None, (each.outcome for each in deliveries)):
        notice(str(outcome))


class File(Delivery):
    """A file that is a draft until the run is stored. `guard` says what it may replace."""

    def __init__(self, store: Store, path: FilePath, overwrite: bool) -> None:
        self._store, self._path, self._overwrite = store, path, overwrite

    @abstractmethod
    def suffixes(self) -> Collection[str]: ...

    @abstractmethod
    def write(self, subject: Subject, run: Run, draft: Path) -> None: ...

    def check(self, source: Source | None) -> None:
        guard.check_file(self._store, self._path, self.suffixes(), self._overwrite, source)

    def check_subject(self, subject: Subject) -> None:
        guard.check_not_read(self._path, subject.sources, self._overwrite)

    @contextmanager
    def writing(self, subject: Subject, run: Run) -> Iterator[None]:
        with replacing(self._path) as draft:
            self.write(subject, run, draft)
            yield


class Report(File):
    """The HTML page."""

    def suffixes(self) -> Collection[str]:
        from graphclust.output.report import SUFFIXES

        return SUFFIXES

    def write(self, subject: Subject, run: Run, draft: Path) -> None:
        from graphclust.output.report import write_report

        write_report(run, subject.rows, draft)


class ReportOrSlides(Report):
    """A single run can also be slides."""

    def suffixes(self) -> Collection[str]:
        return (*super().suffixes(), ".pptx")

    def write(self, subject: Subject, run: Run, draft: Path) -> None:
        if draft.suffix.lower() != ".pptx":
            super().write(subject, run, draft)
            return
        from graphclust.output.slides import write_slides

        write_slides(run, subject.rows, draft)


class LabelledRows(File):
    """The user's own cells, with each row's cluster."""

    def __init__(self, store: Store, path: FilePath, overwrite: bool, scores: bool) -> None:
        super().__init__(store, path, overwrite)
        self._scores = scores

    def suffixes(self) -> Collection[str]:
        from graphclust.output.tables import SUFFIXES

        return SUFFIXES

    def check_subject(self, subject: Subject) -> None:
        from graphclust.output.tables import check_labelled

        check_labelled(subject.table, self._path, ["cluster"])
        super().check_subject(subject)

    def write(self, subject: Subject, run: Run, draft: Path) -> None:
        from graphclust.workspace.labelling import write_rows

        write_rows(subject.require_rows(), run, self._scores, draft)


class LabelledParts(LabelledRows):
    """The same as a new folder, in which each of Dask's workers writes its parts."""

    def check(self, source: Source | None) -> None:
        path, folder = self._path, Path(self._path).expanduser()
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{path} exists. With --scheduler, --output names a new folder.")
        if not folder.parent.is_dir():
            raise InputError(f"There is no folder {folder.parent} to write in. Create it first.")
        if source and source.includes(folder):
            raise InputError(f"{path} is inside the input. Choose a folder beside it.")

    def write(self, subject: Subject, run: Run, draft: Path) -> None:
        from graphclust.workspace.labelling import write_parts

        write_parts(subject.table, run, self._scores, draft)


def asked_for(
    store: Store,
    source: Source,
    *,
    output: FilePath | None,
    scores: bool,
    report: FilePath | None,
    overwrite: bool,
    write_property: str | None,
    replace: bool,
    write_links: bool = False,
) -> list[Delivery]:
    """The deliveries that the arguments of `Workspace.cluster` stand for."""
    deliveries: list[Delivery] = []
    if output:
        kind = LabelledParts if source.is_distributed else LabelledRows
        deliveries.append(kind(store, output, overwrite, scores))
    elif scores:
        raise ParameterError("--scores adds columns to the labelled rows. Give --output too.")
    elif source.is_distributed:
        notice("The rows' labels are not stored. Add --output FOLDER to write them.")
    if report:
        deliveries.append(ReportOrSlides(store, report, overwrite))
    if write_property is not None:
        from graphclust.workspace.write_back import Property

        deliveries.append(Property(store, write_property, replace))
    if write_links:
        from graphclust.workspace.links import NodeLinks

        deliveries.append(NodeLinks(store))
    return deliveries
