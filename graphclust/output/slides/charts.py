"""Native charts whose plot fills a given area exactly, so that it lines up with a table's rows."""

import io
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import xlsxwriter
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from graphclust.output.formats import for_xml, write_text
from graphclust.output.slides.canvas import Area
from graphclust.output.slides.text import MUTED, RULE

# The room for the axis's labels: below the plot, and at either side.
AXIS_HEIGHT, AXIS_MARGIN = 20, 20
MARKERS = {"●": XL_MARKER_STYLE.CIRCLE, "■": XL_MARKER_STYLE.SQUARE, "◆": XL_MARKER_STYLE.DIAMOND}

Cells = Iterable[Sequence[str | float | None]]


class Series(NamedTuple):
    """A figure for each row, or NaN. With one of `MARKERS` it is drawn as dots, else as bars."""

    name: str
    colour: str
    figures: Sequence[float]
    marker: str = ""
    row_colours: Sequence[str] = ()

    def only(self, rows: range) -> "Series":
        some = slice(rows.start, rows.stop)
        return self._replace(figures=self.figures[some], row_colours=self.row_colours[some])


class Axis(NamedTuple):
    low: float
    high: float
    is_share: bool

    @classmethod
    def around(cls, figures: Iterable[float], is_share: bool) -> "Axis":
        """From 0 to a round number."""
        known = [0, *filter(math.isfinite, figures)]
        step = cls(min(known), max(known), is_share).step
        low, high = math.floor(min(known) / step), math.ceil(round(max(known) / step, 9))
        return cls(low * step, max(high, low + 1) * step, is_share)

    @property
    def step(self) -> float:
        """A round number that cuts it into at most five parts."""
        least = (self.high - self.low or 1) / 5
        unit = 10.0 ** math.floor(math.log10(least))
        return next(unit * each for each in (1, 2, 5, 10) if unit * each >= least * (1 - 1e-9))


class _OwnWorkbook:
    """python-pptx's would take a label that starts with = for a formula."""

    cells: Cells

    @property
    def xlsx_blob(self) -> bytes:
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for row, cells in enumerate(self.cells):
                for column, cell in enumerate(cells):
                    if isinstance(cell, str):
                        write_text(sheet, row, column, cell)
                    elif cell is not None:
                        sheet.write_number(row, column, cell)
        return file.getvalue()


class _BarData(_OwnWorkbook, CategoryChartData):
    pass


class _DotData(_OwnWorkbook, XyChartData):
    pass


def add_chart(
    slide: Any, plot: Area, labels: Sequence[str], series: Sequence[Series], axis: Axis
) -> None:
    frame = Area(
        plot.left - AXIS_MARGIN, plot.top, plot.width + 2 * AXIS_MARGIN, plot.height + AXIS_HEIGHT
    )
    add = _add_dots if series[0].marker else _add_bars
    chart, along, across = add(slide, frame, labels, series)
    chart.has_legend = chart.has_title = across.visible = across.has_major_gridlines = False
    chart.font.size, chart.font.color.rgb = Pt(10), RGBColor.from_string(MUTED)
    along.minimum_scale, along.maximum_scale = axis.low, axis.high
    along.major_unit, along.major_tick_mark = axis.step, XL_TICK_MARK.NONE
    along.has_major_gridlines = True
    along.major_gridlines.format.line.color.rgb = RGBColor.from_string(RULE)
    along.format.line.fill.background()
    share = "0%" if axis.step >= 0.01 else "0.0#%"
    along.tick_labels.number_format = share if axis.is_share else "General"
    along.tick_labels.number_format_is_linked = False
    place = {
        "layoutTarget": "inner",
        "xMode": "edge",
        "yMode": "edge",
        "x": AXIS_MARGIN / frame.width,
        "y": 0,
        "w": plot.width / frame.width,
        "h": plot.height / frame.height,
    }
    settings = "".join(f'<c:{name} val="{value}"/>' for name, value in place.items())
    layout = f"<c:layout {nsdecls('c')}><c:manualLayout>{settings}</c:manualLayout></c:layout>"
    area = chart.element.chart.plotArea
    for old in area.xpath("c:layout"):
        area.remove(old)
    area.insert(0, parse_xml(layout))


def _add_bars(
    slide: Any, frame: Area, labels: Sequence[str], series: Sequence[Series]
) -> tuple[Any, Any, Any]:
    data: Any = _BarData()
    data.categories = list(map(for_xml, labels))
    columns = [[x if math.isfinite(x) else None for x in each.figures] for each in series]
    for each, figures in zip(series, columns, strict=True):
        data.add_series(for_xml(each.name), figures)
    data.cells = [[None, *(each.name for each in series)], *zip(labels, *columns, strict=True)]
    chart = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *frame.lengths, data).chart
    plot = chart.plots[0]
    plot.gap_width, plot.vary_by_categories = 80, False
    for drawn, each in zip(plot.series, series, strict=True):
        drawn.invert_if_negative = False
        _paint(drawn.format, each.colour)
        for at, colour in enumerate(each.row_colours):
            _paint(drawn.points[at].format, colour)
    # With the first row on top, the axis would be there too.
    chart.category_axis.reverse_order = True
    chart.value_axis.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    return chart, chart.value_axis, chart.category_axis


def _add_dots(
    slide: Any, frame: Area, labels: Sequence[str], series: Sequence[Series]
) -> tuple[Any, Any, Any]:
    data: Any = _DotData()
    data.cells = []
    for at, each in enumerate(series):
        # Each series has a height of its own in the row, so that equal figures hide no dot.
        lift = 0.5 + 0.4 * ((at + 0.5) / len(series) - 0.5)
        rows = [(x, len(labels) - row - lift, labels[row]) for row, x in enumerate(each.figures)]
        rows = [row for row in rows if math.isfinite(row[0])]
        points = data.add_series(for_xml(each.name))
        for x, y, _ in rows:
            points.add_data_point(x, y)
        data.cells += [[None, each.name], *rows, []]
    chart = slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *frame.lengths, data).chart
    for drawn, each in zip(chart.plots[0].series, series, strict=True):
        drawn.marker.style, drawn.marker.size = MARKERS[each.marker], 9
        drawn.marker.format.line.fill.background()
        _paint(drawn.marker.format, each.colour)
    chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = 0, len(labels)
    return chart, chart.category_axis, chart.value_axis


def _paint(style: Any, colour: str) -> None:
    style.fill.solid()
    style.fill.fore_color.rgb = RGBColor.from_string(colour)
