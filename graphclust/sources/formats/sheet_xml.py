"""What an .xlsx sheet has beside its values, which the library that reads those does not give."""

import html
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from graphclust.table.columns import BUILT_IN

_BYTES_AT_ONCE = 1 << 22
_LITERAL = r'\\(.)|"([^"]*)"|([-/() ])'
# Two or more places for digits, among fixed text: 00000, 000\-0000 or "No. "000.
_PADDED = re.compile(rf"(?:{_LITERAL})*(?:0(?:{_LITERAL})*){{2,}}")


def number_formats(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and format of each cell whose format is not General."""
    if not (formats := _formats_by_style(path)):
        return
    styles = b"|".join(formats)
    cell = rb'<(?:\w+:)?c(?=[^<>]*?\ss="(%b)")[^<>]*?\sr="([A-Z]+)(\d+)"' % styles
    for style, letters, row in _found(path, sheet, cell):
        yield int(row) - 1, _column(letters), formats[style]


def unsaved_formulas(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each formula that a program saved without working it out."""
    cell = rb'<c r="([A-Z]+)(\d+)"(?: s="\d+")?><f>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>'
    for letters, row, formula in _found(path, sheet, cell) if _is_xlsx(path) else ():
        yield int(row) - 1, _column(letters), "=" + html.unescape(formula.decode())


def zero_padded(cell: object, number_format: str) -> str | None:
    """A whole number as such a format as 00000 shows it. None for any other cell or format."""
    if type(cell) is not int or cell < 0 or not (template := _template(number_format)):
        return None
    n_places = len(template) - 1
    digits = str(cell).zfill(n_places)
    places = [digits[: 1 - n_places], *digits[1 - n_places :], ""]
    text = "".join(fixed + place for fixed, place in zip(template, places, strict=True))
    return None if text == str(cell) else text


@cache
def _template(number_format: str) -> list[str]:
    """The fixed text before, between and after the places for digits."""
    if not _PADDED.fullmatch(number_format):
        return []
    pieces = [""]
    for *fixed, place in re.findall(f"{_LITERAL}|(0)", number_format):
        pieces[-1] += "".join(fixed)
        if place:
            pieces.append("")
    return pieces


def _is_xlsx(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"xl/workbook.xml", "xl/styles.xml"} <= set(archive.namelist())


def _found(path: Path, sheet: str, pattern: bytes) -> Iterator[tuple[bytes, ...]]:
    with zipfile.ZipFile(path) as archive, archive.open(_member(archive, sheet)) as file:
        rest = b""
        while block := file.read(_BYTES_AT_ONCE):
            whole, end, rest = (rest + block).rpartition(b"c>")
            yield from re.findall(pattern, whole + end)
            rest = rest[-_BYTES_AT_ONCE:]


def _formats_by_style(path: Path) -> dict[bytes, str]:
    if not _is_xlsx(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        styles = ElementTree.parse(archive.open("xl/styles.xml"))
    found = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in found}
    ids = [each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/{*}xf")]
    return {
        b"%d" % style: code
        for style, id_ in enumerate(ids)
        if (code := codes.get(id_, f"{BUILT_IN}{int(id_)}")) not in ("General", f"{BUILT_IN}0")
    }


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.parse(archive.open("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    keys = next(each.attrib for each in sheets if each.get("name") == sheet)
    id_ = next(value for key, value in keys.items() if key.endswith("}id"))
    links = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels")).getroot()
    target = next(each.attrib["Target"] for each in links if each.get("Id") == id_)
    name = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return next(each for each in archive.namelist() if each.lower() == name.lower())


@cache
def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1])) - 1
