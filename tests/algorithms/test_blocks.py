"""Blocks, against brute force, SciPy's distributions and planted rings."""

from collections import Counter
from math import comb, log, log1p

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import hypergeom

import graphclust as gc
from graphclust.algorithms.blocks.seeds import pairs_of, seeds_of, thinned
from graphclust.algorithms.blocks.sharing import sharing_of
from graphclust.datasets import make_rings
from graphclust.errors import LimitError
from graphclust.sources.matrices import table_of_links
from tests.oracles import subsets


def as_matrix(frame):
    cells = tuple(frame[name].cat.codes.to_numpy(np.int32) for name in ("client", "thing"))
    return sparse.csr_array((np.ones(len(frame)), cells))


def noise(random, degrees, n_things, slope):
    rows = np.repeat(np.arange(len(degrees)), degrees)
    odds = np.arange(1.0, n_things + 1) ** -slope
    things = random.choice(n_things, len(rows), p=odds / odds.sum())
    return sparse.csr_array((np.ones(len(rows)), (rows, things)))


def with_ring(links, rows, n_things, density, seed=0):
    held = np.zeros((links.shape[0], n_things))
    held[list(rows)] = np.random.default_rng(seed).random((len(rows), n_things)) < density
    return sparse.hstack([links, sparse.csr_array(held)], format="csr")


def members(model):
    return [set(each.rows) for each in model.clusters_]


def f1(ring, blocks):
    return max(2 * len(set(ring) & each) / (len(ring) + len(each)) for each in blocks)


@pytest.fixture(scope="module")
def honest():
    """Households and hubs, with no ring."""
    return as_matrix(make_rings(4000, n_rings=0)[0])


@pytest.fixture(scope="module")
def links():
    return make_rings(1500, n_rings=5)[0]


@pytest.mark.parametrize(("density", "least"), [(0.8, 0.99), (0.6, 0.98), (0.4, 0.75)])
def test_planted_rings_lead_the_list(density, least):
    scores = []
    for seed in range(10, 12):
        frame, planted = make_rings(density=density, random_state=seed)
        first = members(gc.Blocks().fit(as_matrix(frame)))[:20]
        rings = frame["client"].cat.codes[planted >= 0].groupby(planted[planted >= 0]).unique()
        scores += [f1(ring, first) for ring in rings]
    assert np.mean(scores) >= least


@pytest.mark.parametrize(
    ("n_rows", "n_things", "density"),
    [(3, 6, 1), (3, 500, 1), (500, 8, 0.6), (500, 200, 0.5), (150, 80, 0.15), (2500, 8, 0.7)],
)
def test_a_ring_of_any_shape_is_one_block_without_hubs(honest, n_rows, n_things, density):
    model = gc.Blocks().fit(with_ring(honest, range(n_rows), n_things, density))
    assert f1(range(n_rows), members(model)[:1]) > 0.98
    things = [{int(each) for each in block.values["items"]} for block in model.clusters_]
    assert min(things[0]) >= honest.shape[1] and len(things[0]) > 0.9 * n_things
    assert not any(things[0] & other for other in things[1:])


@pytest.mark.parametrize(
    ("one", "other"),
    [(range(20), range(16, 36)), (range(200), range(10))],
    ids=["beside", "within"],
)
def test_rings_may_share_members(honest, one, other):
    model = gc.Blocks().fit(with_ring(with_ring(honest, one, 8, 0.9), other, 8, 0.9, seed=1))
    assert {frozenset(each) for each in members(model)[:2]} == {frozenset(one), frozenset(other)}


def test_rings_may_share_things_and_meet_a_crawler(honest):
    both = with_ring(with_ring(honest, range(12), 8, 0.8), range(12, 24), 8, 0.8, seed=1)
    both = with_ring(both, range(24), 2, 1)
    crawled = sparse.vstack([both, sparse.csr_array(np.ones((3, both.shape[1])))], format="csr")
    assert sorted(map(sorted, members(gc.Blocks().fit(crawled))[:2])) == [
        [*range(12)],
        [*range(12, 24)],
    ]


@pytest.mark.parametrize("seed", range(2))
def test_there_is_nothing_in_noise(seed):
    random = np.random.default_rng(seed)
    for graph in (
        noise(random, np.full(3000, 10), 3000, 0),
        noise(random, np.full(3000, 10), 3000, 1.2),
        noise(random, 1 + random.lognormal(1.5, 1.2, 3000).astype(int), 1000, 1),
        noise(random, np.where(random.random(3000) < 0.05, 60, 3), 300, 0.7),
        sparse.csr_array(random.random((200, 1000)) < 0.2),
        pd.DataFrame(random.integers(4, size=(2000, 12))).astype("category"),
    ):
        model = gc.Blocks().fit(graph)
        assert model.clusters_ == [] and "chance" in model.result_.remark


