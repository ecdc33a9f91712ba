"""What only a table's columns together show: a survey tool's own columns, and its tick boxes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphclust.table.options import ReadOptions
from graphclust.table.reading.boxes import with_boxes_joined
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.names import words_of
from graphclust.table.schema import Attribute

# The patterns see a name in lower case and without spaces or marks.
# An export of Qualtrics, SurveyMonkey, Microsoft Forms or LimeSurvey has all of one of these.
_SIGNATURES = [
    ("startdate", "responseid"),
    ("startdate", "recordeddate|distributionchannel|durationinseconds|externaldatareference"),
    ("progress", "finished", "durationinseconds"),
    (".*firstclick", ".*pagesubmit"),
    ("respondentid", "collectorid"),
    ("starttime", "completiontime", "email"),
    ("lastpage", "startlanguage|submitdate|datesubmitted"),
]
_PERSONAL = re.compile(
    r"ipaddr(ess)?|(recipient)?(email(address)?|(first|last)?name)|external(data)?reference"
    r"|location(latitude|longitude|accuracy)|(response|respondent)?id|token|seed|ref(errer)?url"
)
# A question may have one of these names too, so they count only before the first question.
_LEADING = re.compile(
    rf"{_PERSONAL.pattern}|(start|end|submit|recorded)date|date(submitted|started|stamp|lastaction)"
    r"|status|responsetype|progress|finished|responseset|(user|start)language|customdata\d*"
    r"|(start|completion|lastmodified)time|distributionchannel|collectorid|lastpage"
)
_ANYWHERE = re.compile(
    r"durationinseconds|.*(firstclick|lastclick|pagesubmit|clickcount)|.*displayorder.*"
    r"|q\d+do\d*|(.*metainfo|q\d+)(browser|version|operatingsystem|resolution)"
    r"|browser|operatingsystem|resolution|(interview|total)time|(group|question)time.*"
    r"|location(latitude|longitude|accuracy)"
    r"|q(recaptcha|relevantid|ballotbox|duplicate|totalduration|url|straightlining|unanswered).*"
)
# LimeSurvey ends with the seconds spent on each question.
_TIMINGS_START, _TIMING = re.compile("interviewtime"), re.compile(".*time")


def schema_of(
    attributes: Sequence[Attribute], options: ReadOptions, decisions: Decisions
) -> tuple[Attribute, ...]:
    """A table's schema, from the attributes that its columns have on their own."""
    own = [each for each in _of_the_tool(attributes) if not options.names(each.name)]
    aside = {each.name: _set_aside(each, decisions) for each in own}
    joined = with_boxes_joined([aside.get(a.name, a) for a in attributes], options, decisions)
    return tuple(replace(each, supports=()) if each.scale == "text" else each for each in joined)


def _of_the_tool(attributes: Sequence[Attribute]) -> Iterator[Attribute]:
    names = "\n".join(name for each in attributes for name in _plain_names(each))
    if not any(all(re.search(f"(?m)^({p})$", names) for p in each) for each in _SIGNATURES):
        return
    is_leading, is_timing = True, False
    for each in attributes:
        is_timing |= _matches(each, _TIMINGS_START)
        if _matches(each, _ANYWHERE, *[_LEADING] * is_leading, *[_TIMING] * is_timing):
            yield each
        elif each.is_feature:
            is_leading = False


def _plain_names(attribute: Attribute) -> list[str]:
    return [words_of(name).replace(" ", "") for name in (attribute.name, attribute.header)]


def _matches(attribute: Attribute, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(n) for n in _plain_names(attribute) for pattern in patterns)


def _set_aside(attribute: Attribute, decisions: Decisions) -> Attribute:
    decisions.forget(attribute.name)
    decisions.add(Decision.TOOL, attribute.name)
    if attribute.is_feature and not _matches(attribute, _PERSONAL):
        return replace(attribute, role="profile")
    return Attribute(attribute.name, "text", "ignored", header=attribute.header)
