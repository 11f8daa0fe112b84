"""scikit-learn's fitted SVMs as widestreet's."""

import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._base import NativeEstimator
from ._classifiers import SVC, NuSVC
from ._features import record_columns, to_native
from ._kernel_base import KernelMachine
from ._linear import LinearSVC, LinearSVR
from ._linear_base import sgd_steps
from ._novelty import OneClassSVM
from ._regressors import SVR, NuSVR
from ._sgd import SGDClassifier, SGDOneClassSVM, SGDRegressor
from ._sgd_base import SGDMachine
from ._targets import encode_class_weight

_KERNEL = (SVC, NuSVC, SVR, NuSVR, OneClassSVM)
_LINEAR = (LinearSVC, LinearSVR, SGDClassifier, SGDRegressor, SGDOneClassSVM)
_TWINS: dict[str, type[NativeEstimator]] = {cls.__name__: cls for cls in (*_KERNEL, *_LINEAR)}


def from_sklearn(model: Any) -> Any:
    """The widestreet estimator that predicts what a fitted scikit-learn SVM or SGD model does.

    Nothing is fitted again, and `model` is left as it is. A pipeline gives a copy with its last
    step converted.
    """
    if isinstance(model, Pipeline):
        *steps, (name, last) = model.steps
        converted = copy.copy(model)
        converted.steps = [*copy.deepcopy(steps), (name, from_sklearn(last))]
        return converted
    if isinstance(model, NativeEstimator):
        return copy.deepcopy(model)
    kind = type(model)
    if kind.__name__ not in _TWINS or not kind.__module__.startswith("sklearn."):
        raise TypeError(
            f"can't convert a {kind.__module__}.{kind.__name__}; from_sklearn takes scikit-learn's "
            f"{', '.join(_TWINS)}, or a pipeline that ends with one"
        )
    check_is_fitted(model)
    twin, names = _unfitted_twin(model), getattr(model, "classes_", None)
    params = twin._valid_parameters()
    encode_class_weight(params, names)
    convert = _kernel_model if isinstance(twin, KernelMachine) else _linear_model
    twin._adopt(convert(model, twin, params), copy.copy(names))
    record_columns(twin, model.n_features_in_, getattr(model, "feature_names_in_", None))
    if isinstance(twin, KernelMachine):
        twin.shape_fit_ = model.shape_fit_
    return twin


def _unfitted_twin(model: Any) -> NativeEstimator:
    twin = _TWINS[type(model).__name__]()
    params = copy.deepcopy(model.get_params())
    if callable(params.get("kernel")):
        raise ValueError(
            "can't convert a model with a callable kernel, whose time goes to that function"
        )
    if "probability" in params:
        params["probability"] = len(model._probA) > 0
    if params.get("eta0") == 0:
        del params["eta0"]  # The default of older versions, for a schedule that doesn't use it.
    if isinstance(twin, LinearSVC | LinearSVR):
        # As LIBLINEAR had it. Its iterations are others than ours.
        params |= {"penalize_intercept": True, "max_iter": -1}
    twin.set_params(**{name: params[name] for name in params.keys() & twin.get_params().keys()})
    return twin


def _kernel_model(model: Any, twin: NativeEstimator, params: dict[str, Any]) -> _native.Model:
    # With more than two classes, scikit-learn's functions are positive for a pair's first.
    sign = -1.0 if len(getattr(model, "classes_", ())) > 2 else 1.0
    vectors = model.support_vectors_
    if model.kernel == "precomputed":
        vectors = model.support_.astype(np.float64).reshape(-1, 1)
    parts = {
        "gamma": 0.0 if model.kernel in ("linear", "precomputed") else model._gamma,
        "n_features": model.n_features_in_,
        "support": model.support_.tolist(),
        "support_vectors": to_native(vectors),
        "coefficients": sign * _dense(model.dual_coef_),
        "intercepts": (sign * model.intercept_).tolist(),
        "status": "iteration_limit" if model.fit_status_ else "converged",
        "iterations": np.atleast_1d(model.n_iter_).tolist(),
    }
    classes = None
    if hasattr(model, "classes_"):
        if len(model.n_support_) != len(model.classes_):
            raise ValueError(
                "can't convert a model with a class whose rows all had a weight of 0, since "
                "scikit-learn then mixes up the others' labels; fit it without those rows"
            )
        sigmoids = [(-a, b) for a, b in zip(model._probA, model._probB, strict=True)]
        classes = (model.n_support_.tolist(), model.class_weight_.tolist(), sigmoids or None)
    return _native.kernel_model(twin._formulation, params, parts, classes)


def _linear_model(model: Any, twin: NativeEstimator, params: dict[str, Any]) -> _native.Model:
    if isinstance(twin, SGDMachine):
        params = twin._checked_parameters() | {"class_weight": params.get("class_weight")}
    weights = _dense(model.coef_)
    intercepts = -model.offset_ if isinstance(twin, SGDOneClassSVM) else model.intercept_
    return _native.linear_model(
        twin._formulation,
        params,
        list(range(len(model.classes_))) if hasattr(model, "classes_") else None,
        weights,
        np.broadcast_to(np.asarray(intercepts, dtype=np.float64), len(weights)).copy(),
        ("converged", int(model.n_iter_), np.nan, np.nan, "", "unknown"),
        sgd_steps(model),
    )


def _dense(values: Any) -> Any:
    return np.array(values.toarray() if sp.issparse(values) else values, np.float64, ndmin=2)
