from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from serlib import quoted
from serlib.corpora import EARS, EMODB, RAVDESS
from serlib.errors import TooFewClips
from serlib.evaluation import evaluate, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware
from serlib.models.bilstm_cnn import SequenceAlone
from serlib.protocols import PROTOCOLS, kim_lee_folds, speaker_folds


@given(st.lists(st.integers(0, 30), min_size=2, max_size=200).filter(lambda s: len(set(s)) > 1))
def test_speaker_folds_test_every_clip_once_and_never_share_a_speaker(speakers):
    clips = pd.DataFrame({"speaker": map(str, speakers), "digest": range(len(speakers))})
    folds = speaker_folds(clips, EMODB, 0)
    assert len(folds) == (len(set(speakers)) if len(set(speakers)) <= 12 else 5)
    assert sorted(np.concatenate([fold.predict["test"] for fold in folds])) == list(clips.index)
    for fold in folds:
        assert len(fold.train) + len(fold.predict["test"]) == len(clips)
        assert set(clips["speaker"][fold.train]).isdisjoint(clips["speaker"][fold.predict["test"]])


@given(st.lists(st.integers(12, 80), min_size=2, max_size=8), st.integers(0, 2**32 - 1))
def test_kim_lee_holds_out_a_tenth_of_each_emotion_and_validates_the_rest_once(counts, seed):
    clips = pd.DataFrame({"emotion": np.repeat(range(len(counts)), counts)})
    folds = kim_lee_folds(clips, EMODB, seed)
    hold_out = folds[0].predict["hold-out"]
    held = np.bincount(clips["emotion"][hold_out], minlength=len(counts))
    assert np.all(np.abs(held - np.array(counts) / 10) < 2)
    validated = np.concatenate([fold.predict["validation"] for fold in folds])
    assert sorted([*validated, *hold_out]) == list(clips.index)
    for fold in folds:
        assert sorted([*fold.train, *fold.predict["validation"], *hold_out]) == list(clips.index)


def test_the_hold_outs_have_the_sizes_that_the_papers_scores_imply(emodb, ravdess):
    for corpus, right, theirs in (("emodb", 44, 95.65), ("ravdess", 85, 80.19)):
        _, folds = split(Experiment(corpus, protocol="kim-lee"))
        assert round(100 * right / len(folds[0].predict["hold-out"]), 2) == theirs


def test_ravdess_has_emoboxs_six_folds(ravdess):
    folds = speaker_folds(ravdess, RAVDESS, 0)
    assert sorted(np.concatenate([fold.predict["test"] for fold in folds])) == list(range(1440))
    assert [len(fold.predict["test"]) for fold in folds] == [240] * 6
    assert set(ravdess["speaker"][folds[0].predict["test"]]) == {"01", "11", "20", "21"}


def divided(protocol, n_speakers, n_emotions, seed=0):
    clips = pd.DataFrame(
        product(range(n_speakers), range(n_emotions)), columns=["speaker", "emotion"]
    )
    clips = clips.assign(clip=clips.index, digest=clips.index).astype(str)
    options = {"augmentations": ["stretch", "pitch"], "early_stopping": True}
    return PROTOCOLS[protocol].divide(clips, EARS, seed, **options)


def test_emoformer_counts_gives_the_papers_counts_and_shares_recordings():
    table, (fold,) = divided("emoformer-counts", 107, 7)
    sizes = [table["recording"].nunique(), len(fold.train), len(fold.predict["test"])]
    assert sizes == list(quoted.EMOFORMER_SPLIT.values())
    shared = table["recording"][fold.predict["test"]].isin(table["recording"][fold.train])
    assert shared.mean() == pytest.approx(1 - 0.3**4, abs=0.02)
    assert fold.stop is fold.predict["test"]


