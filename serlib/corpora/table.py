"""From a folder of audio to a checked clip table."""

import os
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from serlib import audio
from serlib.cache import Arrays, cached_arrays, digest, source_digest
from serlib.corpora.corpus import Corpus
from serlib.errors import SerlibError


def is_clip(corpus: Corpus, file: PurePath) -> bool:
    """Whether a file is one of the corpus's clips, and not song, a transcript or a stray file."""
    return file.suffix.lower() in (".wav", ".flac") and corpus.read_name(file.stem) is not None


def find_files(corpus: Corpus, folder: Path) -> list[Path]:
    """The clips at any depth. Copies of a corpus differ in their folders, but not in names."""
    everything = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
    )
    return sorted(file for file in everything if is_clip(corpus, file))


def read_table(corpus: Corpus, folder: Path) -> pd.DataFrame:
    """The clip table of a folder, or one error that lists all that is wrong with it."""
    files = find_files(corpus, folder)
    table = pd.DataFrame([corpus.read_name(file.stem) for file in files])
    # Lower case, so that a copy whose names changed case gets the same ids, order and folds.
    table.insert(0, "clip", [file.stem.lower() for file in files])
    table.insert(1, "file", [str(file) for file in files])
    key = [source_digest("audio.py", "corpora/table.py"), [_stamp(file) for file in files]]
    table = table.assign(corpus=corpus.name, **cached_arrays("clips", key, lambda: _inspect(files)))
    table = table.drop_duplicates(["clip", "digest"]).sort_values("clip", ignore_index=True)
    if problems := _problems(corpus, table):
        raise SerlibError(
            f"{corpus.title} in {folder} is incomplete or altered: {'; '.join(problems)}. "
            f"Move that folder away and run `serlib fetch {corpus.name}`."
        )
    return table.drop(columns=["sample_rate", "peak"])


def audio_digest(clips: pd.DataFrame) -> str:
    """A digest of the clips' labels and decoded samples. It is the same for WAV and FLAC."""
    return digest(clips[["clip", "speaker", "emotion", "digest"]].to_numpy().tolist())


def _stamp(file: Path) -> tuple[str, int, int, int]:
    # A tool that edits a file can keep its size and modification time, but not its change time.
    status = file.stat()
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _inspect(files: list[Path]) -> Arrays:
    rows = []
    for file in files:
        try:
            samples, rate = audio.load(file)
            rows.append((rate, len(samples) / rate, abs(samples).max(), digest(samples.tobytes())))
        except SerlibError:
            rows.append((0, 0.0, np.nan, ""))
    columns = ("sample_rate", "seconds", "peak", "digest")
    return dict(zip(columns, map(np.array, zip(*rows, strict=True)), strict=True))


def _problems(corpus: Corpus, table: pd.DataFrame) -> list[str]:
    readable = np.isfinite(table["peak"])
    faults = {
        "empty, cut short or not audio": ~readable,
        "silent": table["peak"] == 0,
        f"not at {corpus.sample_rate} Hz": readable & (table["sample_rate"] != corpus.sample_rate),
        "present twice with different audio": table["clip"].duplicated(),
    }
    problems = []
    if (found := table["clip"].nunique()) != corpus.n_clips:
        problems.append(f"{found} clips instead of {corpus.n_clips}")
    for fault, affected in faults.items():
        if names := [Path(file).name for file in table.loc[affected, "file"]]:
            more = ", ..." if len(names) > 3 else ""
            problems.append(f"{len(names)} {fault} ({', '.join(names[:3])}{more})")
    return problems
