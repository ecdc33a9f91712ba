import pytest

from graphclust.wording import in_words, percent, shorten


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (("3", "1", "2", "7", "8", "5+"), "1–3, 7, 8, 5+"),
        (("-2", "-1", "0"), "-2 to 0"),
        (("001", "002", "003"), "001, 002, 003"),
        (("Yes, a bit", "Yes, very"), "Yes, a bit / Yes, very"),
        (tuple("abcdefgh"), "a, b, c, d, e, f and 2 more"),
        ((), "(blank)"),
    ],
)
def test_values_in_words(values, words):
    assert in_words(values) == words


def test_shorten_keeps_both_ends_and_whole_words():
    assert shorten("Which of these pies do you bake? - Apple", 25) == "Which of…- Apple"
    assert shorten("a" * 30 + "b" * 30, 11) == "aaaaa…bbbbb"


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 0.0004, 0.052, 0.5, 0.996, 0.9996, 1]
    assert list(map(percent, shares)) == ["0%", "<0.1%", "5.2%", "50%", "99.6%", ">99.9%", "100%"]
