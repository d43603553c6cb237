import dataclasses

import pytest
from sklearn.svm import LinearSVC

from serlib.errors import SerlibError
from serlib.experiment import Experiment
from serlib.parameters import check_parameters


def after_papermill(declared, injected):
    namespace = {"In": ["", declared, f"# Parameters\n{injected}\n"]}
    exec(f"{declared}\n{injected}", namespace)
    check_parameters(namespace)
    return namespace


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("quick", "false", False),
        ("quick", "TRUE", True),
        ("fresh", 0, False),
        ("learning_rate", "3e-4", 0.0003),
        ("emotions", "Anger, fear", ("anger", "fear")),
        ("emotions", "['anger', 'fear']", ("anger", "fear")),
        ("emotions", ["Hot, angry", "[sad]"], ("hot, angry", "[sad]")),
        ("corpus", ["EmoDB", "ravdess"], "emodb,ravdess"),
        ("epochs", "none", None),
        ("augmentations", "none", ()),
        ("augmentations", None, ()),
        ("augmentations", "Pitch", ("pitch",)),
    ],
)
def test_values_are_read_as_they_were_meant(name, given, expected):
    value = after_papermill(f"{name} = None", f"{name} = {given!r}")[name]
    assert (value, type(value)) == (expected, type(expected))


def test_a_misspelt_name_stops_with_the_nearest_one():
    with pytest.raises(SerlibError, match=r"'learningrate'\. Did you mean 'learning_rate'"):
        after_papermill("learning_rate = None", "learningrate = 0.1")


def test_a_common_parameter_that_a_notebook_does_not_use_is_reported(capsys):
    after_papermill("seed = 0", "device = 'cpu'")
    assert "device has no effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"corpus": "emo-db"}, "Did you mean 'emodb'"),
        ({"model": "bilstm_cnn"}, "Did you mean 'bilstm-cnn'"),
        ({"model": LinearSVC()}, "predict_proba"),
        ({"protocol": "speakers"}, "Did you mean 'speaker'"),
        ({"emotions": "anger,calm"}, "Unknown Emo-DB emotion 'calm'"),
        ({"emotions": "anger,Anger"}, "two or more"),
        ({"model": "cnn", "features": "mfccs"}, "Did you mean 'mfcc'"),
        ({"augmentations": "strech"}, "Did you mean 'stretch'"),
        ({"task": "sentences"}, "Only EARS has tasks"),
        ({"corpus": "ears", "task": "free-form"}, "Did you mean 'freeform'"),
        ({"model": "emoformer", "top_db": 20}, "top_db has no meaning"),
        ({"model": "fast", "n_mfcc": 20}, "n_mfcc has no meaning"),
        ({"model": "svm", "encoders": "openai/whisper-tiny"}, "encoders has no meaning"),
        ({"model": "fast", "encoders": "openai/whisper-tiny:3-5"}, "has the layers 1-4"),
        ({"model": "fast", "pooling": "neuron"}, "Did you mean 'neurons'"),
        ({"model": "svm", "protocol": "speaker-adapted"}, "cannot adapt"),
        ({"corpus": "three-corpora", "model": "emoformer-both"}, "has heard one of these"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"seed": None}, "seed must be a whole number"),
        ({"epochs": 2.5}, "epochs must be a whole number"),
        ({"batch_size": True}, "batch_size must be a whole number"),
        ({"learning_rate": "nan"}, "learning_rate must be a number above 0"),
        ({"quick": "maybe"}, "quick must be true or false"),
    ],
)
def test_a_bad_experiment_is_refused_at_once(settings, message):
    with pytest.raises(SerlibError, match=message):
        Experiment(**{"corpus": "emodb"} | settings)


def test_an_experiment_is_frozen_and_its_description_rebuilds_it():
    experiment = Experiment("ravdess", "bilstm-cnn", "kim-lee", features="rms,mfcc", top_db=25)
    assert Experiment(**experiment.describe()).describe() == experiment.describe()
    assert experiment.describe()["features"] == ["mfcc", "rms"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        experiment.seed = 1


def test_augmentation_is_emoformers_default_and_can_be_turned_off():
    assert Experiment("demo", "emoformer").describe()["augmentations"] == ["stretch", "pitch"]
    assert Experiment("demo", "cnn", "emoformer-text").applied_augmentations == ("stretch", "pitch")
    assert Experiment("demo", "cnn").applied_augmentations == ()
    plain = Experiment("demo", "emoformer", augmentations=None)
    assert Experiment(**plain.describe()).applied_augmentations == ()


def test_all_emotions_are_used_except_under_kim_lee():
    assert len(Experiment("ravdess").classes) == 8
    assert len(Experiment("ravdess", protocol="kim-lee").classes) == 6
