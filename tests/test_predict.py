"""`serlib predict` with the shipped model."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from huggingface_hub.constants import HF_HUB_CACHE

from serlib import audio
from serlib.cli import main
from serlib.corpora import load_clips
from serlib.environment import results_folder
from serlib.recognition.prediction import predict
from serlib.recognition.printing import print_table
from serlib.recognition.recogniser import doubts

RATE = 16_000


@pytest.fixture
def inbox(emodb, whisper_base, tmp_path):
    """A call with anger and then sadness, a damaged file, silence, and a clip in a subfolder."""
    anger, sadness = emodb.groupby("emotion")["file"].first()[["anger", "sadness"]]
    call = np.concatenate([np.pad(audio.load(file)[0], RATE) for file in (anger, sadness)])
    audio.save(tmp_path / "=call é.M4A", call, RATE, codec="aac")
    (tmp_path / "damaged.wav").write_text("no audio")
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    (tmp_path / "sub").mkdir()
    shutil.copy(sadness, tmp_path / "sub" / "\x1b[2Jsad.flac")
    (tmp_path / "notes.txt").write_text("passed over")
    return tmp_path


def test_a_bad_file_gets_its_own_error_and_the_rest_are_done_in_order(inbox, capsys):
    (inbox / "empty").mkdir()
    assert main(["predict", "gone.wav", str(inbox), str(inbox / "empty"), "--json"]) == 1
    output = capsys.readouterr()
    gone, call, damaged, silence, sad, empty = map(json.loads, output.out.splitlines())
    assert [result.keys() for result in (gone, damaged, empty)] == [{"file", "error"}] * 3
    assert output.err.count("\n") == 3
    assert "No such file" in gone["error"]
    assert (silence["emotion"], silence["segments"], sad["emotion"]) == (None, [], "sadness")
    assert [segment["emotion"] for segment in call["segments"]] == ["anger", "sadness"]
    lengths = [segment["end"] - segment["start"] for segment in call["segments"]]
    each = pd.DataFrame(segment["probabilities"] for segment in call["segments"])
    expected = np.average(each, axis=0, weights=lengths)
    np.testing.assert_allclose([*call["probabilities"].values()], expected, atol=0.005)
    assert sum(call["probabilities"].values()) == pytest.approx(1)
    assert main(["predict", str(inbox / "silence.wav")]) == 0


def test_the_table_and_the_csv_keep_names_as_text(inbox, capsys, monkeypatch):
    monkeypatch.chdir(inbox)
    main(["predict", "."])
    table = capsys.readouterr().out
    firsts = [line.split("  ")[0] for line in table.splitlines()[2:]]
    assert firsts == ["anger", "sadness", "error", "no speech", "sadness"]
    assert "\x1b" not in table
    main(["predict", "=call é.M4A", "damaged.wav", "--csv"])
    rows = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert rows["file"].tolist() == ["'=call é.M4A"] * 3 + ["damaged.wav"]
    assert rows["segment"].tolist() == ["all", "1", "2", "all"]
    assert rows["error"].notna().tolist() == [False, False, False, True]


def test_a_recording_that_was_not_trained_on_keeps_its_emotion_in_any_form(
    emodb, p011, whisper_base, tmp_path
):
    """EARS is a corpus, and boredom an emotion, that the shipped model never heard."""
    files = [*p011["file"], *emodb.query("emotion == 'boredom'")["file"][::3]]
    codecs = {"mp3": ("libmp3lame", 44_100), "m4a": ("aac", 44_100), "webm": ("libopus", 48_000)}
    forms = []
    for number, file in enumerate(files):
        samples, rate = audio.load(file)
        (folder := tmp_path / str(number)).mkdir()
        for extension, (codec, new_rate) in codecs.items():
            resampled, _ = audio.load(file, sample_rate=new_rate)
            audio.save(folder / f"a.{extension}", resampled, new_rate, codec=codec, bit_rate=64_000)
        stereo = np.tile(audio.load(file, sample_rate=44_100)[0], (2, 1)).T
        soundfile.write(folder / "stereo.wav", stereo, 44_100)
        soundfile.write(folder / "half.wav", samples / 2, rate)
        soundfile.write(folder / "silence.wav", np.pad(samples, 2 * rate), rate)
        forms += [file, folder]
    found = np.reshape([result["emotion"] for result in predict(forms)], (len(files), 7))
    assert None not in found
    assert (found[:, 1:] == found[:, :1]).mean() >= 0.95


def test_a_delay_of_a_few_milliseconds_hardly_moves_the_probabilities(p011, whisper_base, tmp_path):
    """An M4A file often starts late, by its codec's delay."""
    files = []
    for file in p011["file"][:12]:
        samples = audio.load(file, sample_rate=RATE)[0][: 4 * RATE]
        for delay in (0, 190):
            files.append(tmp_path / f"{len(files)}.wav")
            soundfile.write(files[-1], np.pad(samples, (delay, 0)), RATE)
    found = pd.DataFrame(result["probabilities"] for result in predict(files)).to_numpy()
    assert np.median(np.abs(found[::2] - found[1::2]).max(axis=1)) < 0.01


