"""The step that turns a data frame's text and gaps into numbers."""

import warnings
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from . import _native
from ._estimator import Estimator, public
from ._features import from_native, is_frame, record_columns

_SHOWN = 8


@public()
class ColumnEncoder(TransformerMixin, Estimator):
    """Fills gaps and one-hot encodes categories, as ``widestreet train`` learned to.

    `load` puts it first in a pipeline. It finds its columns in a pandas or polars data frame by
    name, in any order, and ignores others. An array's columns are taken in order. Fitting and
    cloning leave it as it is.
    """

    # How the training file was written. Pickles from release 0.1.0 have neither.
    missing_marks_: Sequence[str] = ()
    decimal_mark_: str | None = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Do nothing."""
        return self

    def transform(self, X: Any) -> Any:
        """The rows of `X` as numbers. Warns of categories that training never saw."""
        codes, columns = self._encoding.codes(), self._columns_of(X)
        is_text = [isinstance(code, tuple) for code in codes]
        names = getattr(self, "feature_names_in_", None)
        titles = [str(at + 1) for at in range(len(is_text))] if names is None else list(names)
        cells = list(map(_cells, columns, is_text))
        for title, code, column, values in zip(titles, codes, columns, cells, strict=True):
            if isinstance(code, tuple) and (lost := _lost_category(column, values, code[0])):
                raise ValueError(
                    f"column {title!r} has gaps, and never the model's category {lost!r}, which "
                    "pandas reads as missing; pass keep_default_na=False to read_csv, or fill "
                    "true gaps with ''"
                )
        features, unseen = self._encoding.apply(
            list(zip(titles, cells, strict=True)), list(self.missing_marks_), self.decimal_mark_
        )
        for column, categories in unseen:
            rows = sum(count for _, count in categories)
            warnings.warn(
                f"column {titles[column]!r} has categories that the model never saw, "
                f"in {rows} of the rows: {[name for name, _ in categories[:_SHOWN]]}",
                stacklevel=2,
            )
        return from_native(features)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The name of each number's column, and ``column=category`` for each category."""
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        features = []
        for name, code in zip(names, self._encoding.codes(), strict=True):
            if isinstance(code, tuple):
                categories, missing = code
                gap = ["(missing)"] * (missing == len(categories))
                features += [f"{name}={category}" for category in categories + gap]
            else:
                features.append(name)
        return np.array(features, dtype=object)

    def _adopt(self, encoding: _native.Encoding, names: Any, model: _native.Model) -> Self:
        """The `model` knows how the training file was written, and where its target stood."""
        self._encoding, self._skipped = encoding, model.skipped_columns()
        self.missing_marks_, self.decimal_mark_ = _native.Encoding.marks_of(model)
        record_columns(self, len(encoding.codes()), names)
        return self

    def _columns_of(self, X: Any) -> list[Any]:
        if is_frame(X):
            columns = X.get_columns() if hasattr(X, "get_columns") else [it for _, it in X.items()]
            if hasattr(self, "feature_names_in_") and any(isinstance(it, str) for it in X.columns):
                return _by_name(columns, list(self.feature_names_in_))
        else:
            array = X.toarray() if sp.issparse(X) else X
            array = array if isinstance(array, np.ndarray) else np.array(array, dtype=object)
            if array.ndim != 2:
                raise ValueError(f"X must have rows and columns, but has the shape {array.shape}")
            columns = list(np.asarray(array).T)
        if len(columns) == self.n_features_in_ + len(self._skipped):
            return [column for at, column in enumerate(columns) if at not in self._skipped]
        if len(columns) != self.n_features_in_:
            raise ValueError(
                f"X has {len(columns)} columns, but the model takes {self.n_features_in_}"
            )
        return columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_encoding")

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _by_name(columns: list[Any], wanted: list[str]) -> list[Any]:
    found: dict[str, list[Any]] = {}
    for column in columns:
        # The command trims the names in a file's header, and data frames don't.
        found.setdefault(str(column.name).strip(), []).append(column)
    if missing := [name for name in wanted if name not in found]:
        raise ValueError(f"the model needs columns that X lacks: {missing}")
    if repeated := [name for name in wanted if len(found[name]) > 1]:
        raise ValueError(f"X has several columns of each of these names: {repeated}")
    return [found[name][0] for name in wanted]


def _lost_category(column: Any, cells: Any, categories: list[str]) -> str | None:
    """A category that the gaps in a pandas column may have been."""
    if not hasattr(column, "isna") or None not in cells:
        return None
    return next((it for it in ("None", "NA") if it in categories and it not in cells), None)


def _cells(column: Any, is_text: bool) -> NDArray[np.float64] | list[str | None]:
    """A column's numbers, or else its cells as text, which keeps long integers exact."""
    array = column if isinstance(column, np.ndarray) else column.to_numpy()
    if array.dtype.kind in "fiub" and not is_text:
        return np.asarray(array, dtype=np.float64)
    values = column.to_list() if hasattr(column, "to_list") else column.tolist()
    gaps = column.isna() if hasattr(column, "isna") else [value is None for value in values]
    if not is_text:
        # Seventeen decimals, unlike three, can't be taken for thousands.
        values = [
            f"{value:.17e}" if isinstance(value, float | Decimal) else value for value in values
        ]
    return [None if gap else str(value) for value, gap in zip(values, gaps, strict=True)]
