import numpy as np
import pytest
import soundfile
from scipy import signal

from serlib import audio
from serlib.errors import SerlibError
from serlib.recognition import speech
from serlib.recognition.speech import cut_at_pauses, find_speech

RATE = 16_000
TIME = np.arange(4 * RATE) / RATE
HISS = np.random.default_rng(0).normal(size=len(TIME))
NO_SPEECH = {
    "silence": 0 * TIME,
    "white noise": HISS,
    "rumble": signal.lfilter([1], [1, -0.99], HISS),
    "tone": np.sin(2 * np.pi * 440 * TIME),
    "tremolo": np.sin(2 * np.pi * 200 * TIME) * (1 + np.sin(8 * np.pi * TIME)),
    "sweep": signal.chirp(TIME, 100, 10, 3000),
    "hum": sum(np.sin(2 * np.pi * 120 * n * TIME) / n for n in (1, 2, 3, 4)),
    "buzz": signal.sawtooth(2 * np.pi * 150 * TIME),
    "one sample": np.ones(1),
}


@pytest.mark.parametrize("name", NO_SPEECH)
@pytest.mark.parametrize("silence", [0, RATE])
def test_silence_noise_and_tones_are_no_speech(name, silence):
    assert find_speech(np.pad(NO_SPEECH[name], silence).astype("float32"), RATE, 10) == []


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_every_utterance_of_a_long_recording_lies_in_a_segment_of_its_own(ravdess, rate, tmp_path):
    files = ravdess["file"].sample(45, random_state=0)
    clips = [audio.load(file, sample_rate=RATE)[0] for file in files]
    clips = [clip / np.abs(clip).max() / (2, 30)[n % 2] for n, clip in enumerate(clips)]
    soundfile.write(tmp_path / "long.flac", np.concatenate(clips), RATE)
    edges = np.cumsum([0, *map(len, clips)]) / RATE
    assert edges[-1] > 2 * speech.HELD

    segments = list(cut_at_pauses(tmp_path / "long.flac", rate, 10))
    whole, _ = audio.load(tmp_path / "long.flac", sample_rate=rate)
    assert len(segments) == len(clips)
    for (start, end, samples), clip, offset in zip(segments, clips, edges, strict=False):
        energy = np.cumsum(clip**2) / np.sum(clip**2)
        first, last = offset + np.searchsorted(energy, (0.05, 0.95)) / RATE  # a breath is no speech
        assert offset - 0.5 < start < first < last < end < offset + len(clip) / RATE + 0.5
        np.testing.assert_allclose(
            samples, whole[round(start * rate) : round(end * rate)], atol=1e-4
        )


def test_speech_with_no_pause_is_cut_and_none_of_it_is_lost(emodb, tmp_path):
    clips = [audio.trim(audio.load(file)[0], top_db=20) for file in emodb["file"][:60]]
    soundfile.write(tmp_path / "long.wav", whole := np.concatenate(clips), RATE)
    starts, ends, _ = zip(*cut_at_pauses(tmp_path / "long.wav", RATE, 10), strict=True)
    lengths = np.subtract(ends, starts)
    assert len(whole) > 2 * speech.HELD * RATE
    assert lengths.max() <= 10 + 2 * speech.MARGIN
    assert np.all(np.less_equal(ends[:-1], starts[1:]))
    assert lengths.sum() > 0.99 * len(whole) / RATE


def test_a_recording_past_the_limit_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "day.wav", np.zeros(5 * 3600 * 10), 10)
    monkeypatch.delattr(audio, "stream")
    with pytest.raises(SerlibError, match="limit of 4 hours"):
        next(cut_at_pauses(tmp_path / "day.wav", RATE, 10))
