"""What all estimators share, and the fitting, predicting and attributes of the kernel ones."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._callable import KernelFunction, Rows, SupportKernel, by_row_number
from ._features import (
    check_features,
    check_fitted_features,
    feature_names,
    from_native,
    record_columns,
    to_native,
)
from ._parameters import checked_parameters
from ._partitions import Ask, Partition, is_read_in_blocks, mapped_blocks
from ._report import ProgressBar, Report
from ._targets import check_weights


def fitted_attribute(compute: Callable[[Any], Any]) -> Any:
    """A read-only attribute that is copied out of the model when it is first read."""

    @functools.wraps(compute)
    def read(estimator: "KernelMachine") -> Any:
        estimator._check_fitted()
        if compute.__name__ not in estimator._attributes:
            value = compute(estimator)
            array = value.data if sp.issparse(value) else value
            if isinstance(array, np.ndarray):
                array.flags.writeable = False
            estimator._attributes[compute.__name__] = value
        return estimator._attributes[compute.__name__]

    return property(read)


class NativeEstimator(BaseEstimator):
    """An estimator that the native module fits. A fit that fails leaves the last one in place."""

    _formulation: ClassVar[str]
    """The name by which the native module knows the estimator."""

    _gap_name = "KKT gap"

    n_jobs: int | None

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's ``locals()`` as attributes."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _encode_targets(self, y: Any, params: dict[str, Any]) -> tuple[Any, NDArray[Any] | None]:
        """The native targets, and the label that each stands for. Adapts `params` to match."""
        return None, None

    def _checked_parameters(self) -> dict[str, Any]:
        """The parameters that the native module reads."""
        return {"seed": 0, "cache_size": None} | checked_parameters(self)

    def _fits_in_partitions(self, params: dict[str, Any]) -> bool:
        """Whether the solver can do without having all rows at hand."""
        return False

    def _solve(
        self, X: Any, params: dict[str, Any], features: Any, targets: Any, weights: Any
    ) -> _native.Model:
        """Fit to the `features` that `X` came to."""
        if is_read_in_blocks(X) and self._fits_in_partitions(params):
            with mapped_blocks(Partition(features, targets, weights), self.n_jobs) as ask:
                return self._solve_partitions(params, ask)
        is_warm = params["warm_start"] and self.__sklearn_is_fitted__()
        start = self._native_model() if is_warm else None
        return self._watch(_native.fit, params, to_native(features), targets, weights, start)

    def _solve_partitions(self, params: dict[str, Any], ask: Ask) -> _native.Model:
        return self._watch(_native.fit_partitions, params, ask)

    def _watch(
        self, fit: Callable[..., _native.Model], params: dict[str, Any], *data: Any
    ) -> _native.Model:
        if not params["verbose"]:
            return fit(self._formulation, params, *data, None)
        with ProgressBar(type(self).__name__) as bar:
            model = fit(self._formulation, params, *data, bar.show)
            bar.finish(Report(*model.report()))
        return model

    def _conclude(
        self, model: _native.Model, label_names: Any, shape: tuple[int, ...], names: Any
    ) -> None:
        """Adopt the model of a fit on data of this `shape`, whose columns have these `names`."""
        self._adopt(model, label_names)
        record_columns(self, model.n_features(), names)
        self._warn_unless_converged(model)

    def _warn_unless_converged(self, model: _native.Model) -> None:
        report = Report(*model.report())
        if report.status != "converged":
            message = f"{type(self).__name__}: {report.message} ({self._gap_name} {report.gap:.3g})"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def _native_model(self) -> _native.Model:
        """The fitted model, to save or to start from."""
        raise NotImplementedError

    def _adopt(self, model: _native.Model, label_names: NDArray[Any] | None) -> None:
        """Become the estimator around `model`, whose labels are positions in `label_names`."""
        raise NotImplementedError


class KernelMachine(NativeEstimator):
    """An estimator around one native model."""

    kernel: str | KernelFunction

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        tags.input_tags.positive_only = self.kernel == "chi2"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"_attributes": {}} if "_attributes" in state else state

    def _check_fitted(self) -> None:
        if not hasattr(self, "_model"):
            check_is_fitted(self)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        params = self._checked_parameters()
        if callable(self.kernel):
            rows = Rows(X)
            shape, n_features, names = rows.shape, None, None
            features = np.arange(shape[0], dtype=np.float64).reshape(-1, 1)
            params["kernel"] = by_row_number(self.kernel, rows)
        else:
            features = check_features(self, X)
            shape, n_features, names = features.shape, features.shape[1], feature_names(X)
            if self.kernel == "precomputed" and sp.issparse(features):
                raise TypeError("Sparse precomputed matrices can't be fitted; pass a dense array")
        targets, label_names = self._encode_targets(y, params)
        model = self._solve(X, params, features, targets, check_weights(sample_weight, shape[0]))

        support_kernel = None
        if callable(self.kernel):
            support = model.support()
            is_ball = self._formulation == "SVDD"
            support_kernel = SupportKernel(self.kernel, rows.take(support), len(support), is_ball)
        self._adopt(model, label_names, support_kernel)
        record_columns(self, n_features, names)
        self.shape_fit_ = shape
        self._warn_unless_converged(model)
        return self

    def _conclude(
        self, model: _native.Model, label_names: Any, shape: tuple[int, ...], names: Any
    ) -> None:
        self.shape_fit_ = shape
        super()._conclude(model, label_names, shape, names)

    def _native_model(self) -> _native.Model:
        return self._model

    def _adopt(
        self,
        model: _native.Model,
        label_names: NDArray[Any] | None,
        support_kernel: SupportKernel | None = None,
    ) -> None:
        self._model = model
        self._label_names = label_names
        self._support_kernel = support_kernel
        self._attributes: dict[str, Any] = {}

    def _apply(self, method: Callable[..., NDArray[Any]], X: Any) -> NDArray[Any]:
        """The result of one of the native model's prediction methods."""
        self._check_fitted()
        if self._support_kernel is None:
            return method(self._model, to_native(check_fitted_features(self, X)), self.n_jobs)
        blocks = self._support_kernel.blocks(X)
        return np.concatenate([method(self._model, block, self.n_jobs) for block in blocks])

    def _oriented(self, values: Any) -> Any:
        """The library's decision values or coefficients, with scikit-learn's sign."""
        return values

    @fitted_attribute
    def support_(self) -> NDArray[np.int32]:
        """The numbers of the training rows that are support vectors, grouped by class."""
        return self._model.support().astype(np.int32)

    @fitted_attribute
    def support_vectors_(self) -> Any:
        """The rows that `support_` numbers; empty for a precomputed kernel."""
        if self._support_kernel is not None:
            return self._support_kernel.support_rows
        if self._model.settings()[1]["kernel"] == "precomputed":
            return np.empty((0, 0))
        return from_native(self._model.support_vectors())

    @fitted_attribute
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors."""
        return np.array([len(self.support_)], dtype=np.int32)

    @fitted_attribute
    def dual_coef_(self) -> Any:
        """The support vectors' coefficients; sparse if the training data was."""
        coefficients = self._oriented(self._model.coefficients())
        if not self._model.is_sparse():
            return coefficients
        # Zeros are stored too, so that ``dual_coef_.data`` lines up with the support vectors.
        n_rows, n_support = coefficients.shape
        row_starts, columns = (
            np.arange(n_rows + 1) * n_support,
            np.tile(np.arange(n_support), n_rows),
        )
        return from_native((n_support, row_starts, columns, coefficients.ravel()))

    @fitted_attribute
    def intercept_(self) -> Any:
        """The constant of each decision function."""
        return self._oriented(self._model.intercepts())

    @fitted_attribute
    def coef_(self) -> Any:
        """The features' weights in each decision function, for the linear kernel."""
        weights = self._model.linear_weights()
        if weights is None:
            raise AttributeError("coef_ needs a model that was fitted with kernel='linear'")
        return self._oriented(from_native(weights))

    @fitted_attribute
    def gamma_(self) -> float:
        """The value of ``gamma`` in the kernel; 0 if it has none."""
        return self._model.gamma()

    @fitted_attribute
    def n_iter_(self) -> int:
        """The number of iterations."""
        return self._model.iterations()[0]

    @fitted_attribute
    def report_(self) -> Report:
        """How the solve ended."""
        return Report(*self._model.report())

    @fitted_attribute
    def fit_status_(self) -> int:
        """0 if the solver converged, and 1 if not."""
        return int(self.report_.status != "converged")
