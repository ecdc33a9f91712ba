"""Writes examples/customers.csv: a synthetic survey of a grocer's customers. No row is a person."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1200
BLANK_SHARE = 0.02
PERSONAS = {"family": 0.34, "commuter": 0.28, "retiree": 0.22, "student": 0.16}

# For each question, its answers and each persona's odds of giving them, in the order above.
QUESTIONS = {
    "household": (
        ["alone", "couple", "with children", "shared flat"],
        [[1, 2, 30, 0], [16, 14, 2, 2], [10, 22, 1, 0], [3, 1, 0, 24]],
    ),
    "shops": (
        ["daily", "twice a week", "weekly", "monthly"],
        [[1, 3, 24, 2], [22, 6, 1, 1], [3, 24, 3, 1], [3, 6, 4, 14]],
    ),
    "channel": (
        ["superstore", "corner shop", "delivery", "market hall"],
        [[24, 1, 8, 1], [1, 26, 4, 1], [4, 3, 1, 24], [2, 6, 20, 1]],
    ),
    "time of day": (
        ["morning", "midday", "evening", "night"],
        [[4, 22, 4, 1], [3, 1, 26, 2], [26, 4, 1, 0], [0, 2, 5, 22]],
    ),
    "pays by": (
        ["card", "phone", "cash"],
        [[24, 4, 1], [5, 24, 0], [7, 0, 22], [6, 20, 2]],
    ),
    "buys most": (
        ["bulk packs", "ready meals", "fresh produce", "snacks"],
        [[22, 2, 6, 2], [0, 24, 4, 3], [1, 3, 26, 1], [2, 6, 1, 22]],
    ),
    "loyalty card": (["yes", "no"], [[9, 1], [4, 6], [8, 2], [1, 9]]),
    "region": (["north", "south", "east", "west"], [[1, 1, 1, 1]] * 4),
}
TYPICAL_BASKET = np.array([95.0, 18.0, 32.0, 24.0])


def main() -> None:
    random = np.random.default_rng(0)
    persona = random.choice(len(PERSONAS), size=ROWS, p=list(PERSONAS.values()))
    table = pd.DataFrame({"customer": [f"C{number:04}" for number in range(1, ROWS + 1)]})
    for question, (answers, odds) in QUESTIONS.items():
        chances = np.array(odds) / np.sum(odds, axis=1, keepdims=True)
        table[question] = [random.choice(answers, p=chances[each]) for each in persona]
        table.loc[random.random(ROWS) < BLANK_SHARE, question] = ""
    table["basket"] = (TYPICAL_BASKET[persona] * random.lognormal(0, 0.3, ROWS)).round(2)
    table["persona"] = np.array(list(PERSONAS))[persona]
    table.to_csv(Path(__file__).parents[1] / "examples" / "customers.csv", index=False)


if __name__ == "__main__":
    main()
