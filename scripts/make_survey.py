"""Writes three waves of an invented travel survey, as a survey tool exports them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
# Each statement, and how far drivers, cyclists, bargain hunters and rail riders agree with it.
STATEMENTS = {
    "A car means freedom": (1.5, -1.2, 0.2, -0.5),
    "Parking should be free": (1.4, -1.4, 0.9, -0.6),
    "I like exercise on my way": (-0.9, 1.7, -0.2, -0.1),
    "Bad weather puts me off": (0.7, -1.5, 0.2, 0.5),
    "I compare fares each time": (-0.8, -0.3, 1.7, -0.5),
    "I would pay more for a seat": (0.2, -0.6, -1.5, 1.5),
    "I work while I travel": (-0.9, -0.7, -0.2, 1.8),
    "Emissions guide my choice": (-1.1, 1.3, -0.3, 0.6),
    "Timetables are hard to read": (0.0, 0.0, 0.0, 0.0),
}
MODES = {
    "Car": (0.9, 0.15, 0.35, 0.3),
    "Bicycle": (0.1, 0.9, 0.2, 0.2),
    "Bus": (0.1, 0.2, 0.8, 0.3),
    "Train": (0.1, 0.3, 0.3, 0.9),
}
AGES = np.array(["18-29", "30-44", "45-59", "60 or more"])
ID = "ResponseId", "Response ID"


def wave(random: np.random.Generator, kind: np.ndarray, start: str) -> pd.DataFrame:
    """A column is named by its header and its question."""
    commutes = random.random(n := len(kind)) < 0.88
    age = np.clip(random.normal(np.array([2.0, 1.1, 0.7, 1.5])[kind], 0.9).round(), 0, 3).astype(
        int
    )
    began = pd.Timestamp(start) + pd.to_timedelta(np.sort(random.integers(10**6, size=n)), "s")
    columns = {
        ("StartDate", "Start Date"): began,
        ID: [f"R_{each:x}" for each in random.integers(2**36, 2**40, n)],
        ("Duration (in seconds)", "Duration (in seconds)"): random.lognormal(5.5, 0.5, n).astype(
            int
        ),
        ("Q1", "Do you commute?"): np.where(commutes, "Yes", "No"),
    }
    for number, (statement, means) in enumerate(STATEMENTS.items(), start=1):
        steps = np.clip(random.normal(np.array(means)[kind] * 0.9 + 2, 0.85).round(), 0, 4)
        answers = np.where(random.random(n) < 0.02, "Don't know", AGREEMENT[steps.astype(int)])
        is_answered = commutes & (random.random(n) > 0.02)
        columns[f"Q2_{number}", statement] = np.where(is_answered, answers, "")
    ticks = random.random((n, len(MODES))) < np.array(list(MODES.values())).T[kind]
    modes = [",".join(np.array(list(MODES))[row]) or "None of these" for row in ticks]
    spend = random.lognormal(np.log([210, 35, 70, 260])[kind], 0.4).round()
    regions = random.choice(
        ["North", "South", "East", "West", "north "], n, p=[0.2, 0.3, 0.2, 0.25, 0.05]
    )
    return pd.DataFrame(
        columns
        | {
            ("Q3", "How do you travel?"): np.where(commutes, modes, ""),
            ("Q4", "Monthly spend"): np.where(
                commutes & (random.random(n) > 0.05), spend, -99
            ).astype(int),
            ("Q5", "Age"): AGES[age],
            ("Q6", "Region"): regions,
            # Too few young people answered.
            ("weight", "weight"): (
                np.array([1.45, 1.0, 0.8, 0.7])[age] * random.uniform(0.9, 1.1, n)
            ).round(3),
        }
    )


def write(rows: pd.DataFrame, name: str) -> None:
    headers, questions = zip(*rows.columns, strict=True)
    imports = [json.dumps({"ImportId": header}) for header in headers]
    lines = pd.DataFrame([questions, imports, *rows.astype(str).to_numpy()], columns=headers)
    lines.to_csv(Path(__file__).parents[1] / "examples" / name, index=False)


def main() -> None:
    random = np.random.default_rng(0)
    kinds = random.choice(4, 800, p=(0.38, 0.2, 0.26, 0.16))
    write(march := wave(random, kinds, "2025-03-03"), "survey.csv")
    others = random.choice(4, 400, p=(0.27, 0.34, 0.23, 0.16))
    write(wave(random, others, "2025-10-06"), "survey-autumn.csv")
    # A month on, 700 of the same people answer again, and a fifth of the drivers now cycle.
    again = np.where((kinds == 0) & (random.random(800) < 0.2), 1, kinds)[:700]
    april = wave(random, np.append(again, others[:60]), "2025-04-07")
    april.loc[:699, ID] = march[ID][:700]
    write(april, "survey-april.csv")


if __name__ == "__main__":
    main()
