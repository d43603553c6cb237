"""From a folder of audio to a checked clip table."""

import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path, PurePath

import joblib
import numpy as np
import pandas as pd

from serlib import audio
from serlib.cache import Arrays, Stamp, cached_arrays, digest, entry, source_digest, stamp
from serlib.corpora.corpus import Corpus, Label
from serlib.environment import cache_folder
from serlib.errors import SerlibError

MAX_SECONDS = 600  # of a clip


def label_of(corpus: Corpus, file: PurePath) -> Label | None:
    """The label of one of the corpus's clips. None for song, a transcript or a stray file."""
    return corpus.read_name(file) if file.suffix.lower() in (".wav", ".flac") else None


def find_clips(corpus: Corpus, folder: Path) -> Iterator[Label]:
    """The clips at any depth. Copies of a corpus differ in their folders, but not in names."""
    return (label for file in _walk(folder) for _, label in _clips_in(corpus, Path(file)))


def has_clips(corpus: Corpus) -> bool:
    """Whether the corpus's folder holds any of its clips."""
    return any(find_clips(corpus, corpus.folder))


def read_table(corpus: Corpus, folder: Path) -> pd.DataFrame:
    """The clip table of a folder, or one error that lists all that is wrong with it."""
    return _read_table(corpus, folder, tuple(sorted(map(stamp, _walk(folder))))).copy()


def audio_digest(clips: pd.DataFrame) -> str:
    """A digest of the clips' labels and decoded samples. It is the same for WAV and FLAC."""
    return digest(clips[["clip", "speaker", "emotion", "digest"]].to_numpy().tolist())


@lru_cache(maxsize=16)  # a chapter asks for the same table once for each of its runs
def _read_table(corpus: Corpus, folder: Path, stamps: tuple[Stamp, ...]) -> pd.DataFrame:
    found = [(each, *clip) for each in stamps for clip in _clips_in(corpus, Path(each[0]))]
    files = [str(file) for _, file, _ in found]
    table = pd.DataFrame([label for _, _, label in found])
    table.insert(1, "file", files)
    table.insert(3, "sex", table["speaker"].map(corpus.sex_of))
    inspected = inspect_files(files, [each for each, *_ in found])
    table = table.assign(corpus=corpus.name, origin="", **inspected)
    table = table.drop_duplicates(["clip", "digest"]).sort_values("clip", ignore_index=True)
    if problems := _problems(corpus, table):
        remedy = "those files" if corpus.speaker_zips else "that folder"
        raise SerlibError(
            f"{corpus.title} in {folder} is incomplete or altered: {'; '.join(problems)}. "
            f"Move {remedy} away and run `serlib fetch {corpus.name}`."
        )
    return table.drop(columns=["sample_rate", "peak"])


def _walk(folder: Path) -> Iterator[str]:
    for parent, _, names in os.walk(folder, followlinks=True):
        yield from (f"{parent}{os.sep}{name}" for name in names)


def _clips_in(corpus: Corpus, file: Path) -> list[tuple[Path, Label]]:
    """The file itself if it is a clip, or the clips inside it if it is a speaker's zip."""
    files = [file]
    if file.suffix.lower() == ".zip" and file.stem.lower() in corpus.speaker_zips:
        try:
            with zipfile.ZipFile(file) as archive:
                files = [file / member for member in archive.namelist()]
        except zipfile.BadZipFile as error:
            raise SerlibError(
                f"{file} is cut short or no zip. Move it away and run `serlib fetch {corpus.name}`."
            ) from error
    return [(file, label) for file in files if (label := label_of(corpus, file))]


def inspect_files(files: list[str], stamps: list[Stamp]) -> Arrays:
    """Each file's ``sample_rate``, ``seconds``, ``peak`` (NaN if unreadable) and ``digest``."""
    key = [source_digest("audio.py", "corpora/table.py"), files, stamps]
    return cached_arrays(entry(cache_folder() / "clips", key), lambda: _inspect(files, stamps))


def describe_faults(faults: dict[str, pd.Series], names: pd.Series) -> list[str]:
    """For each fault that any clip has: how many have it, and the first few."""
    problems = []
    for fault, affected in faults.items():
        if found := names[affected].tolist():
            more = ", ..." if len(found) > 3 else ""
            problems.append(f"{len(found)} {fault} ({', '.join(found[:3])}{more})")
    return problems


def _inspect(files: list[str], stamps: list[Stamp]) -> Arrays:
    sizes = (size for _, size, *_ in stamps)
    with ThreadPoolExecutor(joblib.cpu_count()) as threads:
        rows = list(threads.map(_inspect_file, files, sizes))
    columns = ("sample_rate", "seconds", "peak", "digest")
    return dict(zip(columns, map(np.array, zip(*rows, strict=True)), strict=True))


def _inspect_file(file: str, size: int) -> tuple[int, float, float, str]:
    try:
        # Hours would take long to decode. Near the limit, a header's estimate is not trusted.
        if size > 10**6 and (seconds := audio.stated_seconds(file)) > 2 * MAX_SECONDS:
            return 0, seconds, 1.0, ""
        samples, rate = audio.load(file)
        return rate, len(samples) / rate, float(abs(samples).max()), digest(samples.tobytes())
    except SerlibError:
        return 0, 0.0, np.nan, ""


def _problems(corpus: Corpus, table: pd.DataFrame) -> list[str]:
    readable = np.isfinite(table["peak"])
    faults = {
        "empty, cut short or not audio": ~readable,
        "silent": table["peak"] == 0,
        f"not at {corpus.sample_rate} Hz": readable & (table["sample_rate"] != corpus.sample_rate),
        "present twice with different audio": table["clip"].duplicated(),
    }
    problems = []
    if (found := table["clip"].nunique()) != corpus.n_clips and not corpus.speaker_zips:
        problems.append(f"{found} clips instead of {corpus.n_clips}")
    depth = 2 if corpus.speaker_zips else 1  # there, only the folder tells the speaker
    names = table["file"].map(lambda file: "/".join(Path(file).parts[-depth:]))
    return problems + describe_faults(faults, names)
