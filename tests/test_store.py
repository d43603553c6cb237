import json
from dataclasses import replace

import librosa
import numpy as np
import pytest
import soundfile
from sklearn.ensemble import RandomForestClassifier
from torch import nn

from serlib import features, folds, hardware, protocols, reproduce, store, training
from serlib.errors import SerlibError
from serlib.evaluation import cross_validate, evaluate
from serlib.experiment import Experiment
from serlib.folds import fingerprint
from serlib.hardware import Hardware
from serlib.measurements import measure
from serlib.models import MODELS, bilstm_cnn
from serlib.records import Checks

SMALL = Experiment("demo", "bilstm-transformer", emotions=["anger", "fear"], epochs=1)
COMPUTED, CACHED, IN_BOOK = "computed just now", "stored in your cache", "stored with the book"


@pytest.fixture(autouse=True)
def results(own_cache, tmp_path, monkeypatch):
    """An empty stand-in for book/results."""
    for module in (store, reproduce):
        monkeypatch.setattr(module, "results_folder", lambda: tmp_path / "results")
    return tmp_path / "results"


def run(experiment=SMALL, **options):
    return evaluate(experiment, jobs=1, **options)


def put_in_book(experiment=SMALL):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERLIB_BUILD", "store")
        return run(experiment)


def edit_the_model(monkeypatch):
    monkeypatch.setattr(bilstm_cnn, "head", nn.Linear)


def test_a_run_is_trained_once_and_comes_back_whole(results):
    first, second, fresh = run(), run(), run(fresh=True)
    assert [first.origin, second.origin, fresh.origin] == [COMPUTED, CACHED, COMPUTED]
    assert first.predictions().equals(second.predictions())
    assert first.predictions().equals(fresh.predictions())
    assert first.curves.equals(second.curves)
    assert not results.exists()


def test_some_folds_alone_predict_what_they_do_in_the_whole_run():
    whole = run().record.tables["predictions"]
    part = cross_validate(SMALL, Checks([]), None, jobs=1, only=(2, 3)).tables["predictions"]
    assert {*part["fold"]} == {2, 3}
    assert part.equals(whole[whole["fold"].isin((2, 3))].reset_index(drop=True))


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"epochs": 2},
        {"learning_rate": 0.002},
        {"batch_size": 8},
        {"top_db": 20},
        {"n_mfcc": 12},
        {"features": "mfcc"},
        {"emotions": "anger,sadness"},
        {"augmentations": "pitch"},
        {"patience": 1},
    ],
    ids=str,
)
def test_a_changed_parameter_never_gets_the_old_run(change):
    old, new = put_in_book(), run(replace(SMALL, **change))
    assert new.origin == COMPUTED
    assert not new.predictions().equals(old.predictions())


def test_changed_audio_never_gets_the_old_run(emodb_copy):
    experiment = replace(SMALL, corpus="emodb", emotions="disgust,happiness")
    put_in_book(experiment)
    assert run(experiment).origin == IN_BOOK
    soundfile.write(emodb_copy[0], soundfile.read(emodb_copy[0])[0] / 2, 16_000)
    new = run(experiment)
    assert (new.origin, new.corpus_title) == (COMPUTED, "Emo-DB (altered audio)")


def test_changed_folds_never_get_the_old_run(monkeypatch):
    put_in_book()
    speaker = protocols.PROTOCOLS["speaker"]
    fewer = replace(speaker, split=lambda *arguments: speaker.split(*arguments)[:3])
    monkeypatch.setitem(protocols.PROTOCOLS, "speaker", fewer)
    assert run().summary()["folds"] == 3


def test_an_edited_model_trains_again_but_a_renamed_one_does_not(monkeypatch):
    put_in_book()
    renamed = type("Renamed", (bilstm_cnn.SequenceAlone,), {})
    monkeypatch.setitem(MODELS, "bilstm-transformer", renamed)
    assert run().origin == IN_BOOK
    edit_the_model(monkeypatch)
    assert run().origin == COMPUTED


def test_workers_that_would_train_other_code_than_the_callers_are_stopped(monkeypatch, own_cache):
    edit_the_model(monkeypatch)  # in this process alone
    monkeypatch.setattr(Hardware, "choose", lambda *_, folds: Hardware(jobs=2))
    with pytest.raises(SerlibError, match="Restart Python"):
        evaluate(SMALL)
    assert not list(own_cache.rglob("predictions.parquet"))


@pytest.mark.parametrize(
    ("owner", "name", "edited"),
    [
        (bilstm_cnn, "L2", 0.0011),
        (nn, "Dropout", lambda p, Dropout=nn.Dropout: Dropout(0.9 * p)),
        (nn, "MaxPool2d", nn.AvgPool2d),
        (
            training,
            "cross_entropy",
            lambda logits, labels, _: nn.functional.cross_entropy(logits, labels),
        ),
        (training, "warm_up_and_decay", lambda progress: 1 - progress),
        (librosa.feature, "rms", librosa.feature.zero_crossing_rate),
    ],
    ids=["penalty", "dropout", "pooling", "loss", "schedule", "feature"],
)
def test_the_fingerprint_notices_a_small_edit(monkeypatch, owner, name, edited):
    before = Checks(fingerprint(Experiment("emodb", "bilstm-cnn")))
    monkeypatch.setattr(owner, name, edited)
    monkeypatch.setattr(
        features.kim_lee, "source_digest", lambda *_: "as after any edit of the file"
    )
    assert (
        Checks(fingerprint(Experiment("emodb", "bilstm-cnn"))).mismatch(before)
        == "the code has changed"
    )


