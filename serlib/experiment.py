"""An experiment: everything that decides a score, as one frozen, validated value."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from sklearn.base import BaseEstimator

from serlib.corpora import get_corpus
from serlib.errors import SerlibError, require_known
from serlib.features import FEATURES, INPUTS, FrontEnd
from serlib.models import MODELS
from serlib.parameters import READERS, read_parameter
from serlib.protocols import PROTOCOLS
from serlib.training import Network, Recipe

QUICK_EPOCHS = 2
Settings = TypeVar("Settings", FrontEnd, Recipe)


@dataclass(frozen=True)
class Experiment:
    """What to train, on what, and how to score it. A setting left at None takes its default.

    Parameters
    ----------
    corpus
        The name of a built-in corpus.
    model
        A name, a subclass of ``Network``, or a scikit-learn classifier with ``predict_proba``.
        A model without a name always trains, and its run is not stored.
    protocol
        ``speaker`` or ``kim-lee``.
    emotions
        By default all of the corpus's, or under ``kim-lee`` the paper's six.
    seed
        Draws the random splits, and the seed of each fold.
    features, n_mfcc, top_db
        By default the paper's for the corpus.
    epochs, learning_rate, batch_size
        By default the model's own recipe.
    quick
        A smoke run: a small stratified subset, two folds, two epochs.
    """

    corpus: str
    model: str | type[Network] | BaseEstimator = "bilstm-cnn"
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

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.name in READERS):
            object.__setattr__(self, name, read_parameter(name, getattr(self, name)))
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
        elif self.architecture:
            for name in getattr(self.architecture, "inputs", ("none declared",)):
                require_known("network input", name, INPUTS)
        elif isinstance(self.model, type) or not hasattr(self.model, "predict_proba"):
            raise SerlibError(
                "model must be a name, a subclass of serlib.training.Network, "
                "or a scikit-learn classifier that has predict_proba."
            )

    @property
    def classes(self) -> tuple[str, ...]:
        """The emotions to tell apart, in the order of the class numbers."""
        default = PROTOCOLS[self.protocol].emotions or get_corpus(self.corpus).emotions
        return tuple(sorted(self.emotions or default))

    @property
    def architecture(self) -> type[Network] | None:
        """The network's class, or None for a scikit-learn classifier."""
        model = MODELS[self.model] if isinstance(self.model, str) else self.model
        return model if isinstance(model, type) and issubclass(model, Network) else None

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.architecture.inputs if self.architecture else ("means",)

    @property
    def front_end(self) -> FrontEnd:
        front_end = self._override(FrontEnd.of(self.corpus))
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
        return {
            "corpus": self.corpus,
            "model": self.model_name,
            "protocol": self.protocol,
            "emotions": list(self.classes),
            "seed": self.seed,
            "features": list(self.front_end.features),
            "n_mfcc": self.front_end.n_mfcc,
            "top_db": self.front_end.top_db,
            **asdict(self.recipe),
        }

    def _override(self, defaults: Settings) -> Settings:
        given = {field.name: getattr(self, field.name, None) for field in fields(defaults)}
        return replace(defaults, **{name: x for name, x in given.items() if x is not None})
