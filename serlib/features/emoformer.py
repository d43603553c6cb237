"""EmoFormer's front end: segments of 15 s, as MFCCs or as an x-vector."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import ClassVar

import librosa
import numpy as np

from serlib.cache import source_digest
from serlib.features import xvector
from serlib.features.spectrum import HOP, WINDOW, Spectrum

SEGMENT_SECONDS = 15
SEGMENT_FRAMES = 469  # what 15 s give at 16 kHz
STEP_FRAMES = SEGMENT_FRAMES - 128  # from one segment to the next
PRE_EMPHASIS = 0.97


@dataclass(frozen=True)
class Segmenter:
    """How a recording becomes EmoFormer's inputs.

    The paper keeps only the first 15 s, which is one segment. With a higher ``max_seconds``, a
    longer recording gives several.
    """

    sample_rate: ClassVar[int] = 16_000
    settings: ClassVar[tuple[str, ...]] = ("n_mfcc", "max_seconds")

    n_mfcc: int = 13
    max_seconds: float = 15.0
    extractor: str = "cremad"  # the corpora that the x-vector network was trained on

    @classmethod
    def of(cls, corpus: str) -> Segmenter:
        """The paper's settings, and an x-vector network that never heard the corpus."""
        return cls(extractor=xvector.extractor_for(corpus))

    def identity(self, name: str) -> object:
        """All that decides the named input, as a key for the cache."""
        weights = xvector.weights_digest(self.extractor) if name == "xvector" else None
        return [
            source_digest("features/emoformer.py", "features/spectrum.py"),
            asdict(self),
            weights,
        ]

    def read(self, samples: np.ndarray) -> Callable[[str], np.ndarray]:
        """A function that gives each input by its name, with a row for each segment."""
        segments = Segments(samples, self)
        return lambda name: INPUTS[name](segments)


class Segments:
    """One recording, cut to ``max_seconds`` and divided into overlapping segments."""

    def __init__(self, samples: np.ndarray, front_end: Segmenter) -> None:
        self.front_end, self.rate = front_end, front_end.sample_rate
        self.seconds = len(samples) / self.rate
        self.samples = samples[: math.ceil(front_end.max_seconds * self.rate)]
        self.length, step = SEGMENT_SECONDS * self.rate, STEP_FRAMES * HOP
        self.starts = range(0, max(len(self.samples) - self.length, 0) + step, step)

    def mfcc(self) -> np.ndarray:
        """Of shape (segments, coefficients, 469). The last segment is padded with silence."""
        length = self.starts[-1] + self.length
        # One frame of silence is enough to compute: the rest are copies of it.
        padded = librosa.util.fix_length(self.samples, size=min(len(self.samples) + WINDOW, length))
        emphasised = padded - PRE_EMPHASIS * np.pad(padded[:-1], (1, 0))
        frames = Spectrum(emphasised, self.rate, self.front_end.n_mfcc).mfcc
        frames = librosa.util.fix_length(frames, size=1 + length // HOP, mode="edge")
        return np.stack([frames[:, start // HOP :][:, :SEGMENT_FRAMES] for start in self.starts])

    def unpadded(self) -> list[np.ndarray]:
        return [self.samples[start : start + self.length] for start in self.starts]

    def xvectors(self) -> np.ndarray:
        """Of shape (segments, 512). Padding would only dilute the pooled statistics."""
        network = xvector.stored_extractor(self.front_end.extractor)
        return np.stack([network.embed(samples) for samples in self.unpadded()])

    def lengths(self) -> np.ndarray:
        """For a control: the recording's duration and each segment's padding, in seconds."""
        padding = [SEGMENT_SECONDS - len(samples) / self.rate for samples in self.unpadded()]
        return np.array([[self.seconds, seconds] for seconds in padding])


INPUTS: dict[str, Callable[[Segments], np.ndarray]] = {
    "mfcc": Segments.mfcc,
    "xvector": Segments.xvectors,
    "lengths": Segments.lengths,
}
