"""The preparation steps that a model file can hold."""

from typing import Any, Self

from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Estimator, public
from ._features import (
    check_features,
    check_fitted_features,
    feature_names,
    from_native,
    record_columns,
    to_native,
)
from ._targets import check_weights


class Step(TransformerMixin, Estimator):
    """A transformer around one of the library's steps."""

    def transform(self, X: Any) -> Any:
        """The prepared rows of `X`."""
        check_is_fitted(self)
        return from_native(self._step.apply(to_native(check_fitted_features(self, X))))

    def _adopt(self, step: _native.Step, names: Any) -> Self:
        self._step = step
        record_columns(self, step.n_features(), names)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@public()
class Standardizer(OneToOneFeatureMixin, Step):
    """Gives each feature a mean of 0 and a variance of 1, as ``--scale standard`` does.

    Columns that hold only 0 and 1 are left as they are. Data that is mostly zeros is scaled but not
    centred, so that it stays sparse.
    """

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Measure the columns of `X`; `y` is ignored. A weight of n counts a row n times."""
        features = check_features(self, X)
        weights = check_weights(sample_weight, features.shape[0])
        step = _native.Step.standardize(to_native(features), weights)
        return self._adopt(step, feature_names(X))


@public()
class FrozenStep(Step):
    """A scaling, or polynomial or similarity features, as `load` found it in a file.

    Fitting and cloning leave it as it is. To fit such a step, use scikit-learn's own transformers.

    Parameters
    ----------
    kind : {"min_max", "shared_scale", "polynomial", "similarity"}
        What the step does.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def fit(self, X: Any, y: object = None) -> Self:
        """Do nothing."""
        return self

    def __sklearn_clone__(self) -> Self:
        return self


def transformer_around(step: _native.Step, names: Any) -> Step:
    """The fitted transformer for a step whose input columns have these `names`."""
    transformer = Standardizer() if step.kind() == "scale" else FrozenStep(step.kind())
    return transformer._adopt(step, names)
