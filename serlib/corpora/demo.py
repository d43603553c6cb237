"""``demo``: a small synthesised corpus, for tests and for building the book with no real audio.

A clip is a few sung vowels. Pitch and vocal tract differ by speaker; pitch movement, tempo,
loudness and breathiness differ by emotion. A score on it says nothing about real speech.
In ``demo-s3-anger-1.wav``, s3 is the speaker and 1 the take.
"""

import re
from itertools import cycle, product
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from serlib.cache import atomic, source_digest
from serlib.corpora import ears
from serlib.corpora.corpus import Corpus, Label
from serlib.environment import cache_folder


class Prosody(NamedTuple):
    pitch: float  # times the speaker's own
    glide: float  # octaves over the clip
    syllables_per_second: float
    level: float
    breath: float


PROSODY = {
    "anger": Prosody(1.5, -0.4, 5.5, 0.60, 0.02),
    "disgust": Prosody(0.9, -0.5, 3.0, 0.25, 0.10),
    "fear": Prosody(1.7, 0.1, 6.5, 0.20, 0.15),
    "happiness": Prosody(1.4, 0.5, 5.0, 0.45, 0.03),
    "neutral": Prosody(1.0, -0.1, 4.2, 0.20, 0.03),
    "sadness": Prosody(0.85, -0.2, 2.6, 0.08, 0.20),
}
PITCHES = (100, 185, 120, 205, 140, 225)  # Hz, one for each speaker
VOWELS = ((730, 1090), (530, 1840), (300, 2290), (570, 840), (320, 870))  # two formants, Hz
TAKES = 3
SYLLABLES = 6


def synthesise(speaker: int, emotion: str, take: int, *, sample_rate: int) -> np.ndarray:
    """One clip, the same on every call: a buzz through vowel filters, between two pauses."""
    random = np.random.default_rng([speaker, list(PROSODY).index(emotion), take])
    prosody = PROSODY[emotion]
    length = int(sample_rate / prosody.syllables_per_second * random.uniform(0.9, 1.1))
    contour = 2 ** (prosody.glide * np.linspace(-0.5, 0.5, SYLLABLES * length))
    pitch = PITCHES[speaker] * prosody.pitch * random.uniform(0.93, 1.07) * contour
    buzz = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / sample_rate)
    source = buzz + prosody.breath * random.standard_normal(buzz.size)

    tract = 0.8 + PITCHES[speaker] / 600  # a higher voice comes from a shorter vocal tract
    syllables = []
    for part in np.split(source, SYLLABLES):
        formants = VOWELS[random.integers(len(VOWELS))]
        filters = [signal.iirpeak(hz * tract, Q=6, fs=sample_rate) for hz in formants]
        syllables.append(sum(signal.lfilter(b, a, part) for b, a in filters) * np.hanning(length))
    voice = np.concatenate(syllables)
    clip = np.pad(prosody.level * voice / np.abs(voice).max(), int(0.3 * sample_rate))
    return clip + 1e-4 * random.standard_normal(clip.size)


def write(*, sample_rate: int, again: bool = False) -> Path:
    """Write the corpus into the cache, unless it is there already, and return its folder."""
    folder = cache_folder() / "demo" / f"{sample_rate}-{source_digest('corpora/demo.py')}"
    for speaker, emotion, take in product(range(len(PITCHES)), PROSODY, range(TAKES)):
        file = folder / f"demo-s{speaker}-{emotion}-{take}.wav"
        if again or not file.exists():
            samples = synthesise(speaker, emotion, take, sample_rate=sample_rate)
            with atomic(file) as temporary:
                soundfile.write(temporary, samples, sample_rate, subtype="FLOAT")
    return folder


def write_like_ears(folder: Path, n_speakers: int, *, seconds: float = 0) -> None:
    """Synthetic voices under the file names of EARS, to try its code without its audio."""
    misspelt = {ours: theirs for theirs, ours in ears.SPELLING.items()}
    for speaker, name in enumerate(ears.SPEAKERS[:n_speakers]):
        (folder / name).mkdir(parents=True)
        for take, (emotion, prosody) in enumerate(zip(ears.ALL, cycle(PROSODY))):
            voice = speaker % len(PITCHES), prosody, 100 * speaker + take
            samples = synthesise(*voice, sample_rate=48_000)
            samples = np.resize(samples, max(len(samples), round(48_000 * seconds)))  # repeats it
            file = folder / name / f"emo_{misspelt.get(emotion, emotion)}_freeform.wav"
            soundfile.write(file, samples, 48_000)


def read_name(file: PurePath) -> Label | None:
    if not (match := re.fullmatch(r"demo-s(\d)-([a-z]+)-\d", file.stem)):
        return None
    speaker, emotion = match.groups()
    return Label(match[0], f"s{speaker}", emotion)


DEMO = Corpus(
    name="demo",
    title="demo (synthetic audio)",
    emotions=tuple(PROSODY),
    sample_rate=16_000,
    n_clips=len(PITCHES) * len(PROSODY) * TAKES,
    read_name=read_name,
    women=frozenset(["s1", "s3", "s5"]),
)
