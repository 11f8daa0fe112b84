"""Linear models that are fitted by stochastic gradient descent."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if

from ._estimator import public
from ._fitted import LinearFit
from ._linear_base import LinearClassifier, LinearRegressor
from ._parameters import parameters_of
from ._seeds import draw_class_seeds
from ._sgd_base import SGDMachine
from ._targets import check_targets, encode_class_weight, encode_labels


def _gives_probabilities(classifier: Any) -> bool:
    if classifier.loss not in ("log_loss", "modified_huber"):
        raise AttributeError(
            f"loss={classifier.loss!r} gives no probabilities; 'log_loss' and 'modified_huber' do"
        )
    return True


@public(parameters_of("SGDClassifier"))
class SGDClassifier(LinearClassifier, SGDMachine):
    """A linear classifier, by default an SVM, fitted one row at a time on scaled features."""

    _formulation = "SGDClassifier"
    loss: str

    def __init__(
        self,
        loss: str = "hinge",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float | None = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        n_jobs: int | None = None,
        random_state: Any = None,
        learning_rate: str = "optimal",
        eta0: float = 0.01,
        power_t: float = 0.5,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Any = None,
        warm_start: bool = False,
        average: bool | int = False,
        record_objective: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Run epochs until progress ends, from the given weights or from zero."""
        return self._fit(X, y, coef_init, intercept_init, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Carry on for one epoch over these rows. The first call needs all the `classes`."""
        return self._partial_fit(X, y, classes, sample_weight)

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each class. Those of more than two classes are scaled to add up to 1."""
        values = self.decision_function(X)
        if values.ndim == 1:
            values = np.column_stack([-values, values])
            if self.loss == "log_loss":
                return np.asarray(expit(values))
        if self.loss == "log_loss":
            return np.asarray(softmax(log_expit(values), axis=1))
        shares = values.clip(-1, 1) + 1
        shares[~shares.any(axis=1)] = 1
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        return np.asarray(np.log(self.predict_proba(X)))

    def _encode_batch(self, y: Any, classes: Any, params: dict[str, Any]) -> tuple[Any, Any]:
        if hasattr(self, "_linear_fit"):
            names, labels = self._linear_fit.label_names, self._linear_fit.labels or []
            known = np.asarray(self.classes_)
            if classes is not None and not np.array_equal(given := np.unique(classes), known):
                raise ValueError(f"the classes are {known}, and can't become {given}")
        elif (classes := getattr(self, "classes_", None) if classes is None else classes) is None:
            raise ValueError("the first call of partial_fit needs all the classes")
        else:
            names = known = encode_labels(np.unique(classes))[0]
            labels = list(range(len(names)))
        present, codes = encode_labels(check_targets(self, y))
        code_of = dict(zip(known, labels, strict=True))
        if unknown := [name for name in present if name not in code_of]:
            raise ValueError(f"y holds {np.array(unknown)}, which are not among the classes")
        encode_class_weight(params, names)
        return np.array([code_of[name] for name in present], dtype=np.int64).take(codes), names

    def _draw_seeds(self, random_state: Any, names: Any) -> list[int]:
        return draw_class_seeds(random_state, len(self.classes_ if names is None else names))


@public(parameters_of("SGDRegressor"))
class SGDRegressor(LinearRegressor, SGDMachine):
    """A linear regressor, fitted one row at a time. Scale the features first."""

    _formulation = "SGDRegressor"

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float | None = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        random_state: Any = None,
        learning_rate: str = "invscaling",
        eta0: float = 0.01,
        power_t: float = 0.25,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        warm_start: bool = False,
        average: bool | int = False,
        n_jobs: int | None = None,
        record_objective: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Run epochs until progress ends, from the given weights or from zero."""
        return self._fit(X, y, coef_init, intercept_init, sample_weight)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Carry on for one epoch over these rows."""
        return self._partial_fit(X, y, None, sample_weight)


@public(parameters_of("SGDOneClassSVM"))
class SGDOneClassSVM(OutlierMixin, SGDMachine):
    """The linear one-class SVM, fitted one row at a time."""

    _formulation = "SGDOneClassSVM"

    def __init__(
        self,
        nu: float = 0.5,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        random_state: Any = None,
        learning_rate: str = "optimal",
        eta0: float = 0.01,
        power_t: float = 0.5,
        warm_start: bool = False,
        average: bool | int = False,
        *,
        n_jobs: int | None = None,
        record_objective: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(
        self,
        X: Any,
        y: object = None,
        coef_init: Any = None,
        offset_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Run epochs until progress ends, from the given weights or from zero; `y` is ignored."""
        intercept = None if offset_init is None else np.negative(offset_init, dtype=np.float64)
        return self._fit(X, None, coef_init, intercept, sample_weight)

    def partial_fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Carry on for one epoch over these rows; `y` is ignored."""
        return self._partial_fit(X, None, None, sample_weight)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """``X @ coef_ - offset_``, which is negative for outliers."""
        return self._values(X).ravel()

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """``X @ coef_``, which is lower for rows that are less normal."""
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """1 for a normal row, and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, np.int32(1), np.int32(-1))

    @property
    def intercept_(self) -> Any:
        """The negative of ``offset_``."""
        return np.negative(self.offset_)

    @intercept_.setter
    def intercept_(self, value: Any) -> None:
        self.offset_ = np.negative(value)

    def _functions(self) -> tuple[Any, Any]:
        coef, offset = self.coef_, self.offset_
        return coef, np.negative(offset)

    def _predictors(self, fit: LinearFit, weights: Any, intercepts: Any) -> dict[str, Any]:
        return {"coef_": weights.ravel(), "offset_": -intercepts}
