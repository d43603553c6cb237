"""What serlib has to know about a corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from serlib.environment import data_folder

UNKNOWN = "unknown"


class Label(NamedTuple):
    """What a clip's file name says about it."""

    clip: str  # in lower case, so that a copy whose names changed case gets the same folds
    speaker: str
    emotion: str


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """A corpus whose file names carry its labels."""

    name: str
    title: str
    emotions: tuple[str, ...]
    sample_rate: int
    n_clips: int
    read_name: Callable[[PurePath], Label | None]
    """The label in a file's name, or None for a file that is not one of the corpus's clips."""
    audio_digest: str | None = None
    """Of the decoded samples that the book was built from."""
    url: str = ""
    archive_hash: str = ""
    lfs_url: str = ""
    """Where the audio is, if the archive holds only Git LFS pointers to it."""
    speaker_zips: tuple[str, ...] = ()
    """The speakers of a corpus that comes as a zip for each. Any part of it may be used."""
    folder_name: str = ""
    test_speakers: tuple[tuple[str, ...], ...] = ()
    """Published folds for the ``speaker`` protocol, where there are any."""
    women: frozenset[str] = frozenset()
    """The speakers who are women. All others are men, unless none is listed."""
    emotion_sets: tuple[tuple[str, ...], ...] = ()
    """The rows of EmoFormer's Table III. Only EARS and its stand-ins have them."""

    @property
    def main_emotions(self) -> tuple[str, ...]:
        """For EmoFormer's other tables: the set of seven where there is one, as in the paper."""
        return next((chosen for chosen in self.emotion_sets if len(chosen) == 7), self.emotions)

    def sex_of(self, speaker: str) -> str:
        if not self.women:
            return UNKNOWN
        return "female" if speaker in self.women else "male"

    @property
    def folder(self) -> Path:
        """Where the corpus's audio is looked for."""
        return data_folder() / (self.folder_name or self.name)
