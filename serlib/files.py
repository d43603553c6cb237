"""What users point serlib to: recordings, folders of them, and manifests."""

import os
import re
import unicodedata
from pathlib import Path

from serlib.errors import SerlibError

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".webm", ".aif", ".aiff"),
    *(".caf", ".au", ".sph", ".wma", ".amr", ".3gp", ".mka", ".mp4", ".mov", ".mkv", ".avi"),
)
COLUMNS = ("file", "speaker", "emotion", "split")
# A manifest's own names for its columns follow its path: clips.csv#emotion=mood#speaker=who
NAMED_COLUMN = re.compile(rf"#({'|'.join(COLUMNS)})=(\w+)(?=#|$)")


def is_path(corpus: str) -> bool:
    """Whether a corpus is given as a manifest or a folder, and not by a name."""
    path = NAMED_COLUMN.sub("", corpus)
    is_folder = bool(path) and os.path.isdir(path)  # noqa: PTH112 (a Path raises if it is too long)
    return is_folder or path.lower().endswith(MANIFEST_SUFFIXES) or "/" in path or os.sep in path


def with_columns(manifest: str | Path, **columns: str | None) -> str:
    """A corpus's name, for a manifest that calls its columns something else.

    Pass its own word for any of ``file``, ``speaker``, ``emotion`` and ``split``.
    """
    named = {column: plain_name(str(name)) for column, name in columns.items() if name is not None}
    suffix = "".join(f"#{column}={name}" for column, name in sorted(named.items()))
    if NAMED_COLUMN.sub("", suffix):
        raise SerlibError("Only file, speaker, emotion and split can be named, each by a word.")
    if suffix and not NAMED_COLUMN.sub("", str(manifest)).lower().endswith(MANIFEST_SUFFIXES):
        raise SerlibError(f"Only a manifest has columns to name, and the corpus is {manifest}.")
    return f"{manifest}{suffix}"


def plain_name(heading: str) -> str:
    """A column's heading without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def recordings_in(folder: Path) -> list[Path]:
    """The recordings at any depth, in order of name. Hidden files and folders are passed over."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())  # a link may lead back
        visible = (name for name in folders if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in visible if Path(parent, name).resolve() not in seen]
        found += [Path(parent, name) for name in names if name.lower().endswith(AUDIO_SUFFIXES)]
    return sorted(file for file in found if not file.name.startswith("."))