@pytest.mark.parametrize("seed", range(12))
def test_seeds_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    held = random.random((60, 10)) < 0.1
    for _ in range(3):
        cells = np.ix_(random.choice(60, 7, replace=False), random.choice(10, 4, replace=False))
        held[cells] |= random.random((7, 4)) < 0.85
    graph, origins = sharing_of(table_of_links(sparse.csr_array(held)), 60)
    held = held[np.ix_(origins.rows, origins.vertices)]
    n_things = held.shape[1]

    def surprise(one, other):
        both, sizes = held[:, one] & held[:, other], held[:, [one, other]].sum(axis=0)
        if both.sum() < 3 or both.sum() * 60 <= sizes.prod():
            return 0
        explained = np.minimum(graph.activity[both], log(60 / sizes[1])).sum()
        return -hypergeom.logpmf(both.sum(), 60, *sizes) - explained

    pairs = pairs_of(graph, 3)
    for thing, partner in enumerate(pairs.partners):
        best = max((surprise(thing, other) for other in range(thing + 1, n_things)), default=0)
        assert (partner >= 0) == (best > log1p(n_things / 10))
        assert partner < 0 or surprise(thing, partner) == pytest.approx(best)

    small = thinned(graph, pairs, 3)
    kept = {tuple(small.vs[edge.tuple]["number"]) for edge in small.es}
    assert all(held[row, thing] for thing, row in kept)
    expected = set()
    for things in subsets(range(n_things)):
        rows = [row for row in range(60) if all((thing, row) in kept for thing in things)]
        closure = {thing for thing in range(n_things) if all((thing, row) in kept for row in rows)}
        if len(rows) >= 3 and len(things) >= 2 and closure == set(things):
            expected.add(tuple(sorted([*things, *(-1 - row for row in rows)])))
    assert sorted(seeds_of(graph, 3, 1000)) == sorted(expected) != []


def test_the_surprise_is_as_documented():
    holders = {"a": [0, 2, 4, 6, 8], "b": [0, 2, 4, 6], "c": [2, 4, 6, 8, 99, 199, 299]}
    # Each row has four links, so none is more active than another.
    rows = [
        {f"pair {row // 2}", *(x if row in holders[x] else f"{x} {row}" for x in holders)}
        for row in range(400)
    ]
    n_shared = sum(count > 1 for count in Counter(x for row in rows for x in row).values())
    [block] = gc.Blocks().fit(rows).clusters_
    assert block.tids.tolist() == holders["a"] and block.values == {"items": ("a", "b", "c")}
    nats = -log(comb(400, 5)) - log(n_shared**3 / 6)
    for count, degree in (5, 5), (4, 4), (4, 7):
        nats -= hypergeom.logpmf(count, 400, degree, 5) + log1p(min(degree, 5) - count)
    assert block.surprise == pytest.approx(nats / log(2), abs=0.001)


def test_cards_count_the_links_themselves(links):
    model = gc.Blocks().fit(gc.read_table(links, gc.ReadOptions(group_by="client")))
    users = links.groupby("thing")["client"].agg(lambda names: frozenset(names))
    assert len(model.clusters_) > 50
    surprises = [each.surprise for each in model.clusters_]
    assert surprises == sorted(surprises, reverse=True)
    for block in model.clusters_:
        assert len(block.members) == block.support >= 3 and len(block.traits) >= 2
        for trait in block.traits:
            holders = users[trait.values[0]]
            assert trait.share == len(holders & set(block.members)) / block.support
            assert trait.overall == len(holders) / 1500


def test_every_form_of_input_gives_the_same_blocks(links, tmp_path):
    matrix = as_matrix(links)
    expected = set(map(frozenset, members(gc.Blocks().fit(matrix))[:5]))
    sets = [set(each) for _, each in links.groupby("client")["thing"]]
    by_kind = links.astype(str).groupby([links["client"].cat.codes, "kind"])["thing"].agg("; ".join)
    links.sample(frac=1, random_state=0).to_csv(tmp_path / "links.csv", index=False)
    grouped = gc.Blocks().fit(
        gc.read_table(tmp_path / "links.csv", gc.ReadOptions(group_by="client"))
    )
    assert {
        frozenset(int(name[7:]) for name in c.members) for c in grouped.clusters_[:5]
    } == expected
    columns = gc.read_table(
        by_kind.unstack(), gc.ReadOptions(multi=["card", "device", "network", "address", "shop"])
    )
    for source in (sets, columns, sparse.coo_matrix(matrix * 7), matrix.astype(bool).tocsc()):
        model = gc.Blocks().fit(source)
        assert set(map(frozenset, members(model)[:5])) == expected
        assert np.array_equal(model.predict(source), model.labels_)


