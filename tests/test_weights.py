"""Sample and class weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from tests.support import CLASSIFIERS, IRIS_X, IRIS_Y, TIGHT, outputs, problem
from widestreet import SVC, NuSVC

FORMS = [np.asarray, sparse.csr_array]


def test_zero_weights_do_not_shift_the_rows_of_a_precomputed_kernel():
    x, y = IRIS_X[:100], IRIS_Y[:100]
    weights = np.repeat([0, 1], [20, 80])
    built_in = SVC(kernel="linear").fit(x, y, weights)
    precomputed = SVC(kernel="precomputed").fit(x @ x.T, y, weights)
    assert_array_equal(precomputed.support_, built_in.support_)
    assert_array_equal(built_in.support_vectors_, x[built_in.support_])
    assert precomputed.support_.min() >= 20
    assert_allclose(precomputed.decision_function(x @ x.T), built_in.decision_function(x))
    assert precomputed.score(x @ x.T, y) == 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("absent", [0, 1, 2])
@pytest.mark.parametrize("through", ["sample_weight", "class_weight"])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_class_without_weight_is_as_if_absent(classifier, through, absent, form):
    kept = absent != IRIS_Y
    if through == "sample_weight":
        weighted = classifier().fit(form(IRIS_X), IRIS_Y, kept.astype(float))
    else:
        weighted = classifier(class_weight={absent: 0}).fit(form(IRIS_X), IRIS_Y)
    without = classifier().fit(form(IRIS_X[kept]), IRIS_Y[kept])
    assert_array_equal(weighted.predict(form(IRIS_X)), without.predict(form(IRIS_X)))
    assert_array_equal(weighted.support_, np.flatnonzero(kept)[without.support_])


def assert_weights_are_repeats(estimator, form, **settings):
    x, y, x_test = problem(estimator)
    weights = np.random.default_rng(0).integers(4, size=len(y)) * np.where(x[:, 0] > 1, 2, 1)
    weighted = estimator(tol=TIGHT, **settings).fit(form(x), y, weights)
    repeated = estimator(tol=TIGHT, **settings).fit(form(x.repeat(weights, 0)), y.repeat(weights))
    assert_allclose(outputs(weighted, x_test), outputs(repeated, x_test), atol=1e-7)


@pytest.mark.parametrize("form", FORMS)
def test_integer_weights_are_repeated_rows_with_gamma_scale(estimator, form):
    assert_weights_are_repeats(estimator, form, gamma="scale")


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_integer_weights_are_repeated_rows_with_balanced_classes(classifier):
    assert_weights_are_repeats(classifier, np.asarray, class_weight="balanced")


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused_with_its_row(estimator, bad):
    x, y, _ = problem(estimator)
    weights = np.ones(len(y))
    weights[37] = bad
    with pytest.raises(ValueError, match=r"row 37\b"):
        estimator().fit(x, y, weights)


def test_nu_svc_honours_class_weights():
    x, y, _ = problem(NuSVC, rows=300, classes=2)
    settings = {"nu": 0.01, "gamma": 0.1, "tol": TIGHT}
    by_class = NuSVC(class_weight={0: 100, 1: 1}, **settings).fit(x, y)
    by_row = NuSVC(**settings).fit(x, y, np.where(y == 0, 100, 1))
    assert_allclose(
        by_class.decision_function(x), by_row.decision_function(x), rtol=1e-6, atol=1e-6
    )
    assert np.all(by_class.predict(x)[y == 0] == 0)
    assert np.mean(by_class.predict(x)[y == 1] == 0) > 0.1


def test_nu_svc_honours_class_weights_that_would_make_nu_infeasible():
    x, y, _ = problem(NuSVC, rows=300, classes=2)
    settings = {"gamma": 0.1, "tol": TIGHT}
    c = abs(NuSVC(**settings).fit(x, y).dual_coef_).max()
    weighted = NuSVC(class_weight={0: 100, 1: 1}, **settings).fit(x, y)
    same = SVC(C=c, class_weight={0: 10, 1: 0.1}, **settings).fit(x, y)
    assert_allclose(weighted.decision_function(x), same.decision_function(x), atol=1e-6)