@given(st.integers(3, 30), st.integers(2, 6), st.integers(0, 2**32 - 1))
def test_elsewhere_copies_stay_in_training_with_their_original(n_speakers, n_emotions, seed):
    for protocol in ("emoformer-text", "speaker"):
        table, folds = divided(protocol, n_speakers, n_emotions, seed)
        for fold in folds:
            train, stop, test = (
                table.iloc[r] for r in (fold.train, fold.stop, fold.predict["test"])
            )
            assert set(test["copy"]) == {"original"}
            assert set(train["recording"].value_counts()) == {5}
            assert set(train["recording"]).isdisjoint(test["recording"])
            if protocol == "speaker":  # three sets of speakers that share none and miss none
                assert sum(side["speaker"].nunique() for side in (train, stop, test)) == n_speakers
                assert pd.concat([train, stop, test])["speaker"].nunique() == n_speakers


@given(st.integers(13, 30), st.integers(0, 2**32 - 1))
def test_each_rung_lets_in_one_leak_and_keeps_the_test_clips_and_the_training_size(speakers, seed):
    rungs = ("speaker", "random-folds", "random-folds-stopped", "random-folds-copies")
    sizes = set()
    for height, rung in enumerate(rungs):
        table, folds = divided(rung, speakers, 6, seed)
        sizes.add(tuple(len(fold.train) for fold in folds))
        tested = np.concatenate([fold.predict["test"] for fold in folds])
        assert sorted(tested) == list(np.flatnonzero(table["copy"] == "original"))
        for fold in folds:
            train, test = table.iloc[fold.train], table.iloc[fold.predict["test"]]
            assert set(train["clip"]).isdisjoint(test["clip"])
            leaks = [
                test["speaker"].isin(train["speaker"]).any(),
                np.isin(fold.stop, fold.predict["test"]).any(),
                test["recording"].isin(train["recording"]).any(),
            ]
            assert leaks == [height > n for n in range(3)]
    assert len(sizes) == 1


def test_shuffling_keeps_the_counts_and_gives_a_recordings_copies_one_label():
    true, shuffled = (split(Experiment("demo", "emoformer", shuffled=x))[0] for x in (False, True))
    assert sorted(true["emotion"]) == sorted(shuffled["emotion"])
    assert (true["emotion"] == shuffled["emotion"]).mean() < 0.35
    assert shuffled.groupby("recording")["emotion"].nunique().max() == 1


@pytest.mark.parametrize(
    ("protocol", "n_speakers", "reason"),
    [
        ("speaker", 1, "one speaker"),
        ("speaker", 2, "second training speaker"),
        ("emoformer-text", 1, "one recording of an emotion"),
        ("kim-lee", 6, "ten clips"),
    ],
)
def test_a_corpus_too_small_for_a_protocol_says_why(protocol, n_speakers, reason):
    with pytest.raises(TooFewClips, match=reason):
        divided(protocol, n_speakers, 7)


@pytest.mark.parametrize("protocol", ["speaker", "kim-lee"])
@pytest.mark.parametrize("model", ["bilstm-cnn", "emoformer-both", LogisticRegression()], ids=str)
def test_no_prediction_depends_on_scored_labels_or_on_other_scored_clips(model, protocol):
    experiment = Experiment("demo", model, protocol, emotions=["anger", "fear"], epochs=2)
    clips, (fold, *_) = split(experiment)
    inputs = extract(clips, experiment.front_end, experiment.inputs)

    def probabilities():
        tables = fit_fold(experiment, clips, inputs, fold, 1, Hardware())
        return tables["predictions"].filter(like="p_").to_numpy()

    before = probabilities()
    scored = np.concatenate(list(fold.predict.values()))
    clips.loc[scored, "emotion"] = clips["emotion"].map({"anger": "fear", "fear": "anger"})
    np.testing.assert_array_equal(probabilities(), before)

    for x in inputs.values():
        x[scored[1:]] *= -3
    after = probabilities()
    np.testing.assert_array_equal(after[0], before[0])
    assert not np.array_equal(after[1:], before[1:])


def test_shuffled_labels_score_chance_and_true_labels_do_not(emodb):
    experiment = Experiment("emodb", SequenceAlone, epochs=4)  # unnamed, so not stored
    assert evaluate(experiment).summary()["uar"] > 0.4
    assert evaluate(replace(experiment, shuffled=True)).summary()["uar"] == pytest.approx(
        1 / 7, abs=0.05
    )
