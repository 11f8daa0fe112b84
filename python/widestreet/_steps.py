"""The preparation steps that a model file can hold."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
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

    def inverse_transform(self, X: Any) -> Any:
        """The rows that `transform` turns into those of `X`."""
        check_is_fitted(self)
        n_features, columns = self._step.parts()
        inverse = [(column, -center / scale, 1 / scale) for column, center, scale in columns]
        step = _native.Step("scale", (n_features, inverse))
        return from_native(step.apply(to_native(check_features(self, X))))


@public()
class FrozenStep(Step):
    """A split of tails, a scaling, learned scales, or added features, from a file or a search.

    Fitting and cloning leave it as it is. To fit such a step, use scikit-learn's own transformers.

    Parameters
    ----------
    kind : {"tails", "warp", "min_max", "shared_scale", "polynomial", "similarity"}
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


def transformers_around(steps: list[_native.Step], names: Any) -> list[Step]:
    """The same for a sequence of steps, of which only the first sees the user's columns."""
    return [transformer_around(step, None if at else names) for at, step in enumerate(steps)]


def native_step(transformer: Any) -> _native.Step:
    """The library's step for a fitted one of ours, or for one of scikit-learn's scalers."""
    kind = type(transformer)
    is_scaler = kind in (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler)
    if not (is_scaler or isinstance(transformer, Step)):
        raise TypeError(
            f"a model file can't hold a {kind.__module__}.{kind.__name__}; its steps are "
            "widestreet's own, StandardScaler, RobustScaler, MinMaxScaler and MaxAbsScaler"
        )
    check_is_fitted(transformer)
    if isinstance(transformer, Step):
        return transformer._step
    if getattr(transformer, "clip", False):
        raise ValueError(f"a model file can't hold a {kind.__name__} with clip=True")
    centers, scales = None, transformer.scale_
    if kind is MinMaxScaler:
        centers, scales = -transformer.min_ / scales, 1 / scales
    elif kind is RobustScaler:
        centers = transformer.center_
    elif kind is StandardScaler and transformer.with_mean:
        centers = transformer.mean_
    n = transformer.n_features_in_
    centers = np.zeros(n) if centers is None else centers
    scales = np.ones(n) if scales is None else scales
    columns = list(zip(range(n), centers.tolist(), scales.tolist(), strict=True))
    name = "min_max" if kind in (MinMaxScaler, MaxAbsScaler) else "scale"
    return _native.Step(name, (n, columns))
