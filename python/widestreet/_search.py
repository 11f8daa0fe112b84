"""What the estimators that tune themselves share."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from . import _native
from ._base import NativeEstimator
from ._estimator import Estimator
from ._features import (
    check_features,
    check_fitted_features,
    feature_names,
    record_columns,
    to_native,
)
from ._parameters import NON_NEGATIVE_KERNELS
from ._report import ProgressBar, warn
from ._seeds import draw_seed
from ._steps import transformers_around
from ._targets import check_targets, check_weights

CLASS_METRICS = {"accuracy", "balanced_accuracy", "f1_macro"}
VALUE_METRICS = {
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
}


class SearchEstimator(Estimator):
    """Cross-validates settings, and then fits the best to all rows."""

    _estimators: ClassVar[tuple[type[NativeEstimator], ...]]
    """The usual estimator and, if there is one, the one for a grid that has ``nu``."""

    param_grid: Any
    cv: Any
    scoring: Any
    scale: bool

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search, and fit the best settings to all rows.

        Weights count in the scaling, the fits and the scores. Rows that have the same value in
        `groups` stay in one fold.
        """
        params = self._valid_parameters()
        params["seed"] = draw_seed(params["random_state"])
        grid = list(ParameterGrid({} if self.param_grid is None else self.param_grid))
        features, y = check_features(self, X), check_targets(self, y)
        check_consistent_length(features, y, groups)
        if len(y) == 1:
            raise ValueError("cross-validation needs several rows, but X has 1 sample")
        weights = check_weights(sample_weight, len(y))

        candidates = []
        for chosen in grid:
            estimator = self._estimator(chosen)
            settings = estimator._checked_parameters()
            targets, label_names = estimator._encode_targets(y, settings)
            candidates.append((estimator._formulation, settings))
        if not candidates:
            raise ValueError("param_grid is empty; pass None for an automatic search")
        splits = self._splits(features, (y, targets), groups, params["seed"])
        rows = X if feature_names(X) is not None else features
        params["scoring"] = self._scoring(rows, y, weights, label_names)
        params["automatic"] = self.param_grid is None

        # scikit-learn's scorers set and restore warning filters, which threads leave in disorder.
        filters = warnings.catch_warnings() if callable(params["scoring"]) else nullcontext()
        progress = ProgressBar(type(self).__name__) if params["verbose"] else nullcontext()
        with filters, progress as bar:
            problem = (candidates, params, to_native(features), targets, weights, splits)
            trials, ranking, is_complete = _native.search(*problem, bar.show if bar else None)
            if bar:
                bar.end(f"best score {trials[ranking[0]]['mean']:.4g} of {len(trials)} trials")
        tried = [_chosen(t) if params["automatic"] else grid[t["candidate"]] for t in trials]
        self._warn(trials, is_complete)

        best = trials[ranking[0]]
        estimator = self._estimator(tried[ranking[0]] | {"tol": best["tol"]})
        scalers = []
        if self.scale:
            steps = _native.scaling_steps(to_native(features), targets, weights, params["n_jobs"])
            unchanged = _native.Step("scale", (features.shape[1], []))
            scalers = transformers_around(steps or [unchanged], feature_names(X))
        self.best_estimator_ = _refit(scalers, estimator, X, y, weights)
        self.best_index_, self.best_score_ = ranking[0], best["mean"]
        self.best_params_ = dict(tried[ranking[0]])
        self.cv_results_ = _results(trials, tried, ranking)
        self.n_splits_, self.n_iter_ = len(splits), estimator.n_iter_
        record_columns(self, features.shape[1], feature_names(X))
        return self

    def predict(self, X: Any) -> Any:
        """What `best_estimator_` predicts."""
        return self._best(X).predict(X)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """For a linear model, the size of each feature's weights, by which RFE ranks them.

        With ``scale=True`` they are the scaled features', so their units don't count.
        """
        check_is_fitted(self)
        best = self.best_estimator_
        *scalers, estimator = best if isinstance(best, Pipeline) else [best]
        weights = estimator.coef_
        weights = weights.toarray() if sp.issparse(weights) else np.atleast_2d(weights)
        sizes = np.asarray(np.linalg.norm(weights, axis=0))
        if scalers and scalers[0]._step.kind() == "tails":
            # Each tail is a feature after all others, and counts for the column that it came from.
            n_features, ranges = scalers[0]._step.parts()
            sizes, tails = np.split(sizes, [n_features])
            split = [column for column, _, _ in ranges]
            sizes[split] = np.hypot(sizes[split], tails)
        return sizes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _best(self, X: Any) -> Any:
        check_is_fitted(self)
        check_fitted_features(self, X)
        return self.best_estimator_

    def _estimator(self, chosen: dict[str, Any]) -> Any:
        """The estimator with our own parameters and the `chosen` ones."""
        kind = self._estimators[-1 if "nu" in chosen else 0]
        own = {name: value for name, value in vars(self).items() if name in kind._defaults}
        estimator = kind(**own | {"verbose": False}).set_params(**chosen)
        kernel = getattr(estimator, "kernel", None)
        if callable(kernel) or "break_ties" in chosen:
            raise ValueError("a callable kernel and break_ties need scikit-learn's GridSearchCV")
        if self.scale and kernel in ("precomputed", *NON_NEGATIVE_KERNELS):
            raise ValueError(f"scaling would ruin the {kernel!r} kernel; pass scale=False")
        return estimator

    def _splits(self, features: Any, targets: tuple[Any, Any], groups: Any, seed: int) -> Any:
        y, codes = targets
        if isinstance(self.cv, Integral) or self.cv is None:
            numbers = None if groups is None else group_numbers(groups)
            pairs = _native.folds(to_native(features), codes, numbers, int(self.cv or 5), seed)
        else:
            pairs = check_cv(self.cv, y, classifier=is_classifier(self)).split(features, y, groups)
        rows = np.arange(len(y))
        return [(rows[train].tolist(), rows[test].tolist()) for train, test in pairs]

    def _scoring(self, X: Any, y: Any, weights: Any, label_names: Any) -> str | Callable[..., Any]:
        """The name of a metric that the library has, or else a function for it to call."""
        scoring = self.scoring or ("accuracy" if is_classifier(self) else "r2")
        is_binary = label_names is not None and len(label_names) == 2
        built_in = CLASS_METRICS if is_classifier(self) else VALUE_METRICS
        if scoring in (*built_in, *(["roc_auc"] if is_binary else [])):
            return str(scoring)
        scorer = check_scoring(self._estimator({}), scoring)
        if weights is not None and not _takes_weights(scorer):
            message = f"{scoring!r} takes no sample_weight, so the scores are not weighted"
            warn(message, UserWarning)
            weights = None

        def score(steps: list[_native.Step], model: _native.Model, rows: NDArray[Any]) -> float:
            settings = model.settings()[1]
            settings.pop("class_weight", None)
            estimator = self._estimator(settings).set_params(n_jobs=1)
            estimator._adopt(model, label_names)
            record_columns(estimator, model.n_features(), None if steps else feature_names(X))
            scalers = transformers_around(steps, feature_names(X))
            fitted = make_pipeline(*scalers, estimator) if scalers else estimator
            if weights is not None and not weights[rows].any():
                return np.nan
            extra = {} if weights is None else {"sample_weight": weights[rows]}
            return float(scorer(fitted, _safe_indexing(X, rows), y[rows], **extra))

        return score

    def _warn(self, trials: list["_native.Trial"], is_complete: bool) -> None:
        name, total = type(self).__name__, len(trials)
        failures = [trial["failure"] for trial in trials if trial["failure"]]
        if failures and self.param_grid is not None:
            message = f"{name}: {len(failures)} of {total} settings have no score: {failures[0]}"
            warn(message, FitFailedWarning)
        if unconverged := sum(not trial["converged"] for trial in trials):
            message = f"{name}: {unconverged} of {total} settings were scored short of tol"
            warn(message, ConvergenceWarning)
        if not is_complete:
            message = f"{name}: the budget ran out after {total} trials; the best of those is used"
            warn(message, ConvergenceWarning)


def _refit(scalers: list[Any], estimator: Any, X: Any, y: Any, weights: Any) -> Any:
    for scaler in scalers:
        X = scaler.transform(X)
    estimator.fit(X, y, weights)
    return make_pipeline(*scalers, estimator) if scalers else estimator


def _takes_weights(scorer: Any) -> bool:
    # scikit-learn's scorers take any keyword, and pass it on to their metric.
    arguments = inspect.signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(it.name == "sample_weight" or it.kind is it.VAR_KEYWORD for it in arguments)


def group_numbers(groups: ArrayLike) -> list[int]:
    names = np.asarray(groups)
    if names.size != len(names):
        raise ValueError(f"groups must have one value for each row, but has shape {names.shape}")
    try:
        distinct, numbers = np.unique(names.ravel(), return_inverse=True)
    except TypeError:
        distinct = None
    if distinct is None or (distinct != distinct).any():
        raise ValueError("groups must be all text or all numbers, with none missing")
    return list(numbers.tolist())


def _chosen(trial: "_native.Trial") -> dict[str, Any]:
    return {name: int(value) if name == "degree" else value for name, value in trial["settings"]}


def _results(
    trials: list["_native.Trial"], tried: list[dict[str, Any]], ranking: list[int]
) -> dict[str, Any]:
    """The columns of ``cv_results_``, named as scikit-learn's searches name them."""
    results: dict[str, Any] = {}
    for name in sorted({name for chosen in tried for name in chosen}):
        values = [chosen.get(name, 0) for chosen in tried]
        is_numeric = all(isinstance(value, int | float | np.number) for value in values)
        column = np.array(values) if is_numeric else np.fromiter(values, object, len(values))
        is_absent = [name not in chosen for chosen in tried]
        results[f"param_{name}"] = np.ma.masked_array(column, is_absent)
    results["params"] = tried
    results["n_rows"] = np.array([trial["n_rows"] for trial in trials])
    for split, scores in enumerate(np.array([trial["scores"] for trial in trials]).T):
        results[f"split{split}_test_score"] = scores
    results["mean_test_score"] = np.array([trial["mean"] for trial in trials])
    results["std_test_score"] = np.array([trial["deviation"] for trial in trials])
    results["rank_test_score"] = np.full(len(trials), len(ranking) + 1, dtype=np.int32)
    results["rank_test_score"][ranking] = np.arange(1, len(ranking) + 1)
    return results
