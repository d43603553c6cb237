"""Encoders of the wav2vec 2.0 family, such as HuBERT and WavLM, run by the transformers library."""

import threading

import numpy as np
import torch
from torch import Tensor

from serlib.encoders.naming import Encoder, from_transformers, pretrained_model


class Wav2Vec2:
    """The network, with hooks on the layers that are used."""

    def __init__(self, encoder: Encoder, device: str, dtype: torch.dtype) -> None:
        self.network = pretrained_model(encoder).to(device, dtype).eval()
        self.extractor = from_transformers("AutoFeatureExtractor", encoder)
        self.heard = threading.local()  # each thread has a clip of its own
        for layer in (self.network.encoder.layers[number - 1] for number in encoder.layers):
            layer.register_forward_hook(lambda _, __, outputs: self._note("outputs", outputs))
            reader = layer.feed_forward.output_dense
            reader.register_forward_pre_hook(lambda _, inputs: self._note("neurons", inputs))

    def hear(self, samples: np.ndarray, pooling: str) -> list[Tensor]:
        """The ``neurons`` or ``outputs`` of each layer that is used, as (frames, width)."""
        self.heard.layers = {"neurons": [], "outputs": []}
        scaled = self.extractor(samples, sampling_rate=16_000, return_tensors="pt")["input_values"]
        self.network(scaled.to(self.network.device, self.network.dtype))
        return self.heard.layers[pooling]

    def _note(self, kind: str, found: Tensor | tuple[Tensor, ...]) -> None:
        self.heard.layers[kind].append((found[0] if isinstance(found, tuple) else found)[0])
