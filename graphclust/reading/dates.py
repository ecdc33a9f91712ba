"""Dates as people write them, turned into ``2024-01-31`` or ``2024-01-31 09:30:00``."""

import math
import re
from calendar import month_abbr, month_name
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from graphclust.reading.numbers import matches
from graphclust.reading.words import folded, listed, pattern

# The notation of a column in which no date depends on the order.
EITHER_ORDER = "ymd"
# The notation of a column of numbers that are dates: a spreadsheet's 45322, or 20240131.
NUMBERED = "numbered"
# The notation of a column of times of day, without their dates.
CLOCK = "clock"
# How much of a date names each period.
PERIODS = {"day": 10, "month": 7, "year": 4}
# The periods of times that have no date. Durations, such as 0:03:45, may all lie in an hour or two.
HOUR, MINUTE = "hour", "minute"
_FEW_HOURS = 2
_FIRST_TEXTS = 1000

_MOMENT = re.compile(
    r"(?P<day>.{6,32}?)(?:(?:[T ,]+|(?<=/\d{4}):)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r"(?:[.,]0+(?!\d))?(?:\s?(?P<half>[AP])\.?\s?M\.?)?"
    r"(?: (?:GMT|UTC|[A-Z]{1,3}T)\b)?(?P<rest>(?:,\d)?[-+Z.\d: ]*))?",
    re.IGNORECASE,
)
_USUAL_TIME = r"([T ]|/\d{4}:)\d\d?:\d\d(?::\d\d)?(?: ?[AP]M|(?:\.\d+)?(?:Z| ?[-+][\d:]+)?)$"
# As C writes a time, with the year last: Tue Mar 05 06:32:34 2024.
_CTIME = re.compile(r"^\w{3} (\w{3} +\d\d?) (\d\d:[\d:.]+) (\d{4})$")
# Syslog writes a day before it, which without its year is no date.
_CLOCK = re.compile(
    r"(?:[a-z]{3} +\d\d? )?"
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?"
    r"(?:\s?(?P<half>[AP])\.?M\.?)?",
    re.IGNORECASE,
)
# Each shape of date, with its formats when the day comes first and when the month does.
# Two-digit years need slashes or full width, or version numbers would pass for dates.
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": ("%Y %m %d", "%Y %m %d"),
    r"\d\d?\. ?\d\d?\. ?\d{4}": ("%d %m %Y", "%d %m %Y"),
    r"\d\d\.\d\d\.\d\d": ("%d %m %y", "%d %m %y"),
    r"\d\d?([-/])\d\d?\1\d{4}": ("%d %m %Y", "%m %d %Y"),
    r"\d\d?/\d\d?/\d\d": ("%d %m %y", "%m %d %y"),
    r"\d\d?{cells.day_endings}?\W+[^\W\d]{3,10}\W+\d{4}": ("%d %m %Y", "%d %m %Y"),
    r"\d\d?\W[^\W\d]{3}\W\d\d": ("%d %m %y", "%d %m %y"),
    r"[^\W\d]{3,10}\W+\d\d?{cells.day_endings}?\W+\d{4}": ("%m %d %Y", "%m %d %Y"),
}
_MONTH = re.compile(rf"\b({'|'.join([*month_abbr[1:], *month_name[1:]])})\b", re.IGNORECASE)
_MONTH_SHAPES = {r"[^\W\d]{3,10}\W+\d{4}": "%m %Y", r"\d{4}\W+[^\W\d]{3,10}": "%Y %m"}


def read_date(text: str, order: str) -> str | None:
    """The date in a text. None if there is none, or if it is ambiguous and no order settles it."""
    if order == CLOCK:
        return read_clock(text)
    if order == NUMBERED and (numbered := _numbered(text)):
        return numbered
    moment = _MOMENT.fullmatch(_CTIME.sub(r"\1 \3 \2", text) if text[3:4] == " " else text)
    if not moment:
        return None
    day_first, month_first = _readings(moment["day"])
    day = day_first or month_first
    if day_first and month_first and day_first != month_first:
        day = {"dmy": day_first, "mdy": month_first}.get(order)
    return day and day + _time_of_day(moment)


def read_clock(text: str) -> str | None:
    """A time of day that stands alone, such as ``9:41 pm``, as ``21:41`` or ``21:41:07``."""
    found = _CLOCK.fullmatch(text)
    return found and _clock(found).removesuffix(":00")


def period_for(moments: Collection[str], most: int) -> str:
    """The shortest period of which some moments have no more than so many."""
    if all(map(read_clock, moments)):
        return HOUR if len({each[:2] for each in moments}) > _FEW_HOURS else MINUTE
    sizes = {name: len({each[:end] for each in moments}) for name, end in PERIODS.items()}
    return next((name for name, size in sizes.items() if size <= most), "year")


