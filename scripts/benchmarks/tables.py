"""Tables of the shapes that people have: dependent columns, ids, dates, decimals and blanks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import data_folder

_REDRAWN_SHARE = 0.05
_N_KINDS, _N_TRAITS = 5, 4


def adult() -> pd.DataFrame:
    return pd.read_csv(data_folder() / "adult.csv")


def customers(n_rows: int = 1_000_000, seed: int = 0) -> pd.DataFrame:
    """Adult, resampled, with 5% of the cells redrawn from their column, an id, a price, a date."""
    random, source = np.random.default_rng(seed), adult()
    rows = random.integers(len(source), size=n_rows)
    columns = {"customer_id": [f"C{number:08}" for number in random.permutation(n_rows)]}
    for name, column in source.items():
        is_redrawn = random.random(n_rows) < _REDRAWN_SHARE
        drawn = np.where(is_redrawn, random.integers(len(source), size=n_rows), rows)
        columns[name] = column.array.take(drawn)
    columns["price"] = random.lognormal(3.5, 1, n_rows).round(2)
    columns["joined"] = (np.datetime64("2018-01-01") + random.integers(2500, size=n_rows)).astype(
        str
    )
    return pd.DataFrame(columns)


def survey(n_rows: int = 5836, seed: int = 0) -> pd.DataFrame:
    """117 coded questions: 8 batteries of 9 ratings, 5 filters with 4 follow-ups each, 20 others.

    People are of five kinds, and differ within a kind on four traits, so that items correlate.
    Each has habits too: agreeing, using a scale's ends, and skipping questions.
    """
    random = np.random.default_rng(seed)
    kinds = random.choice(_N_KINDS, n_rows, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    traits = random.normal(size=(_N_KINDS, _N_TRAITS))[kinds]
    traits += random.normal(0, 0.7, traits.shape)
    agreeing, extremity = random.normal(0, 0.3, n_rows), random.lognormal(0, 0.25, n_rows)

    def leaning() -> np.ndarray:
        return traits @ random.normal(0, 0.3, _N_TRAITS)

    def rating(topic: np.ndarray, n_steps: int) -> np.ndarray:
        felt = random.choice([-1, 1, 1]) * topic + random.normal(random.normal(0, 0.4), 0.8, n_rows)
        said = (felt + agreeing) * extremity * n_steps / 5 + (n_steps + 1) / 2
        return said.round().clip(1, n_steps)

    def choice(n_options: int) -> np.ndarray:
        appeal = [leaning() + random.normal(0, 0.7) for _ in range(n_options)]
        return 1.0 + np.argmax(appeal + random.gumbel(size=(n_options, n_rows)), axis=0)

    answers = {}
    for battery, n_steps in enumerate([5, 5, 7, 4, 5, 5, 7, 5], start=1):
        topic = leaning() + random.normal(0, 0.4, n_rows)
        answers |= {f"Q{battery}_{item}": rating(topic, n_steps) for item in range(1, 10)}
    for number in range(9, 14):
        answers[f"Q{number}"], topic = choice(2), leaning()
        for letter in "abcd":
            is_asked = answers[f"Q{number}"] == 1
            answers[f"Q{number}{letter}"] = np.where(is_asked, rating(topic, 5), np.nan)
    answers |= {f"Q{number}": choice(random.integers(2, 9)) for number in range(14, 34)}
    is_skipped = random.random((n_rows, len(answers))) < random.beta(0.5, 20, (n_rows, 1))
    return pd.DataFrame(answers).mask(is_skipped).astype("Int8")


def trips(n_rows: int, seed: int = 0) -> pd.DataFrame:
    """Taxi trips: keys of riders and cards, time stamps, long-tailed zones, amounts and a set."""
    random = np.random.default_rng(seed)
    kinds, riders = random.integers(_N_KINDS, size=n_rows), random.integers(n_rows, size=n_rows)

    def words(*options: str) -> np.ndarray:
        return _words(random, kinds, *options)

    zones = [f"Zone {number}" for number in range(200)]
    seconds = 86_400 * random.integers(365, size=n_rows) + random.normal(kinds + 3, 1) * 10_000
    miles = random.lognormal(kinds / 3, 0.6)
    extras = [words("luggage", "pet", "child seat", "toll", "stop", "wheelchair") for _ in "ab"]
    columns = {
        "trip_id": [f"{each:012x}" for each in random.integers(2**48, size=n_rows)],
        "rider_id": [f"R{each // 3}" for each in riders],
        "card_id": [f"K{each // 4}" for each in riders],
        "started": np.datetime64("2024-01-01T00:00:00") + seconds.astype(int),
        "from_zone": words(*zones),
        "to_zone": words(*zones),
        "service": words("standard", "shared", "comfort", "van"),
        "payment": words("card", "cash", "account", "voucher"),
        "booked_by": words("app", "phone", "street"),
        "passengers": 1 + random.binomial(5, (kinds + 1) / 12),
        "miles": miles.round(2),
        "fare": (3 + 2.5 * miles * random.lognormal(0, 0.15, n_rows)).round(2),
        "stars": np.where(random.random(n_rows) < 0.3, np.nan, 5 - random.binomial(4, kinds / 15)),
        "extras": [";".join(sorted(set(pair))) for pair in zip(*extras, strict=True)],
        "tipped": np.where(random.random(n_rows) < (kinds + 1) / 8, "yes", "no"),
    }
    return pd.DataFrame(columns)


def write_events(path: Path, n_lines: int = 200_000, seed: int = 0) -> None:
    """A shop's orders as JSON lines, with time stamps, objects, lists, nulls and absent keys."""
    random = np.random.default_rng(seed)
    kinds = random.integers(_N_KINDS, size=n_lines)

    def words(*options: str) -> list[str]:
        return _words(random, kinds, *options).tolist()

    moments = np.datetime64("2024-01-01T00:00:00") + np.sort(random.integers(3e7, size=n_lines))
    plans, channels = words("free", "plus", "family", "business"), words("web", "app", "phone")
    countries = words("US", "GB", "DE", "FR", "IN", "BR", "JP", "CA")
    systems = words("Android", "iOS", "Windows", "macOS", "Linux")
    tags = [words("gift", "sale", "bulk", "repeat", "express", "fragile") for _ in range(3)]
    amounts, items = random.lognormal(3 + kinds / 3, 0.7).round(2), random.poisson(1 + kinds) + 1
    with path.open("w") as file:
        for at, chance in enumerate(random.random(n_lines).tolist()):
            order = {
                "order_id": f"o-{at:07}",
                "time": f"{moments[at]}Z",
                "user": {"plan": plans[at], "country": countries[at]},
                "channel": channels[at],
                "system": systems[at] if chance > 0.1 else None,
                "amount": float(amounts[at]),
                "items": int(items[at]),
                "paid": chance < 0.93,
                "tags": sorted({each[at] for each in tags[: at % 4]}),
            }
            print(json.dumps(order | ({"coupon": "SPRING"} if at % 7 == 0 else {})), file=file)


def _words(random: np.random.Generator, kinds: np.ndarray, *options: str) -> np.ndarray:
    """An option for each row, of which each kind has its favourites."""
    chances = random.dirichlet(np.full(len(options), 0.6), _N_KINDS).cumsum(axis=1)
    drawn = random.random(len(kinds))
    picks = [np.searchsorted(each[:-1], drawn) for each in chances]
    return np.take(options, np.choose(kinds, picks))
