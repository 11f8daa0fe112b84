"""The same models as scikit-learn's: attributes, layouts, signs and outputs."""

import numpy as np
import pytest
from benchmarks import kkt
from benchmarks.cases import Problem
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

from tests.support import (
    CLASSIFIERS,
    REGRESSORS,
    TIGHT,
    dense,
    needs_recent_sklearn,
    outputs,
    problem,
)
from widestreet import SVC, SVR, NuSVC, OneClassSVM

SHARED = [*CLASSIFIERS, *REGRESSORS, OneClassSVM]
ATTRIBUTES = (
    *("class_weight_", "classes_", "coef_", "dual_coef_", "fit_status_", "intercept_"),
    *("n_features_in_", "n_support_", "offset_", "shape_fit_", "support_", "support_vectors_"),
)
# scikit-learn caches kernel values in f32, so its own optimum is no closer than this.
CLOSE = {"rtol": 1e-3, "atol": 2e-4}


def fit_both(estimator, x, y, **settings):
    classes = (estimator, getattr(svm, estimator.__name__))
    return [model(tol=TIGHT, **settings).fit(x, y) for model in classes]


def assert_same_attributes(ours, theirs):
    for name in ATTRIBUTES:
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(theirs, name):
            got, wanted = getattr(ours, name), getattr(theirs, name)
            assert sparse.issparse(got) == sparse.issparse(wanted), name
            assert np.shape(got) == np.shape(wanted), name
            assert_allclose(dense(got), dense(wanted), err_msg=name, **CLOSE)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("estimator", SHARED)
@needs_recent_sklearn
def test_attributes_and_outputs(estimator, kernel, form):
    x, y, x_test = problem(estimator, classes=2)
    # Centred rows leave a linear one-class SVM no frontier.
    x, x_test = form(x + 1), form(x_test + 1)
    # Where ν·rows/2 is a whole number, a range of widths may be optimal.
    settings = {"nu": 0.51} if estimator is NuSVC else {}
    ours, theirs = fit_both(estimator, x, y, kernel=kernel, **settings)
    assert_same_attributes(ours, theirs)
    assert_allclose(outputs(ours, x_test), outputs(theirs, x_test), **CLOSE)
    assert ours.predict(x_test).dtype == theirs.predict(x_test).dtype


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    "settings", [{}, {"decision_function_shape": "ovo"}, {"break_ties": True}], ids=str
)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_multiclass_layout_and_votes(classifier, kernel, settings):
    x, y, x_test = problem(classifier, rows=120, classes=4)
    if classifier is NuSVC:
        settings = settings | {"nu": 0.77}  # A lower one leaves neighbouring classes no margin.
    ours, theirs = fit_both(classifier, x, 10 - 3 * y, kernel=kernel, **settings)
    assert_same_attributes(ours, theirs)
    assert_allclose(ours.decision_function(x_test), theirs.decision_function(x_test), **CLOSE)
    assert_array_equal(ours.predict(x_test), theirs.predict(x_test))


@pytest.mark.parametrize(
    "settings",
    [
        {"class_weight": "balanced"},
        {"class_weight": {1: 5, 2: 0.5}},
        {"gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.01, "coef0": -1},
    ],
    ids=str,
)
def test_classifier_settings(settings):
    x, y, x_test = problem(SVC, rows=120, classes=5)
    ours, theirs = fit_both(SVC, 2 * x, np.minimum(y, 2), **settings)
    assert_same_attributes(ours, theirs)
    assert_array_equal(ours.predict(2 * x_test), theirs.predict(2 * x_test))


def test_one_class_scores_and_labels():
    x, _, x_test = problem(OneClassSVM)
    ours, theirs = fit_both(OneClassSVM, x, None, nu=0.2)
    assert_allclose(ours.score_samples(x_test), theirs.score_samples(x_test), **CLOSE)
    assert_array_equal(ours.predict(x_test), theirs.predict(x_test))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("estimator", "settings"), [*((shared, {}) for shared in SHARED), (SVC, {"C": 1000})]
)
def test_larger_fits_meet_the_kkt_conditions_and_report_an_upper_bound(estimator, settings, form):
    x, y, _ = problem(estimator, rows=2500, features=6)
    model = estimator(**settings).fit(form(x), y)
    violation = kkt.violation(Problem(estimator.__name__, settings, x, y, None), model)
    assert violation <= model.report_.gap + 1e-9
    assert model.report_.gap <= 2 * model.tol


@pytest.mark.parametrize("estimator", SHARED)
def test_the_kkt_check_measures_what_libsvm_stops_on(estimator):
    x, y, _ = problem(estimator, rows=400)
    name = estimator.__name__
    for tol in (0.1, 0.001):
        model = getattr(svm, name)(tol=tol).fit(x, y)
        assert tol / 5 < kkt.violation(Problem(name, {}, x, y, None), model) < 1.05 * tol


@pytest.mark.parametrize("estimator", [SVC, SVR])
def test_the_report_gives_the_dual_objective(estimator):
    x, y, _ = problem(estimator, classes=2)
    model = estimator(kernel="linear").fit(x, y)
    beta, weights = model.dual_coef_[0], model.coef_[0]
    gain = abs(beta).sum()
    if estimator is SVR:
        gain = y[model.support_] @ beta - model.epsilon * gain
    assert model.report_.objective == pytest.approx(weights @ weights / 2 - gain)
    assert model.report_.iterations == np.sum(model.n_iter_)
