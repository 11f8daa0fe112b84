"""What the SGD estimators share: running the descent, and keeping its state between calls."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning

from . import _native
from ._features import (
    check_features,
    check_fitted_features,
    feature_names,
    record_columns,
    to_native,
)
from ._fitted import LinearFit
from ._linear_base import LinearMachine, sgd_steps
from ._report import ProgressBar, Report, warn
from ._seeds import draw_seed
from ._targets import check_weights

if TYPE_CHECKING:
    from ._native import SgdState

# A sparse row moves few weights but always the intercept, so scikit-learn slows that down.
_SPARSE_INTERCEPT_RATE = 0.01


class SGDMachine(LinearMachine):
    """A linear estimator that is fitted one row at a time."""

    n_features_in_: int
    t_: float

    _averaged: "SgdState | None" = None
    """The whole state while ``coef_`` is a mean, which isn't where the next step starts."""

    def _checked_parameters(self) -> dict[str, Any]:
        params: dict[str, Any] = {"class_weight": None} | self._valid_parameters()
        if params.get("penalty") == "elasticnet" and params["l1_ratio"] is None:
            raise ValueError("penalty='elasticnet' needs an l1_ratio")
        return params | {"average": int(params["average"])}

    def _fit(self, X: Any, y: Any, coef: Any, intercept: Any, sample_weight: Any) -> Self:
        params = self._checked_parameters()
        features, columns = check_features(self, X), feature_names(X)
        targets, names = self._encode_targets(y, params)
        labels = None if names is None else list(range(len(names)))
        if params["warm_start"] and self.__sklearn_is_fitted__():
            last_coef, last_intercept = self._hyperplanes()
            last: Any = getattr(self, "_linear_fit", None)
            if (
                coef is None
                and last
                and names is not None
                and np.array_equal(last.label_names, names)
            ):
                labels = last.labels  # A model file may lack the classes that weighed nothing.
            coef = last_coef if coef is None else coef
            intercept = last_intercept if intercept is None else intercept
        state = None
        if coef is not None or intercept is not None:
            state = starting_state(labels, features.shape[1], coef, intercept)
        self._descend(params, features, targets, names, sample_weight, state, is_batch=False)
        if sp.issparse(features):
            # Predicting a sparse row reads all weights of a feature together.
            self.coef_ = np.asfortranarray(self.coef_)
        record_columns(self, features.shape[1], columns)
        if self.report_.status != "converged":
            message = f"{type(self).__name__}: {self.report_.message}"
            warn(message, ConvergenceWarning)
        return self

    def _partial_fit(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        params = self._checked_parameters()
        if params.get("early_stopping") or params["class_weight"] == "balanced":
            raise ValueError(
                "partial_fit sees only some of the rows, so it can't use early_stopping or "
                "class_weight='balanced'; for the latter, pass what compute_class_weight gives"
            )
        is_first = not hasattr(self, "_linear_fit")
        features = (check_features if is_first else check_fitted_features)(self, X)
        columns = feature_names(X) if is_first else None
        targets, names = self._encode_batch(y, classes, params)
        if is_first:
            labels = None if names is None else list(range(len(names)))
            # The user may have set any of these.
            coef, intercept = getattr(self, "coef_", None), getattr(self, "intercept_", None)
            state = starting_state(labels, features.shape[1], coef, intercept, sgd_steps(self))
        else:
            labels = self._linear_fit.labels
            state = self._averaged or (labels, self._iterate(sgd_steps(self)), None)
        self._descend(params, features, targets, names, sample_weight, state, is_batch=True)
        if is_first:
            record_columns(self, features.shape[1], columns)
        return self

    def _iterate(self, steps: int) -> "_native.Iterate":
        weights, intercepts = self._hyperplanes()
        return weights, intercepts.tolist(), steps

    def _encode_batch(self, y: Any, classes: Any, params: dict[str, Any]) -> tuple[Any, Any]:
        """Like `_encode_targets`, for rows that may lack some of the `classes`."""
        return self._encode_targets(y, params)

    def _descend(
        self,
        params: dict[str, Any],
        features: Any,
        targets: Any,
        names: NDArray[Any] | None,
        sample_weight: Any,
        state: "SgdState | None",
        *,
        is_batch: bool,
    ) -> None:
        intercept_rate = _SPARSE_INTERCEPT_RATE if sp.issparse(features) else 1.0
        params["intercept_rate"] = intercept_rate * bool(params["fit_intercept"])
        run: dict[str, Any] = params | {"is_batch": is_batch, "held_out": None, "seeds": []}
        if is_batch:
            run["max_iter"] = 1
        if params.get("early_stopping"):
            run["held_out"] = self._hold_out(params, targets)
        if params["shuffle"]:
            run["seeds"] = self._draw_seeds(params["random_state"], names)
        weights = check_weights(sample_weight, features.shape[0])
        problem = (self._formulation, run, to_native(features), targets, weights, state)
        if params["verbose"]:
            with ProgressBar(type(self).__name__) as bar:
                state, report, objectives = _native.fit_sgd(*problem, bar.show)
                bar.finish(Report(*report))
        else:
            state, report, objectives = _native.fit_sgd(*problem, None)

        labels, latest, average = state
        coef, intercepts, _ = average or latest
        dtype = np.float32 if features.dtype == np.float32 else np.float64
        fit = LinearFit(self._formulation, params, labels, names)
        self._take(fit, coef.astype(dtype, copy=False), np.array(intercepts, dtype=dtype))
        self._averaged = state if average else None
        self.report_ = Report(*report)
        self.n_iter_ = self.report_.iterations
        self.t_ = latest[2] + 1.0
        self.__dict__.pop("objective_curve_", None)
        if params["record_objective"]:
            self.objective_curve_ = np.array(objectives)

    def _hold_out(self, params: dict[str, Any], targets: Any) -> list[int]:
        """The rows that early stopping scores."""
        from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

        splitter = (StratifiedShuffleSplit if is_classifier(self) else ShuffleSplit)(
            1, test_size=params["validation_fraction"], random_state=params["random_state"]
        )
        return list(next(splitter.split(targets, targets))[1].tolist())

    def _draw_seeds(self, random_state: Any, names: Any) -> list[int]:
        """Each function's seed, drawn as scikit-learn does, so that the models are the same."""
        return [draw_seed(random_state)]

    def _adopt(self, model: _native.Model, label_names: NDArray[Any] | None) -> None:
        super()._adopt(model, label_names)
        _, latest, average = state = _native.resume_sgd(model)
        self._averaged = state if average else None
        self.t_ = latest[2] + 1.0


def starting_state(
    labels: list[int] | None, n_features: int, coef: Any, intercept: Any, steps: int = 0
) -> "SgdState":
    """A descent that begins at these weights, or at zero where they are None."""
    n_functions = len(labels) if labels and len(labels) > 2 else 1
    weights = _initial("weights", coef, (n_functions, n_features))
    intercepts = _initial("intercepts", intercept, (n_functions,))
    return labels, (weights, intercepts.tolist(), steps), None


def _initial(what: str, given: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    if given is None:
        return np.zeros(shape)
    values = np.array(
        given.toarray() if sp.issparse(given) else given, dtype=np.float64, ndmin=len(shape)
    )
    if values.shape != shape:
        raise ValueError(
            f"the shape {values.shape} of the initial {what} does not match dataset, "
            f"which needs {shape}"
        )
    return values
