"""Textbook examples with known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from tests.support import DETECTORS, IRIS_X, IRIS_Y, TIGHT, noise
from widestreet import SVC, SVDD, SVR

MOONS_X, MOONS_Y = make_moons(200, noise=0.15, random_state=0)
GRID = np.random.default_rng(0).uniform([-1.5, -1], [2.5, 1.5], size=(500, 2))


def test_polynomial_regression():
    rng = np.random.RandomState(29)
    x = 6 * rng.rand(100, 1) - 3
    y = 0.5 * x**2 + x + 2 + rng.randn(100, 1)
    model = make_pipeline(StandardScaler(), SVR(kernel="poly", degree=5, C=0.001, epsilon=0.1))
    assert model.fit(x, y.ravel()).predict([[3]]) == pytest.approx(3.31601563, abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [{"kernel": "poly", "degree": 3, "coef0": 1}, {"kernel": "rbf", "gamma": 5}],
    ids=str,
)
def test_kernel_classifiers(settings):
    ours, theirs = (
        make_pipeline(StandardScaler(), classifier(C=10, **settings)).fit(MOONS_X, MOONS_Y)
        for classifier in (SVC, svm.SVC)
    )
    assert_array_equal(ours.predict(GRID), theirs.predict(GRID))


@pytest.mark.parametrize(
    ("kernel", "x", "y"),
    [("linear", IRIS_X, IRIS_Y == 0), ("rbf", *make_moons(200, noise=0.1, random_state=0))],
    ids=["linear", "rbf"],
)
def test_a_hard_margin_has_no_violations(kernel, x, y):
    model = SVC(kernel=kernel, C=np.inf).fit(x, y)
    margins = np.where(y, 1, -1) * model.decision_function(x)
    assert margins.min() == pytest.approx(1, abs=model.tol)


@pytest.mark.parametrize(
    ("kernel", "x", "y"),
    [
        ("linear", IRIS_X, IRIS_Y == 2),
        ("linear", *noise(1500)),
        ("rbf", [[0], [1], [1], [2]], [0, 0, 1, 1]),
    ],
    ids=["overlap", "noise", "one point in both classes"],
)
def test_a_hard_margin_refuses_classes_that_overlap(kernel, x, y):
    with pytest.raises(ValueError, match="separa"):
        SVC(kernel=kernel, C=np.inf).fit(x, y)


def test_the_kernel_trick():
    def lift(x):
        return np.column_stack([x[:, 0] ** 2, np.sqrt(2) * x[:, 0] * x[:, 1], x[:, 1] ** 2])

    explicit = SVC(kernel="linear", tol=TIGHT).fit(lift(MOONS_X), MOONS_Y)
    implicit = SVC(kernel="poly", degree=2, gamma=1, tol=TIGHT).fit(MOONS_X, MOONS_Y)
    assert_allclose(
        explicit.decision_function(lift(GRID)), implicit.decision_function(GRID), atol=1e-7
    )


def test_similarity_features_separate_what_a_line_cannot():
    x, y = make_circles(100, factor=0.4, noise=0.05, random_state=0)
    similarities = rbf_kernel(x, x[:10], gamma=1)
    assert SVC(kernel="linear", C=10).fit(x, y).score(x, y) < 0.8
    assert SVC(kernel="linear", C=10).fit(similarities, y).score(similarities, y) == 1


def test_the_smallest_ball_around_a_right_triangle_rests_on_its_hypotenuse():
    ball = SVDD(kernel="linear", nu=0.01, tol=TIGHT).fit([[0, 0], [6, 0], [0, 8], [2, 3]])
    assert ball.offset_ == pytest.approx(-25)
    assert_allclose(ball.decision_function([[3, 4], [3, 10]]), [25, -11])
    assert_array_equal(ball.predict([[3, 4], [3, 10]]), [1, -1])


@pytest.mark.parametrize("detector", DETECTORS)
def test_nu_bounds_the_shares_of_outliers_and_of_support_vectors(detector):
    x = scale(MOONS_X)
    model = detector(nu=0.2).fit(x)
    assert np.mean(model.decision_function(x) < -model.tol) <= 0.2 <= len(model.support_) / len(x)


@pytest.mark.parametrize("detector", DETECTORS)
def test_a_tiny_nu_on_little_data_still_gives_the_frontier(detector):
    x = MOONS_X[:40]
    loose, tight = (detector(nu=1e-5, tol=tol).fit(x).predict(GRID) for tol in (1e-3, 1e-12))
    assert 0.2 < np.mean(tight == 1) < 0.8
    assert np.mean(loose == tight) >= 0.99
