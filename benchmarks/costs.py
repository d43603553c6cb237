"""What a whole run of each model costs in CPU seconds, scaled up from a part that is timed."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.measuring import empty_cache, record_of
from serlib.evaluation import split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware, has_bfloat16
from serlib.protocols import KIM_LEE_EMOTIONS, Fold
from serlib.records import Record
from serlib.reproduce import stored_runs
from serlib.run import Run

TIMED_RECORDINGS = 30
# Each model has a stored run in one or more of these settings, on the same six emotions.
COMPARED = (("emodb", "speaker"), ("emodb", "kim-lee"), ("cremad-long", "speaker"))


def cost_of(run: Run) -> dict[str, float]:
    """The features of a few recordings, and one epoch of one fold on as many rows as it has."""
    experiment = replace(run.experiment, epochs=1)
    one_core = Hardware(bfloat16=has_bfloat16("cpu"))
    clips, folds = split(experiment)
    recordings = clips["recording"].drop_duplicates().sample(TIMED_RECORDINGS, random_state=0)
    some = clips[clips["recording"].isin(recordings)]
    for part in (some.head(1), some):  # the first loads and compiles
        with empty_cache():
            start = time.process_time()
            found = extract(
                part, experiment.front_end, experiment.inputs, jobs=1, hardware=one_core
            )
            features = (
                (time.process_time() - start) * clips["seconds"].sum() / some["seconds"].sum()
            )
    inputs = {name: np.resize(x, (len(clips), *x.shape[1:])) for name, x in found.items()}
    for fold in (Fold(folds[0].train[::8], folds[0].predict), folds[0]):
        start = time.process_time()
        fit_fold(experiment, clips, inputs, fold, 1, one_core)
        epoch = time.process_time() - start
    epochs = len(run.curves) if experiment.architecture else len(folds)
    return {"features": features, "fitting": epoch * epochs}


def of_every_model() -> Record:
    rows = []
    for run in stored_runs():
        corpus, model, protocol = (
            run.record.request[key] for key in ("corpus", "model", "protocol")
        )
        if (corpus, protocol) in COMPARED and (
            run.record.request == Experiment(corpus, model, protocol, KIM_LEE_EMOTIONS).describe()
        ):
            rows.append({"corpus": corpus, "model": model, "protocol": protocol} | cost_of(run))
    return record_of(pd.DataFrame(rows))
