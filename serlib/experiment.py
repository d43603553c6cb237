"""An experiment: everything that decides a score, as one frozen, validated value."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sklearn.base import BaseEstimator

from serlib import corpora
from serlib.augment import AUGMENTATIONS
from serlib.corpora import get_corpus
from serlib.errors import SerlibError, require_known
from serlib.features import AnyFrontEnd, FrontEnd, Pooler, Segmenter, front_end_for
from serlib.features.kim_lee import FEATURES
from serlib.models import MODELS
from serlib.models.estimators import Estimator
from serlib.models.probe import Probe
from serlib.parameters import READERS, read_parameter
from serlib.protocols import PROTOCOLS
from serlib.training import Network, Recipe

QUICK_EPOCHS = 2


@dataclass(frozen=True)
class Experiment:
    """What to train, on what, and how to score it. A setting left at None takes its default.

    Parameters
    ----------
    corpus
        The name of a built-in corpus, or the path of a manifest or a folder.
    model
        A name, a subclass of ``Network``, or a scikit-learn classifier with ``predict_proba``.
        A model without a name always trains, and its run is not stored.
    protocol
        ``speaker``, ``kim-lee``, ``emoformer-counts``, or another that the guide lists.
    emotions
        By default all of the corpus's, or under ``kim-lee`` the paper's six if it has them.
    seed
        Draws the random splits, and the seed of each fold.
    features, n_mfcc, top_db
        By default the paper's for the corpus. EmoFormer and its baselines take only ``n_mfcc``.
    epochs, learning_rate, batch_size, patience
        For a network, by default its own recipe. Other models are fitted in one step.
    quick
        A smoke run: a small stratified subset, two folds, two epochs.
    augmentations
        Any of ``stretch``, ``pitch`` and ``degrade``, or None for none. By default the model's
        own, and the first two for any model under EmoFormer's protocols.
    max_seconds
        How much of a recording EmoFormer and its baselines hear. By default the paper's 15.
    task
        For EARS: ``freeform``, the default, or ``sentences``.
    shuffled
        A control: the emotions are dealt at random among the recordings, before any is copied.
    encoders, pooling
        For a model on pretrained encoders: others in place of its own, each as
        ``name@revision:first-last`` of which only the name is needed; and whether their layers'
        ``neurons`` or ``outputs`` are pooled.
    """

    corpus: str
    model: str | type[Network] | BaseEstimator = "fast"
    protocol: str = "speaker"
    emotions: Sequence[str] | None = None
    seed: int = 0
    features: Sequence[str] | None = None
    n_mfcc: int | None = None
    top_db: float | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    quick: bool = False
    augmentations: Sequence[str] | None = "default"
    patience: int | None = None
    max_seconds: float | None = None
    task: str | None = None
    shuffled: bool = False
    encoders: Sequence[str] | None = None
    pooling: str | None = None

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.name in READERS):
            object.__setattr__(self, name, read_parameter(name, getattr(self, name)))
        object.__setattr__(self, "corpus", ",".join(corpora.names(self.corpus, self.task)))
        corpus = get_corpus(self.corpus)
        require_known("protocol", self.protocol, PROTOCOLS)
        for emotion in self.classes:
            require_known(f"{corpus.title} emotion", emotion, corpus.emotions)
        if len(self.classes) < 2:
            raise SerlibError("One emotion cannot be told from anything. Name two or more.")
        for feature in self.features or ():
            require_known("feature", feature, FEATURES)
        if isinstance(self.model, str):
            require_known("model", self.model, MODELS)
        elif not self.architecture and (
            isinstance(self.model, type) or not hasattr(self.model, "predict_proba")
        ):
            raise SerlibError(
                "model must be a name, a subclass of serlib.training.Network, "
                "or a scikit-learn classifier that has predict_proba."
            )
        for name in () if self.augmentations == "default" else self.augmentations or ():
            require_known("augmentation", name, AUGMENTATIONS)
        for name in {*FrontEnd.settings, *Segmenter.settings, *Pooler.settings} - {
            *self.front_end.settings
        }:
            if getattr(self, name) is not None:
                raise SerlibError(f"{name} has no meaning for the model {self.model_name}.")
        if PROTOCOLS[self.protocol].adapts and not self.probe:
            raise SerlibError(f"{self.model_name} cannot adapt to a speaker. Use the model fast.")

    @property
    def classes(self) -> tuple[str, ...]:
        """The emotions to tell apart, in the order of the class numbers."""
        own, implied = get_corpus(self.corpus).emotions, PROTOCOLS[self.protocol].emotions
        default = implied if implied and {*implied} <= {*own} else own
        return tuple(sorted(self.emotions or default))

    @property
    def architecture(self) -> type[Network] | None:
        """The network's class, or None for any other kind of model."""
        model = MODELS[self.model] if isinstance(self.model, str) else self.model
        return model if isinstance(model, type) and issubclass(model, Network) else None

    @property
    def probe(self) -> Probe | None:
        """The recipe of a model on pretrained encoders."""
        model = MODELS[self.model] if isinstance(self.model, str) else None
        return model if isinstance(model, Probe) else None

    @property
    def estimator(self) -> Estimator:
        """The scikit-learn classifier and its inputs, for a model of neither other kind."""
        model = MODELS[self.model] if isinstance(self.model, str) else self.model
        return model if isinstance(model, Estimator) else Estimator(model)

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.probe and isinstance(front_end := self.front_end, Pooler):
            return tuple(front_end.inputs)
        return getattr(self.architecture or self.estimator, "inputs", ("none declared",))

    @property
    def applied_augmentations(self) -> tuple[str, ...]:
        """The augmentations that were named, or else the protocol's or the model's own."""
        own = getattr(self.architecture or self.probe, "augmentations", ())
        default = PROTOCOLS[self.protocol].augmentations or own
        chosen = default if self.augmentations == "default" else self.augmentations or ()
        return tuple(name for name in AUGMENTATIONS if name in chosen)

    @property
    def split_label(self) -> str:
        """What has to be said beside every score of this experiment."""
        protocol = PROTOCOLS[self.protocol]
        label = protocol.label
        if protocol.splits_copies and self.applied_augmentations:
            label = "speakers and recordings shared"
        if protocol.stops_on_test and self.recipe.patience:
            label += ", stopped on the test clips (optimistic)"
        return label

    @property
    def front_end(self) -> AnyFrontEnd:
        if self.probe:
            return self._override(Pooler(self.probe.encoders))
        front_end = self._override(front_end_for(self.inputs, self.corpus))
        if isinstance(front_end, Segmenter):
            return front_end
        # One order, so that "rms,mfcc" is the same experiment as "mfcc,rms".
        return replace(front_end, features=tuple(f for f in FEATURES if f in front_end.features))

    @property
    def recipe(self) -> Recipe:
        if not self.architecture:
            return Recipe(epochs=1)
        recipe = self._override(self.architecture.recipe)
        return replace(recipe, epochs=QUICK_EPOCHS) if self.quick else recipe

    @property
    def model_name(self) -> str:
        if isinstance(self.model, str):
            return self.model
        return (self.architecture or type(self.model)).__name__

    def describe(self) -> dict[str, Any]:
        """The arguments that build this experiment, with every default written out."""
        front_end, recipe = self.front_end, self.recipe
        settings = {
            "corpus": self.corpus,
            "model": self.model_name,
            "protocol": self.protocol,
            "emotions": list(self.classes),
            "seed": self.seed,
            **{name: getattr(front_end, name) for name in front_end.settings},
            **{name: getattr(recipe, name) for name in ("epochs", "learning_rate", "batch_size")},
        }
        # These are named only where they play a part.
        if recipe.patience:
            settings["patience"] = recipe.patience
        if (
            self.applied_augmentations
            or replace(self, augmentations="default").applied_augmentations
        ):
            settings["augmentations"] = self.applied_augmentations
        if self.shuffled:
            settings["shuffled"] = True
        return {name: list(x) if isinstance(x, tuple) else x for name, x in settings.items()}

    def _override[Settings: AnyFrontEnd | Recipe](self, defaults: Settings) -> Settings:
        given = {field.name: getattr(self, field.name, None) for field in fields(defaults)}
        return replace(defaults, **{name: x for name, x in given.items() if x is not None})
