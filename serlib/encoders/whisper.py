"""Whisper's encoder, for a clip of any length up to 30 s.

The transformers library's insists on the full 30 s, and takes longer to import than this one
takes to hear a minute of speech. The tests hold the two to the same numbers.
"""

import json
import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from huggingface_hub.errors import EntryNotFoundError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import conv1d, gelu, layer_norm, linear, scaled_dot_product_attention

from serlib.encoders.naming import Encoder, file_of, pretrained_model
from serlib.errors import SerlibError


class Weights(dict[str, Tensor]):
    """An encoder's weights by name, with none of the decoder's or of an unused layer's."""

    def __init__(self, encoder: Encoder, device: str, dtype: torch.dtype) -> None:
        self.name = encoder.name
        try:
            stored = load_file(file_of(encoder.name, encoder.revision, "model.safetensors"))
        except EntryNotFoundError, FileNotFoundError:  # they are in shards, or an older format
            stored = pretrained_model(encoder).state_dict()
        for name, tensor in stored.items():
            parts = re.fullmatch(r"(?:model\.)?encoder\.((?:layers\.(\d+))?.*)", name)
            if parts and int(parts[2] or 0) < encoder.layers[-1]:
                self[parts[1]] = tensor.to(device, dtype, copy=True)  # and let the file go

    def __missing__(self, name: str) -> Tensor:
        raise SerlibError(f"The encoder {self.name} lacks weights, such as {name}.")


class Whisper:
    """Two convolutions and a stack of Transformer layers, on 50 frames a second."""

    def __init__(self, encoder: Encoder, device: str, dtype: torch.dtype) -> None:
        config = json.loads(file_of(encoder.name, encoder.revision, "config.json").read_bytes())
        self.heads, self.layers = config["encoder_attention_heads"], encoder.layers
        self.weights = Weights(encoder, device, dtype)

    def hear(self, samples: np.ndarray, pooling: str) -> Iterator[Tensor]:
        """The ``neurons`` or ``outputs`` of each layer that is used, as (frames, width)."""
        frames = self.embed(samples)
        for layer in range(self.layers[-1]):
            frames = frames + self.attend(frames, layer)
            neurons = self.neurons(frames, layer)
            if pooling == "outputs" or layer + 1 < self.layers[-1]:
                frames = frames + linear(neurons, *self.of(f"layers.{layer}.fc2"))
            if layer + 1 in self.layers:
                yield frames if pooling == "outputs" else neurons

    def embed(self, samples: np.ndarray) -> Tensor:
        """Whisper pads a clip to its table of positions. Here the table is cut to the clip."""
        first = self.weights["conv1.weight"]
        x = log_mel(samples, n_bands=first.shape[1]).to(first)
        x = gelu(conv1d(x, *self.of("conv1"), padding=1))
        x = gelu(conv1d(x, *self.of("conv2"), padding=1, stride=2))
        return self.weights["embed_positions.weight"][: x.shape[1]] + x.T

    def attend(self, frames: Tensor, layer: int) -> Tensor:
        name = f"layers.{layer}.self_attn"
        x = layer_norm(frames, frames.shape[1:], *self.of(f"{name}_layer_norm"))
        parts = (linear(x, *self.of(f"{name}.{part}_proj")) for part in "qkv")
        queries, keys, values = (p.view(1, len(x), self.heads, -1).transpose(1, 2) for p in parts)
        x = scaled_dot_product_attention(queries, keys, values)
        return linear(x.transpose(1, 2).reshape(frames.shape), *self.of(f"{name}.out_proj"))

    def neurons(self, frames: Tensor, layer: int) -> Tensor:
        x = layer_norm(frames, frames.shape[1:], *self.of(f"layers.{layer}.final_layer_norm"))
        return gelu(linear(x, *self.of(f"layers.{layer}.fc1")))

    def of(self, name: str) -> tuple[Tensor, Tensor | None]:
        """A part's weight and bias. The keys' projection has no bias."""
        bias = None if name.endswith("k_proj") else self.weights[f"{name}.bias"]
        return self.weights[f"{name}.weight"], bias


def log_mel(samples: np.ndarray, n_bands: int) -> Tensor:
    """Whisper's input, of shape (bands, frames): 25 ms every 10 ms, over a range of 80 dB."""
    signal, window = torch.from_numpy(samples).float(), torch.hann_window(400)
    spectrum = torch.stft(signal, 400, 160, window=window, return_complex=True)[:, :-1]
    power = spectrum.real.square() + spectrum.imag.square()
    bels = (_mel_filters(n_bands) @ power).clamp(min=1e-10).log10()
    return bels.clamp(min=bels.max() - 8) / 4 + 1


@cache
def _mel_filters(n_bands: int) -> Tensor:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz, or 15 mels."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), n_bands + 2)
    edges = np.where(mels < 15, 1000 * mels / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    corners, hertz = np.lib.stride_tricks.sliding_window_view(edges, 3), np.linspace(0, 8000, 201)
    triangles = [np.interp(hertz, each, (0, 2 / np.ptp(each), 0)) for each in corners]
    return torch.from_numpy(np.stack(triangles)).float()
