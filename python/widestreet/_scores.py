"""``score``. scikit-learn's metrics check their input for longer than we take to predict, so they
get only the input that is unusual or wrong."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning

from ._targets import plain_vector


class Classifier(ClassifierMixin):
    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows of `X` whose label `y` is predicted."""
        return accuracy(y, self.predict(X), sample_weight)


class Regressor(RegressorMixin):
    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R²: the share of the variance of `y` that the predictions for `X` explain."""
        return r2(y, self.predict(X), sample_weight)


def accuracy(y: Any, predicted: NDArray[Any], sample_weight: Any) -> float:
    actual, weights = _like(predicted, y), _like(predicted, sample_weight)
    if actual is not None and (kind := _label_kind(actual)) and kind == _label_kind(predicted):
        if sample_weight is None:
            return int(np.count_nonzero(actual == predicted)) / len(actual)
        if weights is not None and _are_weights(weights):
            return float(np.average(actual == predicted, weights=weights))
    from sklearn.metrics import accuracy_score

    return float(accuracy_score(y, predicted, sample_weight=sample_weight))


def r2(y: Any, predicted: NDArray[Any], sample_weight: Any) -> float:
    actual, weights = _like(predicted, y), _like(predicted, sample_weight)
    is_weighted_plainly = sample_weight is None or (weights is not None and _are_weights(weights))
    if actual is not None and _is_finite(actual) and is_weighted_plainly:
        if len(actual) < 2:
            message = "R^2 score is not well-defined with less than two samples."
            warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
            return np.nan
        actual, factors = actual.astype(np.float64, copy=False), 1 if weights is None else weights
        errors = (factors * (actual - predicted) ** 2).sum()
        spread = (factors * (actual - np.average(actual, weights=weights)) ** 2).sum()
        if spread > 0:
            return float(1 - errors / spread)
    from sklearn.metrics import r2_score

    return float(r2_score(y, predicted, sample_weight=sample_weight))


def _like(predicted: NDArray[Any], values: Any) -> NDArray[Any] | None:
    vector = plain_vector(values)
    return vector if vector is not None and vector.shape == predicted.shape else None


def _is_finite(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "fiub" and bool(np.isfinite(values).all())


def _are_weights(weights: NDArray[Any]) -> bool:
    return _is_finite(weights) and weights.min() >= 0 and weights.max() > 0


def _label_kind(labels: NDArray[Any]) -> type | None:
    """`int` for whole numbers of any type, `str` for text, and None for all else."""
    kind = labels.dtype.kind
    if kind in "iub" or (_is_finite(labels) and (labels == labels.round()).all()):
        return int
    if kind == "U" or (kind == "O" and set(map(type, labels.tolist())) == {str}):
        return str
    return None
