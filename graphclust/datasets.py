"""Synthetic tables with known clusters, from the papers' generators and our own."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import ParameterError

# A box, as an inclusive range of values for each attribute.
Ranges = Sequence[tuple[int, int]]

_EXTENT = 100.0
_GRID_CELLS = 10
_VENUES = 400
_YEARS = range(1981, 2021)
_GROUP_AUTHORS = 12
_GROUP_SHARE = 0.012
_PATTERN_SHARE = 0.005
# A ring's pool of things, by kind.
_RING_POOL = {"device": 3, "address": 1, "card": 2, "network": 2}
_HOUSEHOLD_SIZES = (0.4, 0.3, 0.15, 0.1, 0.05)
# For each kind of hub: the clients for each thing, and the links of an average client.
_HUBS = {"network": (4, 2), "shop": (10, 5), "device": (20, 0.2)}
_LOG_VALUES = {"endpoint": 200, "status": 8, "host": 40, "client": 12, "version": 15, "country": 60}


def make_boxes(
    n_rows: int = 100_000,
    n_attributes: int = 10,
    n_values: int = 100,
    *,
    boxes: Sequence[Ranges] | None = None,
    share: float = 0.05,
    random_state: int = 0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Uniform categorical rows, plus ``share`` as many again in each box (CLICK, section 4).

    A box is an inclusive range of values for each attribute. By default there are two: 0–9 and
    10–19 on every attribute. Returns the shuffled table and each row's box, or -1.
    """
    _require_whole(1, n_rows=n_rows, n_attributes=n_attributes, n_values=n_values)
    _require_whole(0, random_state=random_state)
    if not 0 <= share <= 1:
        raise ParameterError(f"share must be from 0 to 1, not {share!r}.")
    if boxes is None:
        boxes = [[(0, 9)] * n_attributes, [(10, 19)] * n_attributes]
    if any(len(box) != n_attributes or any(not 0 <= a <= b for a, b in box) for box in boxes):
        raise ParameterError(
            f"Each box needs a range for each of the {n_attributes} attributes, such as (0, 9)."
        )
    needed = max((high + 1 for box in boxes for _, high in box), default=1)
    if n_values < needed:
        raise ParameterError(f"The planted clusters need at least {needed} values an attribute.")
    random = np.random.default_rng(random_state)
    planted = np.repeat(np.arange(-1, len(boxes)), [n_rows, *[round(n_rows * share)] * len(boxes)])
    random.shuffle(planted)
    members = [np.flatnonzero(planted == number) for number in range(len(boxes))]
    columns = {}
    for position in range(n_attributes):
        codes = random.integers(n_values, size=len(planted), dtype=np.int32)
        for box, rows in zip(boxes, members, strict=True):
            codes[rows] = random.integers(*box[position], size=len(rows), endpoint=True)
        columns[f"A{position + 1}"] = pd.Categorical.from_codes(codes, range(n_values))
    return pd.DataFrame(columns), planted


