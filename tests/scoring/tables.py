"""A table with a column of every kind, in which each tells three groups apart."""

import numpy as np
import pandas as pd

QUESTION = 'Where\'s "home"? -- 50%; \\'
TOWNS = ["Köln", "O'Hare'); DROP TABLE t; --", "?", "a\\b", "=1+1", "東京"]
STEPS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Don't know"]
HOBBIES = ["chess", "golf", "green tea", "100%_sure", "Käse"]


def everything(n_rows=900, seed=0):
    random = np.random.default_rng(seed)
    group = random.integers(3, size=n_rows)

    def leaning(values):
        own = (2 * group + random.integers(2, size=n_rows)) % len(values)
        picks = np.where(
            random.random(n_rows) < 0.6, own, random.integers(len(values), size=n_rows)
        )
        return np.array(values, object)[picks]

    def gaps(cells, filler=None):
        return pd.Series(cells).mask(random.random(n_rows) < 0.08, filler)

    size = random.normal(group, 0.8)
    holds = random.random((n_rows, 5)) < np.where(np.arange(5) // 2 == group[:, None], 0.8, 0.15)
    days = pd.to_timedelta((120 * group + random.normal(200, 70, n_rows)).round(), "D")
    frame = pd.DataFrame(
        {
            QUESTION: gaps(leaning(TOWNS)),
            "opinion": gaps(leaning(STEPS), "N/A"),
            "stars": gaps(leaning([1, 2, 3, 4, 5]).astype(float), -99),
            "grade": leaning(["AA", "Aa", "aa"]),
            "member": leaning([True, True, False, False]).astype(bool),
            "income": gaps((2000 * np.exp(0.5 * size)).round()),
            "rent": gaps((700 + 200 * size + random.normal(0, 90, n_rows)).round(2)),
            "gain": np.where(random.random(n_rows) < 0.7, 0, random.normal(40 * group, 30)).round(
                1
            ),
            "joined": gaps(pd.Timestamp("2023-01-01") + days),
            "hobbies": ["; ".join(np.compress(row, HOBBIES)) or None for row in holds],
        }
    )
    for at, name in enumerate(("Apple", "Pecan", "Plum")):
        is_ticked = random.random(n_rows) < np.where(group == at, 0.8, 0.2)
        frame[f"Pies? - {name}"] = np.where(is_ticked, name, None)
    frame.iloc[: n_rows // 15, [0, 1, 2, 5, 6, 8, 9, 10, 11, 12]] = None
    is_case = (frame.stars >= 4) & (frame.income > 2500) | (frame.joined < "2023-07-01") & holds[
        :, 0
    ]
    is_case |= frame.rent.isna() & (frame.grade != "AA")
    frame["left"] = np.where(random.random(n_rows) < np.where(is_case, 0.9, 0.05), "yes", "no")
    return frame


def untidy(frame):
    """With what a later table has: other letter cases, spaces, new values, and blank rows."""
    frame, every = frame.drop(columns="left"), np.arange(len(frame))
    for name in (QUESTION, "opinion", "hobbies"):
        frame[name] = frame[name].mask(every % 3 == 0, " " + frame[name].str.upper() + " ")
        frame[name] = frame[name].mask(every % 29 == 1, "something new")
    frame["hobbies"] = frame["hobbies"].str.replace("; ", ";")
    frame.loc[every % 31 == 2, ["stars", "income", "rent"]] = [6, 1e6, -999]
    frame.loc[every % 37 == 3, "joined"] = pd.Timestamp("2031-05-06")
    frame.loc[every % 41 == 4, frame.columns.drop(["member", "gain"])] = None
    return frame


def with_habits(n_rows=700, seed=0):
    """A battery in words and one of numbers, each with its own habit, blanks and a town."""
    random, means = np.random.default_rng(seed), np.random.default_rng(9).normal(0, 0.8, (3, 20))
    group = random.integers(3, size=n_rows)
    levels = random.normal(size=(n_rows, 2)).repeat([12, 8], axis=1)
    reach = random.lognormal(0, 0.3, (n_rows, 1))
    latent = (means[group] + random.normal(size=(n_rows, 20)) + levels) * reach
    steps = np.where(random.random((n_rows, 12)) < 0.03, 5, latent[:, :12].round().clip(-2, 2) + 2)
    words = pd.DataFrame(np.array(STEPS)[steps.astype(int)]).add_prefix("q")
    frame = words.join(pd.DataFrame(latent[:, 12:].round().clip(-3, 3) + 4).add_prefix("s"))
    towns = np.where(random.random(n_rows) < 0.4, group, random.integers(3, size=n_rows))
    frame = frame.assign(town=np.array(TOWNS)[towns], age=random.normal(40 + 3 * group, 9).round(1))
    return frame.mask(random.random(frame.shape) < 0.08), group
