"""What a user has said of new rows' columns, in a codebook or by naming them."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import cast

from graphclust.errors import InputError
from graphclust.reading.codebook.matching import matched
from graphclust.reading.new_rows.matching import Found
from graphclust.reading.raw import RawColumn
from graphclust.table.codebook import Codebook, Entry
from graphclust.table.options import NewRowOptions
from graphclust.table.schema import Attribute, Outline
from graphclust.wording import option_name, quoted, suggest


class Remedies:
    """A column may go by the run's name for it, or by the rows' own.

    Attributes
    ----------
    renamed : the run's columns for which the codebook names one of the rows'.
    """

    def __init__(self, given: NewRowOptions, raws: Sequence[RawColumn], fitted: Outline) -> None:
        self._given, self._raws, self._fitted = given, raws, fitted
        self._codebook = cast(Codebook, given.codebook or ())
        columns = (each for whole in fitted.schema for each in whole.in_file)
        ours = {name: each.name for each in columns for name in (each.header, each.name) if name}
        theirs = {
            name: at for at, raw in enumerate(raws) for name in (raw.header, raw.name) if name
        }
        self.renamed: Found = {}
        for each in (each for each in self._codebook if each.read_as):
            own = _one_of(each.column, theirs, "The new table", each.origin)
            self.renamed[ours[_one_of(each.read_as, ours, "The run", each.origin)]] = theirs[own]
        known = {*ours, *theirs, *fitted.names}
        for each in self._codebook:
            if each.times or each.recodes or each.role == "ignored":
                _one_of(each.column, known, "The new table", each.origin)
        for option in ("ignore", "accept"):
            for name in getattr(given, option):
                if not _any_named([name], known):
                    _one_of(name, known, "The new table", option_name(option))

    def entries(self, attribute: Attribute, found: Found) -> list[Entry | None]:
        """One for each of its file's columns. A question's entry holds for all its tick boxes."""
        by_name = {each.column: each for each in self._codebook}
        own = (self._names(each.name, each.header, found) for each in attribute.in_file)
        spelled = (matched([*names, attribute.name], by_name) if by_name else {} for names in own)
        return [next(map(by_name.get, each.values()), None) for each in spelled]

    def ignores(self, attribute: Attribute, found: Found) -> bool:
        entries = self.entries(attribute, found)
        is_left_out = all(each and each.role == "ignored" for each in entries)
        return is_left_out or _any_named(self._given.ignore, self._all_names(attribute, found))

    def accepts(self, attribute: Attribute, found: Found) -> bool:
        return _any_named(self._given.accept, self._all_names(attribute, found))

    def _all_names(self, attribute: Attribute, found: Found) -> list[str]:
        own = (self._names(each.name, each.header, found) for each in attribute.in_file)
        return [attribute.name, *(name for names in own for name in names)]

    def _names(self, name: str, header: str, found: Found) -> list[str]:
        """Where the rows have it, its number is theirs."""
        if name in found:
            raw = self._raws[found[name]]
            return [*filter(None, (raw.name, raw.header, name))]
        return [*filter(None, (name, header))]


def _any_named(patterns: Iterable[str], names: Collection[str]) -> bool:
    return any(
        name == pattern or fnmatchcase(name.lower(), pattern.lower())
        for pattern in patterns
        for name in names
    )


def _one_of(name: str, known: Collection[str], owner: str, origin: str) -> str:
    if found := matched([name], known):
        return found[name]
    raise InputError(
        f"{owner} has no column {quoted(name)}, which {origin} names. {suggest(name, known)}"
    )
