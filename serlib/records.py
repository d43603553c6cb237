"""How a result is kept on disk: a folder with ``record.json`` and a Parquet file for each table."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from serlib.cache import atomic, digest
from serlib.errors import SerlibError

FORMAT_VERSION = 1
TOLERANCE = 1e-3  # of a fingerprint: above what processors differ by, below what an edit changes


@dataclass(frozen=True)
class Checks:
    """What a stored result must share with the present to be used. None: the corpus is absent."""

    fingerprint: list[float]
    audio: str | None = None
    folds: str | None = None

    def mismatch(self, stored: Checks) -> str | None:
        """What has changed since a result was stored, if anything."""
        if self.audio not in (None, stored.audio):
            return "the audio has changed"
        if self.folds not in (None, stored.folds):
            return "the folds have changed"
        if len(self.fingerprint) != len(stored.fingerprint) or not np.allclose(
            self.fingerprint, stored.fingerprint, rtol=TOLERANCE, atol=TOLERANCE
        ):
            return "the code has changed"
        return None


@dataclass(frozen=True)
class Record:
    """What was asked for, how to tell that it still holds, how it was made, and the result."""

    request: dict[str, Any]
    checks: Checks
    made: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    def save(self, folder: Path) -> None:
        """Write the tables, then the header that vouches for them. A torn write is no record."""
        files = {name: table.to_parquet(compression="zstd") for name, table in self.tables.items()}
        for name, content in files.items():
            with atomic(folder / f"{name}.parquet") as temporary:
                temporary.write_bytes(content)
        header = {
            "format_version": FORMAT_VERSION,
            "request": self.request,
            "made": self.made,
            "checks": asdict(self.checks),
            "tables": {name: digest(content) for name, content in files.items()},
        }
        with atomic(folder / "record.json") as temporary:
            temporary.write_text(json.dumps(header, indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Record | None:
        """The record in a folder, or None if it is missing or damaged."""
        try:
            header = json.loads((folder / "record.json").read_bytes())
            if header["format_version"] > FORMAT_VERSION:
                raise SerlibError(f"{folder} was written by a newer serlib. Upgrade to read it.")
            files = {name: (folder / f"{name}.parquet").read_bytes() for name in header["tables"]}
            if {name: digest(content) for name, content in files.items()} != header["tables"]:
                return None
            tables = {name: pd.read_parquet(io.BytesIO(content)) for name, content in files.items()}
            return cls(header["request"], Checks(**header["checks"]), header["made"], tables)
        except OSError, ValueError, KeyError, TypeError:
            return None
