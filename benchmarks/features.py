"""Feature extraction from an empty cache, against a loop of plain librosa calls."""

import cProfile
import os
import sys
import time
from collections.abc import Callable
from unittest import mock

import librosa
import numpy as np
import pandas as pd
from librosa import effects, feature

from benchmarks.measuring import empty_cache, record_of, run, shares_of
from serlib.augment import EMOFORMER_AUGMENTATIONS, with_copies
from serlib.corpora import load_clips
from serlib.features import FrontEnd, Segmenter, extract
from serlib.records import Record

RATE = 16_000
Extractor = Callable[[pd.DataFrame, str], list[np.ndarray]]  # from clips and their corpus to arrays
PROFILED_FILES = 50
KINDS_OF_WORK = {  # by a function's file and name, with all that it calls
    "Decoding": "audio.py:_decode$",
    "Resampling": "soxr.__init__.py:resample$",
    "Fourier transforms": "spectrum.py:i?stft$",
    "Writing the cache": ":savez$",
}
FIRST_CLIP = (
    "from serlib.features import FrontEnd; import numpy; "
    "FrontEnd().read(numpy.sin(numpy.arange(16_000, dtype='float32')))('means')"
)


def plain_mfcc(y: np.ndarray) -> np.ndarray:
    padded = librosa.util.fix_length(y, size=15 * RATE)
    return feature.mfcc(y=effects.preemphasis(padded, zi=0), sr=RATE, n_mfcc=13)


def plain_both_papers(clips: pd.DataFrame, corpus: str) -> list[np.ndarray]:
    settings, rows = FrontEnd.of(corpus), []
    for file in clips["file"]:
        whole, sr = librosa.load(file, sr=None)
        y, _ = effects.trim(whole, top_db=settings.top_db)
        mfcc = feature.mfcc(y=y, sr=sr, n_mfcc=13)
        frames = [
            mfcc,
            feature.delta(mfcc) if corpus == "ravdess" else feature.chroma_stft(y=y, sr=sr),
            feature.spectral_contrast(y=y, sr=sr),
            feature.spectral_centroid(y=y, sr=sr),
            feature.spectral_bandwidth(y=y, sr=sr),
            feature.spectral_flatness(y=y),
            feature.spectral_rolloff(y=y, sr=sr),
            *([] if corpus == "ravdess" else [feature.rms(y=y), feature.zero_crossing_rate(y)]),
        ]
        fixed = librosa.util.fix_length(y, size=int(settings.seconds * sr))
        mel = librosa.power_to_db(feature.melspectrogram(y=fixed, sr=sr), ref=np.max)
        segment = plain_mfcc(librosa.resample(whole, orig_sr=sr, target_sr=RATE))
        rows.append((mel, np.vstack(frames).mean(axis=1), segment))
    return [np.stack(each) for each in zip(*rows, strict=True)]


def both_papers(clips: pd.DataFrame, corpus: str) -> list[np.ndarray]:
    kim_lee = extract(clips, FrontEnd.of(corpus), ["spectrogram", "means"])
    return [*kim_lee.values(), extract(clips, Segmenter(), ["mfcc"])["mfcc"]]


def plain_augmented(clips: pd.DataFrame, _: str) -> list[np.ndarray]:
    rows: list[np.ndarray] = []
    for file in clips["file"]:
        y, _rate = librosa.load(file, sr=RATE)
        stretched = (effects.time_stretch(y, rate=rate) for rate in (0.9, 1.1))
        shifted = (effects.pitch_shift(y, sr=RATE, n_steps=steps) for steps in (-2, 2))
        rows += map(plain_mfcc, (y, *stretched, *shifted))
    return [np.stack(rows)]


def augmented(clips: pd.DataFrame, _: str) -> list[np.ndarray]:
    return [extract(with_copies(clips, EMOFORMER_AUGMENTATIONS), Segmenter(), ["mfcc"])["mfcc"]]


JOBS: list[tuple[str, Extractor, Extractor, str, int]] = [
    ("Both papers' features", plain_both_papers, both_papers, "emodb", 535),
    ("Both papers' features", plain_both_papers, both_papers, "ravdess", 535),
    ("Both papers' features", plain_both_papers, both_papers, "cremad", 5350),
    ("Augmentation and MFCC", plain_augmented, augmented, "ravdess-long", 54),
    ("Augmentation and MFCC", plain_augmented, augmented, "cremad-long", 540),
]


def against_librosa() -> Record:
    rows = []
    for work, plain, ours, corpus, size in JOBS:
        clips, seconds, found = load_clips(corpus).sample(size, random_state=0), {}, []
        for name, path in (("plain", plain), ("serlib", ours)):
            with empty_cache():
                path(clips.head(2), corpus)  # librosa imports and compiles on first use
            with empty_cache():
                start = time.perf_counter()
                found.append(path(clips, corpus))
                seconds[name] = time.perf_counter() - start
        pairs = zip(*found, strict=True)
        difference = max(np.linalg.norm(a - b) / np.linalg.norm(a) for a, b in pairs)
        rows.append(
            {"work": work, "corpus": corpus, "clips": size, "difference": difference} | seconds
        )
    return record_of(pd.DataFrame(rows))


def profile() -> Record:
    """The share of each job that each kind of work takes on one core, and a worker's start."""
    rows = []
    for work, _, ours, corpus, _ in JOBS:
        clips = load_clips(corpus).sample(PROFILED_FILES, random_state=0)
        with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
            for part in (clips.head(2), clips):  # the first imports and compiles
                with empty_cache(), cProfile.Profile() as profiler:
                    ours(part, corpus)
        shares = shares_of(profiler, KINDS_OF_WORK, ours.__name__)
        rows.append({"work": work, "corpus": corpus} | shares)
    start, _ = run(sys.executable, "-c", FIRST_CLIP)
    return record_of(pd.DataFrame(rows).assign(start=start["seconds"]))
