"""The user's ``X`` as a matrix that the native module reads in place, and matrices back.

Nothing here reads the values: the library checks them while it works.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_array, validate_data

if TYPE_CHECKING:
    from ._native import Matrix

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_INDICES = (np.dtype(np.int32), np.dtype(np.int64))


def check_features(estimator: Any, X: Any) -> Any:
    """``X`` as a two-dimensional array of real numbers or a CSR matrix."""
    if type(X) in (list, np.memmap):
        X = np.asarray(X)
    elif is_frame(X):
        X = _unwrap_numeric_frame(X)
    is_sparse = type(X) is not np.ndarray and sp.issparse(X)
    is_plain = type(X) is np.ndarray or (is_sparse and X.format == "csr")
    if is_plain and X.ndim == 2 and X.dtype.kind in "fiub" and 0 not in X.shape:
        return X
    return check_array(
        X,
        accept_sparse="csr",
        # SciPy merges duplicate entries in the caller's matrix when it converts the type.
        dtype=None if is_sparse else list(_FLOATS),
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )


def check_fitted_features(estimator: Any, X: Any) -> Any:
    """Like `check_features`, and ``X`` must have the columns that `estimator` was fitted on."""
    if not _has_same_names(estimator, X):
        _check_names(estimator, X)
    features = check_features(estimator, X)
    if features.shape[1] != estimator.n_features_in_:
        assert_all_finite(features, input_name="X")
        # Raises the error that scikit-learn's tools expect.
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return features


def feature_names(X: Any) -> NDArray[np.object_] | None:
    """The column names of a data frame."""
    if type(X) in (np.ndarray, list) or sp.issparse(X):
        return None
    if is_frame(X):
        kinds = set(map(type, names := _column_list(X)))
        if kinds == {int}:
            return None
        if kinds == {str} and len(set(names)) == len(names):
            return np.array(names, dtype=object)
    # scikit-learn knows other kinds of frame, and which names to ignore or refuse.
    probe = BaseEstimator()
    validate_data(probe, X, skip_check_array=True, ensure_2d=False)
    return getattr(probe, "feature_names_in_", None)


def record_columns(estimator: Any, count: int | None, names: Any) -> None:
    """Set ``n_features_in_`` and ``feature_names_in_``, or remove those that are unknown."""
    names = None if names is None else np.asarray(names, dtype=object)
    for attribute, value in (("n_features_in_", count), ("feature_names_in_", names)):
        if value is None:
            vars(estimator).pop(attribute, None)
        else:
            setattr(estimator, attribute, value)


def to_native(features: Any) -> "Matrix":
    """Checked features in the native module's form."""
    if isinstance(features, np.ndarray):
        if features.dtype in _FLOATS and features.flags.aligned:
            return features
        return features.astype(_native_type(features, _FLOATS, np.float64))
    row_starts, columns = (
        as_vector(indices, _native_type(indices, _INDICES, np.int64))
        for indices in (features.indptr, features.indices)
    )
    values = as_vector(features.data, _native_type(features.data, _FLOATS, np.float64))
    return features.shape[1], row_starts, columns, values


def from_native(matrix: "Matrix") -> Any:
    """A matrix from the native module as a NumPy or SciPy one."""
    if isinstance(matrix, np.ndarray):
        return matrix
    n_columns, row_starts, columns, values = matrix
    csr = csr_class()((values, columns, row_starts), shape=(len(row_starts) - 1, n_columns))
    # Much of scikit-learn refuses 64-bit indices.
    if max(n_columns, len(values)) <= np.iinfo(np.int32).max:
        csr.indptr, csr.indices = csr.indptr.astype(np.int32), csr.indices.astype(np.int32)
    return csr


def csr_class() -> Any:
    """The kind of sparse matrix that scikit-learn is set to return."""
    return sp.csr_array if get_config().get("sparse_interface") == "sparray" else sp.csr_matrix


def as_vector(values: Any, dtype: Any) -> NDArray[Any]:
    """Contiguous, aligned values of `dtype`; a copy only if they aren't so already."""
    vector = np.asarray(values, dtype=dtype, order="C")
    return vector if vector.flags.aligned else vector.copy()


def is_frame(X: Any) -> bool:
    return type(X).__name__ == "DataFrame" and type(X).__module__.startswith(("pandas", "polars"))


def is_series(y: Any) -> bool:
    return type(y).__name__ == "Series" and type(y).__module__.startswith(("pandas", "polars"))


def _column_list(frame: Any) -> list[Any]:
    columns = frame.columns
    return columns if isinstance(columns, list) else list(columns.tolist())


def _unwrap_numeric_frame(frame: Any) -> Any:
    """The array of a frame whose columns are plain numbers, or else the frame itself."""
    dtypes = set(frame.dtypes)
    if type(frame).__module__.startswith("polars"):
        is_plain = all(dtype.is_float() or str(dtype) in ("Int32", "Int64") for dtype in dtypes)
    else:
        is_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes)
    return frame.to_numpy() if is_plain else frame


def _has_same_names(estimator: Any, X: Any) -> bool:
    """A quick yes for the usual cases; scikit-learn's own check takes longer than predicting."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None:
        return feature_names(X) is None
    return is_frame(X) and _column_list(X) == list(names)


def _check_names(estimator: Any, X: Any) -> None:
    validate_data(estimator, X, reset=False, skip_check_array=True, ensure_2d=False)
    # An old scikit-learn doesn't see the names of a recent polars frame.
    fitted, found = getattr(estimator, "feature_names_in_", None), feature_names(X)
    if fitted is not None and found is not None and not np.array_equal(fitted, found):
        raise ValueError("The feature names should match those of the fit, in the same order")


def _native_type(array: NDArray[Any], usable: tuple[np.dtype[Any], ...], otherwise: Any) -> Any:
    dtype = array.dtype.newbyteorder("=")
    return dtype if dtype in usable else otherwise
