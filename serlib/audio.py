"""Decoding, encoding and trimming. Explained in the chapter "The corpora"."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr
from av.container import InputContainer

from serlib.errors import SerlibError


def load(file: str | Path, *, sample_rate: int | None = None) -> tuple[np.ndarray, int]:
    """Decode a recording to mono.

    Parameters
    ----------
    file
        Any container and codec that FFmpeg reads. The path may lead into a zip, as
        ``p001.zip/p001/emo_anger_freeform.wav`` does.
    sample_rate
        Resample to this rate. By default the file's own rate is kept.

    Returns
    -------
    samples : np.ndarray [shape=(n,), dtype=float32]
        The mean of the channels, with full scale at 1.
    sample_rate : int
    """
    blocks, rates = zip(*_decode(file), strict=True)
    samples = np.concatenate(blocks)
    if sample_rate is None or sample_rate == rates[0]:
        return samples, rates[0]
    resampled = soxr.resample(samples, rates[0], sample_rate)
    length = math.ceil(len(samples) * (sample_rate / rates[0]))  # as librosa.resample has it
    return np.pad(resampled, (0, 1))[:length], sample_rate


def stream(file: str | Path, *, sample_rate: int) -> Iterator[np.ndarray]:
    """The same samples a few seconds at a time, for a recording that is too long to hold."""
    resampler = None
    for block, rate in _decode(file):
        resampler = resampler or soxr.ResampleStream(rate, sample_rate, num_channels=1)
        yield resampler.resample_chunk(block)
    assert resampler
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def stated_seconds(file: str | Path) -> float:
    """The length that a file's header states, or 0. This decodes nothing."""
    with _media(file) as media:
        return (media.duration or 0) / av.time_base


def save(
    file: str | Path, samples: np.ndarray, sample_rate: int, *, codec: str, bit_rate: int = 32_000
) -> None:
    """Encode mono samples with one of FFmpeg's codecs, at ``bit_rate`` if it is a lossy one."""
    with av.open(file, "w") as media:
        stream = media.add_stream(codec, sample_rate, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = sample_rate
        media.mux([*stream.encode(frame), *stream.encode(None)])  # type: ignore[union-attr, arg-type]


def trim(
    samples: np.ndarray, *, top_db: float, frame_length: int = 2048, hop_length: int = 512
) -> np.ndarray:
    """Cut the start and end that are more than ``top_db`` decibels below the loudest frame.

    This is ``librosa.effects.trim``, whose import would double the wait for a first prediction.
    """
    so_far = np.cumsum(np.pad(np.square(samples, dtype=np.float64), frame_length // 2))
    so_far = np.concatenate([[0], so_far])
    energy = so_far[frame_length::hop_length] - so_far[:-frame_length:hop_length]
    loud = np.flatnonzero(energy >= energy.max() * 10 ** (-top_db / 10))
    return samples[loud[0] * hop_length : (loud[-1] + 1) * hop_length]


def rms(samples: np.ndarray) -> float:
    """The level of a signal: its root mean square."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def _decode(file: str | Path) -> Iterator[tuple[np.ndarray, int]]:
    """One or more blocks of mono samples, each with the file's sample rate."""
    to_float, is_empty = av.AudioResampler(format="flt", frame_size=2**16, threads=1), True
    with _media(file) as media:
        for frame in chain(_frames(media, file), [None]):  # None asks for the last, short block
            for block in to_float.resample(frame):
                samples, is_empty = block.to_ndarray().reshape(block.samples, -1), False
                if not np.isfinite(samples).all():
                    raise SerlibError(f"{file} is damaged: some samples are not numbers.")
                channels = np.ascontiguousarray(samples.T)  # whose mean takes a tenth of the time
                yield channels.mean(axis=0), block.sample_rate
    if is_empty:
        raise SerlibError(f"{file} holds no samples.")


def _frames(media: InputContainer, file: str | Path) -> Iterator[av.AudioFrame]:
    for packet in media.demux(media.streams.audio[0]):
        if packet.is_corrupt and not _is_open_ended(file):
            raise SerlibError(f"{file} is cut short or damaged.")
        yield from packet.decode()


def _is_open_ended(file: str | Path) -> bool:
    """A WAV that was written to a pipe claims no length or an absurd one, and only seems cut."""
    with _open(Path(file)) as handle:
        kind, length = handle.read(4), int.from_bytes(handle.read(4), "little")
    return kind == b"RIFF" and not 36 < length < 0x7FFF0000


@contextmanager
def _media(file: str | Path) -> Iterator[InputContainer]:
    try:
        # FFmpeg would search a WAV for a hidden codec, for eight times as long as it decodes it.
        options = {"max_probe_packets": "1"}
        with (
            _open(Path(file)) as handle,
            av.open(handle, "r", container_options=options) as media,
        ):
            yield media
    except (FileNotFoundError, PermissionError) as error:
        raise SerlibError(f"{file} cannot be opened: {error.strerror}.") from error
    except (av.FFmpegError, OSError, LookupError, ValueError, zipfile.BadZipFile) as error:
        raise SerlibError(f"{file} cannot be read as audio.") from error


def _open(file: Path) -> BinaryIO:
    for parent in file.parents:
        if parent.suffix.lower() == ".zip" and parent.is_file():
            with zipfile.ZipFile(parent) as archive:
                return io.BytesIO(archive.read(file.relative_to(parent).as_posix()))
    return file.open("rb")
