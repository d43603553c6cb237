"""The front end of the models on pretrained encoders."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np
import torch

from serlib import audio
from serlib.cache import source_digest
from serlib.encoders.naming import Encoder, loading
from serlib.encoders.wav2vec2 import Wav2Vec2
from serlib.encoders.whisper import Whisper
from serlib.errors import require_known
from serlib.hardware import Hardware, keep_freed_memory

RATE = 16_000
WINDOW = 30 * RATE  # as much as Whisper has positions for
SHORTEST = RATE // 10
FRAME = RATE // 50  # from one of an encoder's frames to the next
LEVEL = 0.05
POOLINGS = ("neurons", "outputs")
FAMILIES: dict[str, type[Whisper | Wav2Vec2]] = {"whisper": Whisper, "wav2vec2": Wav2Vec2}


@dataclass(frozen=True)
class Pooler:
    """How a recording becomes the mean and standard deviation, over time, of encoders' layers.

    ``pooling`` says what is taken from a layer: the hidden ``neurons`` of its feed-forward
    network, or its ``outputs``. ``anchored`` lays the frames by the sound and not by its start,
    for predictions that do not turn on where a recording was cut.
    """

    sample_rate: ClassVar[int] = RATE
    settings: ClassVar[tuple[str, ...]] = ("encoders", "pooling")

    encoders: tuple[str, ...]
    pooling: str = "neurons"
    device: str = "cpu"
    bfloat16: bool = False
    anchored: bool = False

    def __post_init__(self) -> None:
        require_known("pooling", self.pooling, POOLINGS)
        object.__setattr__(self, "encoders", tuple(str(Encoder.parse(e)) for e in self.encoders))

    @property
    def inputs(self) -> dict[str, Encoder]:
        """The name of each layer that is used, and its encoder."""
        return _inputs(self.encoders)

    def on(self, hardware: Hardware) -> Pooler:
        """The same front end, on that device and in its precision."""
        return replace(self, device=hardware.device, bfloat16=hardware.bfloat16)

    def identity(self, name: str) -> object:
        """All that decides the named input, as a key for the cache."""
        code = source_digest("encoders/pooler.py", f"encoders/{self.inputs[name].family}.py")
        return [code, self.pooling, self.bfloat16, self.anchored]

    def network(self, encoder: Encoder) -> Whisper | Wav2Vec2:
        """The encoder's network, which is loaded once."""
        with _LOADING:
            return _load(encoder, self.device, torch.bfloat16 if self.bfloat16 else torch.float32)

    def read(self, samples: np.ndarray) -> Callable[[str], np.ndarray]:
        """A function that gives each layer by its name, as a single row."""
        speech = anchor(prepare(samples)) if self.anchored else prepare(samples)

        @cache
        def pooled(encoder: Encoder) -> dict[str, np.ndarray]:
            layers = pool(self.network(encoder), speech, self.pooling)
            return dict(zip(encoder.inputs, layers, strict=True))

        return lambda name: pooled(self.inputs[name])[name][None]


def prepare(samples: np.ndarray) -> np.ndarray:
    """The clip with no silence around it, at one level, so that volume plays no part."""
    # In steps of 5 ms, so that more or less silence hardly moves the cuts.
    speech = audio.trim(samples, top_db=30, frame_length=400, hop_length=80)
    speech = speech * (LEVEL / (audio.rms(speech) or 1))
    return np.pad(speech, (0, max(SHORTEST - len(speech), 0)))


def anchor(speech: np.ndarray) -> np.ndarray:
    """Drop less than a frame from the start, so that the same sounds always share a frame.

    A codec's delay of a few milliseconds would otherwise change close calls. The phase of the
    signal's peaks, at the rate of the frames, moves with the signal and survives lossy coding.
    """
    peaks = np.bincount(np.arange(len(speech)) % FRAME, np.square(np.square(speech)))
    phase = -np.angle(np.fft.rfft(peaks)[1])
    return speech[round(FRAME * phase / (2 * np.pi)) % FRAME :]


@torch.inference_mode()
def pool(network: Whisper | Wav2Vec2, samples: np.ndarray, pooling: str) -> np.ndarray:
    """Of shape (layers, 2 × width): each unit's mean over time, then its standard deviation."""
    moments = []
    for window in np.array_split(samples, math.ceil(len(samples) / WINDOW)):
        layers = (frames.float() for frames in network.hear(window, pooling))
        moments.append(torch.stack([torch.cat([x.mean(0), (x * x).mean(0)]) for x in layers]))
    mean, square = torch.stack(moments).mean(dim=0).chunk(2, dim=1)
    return torch.cat([mean, (square - mean.square()).clamp(min=0).sqrt()], dim=1).cpu().numpy()


@cache
def _inputs(encoders: tuple[str, ...]) -> dict[str, Encoder]:
    return {name: each for each in map(Encoder.parse, encoders) for name in each.inputs}


@lru_cache(maxsize=4)
def _load(encoder: Encoder, device: str, dtype: torch.dtype) -> Whisper | Wav2Vec2:
    keep_freed_memory()
    with loading(encoder.name, encoder.revision):
        return FAMILIES[encoder.family](encoder, device, dtype)


_LOADING = threading.Lock()
