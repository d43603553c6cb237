"""Ways to divide a clip table into folds. Explained in the guide, under "Protocols"."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from serlib.corpora.corpus import Corpus

KIM_LEE_EMOTIONS = ("anger", "disgust", "fear", "happiness", "neutral", "sadness")


@dataclass(frozen=True)
class Fold:
    """Row numbers of the clips to train on, and of the clips to predict, by the side's name."""

    train: np.ndarray
    predict: dict[str, np.ndarray]


def speaker_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """Published folds where there are any, one speaker out up to 12 speakers, else five folds.

    The seed is not used: every model and seed meets the same folds, so scores can be paired.
    """
    speakers = sorted(clips["speaker"].unique())
    n_folds = len(speakers) if len(speakers) <= 12 else 5
    groups = corpus.test_speakers or [tuple(speakers[i::n_folds]) for i in range(n_folds)]
    unseen = [clips["speaker"].isin(group).to_numpy() for group in groups]
    return [Fold(np.flatnonzero(~test), {"test": np.flatnonzero(test)}) for test in unseen]


def kim_lee_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """A stratified 10% hold-out, and ten random folds on the rest. Speakers are on every side."""
    rows = np.arange(len(clips))
    split = train_test_split(rows, test_size=0.1, stratify=clips["emotion"], random_state=seed)
    rest, hold_out = map(np.sort, split)
    return [
        Fold(rest[train], {"validation": rest[validation], "hold-out": hold_out})
        for train, validation in KFold(10, shuffle=True, random_state=seed).split(rest)
    ]


@dataclass(frozen=True)
class Protocol:
    """A way to split, and what must be said beside every score that comes from it."""

    split: Callable[[pd.DataFrame, Corpus, int], list[Fold]]
    scored_side: str
    label: str
    emotions: tuple[str, ...] | None = None


PROTOCOLS = {
    "speaker": Protocol(speaker_folds, "test", "unseen speakers"),
    "kim-lee": Protocol(kim_lee_folds, "validation", "speakers shared", KIM_LEE_EMOTIONS),
}
