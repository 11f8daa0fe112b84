"""Kernel classifiers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from ._base import KernelMachine, fitted_attribute
from ._callable import KernelFunction
from ._native import Model
from ._parameters import with_parameters
from ._targets import check_targets, encode_class_weight, encode_labels


class KernelClassifier(ClassifierMixin, KernelMachine):
    """One machine for each pair of classes."""

    probability: bool
    decision_function_shape: str
    break_ties: bool

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the labels `y` of the rows of `X`. A weight of n counts a row n times."""
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes or, with ``probability=True``, the likeliest one."""
        self._check_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False with decision_function_shape='ovo'")
        if self._breaks_ties():
            best = self._apply(Model.class_scores, X).argmax(axis=1)
            return self._name_labels(self._model.labels().take(best))
        return self._name_labels(self._apply(Model.predict, X))

    def _breaks_ties(self) -> bool:
        """Whether `break_ties` has a say: only votes among three or more classes can tie."""
        votes = not self._model.is_calibrated() or self._model.libsvm_order() is not None
        return self.break_ties and len(self.classes_) > 2 and votes

    def decision_function(self, X: Any) -> Any:
        """Decision values.

        For two classes, one for each row, positive for ``classes_[1]``. For more, a column for each
        class ("ovr"), or for each pair of classes, positive for the pair's first ("ovo").
        """
        if len(self.classes_) == 2:
            return self._apply(Model.decision_values, X).ravel()
        if self.decision_function_shape == "ovr":
            return self._apply(Model.class_scores, X)
        return self._oriented(self._apply(Model.decision_values, X))

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("probabilities need probability=True")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`, for each row."""
        self._check_fitted()
        if not self._model.is_calibrated():
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False; fit again"
            )
        return self._apply(Model.probabilities, X)

    @available_if(_offers_probabilities)
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def _encode_targets(self, y: Any, params: dict[str, Any]) -> tuple[Any, NDArray[Any]]:
        names, codes = encode_labels(check_targets(self, y))
        if isinstance(params["class_weight"], dict):
            params["class_weight"] = encode_class_weight(params["class_weight"], names)
        if params["probability"]:
            params["seed"] = check_random_state(params["random_state"]).randint(2**31 - 1)
        return codes, names

    def _name_labels(self, labels: NDArray[np.int64]) -> NDArray[Any]:
        return labels if self._label_names is None else self._label_names.take(labels)

    def _oriented(self, values: Any) -> Any:
        return values if len(self.classes_) == 2 else -values

    @fitted_attribute
    def classes_(self) -> NDArray[Any]:
        """The labels of the classes that had any weight."""
        return self._name_labels(self._model.labels())

    @fitted_attribute
    def class_weight_(self) -> NDArray[np.float64]:
        """The factor on the weights of each class."""
        return self._model.class_weights()

    @fitted_attribute
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors of each class."""
        return np.array(self._model.support_counts(), dtype=np.int32)

    @fitted_attribute
    def n_iter_(self) -> NDArray[np.int64]:
        """The number of iterations for each pair of classes."""
        return np.array(self._model.iterations(), dtype=np.int64)

    @fitted_attribute
    def probA_(self) -> NDArray[np.float64]:
        """For each pair of classes, the A of LIBSVM's sigmoid 1 / (1 + exp(A f + B))."""
        return np.array([-slope for slope, _ in self._model.sigmoids()])

    @fitted_attribute
    def probB_(self) -> NDArray[np.float64]:
        """For each pair of classes, the B of that sigmoid."""
        return np.array([offset for _, offset in self._model.sigmoids()])


@with_parameters
class SVC(KernelClassifier):
    """A support vector classifier whose margin is set by the price ``C`` of violating it."""

    _formulation = "SVC"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())


@with_parameters
class NuSVC(KernelClassifier):
    """A support vector classifier whose margin is set by the share ``nu`` that may violate it."""

    _formulation = "NuSVC"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())
