"""Each guess at what a column holds, and the look-alike that it must leave alone."""

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from tests.table.exports import tastes


def attribute(cells, name="x", **options):
    frame = pd.DataFrame({name: [str(cell) for cell in cells]})
    return gc.read_table(frame, gc.ReadOptions(**options)).schema[0]


def drawn(low, high, n=200):
    return np.random.default_rng(0).integers(low, high, n)


@pytest.mark.parametrize("gap", ["NA", "N/A", "n/a", "null", "NULL", "NaN", "#N/A", "-"])
def test_no_answer_is_missing_unless_kept(gap):
    assert attribute(["yes", "no", gap]).values == ("no", "yes")
    assert gap in attribute(["yes", "no", gap], keep=gap).values


@pytest.mark.parametrize(
    "cells",
    [
        "NA ZA DE",
        "na za de",
        "NA EMEA APAC",
        "Na K Cl Mg",
        "+ - ++",
        "? None 007",
        "042 42 4.5",
        "038.9 38.9 250.01",
        "1E2 100 7",
    ],
)
def test_these_are_values(cells):
    assert set(attribute(cells.split()).values) == set(cells.split())


def test_a_point_among_numbers_is_missing():
    assert attribute(["1", "2", "."]).values == ("1", "2")
    assert "." in attribute(["a", "!", "."]).values


def test_na_beside_short_answers_is_missing():
    for cells in ("M F NA", "SI NO NA", "YES NO NA", "A B O AB NA"):
        assert "NA" not in attribute(cells.split()).values


@pytest.mark.parametrize(
    ("numbers", "codes"),
    [
        ([*range(18, 80)], [999]),
        ([*range(18, 100)], [998, 999]),
        ([*range(0, 60_000, 500)], [-99, -99]),
        ([*range(-20, 35)], [-999]),
        ([1, 2, 3, 4, 5], [-9, 98, 99]),
        ([*range(18, 80), 99], []),
        ([*range(0, 1000, 3)], []),
        ([*range(-99, 99, 3)], []),
        ([9, 19, 49, 999], []),
        ([-9, -4, 0, 3, 5], []),
    ],
)
def test_codes_far_outside_the_numbers_are_missing(numbers, codes):
    found = attribute([*numbers, *codes], numeric="x")
    assert (sum(found.supports), set(map(float, found.missing))) == (len(numbers), set(codes))
    kept = attribute([*numbers, *codes], numeric="x", keep=codes)
    assert sum(kept.supports) == len(numbers + codes)


def test_new_rows_share_the_missing_codes(caplog):
    frame = tastes().assign(age=[*drawn(18, 80, 149), 999], pet="cat")
    model = gc.KModes(3).fit(frame)
    caplog.clear()
    table = model._encode(frame[-1:].assign(drink="NA"))
    assert [each.codes[0] < 0 for each in table.features] == [False, True] + [False] * 3 + [True]
    assert "not seen" not in caplog.text


@pytest.mark.parametrize("n", [60, 600, 30_000])
@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", lambda n: drawn(500, 12_000, n), "numeric"),
        ("x", lambda n: drawn(200, 650, n) * 100, "numeric"),
        ("x", lambda n: np.random.default_rng(0).normal(50, 12, n).astype(int), "numeric"),
        ("x", lambda n: drawn(120_000, 150_000, n), "numeric"),
        ("age", lambda n: drawn(18, 80, n), "numeric"),
        ("income", lambda n: drawn(10_000, 99_999, n), "numeric"),
        ("x", lambda n: np.arange(n), "aside"),
        ("x", lambda n: np.random.default_rng(0).permutation(n) * 7 + 5000, "aside"),
        ("x", lambda n: drawn(10**9, 2 * 10**9, n), "aside"),
        ("CustomerID", lambda n: drawn(1, 10**7, n), "aside"),
        ("store_id", lambda n: drawn(100, 130, n), "categorical"),
        ("Zip code", lambda n: drawn(10_000, 99_999, 25)[np.arange(n) % 25], "categorical"),
    ],
)
def test_a_role_does_not_change_with_the_length(name, cells, kind, n):
    assert attribute(cells(n), name).kind == kind


def test_scattered_numbers_that_repeat_are_codes():
    assert attribute(drawn(10_000, 99_999, 30).repeat(10)).scale == "nominal"


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("weight", drawn(30, 170) / 100, "profile"),
        ("Weight", [1] * 30 + [2, 4, 25], "profile"),
        ("sampling_weight", drawn(300, 9000), "profile"),
        ("weight", drawn(500, 1100) / 10, "feature"),
        ("wt", drawn(15, 55) / 10, "feature"),
        ("birth weight", drawn(30, 170) / 100, "feature"),
    ],
)
def test_survey_weights_are_not_clustered(name, cells, role):
    assert attribute(cells, name).role == role
    assert attribute(cells, name, numeric=name).role == "feature"


