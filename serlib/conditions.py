"""Worse recording conditions, simulated. Explained in the chapter "Pretrained encoders".

Each takes a ``severity`` from 0 to 1. What is random is seeded by the samples, so a recording
always gets the same copy.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import librosa
import numpy as np
from scipy import signal

from serlib import audio, compiling

compiling.take_turns()  # here, as every other module that uses librosa imports this one


def noise(samples: np.ndarray, sample_rate: int, severity: float = 0.5) -> np.ndarray:
    """Steady noise between white and brown, 25 to 5 dB below the speech."""
    random = _seeded_by(samples)
    hiss = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.normal(size=len(samples)))
    level = audio.rms(audio.trim(samples, top_db=30)) * 10 ** (-(25 - 20 * severity) / 20)
    return samples + level * hiss / audio.rms(hiss)


def reverberation(samples: np.ndarray, sample_rate: int, severity: float = 0.5) -> np.ndarray:
    """Echoes with the energy of the direct sound, which fade by 60 dB in 0.2 to 0.8 s."""
    length = round((0.2 + 0.6 * severity) * sample_rate)
    response = _seeded_by(samples).normal(size=length) * np.logspace(0, -3, length)
    response /= np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples.astype(float), response)[: len(samples)]


def telephone(samples: np.ndarray, sample_rate: int, severity: float = 0.5) -> np.ndarray:
    """A line at 8 kHz that passes up to 3,400 Hz, and nothing below 200 to 400 Hz."""
    narrow = librosa.resample(samples, orig_sr=sample_rate, target_sr=8000)
    band = signal.butter(4, (200 + 200 * severity, 3400), "bandpass", fs=8000, output="sos")
    return librosa.resample(signal.sosfilt(band, narrow), orig_sr=8000, target_sr=sample_rate)


def coding(samples: np.ndarray, sample_rate: int, severity: float = 0.5) -> np.ndarray:
    """Opus at 16 to 8 kbit/s, as in a voice message on a poor connection."""
    wideband = librosa.resample(samples, orig_sr=sample_rate, target_sr=16_000)
    bit_rate = round(16_000 - 8000 * severity)
    with tempfile.TemporaryDirectory(prefix="serlib-") as folder:
        file = Path(folder, "coded.ogg")
        audio.save(file, wideband, 16_000, codec="libopus", bit_rate=bit_rate)
        return audio.load(file, sample_rate=sample_rate)[0]


CONDITIONS: dict[str, Callable[..., np.ndarray]] = {
    condition.__name__: condition for condition in (noise, reverberation, telephone, coding)
}


SHARES = {reverberation: 0.4, noise: 0.6, telephone: 0.2, coding: 0.2}  # of the degraded copies


def degraded(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """For training: another microphone, and then any of the conditions, from slight to severe."""
    random = _seeded_by(samples).spawn(1)[0]
    # In double precision, as a codec turns a difference in a float32's last bit into a large one.
    spectrum = np.fft.rfft(samples.astype(float), 2 * len(samples))
    octaves = np.log2(1 + np.linspace(0, sample_rate / 200, len(spectrum)))  # above 100 Hz
    decibels = random.normal(0, 4, 7) + random.normal(0, 8) * np.linspace(-1, 1, 7)  # bumps, tilt
    samples = np.fft.irfft(spectrum * 10 ** (np.interp(octaves, range(7), decibels) / 20))[
        : len(samples)
    ]
    for condition, share in SHARES.items():
        if random.uniform() < share:
            level = samples / (2 * np.abs(samples).max() or 1)  # so that no codec clips it
            samples = condition(level.astype(np.float32), sample_rate, random.uniform(-0.25, 1))
    return samples


def _seeded_by(samples: np.ndarray) -> np.random.Generator:
    # Not by a digest: resampled samples differ in their last bits from one processor to another.
    loudest = int(np.abs(samples).argmax()) // 1000
    return np.random.default_rng([len(samples), loudest])
