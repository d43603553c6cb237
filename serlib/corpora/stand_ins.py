"""Stand-ins for EARS: one recording of about 15 s for each speaker and emotion.

Each is joined from that speaker's short clips. So that the joining cannot give the label away,
all of a speaker's recordings hold the same sentences, in a seeded random order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import soundfile

from serlib import audio
from serlib.cache import atomic, digest, source_digest
from serlib.corpora.corpus import Corpus, Label
from serlib.corpora.cremad import CREMAD
from serlib.corpora.ravdess import RAVDESS
from serlib.corpora.table import audio_digest
from serlib.environment import cache_folder

FIVE = ("anger", "fear", "happiness", "neutral", "sadness")  # happiness for EARS's adoration


@dataclass(frozen=True, kw_only=True)
class StandIn(Corpus):
    """A corpus that is joined from another, and kept in the cache."""

    source: Corpus
    choose: Callable[[pd.DataFrame], pd.DataFrame]
    """Those of one speaker's clips that are to be joined."""

    def parts(self, clips: pd.DataFrame) -> pd.DataFrame:
        """The source's clips that are used, in the order in which they are joined."""
        chosen = pd.concat(self.choose(own) for _, own in clips.groupby("speaker"))
        return chosen.sample(frac=1, random_state=0)

    def write(self, clips: pd.DataFrame, *, again: bool = False) -> Path:
        """Join the source's clips in the cache, unless that is done, and return the folder."""
        version = digest([audio_digest(clips), source_digest("corpora/stand_ins.py", "audio.py")])
        folder = cache_folder() / self.name / version
        if again or len(list(folder.glob("*-*.flac"))) < self.n_clips:
            for label, parts in self.parts(clips).groupby(["speaker", "emotion"]):
                samples = np.concatenate([audio.load(file)[0] for file in parts["file"]])
                with atomic(folder / f"{'-'.join(label)}.flac") as temporary:
                    # 24 bits hold the mean of two 16-bit channels exactly.
                    soundfile.write(temporary, samples, self.sample_rate, subtype="PCM_24")
        return folder


def six_sentences(clips: pd.DataFrame) -> pd.DataFrame:
    """Six of the sentences that a CREMA-D actor read once in every emotion."""
    clips = clips[~clips["digest"].duplicated(keep=False)]  # one recording under two labels
    sentence = clips["clip"].str[5:8]
    counts = sentence[sentence != "ieo"].value_counts().sort_index()  # IEO has three intensities
    complete = counts[counts == len(CREMAD.emotions)]
    return clips[
        sentence.isin(complete.sample(6, random_state=int(clips["speaker"].iloc[0])).index)
    ]


def normal_intensity(clips: pd.DataFrame) -> pd.DataFrame:
    """A RAVDESS actor's two takes of both sentences. Neutral has no strong intensity."""
    return clips[clips["clip"].str[9:11] == "01"]


def read_name(file: PurePath) -> Label | None:
    if file.stem.count("-") != 1:
        return None
    return Label(file.stem, *file.stem.split("-"))  # speaker and emotion


CREMAD_LONG = StandIn(
    name="cremad-long",
    title="cremad-long (stand-in for EARS)",
    emotions=CREMAD.emotions,
    sample_rate=CREMAD.sample_rate,
    n_clips=91 * 6,
    read_name=read_name,
    audio_digest="e8fb7f5c96e93d24",
    emotion_sets=(FIVE, CREMAD.emotions),
    women=CREMAD.women,
    source=CREMAD,
    choose=six_sentences,
)
RAVDESS_LONG = StandIn(
    name="ravdess-long",
    title="ravdess-long (stand-in for EARS)",
    emotions=RAVDESS.emotions,
    sample_rate=RAVDESS.sample_rate,
    n_clips=24 * 8,
    read_name=read_name,
    audio_digest="59934f99e481db8e",
    test_speakers=RAVDESS.test_speakers,
    emotion_sets=(FIVE, (*FIVE, "disgust", "surprise"), RAVDESS.emotions),
    women=RAVDESS.women,
    source=RAVDESS,
    choose=normal_intensity,
)
