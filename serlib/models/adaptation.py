"""Adapting a head to a speaker, from unlabelled clips. See the chapter "Pretrained encoders".

Standardising a speaker's features gains the most, but takes it for granted that their clips hold
a usual mix of emotions: if all are angry, it removes the anger. So the mix is estimated first.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from serlib.models.probe import Head, standardise

ENOUGH_CLIPS = 16  # to standardise by
USUAL_MIX = 0.35  # the share of a speaker's clips that may differ from the training mix
PRIOR_CLIPS = 0.5  # of each emotion, counted before a speaker is heard


class Offsets:
    """How a head's logits vary on unheard speakers: emotion's centre + speaker's offset + noise."""

    def __init__(self, logits: np.ndarray, labels: np.ndarray, speakers: np.ndarray) -> None:
        by_emotion = pd.DataFrame(logits).groupby(labels)
        self.centres = by_emotion.mean().to_numpy()
        self.mix = by_emotion.size().to_numpy() / len(labels)
        rest = logits - by_emotion.transform("mean")
        offsets = rest.groupby(speakers).transform("mean").to_numpy()
        noise = rest.to_numpy() - offsets
        between, within = (x.T @ x / len(x) + 1e-3 * np.eye(x.shape[1]) for x in (offsets, noise))
        self.between, self.within, self.precision = between, within, np.linalg.inv(within)
        self.spreads = self._spread(noise), self._spread(logits - offsets)

    def estimate(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One speaker's offset and mix of emotions, by expectation maximisation."""
        shrinkage = self.between @ np.linalg.inv(self.between + self.within / len(logits))
        offset, mix = np.zeros(logits.shape[1]), np.ones(len(self.centres))
        for _ in range(30):
            gaps = (logits - offset)[:, None] - self.centres
            distances = (gaps @ self.precision * gaps).sum(axis=2)
            emotions = softmax(np.log(mix) - distances / 2, axis=1)
            mix = emotions.sum(axis=0) + PRIOR_CLIPS
            offset = shrinkage @ (logits - emotions @ self.centres).mean(axis=0)
        return offset, mix / mix.sum()

    def variety(self, logits: np.ndarray) -> float:
        """0 for clips that differ little more than those of one emotion do, 1 for a usual mix."""
        alike, usual = self.spreads
        return float(np.interp(self._spread(logits), ((2 * alike + usual) / 3, usual), (0, 1)))

    def _spread(self, logits: np.ndarray) -> float:
        gaps = logits - logits.mean(axis=0)
        return float((gaps @ self.precision * gaps).sum() / max(len(gaps) - 1, 1))


class AdaptedHead:
    """A plain head, and one on features that are standardised for each speaker."""

    def __init__(self, n_classes: int, widths: Sequence[int]) -> None:
        self.plain, self.standardised = Head(n_classes, widths), Head(n_classes, widths)

    def fit(self, rows: np.ndarray, labels: np.ndarray, clips: pd.DataFrame) -> AdaptedHead:
        # A speaker's augmented copies sound like someone else, or somewhere else.
        voices = clips.groupby(["speaker", "copy"]).ngroup().to_numpy()
        self.standardised.fit(by_speaker(rows, voices), labels, clips)
        self.plain.fit(rows, labels, clips)
        self.offsets = Offsets(self.plain.unheard_logits, labels, voices)
        return self

    def predict_speaker(self, rows: np.ndarray) -> np.ndarray:
        """The probabilities for clips that are all one speaker's."""
        logits = self.plain.logits(rows)
        offset, mix = self.offsets.estimate(logits)
        if (
            len(rows) >= ENOUGH_CLIPS
            and np.abs(mix - self.offsets.mix).sum() / 2 <= USUAL_MIX
            and self.standardised.loss < self.plain.loss  # it helped the training speakers
        ):
            return self.predict_standardised(rows)
        # With one emotion, nothing tells the voice from the emotion, so nothing is taken away.
        return self.plain.probabilities(logits - self.offsets.variety(logits) * offset)

    def predict_standardised(self, rows: np.ndarray) -> np.ndarray:
        """The same with no check, which is unsafe unless the clips hold a usual mix."""
        logits = self.standardised.logits(by_speaker(rows, np.zeros(len(rows))))
        return self.standardised.probabilities(logits)


def by_speaker(rows: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """The rows, with each speaker's standardised among themselves."""
    result = np.empty_like(rows)
    for speaker in np.unique(speakers):
        own = rows[speakers == speaker].astype(np.float32)
        standardise(own)
        result[speakers == speaker] = own
    return result
