"""Python's constructors against the library's table of parameters."""

import inspect

import pytest
from sklearn import linear_model, svm

import widestreet
from tests.support import EVERY_ESTIMATOR
from widestreet import _native

ESTIMATORS = [it for it in EVERY_ESTIMATOR if hasattr(it, "_formulation")]
TWINS = {"SVDD": "OneClassSVM", "NystroemSVC": "SVC", "NystroemSVR": "SVR"}


def defaults(cls):
    return {name: it.default for name, it in inspect.signature(cls).parameters.items()}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_default_is_the_tables_unless_it_is_scikit_learns(estimator):
    name = estimator._formulation
    table = {row["name"]: row["default"] for row in _native.parameters(name)}
    twin = TWINS.get(name, name)
    theirs = defaults(getattr(linear_model if name.startswith("SGD") else svm, twin))
    own = defaults(estimator)
    # scikit-learn's class has no such parameter either.
    lacking = {"n_iter_no_change"} if name == "SGDOneClassSVM" else set()
    assert table.keys() - own.keys() == lacking
    different = {key: own[key] for key in table.keys() - lacking if own[key] != table[key]}
    assert different == {key: theirs[key] for key in different}
    assert different.keys() <= {"nu", "loss"}


@pytest.mark.parametrize("name", ["SVC", "SVR", "LinearSVC", "LinearSVR"])
def test_a_search_has_the_defaults_of_its_estimator(name):
    search, own = defaults(getattr(widestreet, f"{name}CV")), defaults(getattr(widestreet, name))
    shared = (search.keys() & own.keys()) - {"random_state"}
    assert "tol" in shared
    assert {key: search[key] for key in shared} == {key: own[key] for key in shared}
