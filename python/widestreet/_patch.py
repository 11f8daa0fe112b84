"""Swapping widestreet's estimators into ``sklearn.svm``."""

import sklearn.svm

from ._classifiers import SVC, NuSVC
from ._novelty import OneClassSVM
from ._regressors import SVR, NuSVR

_REPLACEMENTS = {cls.__name__: cls for cls in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)}
_ORIGINALS = {name: getattr(sklearn.svm, name) for name in _REPLACEMENTS}


def patch_sklearn() -> None:
    """Make ``sklearn.svm`` hand out widestreet's kernel estimators.

    Call it before other code runs ``from sklearn.svm import SVC``: a name that has already been
    imported keeps its class.
    """
    vars(sklearn.svm).update(_REPLACEMENTS)


def unpatch_sklearn() -> None:
    """Give ``sklearn.svm`` its own estimators back."""
    vars(sklearn.svm).update(_ORIGINALS)
