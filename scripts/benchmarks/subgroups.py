"""Subgroups beside scikit-learn's tree, pysubgroup's beam search and pandas' reader.

pysubgroup asks for NumPy 1, yet runs on 2: ``pip install statsmodels; pip install --no-deps
pysubgroup``. Without it, its column is left out.
"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import graphclust as gc
from benchmarks.harness import best_seconds, data_folder, print_table

TABLES = (
    *("adult", "mushroom", "votes", "splice", "car", "breast-cancer-wisconsin"),
    *("mixed/credit-a", "mixed/heart-c"),
)
REPEATS = 200


def run() -> None:
    scores = pd.DataFrame([held_out(*_read(name)) for name in TABLES], index=TABLES)
    scores.loc["mean"] = scores.mean()
    rows = scores.rename_axis("table").reset_index().to_dict("records")
    print_table("Held-out AUC, in three folds (target: 0.925)", rows)
    print_table("Seconds on adult (targets: 0.5 of the tree, 0.01 of the beam search)", _adult())
    print_table("A rule of 100 rows in a million (target: 2 times the read)", _million())
    print_table("Noise that gets a rule (target: 0.05)", _noise())
    print_table("Planted rates within the first rule's 95% interval", _coverage())


def _read(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The outcome is the second commonest class."""
    X = pd.read_csv(data_folder() / f"{name}.csv")
    classes = X.pop("class")
    return X, (classes == classes.value_counts().index[1]).to_numpy()


def _tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=9, random_state=0)


def held_out(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    folds, dummies = [], pd.get_dummies(X)
    for old, new in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        ours, tree = gc.Subgroups().fit(X.iloc[old], y[old]), _tree().fit(dummies.iloc[old], y[old])
        folds.append(
            {
                "ours": roc_auc_score(y[new], ours.predict_outcome(X.iloc[new])),
                "rules": max(len(ours.clusters_) - 1, 0),
                "tree of 9 leaves": roc_auc_score(
                    y[new], tree.predict_proba(dummies.iloc[new])[:, 1]
                ),
            }
        )
    return pd.DataFrame(folds).mean().to_dict()


def _adult() -> list[dict[str, object]]:
    X, y = _read("adult")
    table, dummies = gc.read_table(X), pd.get_dummies(X).to_numpy(np.float32)
    fits = {
        "a DataFrame": (X, lambda: _tree().fit(pd.get_dummies(X), y)),
        "its own encoding": (table, lambda: _tree().fit(dummies, y)),
    }
    rows: list[dict[str, object]] = []
    for start, (given, fit_tree) in fits.items():
        ours, tree = (
            best_seconds(partial(gc.Subgroups().fit, given, y), 9),
            best_seconds(fit_tree, 9),
        )
        rows.append({"each starts from": start, "ours": ours, "tree": tree, "of tree": ours / tree})
        if given is X and find_spec("pysubgroup"):
            beam = best_seconds(partial(_beam_search, X.assign(outcome=y)), repeats=1)
            rows[-1] |= {"beam search": beam, "of beam search": ours / beam}
    return rows


def _beam_search(frame: pd.DataFrame) -> None:
    import pysubgroup

    task = pysubgroup.SubgroupDiscoveryTask(
        frame,
        pysubgroup.BinaryTarget("outcome", True),
        pysubgroup.create_selectors(frame, ignore=["outcome"]),
        result_set_size=8,
        depth=3,
        qf=pysubgroup.WRAccQF(),
    )
    pysubgroup.BeamSearch(beam_width=20).execute(task)


def _table(n_rows: int, n_values: list[int], n_numbers: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijkl"))
    return pd.DataFrame(
        {f"c{at}": letters[random.integers(n, size=n_rows)] for at, n in enumerate(n_values)}
        | {f"x{at}": random.normal(50, 15, n_rows).round(1) for at in range(n_numbers)}
    )


def _million() -> list[dict[str, object]]:
    """The rule has four conditions, and a rate of 90% against 3%."""
    letters = _table(1_000_000, [10] * 16, 4)
    inside = (letters[["c1", "c5", "c7", "c9"]] == "a").all(axis=1).to_numpy()
    y = np.random.default_rng(1).random(len(letters)) < np.where(inside, 0.9, 0.03)
    words = letters.assign(
        **{name: "the kind " + letters[name] for name in letters.filter(like="c")}
    )
    rows: list[dict[str, object]] = []
    for cells, frame in {"one letter": letters, "ten letters": words}.items():
        with TemporaryDirectory() as folder:
            frame.to_csv(file := Path(folder, "rows.csv"), index=False)
            read, frame = best_seconds(partial(pd.read_csv, file)), pd.read_csv(file)
        model = gc.Subgroups()
        fit = best_seconds(partial(model.fit, frame, y))
        is_found = np.array_equal(model.labels_ == 0, inside)
        rows.append({"cells of": cells, "is the first rule": is_found, "read_csv": read})
        rows[-1] |= {"fit to the DataFrame": fit, "times the read": fit / read}
    return rows


def _noise() -> list[dict[str, object]]:
    n, random = 1000, np.random.default_rng(2)
    table = gc.read_table(_table(n, [2, 2, 3, 4, 5, 8, 12], 3))
    draws = {
        "a rate of 30%": lambda: (random.random(n) < 0.3, None),
        "a rate of 3%": lambda: (random.random(n) < 0.03, None),
        "with sampling weights": lambda: (random.random(n) < 0.3, random.lognormal(0, 1, n)),
        "a lognormal amount": lambda: (random.lognormal(0, 2, n), None),
        "a Pareto amount, 90% zeros": lambda: (
            random.pareto(1.2, n) * (random.random(n) < 0.1),
            None,
        ),
    }
    return [
        {
            "outcome": name,
            "tables": REPEATS,
            "with a rule": sum(
                bool(gc.Subgroups().fit(table, *draw()).clusters_) for _ in range(REPEATS)
            ),
        }
        for name, draw in draws.items()
    ]


def _coverage() -> list[dict[str, object]]:
    """The truth is the mean chance of the rows that the rule holds, right or wrong."""
    frame, random = _table(1500, [2, 2, 3, 4, 5, 8, 12], 3), np.random.default_rng(3)
    table, box = gc.read_table(frame), (frame.c4 == "a") & (frame.c3 < "c")
    causes = {
        "two values, 70% against 10%": np.where(box, 0.7, 0.1),
        "two values, 28% against 12%": np.where(box, 0.28, 0.12),
        "two cuts, 50% against 10%": np.where((frame.x0 > 62) & (frame.x1 < 45), 0.5, 0.1),
        "4 values of 12, 25% against 15%": np.where(frame.c6 < "e", 0.25, 0.15),
        "a lognormal amount, 4 against 1": np.where(box, 4.0, 1.0),
    }
    rows: list[dict[str, object]] = []
    for name, means in causes.items():
        found = []
        for _ in range(REPEATS):
            y = random.random(len(means)) < means
            y = means * random.lognormal(-(1.5**2) / 2, 1.5, len(means)) if means.max() > 1 else y
            for rule in gc.Subgroups().fit(table, y).clusters_[:1]:
                truth, side = means[rule.tids].mean(), np.sign(y[rule.tids].mean() - y.mean())
                low, high = rule.outcome_interval
                errors = side * (rule.outcome - truth), side * (y[rule.tids].mean() - truth)
                found.append((low <= truth <= high, *errors))
        figures = zip(("held", "overstated by", "if counted"), np.mean(found, axis=0), strict=True)
        rows.append({"cause": name, "found": len(found), **dict(figures)})
    return rows
