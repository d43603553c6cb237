"""Fitting one fold of an experiment, and the same in miniature as a fingerprint of the code."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.overrides import TorchFunctionMode

from serlib.augment import copies_of
from serlib.cache import Arrays
from serlib.corpora import demo_clips
from serlib.encoders.miniatures import in_place_of
from serlib.experiment import Experiment
from serlib.features import CLIP_ROW, extract
from serlib.hardware import Hardware
from serlib.models.classifiers import (
    ABOUT_A_CLIP,
    EstimatorClassifier,
    Labelled,
    NetworkClassifier,
    ProbeClassifier,
)
from serlib.protocols import PROTOCOLS, Fold


def fit_fold(
    experiment: Experiment,
    clips: pd.DataFrame,
    inputs: Arrays,
    fold: Fold,
    number: int,
    hardware: Hardware,
    on_epoch: Callable[[], None] = lambda: None,
) -> dict[str, pd.DataFrame]:
    """Train on the fold's training clips, and return its ``predictions`` and ``curves``."""
    model = fit_classifier(experiment, clips, inputs, fold, number, hardware, on_epoch)
    clip_row, sides = inputs.get(CLIP_ROW, np.arange(len(clips))), []
    for side, rows in fold.predict.items():
        with hardware.limit_threads():
            segments = pd.DataFrame(model.predict_proba(_take(experiment, clips, inputs, rows)[0]))
        # For each clip, the mean of its segments' probabilities.
        means = segments.groupby(clip_row[np.isin(clip_row, rows)]).mean().loc[rows]
        table = clips.iloc[rows][["clip", "speaker", "emotion"]].assign(fold=number, side=side)
        table[[f"p_{emotion}" for emotion in experiment.classes]] = means.to_numpy(np.float16)
        sides.append(table)
    return {
        "predictions": pd.concat(sides, ignore_index=True),
        "curves": pd.DataFrame(model.curves).assign(fold=number),
    }


def fit_classifier(
    experiment: Experiment,
    clips: pd.DataFrame,
    inputs: Arrays,
    fold: Fold,
    number: int,
    hardware: Hardware,
    on_epoch: Callable[[], None],
) -> NetworkClassifier | EstimatorClassifier | ProbeClassifier:
    """The experiment's model, trained on the fold's training clips."""
    n_classes = len(experiment.classes)
    seed = int(np.random.SeedSequence([experiment.seed, number]).generate_state(1)[0])
    model: NetworkClassifier | EstimatorClassifier | ProbeClassifier
    if architecture := experiment.architecture:
        recipe = experiment.recipe
        model = NetworkClassifier(architecture, recipe, n_classes, seed, hardware, on_epoch)
    elif experiment.probe:
        model = ProbeClassifier(n_classes, PROTOCOLS[experiment.protocol].adapts, on_epoch)
    else:
        model = EstimatorClassifier(experiment.estimator.classifier, n_classes, seed, on_epoch)
    # A test clip enters `fit` only if the protocol names it as one to stop on.
    rows = fold.predict.get("validation") if fold.stop is None else fold.stop
    watched = None if rows is None else _take(experiment, clips, inputs, rows)
    with hardware.limit_threads():
        model.fit(*_take(experiment, clips, inputs, fold.train), watched)
    return model


def _take(
    experiment: Experiment, clips: pd.DataFrame, inputs: Arrays, rows: np.ndarray
) -> Labelled:
    """The inputs and the class numbers of every segment of the clips in these rows."""
    clip_row = inputs.get(CLIP_ROW, np.arange(len(clips)))
    segments = np.isin(clip_row, rows)
    taken = {name: inputs[name][segments] for name in experiment.inputs}
    about = clips.iloc[clip_row[segments]]
    if experiment.probe:
        taken |= {name: about[name].to_numpy(str) for name in ABOUT_A_CLIP}
    return taken, np.searchsorted(experiment.classes, about["emotion"].to_numpy(str))


def fingerprint(experiment: Experiment) -> list[float]:
    """Features, losses and predictions from the experiment in miniature, on a few demo clips.

    An edit to the features, the network or the loop moves these numbers. A rename does not.
    """
    small, clips, fold = (_small_probe if experiment.probe else _small_training)(experiment)
    inputs = extract(clips, small.front_end, small.inputs)
    with _PortableDropout():
        tables = fit_fold(small, clips, inputs, fold, 1, Hardware())
    numbers = [
        *(statistic(x, dtype=float) for x in inputs.values() for statistic in (np.mean, np.std)),
        *tables["curves"].get("loss", []),
        *tables["predictions"].filter(regex="^p_").to_numpy().flat,
    ]
    return [float(f"{number:.6g}") for number in numbers]


def _small_training(experiment: Experiment) -> tuple[Experiment, pd.DataFrame, Fold]:
    """Four training steps on eight clips."""
    # Small steps: at the full rate, Adam turns a difference in the last bit into a visible one.
    rate = experiment.recipe.learning_rate / 10
    small = replace(experiment, seed=0, epochs=2, batch_size=4, learning_rate=rate)
    clips = _with_every_copy(demo_clips(small.front_end.sample_rate).iloc[::14], experiment)
    rows = np.arange(len(clips))
    clips = clips.assign(emotion=np.resize(small.classes, len(clips)))
    return small, clips, Fold(rows, {"test": rows[:2]})


def _small_probe(experiment: Experiment) -> tuple[Experiment, pd.DataFrame, Fold]:
    """Miniatures stand in for the encoders, whose revisions the experiment already fixes."""
    small = replace(experiment, encoders=in_place_of(experiment.describe()["encoders"]))
    clips = _with_every_copy(demo_clips(small.front_end.sample_rate).head(54), experiment)
    rows = np.arange(len(clips))  # three speakers, each with three takes of six emotions
    clips = clips.assign(emotion=np.resize(small.classes, 6)[rows // 3 % 6])
    clips["recording"] = rows // len(copies_of(experiment.applied_augmentations))
    sides = {"test": rows[36:], "few": rows[36:38]}
    if PROTOCOLS[experiment.protocol].adapts:  # too few to standardise, so an offset is taken away
        sides["varied"] = rows[36::3]
    return small, clips, Fold(rows[:36], sides)


def _with_every_copy(clips: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    conditions = PROTOCOLS[experiment.protocol].conditions
    copies = [*copies_of(experiment.applied_augmentations), *conditions]
    return clips.assign(copy=np.resize(copies, len(clips)))


class _PortableDropout(TorchFunctionMode):
    """Torch draws dropout masks differently on x86 and Arm, but ``torch.rand`` alike on both."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.dropout and kwargs["training"]:
            return args[0] * (torch.rand(args[0].shape) >= kwargs["p"]) / (1 - kwargs["p"])
        return func(*args, **(kwargs or {}))
