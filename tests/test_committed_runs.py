"""The runs under book/results, against the present code and audio."""

import math
import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from serlib import corpora, scores
from serlib.environment import results_folder
from serlib.evaluation import evaluate, present_checks, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware
from serlib.recognition import shipping
from serlib.recognition.saved import SHIPPED, SavedModel
from serlib.reproduce import reproduce, stored_runs
from serlib.run import Run

RUNS = stored_runs()


def clips_predicted(experiment):
    speakers = {"cremad-long": 91, "ravdess-long": 24}
    if experiment.corpus not in speakers:
        name = experiment.corpus.removesuffix("-emobox")
        six = {"emodb": 454, "ravdess": 1056, "cremad-dev": 2452, "three-corpora": 8951}
        whole = {"emodb": 535, "ravdess": 1440, "cremad": 7441}
        sizes = whole | six if len(experiment.classes) == 6 else whole
        tested = 1855 if experiment.corpus == "cremad-emobox" else sizes[name]
        return tested * (5 if experiment.protocol == "speaker-conditions" else 1)
    recordings = speakers[experiment.corpus] * len(experiment.classes)
    copies = 1 + 2 * len(experiment.applied_augmentations)
    shares = {"emoformer-text": 0.3, "emoformer-counts": 0.3 * copies}
    return math.ceil(round(recordings * shares.get(experiment.protocol, 1), 6))


@pytest.mark.parametrize("run", RUNS, ids=lambda r: "-".join(list(r.record.request.values())[:3]))
def test_the_run_is_current_and_of_full_size(run):
    asked = run.experiment
    assert present_checks(asked).mismatch(run.record.checks) is None
    named = ("corpus", "model", "protocol", "emotions", "seed", "augmentations", "shuffled")
    default = Experiment(**{name: getattr(asked, name) for name in (*named, "encoders", "pooling")})
    assert run.record.request == default.describe()
    assert run.record.made["corpus"] == asked.corpus
    assert run.record.tables["predictions"]["clip"].nunique() == clips_predicted(asked)
    if asked.architecture:
        recipe = default.recipe
        for _, curve in run.curves.groupby("fold"):
            best = curve["validation_accuracy"].argmax() + 1 if recipe.patience else recipe.epochs
            assert len(curve) == min(recipe.epochs, best + (recipe.patience or 0))


def test_fingerprints_hold_without_vector_instructions(own_cache):
    program = """
from serlib.folds import fingerprint
from serlib.records import Checks
from serlib.reproduce import stored_runs
for run in {(r.experiment.corpus, r.experiment.model): r for r in stored_runs()}.values():
    print(Checks(fingerprint(run.experiment)).mismatch(run.record.checks))
"""
    older = {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | older)
    assert output.decode().split() == ["None"] * len(
        {(r.experiment.corpus, r.experiment.model) for r in RUNS}
    )


@pytest.mark.parametrize("model", ["bilstm-cnn", "lstm-transformer"])
def test_one_fold_trained_again_scores_near_the_stored_one(emodb, model):
    experiment = Experiment("emodb", model, "kim-lee")
    (stored,) = (run for run in RUNS if run.record.request == experiment.describe())
    clips, folds = split(experiment)
    inputs = extract(clips, experiment.front_end, experiment.inputs)
    tables = fit_fold(experiment, clips, inputs, folds[0], 1, Hardware.choose(folds=1))
    again = Run(experiment, replace(stored.record, tables=tables), "")

    def accuracy(run):  # over the fold's 87 validation and hold-out clips
        sides = [run.predictions(side).query("fold == 1") for side in ("validation", "hold-out")]
        return scores.accuracy(pd.concat(sides))

    assert accuracy(again) == pytest.approx(accuracy(stored), abs=0.08)


def test_fast_trained_again_gives_the_stored_predictions(emodb, whisper_base):
    stored, again = (evaluate(Experiment("emodb"), fresh=fresh) for fresh in (False, True))
    assert (stored.origin, again.origin) == ("stored with the book", "computed just now")
    assert (again.predictions()["predicted"] == stored.predictions()["predicted"]).mean() > 0.98
    assert again.summary()["uar"] > 0.92


def test_the_shipped_model_is_small_and_its_card_has_the_siblings_scores():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 5e6
    made, recipe = SavedModel.load(SHIPPED).made, shipping.RECIPE.describe()
    assert made["experiment"].items() <= recipe.items()
    assert made["experiment"]["augmentations"] == ["degrade"]
    assert (made["clips"], made["speakers"]) == (8951, 125)
    assert shipping.card() == shipping.CARD.read_text()
    assert shipping.card().count("| RAVDESS |") == 1


def test_emoformer_trained_again_scores_near_the_stored_run(ravdess):
    five = corpora.RAVDESS_LONG.emotion_sets[0]
    experiment = Experiment("ravdess-long", "emoformer", "emoformer-counts", five)
    stored, again = (evaluate(experiment, fresh=fresh) for fresh in (False, True))
    assert (stored.origin, again.origin) == ("stored with the book", "computed just now")
    assert again.summary()["accuracy"] == pytest.approx(stored.summary()["accuracy"], abs=0.08)


def test_shuffled_labels_score_chance_on_unseen_speakers_but_not_with_copies_shared():
    chance = {}
    for run in (run for run in RUNS if run.experiment.shuffled):
        low, high = scores.chance_interval(run.predictions())
        chance[run.experiment.protocol] = low <= scores.uar(run.predictions()) <= high
    assert chance == {"speaker": True, "emoformer-counts": False}


def test_with_no_corpus_a_stored_run_is_served_and_says_so(empty_data):
    assert "audio was not checked" in evaluate(Experiment("emodb", "bilstm-cnn", "kim-lee")).origin
    lines = list(reproduce())
    assert len(lines) == len(RUNS) > 0
    assert all("skipped, the corpus is absent" in line for line in lines)


def test_the_results_are_small_and_hold_no_pickle():
    files = list(results_folder().glob("*/*"))
    assert {file.suffix for file in files} == {".json", ".parquet"}
    assert sum(file.stat().st_size for file in files) < 15e6
