"""Cutting a recording into segments of speech, a minute at a time."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from serlib import audio
from serlib.errors import SerlibError

MAX_HOURS = 4
# All in seconds.
HELD = 60  # of audio, before it is searched for speech
PAUSE = 0.4  # ends a segment
MARGIN = 0.5  # is kept on each side, as the clips of a corpus have some
FRAGMENT = 1.0  # of speech says too little alone, and joins a neighbour that its margin touches


class Segment(NamedTuple):
    """A stretch of speech, and where it starts and ends in the recording, in seconds."""

    start: float
    end: float
    samples: np.ndarray


def cut_at_pauses(file: str | Path, sample_rate: int, longest: float) -> Iterator[Segment]:
    """All the speech in a recording. What goes on for over ``longest`` seconds is cut as well."""
    _check_length(file, audio.stated_seconds(file))
    held, offset = np.zeros(0, np.float32), 0

    def segment(start: int, end: int) -> Segment:
        seconds = ((offset + start) / sample_rate, (offset + end) / sample_rate)
        return Segment(*seconds, held[start:end])

    for block in audio.stream(file, sample_rate=sample_rate):
        held = np.concatenate([held, block])
        if len(held) >= HELD * sample_rate:
            _check_length(file, (offset + len(held)) / sample_rate)  # a header may state none
            done = len(held) - 2 * sample_rate  # speech that comes this near the end may go on
            for start, end in find_speech(held, sample_rate, longest):
                if end <= done:
                    yield segment(start, end)
                else:
                    done = min(start, done)
            held, offset = held[done:], offset + done
    yield from (segment(*span) for span in find_speech(held, sample_rate, longest))


def find_speech(samples: np.ndarray, sample_rate: int, longest: float) -> list[tuple[int, int]]:
    """The first sample of each segment and the one after its last, by Silero's detector."""
    import silero_vad  # not sooner, as it sets torch's threads to one

    found = silero_vad.get_speech_timestamps_sequence(
        samples / (2 * np.abs(samples).max(initial=1e-9)),  # so that volume plays no part
        _detector(),
        threshold=0.35,  # its default of 0.5 passes over some shouts and murmurs
        sampling_rate=sample_rate,
        min_silence_duration_ms=1000 * PAUSE,
        speech_pad_ms=1000 * MARGIN,
        max_speech_duration_s=longest + 2 * MARGIN,
    )
    fragment, limit = ((seconds + MARGIN) * sample_rate for seconds in (FRAGMENT, longest))
    spans: list[tuple[int, int]] = []
    for start, end in ((each["start"], min(each["end"], len(samples))) for each in found):
        if spans and start - spans[-1][1] < sample_rate / 100:
            first = spans[-1][0]
            if min(start - first, end - start) < fragment and end - first <= limit:
                start, _ = spans.pop()
        spans.append((start, end))
    return [(start, end) for start, end in spans if not is_tone(samples[start:end], sample_rate)]


def is_tone(samples: np.ndarray, sample_rate: int) -> bool:
    """Whether nearly all the energy is at one pitch at a time, or in one spectrum throughout.

    The detector takes some hums and sirens for a voice, which is never so plain.
    """
    length = round(0.032 * sample_rate)
    emphasised = np.diff(samples, prepend=samples[0])  # so that a rumble does not hide a voice
    frames = emphasised[: len(samples) // length * length].reshape(-1, length)
    spectra = np.abs(np.fft.rfft(frames * np.hanning(length)))[:, :256]
    in_peaks = np.square(np.sort(spectra)[:, -5:]).sum()
    in_one_spectrum = np.square(spectra @ spectra.mean(0)).sum() / np.square(spectra.mean(0)).sum()
    return bool(max(in_peaks, in_one_spectrum) > 0.95 * np.square(spectra).sum())


@cache
def _detector() -> Any:
    import silero_vad

    return silero_vad.load_silero_vad(sequence=True)


def _check_length(file: str | Path, seconds: float) -> None:
    if seconds > 3600 * MAX_HOURS + 1:
        raise SerlibError(f"{file} is longer than the limit of {MAX_HOURS} hours. Split it.")
