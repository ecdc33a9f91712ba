"""Order lines rolled up into customers, beside pandas reading and grouping the same file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import in_process, print_table

LINES, CUSTOMERS, PRODUCTS, CATEGORIES = 5_000_000, 200_000, 4_000, 20
TURNS = 2

_OURS = """
import sys, logging, graphclust as gc
logging.disable()
gc.read_table(sys.argv[1], gc.ReadOptions(group_by="customer", spend="quantity*price"))
"""
_PANDAS = """
import sys, pandas as pd
engine, with_sets = sys.argv[2], sys.argv[3] == "sets"
lines = pd.read_csv(sys.argv[1], engine=engine, parse_dates=["date"])
lines["spend"] = lines["quantity"] * lines["price"]
rows = lines.groupby("customer", sort=False).agg(
    lines=("spend", "size"), spend=("spend", "sum"), quantity=("quantity", "sum"),
    price=("price", "mean"), orders=("order", "nunique"),
    last=("date", "max"), first=("date", "min"),
)
for name in ("product", "category") if with_sets else ():
    rows[name] = lines.groupby("customer", sort=False)[name].unique()
"""


def run() -> None:
    with TemporaryDirectory() as folder:
        path, store = Path(folder, "lines.csv"), Path(folder, "store.db")
        write_lines(path, LINES, CUSTOMERS)
        load = (
            "load",
            path,
            "--group-by",
            "customer",
            "--spend",
            "quantity*price",
            "--store",
            store,
        )
        jobs = {
            "pandas, numbers only": ("-c", _PANDAS, path, "c", "numbers"),
            "pandas with Arrow's reader, numbers only": ("-c", _PANDAS, path, "pyarrow", "numbers"),
            "pandas with Arrow's reader, and the sets": ("-c", _PANDAS, path, "pyarrow", "sets"),
            "read_table, with the sets": ("-c", _OURS, path),
            "graphclust load, which also stores them": ("-m", "graphclust", *load),
        }
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
        for _ in range(TURNS):
            store.unlink(missing_ok=True)
            for name, arguments in jobs.items():
                times[name].append(in_process(*arguments))
    best = {name: min(each) for name, each in times.items()}
    pandas_seconds = best["pandas, numbers only"][0]
    rows: list[dict[str, object]] = [
        {"process": name, "seconds": seconds, "ratio": seconds / pandas_seconds, "peak (GB)": peak}
        for name, (seconds, peak) in best.items()
    ]
    print_table(f"{LINES:,} order lines into {CUSTOMERS:,} customers", rows)


def write_lines(path: Path, n_lines: int, n_customers: int) -> None:
    """Orders of about three lines, in the order of time. A few products sell far more than most."""
    random = np.random.default_rng(0)
    orders = np.sort(random.integers(0, n_lines // 3, n_lines))
    buyers = random.permutation(n_lines // 3) % n_customers
    seconds = np.sort(random.integers(0, 730 * 86_400, n_lines // 3))
    products = (PRODUCTS * random.random(n_lines) ** 3).astype(int)
    lines = {
        "order": orders + 1_000_000,
        "date": (np.datetime64("2024-01-01", "s") + seconds)[orders],
        "customer": _named("C{:06}", n_customers).take(buyers[orders]),
        "product": _named("Product {}", PRODUCTS).take(products),
        "category": _named("Category {}", CATEGORIES).take(products % CATEGORIES),
        "quantity": random.geometric(0.5, n_lines),
        "price": random.lognormal(2, 1, PRODUCTS).round(2)[products],
    }
    pyarrow.csv.write_csv(pa.table(lines), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def _named(template: str, count: int) -> pa.Array:
    return pa.array(map(template.format, range(count)))
