"""A table with a chart in one of its columns, on as many slides as its rows need.

A chart cuts its own labels short, and a table wraps them. So the table has the labels and the exact
figures, and the chart beside them has rows of the same height.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from graphclust.output.slides.canvas import BODY, Area, Canvas, add_text
from graphclust.output.slides.charts import AXIS_HEIGHT, AXIS_MARGIN, Axis, Series, add_chart
from graphclust.output.slides.text import RULE, Paragraph, Words, as_xml, height_of, width_of

# The sizes of the labels: the largest that keeps a board on one slide, or else the last.
_SIZES = range(14, 10, -1)
_PADDING = 3
_LOWEST_ROW, _HIGHEST_ROW = 21, 64
_KEY_HEIGHT = 30
# The most that the labels take, of the width that the figures leave.
_LABEL_SHARE = 0.56
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class Figures(NamedTuple):
    """A column of the table."""

    head: Words
    cells: Sequence[Words]
    width: float = 72


@dataclass(frozen=True, kw_only=True)
class Board:
    """Each row has a label of some paragraphs. ``key`` stands above the table."""

    title: str
    subtitle: str
    note: str
    labels: Sequence[Sequence[Paragraph]]
    series: Sequence[Series]
    axis: Axis
    columns: Sequence[Figures]
    key: Paragraph = ()

    def add_to(self, canvas: Canvas) -> None:
        everything = range(len(self.labels))
        size = next((each for each in _SIZES if self._fits(everything, each)), _SIZES[-1])
        pages = self._pages(size)
        for number, rows in enumerate(pages, start=1):
            part = f" ({number} of {len(pages)})" if len(pages) > 1 else ""
            self._draw(canvas.add_slide(self.title + part, self.subtitle, self.note), rows, size)

    @cached_property
    def _widths(self) -> list[float]:
        figures = [each.width for each in self.columns]
        left = BODY.width - sum(figures)
        longest = max(width_of(line, _SIZES[0]) for label in self.labels for line in label)
        labels = min(longest + _PADDING, left * _LABEL_SHARE)
        return [labels, left - labels, *figures]

    @cached_property
    def _figure_size(self) -> int:
        """At which "99.5%▲" fits."""
        return min(int(min(each.width for each in self.columns) / 4.5), 12)

    @cached_property
    def _head_height(self) -> float:
        heights = (height_of([[x.head]], x.width, self._figure_size) for x in self.columns)
        return max(heights) + 2 * _PADDING

    @property
    def _room(self) -> float:
        return BODY.height - _KEY_HEIGHT * bool(self.key) - self._head_height - AXIS_HEIGHT

    def _row_height(self, rows: range, size: int) -> float:
        tallest = max(height_of(self.labels[at], self._widths[0], size) for at in rows)
        return max(tallest + 2 * _PADDING, _LOWEST_ROW)

    def _fits(self, rows: range, size: int) -> bool:
        return len(rows) * self._row_height(rows, size) <= self._room

    def _pages(self, size: int) -> list[range]:
        pages, start, n_rows = [], 0, len(self.labels)
        while start < n_rows:
            most = 1
            while start + most < n_rows and self._fits(range(start, start + most + 1), size):
                most += 1
            # The rest are shared out evenly, so that no slide is left with a stray row.
            count = math.ceil((n_rows - start) / math.ceil((n_rows - start) / most))
            pages.append(range(start, start := start + count))
        return pages

    def _draw(self, slide: Any, rows: range, size: int) -> None:
        top, widths = BODY.top + _KEY_HEIGHT * bool(self.key), self._widths
        if self.key:
            add_text(slide, [self.key], BODY._replace(height=_KEY_HEIGHT), range(12, 6, -1))
        height = max(min(self._room / len(rows), _HIGHEST_ROW), self._row_height(rows, size))
        whole = Area(BODY.left, top, BODY.width, self._head_height + height * len(rows))
        table = slide.shapes.add_table(1, len(widths), *whole.lengths).table
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        element = table._tbl
        element.xpath(".//a:tableStyleId")[0].text = _NO_STYLE
        element.remove(element.tr_lst[0])
        element.append(self._row([], [each.head for each in self.columns], self._head_height, size))
        for at in rows:
            element.append(
                self._row(self.labels[at], [x.cells[at] for x in self.columns], height, size)
            )
        left, width = BODY.left + widths[0] + AXIS_MARGIN, widths[1] - 2 * AXIS_MARGIN
        add_chart(
            slide,
            Area(left, top + self._head_height, width, height * len(rows)),
            [" ".join("".join(x.text for x in line) for line in self.labels[at]) for at in rows],
            [each.only(rows) for each in self.series],
            self.axis,
        )

    def _row(
        self, label: Sequence[Paragraph], figures: list[Words], height: float, size: int
    ) -> Any:
        small = self._figure_size
        texts = [
            as_xml(label, size),
            as_xml([], small),
            *(as_xml([[x]], small, "r") for x in figures),
        ]
        rule = f'<a:lnB w="9525"><a:solidFill><a:srgbClr val="{RULE}"/></a:solidFill></a:lnB>'
        style = f'<a:tcPr marL="0" marR="0" marT="0" marB="0" anchor="ctr">{rule}</a:tcPr>'
        cells = (f"<a:tc><a:txBody><a:bodyPr/>{text}</a:txBody>{style}</a:tc>" for text in texts)
        return parse_xml(f'<a:tr {nsdecls("a")} h="{Pt(height)}">{"".join(cells)}</a:tr>')
