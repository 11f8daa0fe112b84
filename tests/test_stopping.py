"""Limits, warm starts and progress."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from tests.support import TIGHT, noise, outputs, problem
from widestreet import SVC


def test_max_iter_warns_and_reports_the_gap_reached(estimator):
    x, y, _ = problem(estimator, rows=400, classes=2)
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        model = estimator(max_iter=5).fit(x, y)
    assert np.all(model.n_iter_ == 5)
    assert model.fit_status_ == 1
    assert model.report_.gap > model.tol


def test_max_time_warns_and_returns_the_model_so_far():
    x, y = noise(20_000)
    with pytest.warns(ConvergenceWarning, match="time"):
        model = SVC(C=1e4, max_time=0.3).fit(x, y)
    assert model.report_.gap > model.tol
    assert model.report_.objective < 0
    assert np.isfinite(model.decision_function(x[:100])).all()


def test_a_warm_start_saves_iterations_and_reaches_the_same_optimum(estimator):
    x, y, x_test = problem(estimator, rows=600)
    cold = estimator(tol=1e-6).fit(x, y)
    warm = estimator(tol=1e-5, warm_start=True).fit(x, y).set_params(tol=1e-6).fit(x, y)
    assert warm.report_.iterations < cold.report_.iterations / 2
    assert_allclose(outputs(warm, x_test), outputs(cold, x_test), atol=1e-4)


def test_a_warm_start_from_another_problem_is_safe(estimator):
    x, y, x_test = problem(estimator, rows=50, classes=2, seed=1)
    warm = estimator(tol=TIGHT, warm_start=True).fit(*problem(estimator, features=6)[:2])
    cold = estimator(tol=TIGHT, gamma=0.7).fit(x, y)
    warm.set_params(gamma=0.7).fit(x, y)
    assert_allclose(outputs(warm, x_test), outputs(cold, x_test), atol=1e-7)


def test_progress_is_shown_only_when_asked_and_changes_nothing(capfd):
    x, y = noise(3000)
    quiet = SVC().fit(x, y)
    assert capfd.readouterr() == ("", "")
    assert_array_equal(SVC(verbose=True).fit(x, y).dual_coef_, quiet.dual_coef_)
    assert "".join(capfd.readouterr())
