"""Tables other than runs that need the audio, stored and checked in the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from serlib import corpora, store
from serlib.corpora.table import audio_digest
from serlib.evaluation import quick_subset
from serlib.hardware import portable
from serlib.records import Checks, Record


@dataclass(frozen=True)
class Measurement:
    """A table about a corpus, and where it came from."""

    table: pd.DataFrame
    corpus_title: str
    origin: str
    quick: bool


def measure(
    function: Callable[..., pd.DataFrame],
    corpus: str,
    emotions: Sequence[str] | None,
    *,
    settings: dict[str, Any],
    in_miniature: dict[str, Any] | None = None,
    quick: bool = False,
    fresh: bool = False,
) -> Measurement:
    """``function(clips, **settings)`` on a corpus, or its stored result if that still holds.

    The function's name and its settings, which JSON must be able to hold, identify the result.
    What it gives for a few ``demo`` clips is its fingerprint. There, the settings
    ``in_miniature`` take the place of any that would be slow or need a download.
    """
    if quick:
        clips = quick_subset(corpora.load_clips(corpus, emotions))
        title = corpora.title(clips["corpus"].iloc[0])
        return Measurement(function(clips, **settings), title, store.COMPUTED, quick)

    probe = corpora.demo_clips(corpora.get_corpus(corpus).sample_rate).iloc[::3]
    with portable():
        small = function(probe, **settings | (in_miniature or {}))
    numbers = small.select_dtypes("number").agg(["mean", "std"])
    present = corpora.is_present(corpus)
    checks = Checks(
        [float(f"{number:.6g}") for number in numbers.to_numpy().flat],
        audio_digest(corpora.load_clips(corpus, emotions)) if present else None,
    )
    classes = sorted(emotions or corpora.get_corpus(corpus).emotions)
    request = {"corpus": corpus, "table": function.__name__, "emotions": classes, **settings}

    def compute(_: Path) -> Record:
        clips = corpora.load_clips(corpus, emotions)
        made = store.provenance() | {"corpus": clips["corpus"].iloc[0]}
        return Record(request, checks, made, {"table": function(clips, **settings)})

    record, origin = store.obtain(request, checks, compute, fresh=fresh)
    return Measurement(record.tables["table"], corpora.title(record.made["corpus"]), origin, quick)
