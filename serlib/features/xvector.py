"""The x-vector extractor: a small TDNN that has learnt to tell speakers apart."""

from functools import cache
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import torch
from torch import nn

from serlib import store
from serlib.cache import digest
from serlib.environment import results_folder
from serlib.errors import SerlibError
from serlib.records import Record

SAMPLE_RATE = 16_000
BANDS = 64
CONTEXT = 15  # frames of 10 ms that the TDNN sees at once


def log_mel(samples: np.ndarray) -> np.ndarray:
    """Of shape (bands, frames), less each band's mean, which is largely the microphone's."""
    samples = librosa.util.fix_length(samples, size=max(len(samples), 2 * CONTEXT * 160))
    power = librosa.feature.melspectrogram(
        y=samples, sr=SAMPLE_RATE, n_fft=512, hop_length=160, n_mels=BANDS
    )
    bels = librosa.power_to_db(power, ref=np.max, top_db=60) / 10
    speech = bels[:, bels.max(axis=0) > -4.5]  # pauses say nothing about the speaker
    frames = speech if speech.shape[1] >= 2 * CONTEXT else bels
    return frames - frames.mean(axis=1, keepdims=True)


class TDNN(nn.Module):
    """The paper's equations 4 to 6: frame layers, statistics pooling, and a segment layer."""

    width = 512

    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Sequential()
        before = BANDS
        for after, kernel, dilation in (
            (128, 5, 1),
            (128, 3, 2),
            (128, 3, 3),
            (128, 1, 1),
            (384, 1, 1),
        ):
            convolution = nn.Conv1d(before, after, kernel, dilation=dilation)
            self.frames.extend([convolution, nn.ReLU(), nn.BatchNorm1d(after)])
            before = after
        self.segment = nn.Sequential(
            nn.Linear(2 * before, self.width), nn.ReLU(), nn.BatchNorm1d(self.width)
        )

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        hidden = self.frames(frames).float()
        mean = hidden.mean(dim=2)
        variance = (hidden.square().mean(dim=2) - mean.square()).clamp(min=1e-5)
        return self.segment(torch.cat([mean, variance.sqrt()], dim=1))

    @torch.no_grad()
    def embed(self, samples: np.ndarray) -> np.ndarray:
        """The x-vector of a signal at 16 kHz."""
        return self.eval()(torch.from_numpy(log_mel(samples))[None])[0].numpy()

    def to_table(self) -> pd.DataFrame:
        """The weights as one column, in half precision."""
        values = torch.cat([x.flatten().cpu().half() for x in self.state_dict().values()])
        return pd.DataFrame({"value": values.numpy()})

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> TDNN:
        with torch.random.fork_rng(devices=[]):  # the initial weights use up no one's seed
            network = cls()
        tensors = network.state_dict().values()
        sizes = [tensor.numel() for tensor in tensors]
        if sum(sizes) != len(table):
            raise SerlibError("The x-vector network has changed. Run `serlib book --store`.")
        values = torch.tensor(table["value"].to_numpy()).split(sizes)
        for tensor, flat in zip(tensors, values, strict=True):
            tensor.copy_(flat.view_as(tensor))
        return network


def extractor_for(corpus: str) -> str:
    """The corpora whose extractor is used to score this one: never the corpus itself."""
    return "emodb,ravdess" if corpus.startswith("cremad") else "cremad"


def request(sources: str) -> dict[str, str]:
    """What an extractor is stored under."""
    return {"corpus": sources, "model": "xvector"}


def weights_digest(sources: str) -> str:
    """Changes when the stored extractor is trained again."""
    header = _folder(sources) / "record.json"
    return digest(header.read_bytes()) if header.exists() else ""


def stored_extractor(sources: str) -> TDNN:
    """The extractor that is stored with the book. It needs none of the audio it learnt from."""
    return _load(_folder(sources), weights_digest(sources))


def _folder(sources: str) -> Path:
    return results_folder() / store.folder_name(request(sources))


@cache
def _load(folder: Path, _version: str) -> TDNN:
    if not (record := Record.load(folder)):
        raise SerlibError(f"{folder} is missing or damaged. Run `serlib book --store`.")
    return TDNN.from_table(record.tables["weights"])
