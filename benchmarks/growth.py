"""Time and memory on large corpora, from an empty cache. Each needs 4 GB of disk."""

import os
import sys
from pathlib import Path
from unittest import mock

import pandas as pd
import soundfile

from benchmarks.measuring import SERLIB, empty_cache, record_of, run
from serlib import audio, quoted
from serlib.corpora import ears, load_clips
from serlib.corpora.demo import write_like_ears
from serlib.evaluation import split
from serlib.experiment import Experiment
from serlib.records import Record

CUTS = 7  # from each of CREMA-D's clips


def write_cuts(clips: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """A manifest's rows, for seconds cut from the clips at even steps."""
    rows = []
    for clip in clips.drop_duplicates("digest").itertuples():
        samples, rate = audio.load(clip.file)
        for number in range(CUTS):
            start = (len(samples) - rate) * (number + 1) // (CUTS + 1)
            file = folder / f"{clip.clip}-{number}.wav"
            soundfile.write(file, samples[start : start + rate], rate)
            rows.append({"file": file, "speaker": clip.speaker, "emotion": clip.emotion})
    return pd.DataFrame(rows)


def many_clips() -> Record:
    clips, rows = load_clips("cremad"), []
    with empty_cache() as folder:
        cuts = write_cuts(clips, folder)
        for size in (5000, 50_000):
            cuts.sample(size, random_state=0).to_csv(folder / "clips.csv", index=False)
            with empty_cache():
                rows.append({"clips": size} | run(SERLIB, "evaluate", folder / "clips.csv")[0])
    return record_of(pd.DataFrame(rows))


def long_clips() -> Record:
    """EmoFormer on synthetic audio of EARS's size. More epochs would take no more memory."""
    experiment = Experiment("ears", "emoformer", epochs=1)
    program = "from serlib.evaluation import *; evaluate(Experiment('ears', 'emoformer', epochs=1))"
    with empty_cache() as folder, mock.patch.dict(os.environ, SERLIB_DATA=str(folder)):
        seconds = quoted.EMOFORMER_EARS["mean"]
        write_like_ears(folder / "ears", len(ears.SPEAKERS), seconds=seconds)
        cost, _ = run(sys.executable, "-c", program)
        clips, _ = split(experiment)
    size = {"recordings": clips["recording"].nunique(), "clips": len(clips)}
    return record_of(pd.DataFrame([size | cost]))
