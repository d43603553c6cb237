from pathlib import Path

import numpy as np
import pytest
import soundfile

from serlib import corpora, quoted
from serlib.corpora import demo, load_clips
from serlib.errors import SerlibError
from serlib.protocols import KIM_LEE_EMOTIONS


def without_files(clips):
    return clips.drop(columns="file").to_dict("list")


def test_counts_equal_the_papers_table_1(emodb, ravdess):
    for name in ("emodb", "ravdess"):
        counts = load_clips(name, KIM_LEE_EMOTIONS)["emotion"].value_counts()
        assert counts.to_dict() == quoted.KIM_LEE_TABLE_1[name].to_dict()


def test_speakers_are_half_women_and_keep_their_leading_zero(emodb, ravdess):
    assert emodb.groupby("sex")["speaker"].nunique().to_dict() == {"female": 5, "male": 5}
    assert ravdess.groupby("sex")["speaker"].nunique().to_dict() == {"female": 12, "male": 12}
    assert (emodb["speaker"][0], ravdess["speaker"][0]) == ("03", "01")


def test_emodb_as_wav_in_other_folders_and_case_is_the_same_corpus(emodb, empty_data):
    folder = empty_data / "emodb" / "download" / "wav"
    folder.mkdir(parents=True)
    for file in map(Path, emodb["file"]):
        samples, rate = soundfile.read(file, dtype="int16")
        soundfile.write(folder / f"{file.stem.upper()}.WAV", samples, rate)
    (folder / "._03a01Fa.wav").write_text("a resource fork from macOS")
    (folder / "03a01Fa.silb").write_text("syllable labels")
    clips = load_clips("emodb")
    assert without_files(clips) == without_files(emodb)
    assert set(clips["corpus"]) == {"emodb"}


def test_ravdess_with_every_file_twice_and_song_is_the_same_corpus(ravdess, empty_data):
    folder = empty_data / "ravdess"
    (folder / "audio_speech_actors_01-24").mkdir(parents=True)
    for file in map(Path, ravdess["file"]):
        (folder / file.name).symlink_to(file)
        (folder / "audio_speech_actors_01-24" / file.name).symlink_to(file)
    (folder / f"03-02{file.name[5:]}").symlink_to(file)
    assert without_files(load_clips("ravdess")) == without_files(ravdess)


def test_every_problem_is_reported_in_one_line(emodb_copy):
    missing, pointer, silent, resampled, twice = emodb_copy[:5]
    missing.unlink()
    pointer.write_text("version https://git-lfs.github.com/spec/v1")
    soundfile.write(silent, np.zeros(16_000), 16_000)
    soundfile.write(resampled, soundfile.read(resampled)[0], 22_050)
    soundfile.write(twice.with_suffix(".WAV"), soundfile.read(twice)[0][:8000], 16_000)
    with pytest.raises(SerlibError) as error:
        load_clips("emodb")
    message = str(error.value)
    assert "\n" not in message
    assert "534 clips instead of 535" in message
    assert f"not audio ({pointer.name})" in message
    assert f"silent ({silent.name})" in message
    assert f"not at 16000 Hz ({resampled.name})" in message
    assert f"twice with different audio ({twice.stem}" in message


def test_an_edited_clip_makes_the_corpus_an_altered_one(emodb_copy):
    assert corpora.title(load_clips("emodb")["corpus"][0]) == "Emo-DB"
    soundfile.write(emodb_copy[0], soundfile.read(emodb_copy[0])[0] / 2, 16_000)
    assert corpora.title(load_clips("emodb")["corpus"][0]) == "Emo-DB (altered audio)"


def test_demo_stands_in_during_a_build_and_at_no_other_time(empty_data, monkeypatch):
    with pytest.raises(SerlibError, match="serlib fetch ravdess"):
        load_clips("ravdess")
    monkeypatch.setenv("SERLIB_BUILD", "read")
    assert set(load_clips("ravdess")["corpus"]) == {"demo"}


def test_demo_is_seeded():
    first, again, other = (demo.synthesise(0, "fear", n, sample_rate=8000) for n in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_damaged_demo_clip_is_made_again(own_cache):
    before = load_clips("demo")
    Path(before["file"][0]).write_bytes(b"")
    assert load_clips("demo").equals(before)
