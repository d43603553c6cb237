import librosa
import numpy as np
import pytest
import soundfile

from serlib import audio
from serlib.errors import SerlibError

TONE = 0.5 * librosa.tone(440, sr=44_100, duration=1)


def test_samples_equal_those_of_an_independent_decoder(any_corpus):
    for file in any_corpus["file"].iloc[::25]:
        expected, expected_rate = librosa.load(file, sr=None)
        samples, rate = audio.load(file)
        assert rate == expected_rate
        np.testing.assert_array_equal(samples, expected)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"])
@pytest.mark.parametrize("channels", [1, 2, 8])
def test_channels_are_averaged_at_any_depth(tmp_path, subtype, channels):
    file = tmp_path / "prise é 1.WAV"
    soundfile.write(file, np.outer(TONE, np.linspace(1, 0.2, channels)), 44_100, subtype)
    expected = soundfile.read(file, always_2d=True)[0].mean(axis=1)
    np.testing.assert_allclose(audio.load(file)[0], expected, atol=1e-6)


@pytest.mark.parametrize("extension", ["wav", "flac", "mp3", "ogg"])
def test_resampling_keeps_pitch_and_length(tmp_path, extension):
    soundfile.write(tmp_path / f"tone.{extension}", TONE, 44_100)
    samples, rate = audio.load(tmp_path / f"tone.{extension}", sample_rate=16_000)
    assert len(samples) / rate == pytest.approx(1, abs=0.03)
    assert np.abs(np.fft.rfft(samples, rate)).argmax() == 440


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    with soundfile.SoundFile(file := tmp_path / "tagged.wav", "w", 44_100, 1) as recording:
        recording.title = "Gr??e"
        recording.write(TONE)
    expected = audio.load(file)[0]
    assert b"Gr??e" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"Gr??e", "Grüße".encode("cp1252")))
    np.testing.assert_array_equal(audio.load(file)[0], expected)


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050, 44_100])
def test_resampling_equals_librosas(any_corpus, rate):
    for file in any_corpus["file"].iloc[::50]:
        expected, _ = librosa.load(file, sr=rate)
        np.testing.assert_array_equal(audio.load(file, sample_rate=rate)[0], expected)


@pytest.mark.parametrize("extension", ["wav", "flac"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5])
def test_a_file_that_is_cut_short_is_refused(tmp_path, extension, kept):
    file = tmp_path / f"cut.{extension}"
    soundfile.write(file, TONE, 44_100)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(SerlibError, match=f"cut.{extension}"):
        audio.load(file)


@pytest.mark.parametrize("length", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_that_was_written_to_a_pipe_is_read_whole(tmp_path, length):
    soundfile.write(file := tmp_path / "piped.wav", TONE, 44_100)
    expected, content = audio.load(file)[0], bytearray(file.read_bytes())
    content[4:8] = content[40:44] = length.to_bytes(4, "little")
    file.write_bytes(content)
    np.testing.assert_array_equal(audio.load(file)[0], expected)
    assert audio.stated_seconds(file) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("frames", [{}, {"frame_length": 400, "hop_length": 80}])
def test_trimming_equals_librosas(any_corpus, frames):
    for file in any_corpus["file"].iloc[::25]:
        samples = audio.load(file)[0]
        expected, _ = librosa.effects.trim(samples, top_db=30, **frames)
        np.testing.assert_array_equal(audio.trim(samples, top_db=30, **frames), expected)


def test_a_stream_adds_up_to_the_whole_recording(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.tile(TONE, 5), 44_100)
    blocks = list(audio.stream(tmp_path / "long.flac", sample_rate=16_000))
    whole, _ = audio.load(tmp_path / "long.flac", sample_rate=16_000)
    assert len(blocks) > 3
    np.testing.assert_allclose(np.concatenate(blocks), whole, atol=1e-5)
    assert audio.stated_seconds(tmp_path / "long.flac") == 5


def test_trimming_removes_the_silence_around_a_sound():
    trimmed = audio.trim(np.pad(TONE, 30_000), top_db=30)
    assert len(TONE) <= len(trimmed) <= len(TONE) + 2 * 2048
