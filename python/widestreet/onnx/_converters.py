"""What skl2onnx calls for each estimator and step."""

from itertools import combinations
from typing import Any

import numpy as np
import scipy.sparse as sp
from onnx import TensorProto
from skl2onnx.common.data_types import FloatTensorType
from skl2onnx.common.shape_calculator import _infer_linear_classifier_output_types
from sklearn.base import is_classifier, is_regressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .. import _native
from .._auto import AutoEstimator
from .._features import from_native
from .._linear_base import LinearMachine
from .._parameters import wants_probabilities
from .._search import SearchEstimator
from .._wrappers import ScaledTarget, Thresholded, Wrapper
from ._classes import against_rest, pairwise
from ._graph import Value
from ._kernels import Floats, kernel_values, own_values

# An ONNX file holds at most 2 GB.
_MAX_CONSTANTS = 2**31 // 8


def shape_classifier(operator: Any) -> None:
    # The public function around this one refuses a frame's several inputs.
    _infer_linear_classifier_output_types(operator)
    scores = operator.outputs[1]
    for other in operator.scope_inst.operators.values():
        # ZipMap takes only single precision.
        if other.type == "SklearnZipMap" and other.inputs[1] is scores:
            scores.set_type(FloatTensorType(scores.type.shape))


def shape_outputs(operator: Any) -> None:
    """Each output of a regressor or a novelty detector is one column."""
    for output in operator.outputs:
        output.type.shape = [operator.inputs[0].get_first_dimension(), 1]


def convert_estimator(scope: Any, operator: Any, container: Any) -> None:
    outer = operator.raw_operator
    estimator = outer.estimator if isinstance(outer, Wrapper) else outer
    check_is_fitted(estimator)
    if isinstance(estimator, SearchEstimator | AutoEstimator):
        raise ValueError("a search can be exported only alone or in a pipeline")
    if callable(getattr(estimator, "kernel", None)):
        raise ValueError("ONNX can't hold a callable kernel, which is code")
    values = _decision_values(Value.input_of(scope, operator, container), estimator)
    if isinstance(outer, ScaledTarget):
        values = _in_target_units(values, outer)
    if is_regressor(estimator):
        values.write(operator.outputs[0])
        return
    labels, scores = (values >= 0.0) * 2.0 - 1.0, values
    if is_classifier(estimator):
        raw_scores = _gives_raw_scores(scope, container, outer)
        decide = against_rest if isinstance(estimator, LinearMachine) else pairwise
        winners, scores = decide(values, estimator, raw_scores)
        if isinstance(outer, Thresholded):
            is_calibrated = wants_probabilities(estimator)
            evidence = decide(values, estimator, not is_calibrated)[1].take(1, 1)
            winners = (evidence > float(outer.threshold)).apply("Cast", to=TensorProto.INT64)
        labels = winners.constant(_labels(estimator, operator.outputs[0])).apply("Gather", winners)
    labels.write(operator.outputs[0])
    scores.write(operator.outputs[1])


def _in_target_units(values: Value, target: ScaledTarget) -> Value:
    center, scale, link, shift = target._native_scale().parts()
    values = values * scale + center
    if link == "log":
        values = values.apply("Exp") - shift
    return values if link == "identity" else values.apply("Max", 0.0)


def _gives_raw_scores(scope: Any, container: Any, classifier: Any) -> bool:
    """The option `raw_scores`, which a `OneVsRestClassifier` around the classifier must have."""

    def option_of(model: Any) -> bool:
        return bool(container.get_options(model, {"raw_scores": False})["raw_scores"])

    for parent in (operator.raw_operator for operator in scope.operators.values()):
        members = parent.estimators_ if isinstance(parent, OneVsRestClassifier) else []
        if classifier not in [it[-1] if isinstance(it, Pipeline) else it for it in members]:
            continue
        if parent.multilabel_:
            raise ValueError(
                "skl2onnx gives a multilabel OneVsRestClassifier other labels than it predicts; "
                "export each of its estimators_"
            )
        # Otherwise skl2onnx takes the scores for probabilities.
        if not option_of(parent):
            raise ValueError(
                "a OneVsRestClassifier keeps its labels only with options={'raw_scores': True}"
            )
        return True
    return option_of(classifier)


def _labels(classifier: Any, output: Any) -> Any:
    classes = np.asarray(classifier.classes_)
    if output.type.to_onnx_type().tensor_type.elem_type == TensorProto.STRING:
        return classes.astype(object)
    if not np.array_equal(classes.astype(np.int64), classes):
        raise ValueError("ONNX takes only text and 64-bit integers as labels")
    return classes.astype(np.int64)


