"""Layers that several networks use."""

import torch
from torch import nn


class EncoderLayer(nn.Module):
    """Self-attention, then a feed-forward layer with dropout. Each is added back and normalised."""

    def __init__(self, width: int, *, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width), nn.Dropout(dropout)
        )
        self.feed_forward_norm = nn.LayerNorm(width)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        # Asking for the weights selects plain matrix products, the faster way on short sequences.
        attended, _ = self.attention(steps, steps, steps, need_weights=True)
        steps = self.attention_norm(steps + attended)
        return self.feed_forward_norm(steps + self.feed_forward(steps))
