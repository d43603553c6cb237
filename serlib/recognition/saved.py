"""A model as it is kept on disk: ``model.json``, and one safetensors file that it names."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from serlib.cache import Arrays, atomic, digest
from serlib.environment import book_folder, cache_folder
from serlib.errors import SerlibError

FORMAT, FORMAT_VERSION = "serlib model", 1
HEADER, WEIGHTS = "model.json", "weights-{}.safetensors"
SHIPPED = book_folder() / "book" / "model"


@dataclass(frozen=True)
class SavedModel:
    """All that prediction needs, as plain values and arrays."""

    model: str
    emotions: list[str]
    front_end: dict[str, Any]
    """Its ``kind``, its ``sample_rate``, and its ``settings``."""
    made: dict[str, Any]
    """The experiment, the corpus, the date and the software. Prediction reads none of it."""
    arrays: Arrays

    def save(self, folder: Path) -> None:
        """New weights go beside the old, and then one rename makes them the model's."""
        check_destination(folder)
        content = safetensors.numpy.save(
            {k: np.array(x, order="C") for k, x in self.arrays.items()}
        )
        weights = folder / WEIGHTS.format(digest(content))
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "weights": digest(content)}
        header |= {name: value for name, value in vars(self).items() if name != "arrays"}
        with FileLock(cache_folder() / "saving-a-model.lock"):
            with atomic(weights) as temporary:
                temporary.write_bytes(content)
            with atomic(folder / HEADER) as temporary:
                temporary.write_text(json.dumps(header, indent=1) + "\n")
            for old in set(folder.glob(WEIGHTS.format("[0-9a-f]" * 16))) - {weights}:
                old.unlink()

    @classmethod
    def load(cls, folder: Path) -> SavedModel:
        if not (header := _header(folder)):
            raise SerlibError(f"{folder} holds no serlib model. Make one with `serlib train`.")
        try:
            if header["format_version"] > FORMAT_VERSION:
                raise SerlibError(f"{folder} was written by a newer serlib. Upgrade to read it.")
            content = (folder / WEIGHTS.format(header["weights"])).read_bytes()
            if digest(content) == header["weights"]:
                values = (header[name] for name in ("model", "emotions", "front_end", "made"))
                return cls(*values, arrays=safetensors.numpy.load(content))  # type: ignore[misc]
        except FileNotFoundError, KeyError, TypeError:
            pass
        raise SerlibError(f"The model in {folder} is damaged. Copy it again, or train it again.")


def check_destination(folder: Path) -> None:
    """Refuse a place that holds anything but a model, or what a save that failed has left."""
    if folder.exists() and not _header(folder):
        leftovers = {*folder.glob(WEIGHTS.format("[0-9a-f]" * 16)), *folder.glob(".*.safetensors")}
        if not folder.is_dir() or set(folder.iterdir()) - leftovers:
            raise SerlibError(f"{folder} exists and is not a serlib model. Choose another --out.")
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SerlibError(f"No folder can be written in {nearest}. Choose another --out.")


def _header(folder: Path) -> dict[str, Any] | None:
    try:
        header = json.loads((folder / HEADER).read_bytes())
    except OSError, ValueError:
        return None
    return header if isinstance(header, dict) and header.get("format") == FORMAT else None
