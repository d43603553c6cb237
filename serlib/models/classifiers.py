"""One interface for every model: ``fit`` on named inputs, then ``predict_proba``."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, clone

from serlib.cache import Arrays
from serlib.hardware import Hardware
from serlib.models import MODELS
from serlib.models.adaptation import AdaptedHead
from serlib.models.estimators import Estimator
from serlib.models.probe import Head
from serlib.training import Network, Recipe, predict, train

Labelled = tuple[Arrays, np.ndarray]
ABOUT_A_CLIP = ("speaker", "origin", "digest", "recording", "copy")  # a probe gets these too


@dataclass
class Scaler:
    """Standardises each feature by its mean and deviation on the training clips."""

    statistics: dict[str, np.ndarray]  # for each input, the two of them stacked

    @classmethod
    def of(cls, training: Arrays) -> Scaler:
        statistics = {}
        for name, x in training.items():
            # A spectrogram is one image: scaling its bands apart would change the local patterns.
            axes = None if name == "spectrogram" else (0, *range(2, x.ndim))
            mean, deviation = x.mean(axes, keepdims=True), x.std(axes, keepdims=True)
            statistics[name] = np.stack([mean, np.where(deviation > 0, deviation, 1)])
        return cls(statistics)

    def __call__(self, inputs: Arrays) -> list[np.ndarray]:
        return [(inputs[name] - mean) / scale for name, (mean, scale) in self.statistics.items()]


@dataclass
class NetworkClassifier:
    """A network, with the scaler that belongs to it."""

    architecture: type[Network]
    recipe: Recipe
    n_classes: int
    seed: int
    hardware: Hardware
    on_epoch: Callable[[], None] = lambda: None
    curves: list[dict[str, float]] = field(default_factory=list)

    def fit(self, inputs: Arrays, labels: np.ndarray, watched: Labelled | None = None) -> None:
        torch.manual_seed(self.seed)
        self.scaler = Scaler.of({name: inputs[name] for name in self.architecture.inputs})
        self.shapes = {name: x.shape[1:] for name, x in inputs.items()}
        self.network = self.architecture(self.shapes, self.n_classes)
        self.curves = train(
            self.network,
            (self.scaler(inputs), labels),
            self.recipe,
            self.hardware,
            watched=(self.scaler(watched[0]), watched[1]) if watched else None,
            on_epoch=self.on_epoch,
        )

    def predict_proba(self, inputs: Arrays) -> np.ndarray:
        return predict(self.network, self.scaler(inputs), self.hardware)

    def to_arrays(self) -> Arrays:
        arrays = {
            f"network.{name}": x.cpu().numpy() for name, x in self.network.state_dict().items()
        }
        for name, statistics in self.scaler.statistics.items():
            arrays |= {f"scaler.{name}": statistics, f"shape.{name}": np.array(self.shapes[name])}
        return arrays


@dataclass
class EstimatorClassifier:
    """A scikit-learn classifier on its standardised inputs. It has one "epoch"."""

    estimator: BaseEstimator
    n_classes: int
    seed: int
    on_epoch: Callable[[], None] = lambda: None
    curves: list[dict[str, float]] = field(default_factory=list)

    def fit(self, inputs: Arrays, labels: np.ndarray, watched: Labelled | None = None) -> None:
        settings = self.estimator.get_params().items()
        unseeded = [name for name, x in settings if name.endswith("random_state") and x is None]
        self.scaler, self.training = Scaler.of(inputs), (inputs, labels)
        self.fitted = clone(self.estimator).set_params(**dict.fromkeys(unseeded, self.seed))
        self.fitted.fit(np.hstack(self.scaler(inputs)), labels)
        self.on_epoch()

    def predict_proba(self, inputs: Arrays) -> np.ndarray:
        rows = np.hstack(self.scaler(inputs))
        # An emotion that no training speaker has still needs its column.
        probabilities = np.zeros((len(rows), self.n_classes))
        probabilities[:, self.fitted.classes_] = self.fitted.predict_proba(rows)
        return probabilities

    def to_arrays(self) -> Arrays:
        """scikit-learn has no format but pickle, so what is kept is what it takes to fit again."""
        inputs, labels = self.training
        return {f"rows.{name}": x for name, x in inputs.items()} | {"labels": labels}


@dataclass
class ProbeClassifier:
    """A head on encoders' layers. If it ``adapts``, it predicts a speaker at a time."""

    n_classes: int
    adapts: bool
    on_epoch: Callable[[], None] = lambda: None
    curves: list[dict[str, float]] = field(default_factory=list)

    def fit(self, inputs: Arrays, labels: np.ndarray, watched: Labelled | None = None) -> None:
        clips = pd.DataFrame({name: inputs[name] for name in ABOUT_A_CLIP})
        widths = [x.shape[1] for name, x in inputs.items() if name not in ABOUT_A_CLIP]
        self.head = (AdaptedHead if self.adapts else Head)(self.n_classes, widths)
        self.head.fit(self._rows(inputs), labels, clips)
        self.curves = (self.head if isinstance(self.head, Head) else self.head.plain).curves
        self.on_epoch()

    def predict_proba(self, inputs: Arrays) -> np.ndarray:
        rows = self._rows(inputs)
        if isinstance(self.head, Head):
            return self.head.probabilities(self.head.logits(rows))
        probabilities = np.zeros((len(rows), self.n_classes))
        for own in (inputs["speaker"] == speaker for speaker in np.unique(inputs["speaker"])):
            probabilities[own] = self.head.predict_speaker(rows[own])
        return probabilities

    def to_arrays(self) -> Arrays:
        head = self.head if isinstance(self.head, Head) else self.head.plain
        return {"weights": head.weights, "bias": np.where(head.absent, -np.inf, head.bias)}

    @staticmethod
    def _rows(inputs: Arrays) -> np.ndarray:
        return np.hstack([x for name, x in inputs.items() if name not in ABOUT_A_CLIP])


def restore(
    name: str, n_classes: int, arrays: Arrays, hardware: Hardware
) -> NetworkClassifier | EstimatorClassifier:
    """The named network or estimator, from what its ``to_arrays`` gave."""
    model = MODELS[name]
    if isinstance(model, Estimator):
        estimator = EstimatorClassifier(model.classifier, n_classes, seed=0)
        estimator.fit({name: arrays[f"rows.{name}"] for name in model.inputs}, arrays["labels"])
        return estimator
    assert isinstance(model, type)
    found = NetworkClassifier(model, model.recipe, n_classes, 0, hardware)
    found.scaler = Scaler({name: arrays[f"scaler.{name}"] for name in model.inputs})
    shapes = {name: tuple(arrays[f"shape.{name}"].tolist()) for name in model.inputs}
    found.network = model(shapes, n_classes).to(hardware.device)
    names = found.network.state_dict()
    found.network.load_state_dict({n: torch.tensor(arrays[f"network.{n}"]) for n in names})
    return found
