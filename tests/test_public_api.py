"""What a user's tools see of the package: its names, their types and their help."""

import re
from dataclasses import fields

import pytest

import graphclust as gc
from graphclust.table.options import FileFormat, FormatKeywords, ReadKeywords


@pytest.mark.parametrize(
    ("options", "keywords"), [(FileFormat, FormatKeywords), (gc.ReadOptions, ReadKeywords)]
)
def test_the_typed_keywords_are_the_options(options, keywords):
    types = {each.name: each.type for each in fields(options) if each.name != "where"}
    typed = {
        name: getattr(kind, "__forward_arg__", kind)
        for name, kind in keywords.__annotations__.items()
    }
    assert typed == types


def test_each_reading_option_is_documented():
    documented = re.findall(r"^ *(\w+) : ", gc.ReadOptions.__doc__, re.MULTILINE)
    assert sorted(documented) == sorted(each.name for each in fields(gc.ReadOptions))
