"""Writes examples/orders.csv: a year of an invented shop's order lines. No customer is a person."""

from pathlib import Path

import numpy as np
import pandas as pd

CUSTOMERS = 500
GUEST_SHARE, REFUND_SHARE = 0.05, 0.02
LAST_DAY = np.datetime64("2025-12-31")
PRICES = {
    "green tea": 6.5, "black tea": 5.0, "oolong": 9.8, "espresso beans": 12.0, "filter coffee": 8.4,
    "paper cups": 3.2, "sugar": 1.9, "gift box": 24.0, "teapot": 32.0, "chocolate": 4.5,
}  # fmt: skip
# For each persona: its share, its orders in the year, the days ago between which they fall, the
# units on a line, and its odds of buying each product in the order above.
PERSONAS = {
    "tea drinker": (0.35, 5, (0, 365), 1.5, [12, 10, 8, 0, 0.3, 0, 1, 0.2, 0.5, 1]),
    "lapsed": (0.25, 2, (200, 365), 1.3, [0.3, 1, 0, 8, 10, 0, 1, 0.2, 0, 1]),
    "gift giver": (0.28, 1.3, (5, 45), 1.2, [0.5, 0.3, 1, 0.3, 0, 0, 0, 12, 5, 8]),
    "office": (0.12, 12, (0, 365), 6, [0.5, 4, 0, 10, 8, 8, 6, 0.1, 0, 1]),
}


def order_lines(n_customers: int, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """The lines in the order of time, and each customer's persona."""
    random = np.random.default_rng(seed)
    shares, rates, spans, units, odds = map(np.array, zip(*PERSONAS.values(), strict=True))
    personas = random.choice(len(shares), n_customers, p=shares)
    buyers = np.repeat(np.arange(n_customers), 1 + random.poisson(rates[personas] - 1))
    seconds_ago = random.integers(*(86_400 * spans[personas[buyers]].T))
    in_time = np.argsort(-seconds_ago, kind="stable")
    buyers, times = buyers[in_time], (LAST_DAY + 1).astype("M8[s]") - 1 - seconds_ago[in_time]
    names = pd.Series(np.arange(n_customers)).map("C{:06}".format)
    customers = names[buyers].mask(random.random(len(buyers)) < GUEST_SHARE).to_numpy()

    orders = np.repeat(np.arange(len(buyers)), 1 + random.poisson(1.2, len(buyers)))
    kinds = personas[buyers[orders]]
    bounds = np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    products = (random.random((len(orders), 1)) > bounds[kinds]).sum(axis=1)
    signs = np.where(random.random(len(orders)) < REFUND_SHARE, -1, 1)
    lines = {
        "order": orders + 10_001,
        "date": times[orders],
        "customer": customers[orders],
        "product": pd.Categorical.from_codes(products, list(PRICES)),
        "quantity": signs * (1 + random.poisson(units[kinds] - 1)),
        "price": np.array([*PRICES.values()])[products],
    }
    return pd.DataFrame(lines), pd.Series(np.array([*PERSONAS])[personas], names)


if __name__ == "__main__":
    path = Path(__file__).parents[1] / "examples" / "orders.csv"
    order_lines(CUSTOMERS)[0].to_csv(path, index=False, date_format="%F", lineterminator="\n")
