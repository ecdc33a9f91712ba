"""Logs as servers write them, times of day, and lines that were saved within quotes."""

import csv
import gzip
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import graphclust as gc
from graphclust.output.tables import to_frame
from graphclust.reading.dates import periods_of, read_date

CASES = Path(__file__).parent / "cases"
COMMON = '10.0.0.7 - ann [05/Mar/2024:06:32:34 +0100] "GET /a/b?q=1 HTTP/1.1" 503 120'
COMBINED = f'{COMMON} "https://example.org/" "Bot/1.0 (a, b; \\"c\\")"'
OF_COMMON = {
    "client": "10.0.0.7",
    "identity": "-",
    "user": "ann",
    "time": "05/Mar/2024:06:32:34 +0100",
    "hour": "06:00",
    "method": "GET",
    "path": "/a/b",
    "query": "q=1",
    "protocol": "HTTP/1.1",
    "status": "503",
    "bytes": "120",
}
OF_COMBINED = OF_COMMON | {"referrer": "https://example.org/", "agent": 'Bot/1.0 (a, b; \\"c\\")'}


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        (COMMON, OF_COMMON),
        (COMBINED, OF_COMBINED),
        (f"example.org:443 {COMBINED}", {"host": "example.org:443"} | OF_COMBINED),
        (f'{COMBINED} "a, b" 0.25', OF_COMBINED | {"field_1": "a, b", "field_2": "0.25"}),
        (
            "[Tue Mar 05 06:32:34.120 2024] [core:error] [pid 7:tid 9] No file, sorry",
            {"time": "Tue Mar 05 06:32:34.120 2024", "level": "core:error"}
            | {"field_2": "pid 7:tid 9", "message": "No file, sorry"},
        ),
        (
            "2024/03/05 06:32:34 [warn] 7#0: slow",
            {"time": "2024/03/05 06:32:34", "level": "warn", "message": "7#0: slow"},
        ),
        (
            "2024-03-05 06:32:34,120 - INFO - up again",
            {"time": "2024-03-05 06:32:34,120", "level": "INFO", "message": "up again"},
        ),
        (
            "Mar  5 06:32:34 web1 sshd[77]: session: open",
            {"time": "Mar  5 06:32:34", "host": "web1", "program": "sshd"}
            | {"process_id": "77", "message": "session: open"},
        ),
    ],
)
def test_a_log_has_its_own_fields(read, line, cells):
    for content in (f"{line}\n" * 3, gzip.compress(f"{line}\r\n".encode() * 3)):
        assert to_frame(read(content)).astype(str).to_dict("records") == [cells] * 3


def test_odd_requests_are_kept_and_odd_lines_counted(read, caplog):
    probes = [COMMON.replace("GET /a/b?q=1 HTTP/1.1", each) for each in ("-", r"\x16\x03", "")]
    table = read("\n".join([COMBINED, *probes, "", "  at a stack trace", COMBINED]))
    assert list(to_frame(table)["path"]) == ["/a/b", "-", r"\x16\x03", "", "/a/b"]
    assert "(1 line, from line 6)" in caplog.text


def test_bracketed_fields(read):
    table = gc.read_table(CASES / "bracket-log.log")
    assert (table.names, table.n_rows) == (("time", "level", "message"), 300)
    assert table.schema[1].values == ("error", "info", "warn")
    assert not table.schema[0].is_feature
    rows = to_frame(read('who place n\nann [New York] 1\nbob [Rome] 2\n"c d" [San Luis Rey] 3\n'))
    assert list(rows["place"]) == ["New York", "Rome", "San Luis Rey"]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05 06:32:34, error, a\n2024-03-05 06:32:35, error, b\n",
        "2024-03-05 06:32:34\terror\ta\n2024-03-05 06:32:35\terror\tb\n",
        '[{"t": "06:32", "a": 1, "b": 2}]',
    ],
)
def test_a_table_that_starts_with_a_time_is_no_log(read, text):
    assert len(set(read(text).names) - {"time", "level", "message"}) == 3


def test_the_errors_of_an_access_log_are_explained(graphclust):
    def line(n):
        path, status = f"/{'abcde'[n % 5]}", 500 if n % 5 == 2 and n % 7 else 200
        time = f"05/Mar/2024:0{n % 8}:00:{n % 60:02} +0000"
        return f'10.0.0.{n % 9} - - [{time}] "GET {path}" {status} 9'

    Path("access.log").write_text("\n".join(map(line, range(400))))
    assert "if path: /c" in graphclust("cluster", "access.log", "--outcome", "status>=500").out


def test_times_of_day_are_hours_in_order(column):
    times = pd.date_range("2024-01-01 08:00", "2024-01-01 13:59", freq="97s")
    for form in ("%H:%M:%S", "%I:%M %p"):
        found = column(times.strftime(form))
        assert found.attribute.values == tuple(f"{hour:02}:00" for hour in range(8, 14))
        assert found.attribute.is_ordered
        assert found.attribute.is_feature
        assert found.codes.tolist() == (times.hour - 8).tolist()
    assert column(["1:30 pm", "9:00 am", "10:15 am"]).attribute.values == (
        "09:00",
        "10:15",
        "13:30",
    )


def test_short_durations_are_minutes(column):
    found = column(f"0:{each // 60:02}:{each % 60:02}" for each in range(0, 180, 2))
    assert found.attribute.values == ("00:00", "00:01", "00:02")


def test_many_time_stamps_are_read_by_their_days(column):
    times = pd.date_range("2024-01-01", "2024-01-20 23:00", freq="11min").repeat(2)
    for form in ("%d/%b/%Y:%H:%M:%S +0000", "%d/%m/%Y %I:%M %p", "%FT%TZ"):
        assert column(times.strftime(form)).codes.tolist() == (times.day - 1).tolist()


def test_a_date_with_a_bad_time_is_in_no_period():
    bad = ["2024-03-05 soon", "2024-03-05 6:3", "2024-03-05 06:32:34.5 PM"]
    texts = pa.array(["2024-03-05 06:32:34.5", "05/03/2024 6:32 PM", *bad])
    assert periods_of(texts, "dmy", "month").to_pylist() == ["2024-03", "2024-03", *bad]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("05/Mar/2024:06:32:34 +0100", "2024-03-05 06:32:34 +0100"),
        ("Tue Mar  5 06:32:34 2024", "2024-03-05 06:32:34"),
        ("2024-03-05 06:32:34,120", "2024-03-05 06:32:34.120"),
        ("2024-03-05 06:32:34 UTC", "2024-03-05 06:32:34"),
        ("2024/03/05 4:49:53 p. m. GMT-6", "2024-03-05 16:49:53-6"),
        ("Dec 2010", "2010-12"),
        ("2010, December", "2010-12"),
        ("Marathon 2020", None),
    ],
)
def test_time_stamps(text, moment):
    assert read_date(text, "dmy") == moment


def test_lines_that_are_quoted_whole(read):
    frame = to_frame(gc.read_table(CASES / "whole-line-quoted.csv")).astype(str)
    assert frame.shape == (200, 8)
    assert (frame["trade"] == "Oil, gas and coal").sum() == 8
    lines, saved = frame.to_csv(index=False, sep=";").splitlines(), io.StringIO()
    csv.writer(saved, quoting=csv.QUOTE_ALL).writerows([line] for line in lines)
    assert to_frame(read(saved.getvalue())).astype(str).equals(frame)
    assert read('address\n"1 High St, Leeds, UK"\n"2 Low St, York, UK"\n').names == ("address",)