def test_speech_unlike_any_in_training_is_unfamiliar(emodb, whisper_base, tmp_path):
    samples, _ = audio.load(emodb["file"][20])
    soundfile.write(tmp_path / "squeaky.wav", samples, 2 * RATE)
    usual, squeaky = predict([emodb["file"][20], tmp_path / "squeaky.wav"])
    assert ("unfamiliar" in usual["doubts"], "unfamiliar" in squeaky["doubts"]) == (False, True)


def test_the_smallest_corpus_that_the_model_learnt_from_is_familiar(emodb, whisper_base):
    learnt = emodb[emodb["emotion"] != "boredom"].sample(60, random_state=0)
    assert sum("unfamiliar" in result["doubts"] for result in predict(learnt["file"])) <= 3


@pytest.mark.parametrize(
    ("probabilities", "weak"),
    [([0.45, 0.2, 0.2, 0.15], True), ([0.55, 0.45], True), ([0.55, 0.3, 0.15], False)],
)
def test_a_low_probability_or_a_small_lead_is_weak(probabilities, weak):
    assert doubts(np.array(probabilities), 0.9) == ["weak"] * weak


def test_the_siblings_marked_predictions_are_wrong_more_often():
    (file,) = results_folder().glob("*_sibling_trial_*/table.parquet")
    table = pd.read_parquet(file).query("form == 'Original'")
    right = (table["emotion"] == table["predicted"]).groupby(
        [table["origin"], table["doubts"] != ""]
    )
    assert (right.mean().unstack().diff(axis="columns")[True] < -0.1).tolist() == [True] * 3


def run_alone(program, **variables):
    command = [sys.executable, "-c", f"import sys; from serlib.cli import main; {program}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_with_no_network_one_line_names_the_encoder_and_how_to_supply_it(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = run_alone("sys.exit(main(['predict', 'a.wav', 'b.wav']))", **offline)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "hf download openai/whisper-base" in line
    assert "--encoders" in line


def test_a_first_prediction_waits_for_no_library_that_it_does_not_use(whisper_base):
    slow = "{'pandas', 'scipy', 'sklearn', 'numba', 'transformers'}"
    file = load_clips("demo")["file"][0]
    done = run_alone(f"main(['predict', {file!r}]); print({slow} & set(sys.modules))")
    assert (done.stdout.splitlines()[-1], done.stderr) == ("set()", "")


def test_a_prediction_starts_no_telemetry(inbox, tmp_path):
    """ONNX Runtime's begins by saving a device id. It keeps quiet if it sees a CI's variables."""
    home = tmp_path / "home"
    home.mkdir()
    variables = {"HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}
    command = [Path(sys.executable).with_name("serlib"), "predict", inbox / "sub"]
    subprocess.run(command, env=variables, check=True)
    assert [file for file in home.rglob("*") if file.is_file()] == []


def test_the_table_lines_up_for_labels_in_a_wide_script(capsys):
    emotions = ["悲しみ", "joy"]
    results = [{"file": "a", "emotion": name, "probabilities": {name: 1}} for name in emotions]
    print_table(results, emotions)
    _, wide, narrow = capsys.readouterr().out.splitlines()
    assert wide.index("%") + len("悲しみ") == narrow.index("%")
