import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from serlib import audio
from serlib.cli import main
from serlib.corpora import load_clips
from serlib.encoders.miniatures import miniature
from serlib.errors import SerlibError
from serlib.evaluation import split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware
from serlib.recognition import saved
from serlib.recognition.fitting import fit, train
from serlib.recognition.prediction import predict
from serlib.recognition.recogniser import Recogniser
from serlib.recognition.saved import SavedModel

TWO = ("anger", "sadness")
RELEASED = Path(__file__).parent / "format-1"


def small(model):
    settings = {"encoders": miniature("whisper")} if model == "fast" else {"epochs": 1}
    return Experiment("demo", model, emotions=TWO, augmentations=None, **settings)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("model", ["fast", "svm", "bilstm-cnn", "emoformer-both"])
def test_a_saved_model_is_the_one_that_evaluation_would_fit(model, tmp_path):
    experiment, hardware = small(model), Hardware.choose(folds=1)
    clips, (fold, *_) = split(experiment)
    fold = replace(fold, train=np.setdiff1d(clips.index, fold.predict["test"]), stop=None)
    inputs = extract(clips, experiment.front_end, experiment.inputs, hardware=hardware)
    tables = fit_fold(experiment, clips, inputs, fold, 1, hardware)
    fit(experiment, load_clips("demo", TWO).iloc[fold.train]).save(tmp_path)

    loaded = SavedModel.load(tmp_path)
    recogniser, files = Recogniser(loaded, hardware), clips["file"].iloc[fold.predict["test"]]
    found = [recogniser.hear(audio.load(file)[0])[0] for file in files]
    expected = tables["predictions"].filter(like="p_").to_numpy(float) ** loaded.arrays["power"]
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=0.01)


def test_moved_to_another_folder_and_process_it_gives_the_same_probabilities(own, tmp_path):
    manifest = own()
    model = train(Experiment(manifest, encoders=miniature("whisper")), tmp_path / "model")
    files = load_clips("demo")["file"].iloc[-3:].tolist()
    before = list(predict(files, model))
    moved = (tmp_path / "model").rename(tmp_path / "elsewhere")
    shutil.rmtree(Path(manifest).parent)
    command = [sys.executable, "-c", "from serlib.cli import main; main()", "predict", "--json"]
    printed = subprocess.check_output([*command, *files, "--model", "."], cwd=moved)
    assert [json.loads(line) for line in printed.splitlines()] == before
    assert before[0]["probabilities"].keys() == {"anger", "disgust", "fear"}
    assert "My Corpus" not in (moved / "model.json").read_text()


def test_a_copy_of_the_encoder_is_accepted_and_another_is_not(whisper_tiny, tmp_path):
    model, files = fit(small("fast"), load_clips("demo", TWO)), load_clips("demo")["file"][:1]
    copy = shutil.copytree(miniature("whisper"), tmp_path / "copy")
    assert [*predict(files, model, encoders=[copy])] == [*predict(files, model)]
    with pytest.raises(SerlibError, match="these weights differ"):
        predict(files, model, encoders=[whisper_tiny])


@pytest.mark.parametrize("name", ["thesis.tex", "model.json"])
def test_a_folder_that_is_no_model_is_never_written_to(name, tmp_path, capsys):
    (tmp_path / name).write_text("{}")
    for out in (tmp_path, tmp_path / name):
        assert main(["train", "demo", "--model", "svm", "--out", str(out)]) == 1
        assert "is not a serlib model" in capsys.readouterr().err
    assert contents(tmp_path) == {name: b"{}"}


def test_a_failed_run_leaves_the_old_model_and_a_good_one_replaces_only_it(tmp_path, monkeypatch):
    train(small("svm"), tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)

    def fail(*_, **__):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_text", fail)
        train(small("logistic"), tmp_path)
    assert before.items() <= contents(tmp_path).items()
    assert SavedModel.load(tmp_path).model == "svm"

    train(replace(small("logistic"), emotions=("fear", "neutral")), tmp_path)
    assert SavedModel.load(tmp_path).emotions == ["fear", "neutral"]
    assert len(contents(tmp_path)) == 3
    assert contents(tmp_path)["notes.txt"] == b"mine"


def test_a_damaged_or_newer_or_absent_model_says_so(tmp_path, monkeypatch):
    with pytest.raises(SerlibError, match="holds no serlib model"):
        SavedModel.load(tmp_path)
    train(small("svm"), tmp_path)
    (weights,) = tmp_path.glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    with pytest.raises(SerlibError, match="damaged"):
        SavedModel.load(tmp_path)
    monkeypatch.setattr(saved, "FORMAT_VERSION", 0)
    with pytest.raises(SerlibError, match="newer serlib"):
        SavedModel.load(tmp_path)


@pytest.mark.parametrize("name", ["fast", "svm", "lstm"])
def test_a_model_of_format_1_still_predicts_what_it_did(name, whisper_tiny):
    """These files are never made again: they stand for the models that users have."""
    expected = json.loads((RELEASED / "probabilities.json").read_text())[name]
    recogniser = Recogniser(SavedModel.load(RELEASED / name), Hardware())
    files = load_clips("demo").set_index("clip")["file"][[*expected]]
    found = [recogniser.hear(audio.load(file)[0])[0] for file in files]
    np.testing.assert_allclose(found, [*expected.values()], atol=0.005)
