"""Reads logs as servers write them: access logs, syslog, and a time with fields and a message.

Each format is a regular expression whose named groups are the columns.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.headers import HEAD_ROWS
from graphclust.reading.raw import RawColumn, gather, raw_column
from graphclust.sources.formats.text import Text
from graphclust.table.columns import recode
from graphclust.threads import CORES, in_threads
from graphclust.wording import counted

_BLOCK_CHARACTERS = 1 << 21
_MOST_FIELDS = 20

# The Common Log Format, which is also the start of Apache's and nginx's "combined" ones.
_QUOTED = r'(?:[^"\\]|\\.)*'
_COMMON = (
    r"(?P<client>[^ ,]+(?:, [^ ,]+)*) (?P<identity>\S+) (?P<user>[^\[]*) "
    r"\[(?P<time>[^\]]{10,11}[:T](?P<hour>\d\d):[^\]]*)\] "
    r'"(?:(?P<method>[A-Z]+) )?(?P<path>(?:[^"\\?]|\\.)*?)(?:\?(?P<query>(?:[^"\\]|\\.)*?))?'
    r'(?: (?P<protocol>HTTP/[\d.]+))?" (?P<status>\d{3}|-) (?P<bytes>\d+|-)'
)
_VIRTUAL_HOST = r"(?P<host>[^ ,]+) "
_COMBINED = rf'(?: "(?P<referrer>{_QUOTED})" "(?P<agent>{_QUOTED})"?)?'
_WORD = rf'"{_QUOTED}"|\S+'

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?"
_STAMP = rf"(?:\d{{2,4}}[-/.]\d\d?[-/.]\d{{2,4}}[T ]|[A-Z][a-z]{{2}} +\d\d? )?{_CLOCK}"
_SYSLOG = (
    rf"(?P<time>{_STAMP}) (?P<host>[^ \[]+) "
    r"(?P<program>[^:\[]+)(?:\[(?P<process_id>\d+)\])?[^:]*: ?(?P<message>.*)"
)
_TIME = rf"(?P<time>\[[\w ./,+-]*\d:\d\d[\w .:,+-]*\]|{_STAMP})"
_LEVELS = r"(?i:trace|debug|info|notice|warn(?:ing)?|error|severe|crit(?:ical)?|alert|emerg|fatal)"
_LEVEL = rf"\[ *(?:\w+:)?{_LEVELS}\d? *\]|{_LEVELS}\b"
_BETWEEN = r":? +(?:- +)?"
_BRACKETED = r"\[(?:[^\[\]]|\[[^\]]*\])*\]"


def log_format(head: str) -> str | None:
    """The pattern of a log's lines, if that is what the text is. No log has a header."""
    lines = [line for line in head.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()]
    if not lines or not re.search(r"\d:\d\d", "".join(lines[:2])):
        return None
    return _access_log(lines) or _timed_log(lines)


def _fitting(lines: list[str], pattern: str) -> list[str]:
    cells = pa.array(lines, pa.string())
    return list(cells.filter(pc.match_substring_regex(cells, f"^{pattern}")).to_pylist())


def _access_log(lines: list[str]) -> str | None:
    """Fields that a server adds at the end, such as the time taken, have no names."""
    starts = (_COMMON.replace(r"[^\[]*", r"\S+"), _VIRTUAL_HOST + _COMMON)
    # A user's name may hold a space, so only most lines show whether a host comes first.
    has_none, has_host = (2 * len(_fitting(lines, each)) > len(lines) for each in starts)
    if not (has_none or has_host):
        return None
    pattern = _COMMON if has_none else _VIRTUAL_HOST + _COMMON
    if _fitting(lines, pattern + _COMBINED.removesuffix("?")):
        pattern += _COMBINED
    rests = pc.replace_substring_regex(_fitting(lines, pattern), f"^{pattern}", "").to_pylist()
    n_more = min(max(len(re.findall(_WORD, each)) for each in rests), _MOST_FIELDS)
    more = [
        rf"(?: +(?P<field_{at + 1}>{_WORD if at + 1 < n_more else '.+?'}))?" for at in range(n_more)
    ]
    return pattern + "".join(more) + r"\s*$"


def _timed_log(lines: list[str]) -> str | None:
    """Between the time and the message are as many fields as nearly all lines have."""
    timed = _fitting(lines, _TIME + _BETWEEN)
    if lines[0] not in timed or "\t" in lines[0]:
        return None

    def fits(pattern: str) -> bool:
        return len(_fitting(timed, pattern)) >= 0.9 * len(timed)

    fields: list[str] = []
    while len(fields) < _MOST_FIELDS:
        kinds = {f"field_{len(fields) + 1}": _BRACKETED}
        kinds = kinds if any("<level>" in each for each in fields) else {"level": _LEVEL} | kinds
        following = (f"(?:{_BETWEEN})?(?P<{name}>{kind})" for name, kind in kinds.items())
        field = next((each for each in following if fits("".join([_TIME, *fields, each]))), None)
        if field is None:
            break
        fields.append(field)
    if not (fields or lines[0].startswith("[")):
        return _SYSLOG if fits(_SYSLOG) and fits(rf"{_STAMP} \S+ [^ ,;]+: ") else None
    optional = "".join(f"(?:{each})?" for each in fields)
    return rf"{_TIME}{optional}(?:{_BETWEEN})?(?P<message>.*)"


def read_log(text: Text, pattern: str, decisions: Decisions) -> list[RawColumn]:
    names = re.findall(r"\(\?P<(\w+)>", pattern)
    columns = gather(names, _chunks(text, pattern, decisions), decisions.preview)
    return list(map(_tidied, columns))


def _chunks(text: Text, pattern: str, decisions: Decisions) -> Iterator[list[pa.Array]]:
    """Lines of another form, such as those of a stack trace, are left out and counted."""

    def parsed(block: str) -> tuple[pa.StructArray, np.ndarray]:
        lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        found = pc.extract_regex(lines, f"^{pattern}")
        is_filled = pc.not_equal(pc.utf8_trim_whitespace(lines), "")
        return found, np.flatnonzero(pc.and_(found.is_null(), is_filled))

    n_odd, first = 0, 0
    while blocks := list(filter(None, (text.read(_BLOCK_CHARACTERS) for _ in range(CORES)))):
        for found, odd in in_threads(parsed, blocks):
            first = first or (text.lines_read + int(odd[0]) + 1 if len(odd) else 0)
            n_odd, text.lines_read = n_odd + len(odd), text.lines_read + len(found)
            yield found.drop_null().flatten()
    if n_odd:
        decisions.add(
            Decision.NO_ENTRY, text.path.name, f"{counted(n_odd, 'line')}, from line {first:,}"
        )


def _tidied(column: RawColumn) -> RawColumn:
    """Without the brackets or quotes around a cell. An hour is written as a time."""
    cells = column.distinct.cells
    if column.name == "hour":
        cells = pc.replace_substring_regex(cells, "(.+)", r"\1:00")
    elif column.name in ("time", "level") or column.name.startswith("field_"):
        cells = pc.replace_substring_regex(cells, r'^(?:\[(.*)\]|"(.*)")$', r"\1\2")
    else:
        return column
    tidy = raw_column(column.name, cells)
    return replace(tidy, codes=recode(column.codes, tidy.codes))
