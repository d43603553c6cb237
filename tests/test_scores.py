import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from serlib import ladder, quoted, scores
from serlib.errors import SerlibError


@pytest.fixture
def predictions():
    """Twenty speakers, who differ widely in how often they are recognised."""
    random = np.random.default_rng(0)
    speaker = np.repeat(np.arange(20), 50)
    emotion = random.choice(list("abc"), 1000, p=[0.6, 0.3, 0.1])
    right = random.random(1000) < np.linspace(0.1, 0.9, 20)[speaker]
    predicted = np.where(right, emotion, random.choice(list("abc"), 1000))
    columns = {"speaker": speaker, "emotion": emotion, "predicted": predicted, "fold": speaker // 4}
    return pd.DataFrame({"clip": range(1000), **columns})


def test_scores_equal_scikit_learns(predictions):
    labels = predictions["emotion"], predictions["predicted"]
    assert scores.accuracy(predictions) == pytest.approx(accuracy_score(*labels))
    assert scores.uar(predictions) == pytest.approx(balanced_accuracy_score(*labels))


def test_precision_and_f1_are_means_over_emotions():
    table = pd.DataFrame({"emotion": list("aaabbc"), "predicted": list("aabbbb")})
    assert scores.precision(table) == pytest.approx((1 + 2 / 4 + 0) / 3)
    assert scores.f1(table) == pytest.approx((4 / 5 + 4 / 6 + 0) / 3)


def test_the_interval_of_chance_is_the_binomials_and_copies_do_not_narrow_it(predictions):
    guesses = np.random.default_rng(0).choice(list("ab"), 1000)
    table = predictions.assign(emotion=list("ab") * 500, predicted=guesses).astype({"clip": str})
    expected = np.divide(stats.binom.interval(0.95, 1000, 0.5), 1000)
    assert scores.chance_interval(table) == pytest.approx(expected, abs=0.005)
    copies = pd.concat([table, table.assign(clip=table["clip"] + "+slower")], ignore_index=True)
    assert scores.chance_interval(copies) == scores.chance_interval(table)


def test_a_ladders_steps_add_up_and_pair_the_speakers(predictions):
    perfect = predictions.assign(predicted=predictions["emotion"])
    rungs = {"perfect": perfect, "all": predictions, "half": predictions.iloc[::2]}
    levels, costs = ladder.climb_down(rungs, ["mistakes", "other clips"])
    assert costs["points"].sum() == pytest.approx(100 - 100 * scores.uar(rungs["half"]))
    widths = pd.concat([levels, costs]).eval("high - low")
    assert widths["other clips"] < widths["all"] / 2  # the speakers' own spread cancels


def test_one_speaker_gives_no_interval(predictions):
    assert np.isnan(scores.intervals(predictions.query("speaker == 0"))["uar"]).all()


def test_intervals_equal_scipys_bootstrap_over_speakers(predictions):
    truth, guess = (pd.Categorical(predictions[c]).codes for c in ("emotion", "predicted"))
    rows = np.arange(1000).reshape(20, 50)
    for name, metric in (("accuracy", accuracy_score), ("uar", balanced_accuracy_score)):
        expected = stats.bootstrap(
            [np.arange(20)],
            lambda s, metric=metric: metric(truth[rows[s].ravel()], guess[rows[s].ravel()]),
            n_resamples=1500,
            method="percentile",
            rng=0,
        ).confidence_interval
        assert scores.intervals(predictions)[name] == pytest.approx(tuple(expected), abs=0.012)


def test_a_paired_interval_cancels_what_the_speakers_have_in_common(predictions):
    assert scores.paired_interval(predictions, predictions[::-1]) == (0, 0)
    worse = predictions.assign(predicted=predictions["predicted"].where(predictions.index % 20 > 0))
    low, high = scores.paired_interval(worse, predictions)
    assert low < scores.uar(worse) - scores.uar(predictions) < high < 0
    with pytest.raises(SerlibError, match="same clips"):
        scores.paired_interval(predictions, predictions[1:])


def test_the_best_fold_is_the_most_accurate_one(predictions):
    assert set(scores.best_fold(predictions)["fold"]) == {4}


def test_the_quoted_folds_average_to_the_quoted_means():
    means = quoted.KIM_LEE_TABLE_2.mean().to_dict()
    assert means == pytest.approx(quoted.KIM_LEE_TEN_FOLD_MEAN, abs=0.01)


def test_reliability_equals_scikit_learns_curve_and_the_error_is_the_known_gap():
    random = np.random.default_rng(0)
    confidence = random.uniform(0.5, 1, 20_000)
    right = random.uniform(size=len(confidence)) < confidence - 0.1
    table = pd.DataFrame({"p_a": confidence, "p_b": 1 - confidence, "predicted": "a"})
    table["emotion"] = np.where(right, "a", "b")
    bins = scores.reliability(table)
    theirs = calibration_curve(right, confidence, n_bins=10, strategy="uniform")
    np.testing.assert_allclose([bins["right"], bins["confidence"]], theirs)
    assert scores.calibration_error(table) == pytest.approx(0.1, abs=0.01)
