"""What stands under every table and figure: the corpus, conditions and origin of its numbers."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

from serlib import corpora
from serlib.experiment import Experiment
from serlib.measurements import Measurement
from serlib.run import Run

type Source = Run | Measurement | pd.DataFrame  # the last is a clip table
SMOKE = "Smoke run on a small subset: these numbers are not results."


def caption_html(caption: str, sources: Iterable[Source]) -> str:
    """The caption, then the corpus and origin of everything that it was computed from."""
    groups: dict[tuple[str, str], list[Experiment]] = {}
    labels: dict[str, str] = {}  # of each protocol, the one that admits the most
    smoke = False
    for source in sources:
        if isinstance(source, pd.DataFrame):
            name, origin = corpora.title(source["corpus"].iloc[0]), "computed from the audio"
        else:
            name, origin = source.corpus_title, source.origin
            smoke |= source.quick
        experiments = groups.setdefault((name, origin), [])
        if isinstance(source, Run):
            experiments.append(source.experiment)
            protocol = source.experiment.protocol
            labels[protocol] = max(labels.get(protocol, ""), source.split_label, key=len)
    only_label = [*labels.values()] if len(labels) == 1 else []

    names_by_text: dict[str, list[str]] = {}
    for (name, origin), experiments in groups.items():
        text = f"{_conditions(experiments, only_label)}; {origin}" if experiments else origin
        names_by_text.setdefault(text, []).append(name)
    notes = [f"{listed(names)}: {text}." for text, names in names_by_text.items()]
    if not only_label:
        notes += [f"Under {protocol}: {label}." for protocol, label in labels.items()]
    warning = f" <strong>{SMOKE}</strong>" if smoke else ""
    small = escape(" ".join(notes))
    return f"<figcaption>{escape(caption)}{warning} <small>{small}</small></figcaption>"


def listed(names: Sequence[str]) -> str:
    """The names as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _conditions(experiments: Sequence[Experiment], labels: list[str]) -> str:
    """The emotions, the kind of split, and each setting that is not always the default."""
    values: dict[str, list[object]] = {}
    changed: dict[str, None] = {}
    for experiment in experiments:
        default = Experiment(experiment.corpus, experiment.model, experiment.protocol).describe()
        for name, value in experiment.describe().items():
            if name != "emotions" and value != default.get(name):
                changed[name] = None
            if name == "encoders":  # the record has their revisions
                value = [re.sub(r".*/|@\w+", "", encoder) for encoder in value]
            text = "+".join(value) or "none" if isinstance(value, list) else value
            values.setdefault(name, []).append(text)
    counts = _either(sorted(len(experiment.classes) for experiment in experiments))
    words = {"shuffled": "labels shuffled"}
    changes = (words.get(name) or f"{name} {_either(values[name])}" for name in changed)
    return ", ".join([f"{counts} emotions", *labels, *changes])


def _either(values: Iterable[object]) -> str:
    return "/".join(map(str, dict.fromkeys(values)))
