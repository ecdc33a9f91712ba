"""What an analyst would use instead of Segments. Each takes a DataFrame, a count and a seed."""

from functools import partial

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from stepmix import StepMix
from threadpoolctl import threadpool_limits

STARTS = 5
MOST_CLASSES = 12
# A column of numbers with no more values than this is taken for categories.
FEW_VALUES = 10
# A silhouette compares all pairs of rows, so it is taken on a sample.
SILHOUETTE_ROWS = 2000


def by_stepmix(frame: pd.DataFrame, count: int | None, seed: int, starts: int = STARTS):
    """Gaussians and categories, with blanks left out. Without a count, BIC chooses one."""
    numbers, codes = _numbers_and_codes(frame)
    cells = np.hstack([numbers, codes.mask(codes < 0)]).astype(float)
    blocks = {
        "gaussian_nan" if numbers.isna().any(axis=None) else "gaussian_diag": numbers.shape[1],
        "categorical_nan" if (codes < 0).any(axis=None) else "categorical": codes.shape[1],
    }
    measurement = {name: {"model": name, "n_columns": n} for name, n in blocks.items() if n}
    models, bics = [], []
    for each in [count] if count else range(1, MOST_CLASSES + 1):
        model = StepMix(
            each,
            measurement=measurement,
            n_init=starts,
            random_state=seed,
            verbose=0,
            progress_bar=0,
        )
        models.append(model.fit(cells))
        bics.append(0 if count else model.bic(cells))
        if len(bics) - np.argmin(bics) > 2:
            break
    return models[np.argmin(bics)].predict(cells)


def by_kmodes(frame: pd.DataFrame, count: int, seed: int, starts: int = STARTS):
    """Numbers are cut into quartiles. A single start is Cao's, which has no randomness."""
    numbers, codes = _numbers_and_codes(frame)
    quartiles = np.ceil(numbers.rank(pct=True) * 4).fillna(0)
    cells = np.hstack([quartiles, codes]).astype(int)
    runs = [KModes(count, init="Cao", n_init=1).fit(cells)]
    if starts > 1:
        runs.append(KModes(count, init="Huang", n_init=starts - 1, random_state=seed).fit(cells))
    return min(runs, key=lambda run: run.cost_).labels_


def by_kmeans(frame: pd.DataFrame, count: int, seed: int, starts: int = 2 * STARTS):
    return KMeans(count, n_init=starts, random_state=seed).fit_predict(_points(frame))


def by_kmeans_sweep(frame: pd.DataFrame, seed: int = 0):
    """The count from 2 to 12 with the best silhouette, each from three starts."""
    points = _points(frame)
    # k-means has threads of its own, which those of BLAS would only slow down.
    with threadpool_limits(1, "blas"):
        found = [
            KMeans(count, n_init=3, random_state=seed).fit_predict(points)
            for count in range(2, MOST_CLASSES + 1)
        ]
    silhouette = partial(silhouette_score, points, sample_size=SILHOUETTE_ROWS, random_state=seed)
    return max(found, key=silhouette)


def by_kmeans_on_ratings(frame: pd.DataFrame, count: int, seed: int):
    points = (frame - frame.mean()) / frame.std()
    return KMeans(count, n_init=2 * STARTS, random_state=seed).fit_predict(points)


def _points(frame: pd.DataFrame) -> np.ndarray:
    """Standardised numbers beside one-hot categories."""
    numbers, codes = _numbers_and_codes(frame)
    one_hot = [
        codes[name].to_numpy()[:, None] == np.arange(codes[name].max() + 1) for name in codes
    ]
    return np.hstack([numbers.fillna(0), *one_hot]).astype(float)


def by_kmeans_within_rows(frame: pd.DataFrame, count: int, seed: int):
    """On each row's ratings less their mean, over their spread: the usual remedy for habits."""
    rows = frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1) + 1e-9, axis=0)
    return by_kmeans_on_ratings(rows, count, seed)


def _numbers_and_codes(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Standardised numbers, and the other columns as codes from 0, with -1 for a blank."""
    numbers = frame.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > FEW_VALUES]
    others = frame.drop(columns=numbers.columns)
    codes = pd.DataFrame({name: pd.factorize(others[name])[0] for name in others}, frame.index)
    return (numbers - numbers.mean()) / numbers.std(), codes
