"""Swapping widestreet's estimators into ``sklearn.svm`` and ``sklearn.linear_model``."""

import sys
from contextlib import suppress
from importlib import import_module

from sklearn import linear_model, svm

from ._classifiers import SVC, NuSVC
from ._linear import LinearSVC, LinearSVR, l1_min_c
from ._novelty import OneClassSVM
from ._regressors import SVR, NuSVR
from ._sgd import SGDClassifier, SGDOneClassSVM, SGDRegressor

_REPLACEMENTS = {
    svm: (SVC, NuSVC, SVR, NuSVR, OneClassSVM, LinearSVC, LinearSVR, l1_min_c),
    linear_model: (SGDClassifier, SGDRegressor, SGDOneClassSVM),
}
_SWAPS = [
    (module, ours.__name__, ours, getattr(module, ours.__name__))
    for module, replacements in _REPLACEMENTS.items()
    for ours in replacements
]


def patch_sklearn() -> None:
    """Make ``sklearn.svm`` and ``sklearn.linear_model`` hand out widestreet's SVMs and SGD.

    Call it before other code runs ``from sklearn.svm import SVC``: a name that has already been
    imported keeps its class.
    """
    # Intel's estimators inherit from whatever they find, and need scikit-learn's own classes.
    with suppress(ImportError):
        import_module("sklearnex.svm")
    for module, name, ours, _ in _SWAPS:
        setattr(module, name, ours)
    # skl2onnx knows the classes that it found when it was imported.
    if "skl2onnx" in sys.modules:
        import_module("widestreet.onnx")


def unpatch_sklearn() -> None:
    """Give scikit-learn its own estimators back."""
    for module, name, _, theirs in _SWAPS:
        setattr(module, name, theirs)
