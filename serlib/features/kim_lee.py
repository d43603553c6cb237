"""Kim & Lee's front end: a trimmed clip, as eleven features and a mel spectrogram."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

import librosa
import numpy as np

from serlib import audio
from serlib.cache import source_digest
from serlib.features.spectrum import HOP, Spectrum, chroma, zero_crossing_rate

STEP_SECONDS = 0.032  # between the steps of a frame sequence

# The paper's 11 features. Each gives an array of shape (width, frames).
FEATURES: dict[str, Callable[[Spectrum], np.ndarray]] = {
    "mfcc": lambda s: s.mfcc,
    "delta": lambda s: librosa.feature.delta(s.mfcc),
    "delta2": lambda s: librosa.feature.delta(s.mfcc, order=2),
    "chroma": chroma,
    "contrast": lambda s: librosa.feature.spectral_contrast(S=s.magnitude, sr=s.rate),
    "centroid": lambda s: s.centroid_and_bandwidth[:1],
    "bandwidth": lambda s: s.centroid_and_bandwidth[1:],
    "flatness": lambda s: librosa.feature.spectral_flatness(S=s.magnitude),
    "rolloff": lambda s: librosa.feature.spectral_rolloff(S=s.magnitude, sr=s.rate),
    "rms": lambda s: librosa.feature.rms(y=s.samples),
    "zcr": zero_crossing_rate,
}
SPECTRAL = ("contrast", "centroid", "bandwidth", "flatness", "rolloff")


def widths(n_mfcc: int) -> dict[str, int]:
    """How many numbers each feature has for one frame."""
    spectrum = Spectrum(librosa.tone(440, sr=16_000, duration=0.5), 16_000, n_mfcc)
    return {name: len(feature(spectrum)) for name, feature in FEATURES.items()}


@dataclass(frozen=True)
class FrontEnd:
    """How a recording becomes a model's inputs. The defaults are the paper's for Emo-DB."""

    settings: ClassVar[tuple[str, ...]] = ("features", "n_mfcc", "top_db")

    sample_rate: int = 16_000
    top_db: float = 30.0
    seconds: float = 2.5
    features: tuple[str, ...] = ("mfcc", "chroma", *SPECTRAL, "rms", "zcr")
    n_mfcc: int = 13

    @classmethod
    def of(cls, corpus: str) -> FrontEnd:
        """The paper's settings for a corpus, or those of Emo-DB for one that it does not cover."""
        if corpus == "ravdess":
            return cls(48_000, top_db=40.0, seconds=2.0, features=("mfcc", "delta", *SPECTRAL))
        return cls()

    def identity(self, name: str) -> object:
        """All that decides the named input, as a key for the cache."""
        return [source_digest("features/kim_lee.py", "features/spectrum.py"), asdict(self)]

    def read(self, samples: np.ndarray) -> Callable[[str], np.ndarray]:
        """A function that gives each input by its name, as a single row."""
        clip = Clip(samples, self)
        return lambda name: INPUTS[name](clip)[None]


class Clip:
    """One trimmed recording, seen whole and cut or padded to the front end's length."""

    def __init__(self, samples: np.ndarray, front_end: FrontEnd) -> None:
        self.samples = audio.trim(samples, top_db=front_end.top_db)
        self.front_end = front_end

    @cached_property
    def whole(self) -> Spectrum:
        return Spectrum(self.samples, self.front_end.sample_rate, self.front_end.n_mfcc)

    @cached_property
    def fixed(self) -> Spectrum:
        rate = self.front_end.sample_rate
        samples = librosa.util.fix_length(self.samples, size=round(self.front_end.seconds * rate))
        return Spectrum(samples, rate, self.front_end.n_mfcc)

    def features(self, spectrum: Spectrum) -> np.ndarray:
        """The front end's features, stacked to (width, frames)."""
        return np.vstack([FEATURES[name](spectrum) for name in self.front_end.features])

    def statistics(self) -> np.ndarray:
        """Each feature's mean, and then each feature's standard deviation, over the clip."""
        frames = self.features(self.whole)
        return np.concatenate([frames.mean(axis=1), frames.std(axis=1)])

    def outline(self) -> np.ndarray:
        """For the audit: the mel spectrogram at 32 moments, as a vector of length one.

        The moments are spaced by loudness so far, not by the clock, so that they fall on the
        same sounds in a copy that is trimmed or paced otherwise.
        """
        decibels = self.whole.mel_db[:96]  # up to 3.6 kHz, which even a telephone keeps
        decibels = np.maximum(decibels - decibels.max(), -50)
        loudness = np.sqrt(librosa.db_to_power(decibels).sum(axis=0))
        so_far = (np.cumsum(loudness) - loudness / 2) / loudness.sum()
        image = np.stack([np.interp((np.arange(32) + 0.5) / 32, so_far, band) for band in decibels])
        image -= image.mean(axis=1, keepdims=True)
        return image.ravel() / max(float(np.linalg.norm(image)), 1e-6)

    def steps(self, frames: np.ndarray) -> np.ndarray:
        """One frame every 32 ms, so that a sequence is no longer for a higher sample rate."""
        return frames[:, :: max(1, round(STEP_SECONDS * self.front_end.sample_rate / HOP))]


# What a model can ask for. The first axis is always the feature or the band.
INPUTS: dict[str, Callable[[Clip], np.ndarray]] = {
    # In decibels below the clip's own peak, so that it shows shape and not recording level.
    "spectrogram": lambda clip: clip.fixed.mel_db - clip.fixed.mel_db.max(),
    "means": lambda clip: clip.features(clip.whole).mean(axis=1),
    "statistics": Clip.statistics,
    "outline": Clip.outline,
    "feature_steps": lambda clip: clip.steps(clip.features(clip.fixed)),
    "mfcc_steps": lambda clip: clip.steps(clip.fixed.mfcc),
    "mel_steps": lambda clip: clip.steps(clip.fixed.mel_db),
}
