"""Ways to divide a clip table into folds. Explained in the guide, under "Protocols"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from serlib.augment import EMOFORMER_AUGMENTATIONS, ORIGINAL, with_copies
from serlib.conditions import CONDITIONS
from serlib.corpora.corpus import UNKNOWN, Corpus
from serlib.corpora.own import OwnCorpus, lone_emotions
from serlib.errors import SerlibError, TooFewClips

KIM_LEE_EMOTIONS = ("anger", "disgust", "fear", "happiness", "neutral", "sadness")
SIDES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SIDES |= dict.fromkeys(("validation", "valid", "val", "dev", "devel"), "validation")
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
    if speakers == [UNKNOWN]:
        raise TooFewClips(
            "With no speaker column, a score on unseen speakers is impossible. List the speakers "
            "in a manifest, or ask for the protocol random-folds, whose score is optimistic."
        )
    if len(speakers) < 2:
        raise TooFewClips("With one speaker, there is no unseen speaker to test on.")
    if (mixed := clips.groupby("digest")["speaker"].transform("nunique") > 1).any():
        names = ", ".join(clips[mixed].sort_values("digest")["clip"][:4])
        raise SerlibError(f"One recording is listed under two speakers ({names}). Remove a row.")
    if isinstance(corpus, OwnCorpus) and (
        alone := sorted({*lone_emotions(corpus.rows)} & {*clips["emotion"]})
    ):
        raise TooFewClips(
            f"Only one speaker has {', '.join(alone)}, which so cannot be both learnt and tested. "
            "Add a speaker, or name the other emotions."
        )
    n_folds = len(speakers) if len(speakers) <= 12 else 5
    groups = corpus.test_speakers or [tuple(speakers[i::n_folds]) for i in range(n_folds)]
    unseen = [clips["speaker"].isin(group).to_numpy() for group in groups]
    return [Fold(np.flatnonzero(~test), {"test": np.flatnonzero(test)}) for test in unseen]


def corpus_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """One corpus out: its language, microphones and way of acting are all new to the model."""
    if clips["origin"].nunique() < 2:
        raise SerlibError(f"{corpus.title} is one corpus. To leave one out, name three-corpora.")
    return _each_left_out(clips["origin"])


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


def given_folds(clips: pd.DataFrame, corpus: Corpus, seed: int) -> list[Fold]:
    """The manifest's own split into named sides, or else a fold for each value of its column."""
    if "split" not in clips or clips["split"].nunique() < 2:
        raise SerlibError("The protocol given needs a manifest with a split or fold column.")
    sides = clips["split"].map(SIDES)
    if sides.isna().all():
        return _each_left_out(clips["split"])
    if sides.isna().any() or not {"train", "test"} <= set(sides):
        values = ", ".join(sorted(set(clips["split"])))
        raise SerlibError(f"A split has train, test and perhaps validation, but this has {values}.")
    rows = {side: np.flatnonzero(sides == side) for side in sorted(set(sides))}
    return [Fold(rows.pop("train"), rows)]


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
    adapts: bool = False
    """The model may use a test speaker's other clips, without their labels."""
    conditions: tuple[str, ...] = ()
    """The test clips are also predicted in each of these, as a side of that name."""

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
        table = with_copies(clips, augmentations, self.conditions)
        if self.splits_copies:
            folds = self.split(table, corpus, seed)
        else:
            folds = [_add_copies(fold, clips, table) for fold in self.split(clips, corpus, seed)]
        return table, [self._add_stop(f, table, seed) if early_stopping else f for f in folds]

    def _add_stop(self, fold: Fold, table: pd.DataFrame, seed: int) -> Fold:
        if self.stops_on_test:
            return replace(fold, stop=fold.predict["test"])
        if "validation" in fold.predict and self.scored_side != "validation":
            return replace(fold, stop=fold.predict["validation"])
        return _set_aside(fold, table, seed)