def _decision_values(x: Value, estimator: Any) -> Value:
    """A column for each of the library's functions."""
    if isinstance(estimator, LinearMachine):
        weights, intercepts = estimator._hyperplanes()
        return x @ weights.T + intercepts
    model = estimator._model
    formulation, params = model.settings()
    params["gamma"] = model.gamma()
    if params["kernel"] == "linear" or not len(model.support()):
        weights = model.linear_weights()
        shape = (len(model.intercepts()), model.n_features())
        values = x @ (np.zeros(shape) if weights is None else _dense(weights)).T
    else:
        vectors = _dense(model.support_vectors())
        if params["kernel"] == "precomputed":
            kernel = x.take(vectors[:, 0], 1)
        else:
            kernel = kernel_values(x, vectors, params)
        values = _weighted_sums(kernel, model, is_classifier(estimator))
    values = values + model.intercepts()
    if formulation != "SVDD":
        return values
    # A precomputed kernel's K(x, x) is part of the intercept.
    return values * 2.0 - (0.0 if params["kernel"] == "precomputed" else own_values(x, params))


def _weighted_sums(kernel: Value, model: Any, has_classes: bool) -> Value:
    coefficients = model.coefficients()
    if not has_classes or len(coefficients) == 1:
        return kernel @ coefficients.T
    # Each class's part of its sums with all others, and then the two parts of each pair.
    k = len(coefficients) + 1
    members = np.split(np.arange(coefficients.shape[1]), np.cumsum(model.support_counts())[:-1])
    head, *rest = [kernel.take(own, 1) @ coefficients[:, own].T for own in members]
    parts, (first, second) = head.beside(*rest), np.array(list(combinations(range(k), 2))).T
    return parts.take(first * (k - 1) + second - 1, 1) + parts.take(second * (k - 1) + first, 1)


def _dense(native: Any) -> Floats:
    matrix = from_native(native)
    if matrix.shape[0] * matrix.shape[1] > _MAX_CONSTANTS:
        raise ValueError(f"a dense matrix of the shape {matrix.shape} is too large for ONNX")
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def shape_step(operator: Any) -> None:
    step = operator.raw_operator
    width = step.n_features_in_
    if getattr(step, "kind", None) == "similarity":
        width = from_native(step._step.parts()[0]).shape[0]
    elif getattr(step, "kind", None) == "tails":
        width += len(step._step.parts()[1])
    elif getattr(step, "kind", None) == "warp":
        width = len(step._step.parts()[1])
    operator.outputs[0].type.shape = [operator.inputs[0].get_first_dimension(), width]


def convert_encoder(scope: Any, operator: Any, container: Any) -> None:
    fills = operator.raw_operator._encoding.codes()
    if any(isinstance(code, tuple) for code in fills):
        raise ValueError("categories can't be exported; use scikit-learn's own OneHotEncoder")
    if any(isinstance(code, dict) for code in fills):
        raise ValueError(
            "text and dates can't be exported; export the steps after the encoder, or train with "
            "--kernel rbf, which leaves them out"
        )
    x = Value.input_of(scope, operator, container)
    is_gap = x.apply("IsNaN")
    for mark in _native.Encoding.numbers_among(list(operator.raw_operator.missing_marks_)):
        is_gap = is_gap.apply("Or", x.apply("Equal", np.array([mark])))
    is_gap.apply("Where", np.array(fills), x).write(operator.outputs[0])


def convert_step(scope: Any, operator: Any, container: Any) -> None:
    step, x = operator.raw_operator._step, Value.input_of(scope, operator, container)
    kind, parts = step.kind(), step.parts()
    if kind == "similarity":
        prepared = kernel_values(x, _dense(parts[0]), {"kernel": "rbf", "gamma": parts[1]})
    elif kind == "warp":
        prepared = _warped(x, parts[1])
    elif kind == "tails":
        lows, highs = np.full(step.n_features(), -np.inf), np.full(step.n_features(), np.inf)
        for column, low, high in parts[1]:
            lows[column], highs[column] = low, high
        bulk = x.apply("Max", lows).apply("Min", highs)
        prepared = bulk.beside((x - bulk).take([column for column, _, _ in parts[1]], 1))
    elif kind in ("scale", "min_max", "shared_scale"):
        centers, scales = np.zeros(step.n_features()), np.ones(step.n_features())
        for column, center, scale in parts[1]:
            centers[column], scales[column] = center, scale
        prepared = (x - centers) / scales
    else:
        raise ValueError(f"a {kind} step can't be exported; use scikit-learn's own transformer")
    prepared.write(operator.outputs[0])


def _warped(x: Value, curves: list[tuple[int, list[float], list[float]]]) -> Value:
    """Each curve is its first value plus a ramp for each interval, and flat beyond its ends."""
    # A curve with fewer intervals than others gets ramps that don't rise.
    shape = (max(len(knots) for _, knots, _ in curves) - 1, len(curves))
    starts, widths, rises = np.zeros(shape), np.ones(shape), np.zeros(shape)
    for at, (_, knots, values) in enumerate(curves):
        own = np.s_[: len(knots) - 1, at]
        starts[own], widths[own], rises[own] = knots[:-1], np.diff(knots), np.diff(values)
    x = x.take([feature for feature, _, _ in curves], 1)
    first, *rest = (
        ((x - start) / width).clip(0, 1) * rise
        for start, width, rise in zip(starts, widths, rises, strict=True)
    )
    return sum(rest, first + np.array([values[0] for _, _, values in curves]))
