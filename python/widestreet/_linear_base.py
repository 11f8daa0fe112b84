"""What all linear estimators share: a writable ``coef_`` and ``intercept_``, and prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.linear_model._base import SparseCoefMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._base import NativeEstimator
from ._features import as_vector, check_features, check_fitted_features, to_native
from ._report import Report
from ._targets import check_targets, encode_class_weight, encode_labels


class LinearMachine(SparseCoefMixin, NativeEstimator):
    """Decision functions ``X @ coef_.T + intercept_``, whose weights the user may change."""

    coef_: Any
    intercept_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _adopt(self, model: _native.Model, label_names: NDArray[Any] | None) -> None:
        self._take(model.linear_weights(), model.intercepts(), model.labels(), label_names)
        self.n_iter_ = max(model.iterations(), default=0)
        self.report_ = Report(*model.report())
        self._settings = model.settings()

    def _take(self, weights: Any, intercepts: Any, labels: Any, label_names: Any) -> None:
        """Set the attributes that predict. A classifier's `labels` are positions in the names."""
        self.coef_, self.intercept_ = weights, intercepts
        self._labels, self._label_names = labels, label_names

    def _native_model(self) -> _native.Model:
        labels = None if self._labels is None else self._labels.tolist()
        return _native.linear_model(*self._settings, labels, *self._hyperplanes(), self.report_)

    def _hyperplanes(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The weights as rows, and an intercept for each."""
        weights = self.coef_.toarray() if sp.issparse(self.coef_) else self.coef_
        weights = np.atleast_2d(np.asarray(weights, dtype=np.float64))
        # Weights that have crossed a network may not be aligned.
        weights = weights if weights.flags.aligned else weights.copy()
        intercepts = as_vector(self.intercept_, np.float64).ravel()
        return weights, intercepts.repeat(len(weights)) if len(intercepts) == 1 else intercepts

    def _apply(self, function: Callable[..., NDArray[Any]], X: Any) -> NDArray[Any]:
        """The result of ``linear_values`` or ``linear_winners``."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        # Weights that were set by hand come with no record of the columns.
        check = check_fitted_features if hasattr(self, "n_features_in_") else check_features
        return function(*self._hyperplanes(), to_native(check(self, X)), self.n_jobs)


class LinearClassifier(ClassifierMixin, LinearMachine):
    """One function for two classes, and one for each of more."""

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A column for each class; for two, one value a row, positive for ``classes_[1]``."""
        values = self._apply(_native.linear_values, X)
        return values.ravel() if values.shape[1] == 1 else values

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest decision value."""
        winners = self._apply(_native.linear_winners, X)
        return np.asarray(self.classes_).take(winners)

    def _encode_targets(self, y: Any, params: dict[str, Any]) -> tuple[Any, NDArray[Any]]:
        names, codes = encode_labels(check_targets(self, y))
        if isinstance(params["class_weight"], dict):
            params["class_weight"] = encode_class_weight(params["class_weight"], names)
        return codes, names

    def _take(self, weights: Any, intercepts: Any, labels: Any, label_names: Any) -> None:
        super()._take(weights, intercepts, labels, label_names)
        self.classes_ = labels if label_names is None else label_names.take(labels)


class LinearRegressor(RegressorMixin, LinearMachine):
    """One function, whose ``coef_`` has one dimension."""

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The estimated target of each row."""
        return self._apply(_native.linear_values, X).ravel()

    def _encode_targets(self, y: Any, params: dict[str, Any]) -> tuple[Any, None]:
        return as_vector(check_targets(self, y), np.float64), None

    def _take(self, weights: Any, intercepts: Any, labels: Any, label_names: Any) -> None:
        super()._take(weights.ravel(), intercepts, labels, label_names)
