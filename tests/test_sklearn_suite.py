"""Runs the installed scikit-learn's own SVM and SGD tests on our classes.

sklearn_exceptions.toml lists the ones that don't apply.
"""

import importlib
from contextlib import contextmanager

import pytest

import widestreet

pytestmark = pytest.mark.filterwarnings("default::sklearn.exceptions.ConvergenceWarning")


@contextmanager
def patched_sklearn():
    widestreet.patch_sklearn()
    try:
        yield
    finally:
        widestreet.unpatch_sklearn()


@pytest.fixture(autouse=True)
def _patch():
    with patched_sklearn():
        yield


@pytest.fixture
def global_random_seed():
    return 42


def adopt(class_name, module_name):
    """Gather a module's tests in a class. Its parametrisations take classes at import."""
    with patched_sklearn():
        module = importlib.import_module(f"sklearn.{module_name}")
    tests = {
        name: staticmethod(test)
        for name, test in vars(module).items()
        if name.startswith("test_") and callable(test)
    }
    return type(class_name, (), tests)


TestSvm = adopt("TestSvm", "svm.tests.test_svm")
TestSparse = adopt("TestSparse", "svm.tests.test_sparse")
TestSgd = adopt("TestSgd", "linear_model.tests.test_sgd")
