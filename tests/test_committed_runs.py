"""The runs under book/results, against the present code and audio."""

import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from serlib import scores
from serlib.environment import results_folder
from serlib.evaluation import evaluate, present_checks, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware
from serlib.reproduce import reproduce, stored_runs
from serlib.run import Run

RUNS = stored_runs()


@pytest.mark.parametrize("run", RUNS, ids=lambda r: "-".join(list(r.record.request.values())[:3]))
def test_the_run_is_current_and_of_full_size(run):
    asked = run.experiment
    assert present_checks(asked).mismatch(run.record.checks) is None
    default = Experiment(asked.corpus, asked.model, asked.protocol, asked.emotions, asked.seed)
    assert run.record.request == default.describe()
    clips = run.record.tables["predictions"]["clip"].nunique()
    assert clips == {"emodb": 454, "ravdess": 1056}[asked.corpus]
    assert len(run.curves) == run.summary()["folds"] * default.recipe.epochs


def test_fingerprints_hold_without_vector_instructions(own_cache):
    program = """
from serlib.folds import fingerprint
from serlib.records import Checks
from serlib.reproduce import stored_runs
for run in stored_runs():
    print(Checks(fingerprint(run.experiment)).mismatch(run.record.checks))
"""
    older = {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | older)
    assert output.decode().split() == ["None"] * len(RUNS)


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


def test_with_no_corpus_a_stored_run_is_served_and_says_so(empty_data):
    assert "audio was not checked" in evaluate(Experiment("emodb", protocol="kim-lee")).origin
    lines = list(reproduce())
    assert len(lines) == len(RUNS) > 0
    assert all("skipped, the corpus is absent" in line for line in lines)


def test_the_results_are_small_and_hold_no_pickle():
    files = list(results_folder().glob("*/*"))
    assert {file.suffix for file in files} == {".json", ".parquet"}
    assert sum(file.stat().st_size for file in files) < 15e6
