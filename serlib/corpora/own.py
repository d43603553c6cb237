"""A reader's own corpus: a manifest and the audio that it points to, or a folder."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from serlib.cache import Stamp, stamp
from serlib.corpora.corpus import UNKNOWN, Corpus
from serlib.corpora.manifest import MAX_CLIPS, one_spelling, read_manifest
from serlib.corpora.table import MAX_SECONDS, describe_faults, inspect_files
from serlib.errors import SerlibError
from serlib.files import MANIFEST_SUFFIXES, NAMED_COLUMN, recordings_in, with_columns


@dataclass(frozen=True, kw_only=True)
class OwnCorpus(Corpus):
    """Its name is its absolute path, and its files are relative to ``root``."""

    root: Path
    rows: pd.DataFrame = field(compare=False, repr=False)

    def sex_of(self, speaker: str) -> str:
        rows = self.rows.reindex(columns=["speaker", "sex"], fill_value="")
        return max(rows.loc[rows["speaker"] == speaker, "sex"], default="") or UNKNOWN

    def read(self) -> pd.DataFrame:
        """The clip table, or one error that lists all that is wrong."""
        rows, folder = self.rows, self.root
        files = [os.path.normpath(folder / file) for file in rows["file"]]
        table = rows.assign(clip=rows["file"].map(os.path.normpath), file=files, corpus=self.name)
        table = table.assign(**inspect_files(files, list(map(stamp, files))))
        present = table["file"].map(os.path.isfile)
        unreadable = present & ~np.isfinite(table["peak"])
        pointer = table["file"].where(unreadable).map(_is_lfs_pointer, na_action="ignore").eq(True)
        faults = {f"with no {name}": rows[name] == "" for name in rows if name != "sex"}
        faults |= {
            "not found": ~present & (rows["file"] != ""),
            "empty, cut short or not audio": unreadable & ~pointer,
            "Git LFS pointers, which `git lfs pull` replaces": pointer,
            "silent": table["peak"] == 0,
            f"longer than the limit of {MAX_SECONDS // 60} minutes": table["seconds"] > MAX_SECONDS,
            "listed twice": table["file"].duplicated() & present,
        }
        places = rows["file"]
        if self.name != str(folder):  # a manifest has rows
            places = "row " + rows.index.astype(str) + ": " + places
        if problems := describe_faults(faults, places):
            problems += remarks(table[~faults["listed twice"] & (table["peak"] > 0)])
            raise SerlibError(f"{self.title} has clips to put right: {'; '.join(problems)}.")
        columns = ["clip", "file", "speaker", "sex", "emotion", "corpus", "seconds", "digest"]
        table = table.reindex(columns=columns + ["split"] * ("split" in rows), fill_value=UNKNOWN)
        return table.assign(origin="").sort_values("clip", ignore_index=True)


def remarks(clips: pd.DataFrame) -> list[str]:
    """What is doubtful about a corpus that can be read: a list of phrases."""
    twins = clips[clips["digest"].ne("") & clips["digest"].duplicated(keep=False)]
    twins = twins.sort_values(["digest", "clip"])
    fault = {"with the same samples as another": pd.Series(True, twins.index)}
    found = describe_faults(fault, twins["clip"])
    return found + [f"only one speaker has {emotion}" for emotion in lone_emotions(clips)]


def lone_emotions(clips: pd.DataFrame) -> list[str]:
    """The emotions that have one speaker, where the corpus has several."""
    speakers = clips.reindex(columns=["emotion", "speaker"], fill_value=UNKNOWN)
    counts = speakers.groupby("emotion")["speaker"].nunique()
    return [*counts.index[counts == 1]] if speakers["speaker"].nunique() > 1 else []


def own_corpus(name: str) -> OwnCorpus:
    """The description of the corpus in a manifest or a folder. No audio is read yet."""
    path = Path(NAMED_COLUMN.sub("", name)).expanduser().absolute()
    named = dict(NAMED_COLUMN.findall(name))
    if path.is_dir():
        inner = (f"{top}/{name}" for top, names, _ in os.walk(path) for name in names)
        rows = _list_folder(path, tuple(map(stamp, (str(path), *inner))))
    elif not path.is_file():
        raise SerlibError(f"There is no manifest or folder {path}.")
    elif path.suffix.lower() not in MANIFEST_SUFFIXES:
        raise SerlibError(f"{path} is no manifest. Save it as CSV, TSV or xlsx, or name a folder.")
    else:
        rows = _read_once(stamp(str(path)), **named)
    return OwnCorpus(
        name=with_columns(path, **named),
        title=path.name,
        emotions=tuple(sorted({*rows["emotion"]} - {""})),
        sample_rate=16_000,
        n_clips=len(rows),
        read_name=lambda _: None,
        root=path if path.is_dir() else path.parent,
        rows=rows,
    )


@lru_cache(maxsize=4)
def _read_once(manifest: Stamp, **named: str) -> pd.DataFrame:
    return read_manifest(Path(manifest[0]), named)


@lru_cache(maxsize=4)  # until a file comes or goes, which changes a folder's stamp
def _list_folder(folder: Path, _stamps: tuple[Stamp, ...]) -> pd.DataFrame:
    """The rows that a manifest would have, for a folder with a subfolder for each emotion."""
    files = [file.relative_to(folder) for file in recordings_in(folder)]
    if len(files) > MAX_CLIPS:
        raise SerlibError(f"{folder} has more than {MAX_CLIPS:,} clips, which is the limit.")
    emotions = [one_spelling(file.parts[0]) if file.parts[1:] else "" for file in files]
    if len({*emotions} - {""}) < 2:
        raise SerlibError(
            f"{folder} has no recordings in a subfolder for each emotion. "
            "If it has a manifest, name that file."
        )
    return pd.DataFrame({"file": [file.as_posix() for file in files], "emotion": emotions})


def _is_lfs_pointer(file: str) -> bool:
    return stamp(file)[1] < 1000 and Path(file).read_bytes().startswith(b"version https://git-lfs")
