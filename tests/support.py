"""Problems and comparisons that several test files share."""

import subprocess
import sys

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, is_regressor
from sklearn.datasets import load_iris

import widestreet
from widestreet import SVC, SVDD, SVR, NuSVC, NuSVR, OneClassSVM

CLASSIFIERS = [SVC, NuSVC]
REGRESSORS = [SVR, NuSVR]
DETECTORS = [OneClassSVM, SVDD]
ESTIMATORS = CLASSIFIERS + REGRESSORS + DETECTORS
#: Every class that fits a model: kernel, linear, SGD, approximate and self-tuning.
EVERY_ESTIMATOR = [
    cls
    for cls in (getattr(widestreet, name) for name in widestreet.__all__)
    if isinstance(cls, type) and hasattr(cls, "predict") and not issubclass(cls, MetaEstimatorMixin)
]
IRIS_X, IRIS_Y = load_iris(return_X_y=True)
#: A `tol` at which two routes to one optimum agree to many digits.
TIGHT = 1e-10
#: For comparisons with what scikit-learn has changed or mended since the oldest version that works.
needs_recent_sklearn = pytest.mark.skipif(
    [*map(int, sklearn.__version__.split(".")[:2])] < [1, 9],
    reason="compares with scikit-learn 1.9",
)


def problem(estimator, rows=80, features=4, classes=3, seed=0):
    """Return rows, targets that suit the estimator, and 30 more rows to predict."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows + 30, features))
    y = x[:rows, 0] + np.sin(2 * x[:rows, 1]) + 0.4 * rng.normal(size=rows)
    if estimator not in REGRESSORS:
        y = y.argsort().argsort() * classes // rows
    return x[:rows], y, x[rows:]


def quick(estimator, rows=30):
    """Return an instance of a class in `EVERY_ESTIMATOR`, and rows and targets to fit fast."""
    model = estimator()
    settings = {"param_grid": {"C": [1]}, "cv": 2, "random_state": 0}
    model.set_params(**{name: settings[name] for name in settings.keys() & model.get_params()})
    x, y, _ = problem(SVR if is_regressor(model) else SVC, rows)
    return model, x, y


def noise(rows, features=20):
    """Return rows with random labels, which are slow to fit."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, features)), rng.integers(2, size=rows)


def outputs(model, x):
    """Return a model's real-valued outputs, whatever its kind."""
    return getattr(model, "decision_function", model.predict)(x)


def dense(array):
    return array.toarray() if sparse.issparse(array) else array


def printed_by(code):
    """Return the words that `code` prints in a new interpreter."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()
