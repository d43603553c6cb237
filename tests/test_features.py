from dataclasses import replace

import librosa
import numpy as np
import pytest
from librosa import feature

from serlib import audio, quoted
from serlib.corpora import load_clips
from serlib.features import FrontEnd, extract, extraction, kim_lee
from serlib.features.kim_lee import FEATURES, INPUTS, Clip


def plain_librosa(y, sr):
    mfcc = feature.mfcc(y=y, sr=sr, n_mfcc=13)
    return {
        "mfcc": mfcc,
        "delta": feature.delta(mfcc),
        "delta2": feature.delta(mfcc, order=2),
        "chroma": feature.chroma_stft(y=y, sr=sr),
        "contrast": feature.spectral_contrast(y=y, sr=sr),
        "centroid": feature.spectral_centroid(y=y, sr=sr),
        "bandwidth": feature.spectral_bandwidth(y=y, sr=sr),
        "flatness": feature.spectral_flatness(y=y),
        "rolloff": feature.spectral_rolloff(y=y, sr=sr),
        "rms": feature.rms(y=y),
        "zcr": feature.zero_crossing_rate(y),
    }


def test_features_equal_the_plain_librosa_calls(any_corpus):
    clips = any_corpus.sample(12, random_state=0)
    front_end = replace(FrontEnd.of(clips["corpus"].iloc[0]), features=tuple(FEATURES))
    ours = extract(clips, front_end, ["means", "spectrogram"])
    for row, file in enumerate(clips["file"]):
        y, sr = librosa.load(file, sr=None)
        y, _ = librosa.effects.trim(y, top_db=front_end.top_db)
        expected = plain_librosa(y, sr)
        spectrum = Clip(audio.load(file)[0], front_end).whole
        for name, compute in FEATURES.items():
            np.testing.assert_allclose(compute(spectrum), expected[name], rtol=1e-4, err_msg=name)
        means = np.concatenate([frames.mean(axis=1) for frames in expected.values()])
        np.testing.assert_allclose(ours["means"][row], means, rtol=1e-4, atol=1e-6)
        fixed = librosa.util.fix_length(y, size=int(front_end.seconds * sr))
        mel = librosa.power_to_db(feature.melspectrogram(y=fixed, sr=sr), ref=np.max)
        np.testing.assert_allclose(ours["spectrogram"][row], mel, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("corpus", "n_means"), [("emodb", 38), ("ravdess", 37)])
def test_shapes_equal_the_papers(corpus, n_means):
    inputs = extract(load_clips("demo").head(2), FrontEnd.of(corpus), ["spectrogram", "means"])
    assert inputs["spectrogram"].shape[1:] == quoted.KIM_LEE_SPECTROGRAM_SHAPE[corpus]
    assert inputs["means"].shape[1:] == (n_means,)


def test_a_clip_trimmed_to_almost_nothing_still_has_finite_features():
    front_end = FrontEnd(top_db=0.01, features=tuple(FEATURES))
    inputs = extract(load_clips("demo").head(2), front_end, list(INPUTS))
    assert all(np.isfinite(x).all() for x in inputs.values())


def test_features_are_computed_once_unless_settings_change_or_the_cache_is_damaged(
    own_cache, monkeypatch
):
    decoded = []
    monkeypatch.setattr(kim_lee, "Clip", lambda *args: decoded.append(args) or Clip(*args))
    clips = load_clips("demo").head(3)
    first = extract(clips, FrontEnd(), ["means"])["means"]
    extract(clips, FrontEnd(), ["means"])
    assert len(decoded) == 3

    entry, _, _ = (own_cache / "features").iterdir()
    whole = entry.read_bytes()
    flipped = whole[:250] + bytes([whole[250] ^ 1]) + whole[251:]
    for damaged in (flipped, whole[:200], b"", b"text"):
        entry.write_bytes(damaged)
        np.testing.assert_array_equal(extract(clips, FrontEnd(), ["means"])["means"], first)
    assert len(decoded) == 3 + 4

    assert not np.array_equal(extract(clips, FrontEnd(top_db=10), ["means"])["means"], first)


def test_features_are_the_same_to_the_bit_however_many_jobs_computed_them(tmp_path, monkeypatch):
    clips = load_clips("demo").head(6)
    monkeypatch.setattr(extraction, "SECONDS_WORTH_A_PROCESS", 0)
    results = []
    for jobs in (1, 2):
        monkeypatch.setenv("SERLIB_CACHE", str(tmp_path / str(jobs)))
        results.append(extract(clips, FrontEnd(), list(INPUTS), jobs=jobs))
    np.testing.assert_equal(*results)