def period_of(moment: str, period: str) -> str:
    """The period that a moment as we write it lies in. With no period, the moment."""
    if moment and period in (HOUR, MINUTE):
        return f"{moment[:2]}:00" if period == HOUR else moment[:5]
    return moment[: PERIODS.get(period)]


def periods_of(texts: pa.Array, order: str, period: str) -> pa.Array:
    """`period_of` each text. One that is no date stays as it is."""
    alike = texts
    if period in PERIODS:
        # Millions of time stamps have few days to read. A time of another form may be no time.
        alike = pc.replace_substring_regex(texts, _USUAL_TIME, r"\10:00")
    coded = pc.dictionary_encode(alike)
    moments = (read_date(each, order) or "" for each in coded.dictionary.to_pylist())
    periods = pa.array([period_of(each, period) or None for each in moments], texts.type)
    return pc.coalesce(periods.take(coded.indices), texts)


def one_a_day(texts: pa.Array) -> Iterator[str]:
    """The first texts, and of the others one for each day. They show as much as all do."""
    yield from texts[:_FIRST_TEXTS].to_pylist()
    rest = texts[_FIRST_TEXTS:]
    days = without_times(rest)
    yield from rest.take(pc.index_in(days.unique(), days)).to_pylist()


def without_times(texts: pa.Array) -> pa.Array:
    """Each date without its time of day. Millions of time stamps have few days to read."""
    starts = pc.utf8_slice_codeunits(texts, 0, 11)
    if matches(starts.unique(), r"^(\d{4}-\d\d-\d\d[ T]?)?$").all():
        return pc.utf8_rtrim(starts, " T")
    return pc.replace_substring_regex(
        texts, r"(/\d{4}):\d.*|[T ,]+\d\d?:\d\d\S*( [^\d ].*)?", r"\1"
    )


def is_iso(text: str) -> bool:
    """Whether a text is a date or a period as we write them, which sort in the order of time."""
    return bool(re.fullmatch(r"\d{4}(-\d\d){0,2}( \d\d:.*)?|\d\d(:\d\d){1,2}", text))


def in_days(text: str) -> float:
    """Where a date or a period as we write them begins, in days. NaN for any other text."""
    if clock := read_clock(text):
        text = f"{datetime.min.date()} {clock}"
    try:
        moment = (
            datetime.fromisoformat(text[:19] + "-01-01"[len(text) - 4 :]) if is_iso(text) else None
        )
    except ValueError:
        moment = None
    return (moment - datetime.min) / timedelta(days=1) if moment else math.nan


def evident_order(texts: Iterable[str]) -> str | None:
    """The order of day and month, if some dates allow only one and none allows only the other."""
    moments = filter(None, map(_MOMENT.fullmatch, texts))
    readings = {_readings(moment["day"]) for moment in moments}
    orders = {
        "dmy" if first else "mdy" for first, second in readings if bool(first) != bool(second)
    }
    return orders.pop() if len(orders) == 1 else None


def numbers_of(date: str) -> list[str]:
    """The numbers in a date, a month's name being one."""
    found = pattern(r"(\d+)|\b({cells.months})").findall(folded(date))
    return [digits or str(listed("cells.months")[month]) for digits, month in found]


@lru_cache(maxsize=1 << 16)
def _readings(day: str) -> tuple[str | None, str | None]:
    for shape, (day_first, month_first) in _SHAPES.items():
        if pattern(shape).fullmatch(day):
            words = " ".join(numbers_of(day))
            return _iso(words, day_first), _iso(words, month_first)
    for shape, form in _MONTH_SHAPES.items():
        # "Marathon 2020" starts as a month does, so the whole name must be one.
        if pattern(shape).fullmatch(day) and _MONTH.search(day):
            month = _iso(" ".join(numbers_of(day)), form)
            return month and month[:7], month and month[:7]
    return None, None


def _numbered(text: str) -> str | None:
    if re.fullmatch(r"(19|20)\d{6}", text):
        return _iso(text, "%Y%m%d")
    if not re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):
        return None
    seconds = round(float(text.replace(",", ".")) * 86_400)
    return str(datetime(1899, 12, 30) + timedelta(seconds=seconds)).removesuffix(" 00:00:00")


def _iso(words: str, form: str) -> str | None:
    with suppress(ValueError):
        return datetime.strptime(words, form).date().isoformat()
    return None


def _time_of_day(moment: re.Match[str]) -> str:
    if not moment["hour"]:
        return ""
    zone = moment["rest"].replace(":", "").replace("Z", "+0000").replace(",", ".")
    return f" {_clock(moment)}{zone}".removesuffix(" 00:00:00")


def _clock(moment: re.Match[str]) -> str:
    hour = int(moment["hour"])
    if moment["half"]:
        hour = hour % 12 + (12 if moment["half"] in "pP" else 0)
    return f"{hour:02}:{moment['minute']}:{moment['second'] or '00'}"
