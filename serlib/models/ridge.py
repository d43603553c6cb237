"""Ridge regression for many penalties and subsets of the same rows."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg


class Ridge:
    """scikit-learn's ``Ridge`` with a weight, or ``share``, for each row.

    The inner products of the rows are most of the work, so they are taken only once.
    """

    def __init__(self, rows: np.ndarray, targets: np.ndarray, share: np.ndarray) -> None:
        self.rows, self.targets, self.share = rows, targets, share.astype(rows.dtype)
        # With more features than rows, solve for a number a row, and not for one a feature.
        self.is_wide = rows.shape[1] > len(rows)
        self.products = rows @ rows.T if self.is_wide else self._scatter(np.ones(len(rows), bool))

    def fit(self, kept: np.ndarray, penalties: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """From the ``kept`` rows, for each penalty: weights (features, classes) and biases."""
        rows, share = self.rows, self.share * kept
        row_mean, target_mean = share @ rows / share.sum(), share @ self.targets / share.sum()
        targets = self.targets - target_mean
        if self.is_wide:
            towards_mean = (rows @ row_mean)[kept] - row_mean @ row_mean / 2
            centred = self.products[np.ix_(kept, kept)] - towards_mean - towards_mean[:, None]
            duals = np.zeros((len(penalties), *targets.shape), rows.dtype)
            duals[:, kept] = _solve(centred, targets[kept], np.outer(penalties, 1 / share[kept]))
            weights = rows.T @ duals - row_mean[:, None] * duals.sum(axis=1, keepdims=True)
        else:
            centred = self.products - self._scatter(~kept)
            centred -= share.sum() * np.outer(row_mean, row_mean)
            weights = _solve(centred, rows.T @ (share[:, None] * targets), np.array(penalties))
        return weights, target_mean - row_mean @ weights

    def _scatter(self, chosen: np.ndarray) -> np.ndarray:
        weighted = self.rows[chosen]
        weighted *= np.sqrt(self.share[chosen])[:, None]
        return weighted.T @ weighted


def _solve(matrix: np.ndarray, right: np.ndarray, additions: np.ndarray) -> np.ndarray:
    """A solution for each of the additions to the matrix's diagonal."""
    diagonal, solutions = matrix.diagonal().copy(), []
    for addition in additions:
        np.fill_diagonal(matrix, diagonal + addition)
        factor = linalg.cho_factor(matrix.T, lower=True, check_finite=False)
        solutions.append(linalg.cho_solve(factor, right, check_finite=False))
    return np.stack(solutions)
