"""Models that are scikit-learn classifiers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC


@dataclass(frozen=True)
class Estimator:
    """A classifier, and the inputs that it gets, standardised and side by side."""

    classifier: BaseEstimator
    inputs: tuple[str, ...] = ("means",)


class ScoringSVC(SVC):
    """An SVM whose margins are squashed to sum to one. They rank well, but are not calibrated."""

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        margins = self.decision_function(rows)
        return softmax(margins if margins.ndim == 2 else np.c_[-margins, margins], axis=1)


# Plain baselines. Their settings are common ones, and none was tried against another.
LOGISTIC = Estimator(LogisticRegression(class_weight="balanced", max_iter=5000), ("statistics",))
SVM = Estimator(ScoringSVC(C=10, class_weight="balanced"), ("statistics",))
# A control that can only remember.
NEAREST_NEIGHBOUR = Estimator(KNeighborsClassifier(1), ("statistics",))
# Controls that hear nothing: they see only how long a recording is, and how much it is padded.
DURATION_LOGISTIC = Estimator(LogisticRegression(), ("lengths",))
DURATION_FOREST = Estimator(RandomForestClassifier(), ("lengths",))
