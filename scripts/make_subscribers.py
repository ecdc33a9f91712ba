"""Writes examples/subscribers.csv: made-up subscribers, of whom three kinds cancel more often."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 3000
ADD_ONS = {"backup": 0.4, "support": 0.35, "tv": 0.5}


def main() -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame({"subscriber": [f"S{number:04}" for number in range(1, ROWS + 1)]})
    table["contract"] = random.choice(["monthly", "one year", "two years"], ROWS, p=[0.5, 0.3, 0.2])
    table["months"] = random.integers(1, 61, ROWS)
    table["pays by"] = random.choice(["card", "direct debit", "invoice"], ROWS, p=[0.4, 0.4, 0.2])
    table["region"] = random.choice(["north", "south", "east", "west"], ROWS)
    ticks = random.random((ROWS, len(ADD_ONS))) < list(ADD_ONS.values())
    table["add-ons"] = ["; ".join(np.array(list(ADD_ONS))[each]) for each in ticks]
    table["complaints"] = random.poisson(0.9, ROWS)
    table["bill"] = ((30 + 25 * ticks[:, 2]) * random.lognormal(0, 0.3, ROWS)).round(2)
    is_monthly = table["contract"] == "monthly"
    causes = {
        0.7: (table["complaints"] >= 3) & ~ticks[:, 1],
        0.55: is_monthly & (table["months"] < 12),
        0.3: is_monthly & (table["pays by"] == "invoice"),
    }
    churned = random.random(ROWS) < np.select(list(causes.values()), list(causes), 0.06)
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 180, ROWS), "D")
    table["cancelled on"] = days.where(churned)
    table["churn"] = np.where(churned, "yes", "no")
    table.to_csv(Path(__file__).parents[1] / "examples" / "subscribers.csv", index=False)


if __name__ == "__main__":
    main()
