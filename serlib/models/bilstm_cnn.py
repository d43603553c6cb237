"""Kim & Lee's network and its two branches. Explained in "BiLSTM-Transformer and 2D CNN"."""

from itertools import pairwise

import torch
from torch import nn

from serlib.models.layers import EncoderLayer
from serlib.training import Network, Shapes

L2 = 0.001
CLIPS_AT_A_TIME = 8


class CNNBranch(nn.Module):
    """From a mel spectrogram of any size to 512 numbers."""

    width = 512

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        for before, after in pairwise((1, 32, 64, 128, 256)):
            # Pooling before the ReLU gives the same numbers as after it, for a quarter of the work.
            self.convolutions.extend(
                [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
            )
        self.output = nn.Sequential(nn.BatchNorm1d(self.width), nn.Dropout(0.5))

    def forward(self, spectrogram: torch.Tensor) -> torch.Tensor:
        images = spectrogram[:, None]
        # A whole batch's feature maps would not stay in a processor's cache.
        parts = images.split(CLIPS_AT_A_TIME) if images.is_cpu else [images]
        maps = torch.cat([self.convolutions(part) for part in parts]).float()
        return self.output(torch.cat([maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))], dim=1))

    def penalty(self) -> torch.Tensor:
        kernels = [layer.weight for layer in self.convolutions if isinstance(layer, nn.Conv2d)]
        return L2 * torch.stack([kernel.square().sum() for kernel in kernels]).sum()


class SequenceBranch(nn.Module):
    """From (clips, steps, features) to 128 numbers for each step."""

    width = 128

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.bilstm = nn.LSTM(n_features, self.width // 2, bidirectional=True, batch_first=True)
        self.encoder = nn.Sequential(
            *(EncoderLayer(self.width, heads=4, hidden=512, dropout=0.5) for _ in range(3))
        )

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.encoder(self.bilstm(steps)[0])


def head(width: int, n_classes: int) -> nn.Sequential:
    """The paper's two dense layers. The softmax is part of the loss and of ``predict``."""
    return nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, n_classes))


class BiLSTMCNN(Network):
    """Both branches, side by side. The feature means are a sequence of one step."""

    inputs = ("spectrogram", "means")

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.cnn = CNNBranch()
        self.sequence = SequenceBranch(shapes["means"][0])
        self.head = head(self.cnn.width + self.sequence.width, n_classes)

    def forward(self, spectrogram: torch.Tensor, means: torch.Tensor) -> torch.Tensor:
        branches = [self.cnn(spectrogram), self.sequence(means[:, None, :]).flatten(1)]
        return self.head(torch.cat(branches, dim=1))

    def penalty(self) -> torch.Tensor:
        return self.cnn.penalty()


class CNNAlone(Network):
    """Table 4: the spectrogram only."""

    inputs = ("spectrogram",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.cnn = CNNBranch()
        self.head = head(self.cnn.width, n_classes)

    def forward(self, spectrogram: torch.Tensor) -> torch.Tensor:
        return self.head(self.cnn(spectrogram))

    def penalty(self) -> torch.Tensor:
        return self.cnn.penalty()


class SequenceAlone(Network):
    """Table 4: the feature means only, as one step."""

    inputs = ("means",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.sequence = SequenceBranch(shapes["means"][0])
        self.head = head(self.sequence.width, n_classes)

    def forward(self, means: torch.Tensor) -> torch.Tensor:
        return self.head(self.sequence(means[:, None, :]).flatten(1))


class SequenceOfNumbers(Network):
    """The other reading of the paper: each feature mean is a step of its own."""

    inputs = ("means",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.sequence = SequenceBranch(1)
        self.head = head(shapes["means"][0] * self.sequence.width, n_classes)

    def forward(self, means: torch.Tensor) -> torch.Tensor:
        return self.head(self.sequence(means[:, :, None]).flatten(1))


class SequenceOfFrames(Network):
    """Beyond the paper: the features frame by frame, averaged only after the Transformer."""

    inputs = ("feature_steps",)

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__(shapes, n_classes)
        self.sequence = SequenceBranch(shapes["feature_steps"][0])
        self.head = head(self.sequence.width, n_classes)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.head(self.sequence(frames.mT).mean(dim=1))
