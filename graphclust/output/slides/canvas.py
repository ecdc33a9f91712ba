"""The presentation: wide slides with a title, a line under it, a note and a number."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from graphclust.output.slides.text import ACCENT, MUTED, Paragraph, Words, as_xml, size_to_fit


class Area(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Any]:
        return [Pt(each) for each in self]


_WIDTH, _HEIGHT = 960, 540
_TITLE, _SUBTITLE = Area(40, 18, 880, 56), Area(40, 76, 880, 34)
BODY = Area(40, 112, 880, 386)
_NOTE, _NUMBER = Area(40, 502, 830, 26), Area(880, 502, 40, 26)
_COVER_TITLE, _COVER_TEXT = Area(80, 110, 800, 150), Area(80, 275, 800, 220)
_LAYOUTS = "Title Slide", "Title Only"


class Canvas:
    """python-pptx's own template, made wide, with two of its layouts."""

    def __init__(self, title: str) -> None:
        self._file = file = Presentation()
        file.slide_width, file.slide_height = Pt(_WIDTH), Pt(_HEIGHT)
        file.element.sldSz.attrib.pop("type", None)
        for layout in [each for each in file.slide_layouts if each.name not in _LAYOUTS]:
            file.slide_layouts.remove(layout)
        self._cover, self._titled = file.slide_layouts
        for owner, areas in (
            (file.slide_master, [_TITLE, BODY]),
            (self._cover, [_COVER_TITLE, _COVER_TEXT]),
            (self._titled, [_TITLE]),
        ):
            _arrange(list(owner.placeholders), areas)
        theme = file.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
        theme.blob = re.sub(rb'(?<=<a:latin typeface=")Calibri', b"Arial", theme.blob)
        package = file.part.package
        (thumbnail,) = (x for x in package.iter_rels() if x.reltype == RELATIONSHIP_TYPE.THUMBNAIL)
        package.drop_rel(thumbnail.rId)  # It shows the template.
        about = file.core_properties
        about.title, about.author, about.comments = title, "", ""
        about.last_modified_by = "graphclust"
        about.created = about.modified = datetime.now(UTC)

    def add_cover(self, title: str, text: Sequence[Paragraph]) -> None:
        heading, body = self._file.slides.add_slide(self._cover).placeholders
        _fill(heading, [[Words(title, ACCENT, True)]], _COVER_TITLE, range(40, 11, -2), "b")
        _fill(body, text, _COVER_TEXT, range(20, 8, -1))

    def add_slide(self, title: str, subtitle: str = "", note: str = "") -> Any:
        slide = self._file.slides.add_slide(self._titled)
        _fill(slide.shapes.title, [[Words(title, ACCENT, True)]], _TITLE, range(26, 9, -1), "b")
        for text, area, sizes in (subtitle, _SUBTITLE, (14, 8)), (note, _NOTE, (10, 7)):
            if text:
                add_text(slide, [[Words(text, MUTED)]], area, range(*sizes, -1))
        number = [[Words(str(len(self._file.slides)), MUTED)]]
        (run,) = add_text(slide, number, _NUMBER, range(10, 11), "r").element.xpath(".//a:r")
        # As a field, it follows the slide when that is moved.
        run.tag = run.tag.removesuffix("r") + "fld"
        run.attrib.update({"id": "{C1FF6DA9-008F-8B48-92A6-B652298478BF}", "type": "slidenum"})
        return slide

    def save(self, path: Path) -> None:
        self._file.save(str(path))


def add_text(
    slide: Any, text: Sequence[Paragraph], area: Area, sizes: range, align: str = "l"
) -> Any:
    """At the first of ``sizes`` that fits."""
    box = slide.shapes.add_textbox(*area.lengths)
    _fill(box, text, area, sizes, align=align)
    return box


def _fill(
    shape: Any,
    text: Sequence[Paragraph],
    area: Area,
    sizes: range,
    anchor: str = "t",
    align: str = "l",
) -> None:
    paragraphs = as_xml(text, size_to_fit(text, area.width, area.height, sizes), align)
    frame = f'wrap="square" lIns="0" tIns="0" rIns="0" bIns="0" anchor="{anchor}"'
    body = f"<a:bodyPr {frame}><a:noAutofit/></a:bodyPr>{paragraphs}"
    new = parse_xml(f"<p:txBody {nsdecls('a', 'p')}>{body}</p:txBody>")
    shape.element.replace(shape.element.get_or_add_txBody(), new)


def _arrange(placeholders: list[Any], areas: list[Area]) -> None:
    """Those that get no area are the template's date, footer and number."""
    for each, area in zip(placeholders, areas, strict=False):
        each.left, each.top, each.width, each.height = area.lengths
    for each in placeholders[len(areas) :]:
        each.element.getparent().remove(each.element)
