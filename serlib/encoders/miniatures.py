"""Tiny encoders with random weights, which run the real code with no download.

They serve fingerprints and tests. No score from them means anything.
"""

import atexit
import json
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from serlib.encoders.naming import Encoder

WIDTH, NEURONS, DEPTH = 16, 24, 3


def in_place_of(encoders: Iterable[str]) -> list[str]:
    """A miniature of each family that is among these encoders."""
    return [miniature(family) for family in sorted({Encoder.parse(e).family for e in encoders})]


@cache
def miniature(family: str) -> str:
    """The folder of a ``whisper`` or a ``wav2vec2``, which lasts as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="serlib-"), family)
    atexit.register(shutil.rmtree, folder.parent, ignore_errors=True)
    folder.mkdir()
    shapes = (_describe_whisper if family == "whisper" else _describe_wav2vec2)(folder)
    random, weights = np.random.default_rng(0), {}  # NumPy draws alike on every processor
    for name, shape in sorted(shapes.items()):
        spread = np.prod(shape[1:]) ** -0.5 if len(shape) > 1 else 0.1
        weights[name] = torch.tensor(random.normal(name.endswith("norm.weight"), spread, shape))
    save_file({name: x.float() for name, x in weights.items()}, folder / "model.safetensors")
    return str(folder)


def _describe_whisper(folder: Path) -> dict[str, tuple[int, ...]]:
    """Write the configuration, and return the shape of each weight."""
    config = {"model_type": "whisper", "encoder_layers": DEPTH, "encoder_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    layer = {f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
    layer |= {"fc1": (NEURONS, WIDTH), "fc2": (WIDTH, NEURONS)}
    norms = dict.fromkeys(("self_attn_layer_norm", "final_layer_norm"), (WIDTH,))
    parts: dict[str, tuple[int, ...]] = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3)}
    parts |= {f"layers.{n}.{name}": x for n in range(DEPTH) for name, x in (layer | norms).items()}
    shapes = {f"encoder.{name}.weight": shape for name, shape in parts.items()}
    shapes |= {f"encoder.{name}.bias": shape[:1] for name, shape in parts.items()}
    return shapes | {"encoder.embed_positions.weight": (1500, WIDTH)}


def _describe_wav2vec2(folder: Path) -> dict[str, tuple[int, ...]]:
    import transformers

    config = transformers.Wav2Vec2Config(
        hidden_size=WIDTH, num_hidden_layers=DEPTH, num_attention_heads=2
    )
    config.update({"intermediate_size": NEURONS, "conv_dim": [8] * 7, "num_conv_pos_embeddings": 8})
    config.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    with torch.random.fork_rng(devices=[]):  # the initial weights use up no one's seed
        network = transformers.Wav2Vec2Model(config)
    return {name: x.shape for name, x in network.state_dict().items()}
