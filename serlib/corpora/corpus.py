"""What serlib has to know about a corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Label(NamedTuple):
    """What a clip's file name says about it."""

    speaker: str
    sex: str
    emotion: str


@dataclass(frozen=True)
class Corpus:
    """A corpus whose file names carry its labels."""

    name: str
    title: str
    emotions: tuple[str, ...]
    sample_rate: int
    n_clips: int
    read_name: Callable[[str], Label | None]
    """The label in a file's stem, or None for a file that is not one of the corpus's clips."""
    audio_digest: str | None = None
    """Of the decoded samples that the book was built from."""
    url: str = ""
    archive_hash: str = ""
    test_speakers: tuple[tuple[str, ...], ...] = ()
    """Published folds for the ``speaker`` protocol, where there are any."""
