"""The head and its adaptation, on features whose structure is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge as TheirRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from serlib import scores
from serlib.encoders.miniatures import miniature
from serlib.evaluation import evaluate, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fingerprint, fit_fold
from serlib.hardware import Hardware
from serlib.models import adaptation, probe
from serlib.models.adaptation import AdaptedHead
from serlib.models.probe import Head, calibrate, inner_folds
from serlib.models.ridge import Ridge
from serlib.records import Checks


def voices(n_speakers, seed, width=40):
    """Four emotions, ten clips of each for a speaker, who also adds an offset of their own."""
    random = np.random.default_rng(seed)
    speakers, labels = np.repeat(range(n_speakers), 40), np.tile(range(4), 10 * n_speakers)
    rows = 2.2 * np.eye(4, width)[labels] + random.normal(size=(len(labels), width))
    rows += random.normal(size=(n_speakers, width))[speakers] + 50
    clips = pd.DataFrame(
        {"speaker": speakers, "origin": "", "copy": "", "digest": range(len(rows))}
    )
    return rows.astype("float32"), labels, clips.assign(recording=clips["digest"])


@pytest.mark.parametrize("width", [10, 300])
def test_the_ridge_equals_scikit_learns_on_any_subset_with_few_features_or_many(width):
    rows, labels, _ = voices(3, 0, width)
    rows, targets = rows - 49, np.eye(4, dtype="float32")[labels]
    share, kept = np.linspace(0.2, 3, len(rows)), np.arange(len(rows)) < 77
    weights, bias = Ridge(rows, targets, share).fit(kept, [30, 900])
    for number, penalty in enumerate([30, 900]):
        theirs = TheirRidge(penalty).fit(rows[kept], targets[kept], share[kept])
        ours = rows @ weights[number] + bias[number]
        np.testing.assert_allclose(ours, theirs.predict(rows), atol=1e-3)


def test_the_head_is_the_mean_of_a_balanced_ridge_classifier_for_each_layer():
    rows, labels, clips = (x[:-27] for x in voices(4, 0, width=200))
    head = Head(4, [30, 170]).fit(rows, labels, clips)
    chosen, margins = min(head.curves, key=lambda row: row["loss"]), 0
    for layer in (rows[:, :30], rows[:, 30:]):
        ridge = RidgeClassifier(chosen["penalty"] * layer.shape[1], class_weight="balanced")
        theirs = make_pipeline(StandardScaler(), ridge).fit(layer, labels)
        margins += theirs.decision_function(layer)
    expected = chosen["sharpness"] * (margins / 2 + 1) / 2  # its targets are -1 and 1
    np.testing.assert_allclose(head.logits(rows), expected, atol=2e-3)


def test_a_head_learns_to_ignore_how_a_recordings_copies_differ():
    rows, labels, clips = voices(10, 0)
    moved = rows + np.eye(1, 40) * np.random.default_rng(0).normal(0, 1.5, (len(rows), 1))
    both, twice = np.vstack([rows, moved]), pd.concat([clips, clips])
    paired, unpaired = (
        Head(4, [40]).fit(both, np.tile(labels, 2), table).weights
        for table in (twice, twice.assign(recording=range(len(both))))
    )
    assert paired[0, 0] / paired[1, 1] < 0.7 * unpaired[0, 0] / unpaired[1, 1]


def test_calibration_finds_the_factor_that_drew_the_labels():
    random = np.random.default_rng(0)
    margins = random.normal(0, 0.2, (20_000, 3))
    labels = random.multinomial(1, softmax(7 * margins, axis=1)).argmax(axis=1)
    assert calibrate(margins, labels, np.ones(len(labels)))[0] == pytest.approx(7, rel=0.03)


def test_on_new_speakers_confidence_matches_accuracy_though_training_is_known_by_heart():
    head = Head(4, [1500]).fit(*voices(30, 0, width=1500))
    rows, labels, _ = voices(100, 1, width=1500)
    found = head.probabilities(head.logits(rows))
    assert found.max(axis=1).mean() == pytest.approx(np.mean(found.argmax(1) == labels), abs=0.05)


def test_an_emotion_that_training_lacks_gets_no_probability():
    rows, labels, clips = voices(4, 0)
    head = AdaptedHead(5, [40]).fit(rows, labels + 1, clips)
    for found in (head.predict_speaker(rows[:40]), head.predict_speaker(rows[:1])):
        assert not found[:, 0].any()
        np.testing.assert_allclose(found.sum(axis=1), 1)


def test_inner_folds_keep_together_the_largest_unit_of_which_there_are_several():
    clips = pd.DataFrame({"origin": [*"aabb"], "speaker": [*"wxyz"], "digest": [*"1123"]})
    assert inner_folds(clips).tolist() == [0, 0, 1, 1]
    assert inner_folds(clips.assign(origin="")).tolist() == [0, 1, 2, 0]
    assert inner_folds(clips.assign(origin="", speaker="")).tolist() == [0, 0, 1, 2]


def test_adaptation_gains_on_a_usual_mix_and_does_no_harm_on_one_emotion():
    head = AdaptedHead(4, [40]).fit(*voices(40, 0))
    rows, labels, clips = voices(60, 1)

    def accuracy(predict, by):
        batches = clips.groupby(by).indices.values()
        return np.mean([np.mean(predict(rows[own]).argmax(1) == labels[own]) for own in batches])

    plain = accuracy(head.plain.logits, "speaker")
    assert accuracy(head.predict_speaker, "speaker") > plain + 0.08
    assert accuracy(head.predict_standardised, ["speaker", labels]) < plain - 0.25
    assert accuracy(head.predict_speaker, ["speaker", labels]) > plain - 0.03


@pytest.mark.parametrize("protocol", ["speaker", "speaker-adapted"])
def test_only_adaptation_uses_other_test_clips_and_then_only_the_speakers_own(protocol):
    experiment = Experiment("demo", "fast", protocol, encoders=miniature("whisper"))
    clips, (first, second, *_) = split(experiment)
    tested = np.concatenate([first.predict["test"], second.predict["test"]])
    fold = type(first)(np.setdiff1d(first.train, tested), {"test": tested})
    inputs = extract(clips, experiment.front_end, experiment.inputs)

    def probabilities():
        tables = fit_fold(experiment, clips, inputs, fold, 1, Hardware())
        return tables["predictions"].filter(like="p_").to_numpy()

    before = probabilities()
    clips.loc[tested, "emotion"] = "anger"
    np.testing.assert_array_equal(probabilities(), before)
    for x in inputs.values():
        x[tested[1:9]] *= 1.5
    unchanged = (probabilities() == before).all(axis=1)
    assert unchanged[18:].all()
    assert unchanged[9:18].all() == (protocol == "speaker")


def test_a_real_encoder_learns_the_demo_corpus_but_not_shuffled_labels(whisper_tiny):
    true, shuffled = (
        evaluate(Experiment("demo", "fast", encoders=whisper_tiny, shuffled=x)).predictions()
        for x in (False, True)
    )
    assert scores.uar(true) > 0.6
    assert scores.uar(shuffled) < scores.chance_interval(shuffled)[1]


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(probe, "PENALTIES", (0.2, 2.0)), (adaptation, "PRIOR_CLIPS", 5)],
)
def test_an_edit_moves_the_fingerprint(module, name, value, monkeypatch):
    experiment = Experiment("emodb", "fast", "speaker-adapted")
    before = Checks(fingerprint(experiment))
    assert Checks(fingerprint(experiment)).mismatch(before) is None
    monkeypatch.setattr(module, name, value)
    assert Checks(fingerprint(experiment)).mismatch(before) == "the code has changed"
