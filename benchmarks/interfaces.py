"""Each feature by notebook, command and Python, in a new process, on two sizes of input."""

import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.measuring import SERLIB, empty_cache, record_of, run
from serlib import audio
from serlib.corpora import load_clips
from serlib.environment import book_folder
from serlib.records import Record

RATE = 44_100
CLIPS, MINUTES = (535, 5350), (6, 60)  # the usual size, which is Emo-DB's, and ten times that
Command = tuple[str | Path, ...]


def python(module: str, call: str) -> Command:
    imports = "from serlib.corpora import load_clips; from serlib.experiment import Experiment"
    imports *= "clips.csv" in call
    return sys.executable, "-c", f"{imports}\nfrom serlib.{module} import *\n{call}"


def notebook(name: str, **parameters: str) -> Command:
    settings = (word for pair in parameters.items() for word in ("-p", *pair))
    file = book_folder() / "notebooks" / f"{name}.ipynb"
    return SERLIB.with_name("papermill"), file, "out.ipynb", *settings


ON_A_CORPUS = {
    ("Encode, empty cache", "Python"): python(
        "features",
        "fast = Experiment('clips.csv'); from serlib.hardware import Hardware\n"
        "extract(load_clips('clips.csv'), fast.front_end, fast.inputs,"
        " hardware=Hardware.choose(folds=1))",
    ),
    ("Audit, empty cache", "Command"): (SERLIB, "audit", "clips.csv"),
    ("Audit", "Command"): (SERLIB, "audit", "clips.csv"),
    ("Audit", "Python"): python("audit", "audit(load_clips('clips.csv'))"),
    ("Evaluate", "Command"): (SERLIB, "evaluate", "clips.csv", "--fresh"),
    ("Evaluate", "Python"): python("evaluation", "evaluate(Experiment('clips.csv'), fresh=True)"),
    ("Evaluate", "Notebook"): notebook(
        "10_your_corpus", corpus="clips.csv", models="fast", fresh="true"
    ),
    ("Train", "Command"): (SERLIB, "train", "clips.csv", "--out", "model"),
    ("Train", "Python"): python("recognition.fitting", "train(Experiment('clips.csv'), 'model')"),
}
ONE_EPOCH = SERLIB, "evaluate", "clips.csv", "--fresh", "--epochs", "1", "--model"
IN_PYTHON = "evaluate(Experiment('clips.csv', {!r}, epochs=1), fresh=True)"
IN_A_NOTEBOOK = {"corpus": "clips.csv", "protocol": "speaker", "epochs": "1", "fresh": "true"}
WITH_A_NETWORK = {
    ("Kim & Lee, empty cache", "Command"): (*ONE_EPOCH, "bilstm-cnn"),
    ("Kim & Lee", "Python"): python("evaluation", IN_PYTHON.format("bilstm-cnn")),
    ("Kim & Lee", "Notebook"): notebook("06_bilstm_cnn", **IN_A_NOTEBOOK),
    ("EmoFormer, empty cache", "Command"): (*ONE_EPOCH, "emoformer"),
    ("EmoFormer", "Python"): python("evaluation", IN_PYTHON.format("emoformer")),
    ("EmoFormer", "Notebook"): notebook(
        "05_emoformer", features="mfcc", seeds="1", **IN_A_NOTEBOOK
    ),
}
ON_A_RECORDING = {
    ("Predict", "Command"): (SERLIB, "predict", "speech.wav"),
    ("Predict", "Python"): python("recognition.prediction", "list(predict('speech.wav'))"),
    ("Predict", "Notebook"): notebook("11_your_recordings", recordings="speech.wav"),
}


def write_speech(file: Path, minutes: float) -> None:
    """CREMA-D's clips with half a second after each, as a stereo WAV."""
    with soundfile.SoundFile(file, "w", RATE, channels=2) as recording:
        for clip in cycle(load_clips("cremad")["file"].sample(frac=1, random_state=0)):
            samples = np.pad(audio.load(clip, sample_rate=RATE)[0], (0, RATE // 2))
            recording.write(np.c_[samples, samples] / 2)
            if recording.frames >= 60 * minutes * RATE:
                break


def write_manifest(file: Path, n_clips: int) -> None:
    """A sample of CREMA-D, with a split for the audit."""
    clips = load_clips("cremad").drop_duplicates("digest").sample(n_clips, random_state=0)
    sides = np.where(clips["speaker"] < "1070", "train", "test")
    clips[["file", "speaker", "emotion"]].assign(split=sides).to_csv(file, index=False)


def costs_of(commands: dict[tuple[str, str], Command], folder: Path, **size: int) -> pd.DataFrame:
    return pd.DataFrame(
        {"work": work, "interface": interface, **size, **run(*command, folder=folder)[0]}
        for (work, interface), command in commands.items()
    )


def every_interface() -> Record:
    tables = []
    for n_clips, minutes in zip(CLIPS, MINUTES, strict=True):
        with empty_cache() as folder:
            write_manifest(folder / "clips.csv", n_clips)
            write_speech(folder / "speech.wav", minutes)
            tables.append(costs_of(ON_A_CORPUS, folder, clips=n_clips))
            tables.append(costs_of(ON_A_RECORDING, folder, minutes=minutes))
    return record_of(pd.concat(tables, ignore_index=True))


def networks() -> Record:
    """Both papers' networks, for one epoch in each fold. Every further epoch is the same work."""
    tables = []
    for n_clips in CLIPS:
        with empty_cache() as folder:
            write_manifest(folder / "clips.csv", n_clips)
            tables.append(costs_of(WITH_A_NETWORK, folder, clips=n_clips))
    return record_of(pd.concat(tables, ignore_index=True))


def book() -> Record:
    rows = {"--help": pd.DataFrame(run(SERLIB, "--help")[0] for _ in range(5)).median().to_dict()}
    with empty_cache() as folder:
        for name in ("book", "book again"):
            rows[name], _ = run(SERLIB, "book", "--out", folder / "book")
    return record_of(pd.DataFrame.from_dict(rows, orient="index"))
