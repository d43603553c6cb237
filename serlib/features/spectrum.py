"""A signal's spectrum, and what both papers compute from it. The tests hold it to librosa's.

librosa's feature functions would transform the signal and build their filters anew in each call.
"""

from functools import cache, cached_property

import librosa
import numpy as np

WINDOW, HOP = 2048, 512  # librosa's defaults, in samples
_hann = cache(lambda: librosa.filters.get_window("hann", WINDOW))
_mel_filters = cache(lambda rate: librosa.filters.mel(sr=rate, n_fft=WINDOW))
_chroma_filters = cache(
    lambda rate, tuning: librosa.filters.chroma(sr=rate, n_fft=WINDOW, tuning=tuning)
)


class Spectrum:
    """One signal and its short-time Fourier transform, which all the features share."""

    def __init__(self, samples: np.ndarray, sample_rate: int, n_mfcc: int) -> None:
        # A derivative is fitted over nine frames, so even a click must be that long.
        self.samples = librosa.util.fix_length(samples, size=max(len(samples), 8 * HOP))
        self.rate, self.n_mfcc = sample_rate, n_mfcc
        self.hertz = np.fft.rfftfreq(WINDOW, 1 / sample_rate)
        self.magnitude = np.abs(librosa.stft(self.samples, hop_length=HOP, window=_hann()))
        self.power = self.magnitude**2

    @cached_property
    def mel_db(self) -> np.ndarray:
        return librosa.power_to_db(_mel_filters(self.rate) @ self.power)

    @cached_property
    def mfcc(self) -> np.ndarray:
        return librosa.feature.mfcc(S=self.mel_db, n_mfcc=self.n_mfcc)

    @cached_property
    def centroid_and_bandwidth(self) -> np.ndarray:
        """The mean and the standard deviation of each frame's frequencies."""
        total, first, second = np.vander(self.hertz, 3, increasing=True).T @ self.magnitude
        mean, square = (first, second) / np.where(total > 0, total, 1)
        return np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))])


def chroma(spectrum: Spectrum) -> np.ndarray:
    """The power in each of the twelve pitch classes, as a share of the frame's strongest."""
    filters = _chroma_filters(spectrum.rate, _tuning(spectrum))
    return librosa.util.normalize(filters @ spectrum.power)


def zero_crossing_rate(spectrum: Spectrum) -> np.ndarray:
    """The share of each frame's samples whose sign differs from the one before."""
    negative = np.pad(spectrum.samples < -1e-10, WINDOW // 2, mode="edge")
    crossings = np.flatnonzero(np.diff(negative))
    starts = HOP * np.arange(spectrum.power.shape[1])
    first, last = np.searchsorted(crossings, [starts, starts + WINDOW - 1])
    return (last - first)[None] / WINDOW


def _tuning(spectrum: Spectrum) -> float:
    """``librosa.estimate_tuning``, which fits a parabola to every bin, with one to each peak."""
    low, high = np.searchsorted(spectrum.hertz, (150, 4000))
    band = spectrum.power[low - 1 : high + 1]
    bins, frames = np.nonzero(band[1:-1] > 0.1 * spectrum.power.max(axis=0))
    below, here, above = (band[bins + step, frames] for step in range(3))
    is_peak = (here > below) & (here >= above)
    if not is_peak.any():
        return 0.0
    slope, bend = (above - below)[is_peak] / 2, (above - here + below - here)[is_peak]
    shift = -slope / bend
    pitches = (low + bins[is_peak] + shift) * spectrum.rate / WINDOW
    heights = here[is_peak] + slope * shift / 2
    return librosa.pitch_tuning(pitches[heights >= np.median(heights)].astype(np.float32))
