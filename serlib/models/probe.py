"""A linear head on frozen encoders. Explained in the chapter "Pretrained encoders"."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from serlib.errors import TooFewClips
from serlib.models.ridge import Ridge

PENALTIES = (0.4, 2.0, 10.0)  # in units of a layer's number of features
INNER_FOLDS = 3
ROWS_WORTH_THREADS = 2000  # with fewer, NumPy's and SciPy's idle threads only hinder each other
EXAGGERATION = 3  # of how a recording's copies differ


@dataclass(frozen=True)
class Probe:
    """A recipe: the encoders and layers that the head reads, and the copies that it learns from."""

    encoders: tuple[str, ...]
    augmentations: tuple[str, ...] = ()


FAST = Probe(("openai/whisper-base:2-4",))
HARDENED = Probe(FAST.encoders, augmentations=("degrade",))
BEST = Probe(("openai/whisper-small:3-8", "openai/whisper-medium:5-12"))


@dataclass
class Head:
    """A ridge regression onto the classes for each layer, and a softmax on their mean.

    The penalty and the softmax's sharpness are chosen on the training speakers, each scored by
    regressions that never heard them. ``widths`` has the number of features of each layer.
    """

    n_classes: int
    widths: Sequence[int]
    curves: list[dict[str, float]] = field(default_factory=list)

    def fit(self, rows: np.ndarray, labels: np.ndarray, clips: pd.DataFrame) -> Head:
        """``rows`` has the layers of each of the ``clips`` side by side."""
        folds, targets = inner_folds(clips), np.eye(self.n_classes, dtype=np.float32)[labels]
        share = balance(labels + self.n_classes * pd.factorize(clips["origin"])[0])
        layers = np.split(rows, np.cumsum(self.widths)[:-1], axis=1)
        fits = (regress(layer, targets, share, folds, clips["recording"]) for layer in layers)
        with threadpool_limits(1 if len(rows) < ROWS_WORTH_THREADS else None):
            weights, biases, unheard = zip(*fits, strict=True)

        self.absent = ~targets.any(axis=0)
        scores = np.mean(unheard, axis=0)
        trials = [calibrate(x - 1e4 * self.absent, labels, share) for x in scores]
        self.curves = [
            {"penalty": penalty, "sharpness": sharpness, "loss": loss}
            for penalty, (sharpness, loss) in zip(PENALTIES, trials, strict=True)
        ]
        best = int(np.argmin([loss for _, loss in trials]))
        sharpness, self.loss = trials[best]
        self.unheard_logits = sharpness * scores[best]
        # All of it folds into one linear layer.
        self.weights = sharpness * np.hstack(weights)[best] / len(layers)
        self.bias = sharpness * np.mean(biases, axis=0)[best]
        return self

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return np.vstack([row @ self.weights for row in rows]) + self.bias  # no batch plays a part

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """An emotion that no training clip has gets none."""
        return softmax(np.where(self.absent, -np.inf, logits), axis=1)


def regress(
    layer: np.ndarray,
    targets: np.ndarray,
    share: np.ndarray,
    folds: np.ndarray,
    recordings: pd.Series,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each penalty: weights, biases, and each clip's scores from a fit without its fold."""
    rows = layer.astype(np.float32)
    centre, scale = standardise(rows)
    ridge = Ridge(exaggerate(rows, recordings), targets, share)
    penalties = [each * len(centre) for each in PENALTIES]
    unheard = np.zeros((len(penalties), *targets.shape))
    for out in (folds == fold for fold in np.unique(folds)):
        weights, biases = ridge.fit(~out, penalties)
        unheard[:, out] = rows[out] @ weights + biases[:, None]
    weights, biases = ridge.fit(np.ones(len(rows), bool), penalties)
    weights = weights.astype(np.float64) / scale[:, None]  # for rows that are not standardised
    return weights, biases - centre @ weights, unheard


def exaggerate(rows: np.ndarray, recordings: pd.Series) -> np.ndarray:
    """Move each recording's copies apart, so that a regression learns to ignore how they differ."""
    if recordings.is_unique:
        return rows
    means = pd.DataFrame(rows).groupby(recordings.to_numpy()).transform("mean").to_numpy()
    return means + EXAGGERATION * (rows - means)


def inner_folds(clips: pd.DataFrame) -> np.ndarray:
    """Each clip's fold: by corpus if there are several, else by speaker, else by recording."""
    for column in ("origin", "speaker", "digest"):
        if clips[column].nunique() > 1:
            return pd.factorize(clips[column], sort=True)[0] % INNER_FOLDS
    raise TooFewClips("Choosing the head's penalty needs two or more training recordings.")


def standardise(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each column a mean of 0 and a deviation of 1, in place. Return those that it had."""
    centre = rows.mean(axis=0, dtype=np.float64)
    rows -= centre
    scale = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    scale = np.maximum(scale, 1e-3 * scale.mean() or 1)  # a dead neuron's rounding is no feature
    rows /= scale
    return centre, scale


def balance(cells: np.ndarray) -> np.ndarray:
    """A weight for each clip, so that every emotion of every corpus counts alike."""
    weights = 1 / np.bincount(cells)[cells]
    return weights / weights.mean()


def calibrate(scores: np.ndarray, labels: np.ndarray, share: np.ndarray) -> tuple[float, float]:
    """The factor on the scores that gives the lowest weighted cross-entropy, and that loss."""

    def loss(sharpness: float) -> float:
        return -np.mean(share * log_softmax(sharpness * scores, axis=1)[range(len(labels)), labels])

    found = optimize.minimize_scalar(loss, bounds=(1, 100))
    return float(found.x), float(found.fun)
