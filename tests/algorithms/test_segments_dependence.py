from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, hypergeom

from graphclust import read_table
from graphclust.algorithms.segments import links as pairs
from graphclust.algorithms.segments.association import Associations
from tests.mixture.tables import design_of, planted


def named_links(table):
    names = [(each.name, value) for each in table.attributes for value in each.values]
    links = pairs.find_links(table, range(len(table.variables)))
    return {
        frozenset([names[source], names[target]]): (support, lift)
        for source, target, support, lift in zip(*vars(links).values(), strict=True)
    }


def repeats(frame):
    design = design_of(frame)[0]
    names = [each.name for each in design.variables]
    return {names[copy]: names[by] for copy, by in design.redundancy.copies.items()}


def test_links_agree_with_the_exact_test():
    frame = planted([300, 200, 100], n_columns=6, signal=0.4)[0].astype(str)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    expected, chances = {}, {}
    for one, other in combinations(frame, 2):
        crossed = pd.crosstab(frame[one], frame[other])
        total = crossed.sum().sum()
        for (u, v), count in crossed.stack().items():
            of_u, of_v = crossed.loc[u].sum(), crossed[v].sum()
            pair = frozenset([(one, u), (other, v)])
            expected[pair] = (count, count * total / of_u / of_v)
            chances[pair] = hypergeom.sf(count - 1, total, of_u, of_v)
    rates = dict(zip(chances, false_discovery_control(list(chances.values())), strict=True))

    links = named_links(read_table(frame))
    certain = {pair for pair, rate in rates.items() if rate < 0.03 and expected[pair][1] > 1.2}
    assert len(certain) > 10
    assert certain <= links.keys()
    for pair, figures in links.items():
        assert rates[pair] < 0.07
        assert figures == pytest.approx(expected[pair])


def test_tick_boxes_are_linked_by_their_blanks_too():
    frame = pd.DataFrame({"tea": ["x"] * 40 + [None] * 60, "milk": ["x"] * 30 + [None] * 70})
    assert list(named_links(read_table(frame.assign(same="y"))).values()) == [(30, 2.5)]


def test_only_the_strongest_links_are_kept_wherever_the_columns_are(monkeypatch):
    frame, _ = planted([50, 50], n_columns=8, n_values=2, signal=1)
    monkeypatch.setattr(pairs, "MAX_LINKS", 5)
    links = named_links(read_table(frame))
    assert len(links) == 5
    assert links == named_links(read_table(frame.iloc[:, ::-1]))


def test_copies_and_coarser_columns_are_repeats():
    frame, _ = planted([300, 300], n_columns=3, n_values=6)
    frame["spelled"] = frame["c0"].map("grade {}".format).mask(frame.index < 10)
    frame["coarser"] = frame["c1"] // 2
    assert repeats(frame) == {"spelled": "c0", "coarser": "c1"}


def test_a_column_of_rare_values_stands_in_for_no_other():
    frame, _ = planted([100, 100], n_columns=2)
    frame["household"] = pd.Categorical(frame["c0"] * 100 + frame.index % 20)
    assert repeats(frame) == {}


def test_tau_is_the_share_of_errors_saved_on_a_row_left_out():
    frame = planted([40, 30], n_columns=2, n_values=3)[0]
    found = Associations(frame.to_numpy(np.int32).T.copy(), np.ones(len(frame)))
    given = chance = 0
    for row in frame.itertuples():
        others = frame.drop(row.Index)
        given += (others.c1[others.c0 == row.c0] == row.c1).mean()
        chance += (others.c1 == row.c1).mean()
    assert found.tau[0] == pytest.approx((given - chance) / (len(frame) - chance))


def test_a_copy_is_found_among_hundreds_of_columns():
    frame = planted([400], n_columns=400, signal=0)[0]
    frame["again"] = frame["c123"].mask(frame.index < 12, 0)
    assert [set(pair) for pair in repeats(frame).items()] == [{"again", "c123"}]


def test_counts_link_values_as_repeated_rows_do():
    frame = planted([60, 40], n_columns=5)[0]
    counts = np.random.default_rng(0).integers(1, 5, len(frame))
    repeated = named_links(read_table(frame.loc[frame.index.repeat(counts)]))
    assert named_links(read_table(frame).weighted(counts)) == repeated != {}
