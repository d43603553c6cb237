"""The baselines of EmoFormer's Table IV. See the chapter "Ablations and baselines".

The paper gives only their names, so these are ordinary, untuned networks of each kind, with
EmoFormer's input and training.
"""

from itertools import pairwise
from typing import ClassVar

import torch
from torch import nn

from serlib.models.emoformer import WIDTH, PaperBudget
from serlib.models.layers import EncoderLayer
from serlib.training import Shapes

FRAMES_A_STEP = 7  # 469 frames are 67 steps, with none left over


def steps(mfcc: torch.Tensor) -> torch.Tensor:
    """Neighbouring frames side by side, as one step. The sequence is shorter but loses nothing."""
    return mfcc.mT.reshape(len(mfcc), -1, FRAMES_A_STEP * mfcc.shape[1])


def head(width: int, n_classes: int) -> nn.Sequential:
    return nn.Sequential(nn.Dropout(0.2), nn.Linear(width, n_classes))


class PlainCNN(PaperBudget):
    """Three convolutions along time, with the coefficients as channels, averaged over time."""

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.blocks = nn.Sequential()
        for before, after in pairwise((shapes["mfcc"][0], WIDTH, WIDTH, 2 * WIDTH)):
            convolution = nn.Conv2d(before, after, (1, 5), padding=(0, 2))
            self.blocks.extend(
                [convolution, nn.MaxPool2d((1, 2)), nn.ReLU(), nn.BatchNorm2d(after)]
            )
        self.head = head(2 * WIDTH, n_classes)

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        return self.head(self.blocks(mfcc[:, :, None]).mean(dim=(2, 3)))


class StackedLSTM(PaperBudget):
    """Two recurrent layers, averaged over time."""

    cell: ClassVar[type[nn.LSTM | nn.GRU]] = nn.LSTM

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.recurrent = self.cell(FRAMES_A_STEP * shapes["mfcc"][0], WIDTH, 2, batch_first=True)
        self.head = head(WIDTH, n_classes)

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        return self.head(self.recurrent(steps(mfcc))[0].mean(dim=1))


class StackedGRU(StackedLSTM):
    cell = nn.GRU


class TransformerLSTM(PaperBudget):
    """A Transformer layer and then an LSTM, averaged over time."""

    n_layers, n_directions = 1, 1

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.encoder = nn.Sequential(
            nn.Linear(FRAMES_A_STEP * shapes["mfcc"][0], WIDTH),
            EncoderLayer(WIDTH, heads=4, hidden=2 * WIDTH, dropout=0.2),
        )
        units, both_ways = WIDTH // self.n_directions, self.n_directions == 2
        self.lstm = nn.LSTM(WIDTH, units, self.n_layers, batch_first=True, bidirectional=both_ways)
        self.head = head(WIDTH, n_classes)

    def forward(self, mfcc: torch.Tensor) -> torch.Tensor:
        return self.head(self.lstm(self.encoder(steps(mfcc)))[0].mean(dim=1))


class TransformerBiLSTM(TransformerLSTM):
    n_layers, n_directions = 2, 2
