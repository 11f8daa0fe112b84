"""Kernel novelty detectors."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from ._callable import KernelFunction
from ._estimator import public
from ._kernel_base import KernelMachine, fitted_attribute
from ._native import Model
from ._parameters import parameters_of


class KernelNoveltyDetector(OutlierMixin, KernelMachine):
    """A frontier around all but the share ``nu`` of the training rows."""

    def __init__(
        self,
        *,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn where the rows of `X` lie; `y` is ignored. A weight of n counts a row n times."""
        return self._fit(X, None, sample_weight)

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for a row inside the frontier, and -1 for one outside."""
        return np.where(self._apply(self._last_fit(), Model.predict, X), 1, -1)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Positive for a row inside the frontier, and negative for one outside."""
        return self._apply(self._last_fit(), Model.decision_values, X)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """``decision_function(X) + offset_``: the lower, the more unusual."""
        fit = self._last_fit()
        return np.asarray(self._apply(fit, Model.decision_values, X) + fit.model.offset())

    @fitted_attribute
    def offset_(self) -> NDArray[np.float64]:
        """The value of `score_samples` on the frontier."""
        return np.array([self._model.offset()])


@public(parameters_of("OneClassSVM", takes_callable=True))
class OneClassSVM(KernelNoveltyDetector):
    """Novelty detection by the hyperplane that best separates the rows from the origin."""

    _formulation = "OneClassSVM"


@public(parameters_of("SVDD", takes_callable=True))
class SVDD(KernelNoveltyDetector):
    """Novelty detection by the smallest ball around the rows (support vector data description).

    ``score_samples`` is minus the squared distance from the centre, in the kernel's feature space.
    """

    _formulation = "SVDD"

    @fitted_attribute
    def radius_(self) -> float:
        """The radius of the ball."""
        return float(np.sqrt(max(0.0, -self._model.offset())))
