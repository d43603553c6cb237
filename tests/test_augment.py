import librosa
import numpy as np
import pytest

from serlib import audio, corpora
from serlib.augment import COPIES, Recording, with_copies

RATE = 16_000
EXPECTED = {"slower": (0.9, 0), "faster": (1.1, 0), "lower": (1, -2), "higher": (1, 2)}


@pytest.fixture
def speech(emodb):
    return audio.load(emodb["file"][100])[0]


@pytest.mark.parametrize("copy", EXPECTED)
def test_a_tone_gets_the_stated_duration_and_pitch(copy):
    tempo, semitones = EXPECTED[copy]
    result = COPIES[copy](Recording(librosa.tone(220, sr=RATE, duration=4), RATE))
    assert len(result) / RATE == pytest.approx(4 / tempo, abs=1e-3)
    hertz = np.abs(np.fft.rfft(result)).argmax() * RATE / len(result)
    assert 12 * np.log2(hertz / 220) == pytest.approx(semitones, abs=0.03)


@pytest.mark.parametrize("copy", EXPECTED)
def test_real_speech_gets_the_stated_pitch(speech, copy):
    def pitch(samples):
        hertz = librosa.yin(samples, fmin=70, fmax=500, sr=RATE, hop_length=128)
        level = librosa.feature.rms(y=samples, hop_length=128)[0]
        return np.median(hertz[level > level.max() / 3])

    change = 12 * np.log2(pitch(COPIES[copy](Recording(speech, RATE))) / pitch(speech))
    assert change == pytest.approx(EXPECTED[copy][1], abs=0.5)


@pytest.mark.parametrize("copy", EXPECTED)
def test_the_copies_equal_librosas(fading_vocoder, speech, copy):
    tempo, semitones = EXPECTED[copy]
    exact = speech.astype(np.float64)  # in float32, librosa's sum of phases loses two digits
    if semitones:
        expected = librosa.effects.pitch_shift(exact, sr=RATE, n_steps=semitones)
    else:
        expected = librosa.effects.time_stretch(exact, rate=tempo)
    np.testing.assert_allclose(COPIES[copy](Recording(speech, RATE)), expected, atol=1e-4)


@pytest.mark.parametrize("length", [1, 500, 30_000])
def test_silence_and_clicks_stay_finite(length):
    recording = Recording(np.r_[np.float32(1), np.zeros(length, np.float32)], RATE)
    assert all(np.isfinite(make(recording)).all() for make in COPIES.values())


def test_copies_follow_their_original_and_keep_its_labels():
    clips = corpora.load_clips("demo").head(2)
    table = with_copies(clips, ["pitch"])
    first = clips["clip"][0]
    assert table["clip"][:3].tolist() == [first, f"{first}+lower", f"{first}+higher"]
    assert table["recording"].tolist() == clips["clip"].repeat(3).tolist()
    assert table["emotion"].tolist() == clips["emotion"].repeat(3).tolist()
