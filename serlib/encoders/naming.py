"""Naming a pretrained encoder: which weights, from the hub or a folder, and which layers."""

import hashlib
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub

from serlib.cache import Stamp, digest, stamp
from serlib.errors import SerlibError

# The book's encoders: the revision on the hub, and the number of layers. With these at hand, a
# stored run is found with no network.
KNOWN = {
    "openai/whisper-tiny": ("169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 4),
    "openai/whisper-base": ("e37978b90ca9030d5170a5c07aadb050351a65bb", 6),
    "openai/whisper-small": ("973afd24965f72e36ca33b3055d56a652f456b4d", 12),
    "openai/whisper-medium": ("abdf7c39ab9d0397620ccaea8974cc764cd0953e", 24),
    "facebook/wav2vec2-base-960h": ("22aad52d435eb6dbaf354bdad9b0da84ce7d6156", 12),
}
SPELLING = re.compile(
    r"(?P<name>.+?)(@(?P<revision>[0-9a-f]{16,40}))?(:(?P<first>\d+)(-(?P<last>\d+))?)?", re.DOTALL
)


@dataclass(frozen=True)
class Encoder:
    """Written ``name@revision:first-last``, of which only the name is needed.

    The name is a model's on the Hugging Face hub, or a folder, whose revision is a digest of its
    files. Layers count from 1. By default they are those from a sixth to two thirds of the way up.
    """

    name: str
    revision: str
    family: str
    layers: range

    @classmethod
    def parse(cls, text: str) -> Encoder:
        parts = SPELLING.fullmatch(text)
        assert parts  # any text is at least a name
        name, revision = parts["name"], parts["revision"]
        if name not in KNOWN and (folder := Path(name).expanduser()).is_dir():
            name = str(folder.resolve())
            present = _folder_digest(tuple(stamp(str(f)) for f in sorted(Path(name).glob("*.*"))))
            if revision not in (None, present):
                raise SerlibError(f"The files in {name} are no longer those of {revision}.")
            revision = present
        if name in KNOWN:
            revision, depth = revision or KNOWN[name][0], KNOWN[name][1]
            family = "whisper" if "whisper" in name else "wav2vec2"
        else:
            revision, family, depth = _look_up(name, revision)
        first = int(parts["first"] or depth // 6 + 1)
        last = int(parts["last"] or parts["first"] or math.ceil(2 * depth / 3))
        if not 1 <= first <= last <= depth:
            raise SerlibError(f"{name} has the layers 1-{depth}, and not {first}-{last}.")
        return cls(name, revision, family, range(first, last + 1))

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}:{self.layers[0]}-{self.layers[-1]}"

    @property
    def inputs(self) -> list[str]:
        """Each layer's name as a model's input."""
        return [f"{self.revision[:16]}-{layer}" for layer in self.layers]


def file_of(name: str, revision: str | None, file: str) -> Path:
    """One of an encoder's files, which is downloaded the first time."""
    if Path(name).is_absolute():
        return Path(name, file)
    return Path(huggingface_hub.hf_hub_download(name, file, revision=revision))


@contextmanager
def loading(name: str, revision: str | None) -> Iterator[None]:
    """Turn a failure to load an encoder into one line."""
    try:
        yield
    except SerlibError:
        raise
    except Exception as error:  # the hub, the network and each file format have their own
        remedy = (
            "It needs a folder with config.json, preprocessor_config.json and weights, all whole."
            if Path(name).is_absolute()
            else "Check the name and the connection. With no network, run `hf download "
            f"{name}{f' --revision {revision}' * bool(revision)}` on another machine and copy its "
            "Hugging Face cache here, or name a folder that holds the model with --encoders."
        )
        cause = type(error).__name__
        raise SerlibError(f"The encoder {name} cannot be loaded ({cause}). {remedy}") from error


def from_transformers(kind: str, encoder: Encoder, **settings: Any) -> Any:
    """What ``from_pretrained`` of the named class of the transformers library gives, quietly."""
    import transformers  # which takes seconds, so only when it is needed

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it would list each weight that we leave out
    transformers.logging.disable_progress_bar()
    revision = None if Path(encoder.name).is_absolute() else encoder.revision
    try:
        return getattr(transformers, kind).from_pretrained(
            encoder.name, revision=revision, trust_remote_code=False, **settings
        )
    finally:
        transformers.logging.set_verbosity(verbosity)


def pretrained_model(encoder: Encoder) -> Any:
    """The transformers library's model, with no layer above the last that is used."""
    config = from_transformers("AutoConfig", encoder)
    config.num_hidden_layers, config.decoder_layers = encoder.layers[-1], 0
    model, report = from_transformers("AutoModel", encoder, config=config, output_loading_info=True)
    # A missing weight would be left random. These are used only in training or to transcribe.
    unused = ("masked_spec_embed", "decoder.")
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith(unused)):
        raise SerlibError(f"The encoder {encoder.name} lacks weights, such as {missing[0]}.")
    return model


@cache
def _look_up(name: str, revision: str | None) -> tuple[str, str, int]:
    """The revision, by default the latest, the family and the number of layers."""
    with loading(name, revision):
        file = file_of(name, revision, "config.json")
        config = json.loads(file.read_bytes())
        # The hub's cache keeps a model's files in a folder that is named for their revision.
        revision = revision or file.parent.name
        if config["model_type"] == "whisper":
            return revision, "whisper", config["encoder_layers"]
        if "conv_stride" in config:
            return revision, "wav2vec2", config["num_hidden_layers"]
    raise SerlibError(f"{name} is neither a Whisper nor of the wav2vec 2.0 family.")


@cache
def _folder_digest(files: tuple[Stamp, ...]) -> str:
    digests = []
    for file in (Path(path) for path, *_ in files):
        if file.suffix in (".json", ".safetensors", ".bin"):
            with file.open("rb") as handle:
                digests.append(hashlib.file_digest(handle, "sha256").hexdigest())
    return digest(digests)
