"""The user's ``y`` and weights as the vectors that the native module reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ._features import as_vector, is_series

# Whole labels closer to zero than this are counted, which is much faster than sorting them.
_MAX_COUNTED_LABEL = 1 << 15


def check_targets(estimator: Any, y: Any) -> NDArray[Any]:
    """``y`` as a one-dimensional array."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    vector = plain_vector(y)
    return np.asarray(column_or_1d(y, warn=True)) if vector is None else vector


def plain_vector(values: Any) -> NDArray[Any] | None:
    """An array, list or series as an array, if it has one dimension and needs no conversion."""
    if type(values) is list:
        values = np.asarray(values)
    elif is_series(values):
        values = values.to_numpy()
        if values.dtype.kind == "O" and not (len(values) and isinstance(values[0], str)):
            return None
    is_plain = type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind != "c"
    return values if is_plain else None


def check_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """One weight for each row. The library checks their number and values."""
    if sample_weight is None:
        return None
    vector = plain_vector(sample_weight)
    weights = as_vector(sample_weight if vector is None else vector, np.float64)
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must have one dimension, but has shape {weights.shape}")
    return weights if weights.ndim else np.full(n_rows, weights)


def encode_classes(
    classifier: Any, y: Any, params: dict[str, Any]
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each row's code, and the label that each code stands for. Adapts `params` to match."""
    names, codes = encode_labels(check_targets(classifier, y))
    encode_class_weight(params, names)
    return codes, names


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The sorted distinct labels, and each row's position among them."""
    names, codes = _encode(y)
    if 2 * len(names) > len(y) > 20:
        check_classification_targets(y)  # Warns that this looks like regression.
    return names, as_vector(codes, np.int64)


def distinct_labels(y: NDArray[Any]) -> NDArray[Any]:
    """The sorted distinct labels."""
    return _encode(y)[0]


def encode_class_weight(params: dict[str, Any], names: NDArray[Any] | None) -> None:
    """Turn a dict of class weights into pairs of a position in `names` and a weight."""
    if not isinstance(class_weight := params.get("class_weight"), dict):
        return
    if names is None:  # A model from Rust may have bare labels.
        params["class_weight"] = list(class_weight.items())
        return
    labels = names.tolist() if names.dtype.kind not in "mM" else list(names)
    unweighted = [label for label in labels if label not in class_weight]
    unknown = class_weight.keys() - labels
    # A fold may lack a class, so an unknown key alone is no sign of a mistake.
    if unweighted and unknown:
        raise ValueError(
            f"The classes, {unweighted}, are not in class_weight, "
            f"and its keys {sorted(unknown, key=str)} are not in y"
        )
    params["class_weight"] = [
        (code, class_weight[key]) for code, key in enumerate(labels) if key in class_weight
    ]


def _encode(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return _hash_labels(y) if y.dtype.kind in "OUT" else _count_labels(y) or _sort_labels(y)


def _count_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    if y.dtype.kind not in "iufb" or not len(y):
        return None
    lowest, highest = y.min().item(), y.max().item()
    if not -_MAX_COUNTED_LABEL < lowest <= highest < _MAX_COUNTED_LABEL:
        return None
    whole = y.astype(np.intp, copy=False)
    if y.dtype.kind == "f" and (whole != y).any():
        return None
    offsets = whole - int(lowest) if lowest else whole
    is_present = np.bincount(offsets) > 0
    names = (is_present.nonzero()[0] + int(lowest)).astype(y.dtype)
    has_gaps = len(names) < len(is_present)
    return names, (is_present.cumsum() - 1).take(offsets) if has_gaps else offsets


def _sort_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    if y.dtype.kind == "f":
        is_label = np.isfinite(y) & (y == np.round(y))
        if not is_label.all():
            raise _not_a_label(y, int(is_label.argmin()), "continuous")
    names = np.unique(y)
    return names, names.searchsorted(y)


def _hash_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    labels = y.tolist()
    if not all(issubclass(kind, str) for kind in set(map(type, labels))):
        row = next(row for row, label in enumerate(labels) if not isinstance(label, str))
        raise _not_a_label(y, row, "object")
    code_of = {label: code for code, label in enumerate(sorted(set(labels)))}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.int64, len(labels))
    return np.array(list(code_of), dtype=y.dtype), codes


def _not_a_label(y: NDArray[Any], row: int, kind: str) -> ValueError:
    value = "NaN" if kind == "continuous" and np.isnan(y[row]) else repr(y.item(row))
    return ValueError(
        f"Unknown label type: {kind}. The target of row {row} is {value}, but a classifier takes "
        "either text or an array of whole numbers, with none missing"
    )
