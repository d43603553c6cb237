"""A saved model at work: from a stretch of speech to probabilities, and how far to trust them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from serlib.cache import Arrays
from serlib.encoders.naming import Encoder
from serlib.encoders.pooler import RATE, Pooler
from serlib.errors import SerlibError
from serlib.hardware import Hardware
from serlib.recognition.saved import SavedModel

LONGEST = 10.0  # seconds of speech in a segment, unless the model hears less
SURE, LEAD = 0.5, 0.2  # a prediction is weak below this probability, or this lead on the next


class Recogniser:
    """``encoders`` are copies of the model's own in other places, such as folders."""

    def __init__(
        self, saved: SavedModel, hardware: Hardware, encoders: Sequence[str] | None = None
    ) -> None:
        self.arrays, self.emotions = saved.arrays, saved.emotions
        self.front_end: Any
        self.classify: Callable[[Arrays], np.ndarray]
        settings = saved.front_end["settings"]
        self.longest = min(settings.get("seconds") or settings.get("max_seconds", LONGEST), LONGEST)
        if saved.front_end["kind"] == "Pooler":
            self._load_probe(settings, hardware, encoders)
        elif encoders:
            raise SerlibError(f"The model {saved.model} has no encoder. Leave out --encoders.")
        else:
            self._load_classifier(saved, hardware)

    def hear(self, samples: np.ndarray) -> tuple[np.ndarray, float]:
        """The probabilities, and how strange the clip is: above 1, it is unfamiliar."""
        inputs = read_all(self.front_end, self.inputs, samples)
        calibrated = self.classify(inputs).mean(axis=0).astype(float) ** self.arrays["power"]
        far = distances(flatten(inputs), self.arrays["centre"], self.arrays["spread"])
        return calibrated / calibrated.sum(), float(far.mean() / self.arrays["farthest"])

    def _load_probe(
        self, settings: dict[str, Any], hardware: Hardware, copies: Sequence[str] | None
    ) -> None:
        encoders = settings["encoders"]
        if copies:  # with the layers of the model's own
            found = zip(map(Encoder.parse, copies), encoders, strict=False)
            encoders = [f"{copy.name}@{copy.revision}:{own.split(':')[-1]}" for copy, own in found]
        pooler = Pooler(encoders, settings["pooling"]).on(hardware)
        self.front_end = replace(pooler, anchored=True)
        self.inputs, self.classify = list(self.front_end.inputs), self._linear
        # This also loads the encoder, so that its absence is one error and not one for each file.
        heard, expected = signature(pooler), self.arrays["signature"]
        if copies and not _is_near(heard, expected):
            names = " and ".join(encoder.rpartition("@")[0] for encoder in settings["encoders"])
            raise SerlibError(f"The model was trained on {names}, and these weights differ.")

    def _linear(self, inputs: Arrays) -> np.ndarray:
        logits = flatten(inputs).astype(float) @ self.arrays["weights"] + self.arrays["bias"]
        return np.exp(logits - logits.max())

    def _load_classifier(self, saved: SavedModel, hardware: Hardware) -> None:
        from serlib import features  # these take seconds to import, and a probe needs neither
        from serlib.models import classifiers

        kinds = {kind.__name__: kind for kind in (features.FrontEnd, features.Segmenter)}
        self.front_end = kinds[saved.front_end["kind"]](**saved.front_end["settings"])
        classifier = classifiers.restore(saved.model, len(saved.emotions), saved.arrays, hardware)
        self.inputs, self.classify = list(classifier.scaler.statistics), classifier.predict_proba


def doubts(probabilities: np.ndarray, strangeness: float) -> list[str]:
    """Why a prediction is uncertain, if it is."""
    second, first = np.sort(probabilities)[-2:]
    reasons = {"weak": first < SURE or first - second < LEAD, "unfamiliar": strangeness > 1}
    return [reason for reason, holds in reasons.items() if holds]


def distances(rows: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """How far each row's features lie from the training clips', in their standard deviations."""
    return np.array([np.mean(np.abs(row - centre) / spread) for row in rows])


def signature(pooler: Pooler) -> np.ndarray:
    """What the encoders make of a rising tone, by which a copy of them is known."""
    seconds = np.arange(RATE // 2) / RATE
    tone = np.sin(2 * np.pi * 4000 * seconds**2) * np.sin(2 * np.pi * seconds)
    return flatten(read_all(pooler, list(pooler.inputs), tone.astype(np.float32)))[0]


def _is_near(found: np.ndarray, expected: np.ndarray) -> bool:
    """As near as bfloat16 is to float32."""
    norm = np.linalg.norm
    return found.shape == expected.shape and bool(norm(found - expected) < 0.06 * norm(expected))


def read_all(front_end: Any, names: Sequence[str], samples: np.ndarray) -> Arrays:
    read = front_end.read(samples)
    return {name: np.ascontiguousarray(read(name), np.float32) for name in names}


def flatten(inputs: Arrays) -> np.ndarray:
    return np.hstack([x.reshape(len(x), -1) for x in inputs.values()])
