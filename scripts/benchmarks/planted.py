"""Invented tables whose right segments are known, for the tests and for `quality.py`.

Each takes a NumPy generator, and gives a DataFrame and each row's class.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
RATING_CUTS = np.array([-1.5, -0.5, 0.5, 1.5])


def nominal(random, n, k, columns=8, levels=4, noise=0.5, equal=False):
    """A cell is its class's own value or, with chance ``noise``, any value."""
    classes = np.arange(n) % k if equal else _classes(random, n, k)
    own = random.integers(levels, size=(k, columns))[classes]
    return _words(_blurred(random, own, noise if k > 1 else 1, levels), "c"), classes


def ratings(random, n, k, items=12, level=0.0, extreme=0.0):
    """Classes differ in their mean on each item, which is rated from 1 to 5.

    ``level`` is the standard deviation of a habit of agreeing. The share ``extreme`` of the people
    reach three times as far towards the ends.
    """
    classes = _classes(random, n, k)
    means = random.normal(0, 0.6, (k, items)) + random.normal(0, 0.4, items)
    latent = means[classes] + random.normal(size=(n, items)) + level * random.normal(size=(n, 1))
    return _rated(latent * np.where(random.random((n, 1)) < extreme, 3, 1)), classes


def by_level(random, n, k):
    """Classes differ only in how high they rate every item."""
    classes = _classes(random, n, k)
    levels = classes[:, None] - (k - 1) / 2
    return _rated(levels + random.normal(0, 0.4, 12) + random.normal(size=(n, 12))), classes


def rankings(random, n, k, items, spread=1.0):
    """Each item's place. With one class, every order is as likely."""
    classes = _classes(random, n, k)
    worths = random.normal(0, spread * (k > 1), (k, items))[classes] + random.normal(
        size=(n, items)
    )
    return _named(worths.argsort().argsort() + 1, "rank"), classes


def trajectories(random, n, blank):
    """Six waves that fall, stay flat or rise, of which some are blank."""
    classes = random.integers(3, size=n)
    waves = np.outer(classes - 1, np.linspace(-3, 3, 6)) + random.normal(5, 1, (n, 6))
    return _named(waves.round(1), "wave").mask(random.random((n, 6)) < blank), classes


def blobs(random, n, k, columns=6, correlation=0.0, skewed=False):
    """Gaussian classes, within which all columns are equally correlated."""
    classes = _classes(random, n, k)
    common, own = random.normal(size=(n, 1)), random.normal(size=(n, columns))
    noise = correlation**0.5 * common + (1 - correlation) ** 0.5 * own
    numbers = random.normal(0, 1.3, (k, columns))[classes] + noise
    return _named(np.exp(0.7 * numbers) if skewed else numbers, "x").round(3), classes


def spending(random, n, k):
    """Skewed amounts with many zeros and some blanks, beside a few categories."""
    frame, classes = nominal(random, n, k, columns=4, noise=0.55)
    amounts = np.exp(random.normal(3, 0.8, (k, 4))[classes] + 0.7 * random.normal(size=(n, 4)))
    amounts *= random.random((n, 4)) > random.uniform(0.1, 0.5, (k, 4))[classes]
    amounts[random.random((n, 4)) < 0.1] = np.nan
    return frame.join(_named(amounts, "spend").round(2)), classes


def with_odd_numbers(random, n, k):
    """Beside numbers that are flat, skewed, heaped or heavy-tailed, and mean nothing."""
    frame, classes = nominal(random, n, k)
    return frame.assign(
        age=random.integers(18, 80, n),
        share=random.random(n).round(3),
        income=random.lognormal(10, 1, n).round(-2),
        hours=np.where(random.random(n) < 0.4, 40, random.normal(40, 12, n).round()),
        change=random.standard_t(2, n).round(2),
    ), classes


def with_near_copy(random, n, k):
    """Beside two columns that agree in 92% of rows."""
    frame, classes = nominal(random, n, k)
    original = random.integers(4, size=n)
    copies = np.column_stack([original, _blurred(random, original, 0.1, 4)])
    return frame.join(_words(copies, "copy")), classes


