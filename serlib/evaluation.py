"""The one evaluation loop: from an experiment to its run."""

import math
import time
import warnings
from collections.abc import Callable, Container
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from serlib import corpora, store
from serlib.audit import audit
from serlib.augment import ORIGINAL
from serlib.cache import Arrays, digest
from serlib.corpora.table import audio_digest
from serlib.errors import SerlibError, TooFewClips
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fingerprint, fit_fold
from serlib.hardware import Hardware
from serlib.parameters import read_parameter
from serlib.progress import epoch_bar
from serlib.protocols import PROTOCOLS, Fold
from serlib.records import Checks, Record
from serlib.run import Run
from serlib.workers import choose_hardware, side_by_side

QUICK_CLIPS, QUICK_LIMIT = 120, 200
QUICK_FOLDS = 2

# joblib replaces a worker whose memory has grown, as importing torch makes it. No work is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")


def evaluate(
    experiment: Experiment,
    *,
    fresh: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """The run of an experiment: a stored one if it matches, and otherwise a new one.

    Parameters
    ----------
    fresh
        Train even if a finished run is stored. An interrupted run still resumes.
    device
        ``auto``, ``cpu``, ``cuda`` or ``cuda:N``.
    jobs
        How many folds train side by side. By default one for each core, or one on a GPU.
    scheduler
        The address of a Dask cluster, which then extracts the features and trains the folds.
    """
    given = {"device": device, "jobs": jobs, "scheduler": scheduler}
    where = {name: read_parameter(name, value) for name, value in given.items()}
    if experiment.quick or not isinstance(experiment.model, str):
        record = cross_validate(experiment, Checks([]), None, **where)
        return Run(experiment, record, store.COMPUTED)

    checks = present_checks(experiment)
    record, origin = store.obtain(
        experiment.describe(),
        checks,
        lambda folder: cross_validate(experiment, checks, folder, **where),
        fresh=read_parameter("fresh", fresh),
    )
    return Run(experiment, record, origin)


def clips_of(experiment: Experiment) -> pd.DataFrame:
    """The experiment's clip table, before it is augmented or split."""
    clips = corpora.load_clips(experiment.corpus, experiment.classes)
    if experiment.quick:
        clips = quick_subset(clips, experiment.seed)
    if experiment.shuffled:
        clips["emotion"] = clips["emotion"].sample(frac=1, random_state=experiment.seed).to_numpy()
    corpus = corpora.corpus_of(clips)
    if missing := sorted({*experiment.classes} & {*corpus.emotions} - {*clips["emotion"]}):
        raise TooFewClips(f"This copy of {corpus.title} has no clip of {', '.join(missing)}.")
    return clips


def split(experiment: Experiment) -> tuple[pd.DataFrame, list[Fold]]:
    """The experiment's clips, each followed by its augmented copies, and their folds."""
    clips = clips_of(experiment)
    clips, folds = PROTOCOLS[experiment.protocol].divide(
        clips,
        corpora.corpus_of(clips),
        experiment.seed,
        augmentations=experiment.applied_augmentations,
        early_stopping=experiment.recipe.patience is not None,
    )
    return clips, folds[:QUICK_FOLDS] if experiment.quick else folds


def quick_subset(clips: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A small subset, with the same number of clips for each speaker and emotion that has them."""
    if "split" not in clips:  # there, fewer speakers might leave a side empty
        most = max(3, QUICK_LIMIT // clips["emotion"].nunique())
        speakers = clips[["origin", "speaker"]].drop_duplicates()
        each = speakers.groupby("origin").head(most // speakers["origin"].nunique())
        clips = clips[clips["speaker"].isin(each["speaker"])]
    columns = clips.columns.intersection(["speaker", "emotion", "split"]).tolist()
    cells = clips.sample(frac=1, random_state=seed).groupby(columns)
    return cells.head(math.ceil(QUICK_CLIPS / cells.ngroups)).sort_values("clip", ignore_index=True)


def present_checks(experiment: Experiment) -> Checks:
    """What a stored run of this experiment would have to match."""
    if not corpora.is_present(experiment.corpus):
        return Checks(fingerprint(experiment))
    clips, folds = split(experiment)
    sides = [(fold.train, *fold.predict.values(), fold.stop) for fold in folds]
    rows = [[side.tolist() for side in fold if side is not None] for fold in sides]
    return Checks(fingerprint(experiment), audio_digest(clips), digest(rows))


def cross_validate(
    experiment: Experiment,
    checks: Checks,
    unfinished: Path | None,
    *,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    only: Container[int] | None = None,
) -> Record:
    """Train every fold that is not yet in the folder ``unfinished``, saving each as it ends.

    ``only`` has the numbers of the folds to train, from 1, if not all are wanted.
    """
    clips, every_fold = split(experiment)
    folds = {n: fold for n, fold in enumerate(every_fold, start=1) if only is None or n in only}
    # Chosen for all the folds, not those that remain: the thread count affects the rounding.
    # A probe's folds are done before a worker could start, so they take turns on all the cores.
    hardware = choose_hardware(device, jobs, scheduler, folds=1 if experiment.probe else len(folds))
    request, epochs = experiment.describe(), experiment.recipe.epochs
    findings = {}
    if experiment.protocol == "given":  # someone else made this split, so it is checked first
        findings["audit"] = audit(clips[clips["copy"] == ORIGINAL], jobs=jobs).summary()
    inputs = extract(clips, experiment.front_end, experiment.inputs, jobs=jobs, hardware=hardware)

    done = {
        number: record
        for number in folds
        if unfinished and (record := store.load_matching(unfinished / str(number), request, checks))
    }
    title = f"{experiment.model_name} on {Path(experiment.corpus).name}"
    with epoch_bar(title, total=len(folds) * epochs, done=len(done) * epochs) as on_epoch:
        # A cluster's workers read the features from the cache, and cannot reach the bar.
        shared = (None, lambda: None) if scheduler else (inputs, on_epoch)
        tasks = (
            partial(_fold_record, experiment, checks, clips, fold, number, hardware, *shared)
            for number, fold in folds.items()
            if number not in done
        )
        for number, record in side_by_side(tasks, hardware.jobs, scheduler=scheduler):
            for _ in range(epochs if scheduler else 0):
                on_epoch()
            done[number] = record
            if unfinished:
                record.save(unfinished / str(number))

    parts = [done[number] for number in sorted(done)]
    made = store.provenance() | {
        "corpus": clips["corpus"].iloc[0],
        "hardware": hardware.describe(),
        "fold_seconds": [part.made["seconds"] for part in parts],
        **findings,
    }
    tables = {
        name: pd.concat([part.tables[name] for part in parts], ignore_index=True)
        for name in parts[0].tables
    }
    return Record(request, checks, made, tables)


def _fold_record(
    experiment: Experiment,
    checks: Checks,
    clips: pd.DataFrame,
    fold: Fold,
    number: int,
    hardware: Hardware,
    inputs: Arrays | None,
    on_epoch: Callable[[], None],
) -> tuple[int, Record]:
    # A worker imports serlib from disk, which may have been edited since the caller imported it.
    if (
        hardware.jobs > 1
        and checks.fingerprint
        and Checks(fingerprint(experiment)).mismatch(checks)
    ):
        raise SerlibError(
            "serlib's code has changed since it was imported. Restart Python, or use jobs=1."
        )
    if inputs is None:
        here = replace(hardware, scheduler=None)
        inputs = extract(clips, experiment.front_end, experiment.inputs, jobs=1, hardware=here)
    start = time.perf_counter()
    tables = fit_fold(experiment, clips, inputs, fold, number, hardware, on_epoch)
    seconds = round(time.perf_counter() - start, 1)
    return number, Record(experiment.describe(), checks, {"seconds": seconds}, tables)