def test_numbers_are_dates_where_the_header_says_so():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(drawn(0, 360), "D")
    serials, expected = drawn(0, 360) + 45_292, attribute(days.strftime("%F"), "order date")
    assert attribute(serials, "order date") == attribute(days.strftime("%Y%m%d"), "order date")
    assert attribute(serials, "order date") == expected
    assert attribute(serials, "order value").scale == "numeric"


@pytest.mark.parametrize(
    "answers",
    [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree|Don't know",
        "Disagree strongly|Somewhat disagree|Neutral|Somewhat agree|AGREE",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Extremely unlikely|Somewhat unlikely|Somewhat likely|Extremely likely",
        "Not at all important|Not very important|Somewhat important|Very important",
        "No, not rude at all|Yes, somewhat rude|Yes, very rude",
        "Very difficult|Difficult|Easy|Very easy",
        "Never|Rarely|Sometimes|Often|Always",
        "Never|Less than once a month|Monthly|Once a week|2-3 times a week|Every day",
        "Poor|Fair|Good|Very good|Excellent",
        "1 - Not at all|2|3|10 - Completely",
        "Under 18|18–29|30–44|45 to 59|60+|Prefer not to say",
        "Less than $9,999|$10,000 - $24,999|$100,000 - $149,999|$200,000 and up",
        "0|1-2|3-9|10 or more",
        "<10k|10-25k|25-100k|>100k",
        "Less than 6 months|6-12 months|1-2 years|More than 10 years",
    ],
)
def test_answers_have_their_order(answers):
    found = attribute(sorted(answers.split("|"), key=lambda each: each[::-1]))
    assert (found.scale, "|".join(found.values)) == ("ordinal", answers)
    assert attribute(answers.split("|"), categorical="x").scale == "nominal"


@pytest.mark.parametrize(
    "answers",
    [
        "Employed|Unemployed|Retired",
        "1-0|2-1|0-3",
        "1-5|3-8|4-9",
        "1. Male|2. Female|3. Diverse",
        "A1-2|B3-4|C5-6",
        "Good|Evil|Neutral",
        "red|green|blue",
    ],
)
def test_other_answers_have_none(answers):
    assert attribute(answers.split("|")).scale == "nominal"


def roles(frame, **options):
    return {each.name: each.role for each in gc.read_table(frame, gc.ReadOptions(**options)).schema}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("StartDate Status Progress ResponseId UserLanguage", "Q9_Page_Submit Q8_Browser"),
        ("RespondentID CollectorID StartDate IPAddress", ""),
        ("ID Start_time Completion_time Email Name", ""),
        ("id submitdate lastpage startlanguage seed", "interviewtime groupTime12 petTime"),
    ],
)
def test_a_survey_tools_own_columns_are_not_clustered(before, after):
    own = [pd.DataFrame(dict.fromkeys(each.split(), drawn(0, 3, 150))) for each in (before, after)]
    frame = pd.concat(
        [own[0], tastes().assign(Name=drawn(0, 3, 150)).add_suffix(" "), own[1]], axis=1
    )
    features = [name for name, role in roles(frame).items() if role == "feature"]
    assert features[:5] == list(tastes())
    assert len(features) == 6
    assert roles(frame, categorical=frame.columns[1])[frame.columns[1]] == "feature"


def test_a_log_keeps_its_status_and_browser():
    names = ["id", "status", "browser", "start time", "completion time", "click count"]
    assert set(roles(pd.DataFrame(dict.fromkeys(names, drawn(0, 3)))).values()) == {"feature"}


def test_text_beside_other_is_set_aside():
    cells = ["yoga", "judo", "Judo", "darts", *[""] * 30]
    assert attribute(cells, "Sport - Other (please specify)").role == "ignored"
    assert attribute(cells, "Sport").role == "feature"


def test_a_wide_survey_gets_a_few_notices(caplog):
    kinds = [["NA", "Poor", "Good", "Fair"], ["a;b", "b;c", "c", "a"], ["Yes", "yes", "no", ""]]
    gc.read_table(pd.DataFrame({f"Question {n} " * 9: kinds[n % 3] * 9 for n in range(200)}))
    assert len(caplog.messages) == 5
    assert max(map(len, caplog.messages)) < 300
