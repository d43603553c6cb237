"""Scores, each a function of predictions: a table with ``speaker``, ``emotion``, ``predicted``."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn import metrics

from serlib.errors import SerlibError

Metric = Callable[[pd.DataFrame], float]
RESAMPLES = 10_000


def accuracy(predictions: pd.DataFrame) -> float:
    """The share of clips that are right."""
    return float(_is_right(predictions).mean())


def uar(predictions: pd.DataFrame) -> float:
    """Unweighted average recall: each emotion's share of right clips, averaged over emotions."""
    return float(_is_right(predictions).groupby(predictions["emotion"]).mean().mean())


def precision(predictions: pd.DataFrame) -> float:
    """The share of each emotion's predictions that are right, averaged over emotions."""
    return _macro(metrics.precision_score, predictions)


def f1(predictions: pd.DataFrame) -> float:
    """The harmonic mean of each emotion's precision and recall, averaged over emotions."""
    return _macro(metrics.f1_score, predictions)


def by_fold(predictions: pd.DataFrame, metric: Metric) -> pd.Series:
    """A metric for each fold on its own."""
    return predictions.groupby("fold").apply(metric)


def best_fold(predictions: pd.DataFrame) -> pd.DataFrame:
    """The predictions of the fold with the highest accuracy; on a tie, the first such fold.

    This chooses on the clips that it scores, so whatever is computed from it is optimistic.
    """
    return predictions[predictions["fold"] == by_fold(predictions, accuracy).idxmax()]


def intervals(predictions: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """95% percentile intervals for ``accuracy`` and ``uar``, from resampling speakers.

    One speaker's clips are alike, so resampling clips would give intervals that are too narrow.
    A single speaker gives no interval: its ends are NaN.
    """
    return {name: _middle_95(values) for name, values in _resample(predictions).items()}


def paired_interval(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float]:
    """The 95% interval of one model's UAR minus another's, on the same resamples of speakers."""
    if set(first["clip"]) != set(second["clip"]):
        raise SerlibError("A paired comparison needs predictions for the same clips.")
    return _middle_95(_resample(first)["uar"] - _resample(second)["uar"])


def _resample(predictions: pd.DataFrame) -> dict[str, np.ndarray]:
    cells = _is_right(predictions).groupby([predictions["speaker"], predictions["emotion"]])
    right, total = (n.unstack(fill_value=0).to_numpy() for n in (cells.sum(), cells.size()))
    if (n_speakers := len(total)) < 2:
        return dict.fromkeys(("accuracy", "uar"), np.array([np.nan]))
    # A fixed seed, so that the same speakers always give the same resamples.
    draws = np.random.default_rng(0).multinomial(
        n_speakers, np.full(n_speakers, 1 / n_speakers), RESAMPLES
    )
    right, total = draws @ right, draws @ total  # (resamples, emotions)
    recalls = right / np.where(total > 0, total, np.nan)  # a resample can lack an emotion
    return {"accuracy": right.sum(1) / total.sum(1), "uar": np.nanmean(recalls, axis=1)}


def _macro(score: Callable[..., float], predictions: pd.DataFrame) -> float:
    true, predicted = (predictions[column].to_numpy(str) for column in ("emotion", "predicted"))
    return float(score(true, predicted, labels=np.unique(true), average="macro", zero_division=0))


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def _is_right(predictions: pd.DataFrame) -> pd.Series:
    return predictions["emotion"] == predictions["predicted"]