@dataclass(frozen=True)
class Rung(Protocol):
    """``speaker`` with leaks let in, for the ladder. Every recording is still tested once.

    Each emotion's speaker names are dealt again at random before the folds are made, so every
    side keeps its size and its emotions, but speakers are on all of them.
    """

    def divide(
        self,
        clips: pd.DataFrame,
        corpus: Corpus,
        seed: int,
        *,
        augmentations: Sequence[str],
        early_stopping: bool,
    ) -> tuple[pd.DataFrame, list[Fold]]:
        random = np.random.default_rng(seed)
        names = clips["speaker"]
        if names.nunique() == 1:  # none to deal, so five folds
            names = (clips.groupby("emotion").cumcount() % 5).astype(str)
        dealt = names.groupby(clips["emotion"]).transform(random.permutation)
        _, folds = PROTOCOLS["speaker"].divide(
            clips.assign(speaker=dealt, digest=clips["clip"]),  # twins may part, as at random
            corpus,
            seed,
            augmentations=augmentations,
            early_stopping=early_stopping,
        )
        table = with_copies(clips, augmentations)
        if early_stopping and self.stops_on_test:
            folds = [replace(fold, stop=fold.predict["test"]) for fold in folds]
        if self.splits_copies:
            folds = [_swap_copies_in(fold, table, random) for fold in folds]
        return table, folds


def _swap_copies_in(fold: Fold, table: pd.DataFrame, random: np.random.Generator) -> Fold:
    """70% of the test recordings' copies, as in a 70/30 split, replace as many training clips."""
    tested = table["recording"].isin(table["recording"].iloc[fold.predict["test"]])
    copies = np.flatnonzero(tested & (table["copy"] != ORIGINAL))
    leaked = random.choice(copies, min(round(0.7 * len(copies)), len(fold.train)), replace=False)
    kept = random.choice(fold.train, len(fold.train) - len(leaked), replace=False)
    return replace(fold, train=np.union1d(kept, leaked))


def _each_left_out(column: pd.Series) -> list[Fold]:
    tests = [(column == value).to_numpy() for value in sorted(set(column))]
    return [Fold(np.flatnonzero(~test), {"test": np.flatnonzero(test)}) for test in tests]


def _add_copies(fold: Fold, clips: pd.DataFrame, table: pd.DataFrame) -> Fold:
    """Augmented copies follow their original into training. Only originals are scored."""
    rows_of = table.groupby("copy").indices
    train = table["recording"].isin(clips["clip"].iloc[fold.train]) & ~table["copy"].isin(
        CONDITIONS
    )
    predict = {side: rows_of[ORIGINAL][rows] for side, rows in fold.predict.items()}
    predict |= {name: rows_of[name][fold.predict["test"]] for name in CONDITIONS if name in rows_of}
    return Fold(np.flatnonzero(train), predict)


def _set_aside(fold: Fold, table: pd.DataFrame, seed: int) -> Fold:
    """Take some speakers out of training, so that they and no test clip decide when to stop."""
    speakers = table["speaker"].iloc[fold.train]
    if speakers.nunique() < 2:
        raise TooFewClips("Early stopping needs a second training speaker to watch.")
    count = max(1, round(STOPPING_SHARE * speakers.nunique()))
    aside = speakers.isin(speakers.drop_duplicates().sample(count, random_state=seed)).to_numpy()
    return replace(fold, train=fold.train[~aside], stop=fold.train[aside])


_EMOFORMER = Protocol(
    random_70_30,
    "test",
    "speakers shared",
    augmentations=EMOFORMER_AUGMENTATIONS,
    stops_on_test=True,
)
_RANDOM_FOLDS = Rung(speaker_folds, "test", "speakers shared")
_SPEAKER = Protocol(speaker_folds, "test", "unseen speakers")
_ADAPTED = ", adapted to each speaker's unlabelled clips"
PROTOCOLS: dict[str, Protocol] = {
    "speaker": _SPEAKER,
    "speaker-adapted": replace(_SPEAKER, label=f"unseen speakers{_ADAPTED}", adapts=True),
    "speaker-conditions": replace(_SPEAKER, conditions=tuple(CONDITIONS)),
    "corpus": Protocol(corpus_folds, "test", "unseen corpus"),
    "corpus-adapted": Protocol(corpus_folds, "test", f"unseen corpus{_ADAPTED}", adapts=True),
    "kim-lee": Protocol(kim_lee_folds, "validation", "speakers shared", KIM_LEE_EMOTIONS),
    "emoformer-text": _EMOFORMER,
    "emoformer-counts": replace(_EMOFORMER, splits_copies=True),
    "given": Protocol(given_folds, "test", "given split"),
    "random-folds": _RANDOM_FOLDS,
    "random-folds-stopped": replace(_RANDOM_FOLDS, stops_on_test=True),
    "random-folds-copies": replace(_RANDOM_FOLDS, stops_on_test=True, splits_copies=True),
}