def make_grid_clusters(
    n_rows: int = 100_000,
    n_attributes: int = 50,
    *,
    n_dimensions: Sequence[int] = (5, 7),
    widths: Sequence[int] | None = None,
    noise: float = 0.1,
    random_state: int = 0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers from 0 to 100, with equally large clusters that are boxes (CLIQUE's generator).

    Cluster ``i`` is uniform over ``widths[i]`` cells (default 1) of a ten-cell grid in each of its
    ``n_dimensions[i]`` columns, and over the whole range elsewhere. ``noise`` of the rows are
    uniform everywhere. Returns the table and each row's cluster, or -1.
    ``table.attrs["dimensions"]`` lists each cluster's columns.
    """
    _check_subspaces(n_rows, n_attributes, n_dimensions, noise, random_state)
    widths = [1] * len(n_dimensions) if widths is None else widths
    if np.shape(widths) != np.shape(n_dimensions) or not set(widths) <= set(range(1, _GRID_CELLS)):
        raise ParameterError(f"widths needs a number from 1 to {_GRID_CELLS - 1} for each cluster.")
    random = np.random.default_rng(random_state)
    planted = _plant(random, n_rows, np.ones(len(widths)), noise)
    numbers = random.uniform(0, _EXTENT, (n_attributes, n_rows))
    subspaces = [random.choice(n_attributes, count, replace=False) for count in n_dimensions]
    for number, (subspace, width) in enumerate(zip(subspaces, widths, strict=True)):
        rows = np.flatnonzero(planted == number)
        first = random.integers(_GRID_CELLS - width, size=(len(subspace), 1), endpoint=True)
        cells = first + random.uniform(0, width, (len(subspace), len(rows)))
        numbers[np.ix_(subspace, rows)] = cells * _EXTENT / _GRID_CELLS
    return _numeric_table(numbers, subspaces), planted


def make_projected_clusters(
    n_rows: int = 100_000,
    n_attributes: int = 20,
    *,
    n_dimensions: Sequence[int] = (7, 7, 7, 7, 7),
    noise: float = 0.05,
    random_state: int = 0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers from about 0 to 100, with bell-shaped clusters of unequal size (PROCLUS's generator).

    Cluster ``i`` is normal in ``n_dimensions[i]`` columns, half of them taken from the cluster
    before it, and uniform elsewhere. ``noise`` of the rows are uniform everywhere. Returns the
    table and each row's cluster, or -1. ``table.attrs["dimensions"]`` lists each cluster's columns.
    """
    _check_subspaces(n_rows, n_attributes, n_dimensions, noise, random_state)
    random = np.random.default_rng(random_state)
    # The added half keeps a cluster from being too small to find.
    planted = _plant(random, n_rows, random.exponential(size=len(n_dimensions)) + 0.5, noise)
    numbers = random.uniform(0, _EXTENT, (n_attributes, n_rows))
    subspaces = []
    subspace = np.empty(0, dtype=np.int64)
    for number, count in enumerate(n_dimensions):
        reused = random.permutation(subspace)[: count // 2]
        others = random.permutation(np.setdiff1d(np.arange(n_attributes), reused))
        subspace = np.concatenate([reused, others])[:count]
        rows = np.flatnonzero(planted == number)
        anchor, spread = random.uniform(0, _EXTENT, (count, 1)), random.uniform(2, 4, (count, 1))
        numbers[np.ix_(subspace, rows)] = random.normal(anchor, spread, (count, len(rows)))
        subspaces.append(subspace)
    return _numeric_table(numbers, subspaces), planted


def make_bibliography(
    n_rows: int = 35_000, *, n_groups: int = 10, random_state: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """Made-up papers with two authors, a venue and a year, all long-tailed (CLICK, section 4.6).

    Each author column has about 19,000 names at the default size. A planted research group is
    twelve authors who write 1.2% of the papers, for one venue in two years running.
    Returns the table and each row's group, or -1.
    """
    _require_whole(1, n_groups=n_groups)
    random, planted = _plant_equal(n_rows, "n_groups", n_groups, _GROUP_SHARE, random_state)
    long_tailed = partial(_long_tailed, random)
    n_names = max(round(1.6 * n_rows), n_groups * _GROUP_AUTHORS)
    first, second = long_tailed(n_names, 0.6, n_rows), long_tailed(n_names, 0.6, n_rows)
    venue, age = long_tailed(_VENUES, 1, n_rows), long_tailed(len(_YEARS), 1, n_rows)
    groups = random.choice(n_names, (n_groups, _GROUP_AUTHORS), replace=False)
    for number, authors in enumerate(groups):
        rows = np.flatnonzero(planted == number)
        first[rows] = authors[long_tailed(_GROUP_AUTHORS, 1, len(rows))]
        second[rows] = authors[long_tailed(_GROUP_AUTHORS, 1, len(rows))]
        venue[rows] = random.integers(_VENUES)
        age[rows] = random.integers(len(_YEARS) - 1) + random.integers(2, size=len(rows))
    columns = {
        "first_author": [f"author-{code:05}" for code in first],
        "second_author": [f"author-{code:05}" for code in second],
        "venue": [f"venue-{code:03}" for code in venue],
        "year": _YEARS[-1] - age,
    }
    return pd.DataFrame(columns).astype("category"), planted


def make_baskets(
    n_rows: int = 100_000, n_values: int = 5000, *, n_patterns: int = 10, random_state: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """Baskets of about eight out of ``n_values`` long-tailed items, in one column, ``items``.

    A planted pattern is three to five items that 0.5% of the baskets get, each with a chance of
    95%. ``attrs["patterns"]`` lists them. Returns the table and each row's pattern, or -1.
    """
    random, planted = _plant_equal(n_rows, "n_patterns", n_patterns, _PATTERN_SHARE, random_state)
    _require_whole(5 * n_patterns, n_values=n_values)
    baskets = [np.repeat(np.arange(n_rows), 1 + random.poisson(7, n_rows))]
    items = [_long_tailed(random, n_values, 1, len(baskets[0]))]
    fives = random.choice(n_values, (n_patterns, 5), replace=False)
    patterns = [np.sort(five[: random.integers(3, 6)]) for five in fives]
    for number, pattern in enumerate(patterns):
        rows = np.flatnonzero(planted == number)
        row, item = np.nonzero(random.random((len(rows), len(pattern))) < 0.95)
        baskets.append(rows[row])
        items.append(pattern[item])
    basket, item = np.divmod(np.unique(np.hstack(baskets) * n_values + np.hstack(items)), n_values)
    names = pa.array([f"item-{code:04}" for code in range(n_values)])
    lists = pa.ListArray.from_arrays(
        np.searchsorted(basket, np.arange(n_rows + 1)), names.take(item)
    )
    table = pd.DataFrame({"items": pc.binary_join(lists, "; ").to_pandas()})
    table.attrs["patterns"] = [{"items": tuple(names.take(each).to_pylist())} for each in patterns]
    return table, planted


def make_log(
    n_rows: int = 100_000, *, n_patterns: int = 5, random_state: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """A day's requests, with long-tailed fields. Some fields follow from others.

    The service follows from the endpoint, the level from the status and the region from the host.
    A planted incident is 0.5% of the lines, with one value in each of three other fields.
    ``attrs["patterns"]`` lists them. Returns the table and each row's incident, or -1.
    """
    random, planted = _plant_equal(n_rows, "n_patterns", n_patterns, _PATTERN_SHARE, random_state)
    codes = {name: _long_tailed(random, n, 1.5, n_rows) for name, n in _LOG_VALUES.items()}
    patterns = []
    for number in range(n_patterns):
        fields = random.choice(list(_LOG_VALUES), 3, replace=False).tolist()
        patterns.append({name: random.integers(2, _LOG_VALUES[name]) for name in fields})
        for name, code in patterns[-1].items():
            codes[name][planted == number] = code
    words = {
        name: np.array([f"{name}-{at:02}" for at in range(n)]) for name, n in _LOG_VALUES.items()
    }
    words["status"] = np.array(["200", "304", "404", "401", "500", "429", "502", "503"])
    levels = np.array(["info", "info", "warn", "warn", "error", "warn", "error", "error"])
    seconds = np.sort(random.integers(24 * 3600, size=n_rows))
    table = pd.DataFrame(
        {
            "time": pd.to_datetime(seconds, unit="s", origin="2025-03-01"),
            "level": levels[codes["status"]],
            "service": np.array(["search", "shop", "billing", "login"])[codes["endpoint"] % 4],
            "region": np.array(["north", "south", "west"])[codes["host"] % 3],
        }
        | {name: words[name][each] for name, each in codes.items()}
    )
    table.attrs["patterns"] = [
        {name: (str(words[name][code]),) for name, code in each.items()} for each in patterns
    ]
    return table, planted


def make_rings(
    n_rows: int = 20_000,
    *,
    n_rings: int = 20,
    sizes: Sequence[int] = (6, 20),
    density: float = 0.6,
    random_state: int = 0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Links from ``n_rows`` clients to what they use: a line of ``client``, ``kind`` and ``thing``.

    Each client has a card and a device, and meets long-tailed shops and networks. A household of up
    to five shares an address, and often a device and a network. A planted ring has from
    ``sizes[0]`` to ``sizes[1]`` clients, who also use each of eight things with the chance
    ``density``. Returns the links, and the ring of each one's client or -1.
    """
    _require_whole(1, n_rows=n_rows)
    _require_whole(0, n_rings=n_rings, random_state=random_state)
    if np.shape(sizes) != (2,) or not 2 <= sizes[0] <= sizes[1]:
        raise ParameterError("sizes must be a least and a most from 2 up, such as (6, 20).")
    if not 0 < density <= 1:
        raise ParameterError(f"density must be above 0 and at most 1, not {density!r}.")
    random = np.random.default_rng(random_state)
    ring_sizes = random.integers(sizes[0], sizes[1], size=n_rings, endpoint=True)
    if ring_sizes.sum() > n_rows:
        raise ParameterError(
            f"The rings need {ring_sizes.sum():,} clients. Lower n_rings or sizes."
        )
    everyone = np.arange(n_rows)
    rings = np.repeat(np.arange(-1, n_rings), [n_rows - ring_sizes.sum(), *ring_sizes])
    rings = random.permutation(rings)
    homes = np.repeat(
        everyone, 1 + random.choice(len(_HOUSEHOLD_SIZES), n_rows, p=_HOUSEHOLD_SIZES)
    )
    homes = random.permutation(homes[:n_rows])

    # Each pool is a kind, some clients, and the thing of the pool that each uses.
    pools = [
        ("address", everyone, homes),
        ("card", everyone, everyone),
        ("device", everyone, everyone),
    ]
    for kind in ("device", "network"):
        users = np.flatnonzero(random.random(n_rows) < 0.5)
        pools.append((kind, users, homes[users]))
    for kind, (n_clients, n_links) in _HUBS.items():
        users = np.repeat(everyone, random.poisson(n_links, n_rows))
        pools.append((kind, users, _long_tailed(random, n_rows // n_clients + 1, 1, len(users), 1)))
    members = np.flatnonzero(rings >= 0)
    for kind, count in _RING_POOL.items():
        member, thing = np.nonzero(random.random((len(members), count)) < density)
        pools.append((kind, members[member], rings[members[member]] * count + thing))
    links, clients = _named_links(random, pools)
    return links, rings[clients]


def _named_links(
    random: np.random.Generator, pools: Sequence[tuple[str, np.ndarray, np.ndarray]]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each link once, client by client, and the clients' numbers. No name gives a pool away."""
    firsts = np.cumsum([0, *(things.max(initial=0) + 1 for _, _, things in pools)])
    kinds = pd.Categorical(np.repeat([kind for kind, _, _ in pools], np.diff(firsts)))
    numbers = random.permutation(firsts[-1])
    cells = [
        users * firsts[-1] + numbers[first + things]
        for (_, users, things), first in zip(pools, firsts, strict=False)
    ]
    clients, things = np.divmod(pd.unique(np.sort(np.concatenate(cells))), firsts[-1])
    kinds = kinds[np.argsort(numbers)]

    def named(prefixes: pa.Array, codes: np.ndarray) -> pd.Categorical:
        digits = pa.array(np.arange(codes.max() + 1)).cast(pa.string())
        names = pc.binary_join_element_wise(prefixes[: len(digits)], digits, "-").to_pandas()
        return pd.Categorical.from_codes(codes, names).remove_unused_categories()

    columns = {
        "client": named(pa.repeat("client", clients.max() + 1), clients),
        "kind": kinds[things],
        "thing": named(pa.array(kinds).cast(pa.string()), things),
    }
    return pd.DataFrame(columns), clients


def _long_tailed(
    random: np.random.Generator, n_values: int, slope: float, size: int, first_rank: int = 3
) -> np.ndarray:
    weights = np.arange(float(first_rank), n_values + first_rank) ** -slope
    return random.choice(n_values, size, p=weights / weights.sum())


def _plant_equal(
    n_rows: int, name: str, count: int, share: float, random_state: int
) -> tuple[np.random.Generator, np.ndarray]:
    """Labels for ``count`` groups of ``share`` of the rows each. ``name`` is that argument's."""
    _require_whole(1, n_rows=n_rows)
    _require_whole(0, **{name: count}, random_state=random_state)
    if count * share > 1:
        raise ParameterError(f"{name} must be at most {int(1 / share)}, not {count}.")
    random = np.random.default_rng(random_state)
    return random, _plant(random, n_rows, np.ones(count), 1 - count * share)


def _require_whole(least: int, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise ParameterError(f"{name} must be a whole number from {least} up, not {value!r}.")


def _check_subspaces(
    n_rows: int, n_attributes: int, n_dimensions: Sequence[int], noise: float, random_state: int
) -> None:
    _require_whole(1, n_rows=n_rows, n_attributes=n_attributes)
    _require_whole(0, random_state=random_state)
    if np.ndim(n_dimensions) != 1 or len(n_dimensions) == 0:
        raise ParameterError("n_dimensions must list a number for each cluster, such as (5, 7).")
    for count in n_dimensions:
        _require_whole(1, n_dimensions=count)
    if n_attributes < max(n_dimensions):
        raise ParameterError(f"The planted clusters need at least {max(n_dimensions)} attributes.")
    if not 0 <= noise <= 1:
        raise ParameterError(f"noise must be from 0 to 1, not {noise!r}.")


def _plant(
    random: np.random.Generator, n_rows: int, weights: np.ndarray, noise: float
) -> np.ndarray:
    """Shuffled labels: ``noise`` of them -1, and the rest in proportion to ``weights``."""
    ends = np.round(np.cumsum([0, noise, *weights / weights.sum() * (1 - noise)]) * n_rows)
    return random.permutation(np.repeat(np.arange(-1, len(weights)), np.diff(ends).astype(int)))


def _numeric_table(numbers: np.ndarray, subspaces: Sequence[np.ndarray]) -> pd.DataFrame:
    table = pd.DataFrame(numbers.T, columns=[f"A{j + 1}" for j in range(len(numbers))])
    table.attrs["dimensions"] = [list(table.columns[np.sort(each)]) for each in subspaces]
    return table
