"""Fitting a model on all of a corpus, to keep."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from serlib import corpora, store
from serlib.augment import ORIGINAL, with_copies
from serlib.cache import Arrays
from serlib.corpora.corpus import UNKNOWN
from serlib.errors import SerlibError, TooFewClips
from serlib.evaluation import clips_of
from serlib.experiment import Experiment
from serlib.features import CLIP_ROW, Pooler, extract
from serlib.folds import fit_classifier, fit_fold
from serlib.hardware import Hardware
from serlib.models.probe import balance, calibrate, inner_folds, standardise
from serlib.parameters import read_parameter
from serlib.progress import epoch_bar
from serlib.protocols import Fold
from serlib.recognition.recogniser import distances, flatten, signature
from serlib.recognition.saved import SavedModel, check_destination

FAMILIAR = 0.99  # the share of a training corpus that a familiar clip is no stranger than
SAMPLE = 5000  # of them are enough to tell


def train(
    experiment: Experiment, out: str | Path, *, device: str = "auto", jobs: int | None = None
) -> SavedModel:
    """Fit the experiment's model on all its clips, and save it in the folder ``out``.

    A model that is already there is replaced, but only once the new one is complete. Any other
    folder that holds files is refused before the work starts. The protocol plays no part.
    """
    folder = Path(out).expanduser()
    check_destination(folder)
    model = fit(experiment, clips_of(experiment), device=device, jobs=jobs)
    model.save(folder)
    return model


def fit(
    experiment: Experiment, clips: pd.DataFrame, *, device: str = "auto", jobs: int | None = None
) -> SavedModel:
    """The experiment's model, fitted on the clips of this table."""
    if not isinstance(experiment.model, str) or "lengths" in experiment.inputs:
        raise SerlibError("Only a model that has a name and hears the audio can be saved.")
    device, jobs = read_parameter("device", device), read_parameter("jobs", jobs)
    hardware, front_end = Hardware.choose(device, jobs, folds=1), experiment.front_end
    table = with_copies(clips, experiment.applied_augmentations)
    inputs = extract(table, front_end, experiment.inputs, jobs=jobs, hardware=hardware)

    power = 1.0  # a probe's head calibrates itself
    if not experiment.probe:
        experiment, power = _rehearse(experiment, table, inputs, hardware)
    with epoch_bar("Fitting on all clips", total=experiment.recipe.epochs, done=0) as on_epoch:
        everything = Fold(np.arange(len(table)), {})
        classifier = fit_classifier(experiment, table, inputs, everything, 1, hardware, on_epoch)
    origins = table["origin"].to_numpy()[inputs.get(CLIP_ROW, slice(None))]
    heard = {name: inputs[name] for name in experiment.inputs}
    arrays = classifier.to_arrays() | _familiarity(heard, origins)
    arrays["power"] = np.array(power)

    settings = asdict(front_end)
    if isinstance(front_end, Pooler):
        settings = {name: settings[name] for name in front_end.settings}
        with Hardware().limit_threads():
            arrays["signature"] = signature(front_end.on(hardware))
    made = store.provenance() | {
        "corpus": corpora.title(clips["corpus"].iloc[0]),  # and not a path, as models are shared
        "clips": len(clips),
        "speakers": len(set(clips["speaker"]) - {UNKNOWN}),
        "experiment": {
            name: x
            for name, x in experiment.describe().items()
            if name not in ("corpus", "protocol")
        },
    }
    kind = {"kind": type(front_end).__name__, "sample_rate": front_end.sample_rate}
    emotions = list(experiment.classes)
    return SavedModel(experiment.model_name, emotions, kind | {"settings": settings}, made, arrays)


def _rehearse(
    experiment: Experiment, table: pd.DataFrame, inputs: Arrays, hardware: Hardware
) -> tuple[Experiment, float]:
    """Fit without a third of the speakers, who say when to stop and how sure the model may be.

    Returns the experiment with its number of epochs, and the power to raise probabilities to.
    """
    aside = inner_folds(table) == 0
    if table["emotion"][~aside].nunique() < 2:
        raise TooFewClips("Calibrating needs two or more emotions from each of two speakers.")
    scored = np.flatnonzero(aside & (table["copy"] == ORIGINAL))
    fold = Fold(np.flatnonzero(~aside), {"validation": scored})
    with epoch_bar("Calibrating", total=experiment.recipe.epochs, done=0) as on_epoch:
        found = fit_fold(experiment, table, inputs, fold, 1, hardware, on_epoch)
    if experiment.recipe.patience:
        best = int(found["curves"]["validation_accuracy"].argmax()) + 1
        experiment = replace(experiment, epochs=best)
    labels = np.searchsorted(experiment.classes, found["predictions"]["emotion"].to_numpy(str))
    logs = np.log(found["predictions"].filter(regex="^p_").to_numpy(float) + 1e-6)
    return experiment, calibrate(logs / 10, labels, balance(labels))[0] / 10  # from 0.1 to 10


def _familiarity(inputs: Arrays, origins: np.ndarray) -> Arrays:
    """Where the training clips' features lie, and how far from there they stray."""
    step = 1 + len(origins) // SAMPLE
    rows = flatten({name: x[::step] for name, x in inputs.items()})
    centre, spread = (x.astype(np.float32) for x in standardise(rows.astype(np.float32)))
    # By corpus, or a small one would be strange beside a large one.
    by_corpus = pd.Series(distances(rows, centre, spread)).groupby(origins[::step])
    farthest = by_corpus.quantile(FAMILIAR).max()
    return {"centre": centre, "spread": spread, "farthest": np.array(farthest)}
