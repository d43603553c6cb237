"""A reader's own corpus: a manifest, and the audio that it points to."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from serlib.cache import Stamp, stamp
from serlib.corpora.corpus import UNKNOWN, Corpus
from serlib.corpora.manifest import SUFFIXES, read_manifest
from serlib.corpora.table import describe_faults, inspect_files
from serlib.errors import SerlibError

MAX_SECONDS = 600


@dataclass(frozen=True, kw_only=True)
class OwnCorpus(Corpus):
    """Its name is the manifest's absolute path."""

    rows: pd.DataFrame = field(compare=False, repr=False)

    def sex_of(self, speaker: str) -> str:
        rows = self.rows.reindex(columns=["speaker", "sex"], fill_value="")
        return max(rows.loc[rows["speaker"] == speaker, "sex"], default="") or UNKNOWN

    def read(self) -> pd.DataFrame:
        """The clip table, or one error that lists all that is wrong."""
        rows, folder = self.rows, Path(self.name).parent
        files = [os.path.normpath(folder / file) for file in rows["file"]]
        table = rows.assign(clip=rows["file"].map(os.path.normpath), file=files, corpus=self.name)
        table = table.assign(**inspect_files(files, list(map(stamp, files))))
        present = table["file"].map(os.path.isfile)
        faults = {f"with no {name}": rows[name] == "" for name in rows if name != "sex"}
        faults |= {
            "not found": ~present & (rows["file"] != ""),
            "empty, cut short or not audio": present & ~np.isfinite(table["peak"]),
            "silent": table["peak"] == 0,
            f"longer than the limit of {MAX_SECONDS // 60} minutes": table["seconds"] > MAX_SECONDS,
            "listed twice": table["file"].duplicated() & present,
        }
        places = pd.Series([f"row {n}: {file}" for n, file in rows["file"].items()], rows.index)
        if problems := describe_faults(faults, places):
            raise SerlibError(f"{self.name} has clips to put right: {'; '.join(problems)}.")
        columns = ["clip", "file", "speaker", "sex", "emotion", "corpus", "seconds", "digest"]
        table = table.reindex(columns=columns + ["split"] * ("split" in rows), fill_value=UNKNOWN)
        return table.sort_values("clip", ignore_index=True)


def is_manifest(name: str) -> bool:
    """Whether a corpus is named by a path to a manifest."""
    return name.lower().endswith(SUFFIXES)


def own_corpus(name: str) -> OwnCorpus:
    """The description of the corpus in a manifest. No audio is read yet."""
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise SerlibError(f"There is no manifest {path}.")
    return _describe(stamp(str(path)))


@lru_cache(maxsize=4)
def _describe(manifest: Stamp) -> OwnCorpus:
    path = Path(manifest[0])
    rows = read_manifest(path)
    return OwnCorpus(
        name=str(path),
        title=path.name,
        emotions=tuple(sorted({*rows["emotion"]} - {""})),
        sample_rate=16_000,
        n_clips=len(rows),
        read_name=lambda _: None,
        rows=rows,
    )
