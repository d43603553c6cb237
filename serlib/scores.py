"""Scores, each a function of predictions: a table with ``speaker``, ``emotion``, ``predicted``."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn import metrics

from serlib.augment import COPIES
from serlib.errors import SerlibError

Metric = Callable[[pd.DataFrame], float]
RESAMPLES = 10_000
PERMUTATIONS = 2000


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


def reliability(predictions: pd.DataFrame) -> pd.DataFrame:
    """By tenths of the highest probability: its mean, the share that is right, and the clips."""
    confidence = predictions.filter(regex="^p_").max(axis="columns")
    table = pd.DataFrame({"confidence": confidence, "right": _is_right(predictions)})
    bins = table.groupby(np.ceil(10 * confidence))
    return bins.mean().assign(clips=bins.size())


def calibration_error(predictions: pd.DataFrame) -> float:
    """The mean gap between confidence and accuracy in those bins, weighted by their clips."""
    bins = reliability(predictions)
    return float(np.average((bins["confidence"] - bins["right"]).abs(), weights=bins["clips"]))


def by_fold(predictions: pd.DataFrame, metric: Metric) -> pd.Series:
    """A metric for each fold on its own."""
    return predictions.groupby("fold").apply(metric)


def left_out(predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The predictions of ``three-corpora``, by the name of each clip's corpus."""
    return dict(list(predictions.groupby(predictions["clip"].str.partition("/")[0])))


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
    return difference_interval(first, second)


def difference_interval(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float]:
    """The same for predictions of other clips, where only the speakers can be paired."""
    speakers = sorted({*first["speaker"], *second["speaker"]})
    return _middle_95(_resample(first, speakers)["uar"] - _resample(second, speakers)["uar"])


def chance_interval(predictions: pd.DataFrame) -> tuple[float, float]:
    """Where 95% of UARs fall if the recordings' labels are dealt again at random."""
    recording = predictions["clip"].str.replace(rf"\+({'|'.join(COPIES)})$", "", regex=True)
    guesses = pd.crosstab(recording, predictions["predicted"])
    codes, emotions = pd.factorize(predictions["emotion"].groupby(recording).first())
    sizes = guesses.sum(axis="columns").to_numpy()
    guesses = guesses.reindex(columns=emotions, fill_value=0).to_numpy()
    dealt = np.random.default_rng(0).permuted(np.tile(codes, (PERMUTATIONS, 1)), axis=1)
    recalls = [(dealt == n) @ guesses[:, n] / ((dealt == n) @ sizes) for n in range(len(emotions))]
    return _middle_95(np.mean(recalls, axis=0))


def _resample(
    predictions: pd.DataFrame, speakers: list[str] | None = None
) -> dict[str, np.ndarray]:
    cells = _is_right(predictions).groupby([predictions["speaker"], predictions["emotion"]])
    right, total = (
        n.unstack(fill_value=0).reindex(speakers, fill_value=0).to_numpy()
        for n in (cells.sum(), cells.size())
    )
    if (n_speakers := len(total)) < 2:
        return dict.fromkeys(("accuracy", "uar"), np.array([np.nan]))
    # A fixed seed, so that the same speakers always give the same resamples.
    draws = np.random.default_rng(0).multinomial(
        n_speakers, np.full(n_speakers, 1 / n_speakers), RESAMPLES
    )
    right, total = draws @ right, draws @ total  # (resamples, emotions)
    with np.errstate(invalid="ignore"):  # a resample can lack an emotion, or even every clip
        uars = np.nansum(right / total, axis=1) / (total > 0).sum(axis=1)
        return {"accuracy": right.sum(axis=1) / total.sum(axis=1), "uar": uars}


def _macro(score: Callable[..., float], predictions: pd.DataFrame) -> float:
    true, predicted = (predictions[column].to_numpy(str) for column in ("emotion", "predicted"))
    return float(score(true, predicted, labels=np.unique(true), average="macro", zero_division=0))


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = pd.Series(values).quantile([0.025, 0.975])  # which passes over NaN
    return float(low), float(high)


def _is_right(predictions: pd.DataFrame) -> pd.Series:
    return predictions["emotion"] == predictions["predicted"]
