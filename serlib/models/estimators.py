"""Models that are scikit-learn classifiers."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression


@dataclass(frozen=True)
class Estimator:
    """A classifier, and the inputs that it gets, standardised and side by side."""

    classifier: BaseEstimator
    inputs: tuple[str, ...] = ("means",)


# Controls that hear nothing: they see only how long a recording is, and how much it is padded.
DURATION_LOGISTIC = Estimator(LogisticRegression(), ("lengths",))
DURATION_FOREST = Estimator(RandomForestClassifier(), ("lengths",))