@pytest.mark.parametrize("model", ["cnn", "bilstm-cnn"])
def test_the_fingerprint_ignores_rounding_in_the_features(monkeypatch, model):
    before, random = Checks(fingerprint(Experiment("emodb", model))), np.random.default_rng(0)

    def rounded_otherwise(*arguments):
        inputs = features.extract(*arguments).items()
        return {name: np.float32(x * random.normal(1, 1e-7, x.shape)) for name, x in inputs}

    monkeypatch.setattr(folds, "extract", rounded_otherwise)
    for _ in range(8):
        assert Checks(fingerprint(Experiment("emodb", model))).mismatch(before) is None


def test_the_book_build_never_trains_and_says_what_is_out_of_date(monkeypatch):
    old = put_in_book()
    edit_the_model(monkeypatch)
    monkeypatch.setenv("SERLIB_BUILD", "read")
    shown = run()
    assert shown.origin.startswith("OUT OF DATE: the code has changed")
    assert shown.predictions().equals(old.predictions())
    with pytest.raises(SerlibError, match="missing"):
        run(replace(SMALL, seed=1))
    monkeypatch.setenv("SERLIB_BUILD", "strict")
    with pytest.raises(SerlibError, match="the code has changed"):
        run()


@pytest.mark.parametrize("name", ["record.json", "predictions.parquet", "curves.parquet"])
def test_a_damaged_run_is_computed_again(own_cache, name):
    first = run()
    (file,) = own_cache.glob(f"runs/*/{name}")
    file.write_bytes(file.read_bytes()[:-20])
    second = run()
    assert second.origin == COMPUTED
    assert second.predictions().equals(first.predictions())


def test_a_run_from_a_newer_release_is_not_overwritten(own_cache):
    run()
    (file,) = own_cache.glob("runs/*/record.json")
    file.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SerlibError, match="newer serlib"):
        run()
    assert json.loads(file.read_text()) == {"format_version": 99}


class Linear(training.Network):
    inputs = ("means",)

    def __init__(self, shapes, n_classes):
        super().__init__(shapes, n_classes)
        self.layer = nn.Linear(shapes["means"][0], n_classes)

    def forward(self, means):
        return self.layer(means)


@pytest.mark.parametrize(
    "change", [{"quick": True}, {"model": Linear}, {"model": RandomForestClassifier(5)}], ids=str
)
def test_smoke_runs_and_unnamed_models_always_train_and_store_nothing(own_cache, change):
    first, second = run(replace(SMALL, **change)), run(replace(SMALL, **change))
    assert second.origin == COMPUTED
    assert first.predictions().equals(second.predictions())
    assert not (own_cache / "runs").exists()


def test_a_measurement_is_stored_until_its_function_or_settings_change():
    def lengths(clips, unit):
        return clips[["seconds"]] * unit

    def origin(function, unit):
        return measure(function, "demo", None, settings={"unit": unit}).origin

    assert [origin(lengths, 1), origin(lengths, 1)] == [COMPUTED, CACHED]
    assert origin(lengths, 1000) == COMPUTED

    def lengths(clips, unit):
        return clips[["seconds"]] / unit

    assert origin(lengths, 1000) == COMPUTED


def test_a_measurement_from_a_processor_with_bfloat16_serves_on_one_without(monkeypatch):
    def precision(clips):
        return clips[["seconds"]].assign(bits=16 if Hardware.choose(folds=1).bfloat16 else 32)

    monkeypatch.setattr(hardware, "has_bfloat16", lambda _: True)
    assert set(measure(precision, "demo", None, settings={}).table["bits"]) == {16}
    monkeypatch.setattr(hardware, "has_bfloat16", lambda _: False)
    assert measure(precision, "demo", None, settings={}).origin == CACHED


def test_reproduce_reports_agreement_and_differences_and_changes_nothing(results, monkeypatch):
    put_in_book()
    before = {file: file.read_bytes() for file in results.glob("*/*")}
    (line,) = reproduce.reproduce(jobs=1)
    assert "identical predictions" in line
    edit_the_model(monkeypatch)
    (line,) = reproduce.reproduce(jobs=1)
    assert "->" in line
    assert {file: file.read_bytes() for file in results.glob("*/*")} == before


def test_reproduce_goes_on_where_it_stopped(monkeypatch):
    put_in_book()
    put_in_book(replace(SMALL, seed=1))
    interrupted = reproduce.reproduce(jobs=1)
    next(interrupted)
    interrupted.close()
    trained = []
    monkeypatch.setattr(
        "serlib.evaluation.fit_fold", lambda *a: trained.append(a) or folds.fit_fold(*a)
    )
    assert len(list(reproduce.reproduce(jobs=1))) == 2
    assert len(trained) == 6  # the second run's folds alone
