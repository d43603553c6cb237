"""Training an x-vector extractor, and measuring how well it tells speakers apart."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_curve
from sklearn.metrics.pairwise import cosine_similarity
from torch import nn

from serlib import audio, corpora, store
from serlib.corpora.table import audio_digest
from serlib.features.xvector import SAMPLE_RATE, TDNN, log_mel, request
from serlib.hardware import Hardware
from serlib.progress import epoch_bar
from serlib.records import Checks, Record
from serlib.training import Network, Recipe, train

SPEEDS = (0.9, 1.0, 1.1)  # a voice played at another speed serves as another speaker
KEPT_FRAMES, CROP_FRAMES = 200, 120
RECIPE = Recipe(epochs=15, learning_rate=3e-3, batch_size=64)


class SpeakerClassifier(Network):
    """The TDNN, and an output layer that is thrown away after training."""

    def __init__(self, n_speakers: int) -> None:
        super().__init__({}, n_speakers)
        self.tdnn = TDNN()
        self.output = nn.Linear(TDNN.width, n_speakers)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        start = int(torch.rand(1) * (KEPT_FRAMES - CROP_FRAMES))  # other words in each epoch
        return self.output(self.tdnn(frames[:, :, start : start + CROP_FRAMES]))


@dataclass(frozen=True)
class Extractor:
    """A trained TDNN, the number of people that it learnt from, and where it came from."""

    network: TDNN
    speakers: int
    origin: str


def obtain_extractor(sources: str, *, fresh: bool = False, device: str = "auto") -> Extractor:
    """The extractor for these corpora: the stored one if it matches, and otherwise a new one."""
    names = sources.split(",")
    probe = replace(RECIPE, epochs=2, learning_rate=RECIPE.learning_rate / 100, batch_size=12)
    _, curves = fit(corpora.demo_clips(SAMPLE_RATE).iloc[::14], probe, Hardware())
    numbers = [*curves["loss"], *asdict(RECIPE).values()]
    present = all(map(corpora.is_present, names))
    clips = pd.concat(map(corpora.load_clips, names)) if present else pd.DataFrame()
    checks = Checks(
        [float(f"{number or 0:.6g}") for number in numbers],
        audio_digest(clips) if present else None,
    )

    def compute(_: Path) -> Record:
        hardware = Hardware.choose(device, folds=1)
        with epoch_bar(f"x-vectors on {sources}", total=RECIPE.epochs, done=0) as on_epoch:
            network, curves = fit(clips, RECIPE, hardware, on_epoch)
        made = store.provenance() | {
            "hardware": hardware.describe(),
            "speakers": clips.groupby(["corpus", "speaker"]).ngroups,
        }
        tables = {"weights": network.to_table(), "curves": curves}
        return Record(request(sources), checks, made, tables)

    record, origin = store.obtain(request(sources), checks, compute, fresh=fresh)
    return Extractor(TDNN.from_table(record.tables["weights"]), record.made["speakers"], origin)


def fit(
    clips: pd.DataFrame,
    recipe: Recipe,
    hardware: Hardware,
    on_epoch: Callable[[], None] = lambda: None,
) -> tuple[TDNN, pd.DataFrame]:
    """Train a TDNN to name the speaker of a clip. Returns it, and its training curves."""
    with hardware.limit_threads():
        frames = np.stack([x for file in clips["file"] for x in _at_each_speed(file)])
        speakers = clips.groupby(["corpus", "speaker"]).ngroup().to_numpy()
        labels = (len(SPEEDS) * speakers[:, None] + np.arange(len(SPEEDS))).ravel()
        torch.manual_seed(0)
        network = SpeakerClassifier(int(labels.max()) + 1)
        curves = train(network, ([frames], labels), recipe, hardware, on_epoch=on_epoch)
    return network.tdnn.cpu(), pd.DataFrame(curves)


def equal_error_rate(embeddings: np.ndarray, speakers: np.ndarray) -> float:
    """Where false acceptances equal false rejections, over all pairs, by cosine similarity."""
    if len(set(speakers)) < 2:
        return np.nan
    first, second = np.triu_indices(len(speakers), k=1)
    similarity = cosine_similarity(embeddings - embeddings.mean(axis=0))[first, second]
    false_acceptance, acceptance, _ = roc_curve(speakers[first] == speakers[second], similarity)
    return float(np.interp(0, false_acceptance - (1 - acceptance), false_acceptance))


def _at_each_speed(file: str) -> list[np.ndarray]:
    samples, rate = audio.load(file)
    versions = []
    for speed in SPEEDS:
        frames = log_mel(librosa.resample(samples, orig_sr=rate * speed, target_sr=SAMPLE_RATE))
        versions.append(frames.take(range(KEPT_FRAMES), axis=1, mode="wrap"))
    return versions
