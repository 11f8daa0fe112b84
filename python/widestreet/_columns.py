"""The step that turns a data frame's text, dates and gaps into numbers."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._allowed import NONE, instance, one_of
from ._estimator import Estimator, public
from ._features import from_native, record_columns
from ._parameters import Parameter
from ._tables import Columns
from ._targets import check_weights

_SHOWN = 8
COLUMNS = instance("a list of names or positions", Iterable) | NONE

PARAMETERS = {
    "categorical": Parameter(COLUMNS, "Columns that hold categories, though they are numbers."),
    "text": Parameter(COLUMNS, "Columns of free text, which become TF-IDF features."),
    "dates": Parameter(
        COLUMNS, "Columns of text that hold dates or times. Those of a date type need no naming."
    ),
    "date_order": Parameter(
        one_of("day-first", "month-first") | NONE,
        "How to read 01/02/2024, where the other dates of its column don't show it.",
    ),
}


@public(PARAMETERS)
class ColumnEncoder(TransformerMixin, Estimator):
    """Fills gaps, and turns categories, text and dates into numbers, as ``widestreet train`` does.

    It finds its columns in a pandas or polars data frame or a list of dicts by name, in any order,
    and ignores others. An array's columns are taken in order. `load` puts one first in a pipeline;
    fitting and cloning leave that one as it is.
    """

    # How the training file was written. Pickles from release 0.1.0 have neither.
    missing_marks_: Sequence[str] = ()
    decimal_mark_: str | None = None

    def __init__(
        self,
        *,
        categorical: Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        dates: Sequence[str | int] | None = None,
        date_order: str | None = None,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Learn the medians, the categories, the words and the parts of dates that vary."""
        if self._is_loaded():
            return self
        declared, columns = self._valid_parameters(), Columns.of(X, min_rows=1)
        date_order = declared.pop("date_order")
        table = columns.table(columns.kinds(**declared), date_order=date_order)
        weights = check_weights(sample_weight, len(columns.values[0]))
        self._encoding = _native.Encoding.learn(table, weights)
        record_columns(self, len(columns.values), columns.names)
        return self

    def transform(self, X: Any) -> Any:
        """The rows of `X` as numbers. Warns of categories that training never saw."""
        check_is_fitted(self)
        columns = self._own_columns(Columns.of(X))
        titles = columns.titles()
        for at, category in self._encoding.find_categories(["None", "NA"]):
            column = columns.values[at]
            if hasattr(column, "isna") and column.isna().any() and category not in column.tolist():
                raise ValueError(
                    f"column {titles[at]!r} has gaps, and never the model's category "
                    f"{category!r}, which pandas reads as missing; pass keep_default_na=False to "
                    "read_csv, or fill true gaps with ''"
                )
        table = columns.table(
            self._encoding.kinds(),
            encoding=self._encoding,
            missing_marks=list(self.missing_marks_),
            decimal_mark=self.decimal_mark_,
        )
        features, unseen = self._encoding.apply(table)
        for at, categories in unseen:
            rows = sum(count for _, count in categories)
            warnings.warn(
                f"column {titles[at]!r} has categories that the model never saw, "
                f"in {rows} of the rows: {[name for name, _ in categories[:_SHOWN]]}",
                stacklevel=2,
            )
        return from_native(features)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Such as ``age``, ``city=Oslo``, ``review:good``, ``review:[ goo]`` and ``sent:hour``."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", input_features)
        if names is None or len(names) != self.n_features_in_:
            names = [f"x{at}" for at in range(self.n_features_in_)]
        features = [f"{names[at]}{suffix}" for at, suffix in self._encoding.feature_suffixes()]
        return np.array(features, dtype=object)

    def _adopt(self, encoding: _native.Encoding, names: Any, model: _native.Model) -> Self:
        """The `model` knows how the training file was written, and where its target stood."""
        self._encoding, self._skipped = encoding, model.skipped_columns()
        self.missing_marks_, self.decimal_mark_ = _native.Encoding.marks_of(model)
        record_columns(self, len(encoding.kinds()), names)
        return self

    def _is_loaded(self) -> bool:
        return hasattr(self, "_skipped")

    def _own_columns(self, columns: Columns) -> Columns:
        """Those of the `columns` that it was fitted on, in that order."""
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        if names is not None and columns.names is not None:
            return columns.by_name(names)
        values, skipped = columns.values, getattr(self, "_skipped", ())
        if len(values) == self.n_features_in_ + len(skipped):
            values = [column for at, column in enumerate(values) if at not in skipped]
        if len(values) != self.n_features_in_:
            raise ValueError(
                f"X has {len(values)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return Columns(values, names)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_encoding")

    def __sklearn_clone__(self) -> Self:
        return self if self._is_loaded() else super().__sklearn_clone__()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags
