"""EARS, CREMA-D, and the stand-ins that are joined from short clips."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from generated import as_wav, zipped

from serlib import audio, corpora
from serlib.corpora import CREMAD, CREMAD_LONG, EARS, RAVDESS_LONG, load_clips
from serlib.corpora.demo import write_like_ears
from serlib.environment import data_folder
from serlib.errors import SerlibError, TooFewClips
from serlib.evaluation import split
from serlib.experiment import Experiment


def test_p011_has_the_23_emotions_and_its_title_counts_its_speakers(p011):
    assert tuple(p011["emotion"]) == EARS.emotions
    assert {"ecstasy", "embarrassment"} < set(EARS.emotions)
    assert [len(chosen) for chosen in EARS.emotion_sets] == [5, 7, 10, 23]
    assert corpora.title(p011["corpus"][0]) == "EARS sentences (1 speaker)"


def test_a_zip_as_released_equals_the_extracted_folder(p011, empty_data):
    members = {f"p011/{Path(file).stem}.wav": as_wav(file, "FLOAT") for file in p011["file"]}
    (empty_data / "ears").mkdir(parents=True)
    archive = empty_data / "ears" / "p011.zip"
    archive.write_bytes(zipped(members | {"p011/rainbow_01_loud.wav": b"other speech"}))
    assert load_clips("ears-sentences").drop(columns="file").equals(p011.drop(columns="file"))

    shutil.unpack_archive(archive, empty_data / "ears" / "p011")  # both at once, and nested
    assert load_clips("ears-sentences").drop(columns="file").equals(p011.drop(columns="file"))

    archive.write_bytes(archive.read_bytes()[:100_000])
    with pytest.raises(SerlibError, match=r"p011\.zip is cut short"):
        load_clips("ears-sentences")


def test_freeform_is_the_default_and_is_never_replaced_by_sentences(p011, empty_data):
    shutil.copytree(Path(p011["file"][0]).parent, empty_data / "ears" / "p011")
    with pytest.raises(SerlibError, match=r"serlib fetch ears`.*task sentences"):
        split(Experiment("ears", "emoformer"))
    assert Experiment("ears", task="Sentences").corpus == "ears-sentences"


def test_a_part_of_ears_is_allowed_but_a_damaged_recording_is_named(empty_data):
    write_like_ears(empty_data / "ears", 2)
    assert corpora.title(load_clips("ears")["corpus"][0]) == "EARS (2 speakers)"
    for file in empty_data.rglob("emo_pain_*"):
        file.unlink()
    with pytest.raises(TooFewClips, match="no clip of pain"):
        split(Experiment("ears", "emoformer", "emoformer-text"))
    (empty_data / "ears/p002/emo_fear_freeform.wav").write_bytes(b"")
    with pytest.raises(SerlibError, match=r"not audio \(p002/emo_fear_freeform\.wav\)"):
        load_clips("ears")


def test_cremads_silent_clip_is_left_out_and_its_labels_are_read(cremad_sample):
    assert "1076_mti_sad_xx" not in set(cremad_sample["clip"])
    assert set(cremad_sample["emotion"]) == set(CREMAD.emotions)
    assert CREMAD.read_name(Path("1040_ITH_SAD_X.wav")).clip == "1040_ith_sad_xx"
    published = pd.read_csv(data_folder() / "cremad-sample" / "VideoDemographics.csv")
    ours = [CREMAD.sex_of(str(n)) for n in published["ActorID"]]
    assert ours == published["Sex"].str.lower().tolist()


def test_every_emotion_of_a_speaker_is_joined_from_the_same_sentences(cremad_sample, ravdess):
    for stand_in, clips, sentence, count in (
        (CREMAD_LONG, cremad_sample, slice(5, 8), 6),
        (RAVDESS_LONG, ravdess, slice(9, 17), 4),  # intensity, sentence and take
    ):
        parts = stand_in.parts(clips)
        said = parts["clip"].str[sentence].groupby([parts["speaker"], parts["emotion"]]).agg(tuple)
        assert len(said) == clips["speaker"].nunique() * len(stand_in.emotions)
        assert set(said.map(len)) == {count}
        assert set(said.map(frozenset).groupby("speaker").nunique()) == {1}
        assert said.groupby("speaker").nunique().min() > 1  # but in other orders
    assert not CREMAD_LONG.parts(cremad_sample)["clip"].str.contains("ieo|1006_tie").any()


def test_ravdess_long_is_its_parts_end_to_end_and_is_mended_if_damaged(ravdess):
    clips = load_clips("ravdess-long")
    assert set(clips["corpus"]) == {"ravdess-long"}
    assert clips["seconds"].mean() == pytest.approx(15, abs=1)
    parts = RAVDESS_LONG.parts(ravdess).query("speaker == '01' and emotion == 'calm'")
    joined = [soundfile.read(file, always_2d=True)[0].mean(axis=1) for file in parts["file"]]
    file = clips.set_index("clip").loc["01-calm", "file"]
    np.testing.assert_array_equal(audio.load(file)[0], np.concatenate(joined))
    Path(file).write_bytes(b"")
    assert load_clips("ravdess-long").equals(clips)