def test_the_order_of_rows_changes_nothing(links):
    matrix = as_matrix(links)
    order = np.random.default_rng(0).permutation(matrix.shape[0])
    one, other = gc.Blocks().fit(matrix), gc.Blocks().fit(matrix[order])
    assert [set(order[each.tids]) for each in other.clusters_] == members(one)
    assert [(c.traits, c.surprise) for c in other.clusters_] == [
        (c.traits, c.surprise) for c in one.clusters_
    ]


@pytest.fixture(scope="module")
def accounts():
    """Rows 0 to 7 share two devices and an address. Places lie within one another."""
    random = np.random.default_rng(0)
    cities = random.integers(60, size=3000)
    return pd.DataFrame(
        {
            "account": [f"A{row}" for row in range(3000)],
            "device": [f"d{row % 2 if row < 8 else row}x" for row in range(3000)],
            "address": [f"Flat {0 if row < 8 else row} High Street" for row in range(3000)],
            "card": [f"c{0 if row < 7 else row}x" for row in range(3000)],
            "city": [f"city {each}" for each in cities],
            "state": [f"state {each // 5}" for each in cities],
            "country": [f"country {each // 20}" for each in cities],
            "plan": random.choice(["free", "paid"], 3000),
        }
    )


def test_plain_columns_and_new_rows(accounts, store_location):
    with gc.open_store(store_location) as store:
        written = store.cluster("accounts", gc.Blocks(), source=accounts, id="account")
    new = accounts.iloc[[0, 50, 60]].assign(account=["N0", "N1", "N2"])
    new.loc[50, ["address", "card"]] = ["Flat 0 High Street", "c0x"]
    with gc.open_store(store_location) as store:
        [block] = store.run(written.id).clusters
        assert store.predict(written.id, new).tolist() == [0, 0, -1]
    assert block.members == tuple(f"A{row}" for row in range(8))
    assert block.values == {
        "address": ("Flat 0 High Street",),
        "card": ("c0x",),
        "device": ("d0x", "d1x"),
    }


def test_a_city_and_its_country_are_one_thing(accounts):
    model = gc.Blocks().fit(accounts)
    assert "Left out 'state', 'country'" in model.result_.remark
    assert model.clusters_[0].members[:2] == ("A0", "A1")
    assert "state" in gc.Blocks(dependence="none").fit(accounts).clusters_[0].values


def test_a_faint_tie_between_hubs_is_no_block():
    held = np.random.default_rng(0).random((50_000, 6)) < [0.3, 0.7, 0.5, 0.5, 0.5, 0.5]
    held[:, 1] |= held[:, 0]
    assert gc.Blocks().fit(sparse.csr_array(held)).clusters_ == []


def test_min_rows(honest):
    graph = with_ring(with_ring(honest, range(2), 12, 1), range(10, 50), 8, 0.6)
    assert {0, 1} in members(gc.Blocks(min_rows=2).fit(graph))[:2]
    assert {0, 1} not in members(gc.Blocks().fit(graph))
    assert members(gc.Blocks(min_rows=30).fit(graph)) == [set(range(10, 50))]
    assert "The largest has 40 rows" in gc.Blocks(min_rows=41).fit(graph).result_.remark


def test_a_blow_up_is_refused_naming_the_parameter():
    random = np.random.default_rng(0)
    tastes = random.normal(size=(1500, 8)) @ random.normal(size=(8, 1500))
    with pytest.raises(LimitError, match=r"max_passes=1\. Raise max_passes or min_rows"):
        gc.Blocks(max_passes=1).fit(sparse.csr_array(tastes > 3))


def test_a_matrix_too_wide_for_a_table_is_stored_as_links(honest, tmp_path):
    wide = with_ring(sparse.hstack([honest, sparse.csr_array((4000, 10_000))]), range(9), 8, 1)
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("wide", gc.Blocks(), source=wide)
        assert run.clusters[0].tids.tolist() == [*range(9)]
        assert np.array_equal(store.predict(run, wide), run.labels)
