"""Large data with many identical rows, which the solver merges."""

import numpy as np
import pytest
from benchmarks import kkt
from benchmarks.cases import Problem
from numpy.testing import assert_allclose
from scipy import sparse

from tests.support import DETECTORS, outputs, problem
from widestreet import SVC, SVDD

COPIES = 30


def repeated(estimator):
    """9,000 rows, of which 300 differ. Some copies have another target than their original."""
    x, y, x_test = problem(estimator, rows=300)
    order = np.random.default_rng(0).permutation(300 * COPIES) % 300
    return x[order], y[np.where(np.arange(len(order)) % 50 == 0, order[::-1], order)], x_test


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_copies_give_the_model_of_their_counts_as_weights(estimator, form):
    x, y, x_test = repeated(estimator)
    distinct, counts = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    settings = {"tol": 1e-7, "gamma": 0.5}
    model = estimator(**settings).fit(form(x), y)
    weighted = estimator(**settings).fit(distinct[:, :-1], distinct[:, -1], counts)
    assert_allclose(outputs(model, x_test), outputs(weighted, x_test), atol=1e-4)
    if estimator is not SVDD and form is np.asarray:
        assert kkt.violation(Problem(estimator.__name__, settings, x, y, x_test), model) <= 2e-7


def test_a_warm_start_from_the_optimum_takes_next_to_no_steps():
    x, y, _ = repeated(SVC)
    model = SVC(warm_start=True).fit(x, y)
    cold = model.report_.iterations
    assert model.fit(x, y).report_.iterations < cold / 10


def test_calibration_matches_the_frequencies():
    x, y, _ = repeated(SVC)
    probabilities = SVC(probability=True, random_state=0).fit(x, y).predict_proba(x)
    assert_allclose(probabilities.mean(axis=0), np.bincount(y) / len(y), atol=0.03)


@pytest.mark.parametrize("nu", [0.02, 0.05, 0.1, 0.2])
@pytest.mark.parametrize("detector", DETECTORS)
def test_many_copies_on_the_frontier_count_as_inside(detector, nu):
    x = np.random.default_rng(0).normal(size=(3000, 4))
    x[:900] = 3  # Far out, but too heavy to be left outside.
    assert np.mean(detector(nu=nu).fit(x).predict(x) < 0) <= nu
