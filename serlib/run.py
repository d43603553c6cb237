"""A run: what came of an experiment."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from serlib import corpora, scores
from serlib.corpora.corpus import UNKNOWN, Corpus
from serlib.experiment import Experiment
from serlib.protocols import PROTOCOLS
from serlib.records import Record


@dataclass(frozen=True)
class Run:
    """Per-clip probabilities and training curves for each fold, and where they came from."""

    experiment: Experiment
    record: Record
    origin: str

    @property
    def corpus(self) -> Corpus:
        """The corpus that was really used, which in a smoke run may be ``demo``."""
        return corpora.without_remark(self.record.made["corpus"])

    @property
    def corpus_title(self) -> str:
        return corpora.title(self.record.made["corpus"])

    @property
    def split_label(self) -> str:
        """What has to be said beside every score of this run."""
        findings = self.record.made.get("audit")
        return self.experiment.split_label + (f" with {findings}" if findings else "")

    @property
    def quick(self) -> bool:
        return self.experiment.quick

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each fold and epoch."""
        return self.record.tables["curves"]

    def predictions(self, side: str | None = None) -> pd.DataFrame:
        """A row for each clip and fold, with a probability for each emotion and the likeliest.

        ``side`` is by default the one that the protocol scores: ``test``, or under ``kim-lee``
        ``validation``. That protocol also has ``hold-out``, which every fold predicts.
        """
        table = self.record.tables["predictions"]
        table = table[table["side"] == (side or PROTOCOLS[self.experiment.protocol].scored_side)]
        probabilities = table.filter(regex="^p_").astype("float32")
        likeliest = probabilities.idxmax(axis="columns").str.removeprefix("p_")
        return table.assign(**probabilities, predicted=likeliest).reset_index(drop=True)

    def summary(self) -> dict[str, Any]:
        """The experiment and its scores from 0 to 1, pooled over the folds, as plain values."""
        predictions = self.predictions()
        speakers = len({*predictions["speaker"]} - {UNKNOWN})
        intervals = {
            name: list(ends) if speakers > 1 else None
            for name, ends in scores.intervals(predictions).items()
        }
        return self.experiment.describe() | {
            "corpus": self.record.made["corpus"],
            "quick": self.quick,
            "uar": scores.uar(predictions),
            "uar_interval": intervals["uar"],
            "accuracy": scores.accuracy(predictions),
            "accuracy_interval": intervals["accuracy"],
            "clips": predictions["clip"].nunique(),
            "speakers": speakers,
            "folds": predictions["fold"].nunique(),
            "split": self.split_label,
            "origin": self.origin,
        }
