import numpy as np
import pytest
from scipy import fft, signal

from serlib import audio, conditions
from serlib.evaluation import split
from serlib.experiment import Experiment

RATE = 16_000
HISS = np.random.default_rng(0).normal(0, 0.1, 2 * RATE).astype("float32")


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2))


@pytest.mark.parametrize(("severity", "ratio"), [(0, 25), (0.5, 15), (1, 5)])
def test_noise_is_at_the_stated_level(severity, ratio):
    added = conditions.noise(HISS, RATE, severity) - HISS
    assert decibels(HISS) - decibels(added) == pytest.approx(ratio, abs=0.1)


def test_reverberation_fades_by_60_db_in_half_a_second():
    tail = conditions.reverberation(signal.unit_impulse(RATE), RATE)
    assert np.sum(tail[1:] ** 2) == pytest.approx(tail[0] ** 2, rel=0.02)
    assert decibels(tail[1:801]) - decibels(tail[4001:4801]) == pytest.approx(30, abs=1.5)


def test_a_telephone_keeps_only_its_band():
    hertz, before = signal.welch(HISS, RATE)
    gain = 10 * np.log10(signal.welch(conditions.telephone(HISS, RATE), RATE)[1] / before)
    assert np.abs(gain[(hertz > 500) & (hertz < 3000)]).max() < 1
    assert gain[(hertz > 4200) | (hertz == 62.5)].max() < -20


@pytest.mark.parametrize("rate", [RATE, 48_000])
def test_coding_keeps_the_speech_in_time_but_not_its_samples(emodb, rate):
    speech = audio.load(emodb["file"][0], sample_rate=rate)[0]
    coded = conditions.coding(speech, rate)
    assert len(coded) == pytest.approx(len(speech), abs=0.02 * rate)
    assert 0.5 < np.corrcoef(speech[:rate], coded[:rate])[0, 1] < 0.99


def test_a_degraded_copy_does_not_turn_on_how_a_fourier_transform_rounds(emodb, monkeypatch):
    recordings = [audio.load(file)[0] for file in emodb["file"][:30]]
    expected = [conditions.degraded(samples, RATE) for samples in recordings]

    def last_bit_off(transform):
        def rounded(*args, **kwargs):
            spectrum = transform(*args, **kwargs)
            return spectrum * (1 + np.finfo(spectrum.dtype).eps)

        return rounded

    for library, name in ((np.fft, "rfft"), (fft, "rfftn")):
        monkeypatch.setattr(library, name, last_bit_off(getattr(library, name)))
    for samples, copy in zip(recordings, expected, strict=True):
        np.testing.assert_allclose(conditions.degraded(samples, RATE), copy, atol=1e-4)


def test_a_recording_always_gets_the_same_degraded_copy_and_others_get_other_kinds(monkeypatch):
    np.testing.assert_array_equal(conditions.degraded(HISS, RATE), conditions.degraded(HISS, RATE))
    monkeypatch.setattr(conditions, "SHARES", {lambda x, *_: 0 * x: 0.4})
    copies = [conditions.degraded(HISS[n:], RATE) for n in range(100)]
    assert np.mean([not copy.any() for copy in copies]) == pytest.approx(0.4, abs=0.12)
    spectra = 10 * np.log10([signal.welch(copy, RATE)[1] for copy in copies if copy.any()])
    assert 10 < np.std(spectra[:, -5] - spectra[:, 2]) < 20  # the tilt of the microphone, in dB


def test_test_conditions_are_sides_of_their_own_and_never_trained_on():
    clips, folds = split(Experiment("demo", "fast", "speaker-conditions", augmentations="degrade"))
    for fold in folds:
        train, test = clips.iloc[fold.train], clips.iloc[fold.predict["test"]]
        assert set(train["copy"]) == {"original", "degraded"}
        assert set(train["speaker"]).isdisjoint(test["speaker"])
        for name in conditions.CONDITIONS:
            assert list(clips["clip"].iloc[fold.predict[name]]) == list(test["clip"] + f"+{name}")
