"""`probability=True`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from tests.support import CLASSIFIERS, IRIS_X, IRIS_Y, noise, problem
from widestreet import SVC

BINARY = {
    "two points": (np.array([[-1.0], [1.0]]), np.array([0, 1])),
    "noise": noise(60, features=3),
    "more noise": noise(200, features=30),
    "iris": (IRIS_X[50:], IRIS_Y[50:]),
}


def calibrated(classifier=SVC, seed=0, **settings):
    return classifier(probability=True, random_state=seed, **settings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("data", BINARY.values(), ids=BINARY)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_binary_probability_rises_with_the_score_and_decides(classifier, data, seed):
    x, y = data
    model = calibrated(classifier, seed).fit(x, y)
    probabilities = model.predict_proba(x)
    assert np.all(np.diff(probabilities[model.decision_function(x).argsort(), 1]) >= 0)
    assert_array_equal(model.predict(x), model.classes_[probabilities.argmax(axis=1)])


def test_two_points_are_told_apart():
    x, y = BINARY["two points"]
    assert_array_equal(calibrated().fit(x, y).predict(x), y)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_multiclass_probabilities_are_a_distribution_and_decide(classifier):
    x, y, _ = problem(classifier, rows=200, classes=5)
    model = calibrated(classifier).fit(x, y)
    probabilities = model.predict_proba(x)
    assert probabilities.min() > 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(x), np.log(probabilities))
    assert_array_equal(model.predict(x), probabilities.argmax(axis=1))


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_approach_the_true_posterior(classes):
    rng = np.random.default_rng(0)
    centres = 1.5 * np.eye(classes)
    y = rng.integers(classes, size=2000)
    x = centres[y] + rng.normal(size=(len(y), classes))
    estimated = calibrated(kernel="linear").fit(x, y).predict_proba(x)
    assert abs(estimated - softmax(x @ centres.T, axis=1)).mean() < 0.025


def test_a_rows_own_label_does_not_leak_into_its_held_out_score():
    x, y = noise(600)
    model = calibrated(C=100, gamma=0.2).fit(x, y)
    assert_array_equal(model.decision_function(x) > 0, y)
    assert abs(model.predict_proba(x) - 0.5).mean() < 0.2


@pytest.mark.parametrize("through", ["sample_weight", "class_weight"])
def test_calibration_uses_the_weights(through):
    x, y = noise(600)
    if through == "sample_weight":
        model = calibrated().fit(x, y, np.where(y, 4, 1))
    else:
        model = calibrated(class_weight={1: 4}).fit(x, y)
    x_new = np.random.default_rng(1).normal(size=x.shape)
    assert model.predict_proba(x_new)[:, 1].mean() == pytest.approx(0.8, abs=0.05)


def test_calibration_leaves_the_decision_values_alone():
    plain, with_probabilities = SVC().fit(IRIS_X, IRIS_Y), calibrated().fit(IRIS_X, IRIS_Y)
    assert_array_equal(
        with_probabilities.decision_function(IRIS_X), plain.decision_function(IRIS_X)
    )
