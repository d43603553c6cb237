"""Digests, atomic writes, and a cache of arrays that is safe to share and to interrupt."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]
Stamp = tuple[str, int, int, int]  # a file's path, size, and times of modification and change


def digest(value: object) -> str:
    """A short, stable digest of bytes or of anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def source_digest(*module_files: str) -> str:
    """A digest of serlib modules, so that editing one leaves behind what it had cached."""
    return digest(b"".join((Path(__file__).parent / name).read_bytes() for name in module_files))


def stamp(file: str) -> Stamp:
    """What changes when a file does."""
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of 7,000 files takes longer)
    except OSError, ValueError:  # it is reported later, if it should have been a clip
        return file, 0, 0, 0
    # A tool that edits a file can keep its size and modification time, but not its change time.
    return file, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes ``path`` only once it is completely written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def entry(folder: Path, key: object) -> Path:
    """Where the arrays for ``key`` are cached."""
    return folder / f"{digest(key)}.npz"


def cached_arrays(path: Path, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays of a cache entry, computed first if they are missing or damaged."""
    try:
        # An .npz file is a zip, whose checksums expose a damaged entry as it is read.
        with path.open("rb") as file, np.load(file) as archive:
            return dict(archive)
    except OSError, EOFError, ValueError, zipfile.BadZipFile:
        arrays = compute()
    with atomic(path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)
    return arrays
