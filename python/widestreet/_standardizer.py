"""The scaling step that a model file can hold."""

from typing import Any, Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._features import (
    check_features,
    check_fitted_features,
    feature_names,
    from_native,
    record_columns,
    to_native,
)
from ._native import Scaling


class Standardizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Gives each feature a mean of 0 and a variance of 1, as ``widestreet train`` does.

    Columns that hold only 0 and 1 are left as they are. Data that is mostly zeros is scaled but not
    centred, so that it stays sparse.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Measure the columns of `X`; `y` is ignored."""
        names = feature_names(X)
        self._adopt(Scaling.standardize(to_native(check_features(self, X))), names)
        return self

    def transform(self, X: Any) -> Any:
        """The scaled rows of `X`."""
        check_is_fitted(self)
        return from_native(self._scaling.apply(to_native(check_fitted_features(self, X))))

    def _adopt(self, scaling: Scaling, names: Any) -> None:
        self._scaling = scaling
        record_columns(self, scaling.n_features(), names)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
