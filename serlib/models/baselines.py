"""Ordinary versions of the earlier models in Kim & Lee's Table 5. See the chapter "Ablations".

They share a kind of model and input with the cited work, not its sizes or its training.
"""

import torch
from torch import nn

from serlib.models.layers import EncoderLayer
from serlib.training import Network, Shapes

WIDTH = 64


def encoder() -> nn.Sequential:
    layers = (EncoderLayer(WIDTH, heads=4, hidden=2 * WIDTH, dropout=0.1) for _ in range(2))
    return nn.Sequential(*layers)


class LSTM(Network):
    """An LSTM over MFCC frames, averaged over time."""

    inputs = ("mfcc_steps",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.lstm = nn.LSTM(shapes["mfcc_steps"][0], 2 * WIDTH, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * WIDTH, n_classes))

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        steps, _ = self.lstm(mfcc.mT)
        return self.head(steps.mean(dim=1))


class Transformer(Network):
    """A Transformer encoder over log-mel frames with learnt positions, averaged over time."""

    inputs = ("mel_steps",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        n_bands, n_steps = shapes["mel_steps"]
        self.embedding = nn.Linear(n_bands, WIDTH)
        self.positions = nn.Parameter(torch.zeros(n_steps, WIDTH))
        self.encoder = encoder()
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(WIDTH, n_classes))

    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        return self.head(self.encoder(self.embedding(mel.mT) + self.positions).mean(dim=1))


class LSTMTransformer(Network):
    """The same encoder over MFCC frames, with an LSTM in place of the positions."""

    inputs = ("mfcc_steps",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.lstm = nn.LSTM(shapes["mfcc_steps"][0], WIDTH, batch_first=True)
        self.encoder = encoder()
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(WIDTH, n_classes))

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        steps, _ = self.lstm(mfcc.mT)
        return self.head(self.encoder(steps).mean(dim=1))
