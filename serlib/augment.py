"""The copies of a recording. EmoFormer's four are explained in the chapter "Augmentation"."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise

import librosa
import numpy as np
import pandas as pd

from serlib.conditions import CONDITIONS, degraded

ORIGINAL = "original"
AUGMENTATIONS = {
    "stretch": ("slower", "faster"),
    "pitch": ("lower", "higher"),
    "degrade": ("degraded",),
}
EMOFORMER_AUGMENTATIONS = ("stretch", "pitch")


class Recording:
    """One signal and its short-time Fourier transform, from which all its copies are made."""

    def __init__(self, samples: np.ndarray, sample_rate: int) -> None:
        self.samples = samples
        self.sample_rate = sample_rate

    @cached_property
    def _frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Magnitudes and unit phasors, of shape (frames, bins), with two frames of silence."""
        samples = librosa.util.fix_length(self.samples, size=max(len(self.samples), 2048))
        return librosa.magphase(np.pad(librosa.stft(samples).T, ((0, 2), (0, 0))))

    def stretched(self, rate: float) -> np.ndarray:
        """The recording at ``rate`` times its tempo, and the same pitch.

        This is librosa's phase vocoder without its trigonometry: adding up the changes of
        phase is the same as multiplying up phasors. It differs only past the last frame, where
        it fades out.
        """
        magnitude, phasor = self._frames
        fraction, whole = np.modf(np.arange(0, len(magnitude) - 2, rate))
        weight, before = fraction[:, None].astype(magnitude.dtype), whole.astype(int)
        turns = phasor[before[:-1] + 1] * phasor[before[:-1]].conj()
        frames = np.vstack([phasor[:1], turns])
        for last, frame in pairwise(frames):  # np.cumprod takes seven times as long
            frame *= last
        frames *= (1 - weight) * magnitude[before] + weight * magnitude[before + 1]
        return librosa.istft(frames.T, length=round(len(self.samples) / rate))

    def shifted(self, semitones: float) -> np.ndarray:
        """The recording at another pitch, and the same tempo: stretched, then resampled."""
        rate = 2 ** (-semitones / 12)
        samples = librosa.resample(
            self.stretched(rate), orig_sr=self.sample_rate / rate, target_sr=self.sample_rate
        )
        return librosa.util.fix_length(samples, size=len(self.samples))

    def under(self, condition: Callable[..., np.ndarray]) -> np.ndarray:
        """The recording as if it had been made in a worse condition."""
        return condition(self.samples, self.sample_rate).astype(self.samples.dtype)


COPIES: dict[str, Callable[[Recording], np.ndarray]] = {
    ORIGINAL: lambda recording: recording.samples,
    "slower": lambda recording: recording.stretched(0.9),
    "faster": lambda recording: recording.stretched(1.1),
    "lower": lambda recording: recording.shifted(-2),
    "higher": lambda recording: recording.shifted(2),
    **{
        name: partial(Recording.under, condition=condition)
        for name, condition in {"degraded": degraded, **CONDITIONS}.items()
    },
}


def copies_of(augmentations: Sequence[str]) -> list[str]:
    """The original, and the copies that these augmentations make of it."""
    return [ORIGINAL, *(copy for name in augmentations for copy in AUGMENTATIONS[name])]


def with_copies(
    clips: pd.DataFrame, augmentations: Sequence[str], conditions: Sequence[str] = ()
) -> pd.DataFrame:
    """A clip table in which each clip is followed by its copies. No audio is made yet.

    ``copy`` names the kind, ``recording`` is the original's id, and a copy's id is both:
    ``03a01fa+slower``.
    """
    copies = pd.DataFrame({"copy": [*copies_of(augmentations), *conditions]})
    table = clips.assign(recording=clips["clip"]).merge(copies, how="cross")
    table.loc[table["copy"] != ORIGINAL, "clip"] += "+" + table["copy"]
    return table