def with_recodes(random, n, k):
    """Beside one fact in three forms."""
    frame, classes = nominal(random, n, k)
    age = random.integers(18, 80, n)
    return frame.assign(age=age, born=2025 - age, band=LETTERS[age // 20]), classes


def with_correlated_numbers(random, n, k):
    """Beside four numbers that move together, and not with the classes."""
    frame, classes = nominal(random, n, k)
    return frame.join(blobs(random, n, 1, columns=4, correlation=0.7)[0]), classes


def with_follow_ups(random, n, k, filler="not asked", count=4, asked=0.5):
    """Beside questions that are asked only after a "yes", which is unrelated to the classes."""
    frame, classes = nominal(random, n, k)
    is_asked = random.random(n) < asked
    follow_ups = _words(random.integers(3, size=(n, count)), "follow")
    follow_ups.loc[~is_asked] = filler
    return frame.assign(gate=np.where(is_asked, "yes", "no")).join(follow_ups), classes


def none_of_these(random, n, name="{}", marks=("", "x"), opting_out=0.0):
    """Ten independent tick boxes, and one for those who tick none."""
    ticks = (random.random((n, 10)) < 0.15) & (random.random((n, 1)) >= opting_out)
    names = [name.format(each) for each in (*(f"Brand {c}" for c in "ABCDEFGHIJ"), "None of these")]
    cells = np.array(marks)[np.column_stack([ticks, ~ticks.any(axis=1)]).astype(int)]
    return pd.DataFrame(cells, columns=names), np.zeros(n, int)


def one_trait(random, n, items=10):
    """One continuous trait lies behind every rating."""
    latent = random.normal(size=(n, 1)) * random.uniform(0.7, 1.2, items)
    latent += random.normal(0, 0.4, items) + 0.8 * random.normal(size=(n, items))
    return _rated(latent), np.zeros(n, int)


def scale_use(random, n, items=12):
    """Opinions are random, but half of the people reach for the ends of the scale."""
    styles = random.integers(2, size=n)
    return _rated(random.normal(size=(n, items)) * np.where(styles, 2.5, 0.7)[:, None]), styles


def screened_out(random, n, k, filler=None):
    """After two questions, 30% were asked no more. They are the last class."""
    frame, classes = nominal(random, n, k, columns=12, noise=0.4)
    is_out = random.random(n) < 0.3
    frame.loc[is_out] = filler
    frame["region"] = LETTERS[random.integers(4, size=n)]
    return frame.assign(eligible=np.where(is_out, "no", "yes")), np.where(is_out, k, classes)


def small_group(random, n, size, k=1, pairs=0, own_values=False):
    """A clean group, the last class, among ``k`` others in 14 columns of five values."""
    frame, classes = nominal(random, n, k, columns=14, levels=5, noise=0.4)
    for first, second in zip(frame.columns[: 2 * pairs : 2], frame.columns[1::2], strict=False):
        frame[second] = frame[second].mask(random.random(n) < 0.7, frame[first])
    own = np.tile(random.integers(5, size=14) + 5 * own_values, (size, 1))
    frame.iloc[:size], classes[:size] = LETTERS[_blurred(random, own, 0.05, 5)], k
    return frame, classes


def _classes(random, n, k):
    shares = np.linspace(2, 1, k)
    return random.choice(k, n, p=shares / shares.sum())


def _blurred(random, codes, share, levels):
    others = random.integers(levels, size=codes.shape)
    return np.where(random.random(codes.shape) < share, others, codes)


def _named(cells, prefix):
    return pd.DataFrame(cells).add_prefix(prefix)


def _words(codes, prefix):
    return _named(LETTERS[codes], prefix)


def _rated(latent):
    return _named(np.searchsorted(RATING_CUTS, latent) + 1, "q")


class Case(NamedTuple):
    """The right answer is ``count`` clusters or, if it is a name, that flag in the statistics."""

    make: Callable
    count: int | str
    # Where classes overlap too much for their count to be sure, this mean adjusted Rand will do.
    least_score: float = np.inf

    def holds(self, result) -> bool:
        flags = {name for name in ("continuum", "response_style") if result.statistics[name]}
        if isinstance(self.count, str):
            return flags == {self.count}
        return len(result.clusters) == self.count and not flags


def _case(make, count, least_score=np.inf, **arguments):
    return Case(partial(make, **arguments), count, least_score)


_CLEAN = {"columns": 12, "levels": 6, "noise": 0.1, "equal": True}
_QUESTION = "Which do you buy? Select all that apply. - {}"

BATTERIES = {
    f"{k} classes in {n:,} rows": _case(ratings, k, n=n, k=k)
    for k, n in ((3, 300), (4, 500), (5, 300), (5, 1000))
}
BY_LEVEL = _case(by_level, 2, n=600, k=2)
# Each has the mean adjusted Rand index to reach, with the count chosen.
HABITS = {
    "no habit": _case(ratings, 3, 0.50, n=600, k=3),
    "agreeing, standard deviation 0.5": _case(ratings, 3, 0.47, n=600, k=3, level=0.5),
    "agreeing, standard deviation 1": _case(ratings, 3, 0.44, n=600, k=3, level=1),
    "40% reach for the ends, 30 items": _case(ratings, 2, 0.7, n=900, k=2, items=30, extreme=0.4),
}
TRAPS = {
    "2 classes that differ only in level": BY_LEVEL,
    "random rankings": _case(rankings, 0, n=1000, k=1, items=4),
    "3 trajectories, 10% blank": _case(trajectories, 3, n=300, blank=0.1),
    "3 classes beside a near copy": _case(with_near_copy, 3, n=600, k=3),
    "3 classes beside recodes": _case(with_recodes, 3, n=600, k=3),
    "3 classes beside follow-ups": _case(with_follow_ups, 3, n=600, k=3),
    "3 classes beside correlated numbers": _case(with_correlated_numbers, 3, n=600, k=3),
    "3 classes beside odd numbers": _case(with_odd_numbers, 3, n=600, k=3),
    "3 classes of correlated numbers": _case(blobs, 3, 0.62, n=600, k=3, correlation=0.6),
    "noise and a near copy": _case(with_near_copy, 0, n=600, k=1),
    "noise and recodes": _case(with_recodes, 0, n=600, k=1),
    "noise and follow-ups": _case(with_follow_ups, 0, n=600, k=1),
    "noise and odd numbers": _case(with_odd_numbers, 0, n=2000, k=1),
    "tick boxes and None of these": _case(none_of_these, 0, n=1000),
    "the same, as one question": _case(none_of_these, 0, n=1000, name=_QUESTION, opting_out=0.2),
    "one trait": _case(one_trait, "continuum", n=600),
    "one correlated blob": _case(blobs, "continuum", n=600, k=1, correlation=0.6),
    "use of the scale": _case(scale_use, "response_style", n=600),
    "3 classes, 30% screened out": _case(screened_out, 4, n=800, k=3),
    "12 clean groups": _case(nominal, 12, n=1200, k=12, **_CLEAN),
    "13 clean groups": _case(nominal, 13, n=1300, k=13, **_CLEAN),
    "30 clean groups": _case(nominal, 30, n=3000, k=30, **_CLEAN),
    "200 in 20,000, beside six pairs": _case(small_group, 2, n=20_000, size=200, pairs=6),
    "50 in 500,000, beside 3 classes": _case(small_group, 4, n=500_000, size=50, k=3),
}
