"""Scales, ranges and names in each language, and the look-alikes that they must leave alone."""

from pathlib import Path

import pytest

from graphclust.reading.guesses.answers import find_order

FOLDER = Path(__file__).with_name("answers")
# From least to most. Those after || are off the scale.
SCALES = (FOLDER / "scales.txt").read_text("utf-8")
NO_SCALES = (FOLDER / "no-scales.txt").read_text("utf-8")


@pytest.mark.parametrize("scale", SCALES.strip().splitlines())
def test_answers_have_their_order(scale):
    steps, _, others = (tuple(filter(None, each.split("|"))) for each in scale.partition("||"))
    order = find_order(sorted(steps + others, key=lambda each: each[::-1]))
    assert order
    assert (order.steps, order.off_scale) == (steps, others)


@pytest.mark.parametrize("answers", NO_SCALES.strip().splitlines())
def test_other_answers_have_none(answers):
    assert find_order(answers.split("|")) is None
