"""Ways to divide a clip table into folds. Explained in the guide, under "Protocols"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from serlib.augment import AUGMENTATIONS, ORIGINAL, with_copies
from serlib.corpora.corpus import Corpus
from serlib.errors import TooFewClips

KIM_LEE_EMOTIONS = ("anger", "disgust", "fear", "happiness", "neutral", "sadness")
STOPPING_SHARE = 0.15  # of the training speakers, set aside to decide when to stop


@dataclass(frozen=True)
class Fold:
    """Row numbers of the clips to train on, to predict (by the side's name), and to stop on."""

    train: np.ndarray
    predict: dict[str, np.ndarray]
    stop: np.ndarray | None = None


def speaker_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """Published folds where there are any, one speaker out up to 12 speakers, else five folds.

    The seed is not used: every model and seed meets the same folds, so scores can be paired.
    """
    speakers = sorted(clips["speaker"].unique())
    if len(speakers) < 2:
        raise TooFewClips("With one speaker, there is no unseen speaker to test on.")
    n_folds = len(speakers) if len(speakers) <= 12 else 5
    groups = corpus.test_speakers or [tuple(speakers[i::n_folds]) for i in range(n_folds)]
    unseen = [clips["speaker"].isin(group).to_numpy() for group in groups]
    return [Fold(np.flatnonzero(~test), {"test": np.flatnonzero(test)}) for test in unseen]


def kim_lee_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """A stratified 10% hold-out, and ten random folds on the rest. Speakers are on every side."""
    rows = np.arange(len(clips))
    if len(clips) < 10 * clips["emotion"].nunique() or clips["emotion"].value_counts().min() < 2:
        raise TooFewClips("A hold-out of a tenth needs about ten clips of each emotion.")
    split = train_test_split(rows, test_size=0.1, stratify=clips["emotion"], random_state=seed)
    rest, hold_out = map(np.sort, split)
    return [
        Fold(rest[train], {"validation": rest[validation], "hold-out": hold_out})
        for train, validation in KFold(10, shuffle=True, random_state=seed).split(rest)
    ]


def random_70_30(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """One random split, with no regard to speakers."""
    if clips["emotion"].value_counts().min() < 2:
        raise TooFewClips("With one recording of an emotion, it cannot be both learnt and tested.")
    split = train_test_split(np.arange(len(clips)), test_size=0.3, random_state=seed)
    train, test = map(np.sort, split)
    return [Fold(train, {"test": test})]


@dataclass(frozen=True)
class Protocol:
    """A way to split, and what must be said beside every score that comes from it."""

    split: Callable[[pd.DataFrame, Corpus, int], list[Fold]]
    scored_side: str
    label: str
    emotions: tuple[str, ...] | None = None
    augmentations: tuple[str, ...] = ()
    splits_copies: bool = False
    stops_on_test: bool = False

    def divide(
        self,
        clips: pd.DataFrame,
        corpus: Corpus,
        seed: int,
        *,
        augmentations: Sequence[str],
        early_stopping: bool,
    ) -> tuple[pd.DataFrame, list[Fold]]:
        """The clips with their augmented copies, and the folds of that table."""
        table = with_copies(clips, augmentations)
        if self.splits_copies:
            folds = self.split(table, corpus, seed)
        else:
            folds = [_add_copies(fold, clips, table) for fold in self.split(clips, corpus, seed)]
        if early_stopping and self.stops_on_test:
            return table, [replace(fold, stop=fold.predict["test"]) for fold in folds]
        return table, [_set_aside(fold, table, seed) if early_stopping else fold for fold in folds]


def _add_copies(fold: Fold, clips: pd.DataFrame, table: pd.DataFrame) -> Fold:
    """Copies follow their original into training. Only originals are predicted."""
    originals = np.flatnonzero(table["copy"] == ORIGINAL)
    train = np.flatnonzero(table["recording"].isin(clips["clip"].iloc[fold.train]))
    return Fold(train, {side: originals[rows] for side, rows in fold.predict.items()})


def _set_aside(fold: Fold, table: pd.DataFrame, seed: int) -> Fold:
    """Take some speakers out of training, so that they and no test clip decide when to stop."""
    speakers = table["speaker"].iloc[fold.train]
    if speakers.nunique() < 2:
        raise TooFewClips("Early stopping needs a second training speaker to watch.")
    count = max(1, round(STOPPING_SHARE * speakers.nunique()))
    aside = speakers.isin(speakers.drop_duplicates().sample(count, random_state=seed)).to_numpy()
    return replace(fold, train=fold.train[~aside], stop=fold.train[aside])


_EMOFORMER = Protocol(
    random_70_30, "test", "speakers shared", augmentations=tuple(AUGMENTATIONS), stops_on_test=True
)
PROTOCOLS = {
    "speaker": Protocol(speaker_folds, "test", "unseen speakers"),
    "kim-lee": Protocol(kim_lee_folds, "validation", "speakers shared", KIM_LEE_EMOTIONS),
    "emoformer-text": _EMOFORMER,
    "emoformer-counts": replace(_EMOFORMER, splits_copies=True),
}
